"""Tells which of a task's proofs is about its present change, and whether a verdict lets it through."""

import hashlib
import os
import re
from collections.abc import Collection

from vincent.engine.workspace import content
from vincent.engine.workspace.content import Content
from vincent.engine.workspace.files import Workspace
from vincent.git import trees
from vincent.git.command import SLOW, Git
from vincent.model.proof import USUALLY_ACCEPTED, Proof, ProofSettings, Verdict
from vincent.store import proofs

# What a newer base changes in the patch of an unchanged change: a text file's ids, and the lines' numbers.
_OF_THE_BASE = re.compile(rb"^index \S+(?=.*\n--- )|^@@ .*", re.MULTILINE)


def digest(git: Git, start: str, tree: str) -> str:
    """A digest of the difference, which stays the same when it is applied to a newer base."""
    options = ("-r", "--patch", "--unified=0", "--full-index", "--no-renames")
    patch = os.fsencode(git.run("diff-tree", *options, trees.of(git, start), tree, timeout=SLOW))
    return hashlib.sha256(_OF_THE_BASE.sub(b"", patch)).hexdigest()


def about_present_change(workspace: Workspace, now: Content | None = None) -> list[Proof]:
    """The proofs of the task's change as it is, the oldest first."""
    with workspace.store.read() as db:
        made = proofs.of_task(db, workspace.id)
    if not made:
        return []
    change = content.change(workspace, now)
    present = digest(change.git, change.start, change.tree)
    return [it for it in made if it.change == present]


def accepted_by_a_step(
    settings: ProofSettings, own: Collection[Verdict] | None = None
) -> Collection[Verdict]:
    return own or settings.accept or USUALLY_ACCEPTED
