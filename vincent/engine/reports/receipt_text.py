"""Writes a receipt in Markdown, for a terminal or a pull request."""

import re
from collections.abc import Iterator

from vincent.model.proof import USUALLY_ACCEPTED
from vincent.model.replies.automation import MetricReply
from vincent.model.replies.proof import ProofReply
from vincent.model.replies.receipt import Leftovers, ReceiptFacts
from vincent.model.text import code_span, fenced, first_few, one_line

_VERDICTS = {
    "passed": "the last check passed on exactly this content",
    "failed": "the latest run of a check failed",
    "unverified": "the content has changed since it was last checked",
    "not_applicable": "no check was ever run",
}
_FRESHNESS = {"current": "of exactly this content", "stale": "of earlier content", "unknown": "by no panel"}


def of(made: ReceiptFacts) -> str:
    return "\n".join(_lines(made)).strip() + "\n"


def _lines(made: ReceiptFacts) -> Iterator[str]:
    yield f"### Receipt for task {made['task_id']}\n"
    proved = made["proof"] if made["proof"] and made["proof"]["current"] else None
    doubted = made["verification"] == "passed" and proved and proved["verdict"] not in USUALLY_ACCEPTED
    heading = "Passed, but not proven" if doubted else made["verification"].replace("_", " ").capitalize()
    yield f"**{heading}:** {_VERDICTS[made['verification']]}.\n"
    yield from _proof(made["proof"]) if made["proof"] else ()
    if latest := [run for run in made["verifications"] if run["latest"]]:
        yield "| Check | Outcome | Time | On the final content |\n|---|---|---|---|"
        for run in latest:
            cells = (_code(run["command"]).replace("|", "\\|"), run["outcome"], f"{run['duration_s']:.1f} s")
            yield f"| {' | '.join(cells)} | {'yes' if run['saw_final_tree'] else 'no'} |"
        yield ""
    if added := made["added_during_check"]:
        yield f"These appeared while a check ran, which may not have read them: {_files(added)}.\n"
    if changed := made["changed_since_check"]:
        yield f"Changed since the last check began: {_files(changed)}.\n"
    yield from _left_warnings(made, "**Warning:**")
    for lane in made["left_in_lanes"]:
        yield from _left_warnings(lane, f"**Warning:** in lane {_code(lane['lane_id'])},")
    if made["test_only"]:
        files = _files(made["test_only_paths"])
        yield f"**Warning:** a failing check turned green through changes to tests alone: {files}.\n"
    yield from (f"- {label}: {value}" for label, value in _facts(made) if value)


def _proof(it: ProofReply) -> Iterator[str]:
    if not it["current"]:
        yield f"**Proof:** the verdict {_code(it['verdict'])} was about an earlier change.\n"
        return
    accepted = " A person accepted this verdict." * it["accepted"]
    yield f"**Proof: {it['verdict'].replace('_', ' ')}.** {_plain(it['summary'])}{accepted}\n"
    if places := [f"{lines['path']}:{lines['start_line']}-{lines['end_line']}" for lines in it["untested"]]:
        yield f"The check does not miss these hunks when they are put back: {_files(places)}.\n"
    if it["evidence"]:
        yield f"<details><summary>Evidence</summary>\n\n{fenced(it['evidence'])}\n\n</details>\n"


def _plain(text: str) -> str:
    """One line of Markdown that shows as `text`, although that holds the names of files."""
    return re.sub(r"[\\`*_\[\]<>&~|!]", r"\\\g<0>", one_line(text, 2000)).replace("@", "@<!-- -->")


def _left_warnings(left: Leftovers, lead: str) -> Iterator[str]:
    if ignored := left["ignored_files"]:
        yield f"{lead} checks can read these ignored files, but they never land: {_files(ignored)}.\n"
    for stash in left["stashes"]:
        yield f"{lead} no merge lands what is left in the stash: {_code(stash['message'])}.\n"


def _metric(it: MetricReply) -> tuple[str, str]:
    values = (f"{sample['value']:.12g}" for sample in it["samples"] if sample["kept"])
    changed = "" if it["is_current"] else " (the files have changed since)"
    if suspect := sorted({path for sample in it["samples"] for path in sample["suspect"]}):
        changed += f". **Warning:** it changed {_files(suspect)}, which that command names"
    return (
        f"Metric {_code(it['command'])}",
        f"{' → '.join(values)}, in {len(it['samples']) - 1} passes{changed}",
    )


def _facts(made: ReceiptFacts) -> Iterator[tuple[str, str | None]]:
    cost, merged = made["cost"], made["merged"]
    yield "Base", made["base_sha"] and _code(made["base_sha"][:12])
    yield "Tree", made["end_tree"] and _code(made["end_tree"][:12])
    price = (
        f"${cost['usd']:.2f}{'+' * cost['usd_partial']}" if cost["usd"] else "unpriced" * cost["usd_partial"]
    )
    tokens = cost["input_tokens"] + cost["output_tokens"]
    yield "Cost", ", ".join(filter(None, (price, f"{tokens:,} tokens" if tokens else "")))
    yield from map(_metric, made["metrics"])
    yield "Lanes", ", ".join(f"{_code(lane['lane_id'] or '')} ({lane['state']})" for lane in made["children"])
    if comparison := made["comparison"]:
        yield f"Best of {len(comparison['ranking'])}", _code(comparison["rationale"])
    if review := made["review"]:
        counts = ", ".join(f"{count} {severity}" for severity, count in review["open_counts"].items())
        yield "Review", f"{_FRESHNESS[review['freshness']]}; open findings: {counts}"
        for it in (it for it in review["findings"] if it["status"] == "open" and not it["pre_existing"]):
            yield f"Open ({it['severity']})", _code(f"{it['location']['path']}: {it['title']}")
    if merged:
        unchecked = "" if merged["checked"] else ", **with no check to run**"
        along = f", with task {merged['carried_by']}" if "carried_by" in merged else ""
        where = f"into {_code(merged['into'])} as {_code(merged['sha'][:12])} ({merged['method']})"
        more = ", **with commits that its checks did not see**" * made["merged_with_more"]
        yield "Merged", f"{where}{along}{unchecked}{more}"
        yield "To revert", _code(made["revert"]["command"] or "")


def _files(paths: list[str]) -> str:
    return first_few([_code(path) for path in paths], 10)


def _code(text: str) -> str:
    return code_span(one_line(text, 300))
