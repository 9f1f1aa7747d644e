"""Receipts, checkpoints, the journal, and the preview of a merge."""

from __future__ import annotations

from vincent.client.views import automation, figures, proof, review
from vincent.client.views.lines import BAD, BOLD, DIM, GOOD, WARN, Line, Span, facts, fitted, spaced, table
from vincent.model.text import first_few

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vincent.model.replies.actions import UndoReply
    from vincent.model.replies.checkpoints import CheckpointReply
    from vincent.model.replies.events import JournalRecord
    from vincent.model.replies.preview import CarriedTask, MergePreview
    from vincent.model.replies.receipt import LeftBehind, Leftovers, ReceiptReply
    from vincent.model.replies.tasks import LandingReply, TaskSummary

_VERDICTS = {
    "passed": Span("passed: the last check saw exactly this content", GOOD),
    "failed": Span("failed: the latest run of a check failed", BAD),
    "unverified": Span("unverified: the content has changed since it was checked", WARN),
    "not_applicable": Span("never checked", DIM),
}
_MARKS = {"passed": Span("✓", GOOD), "failed": Span("✗", BAD), "unverified": Span("?", WARN)}
_BOOKKEEPING = ("ts", "type", "event_id", "session_id", "execution_id")
_LONGEST_VALUE = 120


def mark(task: TaskSummary) -> Span:
    if task["verification"] == "passed" and proof.is_in_doubt(task):
        return Span("!", WARN)
    return _MARKS.get(task["verification"] or "", Span(""))


def verdict(name: str | None, proved: str | None = None) -> Span | None:
    """How a task's checks stand. `proved` is the verdict of its proof."""
    if name == "passed" and proof.casts_doubt(proved):
        return Span(f"passed, but the proof's verdict is {proved}", WARN)
    return _VERDICTS.get(name or "")


def landing(merged: LandingReply | None) -> Span | None:
    if merged is None:
        return None
    where = f"into {merged.get('remote') or merged['into']} as {merged['sha'][:12]} ({merged['method']})"
    return Span(where, GOOD) if merged["checked"] else Span(f"{where}, with no check to run", WARN)


def merge_fact(it: TaskSummary | ReceiptReply | MergePreview) -> tuple[str, object]:
    if (where := landing(it["merged"])) and it.get("has_unmerged_work"):
        return "Unmerged", Span(f"it has changed since it went {where.text}", WARN)
    return "Merged", where


def left_behind(it: LeftBehind) -> list[tuple[str, object]]:
    """Work that a receipt or a preview names as no part of a merge."""
    of_lanes = (
        f"in lane {lane['lane_id']} (task {lane['task_id']}), {warning}"
        for lane in it.get("left_in_lanes") or ()
        for warning in _left_warnings(lane)
    )
    return [("Warning", Span(warning, WARN)) for warning in (*_left_warnings(it), *of_lanes)]


def _left_warnings(it: Leftovers) -> list[str]:
    warnings = [
        f"work is left in git stash ({stash['message']}). To apply it: {stash['command']}"
        for stash in it.get("stashes") or ()
    ]
    if ignored := it.get("ignored_files"):
        warnings.append(f"ignored files will not land, and archiving deletes them: {first_few(ignored)}")
    return warnings


def checks(made: ReceiptReply) -> list[tuple[str, object]]:
    """A receipt's verdict, and the files that cast doubt on it."""
    doubts = (
        ("Changed", "{}", made["changed_since_check"]),
        ("Warning", "a failing check turned green through tests alone: {}", made["test_only_paths"]),
        ("Warning", "files that git does not ignore appeared during a check: {}", made["added_during_check"]),
    )
    proved = made.get("proof")
    current = proved["verdict"] if proved and proved["current"] else None
    return [
        ("Checks", verdict(made["verification"], current)),
        *((label, Span(text.format(first_few(paths)), WARN)) for label, text, paths in doubts if paths),
        *(proof.summary(proved) if proved else ()),
        *map(automation.metric_fact, made.get("metrics", ())),
    ]


