"""Tells which of a task's proofs is about its present change, and whether a verdict lets it through."""

import hashlib
import json
import os
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from vincent.engine.evidence import required_checks
from vincent.engine.tasks import position
from vincent.engine.workspace import content
from vincent.engine.workspace.content import Content
from vincent.engine.workspace.files import Workspace
from vincent.git import remembered, trees
from vincent.git.command import SLOW, Git
from vincent.model import shapes
from vincent.model.evidence import Invocation
from vincent.model.proof import USUALLY_ACCEPTED, Basis, Proof, ProofSettings, Verdict
from vincent.model.records import ProjectCommands
from vincent.store import proofs

# What a newer base changes in the patch of an unchanged change: a text file's ids, and the lines' numbers.
_OF_THE_BASE = re.compile(rb"^index \S+(?=.*\n--- )|^@@ .*", re.MULTILINE)

# After these a person is likely to mend something that no digest shows, and then to ask again.
UNSETTLED = ("inconclusive", "not_reproducible")


@remembered.by_ids
def digest(git: Git, start: str, tree: str) -> str:
    """A digest of the difference, which stays the same on a newer base that leaves the lines around it."""
    options = ("-r", "--patch", "--unified=3", "--full-index", "--no-renames")
    patch = os.fsencode(git.run("diff-tree", *options, trees.of(git, start), tree, timeout=SLOW))
    return hashlib.sha256(_OF_THE_BASE.sub(b"", patch)).hexdigest()


def present_digest(workspace: Workspace, now: Content | None = None) -> str:
    change = content.change(workspace, now)
    return digest(change.git, change.start, change.tree)


def about_present_change(workspace: Workspace, now: Content | None = None) -> list[Proof]:
    """The proofs of the task's change as it is, the oldest first."""
    with workspace.store.read() as db:
        made = proofs.of_task(db, workspace.id)
    if not made:
        return []
    present = present_digest(workspace, now)
    return [it for it in made if it.change == present]


def current(workspace: Workspace, now: Content | None = None) -> Proof | None:
    """The last proof of the task's change as it is."""
    return next(reversed(about_present_change(workspace, now)), None)


def accepted_by_a_step(
    settings: ProofSettings, own: Collection[Verdict] | None = None
) -> Collection[Verdict]:
    return own or settings.accept or USUALLY_ACCEPTED


def for_a_merge(workspace: Workspace, made: Sequence[Proof], checks: Iterable[Invocation]) -> Proof | None:
    """The last of these proofs that ran the checks, and gave an answer or was accepted."""
    basis = basis_of(workspace, checks, commands_for(workspace))

    def counts(it: Proof) -> bool:
        # A further check makes harness of the scripts that it runs, and may so have left no code.
        may_have_more = it.found.verdict != "tests_only"
        ran_them = set(basis.checks) <= set(it.basis.checks) if may_have_more else basis == it.basis
        settled = it.accepted or it.found.verdict not in ("failed", *UNSETTLED)
        return it.basis.project == basis.project and ran_them and settled

    return next(filter(counts, reversed(made)), None)


def checks_for_a_merge(workspace: Workspace, own: Invocation | None = None) -> list[Invocation]:
    """The checks whose verdict `proof.accept` is about. A merge's `own` does not replace the project's."""
    required = required_checks.required(workspace)
    return [only] if (only := required.project_check or own) else required.checks


def commands_for(workspace: Workspace) -> ProjectCommands:
    """Today's project file. The task's own setup stands if a person rewrote it, or the file has none."""
    task, today = workspace.task(), required_checks.project_commands(workspace)
    own = task.settings.commands
    if position.SETUP in task.progress.edits or not (today.setup or today.teardown):
        return replace(today, setup=own.setup, teardown=own.teardown)
    return today


def basis_of(workspace: Workspace, checks: Iterable[Invocation], commands: ProjectCommands) -> Basis:
    """The basis of a proof. A lane and its parent have the same, although their worktrees differ."""
    anywhere = (replace(required_checks.pointed_at(workspace, it, "."), timeout=None) for it in checks)
    rules = replace(commands.proof, accept=None, hunks=False)
    return Basis(tuple(sorted(map(_digest_of, anywhere))), _digest_of([commands.setup, rules]))


def _digest_of(value: object) -> str:
    return hashlib.sha256(json.dumps(shapes.to_data(value), sort_keys=True).encode()).hexdigest()[:24]
