"""An attempt's output as lines, for a reader who may fall any distance behind."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import partial

from vincent.client.api import Client, RefusedError, records
from vincent.client.views import step_runs, transcript
from vincent.client.views.lines import Line, Span

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vincent.model.replies.tasks import StepRunReply
    from vincent.model.replies.transcripts import TranscriptRecord


_LONGEST_LINE = 2000


class Scrollback:
    """The end of a transcript as `lines`, with no gap. `cut` says that more came before.

    The list only grows, so another thread may read it. Once the stretch passes twice `window` bytes, a new
    list takes its place with the last `window` bytes, and what lies between is never fetched.
    """

    def __init__(
        self, client: Client, task_id: int, run: StepRunReply, window: int, *, verbose: bool
    ) -> None:
        self.lines: list[Line] = []
        self.cut = self.missing = False
        self._open, self._window = partial(client.transcript, task_id, run["id"]), window
        self._lines_of = partial(transcript.record, verbose=verbose, reviewer=step_runs.is_reviewer(run))
        self._start = 0
        self._offset: int | None = None
        self._unfinished: dict[str, tuple[int, str]] = {}

    def catch_up(self) -> None:
        """Takes in all that is new, or on an error none of it."""
        try:
            if self._offset is None or not self._read_on():
                self._read_tail()
        except RefusedError as error:
            if error.status != 404:
                raise
            self.missing = True

    def _read_on(self) -> bool:
        with self._open(offset=self._offset) as reply:
            if (end := int(reply.headers["X-Next-Offset"])) - self._start > 2 * self._window:
                return False
            self._add(self.lines, list(records(reply)))
        self._offset = end
        return True

    def _read_tail(self) -> None:
        with self._open(tail=self._window) as reply:
            read, end = list(records(reply)), int(reply.headers["X-Next-Offset"])
        self._offset, self._start, self._unfinished = end, max(end - self._window, 0), {}
        lines: list[Line] = []
        self._add(lines, read)
        self.lines, self.cut = lines, self._start > 0

    def _add(self, lines: list[Line], read: Iterable[TranscriptRecord]) -> None:
        for record in read:
            if record["type"] != "vincent.output":
                lines += broken(self._lines_of(record))
                continue
            index, text = self._unfinished.pop(record["stream"], (len(lines), ""))
            if len(text := text + record["text"]) > _LONGEST_LINE and index < len(lines) - 1:
                index, text = len(lines), record["text"]  # It would push later lines out of their places.
            shown = list(broken(self._lines_of(record | {"text": text})))
            lines[index : index + 1] = shown
            if record.get("partial") and len(shown) == 1:
                self._unfinished[record["stream"]] = (index, text[text.rstrip("\r").rfind("\r") + 1 :])


def broken(lines: Iterable[Line]) -> Iterator[Line]:
    """The lines, with very long ones in pieces, so that none is slow to lay out."""
    for line in lines:
        if not line or len((last := line[-1]).text) <= _LONGEST_LINE:
            yield line
            continue
        for start in range(0, len(last.text), _LONGEST_LINE):
            yield [*line[:-1], Span(last.text[start : start + _LONGEST_LINE], last.style)]
