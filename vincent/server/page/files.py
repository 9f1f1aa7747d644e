"""Serves the page's static files. They are read at the start, since a zipapp's cache may be deleted."""

import zlib
from pathlib import Path

from vincent.server.exchange import Reply, Route

TYPES = {
    "html": "text/html; charset=utf-8",
    "js": "text/javascript; charset=utf-8",
    "css": "text/css; charset=utf-8",
    "svg": "image/svg+xml",
    "webmanifest": "application/manifest+json",
}
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src 'self' blob:; "
        "manifest-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}

_FOLDER = Path(__file__).parents[2] / "web"
# Compressed, they take a third of the memory.
_FILES = {
    f"/{file.relative_to(_FOLDER)}": zlib.compress(file.read_bytes())
    for file in _FOLDER.rglob("*")
    if file.suffix[1:] in TYPES
}


def find(method: str, path: str) -> Route | None:
    name = "/index.html" if path == "/" else path
    if method not in ("GET", "HEAD") or name not in _FILES:
        return None
    kind = TYPES[name.rpartition(".")[2]]
    return Route(method, path, lambda _: Reply(zlib.decompress(_FILES[name]), 200, kind, _HEADERS))
