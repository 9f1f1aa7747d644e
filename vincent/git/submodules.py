"""Submodules in a task's worktree. Each has a repository of its own, which goes when the worktree does."""

import hashlib
import re
from collections.abc import Collection, Iterable
from pathlib import Path

from vincent.git import index, module_stores, remembered, removal, snapshots, trees, untracked
from vincent.git.command import SLOW, Git, GitError, command_line
from vincent.git.trees import SUBMODULE, Difference

# In git's status: a submodule with modified or untracked files.
_UNSAVED_WITHIN = re.compile(r"1 .. S.(?:M.|.U) ")
_POINTER = re.compile(rf"\x00{SUBMODULE} [^\t]*\t([^\0]*)")


class MissingCommitError(GitError):
    """A submodule is to be at a commit that cannot be had."""


def initialise(checkout: Git, worktree: Git) -> None:
    """Checks out each submodule at the commit that the index names. A missing commit stops only its own."""
    if not (worktree.path / ".gitmodules").exists():
        return
    known, pointers = declared(worktree), set(_pointers(worktree))
    # Without paths, git refuses them all for one pointer that .gitmodules does not declare.
    paths = [f":(exclude,literal){it}" for it in sorted(pointers.difference(known.values()))]
    with checkout.exclusive():  # This writes the config that every worktree shares.
        worktree.run("submodule", "init", "--", *paths)
    missing = []
    for name, path in known.items():
        try:
            _initialise_one(checkout, worktree, name, path)
        except MissingCommitError as error:
            missing.append(error)
    if missing:
        raise missing[0]


def initialise_sandboxed(checkout: Git, worktree: Git) -> None:
    """Checks out a sandboxed task's submodules.

    Only what the user's copies and the remotes have is checked out with git outside the sandbox.
    """
    if safe_to_initialise(checkout, worktree):
        try:
            initialise(checkout, worktree.unconfined())
        except MissingCommitError:
            initialise(checkout, worktree)


def _initialise_one(checkout: Git, worktree: Git, name: str, path: str) -> None:
    """Checks out one submodule, from the user's own copy, the remote or another task, in that order."""
    copy, module = checkout.at(checkout.path / path), worktree.at(worktree.path / path)
    url = worktree.ask("config", "--get", f"submodule.{name}.url")
    if url is None:  # It is in .gitmodules and no longer in the tree.
        return
    update, wanted = ("submodule", "update", "--", f":(literal){path}"), worktree.object_id(f":0:{path}")
    if copy.has_checkout():
        # Git refuses a local URL that a repository names. This one is ours, and nothing recurses with it.
        local = ("-c", "protocol.file.allow=always")
        if not module.has_checkout():
            worktree.attempt(*local, "-c", f"submodule.{name}.url={copy.path}", *update, timeout=SLOW)
            if module.has_checkout():
                module.run("remote", "set-url", "--", "origin", url)
        if wanted and module.has_checkout() and module.object_id("HEAD") != wanted:
            # Under a name, since `submodule update` goes to the remote for what no ref reaches.
            refspec = f"+{wanted}:refs/vincent/wanted"
            fetch = ("fetch", "--no-tags", "--no-recurse-submodules", str(copy.path), refspec)
            module.attempt(*local, *fetch, timeout=SLOW)
    try:
        worktree.run(*update, timeout=SLOW)
    except GitError as error:
        if not wanted or not module.has_checkout() or _has_all(module, wanted):
            raise
        # A task's commit can choose filters and further submodules, so it must not escape a sandbox.
        if not (worktree.confinable and module_stores.copy_commit(module, wanted)):
            raise MissingCommitError(_missing(checkout, path, wanted, error)) from error
        worktree.run(*update, timeout=SLOW)
    if module.has_checkout():
        initialise(copy, module)


def _missing(checkout: Git, path: str, commit: str, error: GitError) -> str:
    copy = checkout.path / path
    fetch = f"`{command_line(copy, 'fetch', 'REPOSITORY', commit)}`"
    other_way = f", or run {fetch}" if (copy / ".git").exists() else ""
    return (
        f"the submodule {path} needs the commit {commit[:12]}, which neither your checkout, its remote nor "
        f"another task could give. Push it from a repository that has it{other_way}, and retry. ({error})"
    )


def stage_pointers(worktree: Git, tree: str) -> None:
    """Makes the index name the submodule commits of `tree`, so that `initialise` checks those out."""
    differences = trees.differences(worktree, "HEAD", tree)
    index.put(worktree, ((it.path, it.new) for it in differences if it.is_of_a_submodule))


def copy_conflicting(worktree: Git, start: str, tip: str) -> None:
    """Where both HEAD and `tip` have moved a submodule, gets the other commit, which a resolution needs."""
    if not (worktree.path / ".gitmodules").exists():
        return
    for it in (it for it in trees.differences(worktree, start, tip) if it.new.mode == SUBMODULE):
        module = worktree.at(worktree.path / it.path)
        if module.has_checkout() and worktree.object_id(f"HEAD:{it.path}") != it.old.sha:
            module_stores.copy_commit(module, it.new.sha)


def follow(checkout: Git, worktree: Git, moved: Iterable[Difference]) -> None:
    """Checks out what the index now names, and removes the submodules that `moved` drops."""
    for path in (it.path for it in moved if it.old.mode == SUBMODULE != it.new.mode):
        module = worktree.at(worktree.path / path)
        # Its repository lies in the worktree's git directory, and stays there.
        if (module.path / ".git").is_file() and not module.ask("status", "--porcelain"):
            removal.delete(module.path)
    initialise(checkout, worktree)


