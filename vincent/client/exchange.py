"""One HTTP request to the daemon, and its reply.

It reads only what our own server writes. `http.client` would do, but it imports `email` and `ssl`, which
is a quarter of a short command's time.
"""

import socket
from collections.abc import Iterator, Mapping
from contextlib import suppress

_BLOCK = 256 * 1024


class Response:
    """Raises OSError or ValueError for a reply that is cut short or malformed."""

    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection
        self._file = connection.makefile("rb")
        self.status = int(self._line().partition(" ")[2][:3])
        self.headers = dict(line.split(": ", 1) for line in iter(self._line, ""))

    def blocks(self) -> Iterator[bytes]:
        """The body, as it arrives."""
        if "Transfer-Encoding" not in self.headers:
            yield from self._take(int(self.headers.get("Content-Length", 0)))
            return
        while size := int(self._line(), 16):
            yield from self._take(size)
            self._line()

    def hang_up(self) -> None:
        """Makes a read fail, from any thread."""
        with suppress(OSError):
            self._connection.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        self._file.close()

    def _line(self) -> str:
        if not (line := self._file.readline(_BLOCK)).endswith(b"\r\n"):
            raise ConnectionError("the reply was cut short")
        return line[:-2].decode()

    def _take(self, size: int) -> Iterator[bytes]:
        while size:
            if not (block := self._file.read1(min(size, _BLOCK))):
                raise ConnectionError("the reply was cut short")
            size -= len(block)
            yield block


def request(
    connection: socket.socket, method: str, target: str, headers: Mapping[str, str], body: bytes
) -> Response:
    lines = [f"{method} {target} HTTP/1.1", *map(": ".join, headers.items()), f"Content-Length: {len(body)}"]
    if not all(map(str.isprintable, lines)):
        raise ValueError("a request's head must be printable")
    connection.sendall("\r\n".join([*lines, "", ""]).encode() + body)
    return Response(connection)
