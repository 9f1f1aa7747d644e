"""Exact faults: something happens at one moment of the daemon's Nth call of git."""

import os
import shlex
import shutil
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

# What can happen at each moment. `writing` and `reading` hold git inside a filter, and `torn` has it killed
# halfway through a file. From `filling` on git can write only small files, and from `full` on none.
# `deleting` is no moment of a call: it is when the first file goes from a worktree's directory `many`.
KINDS = {
    "before": ("fail", "stop", "crash", "cancel", "pause", "commit"),
    "reading": ("fail", "stop", "crash"),
    "writing": ("fail", "stop", "kill", "crash", "cancel", "pause"),
    "torn": ("fail", "crash"),
    "after": ("fail", "stop", "kill"),
    "filling": ("disk",),
    "full": ("disk",),
    "deleting": ("kill",),
}
# At the Nth request to a forge: a 502, a 502 for what it has done all the same, or a push to the base.
AT_THE_FORGE = {"request": ("fail", "lose", "kill", "commit")}
# The file by which a survey shows that a call has a moment.
_SIGNS = {
    **dict.fromkeys(("before", "after", "full"), "call"),
    **dict.fromkeys(("writing", "torn", "filling"), "writing"),
    "reading": "reading",
}
ENDS_DAEMON = ("stop", "kill", "crash")
# A daemon may rightly let its git finish before it stops or cancels, so git is not held for longer than this.
_LONGEST_HOLD = 0.5


@dataclass(frozen=True)
class Fault:
    """Strikes the first call, from number `call` on, that has such a moment."""

    call: int
    moment: str
    effect: str

    @classmethod
    def parse(cls, text):
        call, moment, effect = text.split(":")
        if effect not in (KINDS | AT_THE_FORGE).get(moment, ()):
            raise ValueError(text)
        return cls(int(call), moment, effect)

    def __str__(self):
        return f"{self.call}:{self.moment}:{self.effect}"


SURVEY = Fault(1, "survey", "nothing")  # Notes which calls read or write large files.


class StandIn:
    """The `git` on a daemon's PATH. After `armed`, `struck` is the call that the fault hit, if it hit one."""

    def __init__(self, daemon):
        self._daemon = daemon
        self._state = daemon.home / "faults"
        self._crowded = []
        self.struck = None
        script = Path(__file__).with_name("stand_in.sh").read_text()
        program = daemon.bin / "git"
        program.unlink()
        state, git = shlex.quote(str(self._state)), shlex.quote(shutil.which("git"))
        program.write_text(f"#!/bin/sh\nstate={state} git={git}\n{script}")
        program.chmod(0o755)

    @contextmanager
    def armed(self, fault, meanwhile):
        """`meanwhile` has a function for each effect that is a person's doing."""
        shutil.rmtree(self._state, ignore_errors=True)
        self._state.mkdir()
        self.struck = None
        with self._pipe("reached") as reached, self._pipe("go") as go, ThreadPoolExecutor(1) as pool:
            (self._state / "plan").write_text(f"{self._daemon.pid} {fault.call} {fault.moment}\n")
            self._crowded = list(self._daemon.data_dir.glob("worktrees/*/many"))
            if fault.moment == "deleting":
                striking = pool.submit(
                    self._strike_deletion, [os.open(it, os.O_RDONLY) for it in self._crowded]
                )
            else:
                striking = pool.submit(self._strike, fault, meanwhile, reached, go)
            try:
                yield
            finally:
                (self._state / "plan").unlink()
                reached.write(b"\n")
                striking.result()
                if fault.effect == "disk":
                    self.struck = self._arguments(fault.call)

    def possible_faults(self):
        """Every fault that can strike the calls that SURVEY saw."""
        for call in range(1, len(list(self._state.glob("call-*"))) + 1):
            for moment, sign in _SIGNS.items():
                if (self._state / f"{sign}-{call}").exists():
                    yield from (Fault(call, moment, effect) for effect in KINDS[moment])
        if self._crowded:
            yield Fault(1, "deleting", "kill")

    def _strike_deletion(self, directories):
        """Watches by descriptor, which follows a directory that is renamed first."""

        def sizes():
            return [len(os.listdir(it)) for it in directories]

        whole = sizes()
        while directories and (self._state / "plan").exists() and not self.struck:
            if sizes() != whole:
                self.struck = "the deletion of a worktree"
                self._daemon.kill()
        for directory in directories:
            os.close(directory)

    def _strike(self, fault, meanwhile, reached, go):
        if not (arrival := reached.readline().split()):
            return
        call, git = map(int, arrival)
        self.struck = self._arguments(call)
        release = threading.Timer(_LONGEST_HOLD, go.write, [b"on\n"])
        match fault.effect:
            case "fail" if fault.moment in ("before", "after"):
                go.write(b"fail\n")
            case "fail":
                _kill_group(git)
            case "kill":
                self._daemon.kill()
            case "crash":
                self._daemon.kill()
                _kill_group(git)
            case "stop":
                release.start()
                self._daemon.stop()
            case "cancel" | "pause":
                release.start()
                meanwhile[fault.effect]()
                release.join()
            case effect:
                meanwhile[effect]()
        release.cancel()
        go.write(b"on\n")

    def _arguments(self, call):
        path = self._state / f"call-{call}"
        words = path.read_text().split() if path.exists() else []
        return " ".join(word for word in words if word != "-c" and "=" not in word)[:120] or None

    @contextmanager
    def _pipe(self, name):
        """Open at both ends, so that neither side waits for the other to open it."""
        os.mkfifo(self._state / name)
        with open(self._state / name, "r+b", buffering=0) as pipe:
            try:
                yield pipe
            finally:
                (self._state / name).unlink()


def _kill_group(git):
    with suppress(ProcessLookupError):
        os.killpg(git, signal.SIGKILL)
