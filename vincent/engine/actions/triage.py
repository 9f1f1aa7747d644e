"""Adds, resolves, reopens and fixes findings.

A request is safe to repeat, and can name the version it saw.
"""

import hashlib
import uuid
from dataclasses import dataclass, replace
from typing import Annotated

from vincent.engine.actions import revise
from vincent.engine.actions.target import Target
from vincent.engine.evidence import findings
from vincent.engine.evidence.locations import Locator, lines_of
from vincent.engine.workspace import content
from vincent.git import trees
from vincent.model import shapes
from vincent.model.errors import ConflictError, InvalidError
from vincent.model.replies.review import TriageReply
from vincent.model.review import Location, Remark, Resolution, ReviewFinding
from vincent.model.rules import Count, matching, max_bytes
from vincent.model.states import State
from vincent.model.task import Task
from vincent.model.units import KIB
from vincent.store import events, reviews
from vincent.store.database import Reader, Transaction
from vincent.store.reviews import FindingAction

_Details = dict[str, object]  # What an event's payload says besides the finding and the request.
_WAYS = {
    State.DONE: "follow_up",
    State.ABORTED: "follow_up",
    State.AWAITING_GATE: "follow_up",
    State.BLOCKED: "repair",
}


@dataclass(frozen=True, kw_only=True)
class FindingRequest:
    request_id: Annotated[str, max_bytes(255)] = ""
    expected_version: Count | None = None

    def digest(self, finding_id: int) -> str:
        """What tells a repeat of this request from another with its id.

        Digests are stored, so the text that is hashed must never change. It leaves out the version, since a
        client that repeats a request may have read a newer one meanwhile.
        """
        guards = f"request_id={self.request_id!r}, expected_version=None"
        return hashlib.sha256(f"({finding_id}, {self._stored_form(guards)})".encode()).hexdigest()

    def _stored_form(self, guards: str) -> str:
        return f"Guarded({guards})"


@dataclass(frozen=True, kw_only=True)
class Addition(FindingRequest, Remark):
    # The content in which its lines were counted, if the files may have changed since.
    tree: Annotated[str, matching(r"[0-9a-f]{40}|[0-9a-f]{64}", "must be a tree's whole id")] | None = None

    def _stored_form(self, guards: str) -> str:
        at = self.location
        lines = f"start_line={at.start_line}, end_line={at.end_line}"
        return (
            f"Addition(title={self.title!r}, location=Location(path={at.path!r}, side={at.side!r}, {lines}), "
            f"severity={self.severity!r}, category={self.category!r}, detail={self.detail!r}, {guards})"
        )


@dataclass(frozen=True, kw_only=True)
class Resolving(FindingRequest):
    resolution: Resolution

    def _stored_form(self, guards: str) -> str:
        how = f"disposition={self.resolution.disposition!r}, reason={self.resolution.reason!r}"
        return f"Resolving({guards}, resolution=Resolution({how}))"


@dataclass(frozen=True, kw_only=True)
class Reopening(FindingRequest):
    reason: Annotated[str, max_bytes(16 * KIB)] = ""

    def _stored_form(self, guards: str) -> str:
        return f"Reopening({guards}, reason={self.reason!r})"


