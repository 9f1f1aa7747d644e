"""A backup that was written, and one that was restored."""

from __future__ import annotations

from collections.abc import Iterator

from vincent.client.views.figures import counted, local_time, size
from vincent.client.views.lines import BOLD, DIM, WARN, Line, Span

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vincent.model.replies.backup import BackupReply, RestoreReply

_NOT_ROLLED_BACK = (
    "Your repositories are not rolled back, so a task may have merged or done more work since the backup.",
    "If one shows as unmerged, look at its base's log before you merge it: its change could land twice.",
)


def written(backup: BackupReply) -> Iterator[Line]:
    inside = (
        f"{size(backup['database_bytes'])} of database and {size(backup['transcript_bytes'])} of transcripts"
    )
    yield [Span("Wrote "), Span(backup["path"], BOLD), Span(f" ({size(backup['bytes'])}, from {inside}).")]
    yield from ([Span(f"Removed {path}", DIM)] for path in backup["removed"])


def restored(done: RestoreReply) -> Iterator[Line]:
    tasks = f"{counted(done['tasks'], 'task')} as of {local_time(done['created_at'])}"
    yield [Span(f"Restored {tasks} into {done['data_dir']}. The next task will be {done['next_task_id']}.")]
    yield from ([Span(f"What was there is kept as {path}", DIM)] for path in done["moved_aside"])
    if done["tasks"]:
        yield from ([Span(line, WARN)] for line in _NOT_ROLLED_BACK)
    if done["from_data_dir"] != done["data_dir"]:
        yield [
            Span(f"Worktrees are not in a backup. If those under {done['from_data_dir']} are gone, ", WARN),
            Span("run `git worktree prune` in each project, so that tasks can make theirs again.", WARN),
        ]
    if done["paused_triggers"]:
        paused = (
            f"Paused {counted(done['paused_triggers'], 'trigger')}, which another daemon may still fire. "
        )
        yield [Span(paused, WARN), Span("`vincent trigger resume NAME` starts one again.", WARN)]
    resuming = f", and {counted(done['resuming'], 'unfinished task')} will run" if done["resuming"] else ""
    yield [Span(f"Start the daemon with `vincent daemon start`{resuming}.")]
