"""The daemon: doctor's report, the settings in force, and the log."""

import json
import os
import time
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path

from vincent.client.editing import edit_file
from vincent.client.scrollback import broken
from vincent.client.views import doctor
from vincent.client.views.lines import BAD, DIM, WARN, Line, Span, facts, paragraph
from vincent.model.replies.doctor import DoctorReport
from vincent.model.units import KIB
from vincent.tui.background import Fetched
from vincent.tui.bindings import Binding
from vincent.tui.canvas import Canvas, tabs
from vincent.tui.pager import Pager
from vincent.tui.performing import Performer
from vincent.tui.screen import Screen
from vincent.tui.services import Services

_DOCTOR, _CONFIG, _LOG = _TABS = ("Doctor", "Config", "Log")
_LOG_TAIL = 256 * KIB
_LEVELS = {"ERROR": BAD, "WARNING": WARN, "DEBUG": DIM}


class Daemon(Screen):
    """The daemon's screen. The log is read from its file, so that it can say why the daemon has gone."""

    def __init__(self, services: Services, performer: Performer) -> None:
        self._client, self._daemon, self._performer = services.client, services.daemon, performer
        self._report: Fetched[DoctorReport] = Fetched(services.background)
        self._log: Fetched[list[Line]] = Fetched(services.background)
        self._pagers = {name: Pager(services.overlays, tails=name == _LOG) for name in _TABS}
        self._tab, self._visits = _DOCTOR, 0

    def bindings(self) -> list[Binding]:
        return [
            Binding(["tab", "right", "l"], "next tab", partial(self._turn, 1), "next tab"),
            Binding(["shift-tab", "left", "h"], "previous tab", partial(self._turn, -1)),
            Binding(["e", "E"], "edit config.yaml in $EDITOR", self._edit, "edit config"),
            Binding(["r"], "look again", self._refresh, "refresh"),
            *self._pagers[self._tab].bindings(),
        ]

    def hide(self) -> None:
        self._visits += 1

    def draw(self, canvas: Canvas, title: Line) -> None:
        top, inside = canvas.box(title).inset().above(2)
        top.put(0, tabs(_TABS, self._tab))
        pager = self._pagers[self._tab]
        if self._tab == _DOCTOR:
            pager.lines = self._doctor(inside.width)
        elif self._tab == _CONFIG:
            settings = facts(_settings(self._daemon.config or {}, ""))
            pager.lines = [[Span(self._client.paths.config_file, DIM)], *settings]
        elif pager.following:
            pager.lines = self._log_lines(canvas)
        pager.draw(inside)
        canvas.annotate(pager.note())

    def _doctor(self, cells: int) -> list[Line]:
        read = partial(self._client.get, "/doctor", probe="false")
        self._report.want((self._visits, self._daemon.connection), read)
        trouble = [*paragraph(self._report.error, BAD), []] if self._report.error else []
        report = doctor.report(self._report.value, cells) if self._report.value else []
        return trouble + report or paragraph("Looking…", DIM)

    def _log_lines(self, canvas: Canvas) -> list[Line]:
        path = self._client.paths.log
        canvas.expire_at(time.time() // 1 + 1)
        try:
            status = path.stat()
        except OSError as error:
            return paragraph(f"{path}: {error.strerror}", DIM)
        self._log.want((status.st_ino, status.st_size), partial(_tail, path))
        return self._log.value or paragraph(self._log.error, BAD)

    def _turn(self, by: int) -> None:
        self._tab = _TABS[(_TABS.index(self._tab) + by) % len(_TABS)]

    def _refresh(self) -> None:
        self._visits += 1
        self._daemon.look_again()

    def _edit(self) -> None:
        self._performer.lend_terminal(partial(edit_file, self._client.paths.config_file))
        self._refresh()


def _tail(path: Path) -> list[Line]:
    with open(path, "rb") as log:
        start = log.seek(max(log.seek(0, os.SEEK_END) - _LOG_TAIL, 0))
        texts = log.read().decode(errors="replace").splitlines()[bool(start) :]
    return list(broken([Span(text, _LEVELS.get("".join(text.split()[1:2]), ""))] for text in texts))


def _settings(section: Mapping[str, object], prefix: str) -> Iterator[tuple[str, str]]:
    for key, value in section.items():
        if isinstance(value, dict) and value:
            yield from _settings(value, f"{prefix}{key}.")
        else:
            yield prefix + key, (isinstance(value, str) and value) or json.dumps(value, ensure_ascii=False)
