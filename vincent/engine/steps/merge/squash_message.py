"""Writes the message of a task's squash: its own, those of its agents' commits, and the task's id."""

from collections.abc import Sequence

from vincent.engine.workspace.files import Workspace
from vincent.git import commits, messages
from vincent.model.workspace import Carried
from vincent.store import tasks

_AROUND_LANES = ("\n\nBefore its lanes start.", "\n\nBefore its lanes merge.")


def write(workspace: Workspace, own: str, base: str, tip: str, carries: Sequence[Carried]) -> str:
    git, task = workspace.git, workspace.task()
    intakes = workspace.base(tip).intakes
    # Neither what has landed before, nor what the base once had and may since have dropped, is this squash's.
    landed = {it.tip for intake in intakes for it in intake.carries} - {it.tip for it in carries}
    theirs = {base, *landed, *(sha for it in intakes for sha in (it.commit, *it.history))}
    theirs |= {task.merge.landed.tip} if task.merge.landed else set()
    with workspace.store.read() as db:
        owners = [task, *(tasks.get(db, it.task_id) for it in carries)]
        # These are the subjects of vincent's own commits.
        titles = [it.title for it in (task, *tasks.joined_descendants(db, task.id))]
    parts = (it for it in messages.of_commits(git, tip, theirs) if not it.text.endswith(_AROUND_LANES))
    return messages.squash(
        messages.of_text(git, commits.cleaned(own)),
        parts,
        titles,
        [f"Vincent-Task: {it.id}" for it in owners],
    )
