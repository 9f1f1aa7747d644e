from pathlib import Path

from tests.support.reviewing import answers, finding
from tests.support.steps import agent, command, lane, step
from tests.tui.emulator import ENTER, ESC, TAB


def test_attempts_are_read_undone_forked_and_merged_with_a_receipt(built, tui):
    built.script_agent('name=$(grep -o "file-[a-z]*"); echo "in $name" >"$name"')
    daemon = built.start()
    task = daemon.run(agent("one", "file-a", check="true"), agent("two", "file-b"), command("tidy", "true"))
    screen = tui(daemon, (24, 80)).shows(r"• done +\? ", "tidy")
    screen.press("e").shows("unverified: the content has changed")
    screen.press("D").shows(r"\+in file-b", without="file-a")
    screen.press("k").shows(r"\+in file-a", without="file-b")
    screen.press("G").shows("Only an agent's attempt")
    screen.press("k").shows(r"\+in file-b").press("e").shows("Receipt for task 1")

    screen.press("u").shows(r"Undo task 1, from two on\?").press("y")
    screen.shows("is back at checkpoint", "passed: the last check", r"✓ done +✓ ")
    assert not Path(task["worktree_path"], "file-b").exists()
    screen.press("C").shows("CHECKPOINT", "before attempt").press("qJ").shows("session.start").press("q")
    screen.press(":task undo", ENTER).shows("Run +▾ two").press(TAB, "after two")
    screen.shows(r"▸ after attempt two +\d").press(ENTER, ENTER).shows(r"• done +\? ")
    assert Path(task["worktree_path"], "file-b").exists()
    screen.press(":task merge", ENTER).shows("Method", "Must pass +true").press(ESC).shows(without="Method")
    screen.press("M").shows(r"Merge task 1\?", "Changes +2 files", "Must pass +true")
    screen.press("y").shows("Merged +into main")
    screen.offers("f revise", "K check", "M merge", "A archive")

    screen.press(ESC, ESC).shows("│  ", without="Receipt for")
    screen.press("F").shows("task fork · task 1", "Run +▾ two").press(TAB, "Again", ENTER).shows(
        r"▸ +2 +Again"
    )


def test_findings_are_shown_at_their_lines_and_acted_on(built, tui):
    built.repository.commit({"old": "kept\n", "long": "".join(f"row {n}\n" for n in range(1, 21))})
    found = finding("long", 19, "Too late"), finding("long", 1, "Far off"), finding("old", 1, "Elsewhere")
    built.script_agent(answers(*found), "critic")
    daemon = built.start()
    daemon.run(command("edit", "sed 's/row 19/late/' long >new; mv new long"), step("review", "review"))
    screen = tui(daemon).shows("review_blocked", "d findings")
    screen.offers("r retry", "R repair", "s skip", "c cancel").press(ENTER, "d")
    screen.shows(
        r"long .* 2 open findings.*\n.*pre-existing long:1 Far off",
        r"\+late .*\n.*│ \d block long:19 Too late",
        r"old  not in the diff.*\n.*Elsewhere",
    )
    screen.press("}}").shows("- resolve  > fix").press("-").shows("finding resolve · task 1, finding")
    screen.press("wont", ENTER, ENTER).shows("wont fix long:19", "o reopen")
    screen.press("o").shows("block long:19", "- resolve")

    screen.press("-").shows("finding resolve")
    daemon.request("POST", "/tasks/1/findings", {"title": "Meanwhile", "location": {"path": "old"}})
    screen.press(ENTER).shows("The findings have changed").press(ESC).shows("warn old Meanwhile")

    screen.press("kk+").shows(r"long:19 \(in the base\)").press("Why go?", ENTER)
    screen.shows(r"-row 19 .*\n.*warn long:19 \(in the base\) Why go\?")
    screen.press("}>").shows("Finding 5 has gone to the agent")


def test_a_best_of_task_shows_its_ranking_in_an_ascii_locale(reused, tui):
    lanes = [lane("idle", command("a", "true")), lane("busy", command("b", "echo done >made"))]
    reused.run(step("fan_out", "race", lanes=lanes, merge={"strategy": "rank", "check": "true"}))
    screen = tui(reused, (40, 100), LC_ALL="C").shows(r"\+ done +\+ ")
    screen.press("e").shows("LANE +TASK", "busy .* wins", "idle .* nothing")
    assert screen.sent.isascii()


def test_a_machine_s_tab_marks_its_current_state_which_a_poke_moves_on(built, tui):
    states = [step("wait", "rest", poke=True, next="look"), step("manual", "look", next="rest")]
    daemon = built.start()
    daemon.create(step("machine", "tend", initial="rest", states=states))
    screen = tui(daemon, (30, 100)).shows("waits for a poke", "Z poke")
    screen.press("B").shows("Machine tend of task 1", "▶ rest")
    screen.press("Z").shows("Message").press("Go on", ENTER).shows("▶ look", r"1 +rest +succeeded +look")
