"""The settings that the daemon runs with."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping

from vincent.client.views.lines import Line, facts


def listing(config: Mapping[str, object]) -> list[Line]:
    return facts(_settings(config, ""))


def _settings(section: Mapping[str, object], prefix: str) -> Iterator[tuple[str, str]]:
    for key, value in section.items():
        if isinstance(value, dict) and value:
            yield from _settings(value, f"{prefix}{key}.")
        else:
            yield prefix + key, (isinstance(value, str) and value) or json.dumps(value, ensure_ascii=False)
