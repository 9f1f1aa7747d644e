"""Tries a setup and a check in a throwaway checkout of a repository's last commit."""

import os
import re
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from vincent.git import borrowing, included, removal, submodules, trees, trial_checkout, untracked
from vincent.git.command import SLOW, Git
from vincent.git.trial_checkout import TrialCheckout
from vincent.model import path_kinds
from vincent.model.text import first_few
from vincent.ops.init.proposals import Proposal
from vincent.process import environment
from vincent.process.capture import capture
from vincent.process.process_tree import ProcessTree, new_marker

_TIMEOUT = 1800.0
_GRACE = 3.0
_SOURCE = re.compile(
    r"\.(?:pyx?|[cm]?[jt]sx?|vue|svelte|rs|go|[ch](?:c|h|pp|xx)?|java|kt|scala|cs|rb|php|pl|lua|swift|zig|ex|hs|(?:ba)?sh)$"
)


class UnfitError(Exception):
    """The proposal will not do, for the reason in the message."""

    def __init__(self, reason: str, output: str = "") -> None:
        super().__init__(reason)
        self.output = output


@dataclass(frozen=True)
class Times:
    setup_s: float
    check_s: float


def try_out(source: Git, proposal: Proposal, settings: Sequence[str], python_hook: Path) -> Times:
    """Raises UnfitError unless the check passes, leaves nothing behind, and fails once the code is broken.

    `settings` are ignored files to copy besides those of `.worktreeinclude`.
    """
    directory, processes = Path(tempfile.mkdtemp(prefix="vincent-init-")).resolve(), ProcessTree(new_marker())
    try:
        git = _check_out(source, directory / source.path.name, settings)
        theirs = environment.inherited()
        env = {
            **theirs,
            **processes.variables(),
            "PWD": str(git.path),
            "PYTHONPATH": os.pathsep.join(filter(None, (str(python_hook), theirs.get("PYTHONPATH")))),
            "VINCENT_PROJECT_PATH": str(source.path),
            "VINCENT_WORKTREE": str(git.path),
        }
        return _try(git, source, proposal, env)
    finally:
        processes.stop(_GRACE)
        removal.delete(directory)


def _check_out(source: Git, path: Path, settings: Sequence[str]) -> Git:
    path.mkdir()
    git = source.at(path).without_hooks()
    borrowing.initialise(git, source)
    borrowing.equip(git, source, filters=True)
    git.run("checkout", "--quiet", "--detach", source.run("rev-parse", "HEAD"), timeout=SLOW)
    submodules.initialise(source, git)
    included.copy(source, git)
    included.copy_ignored(source, git, list(settings))
    return git


def _try(git: Git, source: Git, proposal: Proposal, env: Mapping[str, str]) -> Times:
    tree = trees.of(git, "HEAD")
    setup_s = _require_pass(git, "setup", proposal.setup, env) if proposal.setup else 0.0
    checkout, before = TrialCheckout(git, tree, source), _changes(git)
    checkout.switch_to(tree)
    check_s = _require_pass(git, "check", proposal.check, env)
    if left := sorted(_changes(git) - before):
        raise UnfitError(
            f"the check leaves files that git does not ignore, or changes tracked ones: {first_few(left)}"
        )
    named, everything = path_kinds.named_by([proposal.check]), trees.differences(git, trees.empty(git), tree)
    code = [it for it in everything if it.new.is_file and path_kinds.kind_of(it.path, named) == "code"]
    if not (code := [it for it in code if _SOURCE.search(it.path)] or code):
        raise UnfitError("the repository has no code that could be broken, to see the check fail")
    checkout.switch_to(trial_checkout.sabotaged(git, tree, code))
    if _run(git, proposal.check, env)[0] == 0:
        raise UnfitError(
            "the check still passes with all of the code broken, so it does not read this checkout"
        )
    return Times(round(setup_s, 1), round(check_s, 1))


def _changes(git: Git) -> set[str]:
    modified = git.entries("diff", "--name-only", "-z", "HEAD", "--")
    return set(map(trees.printable, (*modified, *untracked.unignored(git))))


def _require_pass(git: Git, what: str, command: str, env: Mapping[str, str]) -> float:
    began = time.monotonic()
    code, output = _run(git, command, env)
    if code:
        raise UnfitError(f"the {what} exits with status {code}", output)
    return time.monotonic() - began


def _run(git: Git, command: str, env: Mapping[str, str]) -> tuple[int, str]:
    done = capture(["/bin/sh", "-c", f"exec >&2\n{command}"], git.path, env, _TIMEOUT)
    if done.stopped:
        raise UnfitError(f"`{command}` ran for more than {_TIMEOUT / 60:g} minutes", done.stderr)
    return done.exit_code, done.stderr
