"""Which sandbox a task is bound to, given the tasks whose files reach it."""

from vincent.model.task import Task
from vincent.store.database import Reader


def own_runner(db: Reader, task_id: int) -> str | None:
    row = db.execute("SELECT confined_by FROM tasks WHERE id = ?", (task_id,)).fetchone()
    return row[0] if row else None


def runner_of(db: Reader, task: Task) -> str | None:
    """The sandbox of the task, else of one of its lanes, of its fork's source, or of its base's task."""
    if task.worktree.confined_by:
        return task.worktree.confined_by
    row = db.execute(
        """SELECT confined_by FROM tasks WHERE confined_by IS NOT NULL AND project_id = ?
        AND (parent_task_id = ? OR id = ? OR branch_name = ?) ORDER BY id DESC LIMIT 1""",
        (task.project_id, task.id, task.forked_from and task.forked_from.task_id, task.branch.base_branch),
    ).fetchone()
    return str(row[0]) if row else None
