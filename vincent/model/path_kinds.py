"""Tells by its name, and by the check's command, whether a path is a test, the harness, prose or code."""

import posixpath
import re
import shlex
from collections.abc import Iterable, Iterator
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
        conftest\.py | \.?pytest\.(?:ini|toml|py) | pyproject\.toml | setup\.(?:cfg|py) | tox\.(?:ini|toml)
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
        | (?:check|ci|run[_-]?(?:tests?|checks?))\.(?:ba)?sh | \.gitlab-ci\.yml | \.worktreeinclude
    ) $""",
    re.VERBOSE,
)
_PROSE = re.compile(
    r"""\.(?: md | markdown | rst | adoc | png | jpe?g | gif | svg | webp | ico | pdf ) $
    | (?:^|/) (?: README | LICEN[CS]E(?:-\w+)? | COPYING | NOTICE | AUTHORS | CONTRIBUTORS | CHANGELOG
        | CHANGES | HISTORY | NEWS | CODEOWNERS ) (?:\.txt)? $
    | (?:^|/) \.(?: gitignore | editorconfig | mailmap ) $ | ^docs?/.*\.txt$""",
    re.VERBOSE | re.IGNORECASE,
)
_INTERPRETER = re.compile(r"(?:ba|da|z|k)?sh|source|\.|python[0-9.]*|pypy3?|node|ruby|perl|php|tsx|bats|pwsh")
# What comes before a command's program: a keyword, a variable, a wrapper, or a wrapper's option or number.
_LEADS = re.compile(
    r"if|then|else|elif|while|until|do|!|\{|\w+=.*|env|exec|command|time|timeout|nice|nohup|xvfb-run"
    r"|uv|poetry|pdm|pipenv|hatch|bundle|npx|run|-.*|[0-9.]+[smh]?",
    re.DOTALL,
)
# The files in which these programs find what to run.
_RECIPES = {
    **dict.fromkeys(("make", "gmake"), r"(?:GNUm|M|m)akefile|[^/]*\.mk"),
    "just": r"\.?[Jj]ustfile",
    **dict.fromkeys(("npm", "pnpm", "yarn", "bun"), r"package\.json"),
}


def is_test(path: str) -> bool:
    return bool(_TEST.search(path))


@dataclass(frozen=True)
class Named:
    """What some checks name. They may run in any directory, so a name matches a path's end."""

    scripts: frozenset[str]
    recipes: frozenset[str]
    words: frozenset[str]

    def runs(self, path: str) -> bool:
        """Whether the path is a script that a check runs."""
        return not self.scripts.isdisjoint(_endings(path))

    def has_recipe_in(self, path: str) -> bool:
        return any(re.fullmatch(it, posixpath.basename(path)) for it in self.recipes)

    def mentions(self, path: str) -> bool:
        """Whether a check has the path among its words, or as the name of a Python module."""
        module = path.removesuffix(".py").replace("/", ".")
        by_module = any(f"{it}.".startswith(f"{module}.") for it in self.words if path.endswith(".py"))
        return by_module or self.has_recipe_in(path) or not self.words.isdisjoint(_endings(path))


def named_by(commands: Iterable[str]) -> Named:
    scripts, recipes, words = set[str](), set[str](), set[str]()
    for argv in (it for command in commands for it in _simple_commands(command)):
        words.update(_as_path(it.rpartition("=")[2].partition("::")[0]) for it in argv)
        while argv and _LEADS.fullmatch(argv[0]):
            argv = argv[1:]
        if not argv:
            continue
        program = posixpath.basename(argv[0]) or argv[0]
        if program in _RECIPES:
            recipes.add(_RECIPES[program])
            scripts.update(_as_path(it) for option, it in pairwise(argv) if option == "-f")
        elif _INTERPRETER.fullmatch(program):
            scripts.update(_script_of(argv[1:]))
        elif "/" in argv[0]:
            scripts.add(_as_path(argv[0]))
    return Named(frozenset(scripts), frozenset(recipes), frozenset(words))


def kind_of(path: str, named: Named) -> Kind:
    if _HARNESS.search(path) or named.has_recipe_in(path):
        return "harness"
    if is_test(path):
        return "test"
    if named.runs(path):
        return "harness"
    return "prose" if _PROSE.search(path) else "code"


def _simple_commands(script: str) -> Iterator[list[str]]:
    """The words of each command, and of those that it gives to `sh -c`. A stray quote ends them."""
    lexer = shlex.shlex(script.replace("\\\n", " "), posix=True, punctuation_chars=";&|()`\n")
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    argv: list[str] = []
    with suppress(ValueError):
        for word in lexer:
            if word and not word.strip(lexer.punctuation_chars):
                yield argv
                argv = []
            elif len(argv) >= 2 and argv[-2].endswith("sh") and re.fullmatch(r"-[a-z]*c", argv[-1]):
                yield from _simple_commands(word)
            else:
                argv.append(word)
    yield argv


def _script_of(arguments: list[str]) -> Iterator[str]:
    """The file that an interpreter runs, unless it is given a module or code."""
    for word in arguments:
        if word in ("-c", "-m", "--eval", "-p"):
            return
        if not word.startswith("-") and ("." in word or "/" in word or word == arguments[0]):
            yield _as_path(word)
            return


def _as_path(word: str) -> str:
    """The word as a relative path, without a variable such as $PWD at its start."""
    return posixpath.normpath(re.sub(r"^(?:\$\{?\w+\}?/|\.\./|\./)+", "", word))


def _endings(path: str) -> list[str]:
    parts = path.split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]
