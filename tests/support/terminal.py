"""A command on a pseudo-terminal, read as plain text."""

import os
import pty
import select
import subprocess

from tests.support.waiting import PATIENCE


class Terminal:
    def __init__(self, site, *arguments, **variables):
        self._master, slave = pty.openpty()
        self.process = subprocess.Popen(
            [*site.program, *map(str, arguments)],
            cwd=site.repository.path,
            env=site.env | {"TERM": "xterm", "NO_COLOR": "1"} | variables,
            stdin=slave,
            stdout=slave,
            stderr=slave,
        )
        os.close(slave)
        self.text = ""
        self._seen = 0

    def expect(self, text):
        while (found := self.text.find(text, self._seen)) < 0:
            assert self._read(), self.text
        self._seen = found + len(text)
        return self

    def type(self, line):
        os.write(self._master, f"{line}\n".encode())

    def finish(self):
        """The exit code."""
        while self._read():
            pass
        os.close(self._master)
        return self.process.wait()

    def _read(self):
        assert select.select([self._master], [], [], PATIENCE)[0], self.text
        try:
            data = os.read(self._master, 65536)
        except OSError:  # How Linux says that the other end has closed.
            return False
        self.text += data.decode(errors="replace")
        return bool(data)
