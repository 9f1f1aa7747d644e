"""Tells by its name, and by the check's command, whether a path is a test, the harness, prose or code."""

import posixpath
import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

Kind = Literal["test", "harness", "prose", "code"]

_TEST = re.compile(
    r"(?:^|/)(?:tests?|specs?|__tests__|__snapshots__|testdata|fixtures)/"
    r"|(?:^|/)(?:test_[^/]*|conftest\.py|tests?\.[^/]*)$|[._-](?:tests?|spec)\.[^/]*$|[a-z]Tests?\.[^/]*$"
)
_HARNESS = re.compile(
    r"""(?:^|/) (?: \.vincent | \.github/workflows | \.cargo | \.circleci | __mocks__ ) /
    | (?:^|/) (?:
        conftest\.py | \.?pytest\.(?:ini|toml|py) | pyproject\.toml | setup\.cfg | tox\.(?:ini|toml)
        | noxfile\.py | \.coveragerc | (?:site|user)customize\.py | unittest\.py | [^/]*\.pth
        | \.?mypy\.ini | \.?ruff\.toml | \.flake8 | \.?pylintrc | pyrightconfig\.json | \.python-version
        | (?:uv|poetry|pdm|yarn|bun|Cargo|Gemfile|composer|Pipfile)\.lock | Pipfile
        | [\w-]*requirements[\w.-]*\.(?:txt|in)
        | package(?:-lock)?\.json | pnpm-(?:lock|workspace)\.yaml | \.npmrc | \.nvmrc | deno\.jsonc?
        | (?:jest|vitest|vite|playwright|cypress|karma|ava|babel|eslint)
            \.(?:config|conf|setup|workspace)\.[^/]+
        | setupTests\.[^/]+ | \.(?:mocha|babel|eslint|nyc|c8|tap)rc(?:\.[^/]+)? | tsconfig[^/]*\.json
        | biome\.jsonc? | Cargo\.toml | rust-toolchain(?:\.toml)? | nextest\.toml | go\.(?:mod|sum|work)
        | Gemfile | \.rspec | Rakefile | composer\.json | phpunit\.xml(?:\.dist)? | pom\.xml
        | (?:build|settings)\.gradle(?:\.kts)? | CMakeLists\.txt | meson\.build
        | (?:checks?|ci|run[_-]?(?:tests?|checks?))(?:[_-][^/]*)?\.(?:ba)?sh
        | \.gitlab-ci\.yml | \.worktreeinclude
    ) $ | ^setup\.py$""",
    re.VERBOSE,
)
_PROSE = re.compile(
    r"""\.(?i: md | markdown | rst | adoc | png | jpe?g | gif | svg | webp | ico | pdf ) $
    | (?:^|/) (?: README | LICEN[CS]E(?:-\w+)? | COPYING | NOTICE | AUTHORS | CONTRIBUTORS | CHANGELOG
        | ChangeLog | CHANGES | HISTORY | NEWS | CODEOWNERS ) (?:\.txt)? $
    | (?:^|/) \.(?: gitignore | editorconfig | mailmap ) $ | ^docs?/.*\.txt$""",
    re.VERBOSE,
)
_GENERATED = re.compile(
    r"(?:\.lock|-lock\.(?:json|yaml)|(?:^|/)go\.sum|\.min\.(?:js|css)|\.(?:js|css)\.map|\.pb\.go|_pb2(?:_grpc)?\.pyi?)$"
)
# Of the programs that a check only reaches through another, these run its tests. The rest are what it tests.
_RUNNER = re.compile(
    r"(?:^|/)(?:scripts?|tools|hack|\.?ci)/|(?:^|[/_.-])(?:run|py|unit|doc)?(?:tests?|checks?|suite|verify|nose2?)\b"
)
_RUST_TESTS = re.compile(r"\s*#\[(?:cfg\(test\)|(?:\w+::)?test\b)")
_DOCTEST = re.compile(r"\s*(?:>>> |//[/!].*assert)")
_SHELL = re.compile(r"(?:.*/)?(?:ba|da|z|k)?sh")
_INTERPRETER = re.compile(r"(?:ba|da|z|k)?sh|source|\.|python[0-9.]*|pypy3?|node|ruby|perl|php|tsx|bats|pwsh")
# What comes before a command's program: a keyword, a variable, a wrapper, or a wrapper's option or number.
_LEADS = re.compile(
    r"if|then|else|elif|while|until|do|!|\{|\w+=.*|env|exec|command|time|timeout|nice|nohup|xvfb-run"
    r"|uv|poetry|pdm|pipenv|hatch|bundle|npx|coverage|run|-.*|[0-9.]+[smh]?",
    re.DOTALL,
)
# The files in which these programs find what to run.
_RECIPES = {
    **dict.fromkeys(("make", "gmake"), r"(?:GNUm|M|m)akefile|[^/]*\.mk"),
    "just": r"\.?[Jj]ustfile",
    **dict.fromkeys(("npm", "pnpm", "yarn", "bun"), r"package\.json"),
}


def is_generated(path: str) -> bool:
    return bool(_GENERATED.search(path))


def is_test(path: str) -> bool:
    return bool(_TEST.search(path))


def lines_of_tests(lines: Sequence[str]) -> set[int]:
    """The numbers of the lines of a file of code that are Rust's tests, or doctests and what they expect."""
    first = next((at for at, it in enumerate(lines, 1) if _RUST_TESTS.match(it)), len(lines) + 1)
    examples = (at for at, it in enumerate(lines, 1) if _DOCTEST.match(it))
    return {*range(first, len(lines) + 1), *(at + below for at in examples for below in (0, 1))}


