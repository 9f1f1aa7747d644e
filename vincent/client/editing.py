"""Has the user write a text, or rewrite the step that a task is blocked at, in their editor."""

from __future__ import annotations

import os
import subprocess
import tempfile
from pathlib import Path

from vincent.model.errors import InvalidError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    from vincent.model.replies.tasks import TaskDetail


def edit_file(path: Path | str) -> None:
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
    # As in git, the setting is a piece of shell, and may carry options.
    if code := subprocess.call(["/bin/sh", "-c", f'{editor} "$@"', editor, str(path)]):
        raise InvalidError(f"the editor ({editor}) exited with status {code}, so nothing was changed")


def editable_key(task: TaskDetail) -> Literal["prompt", "run"] | None:
    """The key of its blocked step that a retry can replace."""
    step = task.get("blocked_step", ())
    return "prompt" if "prompt" in step else "run" if "run" in step else None


def edited_step(task: TaskDetail) -> dict[str, str]:
    """The override for a retry of a blocked task."""
    if (key := editable_key(task)) is None:
        raise InvalidError(f"task {task['id']} is not blocked at an agent or command step of its workflow")
    step = task["blocked_step"]
    text = edited_text(f"{step['id']}.{'md' if key == 'prompt' else 'sh'}", step[key])
    if not text.strip():
        raise InvalidError("the step was left empty, so nothing was changed")
    return {} if text == step[key].rstrip("\n") else {f"{key}_override": text}


def edited_text(file_name: str, text: str = "") -> str:
    """What the user makes of `text` in their editor."""
    with tempfile.TemporaryDirectory(prefix="vincent-edit-") as directory:
        path = Path(directory, file_name)
        path.write_text(text.rstrip("\n") + "\n", "utf-8")
        edit_file(path)
        return path.read_text("utf-8-sig", "replace").rstrip("\n")
