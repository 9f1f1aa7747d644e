"""The status route alone, on a Unix socket that sandboxes have mounted."""

import os
import socket
import socketserver
import sys
import threading
from pathlib import Path

from vincent.server.exchange import HttpError, Route
from vincent.server.listener import Handler, Listener, bears
from vincent.settings import status_access

_ROUTE = "/tasks/{id}/steps/{step}/status"


def serve(path: Path, api: Listener) -> None:
    if sys.platform == "linux":  # As is bubblewrap.
        listener = _Listener(path, api)
        threading.Thread(target=listener.serve_forever, args=(3600,), name="status", daemon=True).start()


class _Handler(Handler):
    disable_nagle_algorithm = False  # An option of TCP's.

    def admit(self, path: str) -> tuple[Route, dict[str, str]]:
        route, parts = self.server.router.find(self.command, path)
        token = status_access.token(self.server.credential, parts.get("id", ""))
        if route.path != _ROUTE or not bears(self.headers, token.encode()):
            raise HttpError(401, "unauthorized", "a sandboxed step may only use `vincent status`")
        return route, parts


class _Listener(Listener):
    def __init__(self, path: Path, api: Listener) -> None:
        self.address_family = socket.AF_UNIX
        self.credential, self.router, self.config_error = api.credential, api.router, lambda: None
        self.page = None
        path.parent.mkdir(mode=0o700, exist_ok=True)
        path.unlink(missing_ok=True)
        # A socket's address holds 107 bytes, and the data directory's path may be longer.
        directory = os.open(path.parent, os.O_RDONLY)
        try:
            address = f"/proc/self/fd/{directory}/{path.name}"
            socketserver.TCPServer.__init__(self, address, _Handler)  # type: ignore[arg-type]
        finally:
            os.close(directory)
        path.chmod(0o600)
