"""The tabs that show one of the daemon's reports on the selected task: its receipt, or its machine."""

from collections.abc import Callable
from functools import partial
from typing import Generic, TypeVar

from vincent.client.views import automation, evidence
from vincent.client.views.lines import DIM, Line, paragraph
from vincent.model.replies.automation import MachineSnapshot
from vincent.model.replies.receipt import ReceiptReply
from vincent.tui.background import Fetched
from vincent.tui.canvas import Canvas
from vincent.tui.pager import Pager
from vincent.tui.services import Services

T = TypeVar("T")


class _Report(Pager, Generic[T]):
    name: str  # That of its route too.
    query = ""
    view: Callable[[T, int], list[Line]]

    def __init__(self, services: Services, task_id: int) -> None:
        super().__init__(services.overlays)
        self.task_id = task_id
        self._read = partial(services.client.get, f"/tasks/{task_id}/{self.name}{self.query}")
        self._fetched: Fetched[T] = Fetched(services.background)

    def present(self, canvas: Canvas, news: object) -> Line:
        """Draws the report, which is read again whenever `news` changes. Gives a note for the border."""
        self._fetched.want(news, self._read)
        if made := self._fetched.value:
            self.lines = self.view(made, canvas.width)
        else:
            self.lines = paragraph(self._fetched.error or f"Reading the {self.name}…", DIM)
        self.draw(canvas)
        return self.note()


class Receipt(_Report[ReceiptReply]):
    name = "receipt"
    view = staticmethod(evidence.receipt_in_full)

    @property
    def tree(self) -> str | None:
        """The tree that the receipt names, once it has been read."""
        return self._fetched.value["end_tree"] if self._fetched.value else None


class Machine(_Report[MachineSnapshot]):
    name, query = "machine", "?limit=20"
    view = staticmethod(automation.machine)
