"""Which sandbox a task is bound to, given the tasks whose files reach it."""

from vincent.model.task import Task
from vincent.store.database import Reader


def own_runner(db: Reader, task_id: int) -> str | None:
    row = db.execute("SELECT confined_by FROM tasks WHERE id = ?", (task_id,)).fetchone()
    return row[0] if row else None


def runner_of(db: Reader, task: Task) -> str | None:
    """The sandbox of the task, or of its lanes, its fork's source, its base's task or a lane it needs."""
    if task.worktree.confined_by:
        return task.worktree.confined_by
    row = db.execute(
        """SELECT confined_by FROM tasks WHERE confined_by IS NOT NULL AND project_id = ?
        AND (parent_task_id = ? OR id = ? OR branch_name = ?
            OR id IN (SELECT after_id FROM dependencies WHERE task_id = ?)) ORDER BY id DESC LIMIT 1""",
        (
            task.project_id,
            task.id,
            task.forked_from and task.forked_from.task_id,
            task.branch.base_branch,
            task.id if task.lane else None,
        ),
    ).fetchone()
    return str(row[0]) if row else None
