"""Turns a command line into a verb and its values. Only the chosen verb's parser is ever built."""

from __future__ import annotations

import argparse
import re
from collections.abc import Callable
from functools import partial

from vincent.cli.program import AGENT, DAEMON
from vincent.client.table import ID, Argument, Values, Verb
from vincent.client.views.lines import BOLD, DIM, Line, Span
from vincent.model.errors import InvalidError
from vincent.model.text import suggestion

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn


_HELP = ("-h", "--help")


def choose(argv: list[str]) -> tuple[Verb | str, list[str]]:
    """The verb and the words that are left for it; or the name of a group, "" for the top, to list."""
    for verb in (DAEMON, AGENT):
        if argv[:1] == [verb.path] and all(it.startswith("-") and it not in _HELP for it in argv[1:2]):
            return verb, argv[1:]
    return _look_up(argv)


def _look_up(argv: list[str]) -> tuple[Verb | str, list[str]]:
    from vincent.cli.verbs import ALIASES, GROUPS, IMPLIED_GROUPS, VERBS  # This loads every command.

    if argv[:1] == ["--json"] and len(argv) > 1:
        chosen, rest = choose(argv[1:])
        return chosen, ["--json", *rest]
    if argv[:1] == ["help"]:
        return choose([*argv[1:], "--help"])
    if argv and argv[0] in IMPLIED_GROUPS:
        argv = [IMPLIED_GROUPS[argv[0]], *argv]
    first, second = (ALIASES.get(word, word) for word in (*argv, "", "")[:2])
    if first in ("", *_HELP):
        return "", []
    path = f"{first} {second}"
    if verb := VERBS.get(ALIASES.get(path, path)):
        return verb, argv[2:]
    if first in GROUPS and (second in _HELP or (not second and first not in VERBS)):
        return first, []
    if first in VERBS and (first not in GROUPS or second[:1] in ("", "-")):
        return VERBS[first], argv[1:]
    typed = path if first in GROUPS else first
    within = [it for it in VERBS if it.endswith(f" {typed}")]
    hint = f"; did you mean {within[0]!r}?" if within else suggestion(typed, [*VERBS, *GROUPS])
    raise InvalidError(f"unknown command {typed!r}{hint or '; `vincent --help` lists them'}")


def overview(group: str) -> list[Line]:
    from vincent.cli.verbs import GROUPS, VERBS
    from vincent.cli.verbs.sections import sections

    if group:
        heading = [[Span(f"vincent {group}: {GROUPS[group]}")]]
        entries = {path: verb.help for path, verb in VERBS.items() if path.partition(" ")[0] == group}
    else:
        example = '  vincent run "add a --json flag" --check "pytest -q"'
        heading = [[Span("Hand work to coding agents and walk away.")], [], [Span(example, BOLD)]]
        firsts = (path.partition(" ")[0] for path in VERBS)
        entries = {name: GROUPS.get(name) or VERBS[name].help for name in firsts}
    column, lines = max(map(len, entries)), heading
    for title, names in sections(group).items() or [("", list(entries))]:
        lines += [[], [Span(title)]] if title else [[]]
        lines += ([Span(f"  {name:{column}}  ", BOLD), Span(entries[name])] for name in names)
    tui = "" if group else " `vincent` by itself opens the TUI."
    return [*lines, [], [Span(f"Every command takes --help, and --json for scripts.{tui}", DIM)]]


def parse(verb: Verb, words: list[str]) -> Values:
    parser = _Parser(
        prog=f"vincent {verb.path}",
        usage=_usage(verb),
        formatter_class=partial(argparse.HelpFormatter, width=80),
        description=f"{verb.help[:1].upper()}{verb.help[1:]}.",
        allow_abbrev=False,
    )
    parser.takes_one_task = [it for it in verb.arguments if not it.is_option] == [ID]
    for argument in verb.arguments:
        names = filter(None, [argument.short, argument.name] if argument.is_option else [argument.key])
        parser.add_argument(*names, **_settings(argument))
        if argument.alias:
            hidden: dict[str, Any] = {**_settings(argument), "help": argparse.SUPPRESS}
            parser.add_argument(argument.alias, **hidden)
    parser.add_argument("--json", action="store_true", help="print JSON")
    # Options may stand between positionals, though argparse then overlooks a `--`.
    return vars(parser.parse_args(words) if "--" in words else parser.parse_intermixed_args(words))


class _Parser(argparse.ArgumentParser):
    takes_one_task = False

    def format_help(self) -> str:
        # Only now is the terminal measured, for which argparse imports shutil and three compressors.
        self.formatter_class = argparse.HelpFormatter
        return super().format_help()

    def error(self, message: str) -> NoReturn:
        if self.takes_one_task and re.fullmatch(r"unrecognized arguments:(?: #?[0-9]+)+", message):
            message += "; it takes one task at a time"
        elif re.match(r"unrecognized arguments: [^-]", message):
            message += "; text with spaces needs quotes"
        raise InvalidError(f"{message}; see `{self.prog} --help`")


def _usage(verb: Verb) -> str:
    """The command with its positionals and its required options. The help lists the others below."""
    shown = (it.usage for it in verb.arguments if it.required or not it.is_option)
    return " ".join(["%(prog)s", *shown, "[options]"])


def _settings(argument: Argument) -> dict[str, Any]:
    settings: dict[str, Any] = {"help": argument.help.replace("%", "%%") or argparse.SUPPRESS}
    if argument.switch:
        return settings | {"dest": argument.key, "action": "store_true"}
    settings |= {"metavar": argument.shown, "type": _explaining(argument.convert)}
    if argument.is_option:
        return settings | {
            "dest": argument.key,
            "required": argument.required,
            "action": "append" if argument.many else "store",
        }
    counts = {(True, True): "+", (True, False): "*", (False, False): "?"}
    settings["nargs"] = counts.get((argument.many, argument.required))
    return settings if argument.required else settings | {"default": None}


def _explaining(convert: Callable[[str], object]) -> Callable[[str], object]:
    """Wraps a converter so that its message is shown. Argparse shows one only for its own type of error."""

    def converted(text: str) -> object:
        try:
            return convert(text)
        except ValueError as error:
            raise argparse.ArgumentTypeError(str(error)) from error

    return converted
