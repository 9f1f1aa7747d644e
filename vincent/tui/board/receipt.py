"""The selected task's receipt, with its review and how its lanes were ranked."""

from functools import partial

from vincent.client.api import Client
from vincent.client.views import evidence
from vincent.client.views.lines import DIM, Line, paragraph
from vincent.model.replies.receipt import ReceiptReply
from vincent.tui.canvas import Canvas
from vincent.tui.errands import Errands, Fetched
from vincent.tui.pager import Pager
from vincent.tui.stage import Stage


class Receipt(Pager):
    def __init__(self, client: Client, errands: Errands, stage: Stage, task_id: int) -> None:
        super().__init__(stage)
        self.task_id = task_id
        self._read = partial(client.get, f"/tasks/{task_id}/receipt")
        self._fetched: Fetched[ReceiptReply] = Fetched(errands)

    @property
    def tree(self) -> str | None:
        """The one that it names, once it has been read."""
        return self._fetched.value["end_tree"] if self._fetched.value else None

    def present(self, canvas: Canvas, news: object) -> Line:
        """Reads it again whenever `news` changes. Gives a note for the border."""
        self._fetched.want(news, self._read)
        if made := self._fetched.value:
            self.lines = evidence.receipt_in_full(made, canvas.width)
        else:
            self.lines = paragraph(self._fetched.error or "Reading the receipt…", DIM)
        self.draw(canvas)
        return self.note()
