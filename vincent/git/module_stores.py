"""The repositories of worktrees' submodules, which may hold the only copy of a commit.

A sandboxed task may have written one, so git never works in them: it only reads their objects and refs.
"""

import os
import secrets
from pathlib import Path

from vincent.git import layout
from vincent.git.command import SLOW, Git, as_git_error

_KEPT = "vincent-submodules"


def keep(checkout: Git, worktree: Path) -> None:
    """Moves the submodules' repositories out of git's record of a lost worktree, in one rename."""
    record = layout.record_of(checkout.path, worktree)
    if record is None or (record / "modules").is_symlink() or not (record / "modules").is_dir():
        return
    home = layout.common_directory(checkout.path) / _KEPT / f"{worktree.name}-{secrets.token_hex(4)}"
    with as_git_error(f"cannot keep the submodules of {worktree}"):
        home.mkdir(parents=True)
        (record / "modules").rename(home / "modules")
    # Nobody can fetch from a repository whose config names a directory that is gone.
    for parent, directories, files in os.walk(home):
        if "HEAD" in files and not (config := Path(parent, "config")).is_symlink():
            directories[:] = {"modules"}.intersection(directories)
            checkout.attempt("config", f"--file={config}", "--unset", "core.worktree")


def kept(checkout: Path, worktree: Path) -> list[Path]:
    return sorted((layout.common_directory(checkout) / _KEPT).glob(f"{worktree.name}-*/modules"))


def copy_commit(module: Git, commit: str) -> bool:
    """Gives a submodule the commit from another worktree's copy of it. False if none has it."""
    for store in _counterparts(layout.own_directory(module.path)):
        reading = _reading(module, store)
        if reading.ask("cat-file", "-e", commit) is None:
            continue
        here = module.run("for-each-ref", "--format=^%(objectname)")
        wanted = f"{commit}\n{here}".rstrip().encode() + b"\n"
        pack = reading.attempt("pack-objects", "--quiet", "--revs", "--stdout", stdin=wanted, timeout=SLOW)
        if not pack.exit_code:
            # This works out each object's name from its content, so that none can pass for another.
            module.run("index-pack", "--stdin", stdin=pack.stdout, timeout=SLOW)
            module.without_hooks().run("update-ref", f"refs/vincent/copied/{commit}", commit)
            return True
    return False


def is_unpushed(worktree: Git, name: str, commit: str) -> bool:
    """Whether some worktree's copy of the submodule has the commit, and none has seen it on a remote."""
    found = False
    for store in _counterparts(layout.own_directory(worktree.path) / "modules" / name):
        reading = _reading(worktree, store)
        if reading.ask("cat-file", "-e", commit) is None:
            continue
        listing = worktree.ask("-c", "protocol.file.allow=always", "ls-remote", str(store), "refs/remotes/*")
        pushed = (f"^{sha}" for sha in (listing or "").split()[::2])
        revisions = "\n".join([commit, *pushed, ""]).encode()
        if not reading.run("rev-list", "--max-count=1", "--stdin", stdin=revisions):
            return False
        found = True
    return found


def _counterparts(store: Path) -> list[Path]:
    """The repositories of the same submodule in every worktree of the project, and those that are kept."""
    record = next((it for it in reversed(store.parents) if os.path.isfile(it / "commondir")), None)
    if record is None:
        return []
    homes = (*record.parent.glob("*"), *(record.parents[1] / _KEPT).glob("*"))
    return [it for home in homes if os.path.isdir((it := home / store.relative_to(record)) / "objects")]


def _reading(git: Git, store: Path) -> Git:
    quoted = str(store / "objects").replace("\\", "\\\\").replace('"', '\\"')  # A colon would split it.
    return git.with_variables(GIT_ALTERNATE_OBJECT_DIRECTORIES=f'"{quoted}"', GIT_NO_LAZY_FETCH="1")
