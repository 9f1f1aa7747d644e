"""Keeps git in the sandbox in a worktree that a sandboxed step could write.

Hooks, filters and the configs of embedded repositories all let files choose what git runs. So the whole of
git is confined, by a record that lies beside the worktree's HEAD, where every caller meets it.
"""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import accumulate
from pathlib import Path

from vincent.git import layout, traits
from vincent.model import shapes
from vincent.process.runners.sandbox import Sandbox, needed_by
from vincent.settings.paths import write_private

_RECORD = "vincent-sandbox.json"
_STORES = ("objects", "logs", "lfs", "rr-cache", "reftable")
# These say which repository the worktree belongs to, and which config applies in it.
_ANCHORS = (_RECORD, traits.RECORD, "commondir", "gitdir", "config.worktree")
# Packing would write beyond its reach, and signing needs keys that are.
_SETTINGS = ("gc.auto=0", "maintenance.auto=false", "commit.gpgSign=false")


@dataclass(frozen=True)
class _Record:
    branch: str
    sandbox: Sandbox


def confine(worktree: Path, branch: str, sandbox: Sandbox) -> None:
    """Makes git run in the sandbox in this worktree, for as long as the worktree lasts."""
    own = layout.own_directory(worktree)
    text = json.dumps(shapes.to_data(_Record(branch, sandbox), defaults=True))
    if not (own / _RECORD).exists() or (own / _RECORD).read_text("utf-8") != text:
        (own / "config.worktree").touch()  # Only what exists can be mounted read-only.
        write_private(own / _RECORD, text)


def command(git: str, directory: Path, env: Mapping[str, str]) -> list[str]:
    """The argv that starts the program `git` in `directory`."""
    # From the outside in, since a step can forge any `.git` but that of the worktree itself.
    outermost = next(filter(_is_confined, accumulate(directory.parts, os.path.join)), None)
    if outermost is None:
        return [git]
    worktree = Path(outermost)
    own, common = layout.own_directory(worktree), layout.common_directory(worktree)
    record = shapes.require(_Record, json.loads((own / _RECORD).read_bytes()))
    # A ref is replaced by a rename, so its directory is the least that can be granted.
    refs = [common / "refs/vincent", (common / "refs/heads" / record.branch).parent]
    for made in (*refs, common / "logs") if not (common / "reftable").exists() else ():
        made.mkdir(parents=True, exist_ok=True)
    scratch = [Path(env["GIT_INDEX_FILE"]).parent] if "GIT_INDEX_FILE" in env else []
    writable = (worktree, own, *refs, *scratch, *(common / name for name in _STORES))
    linked = [env["GIT_COMMON_DIR"]] if "GIT_COMMON_DIR" in env else []
    read_only = (worktree / ".git", common, *linked, *(own / name for name in _ANCHORS))
    sandbox = replace(
        record.sandbox,
        writable=(*record.sandbox.writable, *map(str, writable)),
        read_only=(*record.sandbox.read_only, *map(str, read_only)),
    )
    settings = (word for setting in _SETTINGS for word in ("-c", setting))
    return [*sandbox.prefix(directory, [git, *needed_by(env)]), git, *settings]


def _is_confined(directory: str) -> bool:
    link = f"{directory}/.git"
    ours = os.path.isfile(link) and os.stat(link).st_uid == os.geteuid()
    return ours and os.path.exists(layout.own_file(directory, _RECORD))
