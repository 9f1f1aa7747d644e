"""Puts one tree after another into a throwaway checkout, so that no build answers for an earlier one."""

import os
import time
from collections.abc import Sequence
from contextlib import suppress

from vincent.git import branches, removal, snapshots, submodules, trees, untracked
from vincent.git.command import SLOW, Git, GitError
from vincent.git.trees import Difference, Entry

_NO_LANGUAGE = b"]}) this file is broken on purpose ([{ \"'\n"


class TrialCheckout:
    """Make it once the checkout is set up, with `tree` in it. What the setup made or edited stays.

    `modules` is a checkout that has the submodules' commits, or None if git must not enter a submodule.
    """

    def __init__(self, git: Git, tree: str, modules: Git | None) -> None:
        self._git = git.without_hooks()
        self._modules = modules
        self._tree, self._parent = tree, branches.head(git)
        self._set_up = set(self._untracked())
        self._as_set_up = self._stamps()
        # Without this, each later call reads every file again. It exits 1 if any file differs.
        differs = git.attempt("update-index", "--refresh", timeout=SLOW).exit_code
        edited = snapshots.tree(git, untracked=False) if differs and snapshots.modified(git) else tree
        self._setups_edits = trees.differences(git, edited, tree)
        self._first = tree
        self._swapped: set[str] = set()
        self._stamp = 0
        self._used = False

    def switch_to(self, tree: str) -> None:
        """Gives the files exactly this tree, without what an earlier run left."""
        git, tree = self._git, self._with_setups_edits(tree)
        moved = trees.differences(git, self._tree, tree)
        if self._used:
            self.remove_leftovers()
        if self._used or moved:
            commit = trees.unsigned_commit(git, tree, "Trial", self._parent)
            git.run("checkout", "--quiet", "--force", "--detach", commit, timeout=SLOW)
        self._tree, self._used = tree, True
        if pointers := [it for it in moved if it.is_of_a_submodule]:
            if self._modules is None:
                raise GitError(f"the submodule {trees.printable(pointers[0].path)} cannot move in a sandbox")
            submodules.follow(self._modules, git, pointers)
        self._swapped.update(it.path for it in moved)
        self._postdate()

    def has_drifted(self) -> bool:
        """Whether a run has changed what the setup made, so that the next may have found it different."""
        return self._stamps() != self._as_set_up

    def _stamps(self) -> dict[str, str]:
        names = (it.removesuffix("/") for it in self._set_up)
        found = (file for it in names for file in untracked.files_at(self._git.path, it))
        return {name: stamp for name, stamp in found if not untracked.is_cache(name)}

    def _with_setups_edits(self, tree: str) -> str:
        if not self._setups_edits:
            return tree
        swapped = trees.differing(self._git, self._first, tree)
        edits = [it for it in self._setups_edits if it.path not in swapped]
        return snapshots.reverted(self._git, tree, edits)

    def _postdate(self) -> None:
        """Makes each file that was ever swapped newer, by whole seconds, than anything built from it.

        Python compares whole seconds for a .pyc, and `make` takes an equal time for up to date.
        """
        self._stamp = max(int(time.time()), self._stamp) + 1
        for path in (self._git.path.resolve() / it for it in self._swapped):
            with suppress(FileNotFoundError, NotADirectoryError):
                if path.parent.resolve() == path.parent:
                    os.utime(path, (self._stamp, self._stamp), follow_symlinks=False)

    def remove_leftovers(self) -> None:
        """Deletes what a run has added, but for stores of packages and builds, which are slow to fill."""
        around_the_setups = {folder for it in self._set_up for folder in _folders_of(it)}
        for name in set(self._untracked()) - self._set_up - around_the_setups:
            inside_the_setups = any(folder in self._set_up for folder in _folders_of(name))
            if not (inside_the_setups or untracked.is_store(self._git.path / name)):
                removal.delete(self._git.path / name)

    def _untracked(self) -> list[str]:
        return self._git.entries("ls-files", "-z", "--others", "--directory", timeout=SLOW)


def _folders_of(name: str) -> list[str]:
    """Each start of the name that ends in a slash."""
    return [name[: end + 1] for end, char in enumerate(name) if char == "/"]


def sabotaged(git: Git, tree: str, files: Sequence[Difference]) -> str:
    """The tree, with these files replaced by text that no language parses."""
    blob = git.run("hash-object", "-w", "--stdin", stdin=_NO_LANGUAGE)
    broken = [Difference(it.path, Entry(it.new.mode, blob), it.new) for it in files]
    return snapshots.reverted(git, tree, broken)
