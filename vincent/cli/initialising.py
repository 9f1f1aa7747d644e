"""`vincent init`: proposes a setup and a check, tries them, and writes the project's files."""

import re
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from vincent.cli.console import Console
from vincent.client import lookup
from vincent.client.api import Client
from vincent.client.table import Values
from vincent.client.views import figures
from vincent.client.views.lines import BOLD, DIM, GOOD, WARN, Span, facts, paragraph
from vincent.git import branches
from vincent.git.command import Git
from vincent.model.errors import InvalidError
from vincent.ops.init import proposals, trying
from vincent.ops.init.proposals import Proposal
from vincent.ops.init.trying import Times, UnfitError
from vincent.process import shims
from vincent.settings import project_file, strict_yaml
from vincent.workflow.shells import exit_status

_INCLUDE = ".worktreeinclude"
_ACCEPT = "proof:\n  accept: [proven, unproven, tests_only, not_applicable]\n"
_SHOWN_LINES = 8
_BY_HAND = "give your own with `vincent init --check CMD`, and `--setup CMD` if it needs one"


def init(_: Client, console: Console, values: Values) -> int:
    root = lookup.required_checkout()
    git = Git(root)
    if branches.commit(git, "HEAD") is None:
        raise InvalidError(f"git finds no commit in {root}; the check is tried on the last one")
    if not (values["yes"] or console.can_ask):
        raise InvalidError(
            "init runs the repository's commands, and has no terminal to ask you in; pass --yes to allow that"
        )
    settings = [] if (root / _INCLUDE).exists() else proposals.local_settings(git)
    proposal, times = _first_that_works(console, git, _candidates(git, values), settings, values["yes"])
    console.warn(filter(None, [exit_status.caution(proposal.check)]))
    commands = {key: text for key, text in (("setup", proposal.setup), ("check", proposal.check)) if text}
    files = {project_file.NAME: strict_yaml.dump(commands) + _ACCEPT}
    if settings:
        files[_INCLUDE] = "".join("/" + re.sub(r"[\\*?\[ ]", r"\\\g<0>", it) + "\n" for it in settings)
    written = [name for name, text in files.items() if _write(console, root / name, text, values["yes"])]
    about = [
        ("Setup", proposal.setup and f"{proposal.setup} ({figures.span_of_time(times.setup_s)})"),
        ("Check", f"{proposal.check} ({figures.span_of_time(times.check_s)})"),
        ("Copied", ", ".join(settings)),
        ("Wrote", " and ".join(written)),
    ]
    verdict = "The check passes, leaves no files behind, and fails when the code is broken."
    console.answer(
        {**vars(proposal), **vars(times), "include": settings, "written": written},
        [[], [Span(verdict, GOOD)], *facts(about)],
    )
    if written:
        console.note('Commit that. `vincent run "what to do"` then checks and proves its work.')
    return 0


def _candidates(git: Git, values: Values) -> list[Proposal]:
    if values["check"]:
        return [Proposal("your command", values["setup"] or "", values["check"])]
    if not (found := proposals.for_repository(git)):
        raise InvalidError(f"the last commit has no tests of a kind that vincent knows; {_BY_HAND}")
    return found if values["setup"] is None else [replace(it, setup=values["setup"]) for it in found]


def _first_that_works(
    console: Console, git: Git, candidates: Sequence[Proposal], settings: Sequence[str], yes: bool
) -> tuple[Proposal, Times]:
    with tempfile.TemporaryDirectory(prefix="vincent-python-") as hook:
        shims.write_python_hook(Path(hook))
        for it in candidates:
            about = [("Setup", it.setup), ("Check", it.check), ("Copies", ", ".join(settings))]
            console.tell(
                [[Span(f"Trying {it.tool}, in a throwaway checkout of the last commit", BOLD)], *facts(about)]
            )
            if not (yes or console.agrees("Run that?")):
                continue
            try:
                return it, trying.try_out(git, it, settings, Path(hook))
            except UnfitError as error:
                console.tell([Span(f"  {line}", DIM)] for line in error.output.splitlines()[-_SHOWN_LINES:])
                console.tell([*paragraph(f"That will not do: {error}.", WARN), []])
    raise InvalidError(f"nothing was written, since no check has worked. Mend the cause, or {_BY_HAND}")


def _write(console: Console, path: Path, text: str, yes: bool) -> bool:
    if path.exists() and path.read_bytes() == text.encode():
        console.note(f"{path.name} says just that already.")
        return False
    if path.exists() or path.is_symlink():
        heading = [Span(f"{path} exists. In its place would go:", WARN)]
        console.tell([[], heading, *paragraph(text.rstrip(), indent="  ")])
        if yes or not console.agrees("Overwrite it?"):
            console.note("It is left as it is.")
            return False
    path.parent.mkdir(exist_ok=True)
    path.write_text(text, "utf-8")
    return True
