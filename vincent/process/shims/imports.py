"""Makes a Python import the project from the task's worktree, where it would have used another checkout.

`sitecustomize` calls this once the `.pth` files have run. An editable install has by then taken one of three
forms: an entry of `sys.path`, a finder on `sys.meta_path`, or symbolic links in a directory of `sys.path`.
This runs in the user's Python, 3.7 or newer, at every start, so it imports next to nothing.
"""

from __future__ import annotations

import os
import sys
from importlib import machinery

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any, Sequence  # noqa: UP035

_WORKTREE = os.environ.get("VINCENT_WORKTREE", "")
_PROJECT = os.environ.get("VINCENT_PROJECT_PATH", "")
_TRIALS = os.environ.get("VINCENT_TRIALS", "")  # How the paths of the project's trial checkouts begin.
_INSTALLED = ("site-packages", "dist-packages")
_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")
_LINK_TREE = "__editable__."  # How setuptools' strict mode names its directory of links, under build/.
_VERSION_MODULES = ("_version", "version", "__version__", "_scm_version")
_LOADERS: list[Any] = [
    (machinery.ExtensionFileLoader, machinery.EXTENSION_SUFFIXES),
    (machinery.SourceFileLoader, machinery.SOURCE_SUFFIXES),
    (machinery.SourcelessFileLoader, machinery.BYTECODE_SUFFIXES),
]

_replaced: set[str] = set()  # The checkouts that the worktree stands in for.
_linking: set[str] = set()  # The directories whose links lead into one of them.


def redirect() -> None:
    """A Python that starts in another checkout of the project is meant to use that one, and is left alone."""
    if not (_WORKTREE and _PROJECT) or _checkout_around(_working_directory()):
        return
    _redirect_entries()
    for finder in sys.meta_path:
        _redirect_finder(finder)
    _redirect_links()
    for module in list(sys.modules.values()):  # An old namespace package is made by its `.pth` file.
        path = getattr(module, "__dict__", {}).get("__path__")
        if isinstance(path, list):
            path[:] = map(_redirected, path)
    if (_replaced or _linking) and _VersionFinder not in sys.meta_path:
        sys.meta_path.append(_VersionFinder)


def _redirect_entries() -> None:
    entries = list(sys.path)
    sys.path[:] = map(_redirected, [*entries, *(it for it in _entries_of_past_trials() if it not in entries)])
    moved = [it for it in entries if it not in sys.path]
    # `setup.py develop` leaves the package's metadata beside its source. That entry stays, to be searched
    # for metadata, with a finder that imports nothing from it.
    for entry in sorted(_egg_links().intersection(moved)) if moved else ():
        sys.path.append(entry)
        sys.path_importer_cache[entry] = machinery.FileFinder(_redirected(entry))


def _entries_of_past_trials() -> list[str]:
    """What a trial's `pip install -e .` left in a shared environment. Python drops what is gone."""
    lines = []
    for file in (it.path for site in _sites() for it in _listing(site) if it.name.endswith(".pth")):
        lines += [it for it in _lines(file) if _trial_around(it)]
    return lines


def _trial_around(path: str) -> str | None:
    for start in {_TRIALS, os.path.realpath(_TRIALS)} if _TRIALS and os.path.isabs(path) else ():
        if path.startswith(start):
            return start + path[len(start) :].partition("/")[0]
    return None


def _egg_links() -> set[str]:
    files = (it.path for site in _sites() for it in _listing(site) if it.name.endswith(".egg-link"))
    return {_first_line(it) for it in files}


def _redirect_finder(finder: Any) -> None:
    """Every build backend has "editable" in the name of its finder's module."""
    module = getattr(finder, "__module__", "")
    if "editable" not in module or not hasattr(finder, "find_spec"):
        return
    table = getattr(sys.modules.get(module), "__dict__", {})
    if "MAPPING" in table:  # setuptools' finder, which also serves namespace packages from its tables.
        table["MAPPING"].update({name: _redirected(path) for name, path in table["MAPPING"].items()})
        for paths in table.get("NAMESPACES", {}).values():
            paths[:] = map(_redirected, paths)
    else:
        find_spec = finder.find_spec
        finder.find_spec = lambda *args, **keys: _redirected_spec(find_spec(*args, **keys))
        _replaced.add(os.path.realpath(_PROJECT))


def _redirect_links() -> None:
    """For setuptools' strict mode and `flit install --symlink`."""
    trees = (it for it in sys.path if _is_link_tree(it) and _checkout_around(os.path.realpath(it)))
    found = {*trees, *(it for it in _sites() if _has_link(it, depth=2))}
    if found and not _linking:
        sys.path_hooks.insert(0, _link_hook)
    for directory in found:
        _linking.add(directory)
        sys.path_importer_cache.pop(directory, None)


def _is_link_tree(entry: str) -> bool:
    return os.path.basename(entry).startswith(_LINK_TREE) and os.path.isdir(entry)


def _has_link(directory: str, depth: int) -> bool:
    """Whether a link here, or in a namespace package here, leads to the project's source."""
    for entry in _listing(directory):
        if entry.is_symlink():
            if _redirected(entry.path) != entry.path:
                return True
        elif depth > 1 and _is_namespace(entry) and _has_link(entry.path, depth - 1):
            return True
    return False


def _is_namespace(entry: os.DirEntry[str]) -> bool:
    return entry.name.isidentifier() and not os.path.exists(f"{entry.path}/__init__.py")


def _link_hook(directory: str) -> _LinkFinder:
    if directory not in _linking:
        raise ImportError
    return _LinkFinder(directory, *_LOADERS)


