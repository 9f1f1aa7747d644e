import os
import re
import signal

import pytest

from tests.support.steps import command, gate
from tests.tui.emulator import ESC

LEFT_THE_SCREEN, MODES_OFF = b"\x1b[?1049l", b"\x1b[?1006l\x1b[?1000l\x1b[?2004l"
WIDE = "日本語の題名 cafe\u0301 " * 8


def given_back(screen):
    last = screen.sent.rpartition(b"\x1b[?2004h")[2]
    return MODES_OFF in last and LEFT_THE_SCREEN in last and screen.settings == screen.settings_before


def framed(screen):
    """Every row between the header and the footer ends in a border, in the last cell."""
    edge = [screen.screen.buffer[y][screen.screen.columns - 1].data for y in range(screen.screen.lines)]
    return re.fullmatch(r" {1,3}(╮│+╯)+ ", "".join(edge))


def test_the_terminal_is_given_back_however_it_ends(reused, tui):
    screens = [tui(reused) for _ in range(3)]
    quitting, interrupted, terminated = (it.shows("No tasks yet") for it in screens)
    assert not given_back(quitting)
    quitting.press("\x1a").until(lambda: given_back(quitting))
    assert os.WIFSTOPPED(os.waitpid(quitting.process.pid, os.WUNTRACED)[1])
    quitting.process.send_signal(signal.SIGCONT)
    quitting.until(lambda: quitting.sent.count(b"\x1b[?2004h") == 2).press("q")
    interrupted.press("\x03")
    terminated.process.terminate()
    assert [it.exit_code() for it in screens] == [0, 0, 128 + signal.SIGTERM]
    assert all(map(given_back, screens))


def test_wide_characters_keep_their_columns_through_any_resize(reused, tui):
    reused.run(command("say", f"echo {WIDE}"), gate(), title=WIDE)
    reused.run(gate(), title="Plain")
    screen = tui(reused, (24, 80)).shows("Plain").press("j").shows("│  日本語の題名 café")
    for rows, columns in ((50, 200), (24, 81), (31, 117)):
        screen.resize(rows, columns).until(lambda: framed(screen) and "? help" in screen.rows[-1])
        marks = {x for row in screen.screen.buffer.values() for x, cell in row.items() if cell.data == "◆"}
        assert len(marks) == 1
    screen.press("n", WIDE).shows("New task").resize(5, 20).shows("Too small").resize(1, 1)
    screen.resize(24, 80).shows(r"Title\* +日本語").press(ESC).shows("Plain", without="New task")


def test_escape_sequences_in_what_a_task_says_never_reach_the_terminal(reused, tui):
    noisy = r"a\033]0;stolen\007b\033[5;41mc\033[2Jd\302\233e\007f\n"
    reused.run(command("shout", f"printf '{noisy}' | tee loud.txt"), title="Ti\x1b[5mtle")
    screen = tui(reused).shows("│  abcdef ", "Title").press("d").shows(r"\+abcdef ")
    assert (screen.screen.title, screen.screen.bells) == ("", 0)
    assert not re.search(rb"\x1b\]|\x1b\[5(;41)?m|\xc2\x9b", screen.sent)


def test_colour_is_used_unless_it_is_unwanted_and_never_as_the_background(reused, tui):
    reused.run(command("fail", "false"), title="Broken")
    reused.run(gate(), title="Waiting")
    coloured, plain = tui(reused), tui(reused, NO_COLOR="1")
    for screen in (coloured, plain):
        screen.shows(r"▸ +\d+ +Waiting", "blocked", r"\? help")
    assert (coloured.cell("blocked").fg, coloured.cell("blocked").bg) == ("red", "default")
    assert plain.cell("Waiting").reverse
    assert not re.search(
        rb"\x1b\[[\d;]*\b(3[0-8]|4[0-8]|9[0-7])[;m]", re.sub(rb"\x1b\[[\d;]*[^\d;m]", b"", plain.sent)
    )


def test_an_ascii_locale_is_sent_only_ascii(reused, tui):
    reused.run(command("say", "echo 日本 done"), title="Cafe\u0301 日本")
    screen = tui(reused, LC_ALL="C").shows(
        r"> +\d+ +Cafe \?\?\?\? +\* done", r"\|  \?\?\?\? done +\|$", r"^\+- 1 Tasks"
    )
    screen.press("?").shows("Keys")
    assert screen.sent.isascii()


@pytest.mark.parametrize("name", ["dumb", "no-such-terminal"])
def test_a_terminal_without_a_screen_is_told_of_the_commands(reused, tui, name):
    screen = tui(reused, TERM=name)
    assert screen.exit_code() == 1
    assert "vincent --help" in screen.text


def test_without_a_terminal_it_prints_the_overview(reused):
    assert "Every command takes --help" in reused.cli().stdout