@dataclass(frozen=True)
class Named:
    """What some checks name. They may run in any directory, so a name matches a path's end."""

    scripts: frozenset[str]
    modules: frozenset[str]  # Python's runners, as paths without an ending. A file can take the place of one.
    recipes: frozenset[re.Pattern[str]]
    words: frozenset[str]

    def runs(self, path: str) -> bool:
        """Whether the path is a script that a check runs."""
        return not self.scripts.isdisjoint(_endings(path)) or self._is_runner(path)

    def has_recipe_in(self, path: str) -> bool:
        return any(it.fullmatch(path.rpartition("/")[2]) for it in self.recipes)

    def scripts_and_recipes_among(self, paths: Iterable[str]) -> list[str]:
        endings = tuple(self.scripts)
        return [
            it
            for it in paths
            if (it.endswith(endings) and self.runs(it)) or (self.recipes and self.has_recipe_in(it))
        ]

    def mentions(self, path: str) -> bool:
        """Whether a check has the path among its words, or as the name of a module of tests."""
        module = path.removesuffix(".py").replace("/", ".")
        by_module = is_test(path) and any(f"{it}.".startswith(f"{module}.") for it in self.words)
        return by_module or not self.words.isdisjoint(_endings(path))

    def with_runners_in(self, path: str, text: str) -> "Named":
        """These, and the runners that a script or a file of recipes goes on to."""
        more = named_by(_commands_in(path, text) if self.has_recipe_in(path) else [text])
        scripts = self.scripts.union(filter(_RUNNER.search, more.scripts))
        return Named(scripts, self.modules | more.modules, self.recipes | more.recipes, self.words)

    def _is_runner(self, path: str) -> bool:
        return any(path == f"{it}.py" or path.startswith(f"{it}/__") for it in self.modules)


def named_by(commands: Iterable[str]) -> Named:
    scripts, modules, recipes, words = set[str](), set[str](), set[re.Pattern[str]](), set[str]()
    for argv in (it for command in commands for mark in ("", "#") for it in _simple_commands(command, mark)):
        words.update(_as_path(it.rpartition("=")[2].partition("::")[0]) for it in argv)
        named = (it.replace(".", "/") for option, it in pairwise(argv) if option == "-m")
        modules.update(filter(_RUNNER.search, named))
        while argv and _LEADS.fullmatch(argv[0]):
            argv = argv[1:]
        if not argv:
            continue
        program = posixpath.basename(argv[0]) or argv[0]
        if program in _RECIPES:
            recipes.add(re.compile(_RECIPES[program]))
            scripts.update(_as_path(it) for option, it in pairwise(argv) if option == "-f")
        elif _INTERPRETER.fullmatch(program):
            scripts.update(_script_of(argv))
        elif "/" in argv[0] or program.endswith(".py"):
            scripts.add(_as_path(argv[0]))
    return Named(frozenset(scripts), frozenset(modules), frozenset(recipes), frozenset(words))


def kind_of(path: str, named: Named) -> Kind:
    if _HARNESS.search(path) or named.has_recipe_in(path):
        return "harness"
    if is_test(path):
        return "test"
    if named.runs(path):
        return "harness"
    return "prose" if _PROSE.search(path) else "code"


def _commands_in(path: str, text: str) -> list[str]:
    """The commands in a file of recipes: package.json's strings, or the indented lines of the others."""
    if path.endswith(".json"):
        return [it.replace('\\"', '"') for it in re.findall(r':\s*"((?:[^"\\]|\\.)*)"', text)]
    return re.findall(r"^[ \t]+[@+-]*(.*)", re.sub(r"\$[({]\w+[)}]/", "", text), re.MULTILINE)


def _simple_commands(script: str, comment_mark: str) -> Iterator[list[str]]:
    """The words of each command, and of those that it gives to `sh -c`. A stray quote ends them."""
    lines = script.replace("\\\n", " ").replace("\n", "\n;")  # A comment takes its line's end with it.
    lexer = shlex.shlex(lines, posix=True, punctuation_chars=";&|()`\n")
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, comment_mark
    argv: list[str] = []
    with suppress(ValueError):
        for word in lexer:
            if word and not word.strip(lexer.punctuation_chars):
                yield argv
                argv = []
            elif argv and re.fullmatch(r"-[a-z]*c", argv[-1]) and any(map(_SHELL.fullmatch, argv)):
                yield from _simple_commands(word, comment_mark)
            else:
                argv.append(word)
    yield argv


def _script_of(argv: list[str]) -> Iterator[str]:
    """The file that an interpreter runs, unless it is given a module or code."""
    for before, word in pairwise(argv):
        if word in ("-c", "-m", "--eval", "-p"):
            return
        is_first = before == argv[0] or (_SHELL.fullmatch(argv[0]) and not before.endswith("o"))
        if not word.startswith("-") and ("." in word or "/" in word or is_first):
            yield _as_path(word)
            return


def _as_path(word: str) -> str:
    """The word as a relative path, without a variable such as $PWD at its start."""
    return posixpath.normpath(re.sub(r"^(?:\$\{?\w+\}?/|\.\./|\./)+", "", word))


def _endings(path: str) -> list[str]:
    parts = path.split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]