def receipt(made: ReceiptReply, cells: int) -> list[Line]:
    cost, ranked = made["cost"], made["comparison"]
    unchecked = Span("it was merged with commits that its checks did not see", WARN)
    about = [
        *checks(made),
        *left_behind(made),
        ("Review", review.summary(made["review"])),
        ("Best of", ranked and f"{len(ranked['ranking'])}: {ranked['rationale']}"),
        ("Base", (made["base_sha"] or "")[:12]),
        ("Tree", (made["end_tree"] or "")[:12]),
        ("Files", made.get("uncommitted") and "some of the changes are not committed yet"),
        ("Cost", figures.price(cost["usd"], partial=cost["usd_partial"])),
        ("Tokens", figures.tokens(cost)),
        ("Lanes", ", ".join(f"{lane['lane_id']} ({lane['state']})" for lane in made["children"])),
        merge_fact(made),
        ("Warning", made.get("merged_with_more") and unchecked),
        ("To revert", made["revert"]["command"]),
    ]
    rows = [
        (
            Span(run["run_id"], DIM),
            Span(run["outcome"], GOOD if run["outcome"] == "passed" else BAD if run["latest"] else DIM),
            Span(figures.span_of_time(run["duration_s"]), DIM),
            run["tree_before"][:12] + (" (final)" if run["saw_final_tree"] else ""),
            run["command"],
        )
        for run in made["verifications"]
    ]
    sections = [
        [[Span(f"Receipt for task {made['task_id']}", BOLD)], *facts(about)],
        table(("RUN", "OUTCOME", "TIME", "TREE", "CHECK"), rows, cells, "CHECK") if rows else [],
        *(automation.samples(it, cells) for it in made.get("metrics", ())),
    ]
    return spaced(sections)


def receipt_in_full(made: ReceiptReply, cells: int) -> list[Line]:
    """The receipt, followed by the proof, the ranking and the review, which it gives only a line each."""
    proved = made.get("proof")
    parts = {
        "Proof": [*proof.trials(proved, cells), *proof.evidence(proved, None)] if proved else [],
        "Lanes": review.ranking(made["comparison"], cells) if made["comparison"] else [],
        "Review": review.opinions(made["review"]) if made["review"] else [],
    }
    more = ([[Span(heading, BOLD)], *lines] for heading, lines in parts.items() if lines)
    return spaced([receipt(made, cells), *more])


def merge_preview(it: MergePreview, cells: int) -> list[Line]:
    behind = f", which has {figures.counted(it['behind'], 'new commit')}" if it["behind"] else ""
    must_pass = list(map(Span, it["checks"])) or [Span("nothing: there is no check to run", WARN)]
    blocking = it["blocking_findings"]
    about = [
        ("Into", it["into"] + behind),
        ("Changes", figures.counted(len(it["paths"]), "file")),
        *(("With", _carried_task(below)) for below in it.get("with_tasks") or ()),
        ("Tree", (it.get("tree") or "")[:12]),
        ("So far", verdict(it["verification"], it.get("proof"))),
        ("Proof", _proof_for_a_merge(it)),
        *(("Must pass", check) for check in must_pass),
        ("Stopped by", blocking and Span(figures.counted(blocking, "blocking finding"), BAD)),
        merge_fact(it),
        *(("Warning", Span(warning, WARN)) for warning in it.get("warnings", ())),
        *left_behind(it),
        *(
            ("Overlaps", Span(f"task {other['task_id']} in {', '.join(other['paths'])}", WARN))
            for other in it["same_paths"]
        ),
    ]
    return [[Span(f"Merging task {it['task_id']}", BOLD)], *facts(about)]


def _proof_for_a_merge(it: MergePreview) -> Span | None:
    proved, accept = it.get("proof"), it.get("accept")
    if accept and not proved:
        return Span(f"the merge makes one, and accepts any of: {', '.join(accept)}")
    if it.get("proof_accepted"):
        return Span(f"{proved}, which a person has accepted", WARN)
    if accept and proved not in accept:
        return Span(f"{proved}, which the project does not accept", BAD)
    return proof.verdict(proved) if proved else None


def checkpoints(found: list[CheckpointReply], cells: int) -> list[Line]:
    if not found:
        return [[Span("No checkpoints. They are taken around agent attempts and checks.", DIM)]]
    rows = [
        (
            Span(it["sha"][:12], BOLD),
            Span(figures.local_time(it["created_at"]), DIM),
            it["run_id"] or "",
            it["reason"].replace("_", " "),
        )
        for it in found
    ]
    return table(("CHECKPOINT", "TAKEN", "RUN", "WHEN"), rows, cells)


def journal(records: list[JournalRecord], cells: int) -> list[Line]:
    """A line for each record, with those of its fields that say something."""
    return [
        [
            Span(f"{figures.local_time(record['ts'])}  ", DIM),
            Span(record["type"], BOLD),
            *(
                span
                for key, value in record.items()
                if key not in _BOOKKEEPING and value not in (None, "", [], {})
                for span in (Span(f" {key}=", DIM), Span(fitted(str(value), _LONGEST_VALUE)))
            ),
        ]
        for record in records
    ]


def undone(task: UndoReply, cells: int) -> list[Line]:
    undo = task["undo"]
    return [
        [Span(f"Task {task['id']} is back at checkpoint {undo['restored'][:12]}.")],
        [Span(f"To undo this: vincent task undo {task['id']} --checkpoint {undo['checkpoint'][:12]}", DIM)],
    ]


def _carried_task(below: CarriedTask) -> Span:
    how = "as it was when this one started, without its later changes" if below.get("has_moved_on") else "too"
    return Span(f"task {below['task_id']}, which lands {how}: {below['title']}", WARN)
