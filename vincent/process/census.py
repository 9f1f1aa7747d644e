"""Which processes exist, and which of them carry a marker in their environment."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass
from functools import cache
from pathlib import Path

_LINUX = sys.platform == "linux"
_MOST_PASSES = 8


@dataclass(frozen=True)
class Process:
    pid: int
    started: str  # With the pid, this names one process for all time.
    parent: int
    session: int
    marked: bool
    blank: bool = False  # No environment shows: it cleared its own, or is one of Apple's programs on macOS.


def uptime_ticks() -> int:
    """Now, on the clock that process start times use."""
    if sys.platform == "linux":
        return int(time.clock_gettime(time.CLOCK_BOOTTIME) * os.sysconf("SC_CLK_TCK"))
    return 0


def started(pid: int) -> str | None:
    """When the process that has this pid started, or None if there is none."""
    if _LINUX:
        stat = _stat(pid)
        return _birth(stat) if stat else None
    return " ".join(_ps("-o", "lstart=", "-p", str(pid)).split()) or None


def is_since_boot(moment: str) -> bool:
    """Whether a value that `started` gave is from after the machine last started."""
    if _LINUX:
        return moment.startswith(f"{_boot_id()}:")
    try:
        return time.strptime(moment) >= time.strptime(started(1) or "")
    except ValueError:
        return False


def take(mark: str, since_ticks: int) -> list[Process]:
    """Our own user's live processes that started after `since_ticks`. `mark` begins an environment entry."""
    return _from_proc(f"\0{mark}".encode(), since_ticks) if _LINUX else _from_ps(f" {mark}")


def _from_proc(mark: bytes, since_ticks: int) -> list[Process]:
    found: list[Process] = []
    seen: set[str] = set()
    # A process can fork and exit between the listing and our look at it, so list until nothing is new.
    for _ in range(_MOST_PASSES):
        fresh = [name for name in os.listdir("/proc") if name.isdigit() and name not in seen]
        if not fresh:
            break
        seen.update(fresh)
        for pid in map(int, fresh):
            stat = _stat(pid)
            if stat and int(stat[19]) >= since_ticks and stat[0] not in b"ZX":
                environment = _environment(pid)
                if environment is not None:
                    marked, blank = mark in environment, not environment.strip(b"\0")
                    found.append(Process(pid, _birth(stat), int(stat[1]), int(stat[3]), marked, blank))
    return found


def _stat(pid: int) -> list[bytes]:
    """The fields after the command name: state, parent, group, session and so on."""
    try:
        descriptor = os.open(f"/proc/{pid}/stat", os.O_RDONLY)
        try:
            return os.read(descriptor, 2048).rpartition(b")")[2].split()
        finally:
            os.close(descriptor)
    except OSError:
        return []


def _environment(pid: int) -> bytes | None:
    """None for another user's process, a kernel thread, or one that has gone."""
    try:
        if os.stat(f"/proc/{pid}").st_uid != os.geteuid():
            return None
        for _ in range(50):
            if environment := Path(f"/proc/{pid}/environ").read_bytes():
                return b"\0" + environment
            # It also reads as empty in the middle of an exec, until the new program's code is in place.
            stat = _stat(pid)
            if not stat or stat[0] in b"ZX" or stat[3] == b"0":
                return None
            if stat[23] != b"0":
                return b"\0" + Path(f"/proc/{pid}/environ").read_bytes()
            time.sleep(0.002)
    except PermissionError:
        return b""
    except OSError:
        return None
    return b""


def _birth(stat: list[bytes]) -> str:
    return f"{_boot_id()}:{stat[19].decode()}"


@cache
def _boot_id() -> str:
    return Path("/proc/sys/kernel/random/boot_id").read_text().strip()


def _from_ps(mark: str) -> list[Process]:
    """`-E` appends a process's environment to its command, so a second listing shows where that begins."""
    found, plain = [], {row[0]: row[-1] for row in _listing("-xww")}
    for pid, parent, state, *birth, command in _listing("-xwwE"):
        try:
            session = os.getsid(int(pid))
        except OSError:
            continue
        if not state.startswith("Z"):
            shown = command.removeprefix(plain.get(pid, ""))
            found.append(Process(int(pid), " ".join(birth), int(parent), session, mark in shown, not shown))
    return found


def _listing(flags: str) -> list[list[str]]:
    lines = _ps(flags, "-o", "pid=,ppid=,stat=,lstart=,command=").split("\n")
    return [row for line in lines if len(row := line.strip().split(maxsplit=8)) == 9]


def _ps(*arguments: str) -> str:
    done = subprocess.run(["/bin/ps", *arguments], capture_output=True, env={"TZ": "UTC"}, timeout=30)
    return done.stdout.decode(errors="replace")
