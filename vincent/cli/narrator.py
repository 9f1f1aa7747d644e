"""Prints what a task's attempts say, as they say it."""

from __future__ import annotations

import json
from collections.abc import Iterable

from vincent.cli.console import Console
from vincent.client import following
from vincent.client.api import Client
from vincent.client.views import needs, step_runs, transcript
from vincent.client.views.lines import DIM, Line, Span

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vincent.model.replies.tasks import StepRunReply, TaskDetail
    from vincent.model.replies.transcripts import TranscriptRecord


class Narrator:
    """Prints each attempt's records once, under its name. With `--json`, the records themselves.

    A proof's trials repeat the check's output, so each gets one line unless `trials` or `verbose` is set.
    """

    def __init__(
        self,
        client: Client,
        console: Console,
        verbose: bool,
        seen: Iterable[StepRunReply] = (),
        *,
        trials: bool = False,
    ) -> None:
        self._console = console
        self._verbose = verbose
        self._trials = trials or verbose or console.as_json
        self._transcripts = following.Transcripts(client, seen)
        self._speaker = 0
        self._statuses: dict[int, str | None] = {}

    def catch_up(self, task: TaskDetail) -> None:
        self._console.note_once(needs.hold_up(task))
        for run in self._transcripts.unread(task):
            brief = run["step_type"] == "trial" and not self._trials
            if run["transcript_path"] and run["id"] not in self._statuses and not brief:
                self._statuses[run["id"]] = None
                self._say(run, [])
            for batch in self._transcripts.read(task, run):
                if not brief:
                    self._relay(run, batch)
            if run["state"] != "running" and not self._console.as_json:
                self._console.show([transcript.closing(run)])
                self._speaker = self._speaker if brief else 0
            elif run["status_message"] and run["status_message"] != self._statuses.get(run["id"]):
                self._statuses[run["id"]] = run["status_message"]
                self._say(run, [[Span(f"  … {run['status_message']}", DIM)]])

    def _relay(self, run: StepRunReply, records: list[TranscriptRecord]) -> None:
        if self._console.as_json:
            print("\n".join(json.dumps({"run_id": run["id"], **it}) for it in records), flush=True)
            return
        reviewer = step_runs.is_reviewer(run)
        lines = [line for it in records for line in transcript.record(it, self._verbose, reviewer=reviewer)]
        if lines:
            self._say(run, lines)

    def _say(self, run: StepRunReply, lines: list[Line]) -> None:
        """Prints an attempt's lines.

        Lanes and parallel steps take turns, so its name is repeated whenever the speaker changes.
        """
        if not self._console.as_json:
            self._console.show(lines if self._speaker == run["id"] else [transcript.opening(run), *lines])
            self._speaker = run["id"]
