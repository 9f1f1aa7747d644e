"""Sorts a change's paths into tests, harness, prose and code, and builds the trees that trials run on."""

import posixpath
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from io import BytesIO
from itertools import islice

from vincent.engine.evidence import locations
from vincent.git import patterns, snapshots, trees, trial_checkout
from vincent.git.command import Git, failure
from vincent.git.trees import Difference, Entry
from vincent.model import path_kinds
from vincent.model.path_kinds import Kind, Named
from vincent.model.proof import ChangedPaths, Lines, ProofSettings

_MOST_SCRIPTS_READ = 50
_TURNS_OFF = re.compile(rb"\b(?:ignore|should_panic|cfg|return|SKIP)\b")


@dataclass(frozen=True)
class CodeHunk:
    """One hunk of a file. Without `lines` it is the whole file, as for one that is new, gone or binary."""

    file: Difference
    place: Lines
    size: int
    lines: locations.Hunk | None = None


class TrialTrees:
    """The trees that can be made of the change from `start` to `tree`. `commands` are the checks'.

    The files in `by_tools` are a setup's or a check's, and stay as they are in every trial.
    """

    def __init__(
        self,
        git: Git,
        start: str,
        tree: str,
        commands: Iterable[str],
        rules: ProofSettings,
        by_tools: Collection[str],
    ) -> None:
        self._git, self._rules = git, rules
        self.base, self.clean = trees.of(git, start), tree
        self._named = self._with_runners(path_kinds.named_by(commands))
        changed = trees.differences(git, self.base, tree)
        folders = {it.path for it in changed if it.is_of_a_submodule}
        self._kinds = self._kinds_of([it.path for it in changed], folders)
        self._changed = [it for it in changed if it.path not in by_tools or self._kinds[it.path] == "test"]

    def of_kind(self, *kinds: Kind) -> list[Difference]:
        return [it for it in self._changed if self._kinds[it.path] in kinds]

    def paths(self) -> ChangedPaths:
        def names(kind: Kind) -> tuple[str, ...]:
            return tuple(trees.printable(it.path) for it in self.of_kind(kind))

        return ChangedPaths(names("test"), names("harness"), names("prose"), names("code"))

    def original_tests(self) -> str | None:
        """The task's code with the base's tests and harness. None where honest work would fail that."""
        put_back = [it for it in self.of_kind("test", "harness") if not self._is_new_and_named(it)]
        if all(it.is_added and self._kinds[it.path] == "test" for it in put_back):
            return None
        altered = [it.path for it in put_back if not it.is_added]
        # A script or a recipe can be all the tests of a base. A recipe must change to run the first ones.
        has_own_tests = any(map(self._named.runs, altered)) or (
            not self.of_kind("test") and any(map(self._named.has_recipe_in, altered))
        )
        if not (has_own_tests or self._base_has_tests()):
            return None
        return snapshots.reverted(self._git, self.clean, put_back)

    def without_change(self) -> str:
        return snapshots.reverted(self._git, self.clean, self.of_kind("code"))

    def sabotage(self) -> str | None:
        """None if the task has left no changed file of code to break."""
        files = [it for it in self.of_kind("code") if it.new.is_file]
        return trial_checkout.sabotaged(self._git, self.clean, files) if files else None

    def hunks(self) -> list[CodeHunk]:
        """The hunks of code, the largest first."""
        found = (it for file in self.of_kind("code") for it in self._hunks_of(file))
        return sorted(found, key=lambda it: -it.size)

    def without_hunk(self, hunk: CodeHunk) -> str:
        file, lines = hunk.file, hunk.lines
        if lines:
            old, new = self._lines(file.old), self._lines(file.new)
            new[lines.new.start - 1 : lines.new.stop - 1] = old[lines.old.start - 1 : lines.old.stop - 1]
            blob = self._git.run("hash-object", "-w", "--stdin", stdin=b"".join(new))
            file = Difference(file.path, Entry(file.new.mode, blob), file.new)
        return snapshots.reverted(self._git, self.clean, [file])

    def altered_tests_in_code(self) -> list[str]:
        """The files of code in which the task changed, removed or turned off a test."""

        def alters(file: Difference) -> bool:
            tests = path_kinds.lines_of_tests([it.decode(errors="replace") for it in self._lines(file.old)])
            if not (tests and file.new.is_file):
                return bool(tests)
            new = self._lines(file.new)
            return any(
                not tests.isdisjoint(it.old)
                or (it.old.start in tests and any(_TURNS_OFF.search(new[at - 1]) for at in it.new))
                for it in locations.hunks(self._git, file.old.sha, file.new.sha)
            )

        files = (it for it in self.of_kind("code") if it.path.endswith((".rs", ".py")))
        return [trees.printable(it.path) for it in files if alters(it)]

    def altered_tests(self) -> str:
        """The patch of the tests that the task changed or removed, and of all that it did to the harness."""
        files = [
            it
            for it in self.of_kind("test", "harness")
            if not it.is_added or self._kinds[it.path] == "harness"
        ]
        before = snapshots.reverted(self._git, self.clean, files)
        patch = self._git.run("diff", "--unified=1", "--no-renames", before, self.clean, "--")
        noise = ("diff --git ", "index ", "new file mode", "deleted file mode")
        return trees.printable("\n".join(it for it in patch.split("\n") if not it.startswith(noise)))

    @cached_property
    def _in_base(self) -> set[str]:
        return trees.paths(self._git, self.base)

    @cached_property
    def _folders_in_base(self) -> set[str]:
        innermost = {posixpath.dirname(it) for it in self._in_base}
        return {folder for path in innermost for folder in _upwards(path)}

    def _base_has_tests(self) -> bool:
        """Looks first among those that are likely to be, since a base can have very many files."""
        likely = list(islice((it for it in self._in_base if "test" in it), 100))
        return any("test" in self._kinds_of(list(paths)).values() for paths in (likely, self._in_base))

    def _with_runners(self, named: Named) -> Named:
        """Follows the base's shell scripts and recipes to the runners that they call."""
        read: set[str] = set()
        while (named.scripts or named.recipes) and len(read) < _MOST_SCRIPTS_READ:
            unread = named.scripts_and_recipes_among(self._in_base - read)
            for path in sorted(unread, key=lambda it: (it.count("/"), it))[:_MOST_SCRIPTS_READ]:
                read.add(path)
                if named.has_recipe_in(path) or posixpath.splitext(path)[1] in ("", ".sh", ".bash"):
                    text = self._git.attempt("cat-file", "blob", f"{self.base}:{path}").text
                    named = named.with_runners_in(path, text)
            if not unread:
                break
        return named

    def _is_new_and_named(self, file: Difference) -> bool:
        """Whether the check could not even start without the file, or the folder that it is in."""
        if not file.is_added:
            return False
        if self._named.has_recipe_in(file.path):  # Unless it takes the place of one, as a GNUmakefile does.
            beside = (it for it in self._in_base if posixpath.dirname(it) == posixpath.dirname(file.path))
            return not any(map(self._named.has_recipe_in, beside))
        named = (it for it in _upwards(posixpath.dirname(file.path)) if self._named.mentions(it))
        return self._named.mentions(file.path) or any(it not in self._folders_in_base for it in named)

    def _kinds_of(self, paths: list[str], folders: Collection[str] = ()) -> dict[str, Kind]:
        kinds = {it: path_kinds.kind_of(it + "/" * (it in folders), self._named) for it in paths}
        rules = self._rules
        # Where a path matches several the later wins, which makes a false `proven` harder.
        chosen: Sequence[tuple[Kind, Sequence[str]]] = (
            ("prose", rules.prose),
            ("code", rules.code),
            ("test", rules.tests),
            ("harness", rules.harness),
        )
        for kind, wanted in chosen:
            kinds |= dict.fromkeys(patterns.matching(wanted, paths), kind)
        return kinds

    def _hunks_of(self, file: Difference) -> Iterator[CodeHunk]:
        name, old, new = trees.printable(file.path), self._lines(file.old), self._lines(file.new)
        is_text = file.old.is_file and file.new.is_file and not any(b"\0" in it for it in (*old, *new))
        if not (found := locations.hunks(self._git, file.old.sha, file.new.sha) if is_text else []):
            yield CodeHunk(file, Lines(name, 1, max(len(new), 1)), len(old) + len(new))
        for it in found:
            first = max(min(it.new.start, len(new)), 1)
            place = Lines(name, first, max(first, it.new.stop - 1))
            yield CodeHunk(file, place, len(it.old) + len(it.new), it)

    def _lines(self, entry: Entry) -> list[bytes]:
        if not entry.is_file:
            return []
        if (done := self._git.attempt("cat-file", "blob", entry.sha)).exit_code:
            raise failure("cat-file", done)
        return BytesIO(done.stdout).readlines()


def _upwards(folder: str) -> Iterator[str]:
    while folder:
        yield folder
        folder = posixpath.dirname(folder)
