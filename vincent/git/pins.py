"""Every git setting and attribute that would alter a status, a diff, an add or a merge, and its fixed value.

What defines content (filters, line endings, ignore rules), hooks and signing stay the user's. A hook inherits
`-c` settings, so each verb gets only those that bear on it, and an option is preferred where git has one.
`process/environment.py` drops the inherited variables that have the same effects.
"""

import os
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from vincent.git import layout, traits

# Gives the keys and values that `git config` finds with these arguments.
Lookup = Callable[..., dict[str, str]]

ATTRIBUTES = (
    b"* !diff\n"  # `-diff`, `binary` or a driver would let a change hide its own lines.
    b"* !conflict-marker-size\n"  # Markers of another length would pass for a resolved conflict.
)

# In a recent git the config can name hooks too, and core.hooksPath has no effect on those.
_HOOK_EVENTS = """pre-commit pre-merge-commit prepare-commit-msg commit-msg post-commit post-checkout
    post-merge post-index-change reference-transaction""".split()
NO_HOOKS = ("core.hooksPath=/dev/null", *(f"hook.{event}.enabled=false" for event in _HOOK_EVENTS))

# These only run the user's own programs, or read and write the user's own settings.
_UNPINNED = frozenset({"config", "hook", "push"})
_TRUE_HISTORY = {
    "GIT_NO_REPLACE_OBJECTS": "1",  # A replace ref shows other content than a clone would get.
    "GIT_GRAFT_FILE": "/dev/null/none",  # A graft shows other parents. Git warns of a file that exists.
}

_DIFFS = "diff diff-files diff-index diff-tree"
_CHECKOUTS = "checkout checkout-index read-tree reset restore submodule switch worktree"
_FILE_READERS = f"{_DIFFS} {_CHECKOUTS} add clean commit ls-files merge rm stash status update-index"


@dataclass(frozen=True)
class _Pin:
    verbs: str
    settings: tuple[str, ...] = ()
    options: tuple[str, ...] = ()  # They go straight after the verb, so a caller's own options win.


