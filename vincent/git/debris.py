"""Puts the user's checkout back after a landing was cut off in it.

Only what looks like git's own writing is touched: a file that is missing, is the new one, or is the start of
either one. So it needs no checkpoint, works on a full disk, and leaves other edits where they are.
"""

import fcntl
import io
import os
import secrets
import shutil
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO

from typing_extensions import Buffer

from vincent.git import branches, index, layout, trees
from vincent.git.command import SLOW, Git, GitError
from vincent.git.trees import ABSENT, LINK, SUBMODULE, Difference
from vincent.model.text import first_few

_PATHS_AT_ONCE = 500
_MOST_NAMED = 20


def clear(checkout: Git, old: str, new: str, tell: Callable[[str], None] | None = None) -> None:
    """Puts back what git wrote on the way from `old` to `new`.

    Each such path was as `old` has it when the landing began. Give `tell` if a person has had the time to
    delete or shorten a file since. Each such file is then named to it, and a copy is kept.
    """
    git = checkout.without_hooks()
    committed_since = trees.differing(git, old, "HEAD")
    touched = [it for it in trees.differences(git, old, new) if it.path not in committed_since]
    hashes = dict(_hashes(git, touched))
    staged = set(git.entries("diff-index", "--cached", "--name-only", "-z", "HEAD"))
    unlike_new = set(git.entries("diff-index", "--cached", "--name-only", "-z", new))
    stale = [it for it in touched if it.path in staged and it.path not in unlike_new]
    written = [it for it in touched if _was_written(git, it, hashes.get(it.path))]
    try:
        _clear_index_lock(git, written)
        if tell and (doubtful := [it.path for it in written if _is_unfinished(git, it, hashes.get(it.path))]):
            tell(_set_aside(git, doubtful))
        for it in written:
            _unlink(git.path, it.path)
    except OSError as error:
        raise GitError(f"cannot put {error.filename} back: {error.strerror}") from error
    index.put(git, ((it.path, it.old) for it in stale))
    outside_the_cone = {it[2:] for it in git.entries("ls-files", "-t", "-z") if it[:1] == "S"}
    missing = (it.path for it in written if not it.is_added and it.path not in outside_the_cone)
    if names := trees.listed(it for it in missing if not os.path.lexists(git.path / it)):
        git.run("checkout-index", "-z", "--stdin", stdin=names, timeout=SLOW)


def clear_ref_locks(repository: Git, branch: str, new: str) -> None:
    """Removes the branch's lock if it holds the landing's own commit.

    Only that landing's git, which has ended, can have made it.
    """
    names = (f"refs/heads/{branches.real_name(repository, branch)}.lock", "HEAD.lock")
    lock, head = (repository.path / repository.run("rev-parse", "--git-path", name) for name in names)
    with suppress(OSError):
        if lock.read_text().strip() == new:
            head.unlink(missing_ok=True)
            lock.unlink()


def _hashes(git: Git, touched: Sequence[Difference]) -> Iterator[tuple[str, str]]:
    """What each regular file would be stored as. Empty where a filter refuses it."""
    files = [it.path for it in touched if _is_regular(git.path / it.path)]
    for batch in (files[at : at + _PATHS_AT_ONCE] for at in range(0, len(files), _PATHS_AT_ONCE)):
        if found := git.ask("hash-object", "--", *batch):
            yield from zip(batch, found.split(), strict=True)
        else:
            yield from ((path, git.ask("hash-object", "--", path) or "") for path in batch)


def _was_written(git: Git, it: Difference, stored_as: str | None) -> bool:
    """Whether the path is no longer as it was, and git, not a person, made it so."""
    path, sides = git.path / it.path, (it.old, it.new)
    if path.is_symlink():
        target = os.readlink(path)
        fits = [side.mode == LINK and git.run("cat-file", "blob", side.sha) == target for side in sides]
        return fits == [False, True]
    if stored_as is None:
        return it.old.mode != SUBMODULE and not (it.is_added and path.exists())
    if stored_as in (it.old.sha, it.new.sha):
        return stored_as == it.new.sha
    files = (side.sha for side in sides if side.mode not in (ABSENT, LINK, SUBMODULE))
    return not path.stat().st_size or any(_begins(git, sha, it.path) for sha in files)


def _is_unfinished(git: Git, it: Difference, stored_as: str | None) -> bool:
    """Whether a written path is missing or cut short, as a person too may have left it."""
    if stored_as is None:
        return ABSENT not in (it.old.mode, it.new.mode) and not os.path.lexists(git.path / it.path)
    return stored_as != it.new.sha


def _set_aside(git: Git, names: Sequence[str]) -> str:
    """Copies those of the files that exist, and says what is about to be done to them all."""
    copies = layout.own_directory(git.path) / f"vincent-cut-off-{secrets.token_hex(4)}"
    present = [it for it in names if os.path.lexists(git.path / it)]
    for name in present:
        (copies / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(git.path / name, copies / name)
    listed = first_few([trees.printable(it) for it in names], _MOST_NAMED)
    told = f"a landing was cut off, so missing and short files in {git.path} are put back: {listed}"
    kept = f"; {copies} has them as they were" if present else ""
    return f"{told}. If you had deleted or shortened any yourself, do so again{kept}"


def _begins(git: Git, sha: str, name: str) -> bool:
    """Whether the file is the start of what git writes for this blob."""
    with open(git.path / name, "rb") as file:
        comparison = _Comparison(file)
        git.run("cat-file", "--filters", f"--path={name}", sha, stdout=comparison, timeout=SLOW)
        return comparison.agrees and not file.read(1)


class _Comparison(io.BytesIO):
    """Takes git's output and holds it against a file, so that neither has to fit in memory or on disk."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self.agrees = True

    def write(self, data: Buffer, /) -> int:
        expected = bytes(data)
        self.agrees &= expected.startswith(self._file.read(len(expected)))
        return len(expected)


def _clear_index_lock(git: Git, written: Sequence[Difference]) -> None:
    """Removes the index's lock if it is the landing's.

    Git takes it before it writes a file, so it is older than those. If git wrote none, the lock is empty.
    """
    lock = layout.own_directory(git.path) / "index.lock"
    places = (git.path / it.path for it in written)
    changed = (next(filter(os.path.lexists, (it, *it.parents))).lstat().st_ctime_ns for it in places)
    with suppress(FileNotFoundError):
        if lock.stat().st_mtime_ns <= max(changed, default=0) or _is_abandoned(lock):
            lock.unlink()


def _is_abandoned(lock: Path) -> bool:
    """Whether it is empty and no process has it open. A live git closes its lock only once that is written.

    Linux grants a write lease only on a file that nobody else has open. Elsewhere the answer is no.
    """
    if sys.platform == "linux":
        with suppress(OSError), open(lock, "rb") as file:
            fcntl.fcntl(file, fcntl.F_SETSIG, signal.SIGURG)  # The usual SIGIO would end the daemon.
            fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_WRLCK)
            return not file.read(1)
    return False


def _unlink(root: Path, name: str) -> None:
    """Removes a file, and the directories that it leaves empty."""
    path = root / name
    if path.parent.resolve() != root.resolve() / Path(name).parent:  # A link leads out of the checkout.
        return
    if not path.is_dir() or path.is_symlink():
        with suppress(FileNotFoundError, NotADirectoryError):
            path.unlink()
    for directory in (Path(name), *Path(name).parents[:-1]):
        with suppress(OSError):
            (root / directory).rmdir()


def _is_regular(path: Path) -> bool:
    return path.is_file() and not path.is_symlink()
