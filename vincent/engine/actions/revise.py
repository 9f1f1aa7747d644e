"""Asks a task's agent for changes, in whichever way the task's state allows."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Annotated

from vincent.engine.actions import hand_back
from vincent.engine.actions.target import Extras, Target, require_parent_at_rest
from vincent.engine.evidence import comments, findings
from vincent.engine.evidence.anchors import Anchors
from vincent.engine.tasks import budget, revisions, uploads
from vincent.engine.tasks.uploads import Uploads
from vincent.engine.workspace import attached, by_person
from vincent.model import shapes
from vincent.model.errors import ConflictError, InvalidError, NotFoundError, ReasonedError
from vincent.model.records import SteerKind
from vincent.model.replies import without_empty
from vincent.model.replies.actions import Additions
from vincent.model.review import ReviewFinding
from vincent.model.rules import Positive, matching, max_bytes, max_entries
from vincent.model.states import SETTLED, Action
from vincent.model.task import Task
from vincent.model.text import first_few, one_line
from vincent.model.units import MIB
from vincent.store import events, reviews, steers, tasks
from vincent.store.database import Reader, Transaction

# Writes more in the transaction that stores the words. It is given the task as it was, and whether a
# running agent gets them at once.
Also = Callable[[Transaction, Task, bool], None]


@dataclass(frozen=True)
class Revision:
    text: Annotated[str, max_bytes(MIB)] = ""
    finding_ids: Annotated[tuple[Positive, ...], max_entries(1000)] = ()
    all_open: bool = False
    attachments: Uploads = ()
    # The change that the person has read. Empty is nothing new, and None is the files as they are.
    seen: (
        Annotated[str, matching(r"|[0-9a-f]{40,64}\.\.[0-9a-f]{40,64}", "must be a change's `seen`")] | None
    ) = None
    request_id: Annotated[str, max_bytes(255)] = ""


def revise(target: Target, request: Revision, also: Also | None = None) -> Extras:
    task, services, workspace = target.task, target.services, target.workspace
    if repeated := _earlier_reply(target, request.request_id):
        return repeated
    if task.state in SETTLED:
        target.await_quiet(task)
    files = by_person.files_now(workspace)
    anchors = Anchors(workspace.checkout(), files.tree if files else None)
    with services.store.read() as db:
        _require_of_use(target, db)
        sent = _chosen(db, task, request, anchors)
        unsent = [it for it in comments.never_sent(db, task) if it not in sent]
        waiting = request.all_open and steers.of_task(db, task.id, SteerKind.STEER, SteerKind.REVISION)
    words = "\n\n".join(filter(None, (request.text.strip(), comments.message(sent, anchors) if sent else "")))
    if not (words or waiting):
        problem = f"task {task.id} has no open finding to send" if request.all_open else "say what to change"
        raise InvalidError(
            f"text: {problem}; give a text, or comment on lines with `vincent finding add {task.id}`"
        )
    reviewed = None
    with suppress(ReasonedError):  # The words matter more than the next diff.
        if seen := by_person.name_as_seen(files) if files and request.seen is None else request.seen:
            reviewed = by_person.keep_as_reviewed(workspace, seen)
    changed = by_person.changed_files(workspace, files)
    with _writing(target) as (tx, live):
        task = tasks.allowing(tx, task.id, Action.REVISE)
        _store(tx, target, words, sent, request)
        tasks.update(tx, task.id, reviewed=reviewed or task.reviewed)
        hand_back.tell_of_changes(tx, task, files, changed)
        if task.state in revisions.BEGINS_FROM:
            require_parent_at_rest(tx, task)
            revisions.begin(tx, services.paths, task)
        else:
            revisions.after_the_check(tx, task)
            tasks.end_wait(tx, task)
        if also:
            also(tx, task, live)
    added: Additions = {"finding_ids": [str(it.id) for it in sent], "changed_files": changed}
    if task.state not in revisions.BEGINS_FROM:
        added["delivery"] = "live" if live else "next_attempt"
    added["warnings"] = list(_warnings(task, unsent))
    return without_empty(added, "changed_files", "warnings")


def _earlier_reply(target: Target, request_id: str) -> Extras:
    """The reply to the task's last revision, if that had this id."""
    with target.store.read() as db:
        last = events.latest(db, target.task.id, "task.revision_requested") if request_id else None
    payload = json.loads(last.payload) if last else {}
    return {"finding_ids": payload["finding_ids"]} if payload.get("request_id") == request_id else None