_PINS = (
    # Each of these lets git take a changed file for an unchanged one.
    _Pin(
        _FILE_READERS,
        (
            "core.ignoreStat=false",
            "core.trustctime=true",
            "core.checkStat=default",
            "core.fsmonitor=false",
            "sparse.expectFilesOutsideOfPatterns=false",
        ),
    ),
    # A stale cache, or the setting, hides new files. A submodule's status takes no options from ours.
    _Pin("add clean diff ls-files status", ("core.untrackedCache=false", "status.showUntrackedFiles=normal")),
    # Work in a submodule would be left out without a word.
    _Pin(f"{_DIFFS} status", options=("--ignore-submodules=none",)),
    _Pin("add commit status", ("diff.ignoreSubmodules=none",)),
    # These add records to a status, or change those that it has.
    _Pin("status", ("status.showStash=false", "status.renames=true", "status.renameLimit=1000")),
    # A file would be passed over, or refused for line endings that git is about to convert anyway.
    _Pin("add", ("add.ignoreErrors=false", "core.safecrlf=false"), ("--sparse",)),
    # A submodule's files and branches would be changed along with those of the repository around it.
    _Pin(f"{_CHECKOUTS} branch fetch", ("submodule.recurse=false",)),
    # A patch must hold the stored content of every changed file, in the form that `git apply` takes.
    _Pin(
        _DIFFS,
        (
            "core.abbrev=auto",
            "core.bigFileThreshold=512m",  # A larger file counts as binary.
            "core.quotePath=true",
            "diff.default.binary=auto",  # The driver of every file that names none.
            "diff.suppressBlankEmpty=false",
        ),
        ("--no-color", "--no-ext-diff", "--no-textconv", "--no-relative", "--submodule=short"),
    ),
    _Pin("diff", ("diff.autoRefreshIndex=true",), ("--src-prefix=a/", "--dst-prefix=b/")),
    # Git dies if the file is missing, as one that is not committed is in a worktree.
    _Pin("checkout commit diff log merge show status", ("diff.orderFile=/dev/null",)),
    # These decide which lines and files count as changed, and so which findings of a review hold.
    _Pin(
        _DIFFS,
        (
            "diff.algorithm=myers",
            "diff.context=3",
            "diff.indentHeuristic=true",
            "diff.interHunkContext=0",
            "diff.renames=true",
            "diff.renameLimit=1000",
            "diff.statNameWidth=0",  # A reviewer's list of files would have its names cut.
        ),
    ),
    # The same three trees must give the same result, with the same markers, for every user.
    _Pin(
        "merge-tree",
        (
            "diff.algorithm=histogram",
            "merge.conflictStyle=merge",
            "merge.default=text",
            "merge.directoryRenames=conflict",
            "merge.renameLimit=7000",
            "merge.renames=true",
            "merge.renormalize=false",
        ),
    ),
    # Checked work has no signature to verify, pull.twohead=ours drops it, and a stash moves the user's edits.
    _Pin("merge", options=("--no-verify-signatures", "--strategy=ort", "--no-autostash", "--no-log")),
    # A recorded resolution would settle a conflict that nobody has looked at.
    _Pin("commit merge", ("rerere.enabled=false",)),
    # A message is stored as given, whatever core.commentChar is and whatever the lines start with.
    _Pin("commit", options=("--cleanup=whitespace", "--no-verbose")),
    _Pin("commit commit-tree merge", ("i18n.commitEncoding=UTF-8",)),
    # These put other text into a listing that is parsed.
    _Pin("log rev-list show", ("i18n.logOutputEncoding=UTF-8",)),
    _Pin("log show", ("log.follow=false",), ("--no-show-signature", "--no-color", "--no-notes")),
    _Pin("status", ("color.status=false",)),
    # Packing would outlive the command, and hold locks that the next one needs.
    _Pin("commit fetch merge", ("gc.auto=0", "maintenance.auto=false")),
)
_BY_VERB = {
    verb: [pin for pin in _PINS if verb in pin.verbs.split()] for it in _PINS for verb in it.verbs.split()
}
_NO_LINES = frozenset({"--name-only", "--name-status", "--quiet"})
_HOOK_RUNNERS = frozenset({"checkout", "commit", "hook", "merge"})

# Git takes a status above 128, which merge-file gives for a binary file, for a crash and not a conflict.
_TEXT_MERGE = "git merge-file -L ours -L base -L theirs %A %O %B || exit 1"


@dataclass
class Call:
    """One run of git: what goes before the caller's own settings, the arguments, and further variables."""

    settings: list[str]
    arguments: list[str]
    variables: dict[str, str] = field(default_factory=dict)
    afterwards: list[str] = field(default_factory=list)  # A command that does what this one leaves undone.

    def pin(self, *settings: str) -> None:
        self.settings += (word for setting in settings for word in ("-c", setting))

    def pin_named(self, key: str, value: str) -> None:
        """Pins a key that has a name of the user's in it, which `-c` would cut at an equals sign."""
        variable = f"VINCENT_GIT_PIN_{len(self.variables)}"
        self.settings.append(f"--config-env={key}={variable}")
        self.variables[variable] = value


def verb(arguments: Sequence[str]) -> str:
    return next((word for word in arguments if not word.startswith("-") and "=" not in word), "")


