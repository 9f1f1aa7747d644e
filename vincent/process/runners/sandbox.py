"""Runs a process under bubblewrap, where it can read the machine and write only what it is given."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from vincent.process.runners.launch import UnavailableError, consult, locate
from vincent.settings.config import RunnerSettings

# Each is replaced by an empty one. They hold the sockets of ssh-agent, tmux, D-Bus and Docker, and a
# read-only mount does not keep a process from connecting to a socket.
_PRIVATE = ("/tmp", "/var/tmp", "/run")
_ISOLATION = "--unshare-all --cap-drop ALL --ro-bind / / --dev /dev --proc /proc".split()


@dataclass(frozen=True)
class Sandbox:
    """What a process may read and write.

    Of two paths that overlap, the deeper one decides; for the same path, the stricter does.
    """

    network: bool = False
    writable: tuple[str, ...] = ()
    read_only: tuple[str, ...] = ()  # Even within what is writable, private or hidden.
    hidden: tuple[str, ...] = ()
    withheld: tuple[str, ...] = ()  # Environment variables.

    def prefix(self, directory: Path, needed: Iterable[str], *more: str) -> list[str]:
        """The bwrap words. `needed` stays in sight even in a private directory; `more` is further options."""
        private, hidden = _present(_PRIVATE), _present(self.hidden)
        mounts = [
            *(("--ro-bind", it, it) for it in _beneath(private, [*needed, "/etc/resolv.conf"])),
            *(("--tmpfs", it) for it in private),
            *(("--bind", it, it) for it in _present(self.writable)),
            *(("--ro-bind", it, it) for it in _present(self.read_only)),
            *(("--tmpfs", it) for it in hidden),
        ]
        mounts.sort(key=lambda mount: len(Path(mount[-1]).parts))
        return [
            locate("bwrap"),
            *_ISOLATION,
            *(["--share-net"] if self.network else []),
            *(word for mount in mounts for word in mount),
            *more,
            *(word for it in hidden for word in ("--remount-ro", it)),
            *(word for name in self.withheld for word in ("--unsetenv", name)),
            *("--setenv", "TMPDIR", "/tmp", "--chdir", str(directory), "--"),
        ]


def configured(settings: RunnerSettings) -> Sandbox:
    writable = tuple(map(os.path.expanduser, settings.writable))
    if absent := next((it for it in writable if not os.path.exists(it)), None):
        raise UnavailableError(f"{absent} is listed as `writable`, and does not exist; create it")
    return Sandbox(network=settings.network is not False, writable=writable)


def needed_by(env: Mapping[str, str]) -> list[str]:
    """Where a process with this environment looks for programs and settings."""
    return [*env.get("PATH", "").split(os.pathsep), env.get("HOME", ""), env.get("VIRTUAL_ENV", "")]


def probe(prefix: Iterable[str]) -> None:
    """Tries the sandbox with a trivial command.

    Later, bwrap's own exit 1 could not be told from the step's.
    """
    consult([*prefix, "/bin/sh", "-c", ":"], {})


def _present(paths: Iterable[str]) -> list[str]:
    return sorted({os.path.realpath(it) for it in paths if os.path.exists(it)})


def _beneath(roots: list[str], paths: Iterable[str]) -> list[str]:
    """The outermost of `paths`, as named or as their links lead, that lie within one of `roots`."""
    real = (it for it in paths if os.path.isabs(it) and os.path.exists(it))
    named = {Path(form(it)) for it in real for form in (os.path.normpath, os.path.realpath)}
    within = {it for it in named if any(Path(root) in it.parents for root in roots)}
    return sorted(str(it) for it in within if within.isdisjoint(it.parents))
