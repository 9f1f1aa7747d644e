"""Copies commits with other messages or files, or onto another parent, in the object store only."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from vincent.git import commits, trees
from vincent.git.command import Git


@dataclass(frozen=True)
class _Commit:
    tree: str
    parents: list[str]
    author: dict[str, str]
    message: str


def edited(
    git: Git, originals: Sequence[str], reword: Callable[[str], str], new_tree: Callable[[str], str]
) -> dict[str, str]:
    """The copy of each commit whose message, tree or parent has changed. Parents must come first."""
    copies: dict[str, str] = {}
    for sha in originals:
        old = _read(git, sha)
        parents, message = [copies.get(it, it) for it in old.parents], reword(old.message)
        if (parents, message, tree := new_tree(old.tree)) != (old.parents, old.message, old.tree):
            copies[sha] = commits.of_tree(git.with_variables(**old.author), tree, parents, message)
    return copies


def replayed(git: Git, originals: Sequence[str], onto: str, end: str, message: str) -> str:
    """A line of commits on `onto` that ends with the tree `end`.

    It has a copy of each original for as long as they apply cleanly. One commit with `message` has the rest.
    """
    for sha in originals:
        old = _read(git, sha)
        merged = trees.merge(git, f"{sha}^", onto, sha)
        if merged.conflicted:
            break
        if merged.tree != trees.of(git, onto):
            onto = commits.of_tree(git.with_variables(**old.author), merged.tree, [onto], old.message)
    return onto if trees.of(git, onto) == end else commits.of_tree(git, end, [onto], message)


def _read(git: Git, sha: str) -> _Commit:
    form = "--format=%T%x00%P%x00%an%x00%ae%x00%aI%x00%B"
    tree, parents, *author, message = git.run("log", "-1", form, sha, "--").split("\0", 5)
    names = (f"GIT_AUTHOR_{it}" for it in ("NAME", "EMAIL", "DATE"))
    return _Commit(tree, parents.split(), dict(zip(names, author, strict=True)), message)
