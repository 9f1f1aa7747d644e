"""Reads content out of commits and directories."""

import os
from functools import cache
from pathlib import Path

from tests.promises.edits import lines, stored_lines


class Objects:
    """A repository's objects. Each blob is read once."""

    def __init__(self, git):
        self._git = git
        self._blobs = {}
        self.of_commit = cache(self.content)  # By its sha.

    def content(self, commit):
        listing = [line.split(None, 3) for line in self._git("ls-tree", "-r", commit).splitlines()]
        links = {(path, sha) for _, kind, sha, path in listing if kind == "commit"}
        return self._lines({(sha, path) for _, kind, sha, path in listing if kind == "blob"}) | links

    def kept(self):
        """All that a branch, a checkpoint or a stash holds."""
        stashes = self._git("stash", "list", "--format=%H").split()
        only_blobs = ("--objects", "--filter=object:type=blob")
        listing = self._git("rev-list", *only_blobs, "--branches", "--glob=refs/vincent", *stashes)
        return self._lines({tuple(line.split(" ", 1)) for line in listing.splitlines() if " " in line})

    def _lines(self, blobs):
        if unread := sorted(blobs - self._blobs.keys()):
            output = self._git("cat-file", "--batch", stdin="".join(f"{sha}\n" for sha, _ in unread))
            for sha, path in unread:
                header, _, output = output.partition("\n")
                size = int(header.split()[2])
                self._blobs[sha, path], output = stored_lines(path, output[:size]), output[size + 1 :]
        return frozenset().union(*(self._blobs[blob] for blob in blobs))


def on_disk(root):
    """Without nested repositories. A directory that is gone has no content."""
    content = set()
    for directory, folders, names in os.walk(root):
        folders[:] = [it for it in folders if it != ".git" and not os.path.exists(f"{directory}/{it}/.git")]
        for path in (Path(directory, name) for name in names if name != ".git"):
            content |= lines(str(path.relative_to(root)), path.read_text("latin-1"))
    return frozenset(content)


def difference(actual, expected):
    """In a few words, or empty."""
    told = []
    for word, wrong in (("lacks", expected - actual), ("should not have", actual - expected)):
        for path in sorted({path for path, _ in wrong})[:5]:
            found = sorted(line for it, line in wrong if it == path)
            told.append(f"{word} {len(found)} line(s) of {path}, such as {found[0][:24]!r}")
    return "; ".join(told)
