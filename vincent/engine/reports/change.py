"""A task's change file by file, with what a reviewer needs to know about each."""

from collections.abc import Sequence

from vincent.engine.evidence import required_checks
from vincent.engine.reports import patches
from vincent.engine.workspace import by_person, content
from vincent.engine.workspace.files import Workspace
from vincent.git import trees
from vincent.git.browsing import changes
from vincent.git.command import Git
from vincent.model import path_kinds, shapes
from vincent.model.errors import ReasonedError
from vincent.model.replies.git import ChangeReply, FileToReview
from vincent.store import viewed_files


def change(workspace: Workspace, *, since_review: bool, known: str = "") -> ChangeReply:
    """The task's change. It has no patches if `known` is its `BASE..TREE`, since the client has them."""
    whole = content.change(workspace, now := content.now(workspace))
    start = by_person.as_reviewed(workspace, now) if since_review else whole.start
    found = changes.between(whole.git, start, whole.tree, patches=known != f"{start}..{whole.tree}")
    with workspace.store.read() as db:
        viewed = viewed_files.of_task(db, workspace.id)
    named = _named_by_checks(workspace)
    marked = _marked_as_generated(whole.git, [it["path"] for it in found["files"]])
    files: list[FileToReview] = []
    for it in found["files"]:
        kind, seen = path_kinds.kind_of(it["path"], named), viewed.get(it["path"])
        if kind not in ("test", "harness") and it["old_path"]:  # A test that is moved away is a test removed.
            kind = path_kinds.kind_of(it["old_path"], named)
        generated = it["path"] in marked or path_kinds.is_generated(it["path"])
        files.append(
            {
                **it,
                "kind": kind,
                "generated": generated,
                "viewed": "yes" if seen == it["digest"] else "stale" if seen else "no",
            }
        )
    return {
        "task_id": workspace.id,
        "base": start,
        "tree": whole.tree,
        "seen": by_person.name_as_seen(now),
        "files": files,
        "truncated": found["truncated"],
        "untested": shapes.to_data(patches.untested_lines(workspace, now)),
        "reviewed_before": workspace.task().reviewed is not None,
    }


def _named_by_checks(workspace: Workspace) -> path_kinds.Named:
    try:
        checks = required_checks.all_so_far(workspace, with_project=True)
    except ReasonedError:
        checks = {}
    return path_kinds.named_by(it.text for it in checks)


def _marked_as_generated(checkout: Git, paths: Sequence[str]) -> set[str]:
    """The paths that the attributes in the user's checkout mark. The change cannot have set those."""
    if not paths:
        return set()
    done = checkout.attempt("check-attr", "-z", "--stdin", "linguist-generated", stdin=trees.listed(paths))
    fields = done.text.split("\0")
    return {path for path, value in zip(fields[::3], fields[2::3], strict=False) if value in ("set", "true")}
