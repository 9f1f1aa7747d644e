"""Submodules in a task's worktree. Each has a repository of its own, which goes when the worktree does."""

from vincent.git.runner import SLOW, Git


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
            local = ("-c", "protocol.file.allow=always", "-c", f"submodule.{name}.url={copy.path}")
            worktree.attempt(*local, *update, timeout=SLOW)
            if (module.path / ".git").exists():
                module.run("remote", "set-url", "--", "origin", url)
        worktree.run(*update, timeout=SLOW)
        if (module.path / ".git").exists():
            initialise(copy, module)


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
