"""Makes a repository that reads another's objects, and has refs and config of its own."""

import os
import shutil

from vincent.git import layout, local_files, pins
from vincent.git.command import Git

_CONTENT_SETTINGS = r"^(lfs|user|submodule)\.|^core\.(autocrlf|eol|excludesfile|attributesfile)$"


def initialise(git: Git, source: Git) -> None:
    """Makes the repository in `git`'s directory, which is empty."""
    object_format = source.run("rev-parse", "--show-object-format")
    with_files = git.with_variables(GIT_DEFAULT_REF_FORMAT="files")  # `equip` writes packed-refs.
    with_files.run("init", "--quiet", "--template=", f"--object-format={object_format}")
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


def equip(git: Git, source: Git, *, filters: bool) -> None:
    """Gives it copies of the source's refs and of what decides how files are checked out and ignored."""
    ours, theirs = git.path / ".git", layout.common_directory(source.path)
    refs = source.run(
        "for-each-ref", "--format=%(objectname) %(refname)", "refs/heads", "refs/tags", "refs/remotes"
    )
    (ours / "packed-refs").write_bytes(os.fsencode(f"{refs}\n".lstrip()))
    for name, end in (("info/exclude", b""), ("info/attributes", b"\n" + pins.ATTRIBUTES)):
        if (theirs / name).is_file():
            (ours / name).write_bytes((theirs / name).read_bytes() + end)
    wanted = _CONTENT_SETTINGS + r"|^filter\." * filters
    settings = source.settings("--local", "--includes", "--get-regexp", wanted)
    if (theirs / "lfs").is_dir():
        settings.setdefault("lfs.storage", str(theirs / "lfs"))
    for key, value in settings.items():
        git.run("config", "--", key, value)
    if filters:
        local_files.link_filter_files(source.path, git.path)