def reset(worktree: Git, task_id: int, moved: Iterable[Difference]) -> None:
    """Clears what a cut-off update left in these submodules. A hidden ref in each keeps what it held."""
    for it in (it for it in moved if it.is_of_a_submodule):
        module = worktree.at(worktree.path / it.path).without_hooks()
        if (module.path / ".git").is_file() and (head := module.object_id("HEAD")):
            snapshots.keep(module, task_id, snapshots.tree(module), head, "before_rollback")
            snapshots.restore_files(module, head)
            module.run("reset", "--quiet", "--mixed", head, "--")


def beyond_a_commit(worktree: Git, without: Collection[str] = ()) -> list[str]:
    """Repositories within it that hold work which no commit or checkpoint of the outer one would."""
    nested = {it[:-1] for it in untracked.unignored(worktree) if it.endswith("/")}
    if pointers := _pointers(worktree):  # Only then is a status worth its look at every file.
        status = worktree.entries("status", "--porcelain=v2", "-z", "--untracked-files=all", "--no-renames")
        nested.update(it.split(" ", 8)[8] for it in status if _UNSAVED_WITHIN.match(it))
    # Git has only a pointer for these. Nobody can follow one that .gitmodules does not declare.
    filled = [it for it in pointers if _has_files(worktree.path / it)]
    known = declared(worktree).values() if filled else ()
    nested.update(it for it in filled if it not in known or not (worktree.path / it / ".git").exists())
    return sorted(it for it in nested if f"{it}/" not in without)


def ignored_files(worktree: Git) -> dict[str, str]:
    """The ignored files of the worktree and of its submodules, as `untracked.ignored` gives them."""
    found = untracked.ignored(worktree)
    for path in declared(worktree).values():
        module = worktree.at(worktree.path / path)
        if module.has_checkout() and path in _pointers(worktree):
            found |= {f"{path}/{name}": stamp for name, stamp in ignored_files(module).items()}
    return found


def undeclared(worktree: Git, differences: Iterable[Difference]) -> list[str]:
    """The new pointers to other repositories that .gitmodules does not declare, so that nobody can follow."""
    added = [it.path for it in differences if it.new.mode == SUBMODULE != it.old.mode]
    return [path for path in added if path not in declared(worktree).values()]


def stamp(worktree: Git, name: str) -> str:
    """A text that changes when an untracked file does, or the work in an untracked repository."""
    nested = worktree.at(worktree.path / name)
    if not (name.endswith("/") and nested.has_checkout()):
        return untracked.digest(nested.path)
    new_files = (it for it in untracked.unignored(nested) if not untracked.is_cache(it))
    parts = [nested.object_id("HEAD") or "", snapshots.tree(nested, untracked=False)]
    parts += (f"{it} {untracked.digest(nested.path / it)}" for it in new_files)
    return hashlib.sha256(trees.listed(parts)).hexdigest()


@remembered.by_index
def _pointers(worktree: Git) -> tuple[str, ...]:
    return tuple(_POINTER.findall("\0" + worktree.run("ls-files", "--stage", "-z")))


def _has_files(directory: Path) -> bool:
    return directory.is_dir() and any(directory.iterdir())


def safe_to_initialise(checkout: Git, worktree: Git) -> bool:
    """Whether it names just the user's own submodules, and no filter has put a repository in their place."""
    listing = ("config", "--file=.gitmodules", "--list")
    places = [
        worktree.run("rev-parse", "--git-path", "modules"),
        *(f"{it}/.git" for it in declared(checkout).values()),
    ]
    planted = any((worktree.path / it).exists() for it in places)
    return not planted and checkout.ask(*listing) == worktree.ask(*listing)


def with_own_commits(checkout: Git, worktree: Git) -> str | None:
    """The first repository within it, declared or not, whose commits are neither pushed nor the user's."""
    for path in _pointers(worktree):
        copy, module = checkout.at(checkout.path / path), worktree.at(worktree.path / path)
        if not module.has_checkout():
            if _points_to_own_commit(copy, worktree, path):
                return path
            continue
        unpushed = module.run("rev-list", "HEAD", "--branches", "--glob=refs/stas[h]", "--not", "--remotes")
        if unpushed and not _has_all(copy, unpushed):
            return path
        if inner := with_own_commits(copy, module):
            return f"{path}/{inner}"
    return None


def _points_to_own_commit(copy: Git, worktree: Git, path: str) -> bool:
    """Whether a submodule that is not checked out points to a commit that is not pushed."""
    name = next((name for name, it in declared(worktree).items() if it == path), None)
    commit = worktree.object_id(f":0:{path}")
    if not name or not commit or _has_all(copy, commit):
        return False
    return module_stores.is_unpushed(worktree, name, commit)


def _has_all(git: Git, commits: str) -> bool:
    present = git.has_checkout()
    return present and " missing" not in git.run("cat-file", "--batch-check", stdin=commits.encode())


def declared(worktree: Git) -> dict[str, str]:
    """The paths of the submodules in .gitmodules, by name."""
    if not (worktree.path / ".gitmodules").exists():
        return {}
    paths = worktree.settings("--file=.gitmodules", "--get-regexp", r"^submodule\..*\.path$")
    return {key.removeprefix("submodule.").removesuffix(".path"): path for key, path in paths.items()}
