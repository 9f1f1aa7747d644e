"""Makes a repository that reads another's objects, and has refs and config of its own."""

import shutil

from vincent.git import layout, pins
from vincent.git.command import Git


def initialise(git: Git, source: Git) -> None:
    """Makes the repository in `git`'s directory, which is empty."""
    object_format = source.run("rev-parse", "--show-object-format")
    git.run("init", "--quiet", "--template=", f"--object-format={object_format}")
    ours, theirs = git.path / ".git", layout.common_directory(source.path)
    (ours / "objects/info/alternates").write_bytes(bytes((theirs / "objects").resolve()) + b"\n")
    (ours / "info").mkdir(exist_ok=True)
    (ours / "info/attributes").write_bytes(pins.ATTRIBUTES)  # For whoever runs `git diff` here.
    # Without these, git takes what a shallow or a partial clone lacks for damage.
    if (theirs / "shallow").exists():
        shutil.copyfile(theirs / "shallow", ours / "shallow")
    for key in source.settings("--get-regexp", r"^remote\..*\.partialclonefilter$"):
        remote = key.rpartition(".")[0]
        url = source.run("remote", "get-url", "--", remote.removeprefix("remote."))
        for name, value in (("url", url), ("promisor", "true"), ("pushurl", "/dev/null")):
            git.run("config", "--", f"{remote}.{name}", value)
