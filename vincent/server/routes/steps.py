"""What a task has done: its step runs, their transcripts, and its diff. Large replies stream from disk."""

import tempfile
from collections.abc import Generator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO

from vincent.agents import records
from vincent.engine.services import Services
from vincent.engine.status import Statuses
from vincent.git import branches, diffs
from vincent.git.runner import Git
from vincent.model.errors import InvalidError, NotFoundError, ReasonedError, StorageError
from vincent.model.reasons import Reason
from vincent.model.records import Task
from vincent.model.units import KIB
from vincent.process import transcript
from vincent.server.exchange import Reply, Request, Route, document
from vincent.store import documents, projects, step_runs, tasks


@dataclass(frozen=True)
class _Status:
    message: str


@dataclass(frozen=True)
class StepRoutes:
    services: Services
    statuses: Statuses

    def routes(self) -> list[Route]:
        return [
            Route("GET", "/tasks/{id}/steps", self._list),
            Route("GET", "/tasks/{id}/steps/{run_id}/transcript", self._transcript),
            Route("POST", "/tasks/{id}/steps/{step}/status", self._status),
            Route("GET", "/tasks/{id}/diff", self._diff),
        ]

    def _list(self, request: Request) -> Reply:
        with self.services.store.read() as db:
            return document(documents.step_runs(db, self.services.paths, tasks.get(db, request.id).id))

    def _status(self, request: Request) -> Reply:
        return document(
            {
                "message": self.statuses.report(
                    request.id, request.parts["step"], request.body(_Status).message
                )
            }
        )

    def _transcript(self, request: Request) -> Reply:
        offset, tail, form = request.number("offset"), request.number("tail"), request.query.get("format")
        if offset is not None and tail is not None:
            raise InvalidError("offset: give offset or tail, not both")
        if form not in (None, "", "raw", "normalized"):
            raise InvalidError("format: must be raw or normalized")
        with self.services.store.read() as db:
            run = step_runs.get(db, tasks.get(db, request.id).id, int(request.parts["run_id"]))
        if run.transcript is None:
            raise NotFoundError(f"step run {run.id} ran no process, so it has no transcript")
        try:
            file = self.services.paths.transcript(request.id, run.transcript).open("rb")
        except FileNotFoundError as error:
            if run.state == "running":  # Its row is written a moment before its file.
                return Reply(content_type="application/x-ndjson", headers={"X-Next-Offset": "0"})
            raise NotFoundError(f"the transcript of step run {run.id} has been removed") from error
        span = transcript.whole_records(file, offset, tail)

        def pieces() -> Generator[bytes, None, None]:
            with file:
                for block in transcript.blocks(file, span):
                    yield records.normalized(block, run.dialect) if form == "normalized" else block

        return Reply(pieces(), content_type="application/x-ndjson", headers={"X-Next-Offset": str(span.stop)})

    def _diff(self, request: Request) -> Reply:
        untracked = request.flag("untracked")
        with self.services.store.read() as db:
            task = tasks.get(db, request.id)
            checkout = Git(Path(projects.get(db, task.project_id).path))
        try:
            # Written out first, so that git's failure can still be an error and not half a patch.
            patch = tempfile.TemporaryFile(dir=self.services.paths.data_dir)  # noqa: SIM115
            self._write_diff(task, checkout, untracked, patch)
            patch.seek(0)
        except OSError as error:
            raise StorageError(f"cannot write the diff: {error.strerror}") from error

        def pieces() -> Generator[bytes, None, None]:
            with patch:
                yield from iter(partial(patch.read, 256 * KIB), b"")

        return Reply(pieces(), content_type="text/plain; charset=utf-8")

    def _write_diff(self, task: Task, checkout: Git, untracked: bool, out: IO[bytes]) -> None:
        worktree = checkout.at(self.services.paths.worktree(task.id))
        present = task.has_worktree and worktree.path.is_dir()
        git = worktree if present else checkout
        head = "HEAD" if present else task.base_sha and branches.tip(checkout, task.branch_name)
        if not head or not task.base_sha:
            why = (
                "has no worktree or branch any more"
                if task.base_sha
                else "has not started, so it has no worktree"
            )
            raise ReasonedError(Reason.WORKTREE_MISSING, f"task {task.id} {why}")
        # A lane's base takes in its work at the join, which would leave nothing to show.
        base = None if task.parent_task_id else branches.resolve_base(git, task.base_branch)
        since = (base and diffs.fork_point(git, base.sha, head)) or task.base_sha
        if present:
            diffs.write_worktree_diff(git, since, untracked, out)
        else:
            diffs.write_diff(git, since, head, out)
