"""What merging a task would do, without doing any of it."""

from contextlib import suppress

from vincent.engine.actions.subject import Subject
from vincent.engine.evidence import changes, gatekeeping, verification
from vincent.engine.review import findings
from vincent.git import branches
from vincent.model import shapes
from vincent.model.errors import ReasonedError
from vincent.model.reasons import Reason
from vincent.model.records import Task
from vincent.model.states import State
from vincent.store import tasks


def preview(subject: Subject) -> dict[str, object]:
    task, services, git = subject.task, subject.services, subject.checkout()
    into, paths = subject.merge_target(), changes.paths(services, task)
    if (base := branches.tip(git, into)) is None:
        raise ReasonedError(Reason.BASE_BRANCH_MISSING, f"the branch {into} does not exist")
    with services.store.read() as db:
        checks, blocking = gatekeeping.required(db, task), findings.blocking(db, task)
        others = [it for it in tasks.of_project(db, task.project_id) if _competes(it, task)]
    others = [it for it in others if not it.merged or it.merged.tip != branches.tip(git, it.branch_name)]
    same_paths = []
    for other in others:
        with suppress(ReasonedError):
            if shared := sorted(set(paths).intersection(changes.paths(services, other))):
                same_paths.append({"task_id": other.id, "title": other.title, "paths": shared})
    behind = git.ask("rev-list", "--count", f"refs/heads/{task.branch_name}..{base}")
    return {
        "task_id": task.id,
        "into": into,
        "behind": int(behind) if behind else None,
        "paths": paths,
        "checks": [check.text for check in checks],
        "verification": verification.mark(services, task) or "not_applicable",
        "blocking_findings": len(blocking),
        "merged": shapes.to_data(task.merged),
        "same_paths": same_paths,
    }


def _competes(other: Task, task: Task) -> bool:
    live = other.has_worktree and other.state is not State.ABORTED
    return live and other.id != task.id and other.merge_into == task.merge_into
