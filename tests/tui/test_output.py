from itertools import pairwise

from tests.support import claude
from tests.support.steps import agent, command
from tests.support.waiting import eventually
from tests.tui.emulator import ENTER, ESC, HOME, PAGE_UP, wheel_up
from vincent.client.api import Client
from vincent.client.scrollback import Scrollback
from vincent.settings.paths import Paths
from vincent.tui.cells import plain


def scrollback_of(daemon, task_id, window):
    run = daemon.until(task_id, lambda task: task["steps"])["steps"][0]
    client = Client(Paths(daemon.config_dir, daemon.data_dir), print)
    return Scrollback(client, task_id, run, window, verbose=False)


def texts(scrollback):
    return [plain(line).strip() for line in scrollback.lines]


def read_until(scrollback, last):
    def arrived():
        scrollback.catch_up()
        return texts(scrollback)[-1:] == [last]

    eventually(arrived)


def test_stored_and_live_lines_join_and_can_be_scrolled_and_searched(reused, tui, latch):
    first, second = latch(), latch()
    reused.create(command("count", f"seq 100; {first.hold}; seq 101 105; {second.hold}; seq 106 200"))
    first.reached()
    screen = tui(reused, (24, 80)).shows("│  100 ")
    first.open()
    screen.press(ENTER).shows(r"\n".join(rf".*│  {number} .*" for number in range(92, 106)))

    screen.press(wheel_up(10, 50)).shows("G follows", "│  102 ", without="│  103 ")
    second.open()
    screen.shows("done", r"\d+/20\d", "│  102 ")
    screen.press(PAGE_UP, HOME).shows(r"\$ seq 100", "│  1 ")
    screen.press("/77", ENTER).shows("│  77 ", "/77 1 of 2").press("n").shows("│  177 ", "2 of 2")
    screen.press("/zebra", ENTER).shows("not found").press(ESC, "G").shows("│  200 ", without="G follows")


def test_tool_calls_are_one_line_and_the_rest_is_behind_verbose(reused, tui):
    blocks = [
        {"type": "thinking", "thinking": "Pondering."},
        {"type": "tool_use", "id": "t", "name": "Bash", "input": {"command": "make test"}},
    ]
    said = {"type": "assistant", "message": {"id": "m", "content": blocks}}
    claude.install(reused, claude.HEAR, claude.say(claude.init(), said, claude.result()))
    reused.run(agent("work", "The prompt."))
    screen = tui(reused).shows("● Bash make test", r"\$0.25", without="Pondering")
    screen.press("v").shows("> The prompt.", "Pondering.", "● Bash make test")
    screen.press("t").shows(r"Branch +vincent/\d+-a-task")


def test_keys_work_while_a_step_floods_its_output(reused, tui):
    reused.configure(transcript_max_bytes="0")
    reused.create(command("flood", "while :; do seq 20000; sleep 0.05; done"))
    screen = tui(reused).shows("Earlier output is left out", r"│  \d+ ")
    screen.press("cy").shows("aborted")


def test_a_reader_far_behind_gets_an_unbroken_stretch_up_to_the_end(reused, latch):
    held = latch()
    task_id = reused.create(command("count", f"seq 10; {held.hold}; seq 11 5000"))
    scrollback = scrollback_of(reused, task_id, 4096)
    read_until(scrollback, "10")
    assert (texts(scrollback)[1:], scrollback.cut) == ([str(it) for it in range(1, 11)], False)
    held.open()
    read_until(scrollback, "5000")
    assert scrollback.cut
    assert 20 < len(scrollback.lines) < 200
    assert all(int(after) == int(before) + 1 for before, after in pairwise(texts(scrollback)))


def test_a_line_that_arrives_in_pieces_is_one_line(reused, latch):
    held = latch()
    task_id = reused.create(command("ask", f"printf 'Working... '; {held.hold}; echo ok; echo end"))
    scrollback = scrollback_of(reused, task_id, 4096)
    read_until(scrollback, "Working...")
    held.open()
    read_until(scrollback, "end")
    assert texts(scrollback)[1:] == ["Working... ok", "end"]
