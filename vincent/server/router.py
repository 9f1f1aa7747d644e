"""Finds the route for a method and a path."""

import re
from collections.abc import Iterable
from urllib.parse import unquote

from vincent.model.errors import NotFoundError
from vincent.server.exchange import HttpError, Route


class Router:
    def __init__(self, routes: Iterable[Route]) -> None:
        by_path: dict[str, dict[str, Route]] = {}
        for route in routes:
            by_path.setdefault(route.path, {})[route.method] = route
        self._paths = [(_compile(path), methods) for path, methods in by_path.items()]

    def find(self, method: str, path: str) -> tuple[Route, dict[str, str]]:
        for pattern, methods in self._paths:
            if match := pattern.fullmatch(path):
                if method not in methods:
                    allowed = ", ".join(sorted(methods))
                    raise HttpError(405, "method_not_allowed", f"{path} takes {allowed}", {"Allow": allowed})
                return methods[method], {name: unquote(part) for name, part in match.groupdict().items()}
        raise NotFoundError(f"there is no route {path[:200]}")


def _compile(path: str) -> re.Pattern[str]:
    def group(placeholder: re.Match[str]) -> str:
        is_number = placeholder[1].endswith(("id", "seq"))
        return f"(?P<{placeholder[1]}>{'[0-9]{1,18}' if is_number else '[^/]+'})"

    return re.compile("/v1" + re.sub(r"\{(\w+)\}", group, path))
