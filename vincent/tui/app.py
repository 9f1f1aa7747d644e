"""Puts the screens together, and sends each key to whatever has the keyboard."""

from functools import partial

from vincent.client.api import Client
from vincent.client.commands import BY_PATH, COMMANDS
from vincent.client.views.lines import BOLD, WARN, Span, paragraph
from vincent.model.replies.tasks import TaskSummary
from vincent.settings.paths import Paths
from vincent.tui import bindings, chrome
from vincent.tui.background import Background
from vincent.tui.bindings import Binding
from vincent.tui.board.screen import Board
from vincent.tui.canvas import Canvas, Frame, tabs
from vincent.tui.daemon_state import DaemonState
from vincent.tui.dialogs import Reading
from vincent.tui.keyboard import Input, Mouse, Paste
from vincent.tui.overlays import Overlays
from vincent.tui.palette import Palette
from vincent.tui.performing import Performer, Target
from vincent.tui.screen import Screen
from vincent.tui.screens.daemon import Daemon
from vincent.tui.screens.projects import Projects
from vincent.tui.screens.triggers import Triggers
from vincent.tui.screens.workflows import Workflows
from vincent.tui.services import Services
from vincent.tui.taking_over import TakingOver
from vincent.tui.terminal import Terminal

_FEWEST_ROWS, _FEWEST_COLUMNS = 14, 56
_FOR_STEPS_ONLY = "status"


class App:
    def __init__(self, paths: Paths, terminal: Terminal, background: Background) -> None:
        self.running = True
        self._terminal = terminal
        self._frame = Frame()
        self._overlays = overlays = Overlays()
        client = Client(
            paths, lambda note: background.post(partial(overlays.tell, paragraph(note), lasting=True))
        )
        self._daemon = daemon = DaemonState(client, background, self._announce)
        services = Services(client, background, overlays, daemon)
        self._performer = performer = Performer(services, terminal)
        self._taking_over = TakingOver(services, performer)
        self._screens: dict[str, Screen] = {
            "1 Tasks": Board(client, background, overlays, daemon),
            "2 Projects": Projects(services, performer),
            "3 Workflows": Workflows(services, performer),
            "4 Daemon": Daemon(services, performer),
            "5 Triggers": Triggers(services, performer),
        }
        self._home = self._current = next(iter(self._screens))
        daemon.connect()

    def take(self, given: Input) -> None:
        dialog = self._overlays.dialogs[-1] if self._overlays.dialogs else None
        if isinstance(given, Mouse):
            self._frame.point(given)
        elif isinstance(given, Paste):
            if dialog:
                dialog.paste(given.text)
        elif given == "ctrl-z":
            self._terminal.suspend()
        elif given == "ctrl-l":
            self._terminal.refit()
        elif dialog:
            dialog.press("esc" if given == "ctrl-c" else given)
        else:
            self._overlays.dismiss()
            actions = self._actions(self._screen.subject())
            bindings.press([*self._screen.bindings(), *self._everywhere(), *actions], given)

    def draw(self) -> Frame:
        self._frame = Frame()
        whole = Canvas(self._frame, 0, 0, *self._terminal.size)
        if whole.height < _FEWEST_ROWS or whole.width < _FEWEST_COLUMNS:
            whole.put_centred([[Span("Too small.", BOLD)], [Span("q quits")]])
            return self._frame
        body, footer = chrome.draw_header(whole, self._daemon).above(-1)
        body, footer = self._overlays.draw_notice(body), footer.inset()
        self._screen.draw(body, tabs(self._screens, self._current))
        for dialog in self._overlays.dialogs:
            self._frame.zones.clear()
            self._frame.caret = None
            footer.clear()
            dialog.draw(body, footer)
        if not self._overlays.dialogs:
            self._draw_footer(footer)
        return self._frame

    @property
    def _screen(self) -> Screen:
        return self._screens[self._current]

    def _actions(self, subject: Target) -> list[Binding]:
        return [*self._performer.bindings(subject), *self._taking_over.bindings(subject)]

    def _draw_footer(self, footer: Canvas) -> None:
        subject, own = self._screen.subject(), self._screen.bindings()
        taken = {key for binding in own for key in binding.keys}
        actions = bindings.offered(it for it in self._performer.bindings(subject) if it.keys[0] not in taken)
        if self._current != self._home:
            actions, own = bindings.offered(own), []
        new = [] if (key := BY_PATH["task add"].key) in taken else [(key, "new")]
        revise = (BY_PATH["task revise"].key, "revise")
        also = [revise] if subject.allows(BY_PATH["task revise"]) and revise not in actions else []
        general = [*also, (":", "commands"), *new, ("q", "quit"), ("?", "help")]
        chrome.draw_footer(footer, actions, bindings.offered(own), general)

    def _everywhere(self) -> list[Binding]:
        return [
            *(
                Binding([it[0]], f"go to the {it[2:].lower()}", partial(self._show, it))
                for it in self._screens
            ),
            Binding([":"], "every command, with its options", self._open_palette),
            Binding(["?"], "help", self._open_help),
            Binding(["S"], "start the daemon, if it has stopped", self._daemon.start_daemon),
            Binding(["esc"], "back", partial(self._show, self._home)),
            Binding(["q", "ctrl-c"], "quit; the daemon and its tasks go on", self._quit),
        ]

    def _show(self, name: str) -> None:
        if name != self._current:
            self._screen.hide()
            self._current = name

    def _quit(self) -> None:
        self.running = False

    def _open_palette(self) -> None:
        subject, begin = self._screen.subject(), partial(self._performer.begin, options=True)
        usable = [it for it in COMMANDS if subject.allows(it) and it.path != _FOR_STEPS_ONLY]
        entries = [
            Binding([it.key], it.help, partial(begin, it, subject), it.path)
            for it in sorted(usable, key=lambda it: not it.action)
        ]
        entries += self._taking_over.bindings(subject) if subject.task else []
        entries += [
            Binding([it[0]], "go there", partial(self._show, it), it[2:].lower()) for it in self._screens
        ]
        entries += [it for it in self._screen.bindings() if it.hint]
        self._overlays.open(Palette(self._overlays, [*entries, Binding(["q"], "leave", self._quit, "quit")]))

    def _open_help(self) -> None:
        first, *others = self._screen.guide().items()
        guide = dict([first, ("Actions", self._actions(Target())), *others])
        guide["Everywhere"] = self._everywhere()
        self._overlays.open(Reading(self._overlays, "Keys", partial(chrome.help_lines, guide)))

    def _announce(self, task: TaskSummary) -> None:
        self._terminal.ring()
        keys = f"! goes to what needs you, and {BY_PATH['task answer'].key} answers."
        self._overlays.tell([[Span(f"Task {task['id']} has a question. ", WARN), Span(keys)]])
