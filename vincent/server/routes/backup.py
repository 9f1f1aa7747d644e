"""Backups. With `?progress` the reply is a line of JSON for each step, and hanging up abandons the work."""

import time
from collections import deque
from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass
from itertools import chain

from vincent.agents.records import encoded
from vincent.model.errors import VincentError
from vincent.model.replies.daemon import Refusal
from vincent.ops.archives import Progress
from vincent.ops.backup import Backups, Destination
from vincent.server.exchange import Reply, Request, Route, document

_PACE = 0.1


@dataclass(frozen=True)
class BackupRoutes:
    backups: Backups

    def routes(self) -> list[Route]:
        return [Route("POST", "/daemon/backup", self._back_up)]

    def _back_up(self, request: Request) -> Reply:
        steps = self.backups.write(request.body(Destination))
        if not request.flag("progress"):
            return document(vars(deque(steps, 1)[0]))
        first = next(steps)  # While a refusal can still have its status.

        def lines() -> Generator[bytes, None, None]:
            due = 0.0
            with closing(steps):
                try:
                    for step in chain([first], steps):
                        if not isinstance(step, Progress) or time.monotonic() >= due:
                            due = time.monotonic() + _PACE
                            yield encoded(vars(step)) + b"\n"
                except VincentError as error:
                    yield encoded(Refusal(error={"code": error.code, "message": str(error)})) + b"\n"

        return Reply(lines(), content_type="application/x-ndjson")