@contextmanager
def applied(checkout: Path, arguments: Sequence[str], lookup: Lookup) -> Iterator[Call]:
    """The call with its pins. `lookup` costs a process, so only a merge or a submodule leads to one."""
    name, call = verb(arguments), Call([], list(arguments))
    for pin in _BY_VERB.get(name, ()):
        call.pin(*pin.settings)
        after = call.arguments.index(name) + 1
        call.arguments[after:after] = pin.options
    if name not in _UNPINNED:
        call.variables |= _TRUE_HISTORY
    if name in _HOOK_RUNNERS or name in _FILE_READERS.split():
        _pin_traits(call, checkout, name, lookup)
    if name in ("add", "commit", "status"):
        ignored = _pin_submodules(call, checkout.resolve(), lookup)
        if ignored and name == "add" and {"--all", "--update"}.intersection(arguments):
            # A recent git's `add` passes over these, whatever the config says.
            call.afterwards = ["update-index", "--add", "--", *ignored]
    if name in ("merge", "merge-tree"):
        _pin_named_merges(call, name, lookup)
    reads_attributes = name == "merge-tree" or (name in _DIFFS.split() and _NO_LINES.isdisjoint(arguments))
    with ExitStack() as stack:
        if reads_attributes and os.path.isdir(common := layout.common_directory(checkout)):
            call.variables["GIT_COMMON_DIR"] = stack.enter_context(_with_our_attributes(common))
        yield call


def _pin_traits(call: Call, worktree: Path, name: str, lookup: Lookup) -> None:
    """Pins what was probed for a task's worktree.

    The user's checkout is left alone, since it may hold differences that its settings rightly hide.
    """
    if (found := traits.of(worktree)) is None:
        return
    if name not in _UNPINNED:
        # A wrong value loses a change of mode, a link, or a rename that changes only the case.
        call.pin(
            f"core.fileMode={found.keeps_modes}",
            f"core.symlinks={found.keeps_links}",
            f"core.ignoreCase={found.ignores_case}",
        )
    # Git skips hooks in silence where their directory is missing, as `.git/hooks` is in any worktree.
    missing = name in _HOOK_RUNNERS and found.hooks and not os.path.isdir(worktree / found.hooks)
    if missing and found.hooks in lookup("--get-regexp", r"^core\.hookspath$").values():
        call.pin(f"core.hooksPath={Path(found.checkout, found.hooks)}")


def _pin_submodules(call: Call, checkout: Path, lookup: Lookup) -> list[str]:
    """Pins submodule.NAME.ignore, which no option overrides for a commit or for a nested submodule.

    Gives the paths of the checked-out submodules for which .gitmodules says `ignore = all`.
    """
    if not os.path.isfile(listing := checkout / ".gitmodules"):
        return []
    declared, ignored = lookup(f"--file={listing}", "--get-regexp", r"^submodule\..*\.(path|ignore)$"), []
    for key in (it for it in declared if it.endswith(".path")):
        ignore = f"{key.removesuffix('.path')}.ignore"
        call.pin_named(ignore, "none")
        module = Path(os.path.realpath(checkout / declared[key]))
        if checkout in module.parents and os.path.exists(module / ".git"):
            _pin_submodules(call, module, lookup)
            ignored += [str(module.relative_to(checkout))] if declared.get(ignore) == "all" else []
    return ignored


def _pin_named_merges(call: Call, name: str, lookup: Lookup) -> None:
    if name == "merge":
        # No option takes back a `-s ours` in these, which overrides even --ff-only.
        for key in lookup("--get-regexp", r"^branch\..*\.mergeoptions$"):
            call.pin_named(key, "")
    else:
        # A driver may drop one side and report success, as the usual `ours` does.
        for driver in {key.rpartition(".")[0] for key in lookup("--get-regexp", r"^merge\..*\.")}:
            call.pin_named(f"{driver}.driver", _TEXT_MERGE)


@contextmanager
def _with_our_attributes(common: Path) -> Iterator[str]:
    """A directory of links to the repository, but for info/attributes, which ends with our lines.

    No setting or option overrides an attribute. Only that file does, and the real one is the user's.
    """
    theirs = common / "info/attributes"
    with tempfile.TemporaryDirectory(prefix="vincent-git-") as directory:
        for name in set(os.listdir(common)) - {"info"}:
            os.symlink(common / name, Path(directory, name))
        Path(directory, "info").mkdir()
        before = theirs.read_bytes() if os.path.isfile(theirs) else b""
        Path(directory, "info/attributes").write_bytes(before + b"\n" + ATTRIBUTES)
        yield directory
