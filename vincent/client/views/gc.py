"""What gc did, or would do."""

from __future__ import annotations

from vincent.client.views.figures import counted, size
from vincent.client.views.lines import BAD, DIM, GOOD, WARN, Line, Span

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vincent.model.replies.gc import OrphanReply, SweepReply


def sweep(reply: SweepReply, cells: int) -> list[Line]:
    orphans = reply["orphans"]
    lines = [_orphan(it) for it in orphans]
    lines += (
        [Span(f"Task {it['task_id']} is {it['state']}, and its worktree {it['path']} is gone.", WARN)]
        for it in reply["mismatches"]
    )
    if going := [it["bytes"] for it in orphans if not it.get("skip_reason") and not it.get("error")]:
        verb = "Would remove" if reply["dry_run"] else "Removed"
        lines.append([Span(f"{verb} {counted(len(going), 'orphan')}, {size(sum(going))}.")])
    else:
        lines.append([Span("Nothing was removed." if orphans else "There are no orphans.")])
    if any(it.get("skip_reason") in ("worktree_dirty", "dirty_unknown") for it in orphans):
        lines.append([Span("Save what you need from those kept, then run `vincent gc --force`.", DIM)])
    return lines


def _orphan(orphan: OrphanReply) -> Line:
    if why := orphan.get("error"):
        word, style = "failed", BAD
    elif why := orphan.get("detail"):
        word, style = "kept", WARN
    else:
        word, style = "removed" if orphan["removed"] else "would go", GOOD
    about = f" {size(orphan['bytes']):>7}  {orphan['path']}"
    return [Span(f"{word:8}", style), Span(about), Span(f": {why}" if why else "", DIM)]