class Triage:
    """One request about one task, made under its turn."""

    def __init__(self, target: Target, request: FindingRequest, finding_id: int) -> None:
        self._target = target
        self._store, self._task = target.store, target.task
        self._request = request
        self._finding_id = finding_id
        self._digest = request.digest(finding_id)

    def once(self) -> TriageReply:
        """Carries the request out, or gives the earlier reply if it is a repeat."""
        if (task := self._task).state is State.ARCHIVED:
            problem = f"task {task.id} is archived; `vincent task reopen {task.id}` brings it back"
            raise ConflictError(problem, state=task.state)
        with self._store.read() as db:
            done = reviews.action(db, self._task.id, self._request.request_id)
            if done is None:
                self._require_version(db)
            elif done.digest != self._digest:
                raise ConflictError(
                    "this request_id was used for another request", reason="request_id_reused"
                )
        done = done or self._carry_out()
        return {
            "request_id": done.request_id,
            "finding_id": str(done.finding_id),
            "version": done.version,
            "status": done.status,
        }

    def _carry_out(self) -> FindingAction:
        match self._request:
            case Addition() as remark:
                return self._add(remark)
            case Resolving(resolution=resolution):
                return self._resolve(resolution)
            case Reopening(reason=reason):
                return self._reopen(reason)
        return self._fix()

    def _add(self, remark: Addition) -> FindingAction:
        change = content.change(self._target.workspace)
        if remark.tree:
            if change.git.ask("cat-file", "-t", remark.tree) != "tree":
                raise InvalidError(f"tree: the repository has no tree {remark.tree}")
            change = replace(change, tree=remark.tree)
        if (grounded := Locator(change.git, change.start, change.tree).ground(remark)) is None:
            why = _why_missing(change, remark.location)
            raise InvalidError(f"location: task {self._task.id} has no {remark.location}{why}")
        # A person's finding counts wherever it is: they may want a line changed that the task left alone.
        values = {
            "remark": replace(grounded[0], sources=("person",)),
            "tree": change.tree,
            "pre_existing": False,
            "by_person": True,
        }
        with self._store.write() as tx:
            self._require_version(tx)
            return self._note(tx, reviews.add_finding(tx, task_id=self._task.id, **values), "added", {})

    def _resolve(self, resolution: Resolution) -> FindingAction:
        with self._store.write() as tx:
            finding = self._finding(tx, is_open=True)
            reviews.update_finding(tx, finding.id, resolution=resolution)
            details: _Details = {"resolution": shapes.to_data(resolution, defaults=True)}
            return self._note(tx, finding.id, "resolved", details)

    def _reopen(self, reason: str) -> FindingAction:
        with self._store.write() as tx:
            finding = self._finding(tx, is_open=False)
            reviews.update_finding(tx, finding.id, resolution=None)
            return self._note(tx, finding.id, "reopened", {"reason": reason})

    def _fix(self) -> FindingAction:
        """Sends the finding to the agent, as a revision."""
        with self._store.read() as db:
            finding = self._finding(db, is_open=True)
        recorded: list[FindingAction] = []

        def record(tx: Transaction, task: Task, live: bool) -> None:
            """Records the request in the transaction that sends the fix, so that no crash leaves only one."""
            way = _WAYS.get(task.state, "steer" if live else "next_prompt")
            status = "queued" if way == "next_prompt" else "submitted"
            details: _Details = {"action": way, "target": {"head_tree": finding.tree}}
            recorded.append(self._note(tx, finding.id, status, details, "review.fix.requested"))

        revise.revise(self._target, revise.Revision(finding_ids=(finding.id,)), record)
        return recorded[0]

    def _finding(self, db: Reader, is_open: bool) -> ReviewFinding:
        self._require_version(db)
        owners = {it.id: it.task_id for it in findings.of_contributors(db, self._task)}
        finding = reviews.finding(db, owners.get(self._finding_id, self._task.id), self._finding_id)
        if (finding.resolution is None) != is_open:
            status = "resolved" if is_open else "open"
            raise ConflictError(f"finding {finding.id} is already {status}", reason=f"finding_{status}")
        return finding

    def _require_version(self, db: Reader) -> None:
        if self._request.expected_version not in (None, version := reviews.version(db, self._task.id)):
            message = f"the findings have changed: they are at version {version}. Read them again"
            raise ConflictError(message, reason="stale_version", version=version)

    def _note(
        self, tx: Transaction, finding_id: int, status: str, details: _Details, event: str = ""
    ) -> FindingAction:
        request_id = self._request.request_id or uuid.uuid4().hex
        version = reviews.version(tx, self._task.id) + 1
        done = FindingAction(request_id, self._digest, finding_id, status, version)
        reviews.add_action(tx, self._task.id, done)
        payload = {"finding_id": str(finding_id), "request_id": request_id, "version": version, **details}
        events.append_for(tx, self._task, event or f"review.finding.{status}", payload)
        return done


def _why_missing(change: content.Change, where: Location) -> str:
    """The end of the refusal: how long the file is, or the path that may have been meant."""
    tree = change.tree if where.side == "head" else change.start
    if (lines := lines_of(change.git, tree, where.path)) is not None:
        return f"; that file ends at line {len(lines)}"
    alike = sorted(it for it in trees.paths(change.git, tree) if it.endswith(f"/{where.path}"))
    return f"; did you mean {trees.printable(alike[0])}?" if alike else ""
