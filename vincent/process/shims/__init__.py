"""Puts into `bin/` the programs that run inside a step's own processes.

The other files here are copied there as they are, so they import nothing of vincent's.
"""

import os
import shlex
import shutil
import sys
from pathlib import Path

from vincent.settings.paths import Paths, write_private

_STASH = ".vincent-stash.py"  # It also marks a directory as some vincent's bin/.

# The real git is the first one after this directory, since one before it may be a wrapper that has called
# this one. The directory then goes last, for a wrapper that searches the PATH in its turn.
_GIT = """#!/bin/sh
_rest=$PATH: _others= _passed= _git=
while [ -n "$_rest" ]; do
    _it=${{_rest%%:*}} _rest=${{_rest#*:}}
    if [ "$_it" = {bin} ]; then _passed=1; continue; fi
    _others=$_others$_it:
    if [ -n "$_passed" ] && [ -z "$_git" ] && [ -f "$_it/git" ] && [ -x "$_it/git" ]; then
        [ -e "$_it/{marker}" ] || _git=$_it/git
    fi
done
[ -z "$_passed" ] || PATH=$_others{bin}
[ -n "$_git" ] || _git={fallback}
for _it do
    case $_it in
    stash | stash[@~^:.]* | *[=./^]stash | *[=./^]stash[@~^:.]*) exec {stash} "$_git" "$@" ;;
    esac
done
exec "$_git" "$@"
"""


def install(paths: Paths) -> None:
    write_private(paths.bin / _STASH, _source("stash.py"))
    stash = shlex.join([sys.executable, "-I", "-S", str(paths.bin / _STASH), str(paths.data_dir)])
    places = {"bin": shlex.quote(str(paths.bin)), "fallback": shlex.quote(_daemons_git(paths))}
    write_private(paths.bin / "git", _GIT.format(marker=_STASH, stash=stash, **places), 0o700)
    paths.python_hook.mkdir(mode=0o700, exist_ok=True)
    write_python_hook(paths.python_hook)


def write_python_hook(directory: Path) -> None:
    """Fills a directory that, first on PYTHONPATH, makes Python import the project from the worktree."""
    write_private(directory / "_vincent_imports.py", _source("imports.py"))
    write_private(directory / "sitecustomize.py", _source("sitecustomize.py"))


def _source(name: str) -> str:
    return Path(__file__).with_name(name).read_text("utf-8")


def _daemons_git(paths: Paths) -> str:
    """For a step whose PATH has none. A daemon that a step has restarted has `bin/` on its own PATH."""
    found = filter(None, (shutil.which("git", path=it) for it in os.get_exec_path()))
    others = (it for it in found if os.path.realpath(it) != os.path.realpath(paths.bin / "git"))
    return os.path.abspath(next(others, "/usr/bin/git"))
