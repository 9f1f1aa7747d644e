"""Finds the route for a method and a path."""

import re
from collections.abc import Iterable, Sequence
from urllib.parse import unquote

from vincent.model.errors import NotFoundError
from vincent.server.exchange import HttpError, Route

_NUMBER = re.compile(r"[0-9]{1,18}")


class Router:
    def __init__(self, routes: Iterable[Route]) -> None:
        by_path: dict[str, dict[str, Route]] = {}
        for route in routes:
            by_path.setdefault(route.path, {})[route.method] = route
        self._paths = [(f"/v1{path}".split("/"), methods) for path, methods in by_path.items()]

    def find(self, method: str, path: str) -> tuple[Route, dict[str, str]]:
        segments = path.split("/")
        for pattern, methods in self._paths:
            if len(pattern) == len(segments) and (parts := _match(pattern, segments)) is not None:
                if method not in methods:
                    allowed = ", ".join(sorted(methods))
                    raise HttpError(405, "method_not_allowed", f"{path} takes {allowed}", {"Allow": allowed})
                return methods[method], parts
        raise NotFoundError(f"there is no route {path[:200]}")


def _match(pattern: Sequence[str], segments: Sequence[str]) -> dict[str, str] | None:
    """The value of each placeholder, or None if the segments do not fit the pattern."""
    parts = {}
    for wanted, given in zip(pattern, segments, strict=True):
        if wanted.startswith("{"):
            if not (_NUMBER.fullmatch(given) if wanted.endswith(("id}", "seq}")) else given):
                return None
            parts[wanted[1:-1]] = unquote(given)
        elif wanted != given:
            return None
    return parts
