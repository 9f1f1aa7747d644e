"""What every screen can do."""

from abc import ABC, abstractmethod

from vincent.client.views.lines import Line
from vincent.tui.bindings import Binding
from vincent.tui.canvas import Canvas
from vincent.tui.performing import Target


class Screen(ABC):
    @abstractmethod
    def draw(self, canvas: Canvas, title: Line) -> None:
        """Draws the screen. `title` names all the screens, and goes on the first box."""

    @abstractmethod
    def bindings(self) -> list[Binding]:
        """The keys that work now."""

    def guide(self) -> dict[str, list[Binding]]:
        """Every key, under headings, for the help."""
        return {type(self).__name__: self.bindings()}

    def subject(self) -> Target:
        return Target()

    def hide(self) -> None:  # noqa: B027
        """Called when another screen takes over, so that what is read only to be shown can stop."""
