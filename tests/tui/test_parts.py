"""The parts that need no terminal."""

import pytest

from vincent.client.api import Client
from vincent.client.commands import COMMANDS
from vincent.client.views.lines import Span
from vincent.settings.paths import Paths
from vincent.tui import cells
from vincent.tui.board.screen import Board
from vincent.tui.canvas import Canvas, Frame
from vincent.tui.errands import Errands
from vincent.tui.fleet import Fleet
from vincent.tui.keyboard import Keyboard, Mouse, Paste
from vincent.tui.stage import Stage
from vincent.tui.typing_area import TypingArea

SENT = "j\x1b[A\x1bOB\x1b[6~\x1b[1;5C\x1b[15~\x1b[<65;3;2M\x1b[200~é\r\nq\x1b[201~日\x1bk\r\x13".encode()
MEANT = [
    "j",
    "up",
    "down",
    "pgdn",
    "right",
    Mouse(1, 2, 1),
    Paste("é\nq"),
    "日",
    "esc",
    "k",
    "enter",
    "ctrl-s",
]


def test_input_means_the_same_wherever_it_is_split():
    for cut in range(len(SENT)):
        keyboard = Keyboard("utf-8")
        assert keyboard.feed(SENT[:cut]) + keyboard.feed(SENT[cut:]) == MEANT


@pytest.mark.parametrize(("sent", "meant"), [(b"\x1b", ["esc"]), (b"\x1b[<64;1", [])])
def test_a_pause_settles_an_unfinished_sequence(sent, meant):
    keyboard = Keyboard("utf-8")
    assert (keyboard.feed(sent), keyboard.undecided, keyboard.settle()) == ([], True, meant)


def test_wrapping_loses_nothing_and_never_overflows():
    line = [Span("  "), Span("some words, 日本語の文章 and e\u0301\u0301", "bad"), Span("x" * 30)]
    for room in range(4, 70):
        rows = cells.wrapped(line, room)
        assert max(map(cells.length, rows)) <= room
        assert "".join(map(cells.plain, rows)).replace(" ", "") == cells.plain(line).replace(" ", "")
        assert cells.length(cells.padded(line, room)) == room


def test_clearing_takes_the_whole_of_a_wide_character_on_its_edge():
    canvas = Canvas(Frame(), 0, 0, 1, 10)
    canvas.put(0, [Span("日本語題名")])
    canvas.beside(3)[1].beside(4)[0].clear()
    assert canvas.frame.strokes == [(0, 0, "日", ""), (0, 8, "名", "")]


def test_typing_edits_by_character_word_and_line():
    area = TypingArea("one two\ncafe\u0301", multiline=True)
    for key in ("backspace", "up", "end", "ctrl-w", "2", "ctrl-j", "home", "left", "left", "delete"):
        assert area.press(key)
    assert (area.text, area.press("up")) == ("one \n\ncaf", False)
    assert area.rows(20, 2)[1] == (0, 4)


def test_no_key_of_the_board_hides_one_of_the_command_table(tmp_path):
    client, errands = Client(Paths(tmp_path, tmp_path), print), Errands()
    guide = Board(client, errands, Stage(), Fleet(client, errands, print)).guide()
    taken = {key for bindings in guide.values() for binding in bindings for key in binding.keys}
    assert not {command.key for command in COMMANDS} & {*taken, *"1234:?SEq"}
