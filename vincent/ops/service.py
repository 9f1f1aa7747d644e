"""Has the system start the daemon at login and after a crash: a systemd user unit, or a launchd agent."""

import os
import plistlib
import re
import sys
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from vincent.model.errors import VincentError
from vincent.ops import host
from vincent.settings.paths import Paths, own_command, write_private, xdg_directory

_STOP_SECONDS = 45  # The daemon gives its steps 15 of them.


class Systemd:
    name = "systemd"
    _UNIT = "vincent.service"

    def __init__(self) -> None:
        self.file = xdg_directory("XDG_CONFIG_HOME", ".config") / "systemd/user" / self._UNIT

    def definition(self, argv: Sequence[str], variables: Mapping[str, str]) -> str:
        lines = (
            "# Written by `vincent service install`, which replaces any edit.",
            "[Unit]",
            "Description=vincent daemon",
            "StartLimitIntervalSec=60",
            "StartLimitBurst=5",
            "",
            "[Service]",
            # The colon keeps a $ in an argument from being read as a variable.
            f"ExecStart=:{' '.join(map(self._quote, argv))}",
            *("Environment=" + self._quote(f"{name}={value}") for name, value in variables.items()),
            "Restart=on-failure",
            "RestartSec=5",
            # TERM goes to the daemon alone, which records its steps as interrupted and not as failed.
            "KillMode=mixed",
            # Otherwise one step that runs out of memory stops the whole unit.
            "OOMPolicy=continue",
            f"TimeoutStopSec={_STOP_SECONDS}",
            "",
            "[Install]",
            "WantedBy=default.target",
        )
        return "\n".join(lines) + "\n"

    def enable(self) -> None:
        self._systemctl("daemon-reload")
        self._systemctl("enable", self._UNIT)

    def start(self) -> None:
        host.run("systemctl", "--user", "reset-failed", self._UNIT)
        self._systemctl("restart", self._UNIT)

    def disable(self) -> None:
        """Disables the service, and stops it too."""
        self._systemctl("disable", "--now", self._UNIT)

    def is_running(self) -> bool:
        return host.run("systemctl", "--user", "is-active", "--quiet", self._UNIT).returncode == 0

    @staticmethod
    def _systemctl(*words: str) -> None:
        host.require("systemctl", "--user", *words)

    @staticmethod
    def _quote(word: str) -> str:
        return '"' + re.sub(r'["\\]', r"\\\g<0>", word).replace("%", "%%") + '"'


class Launchd:
    name = "launchd"
    _LABEL = "local.vincent.daemon"

    def __init__(self) -> None:
        self.file = Path.home() / "Library/LaunchAgents" / f"{self._LABEL}.plist"
        self._domain = f"gui/{os.getuid()}"
        self._target = f"{self._domain}/{self._LABEL}"

    def definition(self, argv: Sequence[str], variables: Mapping[str, str]) -> str:
        job = {
            "Label": self._LABEL,
            "ProgramArguments": list(argv),
            "EnvironmentVariables": dict(variables),
            "RunAtLoad": True,
            "KeepAlive": {"SuccessfulExit": False},
            "ExitTimeOut": _STOP_SECONDS,
            # Otherwise launchd throttles the processor and the disk, for the daemon and for every step.
            "ProcessType": "Interactive",
        }
        return plistlib.dumps(job).decode()

    def enable(self) -> None:
        host.require("launchctl", "enable", self._target)

    def start(self) -> None:
        # `bootout` can return before the job has gone, and until it has, `bootstrap` fails.
        give_up_at = time.monotonic() + (_STOP_SECONDS + 5 if self._is_loaded() else 0)
        self.disable()  # launchd reads the file only as it loads the job.
        while (done := host.run("launchctl", "bootstrap", self._domain, str(self.file))).returncode:
            if time.monotonic() >= give_up_at:
                raise host.failure(done)
            time.sleep(0.25)

    def disable(self) -> None:
        if self._is_loaded():
            host.require("launchctl", "bootout", self._target)

    def is_running(self) -> bool:
        return b"state = running" in host.run("launchctl", "print", self._target).stdout

    def _is_loaded(self) -> bool:
        return host.run("launchctl", "print", self._target).returncode == 0


Supervisor = Systemd | Launchd


def native() -> Supervisor:
    return Launchd() if sys.platform == "darwin" else Systemd()


def install(supervisor: Supervisor, paths: Paths) -> None:
    """Installs the service without starting it. If the supervisor refuses, no new file is left."""
    argv = [*own_command(), "daemon"]
    variables = {"PATH": os.pathsep.join(host.search_path()), **paths.variables()}
    host.require_plain((*argv, *variables.values()), f"a {supervisor.name} service")
    is_new = not supervisor.file.exists()
    supervisor.file.parent.mkdir(parents=True, exist_ok=True)
    write_private(supervisor.file, supervisor.definition(argv, variables), 0o644)
    try:
        supervisor.enable()
    except VincentError as error:
        if is_new:
            supervisor.file.unlink()
        raise VincentError(f"{error}. Without {supervisor.name}, use `vincent daemon start`") from error


def uninstall(supervisor: Supervisor) -> bool:
    """Removes the service. False if there was nothing to remove."""
    if present := supervisor.file.exists():
        supervisor.disable()
        supervisor.file.unlink()
    return present
