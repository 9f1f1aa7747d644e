"""What a task has done: its step runs, their transcripts, and its diff. Large replies stream from disk."""

import io
import os
import tempfile
from collections.abc import Generator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from typing import IO

from vincent.agents import records
from vincent.engine.attempts.status import Statuses
from vincent.engine.reports import patches, requests, transcript_search
from vincent.model.errors import InvalidError, NotFoundError, StorageError
from vincent.model.replies.tasks import StatusReply
from vincent.model.units import KIB
from vincent.process import transcript
from vincent.server.exchange import Reply, Request, Route, document
from vincent.server.routes.resource import Resource
from vincent.store import documents, step_runs, tasks


@dataclass(frozen=True)
class _Status:
    message: str


@dataclass(frozen=True)
class StepRoutes(Resource):
    statuses: Statuses

    def routes(self) -> list[Route]:
        return [
            Route("GET", "/tasks/{id}/steps", self._list),
            Route("GET", "/tasks/{id}/steps/{run_id}/transcript", self._transcript),
            Route("GET", "/tasks/{id}/steps/{run_id}/search", self._search),
            Route("POST", "/tasks/{id}/steps/{step}/status", self._status),
            Route("GET", "/tasks/{id}/diff", self._diff),
            Route("GET", "/tasks/{id}/requests", self._requests),
            Route("GET", "/tasks/{id}/requests/{seq}", self._request),
        ]

    def _list(self, request: Request) -> Reply:
        with self.services.store.read() as db:
            return document(documents.step_runs(db, self.services.paths, tasks.get(db, request.id).id))

    def _requests(self, request: Request) -> Reply:
        return document(requests.listed(self.services, request.id))

    def _request(self, request: Request) -> Reply:
        return document(requests.whole(self.services, request.id, int(request.parts["seq"])))

    def _status(self, request: Request) -> Reply:
        message = self.statuses.report(request.id, request.parts["step"], request.body(_Status).message)
        return document(StatusReply(message=message))

    def _transcript(self, request: Request) -> Reply:
        offset, tail, form = request.number("offset"), request.number("tail"), request.query.get("format")
        if offset is not None and tail is not None:
            raise InvalidError("offset: give offset or tail, not both")
        if form not in (None, "", "raw", "normalized", "detailed"):
            raise InvalidError("format: must be raw, normalized or detailed")
        limit, before = request.number("limit"), request.number("before")
        file, protocol = self._open_transcript(request)
        span = transcript.whole_records(file, offset, tail, limit, before)
        places = {"X-Offset": span.start, "X-Next-Offset": span.stop, "X-Size": file.seek(0, os.SEEK_END)}

        is_raw, detailed = form not in ("normalized", "detailed"), form == "detailed"

        def pieces() -> Generator[bytes, None, None]:
            with file:
                for block in transcript.blocks(file, span):
                    yield block if is_raw else records.normalized(block, protocol, detailed=detailed)

        headers = {name: str(place) for name, place in places.items()}
        return Reply(pieces(), content_type="application/x-ndjson", headers=headers)

    def _search(self, request: Request) -> Reply:
        words, offset = request.text("q"), request.number("offset") or 0
        file, protocol = self._open_transcript(request)
        with file:
            return document(transcript_search.search(file, protocol, words, offset))

    def _open_transcript(self, request: Request) -> tuple[IO[bytes], str | None]:
        """The file, and the protocol of the agent's lines in it."""
        with self.services.store.read() as db:
            run = step_runs.get(db, tasks.get(db, request.id).id, int(request.parts["run_id"]))
        if run.transcript is None:
            raise NotFoundError(f"step run {run.id} ran no process, so it has no transcript")
        try:
            return self.services.paths.transcript(request.id, run.transcript).open("rb"), run.dialect
        except FileNotFoundError as error:
            if run.state == "running":  # Its row is written a moment before its file.
                return io.BytesIO(), None
            raise NotFoundError(f"the transcript of step run {run.id} has been removed") from error

    def _diff(self, request: Request) -> Reply:
        untracked, run_id = request.flag("untracked"), request.number("run_id")
        if (since_review := request.flag("since_review")) and run_id is not None:
            raise InvalidError("since_review: give since_review or run_id, not both")
        workspace, headers = self.actions.target(request.id).workspace, {}
        try:
            with ExitStack() as until_written:
                # Written out first, so that git's failure can still be an error and not half a patch.
                patch = until_written.enter_context(tempfile.TemporaryFile(dir=self.services.paths.data_dir))
                if run_id is None:
                    marked = request.flag("untested")
                    headers["X-Tree"] = patches.write_patch(
                        workspace, untracked, patch, since_review=since_review, marked=marked
                    )
                else:
                    patches.write_attempt_patch(workspace, run_id, patch)
                patch.seek(0)
                until_written.pop_all()
        except OSError as error:
            raise StorageError(f"cannot write the diff: {error.strerror}") from error

        def pieces() -> Generator[bytes, None, None]:
            with patch:
                yield from iter(partial(patch.read, 256 * KIB), b"")

        return Reply(pieces(), content_type="text/plain; charset=utf-8", headers=headers)
