"""The selected task's receipt, with its review and how its lanes were ranked."""

from functools import partial

from vincent.client.api import Client
from vincent.client.views import evidence
from vincent.client.views.lines import DIM, Line, paragraph
from vincent.model.replies.receipt import ReceiptReply
from vincent.tui.background import Background, Fetched
from vincent.tui.canvas import Canvas
from vincent.tui.overlays import Overlays
from vincent.tui.pager import Pager


class Receipt(Pager):
    def __init__(self, client: Client, background: Background, overlays: Overlays, task_id: int) -> None:
        super().__init__(overlays)
        self.task_id = task_id
        self._read = partial(client.get, f"/tasks/{task_id}/receipt")
        self._fetched: Fetched[ReceiptReply] = Fetched(background)

    @property
    def tree(self) -> str | None:
        """The tree that the receipt names, once it has been read."""
        return self._fetched.value["end_tree"] if self._fetched.value else None

    def present(self, canvas: Canvas, news: object) -> Line:
        """Draws the receipt, which is read again whenever `news` changes. Gives a note for the border."""
        self._fetched.want(news, self._read)
        if made := self._fetched.value:
            self.lines = evidence.receipt_in_full(made, canvas.width)
        else:
            self.lines = paragraph(self._fetched.error or "Reading the receipt…", DIM)
        self.draw(canvas)
        return self.note()
