"""What a person does about findings. Each request is safe to repeat, and can insist on the version it saw."""

import hashlib
import uuid
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated

from vincent.engine.actions import extra_work
from vincent.engine.actions.subject import Subject
from vincent.engine.review import findings, prompts
from vincent.engine.review.grounding import Trees
from vincent.engine.review.worker import last_worker
from vincent.engine.workspace import content
from vincent.model import shapes
from vincent.model.errors import ConflictError, InvalidError
from vincent.model.records import AgentChoice
from vincent.model.review import Remark, Resolution, ReviewFinding
from vincent.model.rules import Count, max_bytes
from vincent.model.states import SETTLED, State
from vincent.model.units import KIB
from vincent.store import events, reviews, steers
from vincent.store.database import Reader, Transaction
from vincent.store.reviews import FindingAction
from vincent.workflow.resolution import overlay

Result = dict[str, object]


@dataclass(frozen=True, kw_only=True)
class Guarded:
    request_id: Annotated[str, max_bytes(255)] = ""
    expected_version: Count | None = None


@dataclass(frozen=True, kw_only=True)
class Addition(Guarded, Remark):
    pass


@dataclass(frozen=True, kw_only=True)
class Resolving(Guarded):
    resolution: Resolution


@dataclass(frozen=True, kw_only=True)
class Reopening(Guarded):
    reason: Annotated[str, max_bytes(16 * KIB)] = ""


class Triage:
    """One request about one task, made under its turn."""

    def __init__(self, subject: Subject, request: Guarded, finding_id: int) -> None:
        self._subject = subject
        self._store, self._task = subject.services.store, subject.task
        self._request = request
        self._finding_id = finding_id
        # Not the version: a client that repeats a request may have read a newer one meanwhile.
        asked = (finding_id, replace(request, expected_version=None))
        self._digest = hashlib.sha256(repr(asked).encode()).hexdigest()

    def once(self, act: Callable[["Triage"], FindingAction]) -> Result:
        with self._store.read() as db:
            done = reviews.action(db, self._task.id, self._request.request_id)
            if done is None:
                self._require_version(db)
            elif done.digest != self._digest:
                raise ConflictError(
                    "this request_id was used for another request", reason="request_id_reused"
                )
        done = done or act(self)
        return {
            "request_id": done.request_id,
            "finding_id": str(done.finding_id),
            "version": done.version,
            "status": done.status,
        }

    def add(self, remark: Remark) -> FindingAction:
        change = content.change(self._subject.workspace)
        if (grounded := Trees(change.git, change.start, change.tree).ground(remark)) is None:
            raise InvalidError(f"location: task {self._task.id} has no {remark.location}")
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

    def resolve(self, resolution: Resolution) -> FindingAction:
        with self._store.write() as tx:
            finding = self._finding(tx, is_open=True)
            reviews.update_finding(tx, finding.id, resolution=resolution)
            details: Result = {"resolution": shapes.to_data(resolution, defaults=True)}
            return self._note(tx, finding.id, "resolved", details)

    def reopen(self, reason: str) -> FindingAction:
        with self._store.write() as tx:
            finding = self._finding(tx, is_open=False)
            reviews.update_finding(tx, finding.id, resolution=None)
            return self._note(tx, finding.id, "reopened", {"reason": reason})

    def fix(self) -> FindingAction:
        """Reaches the agent that did the work, in whichever way the task's state allows."""
        subject, task = self._subject, self._task
        with self._store.read() as db:
            finding, worker = self._finding(db, is_open=True), last_worker(db, task)
        prompt = prompts.for_mender(task, [finding])
        choice = vars(overlay(worker or AgentChoice(), AgentChoice()))
        recorded: list[FindingAction] = []

        def record(tx: Transaction, way: str) -> None:
            """In the transaction that sends the fix, so that no crash leaves one without the other."""
            status = "queued" if way == "next_prompt" else "submitted"
            details: Result = {"action": way, "target": {"head_tree": finding.tree}}
            recorded.append(self._note(tx, finding.id, status, details, "review.fix.requested"))

        if task.state in SETTLED:
            follow_up = extra_work.FollowUpRequest(prompt=prompt, **choice)
            extra_work.follow_up(subject, follow_up, partial(record, way="follow_up"))
        elif task.state is State.BLOCKED:
            repair = extra_work.RepairRequest(prompt=prompt, **choice)
            extra_work.repair(subject, repair, partial(record, way="repair"))
        elif task.state is State.RUNNING and (runner := subject.scheduler.runner(task.id)):
            with runner.desk.steering(prompt) as (tx, live):
                record(tx, "steer" if live else "next_prompt")
        else:
            with self._store.write() as tx:
                steers.add(tx, task.id, prompt)
                record(tx, "next_prompt")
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
        self, tx: Transaction, finding_id: int, status: str, details: Result, event: str = ""
    ) -> FindingAction:
        request_id = self._request.request_id or uuid.uuid4().hex
        version = reviews.version(tx, self._task.id) + 1
        done = FindingAction(request_id, self._digest, finding_id, status, version)
        reviews.add_action(tx, self._task.id, done)
        payload = {"finding_id": str(finding_id), "request_id": request_id, "version": version, **details}
        events.append_for(tx, self._task, event or f"review.finding.{status}", payload)
        return done
