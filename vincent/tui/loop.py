"""Sleeps until a key, a reply, a signal or a clock on the screen needs a new picture."""

import gc
import os
import selectors
import signal
import sys
import time
from functools import partial

from vincent.settings.paths import Paths
from vincent.tui.app import App
from vincent.tui.background import Background
from vincent.tui.keyboard import Keyboard
from vincent.tui.terminal import Terminal

_ESCAPE_WAIT = 0.03
_BETWEEN_REPLIES = 0.01  # A burst of replies is drawn once, though a key never waits.
_LONGEST_SLEEP = 3600.0
_WRITES_WAIT = 5.0


def run(paths: Paths) -> int:
    # While another thread parses a flood of output, a key would wait this long at each system call.
    sys.setswitchinterval(0.0005)
    # Lines are made by the thousand and hold no cycles, and every collection stops all threads.
    gc.set_threshold(100_000)
    background = Background()
    signal.set_wakeup_fd(background.wake_writer, warn_on_full_buffer=False)
    # Before curses starts, which would install handlers of its own.
    signal.signal(signal.SIGWINCH, lambda *_: background.post(lambda: terminal.refit()))
    signal.signal(signal.SIGTSTP, lambda *_: background.post(lambda: terminal.suspend()))
    for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT, signal.SIGQUIT):
        signal.signal(number, lambda number, _: background.post(partial(sys.exit, 128 + number)))
    terminal = Terminal()
    with terminal.taken():
        _serve(App(paths, terminal, background), terminal, background)
    background.wait_for_writes(_WRITES_WAIT)
    return 0


def _serve(app: App, terminal: Terminal, background: Background) -> None:
    keyboard, keys = Keyboard(terminal.encoding), sys.stdin.fileno()
    # On macOS, only select can watch a terminal.
    anything, keys_alone = selectors.SelectSelector(), selectors.SelectSelector()
    for selector, descriptor in ((anything, keys), (anything, background.wake_reader), (keys_alone, keys)):
        selector.register(descriptor, selectors.EVENT_READ)
    while app.running:
        terminal.paint(frame := app.draw())
        if not keys_alone.select(_BETWEEN_REPLIES):
            anything.select(min(frame.expires - time.time(), _LONGEST_SLEEP))
        ready = [key.fd for key, _ in anything.select(0)]
        while keys in ready and app.running:
            if not (data := os.read(keys, 1 << 16)):
                return
            for given in keyboard.feed(data):
                if app.running:
                    app.take(given)
            if not (keyboard.undecided and keys_alone.select(_ESCAPE_WAIT)):
                for given in keyboard.settle() if keyboard.undecided else ():
                    app.take(given)
                break
        if background.wake_reader in ready:
            os.read(background.wake_reader, 1 << 16)
        background.deliver()
