"""The settings that the daemon runs with."""

from __future__ import annotations

import json
from collections.abc import Iterator

from vincent.client.views.lines import Line, facts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vincent.client.api import Document


def listing(config: Document) -> list[Line]:
    return facts(_settings(config, ""))


def _settings(section: Document, prefix: str) -> Iterator[tuple[str, str]]:
    for key, value in section.items():
        if isinstance(value, dict) and value:
            yield from _settings(value, f"{prefix}{key}.")
        else:
            yield prefix + key, (isinstance(value, str) and value) or json.dumps(value, ensure_ascii=False)
