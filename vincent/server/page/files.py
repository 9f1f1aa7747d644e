"""Serves the page's static files. They are read at the start, since a zipapp's cache may be deleted."""

from collections.abc import Iterator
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


class PageFiles:
    def __init__(self) -> None:
        self._files = dict(_read(Path(__file__).parents[2] / "web", ""))
        self._files["/"] = self._files["/index.html"]

    def find(self, method: str, path: str) -> Route | None:
        if method not in ("GET", "HEAD") or (reply := self._files.get(path)) is None:
            return None
        return Route(method, path, lambda _: reply)


def _read(folder: Path, prefix: str) -> Iterator[tuple[str, Reply]]:
    for entry in folder.iterdir():
        if entry.is_dir():
            yield from _read(entry, f"{prefix}/{entry.name}")
        elif kind := TYPES.get(entry.name.rpartition(".")[2]):
            yield f"{prefix}/{entry.name}", Reply(entry.read_bytes(), content_type=kind, headers=_HEADERS)
