"""The benchmark's rows for the TUI, on a 120x40 pseudo-terminal with 5,000 tasks."""

import os
import select
import statistics
import time
from contextlib import closing

from tests.bench.measuring import amount, cpu_seconds, multiply
from tests.support.steps import command
from tests.support.waiting import PATIENCE
from tests.tui.emulator import BACKSPACE, DOWN, ENTER, ESC, UP, Tui

_LINE = "x" * 79


class _Timed(Tui):
    def skip(self, seconds):
        """Drops what is drawn meanwhile, without emulating it."""
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0:
            if select.select([self._master], [], [], left)[0]:
                os.read(self._master, 1 << 16)
        return self

    def time_of(self, key, awaited=b""):
        """The seconds from a key until something is drawn that has `awaited` in it."""
        began, drawn = time.perf_counter(), b""
        self.press(key)
        while not drawn or awaited not in drawn:
            assert select.select([self._master], [], [], PATIENCE)[0], drawn
            drawn += os.read(self._master, 1 << 16)
        return time.perf_counter() - began


def tui(daemon):
    multiply(daemon, 5000, 0)
    Tui(daemon).shows("A task").close()  # The first start of a build also compiles its modules.
    began = time.perf_counter()
    with closing(_Timed(daemon, (40, 120))) as screen:
        screen.shows("A task")
        amount("The TUI, from its start to a full board", f"{time.perf_counter() - began:.2f} s")
        amount("Its share of a core when idle", _share_of_a_core(screen))
        _time_keys(screen, "Moving the selection", DOWN, UP)
        _time_keys(screen, "Regrouping", "g")
        _time_keys(screen.press("/"), "A letter of a filter", "a", BACKSPACE)
    daemon.configure(transcript_max_bytes="0")
    for what, script in (
        ("prints 1,000 lines every 20 ms", f"while sleep 0.02; do yes {_LINE} | head -n 1000; done"),
        ("runs `yes`", f"exec yes {_LINE}"),
    ):
        task_id = daemon.create(command("flood", script), title="Flood")
        with closing(_Timed(daemon, (40, 120))) as screen:
            screen.shows("A task").press("/Flood", ENTER).shows("Flood", without="A task")
            screen.press(ENTER).time_of("G", _LINE[:40].encode())
            amount(f"Its share of a core over a step that {what}", _share_of_a_core(screen, 3))
            _time_help(screen, f"Opening the help, over a step that {what}")
        daemon.act(task_id, "cancel")


def _share_of_a_core(screen, seconds=20):
    screen.skip(1)
    before = cpu_seconds(screen.process)
    screen.skip(seconds)
    return f"{(cpu_seconds(screen.process) - before) / seconds:.1%}"


def _time_keys(screen, name, *keys):
    """A key's time ends with the first byte that is drawn."""
    _report(name, [screen.skip(0.15).time_of(key) for key in keys * (60 // len(keys))])


def _time_help(screen, name):
    """Output is drawn all the time, so the key's time ends with a word of the help."""
    times = []
    for _ in range(40):
        times.append(screen.skip(0.1).time_of("?", b"Keys"))
        screen.press(ESC)
    _report(name, times)


def _report(name, times):
    median, slow = statistics.median(times), statistics.quantiles(times, n=20)[-1]
    amount(name, f"{median * 1000:.0f} ms, 95th percentile {slow * 1000:.0f} ms")


ROWS = (tui,)
