"""Writes out what a task changed, or what one of its attempts did."""

import re
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from typing import IO

from vincent.engine.evidence import proofs
from vincent.engine.reports import proof
from vincent.engine.workspace import by_person, content
from vincent.engine.workspace.content import Content
from vincent.engine.workspace.files import Workspace
from vincent.git import trees
from vincent.model.errors import ConflictError
from vincent.model.proof import Lines
from vincent.model.text import unquoted_name
from vincent.store import checkpoints, step_runs

_HUNK = re.compile(rb"@@ -\S+ \+(\d+)(?:,(\d+))? @@")


def write_patch(
    workspace: Workspace, untracked: bool, out: IO[bytes], *, since_review: bool = False, marked: bool = False
) -> str:
    """Writes the task's change as a patch, and gives the tree that it leads to.

    If it is `marked`, the header of each hunk ends with its untested lines, where `git apply` ignores them.
    """
    change = content.change(workspace, now := content.now(workspace, untracked=untracked or since_review))
    start = by_person.as_reviewed(workspace, now) if since_review else change.start
    if not (untested := untested_lines(workspace, now) if marked else []):
        trees.write_patch(change.git, start, change.tree, out)
        return change.tree
    with tempfile.TemporaryFile(dir=workspace.services.paths.data_dir) as plain:
        trees.write_patch(change.git, start, change.tree, plain)
        plain.seek(0)
        out.writelines(_with_marks(plain, untested))
    return change.tree


def untested_lines(workspace: Workspace, now: Content) -> list[Lines]:
    """The untested lines, by the last proof of this change that tried its hunks."""
    with_hunks = next(
        (it for it in reversed(proofs.about_present_change(workspace, now)) if it.found.hunks), None
    )
    return proof.untested(workspace, with_hunks, now.tree) if with_hunks else []


def _with_marks(patch: Iterable[bytes], untested: Sequence[Lines]) -> Iterator[bytes]:
    by_path: dict[str, list[Lines]] = {}
    for it in untested:
        by_path.setdefault(it.path, []).append(it)
    path, in_header = "", False
    for line in patch:
        in_header = line.startswith(b"diff --git ") or (in_header and not line.startswith(b"@@"))
        if in_header and line.startswith((b"--- ", b"+++ ")) and line[4:] != b"/dev/null\n":
            path = unquoted_name(line[4:].decode(errors="replace").removesuffix("\n").removesuffix("\t"))[2:]
        elif hunk := _HUNK.match(line):
            first = max(int(hunk[1]), 1)
            last = first + max(int(hunk[2] or 1), 1) - 1
            within = (it for it in by_path.get(path, ()) if it.start_line <= last and first <= it.end_line)
            if spans := ", ".join(f"{it.start_line}-{it.end_line}" for it in within):
                line = line.removesuffix(b"\n") + f" [untested: {spans}]\n".encode()
        yield line


def write_attempt_patch(workspace: Workspace, run_id: int, out: IO[bytes]) -> None:
    with workspace.store.read() as db:
        run = step_runs.get(db, workspace.id, run_id)
        kept = [it for it in checkpoints.of_task(db, workspace.id) if it.kept]
        later = (it.checkpoint_before for it in step_runs.ever_of_task(db, workspace.id) if it.id > run.id)
    # One that a crash cut off has no checkpoint after it, and ends where the next began.
    after = run.checkpoint_after or next(filter(None, later), None) or content.end_tree(workspace)
    if not (kept and run.checkpoint_before and after):
        message = f"step run {run.id} has no checkpoints; only agent attempts and checks take them"
        raise ConflictError(message, reason="no_checkpoint")
    trees.write_patch(workspace.checkout(), run.checkpoint_before, after, out)
