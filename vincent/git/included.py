"""Copies the ignored files that `.worktreeinclude` names, such as `.env`, into a new worktree."""

import os
import shutil

from vincent.git.runner import SLOW, Git, GitError


def copy(checkout: Git, worktree: Git) -> None:
    if not (checkout.path / ".worktreeinclude").is_file():
        return
    listing = checkout.run(
        "ls-files", "-z", "--others", "--ignored", "--exclude-from=.worktreeinclude", timeout=SLOW
    )
    root = worktree.path.resolve()
    # A name that ends in a slash is another repository, and a link in the worktree could lead anywhere.
    names = [it for it in listing.split("\0") if it and it[-1] != "/" and (root / it).resolve() == root / it]
    # The worktree's own rules must ignore it too, or the task's next commit would take a secret along.
    for name in _ignored(worktree, _ignored(checkout, names)):
        try:
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(checkout.path / name, root / name, follow_symlinks=False)
        except OSError as error:
            raise GitError(f"cannot copy {name} for .worktreeinclude: {error.strerror or error}") from error


def _ignored(git: Git, names: list[str]) -> list[str]:
    # With ./ in front, a name that begins with a colon is no pathspec magic.
    stdin = b"".join(b"./%s\0" % os.fsencode(name) for name in names)
    found = git.attempt("check-ignore", "-z", "--stdin", stdin=stdin, timeout=SLOW).text if names else ""
    return [name.removeprefix("./") for name in found.split("\0") if name]
