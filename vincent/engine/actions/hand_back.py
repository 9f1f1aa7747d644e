"""Gives a task back after a person has worked in it: with what they changed, and what they have to say."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

from vincent.engine.actions.target import Target
from vincent.engine.tasks import position, revisions
from vincent.engine.workspace import by_person, merging
from vincent.engine.workspace.content import Content
from vincent.model.errors import ConflictError
from vincent.model.records import SteerKind
from vincent.model.replies import without_empty
from vincent.model.replies.actions import Additions
from vincent.model.rules import max_bytes
from vincent.model.task import ByHand, Task
from vincent.model.text import first_few
from vincent.model.units import KIB
from vincent.store import steers, step_runs, tasks
from vincent.store.database import Reader, Transaction
from vincent.workflow.schema import ProcessStep

_MOST_NAMED = 200


@dataclass(frozen=True, kw_only=True)
class HandBack:
    note: Annotated[str, max_bytes(32 * KIB)] = ""
    done: bool = False


class HandingBack:
    """Reads the files when it is made. `record` belongs in the write that lets the task go on."""

    def __init__(self, target: Target, request: HandBack) -> None:
        self._task, self._request = target.task, request
        if request.done and target.task.worktree.since is None:
            problem = f"task {target.task.id} has not started, so none of it can have been done by hand"
            raise ConflictError(f"done: {problem}; leave that out", state=target.task.state)
        self._files = by_person.files_now(target.workspace)
        self._changed = by_person.changed_files(target.workspace, self._files)
        if self._files and self._files.merging:
            merging.accept_by_hand(target.workspace, self._changed, all_of_it=request.done)
        with target.store.read() as db:
            self._steps = _steps_under_way(db, target.task) if request.done else ()

    def record(self, tx: Transaction) -> Additions:
        task, note = self._task, self._request.note.strip()
        waiting = tuple(steers.pending(tx, task.id))
        if note and (self._request.done or task.ask):  # It is only news, and no agent need run for it.
            steers.add(tx, task.id, note, SteerKind.STEER)
        elif note:
            steers.add(tx, task.id, note, SteerKind.REVISION)
            revisions.after_the_check(tx, task)
        tell_of_changes(tx, task, self._files, self._changed)
        if self._steps:
            newest = step_runs.newest_id(tx, task.id)
            tasks.update(tx, task.id, by_hand=ByHand(newest, self._steps, waiting), retry_floor=newest)
        added: Additions = {"changed_files": self._changed, "done_by_hand": list(self._steps)}
        if self._request.done and not (self._steps or (self._files and self._files.merging)):
            added["warnings"] = [
                "no agent or command was under way, so there is nothing for --done to finish"
            ]
        elif self._steps and not task.progress.revising and steers.revisions(tx, task.id):
            added["warnings"] = ["an agent still runs afterwards, for the changes that you have asked for"]
        return without_empty(added, "changed_files", "done_by_hand")


def tell_of_changes(tx: Transaction, task: Task, files: Content | None, changed: Sequence[str]) -> None:
    if files and changed:
        told = (
            f"I have changed these files myself: {first_few(changed, _MOST_NAMED)}. Read them again, "
            "and keep my changes."
        )
        steers.add(tx, task.id, told, SteerKind.NOTICE)
        tasks.update(tx, task.id, left_as=files.tree, edited_after=step_runs.newest_id(tx, task.id))


def _steps_under_way(db: Reader, task: Task) -> tuple[str, ...]:
    """The agent and command steps that were cut off or have failed, or else the one that comes next."""
    passed_over = (position.SETUP, *(() if task.repair or task.progress.revising else (position.REPAIR,)))
    unfinished = [it for it in position.unfinished_runs(db, task) if it.step_id not in passed_over]
    is_outside_its_workflow = task.follow_up or task.progress.revising or task.checking
    if unfinished or is_outside_its_workflow or _setup_is_unfinished(db, task):
        # Where an agent was at work beside commands, such as tests, the person has only taken its place.
        agents = tuple(it.step_id for it in unfinished if it.step_type == "agent")
        return agents or tuple(it.step_id for it in unfinished if it.step_type == "command")
    step = position.step_at(db, task, position.workflow_of(db, task))
    return (step.id,) if isinstance(step, ProcessStep) else ()


def _setup_is_unfinished(db: Reader, task: Task) -> bool:
    runs = [it for it in step_runs.of_task(db, task.id) if it.step_id == position.SETUP]
    return bool(runs) and not runs[-1].passed
