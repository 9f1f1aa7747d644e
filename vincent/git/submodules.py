"""Submodules in a task's worktree. Each has a repository of its own, which goes when the worktree does."""

import re

from vincent.git.runner import SLOW, Git

# In git's status: an untracked repository, or a submodule with modified or untracked files.
_UNSAVED_WITHIN = re.compile(r"\? .*/\Z|1 .. S.(?:M.|.U) ", re.DOTALL)


def initialise(checkout: Git, worktree: Git) -> None:
    """Clones from the user's own copy where there is one: that is quick, and has their unpushed work."""
    if not (worktree.path / ".gitmodules").exists():
        return
    with checkout.exclusive():  # This writes the config that every worktree shares.
        worktree.run("submodule", "init")
    for name, path in declared(worktree).items():
        copy, module = checkout.at(checkout.path / path), worktree.at(worktree.path / path)
        url = worktree.ask("config", "--get", f"submodule.{name}.url")
        if url is None:  # It is in .gitmodules and no longer in the tree.
            continue
        update = ("submodule", "update", "--", f":(literal){path}")
        if (copy.path / ".git").exists():
            # Git refuses a local URL that a repository names. This one is ours, and nothing recurses with it.
            local = ("-c", "protocol.file.allow=always")
            if not (module.path / ".git").exists():
                worktree.attempt(*local, "-c", f"submodule.{name}.url={copy.path}", *update, timeout=SLOW)
                if (module.path / ".git").exists():
                    module.run("remote", "set-url", "--", "origin", url)
            elif wanted := _object(worktree, f":0:{path}"):
                # Under a name, since `submodule update` goes to the remote for what no ref reaches.
                refspec = f"+{wanted}:refs/vincent/wanted"
                fetch = ("fetch", "--no-tags", "--no-recurse-submodules", str(copy.path), refspec)
                module.attempt(*local, *fetch, timeout=SLOW)
        worktree.run(*update, timeout=SLOW)
        if (module.path / ".git").exists():
            initialise(copy, module)


def left_behind(worktree: Git) -> bool:
    """Whether a merge has moved a submodule's pointer, and its files are still as they were before."""
    if not (paths := declared(worktree).values()):
        return False
    sides = {"MERGE_HEAD": "HEAD", "HEAD^2": "HEAD^1"}  # Our side of an open merge, and of one just made.
    ours = [side for other, side in sides.items() if _object(worktree, other)]
    for path in (it for it in paths if ours and (worktree.path / it / ".git").exists()):
        checked_out, wanted = (
            _object(worktree.at(worktree.path / path), "HEAD"),
            _object(worktree, f":0:{path}"),
        )
        if wanted not in (None, checked_out) and checked_out in (
            _object(worktree, f"{it}:{path}") for it in ours
        ):
            return True
    return False


def _object(git: Git, name: str) -> str | None:
    return git.ask("rev-parse", "--verify", "--quiet", name)


def beyond_a_commit(worktree: Git) -> list[str]:
    """Repositories within it that hold work which no commit or checkpoint of the outer one would."""
    entries = worktree.run("status", "--porcelain=v2", "-z", "--untracked-files=all", "--no-renames").split(
        "\0"
    )
    nested = (
        it[2:-1] if it[0] == "?" else it.split(" ", 8)[8] for it in entries if _UNSAVED_WITHIN.match(it)
    )
    return sorted(nested)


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
    entries = worktree.run("ls-files", "--stage", "-z").split("\0")
    for path in (entry.partition("\t")[2] for entry in entries if entry.startswith("160000")):
        copy, module = checkout.at(checkout.path / path), worktree.at(worktree.path / path)
        if not (module.path / ".git").exists():
            continue
        unpushed = module.run("rev-list", "HEAD", "--branches", "--glob=refs/stas[h]", "--not", "--remotes")
        if unpushed and not _has_all(copy, unpushed):
            return path
        if inner := with_own_commits(copy, module):
            return f"{path}/{inner}"
    return None


def _has_all(git: Git, commits: str) -> bool:
    present = (git.path / ".git").exists()
    return present and " missing" not in git.run("cat-file", "--batch-check", stdin=commits.encode())


def declared(worktree: Git) -> dict[str, str]:
    """Paths by name."""
    if not (worktree.path / ".gitmodules").exists():
        return {}
    listing = (
        worktree.ask("config", "--file=.gitmodules", "-z", "--get-regexp", r"^submodule\..*\.path$") or ""
    )
    pairs = (entry.partition("\n") for entry in listing.split("\0") if entry)
    return {key.removeprefix("submodule.").removesuffix(".path"): path for key, _, path in pairs}