class _LinkFinder(machinery.FileFinder):
    def find_spec(self, fullname: str, target: ModuleType | None = None) -> ModuleSpec | None:
        spec = super().find_spec(fullname, target)
        if spec and not spec.has_location:
            _linking.update(spec.submodule_search_locations or ())
        return _redirected_spec(spec)


class _VersionFinder:
    """The last resort for a version module that the install generated, as setuptools-scm and hatch-vcs do.

    Git ignores it, so the worktree has none. Other generated code could be stale, and is not looked for.
    """

    @staticmethod
    def find_spec(
        fullname: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        name, worktree = fullname.rpartition(".")[2], os.path.realpath(_WORKTREE)
        if name not in _VERSION_MODULES:
            return None
        for directory in (it for it in map(os.path.realpath, path or ()) if _within(it, worktree)):
            for checkout in sorted(_replaced):
                file = os.path.join(checkout, os.path.relpath(directory, worktree), f"{name}.py")
                if _is_ignored(os.path.normpath(file), checkout):
                    return _spec_at(fullname, os.path.normpath(file))
        return None


def _redirected_spec(spec: ModuleSpec | None) -> ModuleSpec | None:
    """The same module in the worktree, or None if the task has deleted it."""
    if spec is None:
        return None
    locations = spec.submodule_search_locations or []
    if not (spec.has_location and spec.origin):
        locations[:] = map(_redirected, locations)
        return spec
    origin = _redirected(spec.origin)
    if origin == spec.origin:
        return spec
    # The task may have made a package of a module, or the reverse.
    directory, file = os.path.split(origin)
    name = file.partition(".")[0]
    directory, name = os.path.split(directory) if name == "__init__" else (directory, name)
    there = machinery.FileFinder(directory, *_LOADERS).find_spec(name)
    if there is None:
        return None
    moved = _spec_at(spec.name, there.origin) if there.origin else machinery.ModuleSpec(spec.name, None)
    if moved and there.submodule_search_locations:
        elsewhere = (it for it in locations if it != os.path.dirname(spec.origin))
        moved.submodule_search_locations = [*there.submodule_search_locations, *map(_redirected, elsewhere)]
    return moved


def _spec_at(name: str, file: str) -> ModuleSpec | None:
    from importlib.util import spec_from_file_location

    return spec_from_file_location(name, file)


def _redirected(path: str) -> str:
    """The worktree's counterpart of a path in the project's source, even if it is gone. Any other stays."""
    real = os.path.realpath(path)
    checkout = _checkout_around(real) if os.path.isabs(path) else None
    if checkout is None or _is_link_tree(path) or _is_installed(real, checkout):
        return path
    counterpart = os.path.normpath(os.path.join(_WORKTREE, os.path.relpath(real, checkout)))
    if not os.path.exists(counterpart) and _is_ignored(real, checkout):
        return path  # A dependency that is kept in the checkout, such as a clone in vendor/.
    _replaced.add(checkout)
    return counterpart


def _checkout_around(real: str) -> str | None:
    """The checkout of the project's repository that holds a path, unless it is the task's worktree.

    Besides the user's own, it may be that of another task or of a trial, which ran `pip install -e .` there.
    """
    if _within(real, os.path.realpath(_WORKTREE)):
        return None
    trial = _trial_around(real)
    if trial:
        return trial
    project = _repository(_PROJECT)
    return project and next((it for it in _upwards(real) if _repository(it) == project), None)


def _repository(directory: str) -> str | None:
    """The git directory that a checkout shares with the other worktrees of its repository."""
    own = os.path.join(directory, ".git")
    if not os.path.exists(own):
        return None
    if os.path.isfile(own):
        own = os.path.join(directory, _first_line(own).partition("gitdir: ")[2])
    return os.path.realpath(os.path.join(own, _first_line(os.path.join(own, "commondir"))))


def _is_installed(real: str, checkout: str) -> bool:
    """Whether a path belongs to a Python or an environment that lies inside the checkout."""
    prefixes = {os.path.realpath(it) for it in (sys.prefix, sys.base_prefix)}
    return any(
        it in prefixes
        or os.path.basename(it) in _INSTALLED
        or any(os.path.exists(os.path.join(it, mark)) for mark in _ENVIRONMENT_MARKS)
        for it in _upwards(real)
        if not _within(checkout, it)
    )


def _is_ignored(real: str, checkout: str) -> bool:
    """Whether a path exists and git ignores it. Git is also asked from beside it, for a submodule."""
    if not os.path.exists(real):
        return False
    import subprocess

    # A hook's variables would point git at the worktree.
    env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    ask, quiet = ["git", "check-ignore", "--quiet", real], subprocess.DEVNULL
    try:
        return any(
            subprocess.call(ask, cwd=it, env=env, stdin=quiet, stdout=quiet, stderr=quiet) == 0
            for it in (checkout, os.path.dirname(real))
        )
    except OSError:
        return False


def _sites() -> list[str]:
    return [it for it in sys.path if os.path.basename(it) in _INSTALLED]


def _upwards(path: str) -> list[str]:
    """A path and its ancestors, nearest first."""
    parent = os.path.dirname(path)
    return [path] if parent == path else [path, *_upwards(parent)]


def _within(path: str, directory: str) -> bool:
    return os.path.join(path, "").startswith(os.path.join(directory, ""))


def _working_directory() -> str:
    try:
        return os.getcwd()
    except OSError:
        return "/"


def _listing(directory: str) -> list[os.DirEntry[str]]:
    try:
        return list(os.scandir(directory))
    except OSError:
        return []


def _first_line(file: str) -> str:
    return next(iter(_lines(file)), "")


def _lines(file: str) -> list[str]:
    try:
        with open(file, "rb") as opened:
            return [os.fsdecode(it).rstrip("\r\n") for it in opened]
    except OSError:
        return []
