"""What removing a worktree would lose. Each function raises GitError if git cannot tell."""

from collections.abc import Collection

from vincent.git import branches, layout, snapshots, submodules, trees
from vincent.git.command import Git


def work(worktree: Git, without: Collection[str] = ()) -> str | None:
    """Names the kind of work that the worktree alone has, if any.

    `without` are files that are nobody's work.
    """
    committed = trees.of(worktree, "HEAD")
    staged = worktree.ask("diff-index", "--cached", "--quiet", committed) is None
    if staged or snapshots.tree(worktree, without) != committed:
        return "uncommitted changes"
    if branches.current(worktree) is None and branches.is_on_no_branch(worktree, "HEAD"):
        return "commits that are on no branch"
    return beyond_a_checkpoint(worktree, without)


def beyond_a_checkpoint(worktree: Git, without: Collection[str] = ()) -> str | None:
    """Work in a repository within the worktree, which only that repository has."""
    if nested := submodules.beyond_a_commit(worktree, without):
        return f"uncommitted work in the repository {nested[0]}"
    checkout = worktree.at(layout.common_directory(worktree.path).parent)
    module = submodules.with_own_commits(checkout, worktree)
    return module and f"commits in the submodule {module} that are not pushed"
