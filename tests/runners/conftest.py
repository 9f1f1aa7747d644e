import os
import socket
import subprocess
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.support.waiting import PATIENCE, eventually

_CONF = """\
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket={state}/munge.socket
StateSaveLocation={state}/controller
SlurmdSpoolDir={state}/node
SlurmctldPidFile={state}/slurmctld.pid
SlurmdPidFile={state}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=1,sched_min_interval=0
SlurmdParameters=config_overrides
KillWait=2
NodeName=node NodeAddr=127.0.0.1 CPUs=4
PartitionName=open Nodes=node Default=YES
"""


class Cluster:
    def __init__(self, state):
        self.conf = state / "slurm.conf"
        self.conf.write_text(_CONF.format(host=socket.gethostname().partition(".")[0], state=state))
        self.env = {"PATH": os.environ["PATH"], "SLURM_CONF": str(self.conf)}

    def ask(self, *argv):
        done = subprocess.run(argv, env=self.env, capture_output=True, text=True, timeout=PATIENCE)
        assert done.returncode == 0, done.stderr
        return done.stdout.split()

    def jobs(self, column="%T"):
        return self.ask("squeue", "--noheader", f"--format={column}")


@pytest.fixture(scope="session")
def cluster():
    """One node, with all of its state in a folder whose path is short enough for a socket."""
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "run these with ./build.sh test-runners"
    with ExitStack() as stack:
        state = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="vincent-slurm-")))
        state.chmod(0o755)  # munged insists that its socket can be reached.
        made = Cluster(state)

        def start(*argv):
            process = stack.enter_context(subprocess.Popen(argv, env=made.env, stdin=subprocess.DEVNULL))
            stack.callback(process.terminate)

        made.ask("mungekey", "--create", f"--keyfile={state}/munge.key")
        files = (f"--{it}-file={state}/munge.{it}" for it in ("key", "pid", "seed", "log"))
        start("munged", "--foreground", f"--socket={state}/munge.socket", *files)
        eventually((state / "munge.socket").exists)
        start("slurmctld", "-D")
        start("slurmd", "-D", "-N", "node")
        eventually(lambda: made.ask("sinfo", "--noheader", "--format=%T") == ["idle"])
        yield made
