"""One child process in its own session, pumped through a selector."""

import os
import selectors
import signal
import subprocess
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Literal, Self

Stream = Literal["stdout", "stderr"]
Sink = Callable[[Stream, bytes], None]

_CHUNK = 64 * 1024
_LARGEST_PIPE = 1024 * 1024
_LONGEST_SELECT = 3600.0


class Child:
    """A running process. Its `with` block reaps it, and kills its process group first if it still runs."""

    def __init__(
        self, argv: Sequence[str], cwd: Path | str, env: Mapping[str, str], sink: Sink, *, stdin: bool = False
    ) -> None:
        self._process = subprocess.Popen(
            argv,
            cwd=cwd,
            env=env,
            stdin=subprocess.PIPE if stdin else subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            bufsize=0,
            start_new_session=True,
        )
        assert self._process.stdout
        assert self._process.stderr
        self.pid = self._process.pid
        self.exit_code: int | None = None  # -1 when a signal ended it.
        self._sink = sink
        self._outputs: dict[Stream, IO[bytes]] = {
            "stdout": self._process.stdout,
            "stderr": self._process.stderr,
        }
        self._input = self._process.stdin
        self._unsent = bytearray()
        self._close_when_sent = False
        try:
            self._wake_reader, self._wake_writer = os.pipe()
            self._exit = _watch_exit(self._process)
        except OSError:  # Out of descriptors.
            with self._process:
                self.signal_group(signal.SIGKILL)
            raise
        self._selector = selectors.PollSelector()
        for stream, pipe in self._outputs.items():
            os.set_blocking(pipe.fileno(), False)
            self._selector.register(pipe, selectors.EVENT_READ, stream)
        if self._input:
            os.set_blocking(self._input.fileno(), False)
        os.set_blocking(self._wake_writer, False)
        self._selector.register(self._wake_reader, selectors.EVENT_READ, "wake")
        self._selector.register(self._exit, selectors.EVENT_READ, "exit")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self.exit_code is None:
            self.signal_group(signal.SIGKILL)
            self._process.wait()
            self.exit_code = -1
        if self._input:
            self._input.close()
        for pipe in self._outputs.values():
            # A background process holds the other end, and closing ours would kill it with SIGPIPE.
            threading.Thread(target=_discard, args=(pipe,), name="discard", daemon=True).start()
        for descriptor in (self._exit, self._wake_reader, self._wake_writer):
            os.close(descriptor)

    def pump(self, timeout: float) -> None:
        """Waits until something happens, and passes on output and input."""
        for key, _ in self._selector.select(max(0, min(timeout, _LONGEST_SELECT))):
            if key.data == "wake":
                os.read(self._wake_reader, _CHUNK)
            elif key.data == "stdin":
                self._write()
            elif key.data == "exit":
                self._reap()
            else:
                self._read(key.data)

    def wake(self) -> None:
        """Makes `pump` return. This is the one method that another thread may call."""
        with suppress(BlockingIOError):
            os.write(self._wake_writer, b".")

    def send(self, data: bytes) -> None:
        """Queues input without blocking, so a child that does not read cannot hold up its own timeout."""
        if self._input and data and not self._close_when_sent:
            if not self._unsent:
                self._selector.register(self._input, selectors.EVENT_WRITE, "stdin")
            self._unsent += data

    def close_input(self) -> None:
        self._close_when_sent = True
        if self._input and not self._unsent:
            self._input.close()
            self._input = None

    def signal_group(self, number: signal.Signals) -> None:
        """Signals its process group. That is safe only until it is reaped, when its pid can be reused."""
        if self._process.returncode is None:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.pid, number)

    def left_survivors(self) -> bool:
        """Whether its process group still has members."""
        try:
            os.killpg(self.pid, 0)
        except OSError:
            return False
        return True

    def _read(self, stream: Stream) -> int:
        if (pipe := self._outputs.get(stream)) is None:
            return 0
        try:
            data = os.read(pipe.fileno(), _CHUNK)
        except BlockingIOError:
            return 0
        if data:
            self._sink(stream, data)
        else:
            self._selector.unregister(pipe)
            self._outputs.pop(stream).close()
        return len(data)

    def _write(self) -> None:
        assert self._input
        try:
            del self._unsent[: os.write(self._input.fileno(), self._unsent[:_CHUNK])]
        except BlockingIOError:
            return
        except BrokenPipeError:
            self._unsent.clear()
            self._close_when_sent = True
        if not self._unsent:
            self._selector.unregister(self._input)
            if self._close_when_sent:
                self.close_input()

    def _reap(self) -> None:
        self._selector.unregister(self._exit)
        self.exit_code = max(self._process.wait(), -1)
        # All that it wrote is in the pipes by now. More than they can hold is a background process's.
        for stream in list(self._outputs):
            drained = 0
            while drained <= _LARGEST_PIPE and (count := self._read(stream)):
                drained += count


def _watch_exit(process: subprocess.Popen[bytes]) -> int:
    """A descriptor that turns readable when the process exits. EOF would wait for its children too."""
    with suppress(AttributeError, OSError):
        return os.pidfd_open(process.pid)
    reader, writer = os.pipe()

    def wait() -> None:
        process.wait()
        os.close(writer)

    threading.Thread(target=wait, name="wait", daemon=True).start()
    return reader


def _discard(pipe: IO[bytes]) -> None:
    with pipe:
        os.set_blocking(pipe.fileno(), True)
        while pipe.read(_CHUNK):
            pass