def _warnings(task: Task, unsent: Sequence[ReviewFinding]) -> Iterator[str]:
    if unsent:
        ids = first_few([repr(it.remark.title) for it in unsent])
        yield (
            f"these comments of yours have not been sent: {ids}; "
            f"`vincent task revise {task.id} --all` sends them"
        )
    if task.lane and task.lane.expendable:
        later = f"`vincent task revise {task.lane.parent_task_id} TEXT` reaches whichever does"
        yield f"task {task.id} is one of several tries, and lands only if it wins; {later}"


def _require_of_use(target: Target, db: Reader) -> None:
    """Refuses words that no agent could act on, or whose result could never land."""
    task = target.task
    if task.lane and target.has_been_joined(db):
        parent = task.lane.parent_task_id
        problem = (
            f"task {task.id} is a lane that task {parent} has finished with, so nothing more of it would land"
        )
        raise ConflictError(f"{problem}; run `vincent task revise {parent} TEXT`", reason="lane_joined")
    try:
        if task.state in revisions.BEGINS_FROM:
            budget.dollars_left(db, task.id, target.services.config())
    except ReasonedError as error:
        raise ReasonedError(
            error.reason, f"{error}. Raise it with `vincent task budget {task.id}`, and ask again"
        ) from error


def _chosen(db: Reader, task: Task, request: Revision, anchors: Anchors) -> list[ReviewFinding]:
    known = {it.id: it for it in findings.of_contributors(db, task)}
    for finding_id in request.finding_ids:
        if finding_id not in known:
            raise NotFoundError(
                f"task {task.id} has no finding {finding_id}; `vincent task findings {task.id}` lists them"
            )
        if known[finding_id].resolution:
            again = f"`vincent finding reopen {task.id} {finding_id}` opens it again"
            raise ConflictError(
                f"finding {finding_id} is already resolved; {again}", reason="finding_resolved"
            )
    rest = comments.still_to_send(db, task, anchors) if request.all_open else []
    return [known[it] for it in sorted({*request.finding_ids, *(it.id for it in rest)})]


@contextmanager
def _writing(target: Target) -> Iterator[tuple[Transaction, bool]]:
    """Opens the write, after which a running agent hears the words. Gives whether there is such an agent."""
    if thread := target.scheduler.thread_of(target.task.id):
        with thread.questions.telling() as opened:
            yield opened
    else:
        with target.store.write() as tx:
            yield tx, False


def _store(
    tx: Transaction, target: Target, words: str, sent: Sequence[ReviewFinding], request: Revision
) -> None:
    task, folder = target.task, attached.directory(target.services.paths, target.task.id)
    if request.all_open:  # Steers that no agent heard are open too.
        steers.relabel(tx, task.id, SteerKind.STEER, SteerKind.REVISION)
    for name in uploads.attach(tx, task.id, request.attachments):
        words += f"\nAttached: {folder / name}"
    steer_id = steers.add(tx, task.id, words, SteerKind.REVISION) if words else None
    for finding in sent:
        reviews.update_finding(tx, finding.id, steer_id=steer_id)
    payload: dict[str, object] = {
        "summary": one_line(request.text, 200),
        **shapes.present(request_id=request.request_id),
        "finding_ids": [str(it.id) for it in sent],
    }
    events.append_for(tx, task, "task.revision_requested", payload)
