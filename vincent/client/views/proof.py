"""A proof: its verdict, its trials and its evidence."""

from __future__ import annotations

from vincent.client.views import figures
from vincent.client.views.lines import BAD, BOLD, DIM, GOOD, WARN, Line, Span, facts, paragraph, spaced, table
from vincent.model.text import first_few

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from vincent.model.replies.proof import ProofReply

_STYLES = {"proven": GOOD, "tests_only": "", "not_applicable": DIM, "unproven": WARN, "inconclusive": WARN}
_HOPED_FOR = {"clean": "passed", "original_tests": "passed", "without_change": "failed", "sabotage": "failed"}
_EVIDENCE_HEADINGS = {
    "proven": "Without the change, the check fails as it should:",
    "not_reproducible": "In a fresh checkout, the check fails:",
    **dict.fromkeys(("tests_changed", "tests_only"), "The change to the tests:"),
}
_EVIDENCE_LINES = 14


def verdict(name: str | None) -> Span:
    return Span(name or "", _STYLES.get(name or "", BAD))


def casts_doubt(name: str | None) -> bool:
    """Whether the verdict is one that a passed check must not be shown without."""
    return name not in (None, "proven", "tests_only", "not_applicable")


def is_in_doubt(task: Mapping[str, object]) -> bool:
    """Whether a task's proof is out of date, or has a verdict that casts doubt."""
    return bool(task.get("proof_outdated")) or casts_doubt(str(task.get("proof") or "") or None)


def summary(it: ProofReply) -> list[tuple[str, object]]:
    """The verdict and the untested hunks, as facts of a receipt."""
    if not it["current"]:
        return [("Proof", _out_of_date(it))]
    accepted = " A person accepted this verdict." * it["accepted"]
    return [
        ("Proof", Span(f"{it['verdict']}: {it['summary']}{accepted}", verdict(it["verdict"]).style)),
        *_hunks(it),
    ]


def evidence(it: ProofReply, most: int | None = _EVIDENCE_LINES) -> list[Line]:
    """The altered tests, or the end of the output that decided the verdict."""
    texts = it["evidence"].split("\n") if it["evidence"] else []
    is_patch = it["verdict"] in ("tests_changed", "tests_only")
    if most and len(texts) > most:
        texts = [*texts[:most], "…"] if is_patch else ["…", *texts[-most:]]
    styles = {"+": GOOD, "-": BAD} if is_patch else {}
    heading = [Span(_EVIDENCE_HEADINGS.get(it["verdict"], "The check's output:"))]
    return [heading, *([Span(f"  {text}", styles.get(text[:1], DIM))] for text in texts)] if texts else []


def in_full(it: ProofReply, cells: int) -> list[Line]:
    paths, lead = it["paths"], verdict(it["verdict"]) if it["current"] else _out_of_date(it)
    kinds = {
        "Code": paths["code"],
        "Tests": paths["test"],
        "Harness": paths["harness"],
        "Prose": paths["prose"],
    }
    about = [
        *_hunks(it),
        *(("Check", check) for check in it["checks"]),
        *((label, first_few(names, 10)) for label, names in kinds.items()),
        ("Accepted", it["accepted"] and "by a person"),
    ]
    sections = [
        [[Span(f"Proof of task {it['task_id']}: ", BOLD), lead], *paragraph(it["summary"])],
        facts(about),
        trials(it, cells),
        evidence(it, None),
    ]
    return spaced(sections)


def trials(it: ProofReply, cells: int) -> list[Line]:
    rows = [
        (
            Span(trial["run_id"], DIM),
            trial["name"].replace("_", " "),
            Span(trial["outcome"], GOOD if _HOPED_FOR.get(trial["name"]) == trial["outcome"] else WARN),
            Span(_HOPED_FOR.get(trial["name"], ""), DIM),
            Span(figures.span_of_time(trial["duration_s"]), DIM),
        )
        for trial in it["trials"]
        if trial["name"] != "hunk"
    ]
    return table(("RUN", "TRIAL", "OUTCOME", "HOPED FOR", "TIME"), rows, cells) if rows else []


def _out_of_date(it: ProofReply) -> Span:
    again = f"`vincent task prove {it['task_id']}` makes a new one"
    return Span(f"out of date: {it['verdict']} was about an earlier change; {again}", WARN)


def _hunks(it: ProofReply) -> list[tuple[str, object]]:
    if (hunks := it["hunks"]) is None:
        return []
    places = [
        f"{at['path']}:{at['start_line']}" + f"-{at['end_line']}" * (at["end_line"] > at["start_line"])
        for at in it["untested"]
    ]
    said = f"{len(places)} of {hunks['total']} untested" + f": {first_few(places, 10)}" * bool(places)
    said += f"; {hunks['not_reached']} not reached in time" * bool(hunks["not_reached"])
    return [("Hunks", Span(said, WARN if places or hunks["not_reached"] else GOOD))]
