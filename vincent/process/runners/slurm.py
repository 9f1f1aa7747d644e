"""Runs a process as a Slurm job. srun carries its directory, environment, streams and exit code."""

import logging
import time
from collections.abc import Sequence
from dataclasses import replace

from vincent.process import environment
from vincent.process.runners.launch import Launch, UnavailableError, consult, prefixed
from vincent.settings.config import Config

log = logging.getLogger(__name__)

_PATIENCE = 60.0  # Slurm's own wait from TERM to KILL is 30 s by default.


def job_name(marker: str, run_id: int) -> str:
    """The name by which a job is found again. It is known before Slurm has given the job an id."""
    return f"vincent-{run_id}-{marker}"


def launch(arguments: Sequence[str], name: str, config: Config) -> Launch:
    srun = prefixed(["srun", *arguments, "--ntasks=1", "--export=ALL", f"--job-name={name}"])
    return replace(srun, queues=True, end=lambda: end(name, config))


def end(name: str, config: Config) -> None:
    """Cancels the job, queued or running, and waits until Slurm has let go of it."""
    deadline = time.monotonic() + _PATIENCE
    try:
        while jobs := _ask(config, "squeue", "--me", "--all", "--noheader", "--format=%i", f"--name={name}"):
            if time.monotonic() > deadline:
                raise UnavailableError("it outlasts scancel")
            _ask(config, "scancel", "--quiet", *jobs.split())
            time.sleep(0.25)
    except UnavailableError as error:
        log.error("a Slurm job may still run (%s); end it with `scancel --name=%s`", error, name)


def probe(arguments: Sequence[str], config: Config) -> None:
    """Asks whether such a job would be accepted, without submitting one."""
    _ask(config, "srun", "--test-only", *arguments, "--ntasks=1", "true")


def _ask(config: Config, *argv: str) -> str:
    """Runs one of Slurm's programs with the config's environment, which may set SLURM_CONF.

    A user's defaults for squeue are dropped, since they could hide the job.
    """
    env = {**environment.inherited(), **config.environment.set}
    return consult(argv, {name: env[name] for name in env if not name.startswith(("SQUEUE_", "SCANCEL_"))})
