"""The TUI acts only on what it has shown."""

from pathlib import Path

from tests.support import claude
from tests.support.steps import agent, command, gate, rows
from tests.tui.emulator import DOWN, ENTER


def test_a_doubled_key_passes_one_gate(reused, tui):
    task_id = reused.run(gate("one", instructions="First"), gate("two", instructions="Second"))["id"]
    tui(reused).shows("First", "a approve").press("aa").shows("Second")
    assert rows(reused.task(task_id)) == [("one", "approved"), ("two", "running")]


def test_an_approval_is_refused_if_the_files_are_not_those_of_the_receipt_on_screen(reused, tui):
    task = reused.run(command("edit", "echo work > new"), gate())
    screen = tui(reused).shows("a approve").press("e").shows("Receipt for task")
    Path(task["worktree_path"], "new").write_text("something else\n")
    screen.press("a").shows("are not the tree")
    assert reused.task(task["id"])["state"] == "awaiting_gate"
    screen.shows("Tree +" + reused.get(f"/tasks/{task['id']}/receipt")["end_tree"][:12])
    screen.press(":task approve", ENTER).shows("Comment", without="Expected|Run id").press(ENTER)
    screen.shows("• done")


def test_words_typed_at_a_permission_deny_it_and_say_why(reused, tui):
    asked = claude.say(claude.request("Bash", command="yarn test"))
    claude.install(
        reused, claude.HEAR, claude.say(claude.init()), asked, claude.HEAR, claude.say(claude.result())
    )
    task = reused.run(agent("work", "Test"))
    screen = tui(reused).offers("i answer", "c cancel").press("i").shows("say what to do instead")
    screen.press(DOWN, DOWN, "use npm test", ENTER).shows("• done", "denied: use npm test")
    (response,) = (it for it in reused.transcript(task) if it["type"] == "vincent.input_response")
    assert response["allow"] is False


def test_cancelling_a_merge_does_not_promise_to_keep_the_work(reused, tui):
    task = reused.run(command("edit", "echo ours > README"))
    reused.repository.commit({"README": "theirs\n"})
    reused.after(task, "merge")
    screen = tui(reused).shows("merge_conflict", "c cancel").press("c")
    screen.shows("give up the merge", without="keeping the work").press("y").shows("done")
    assert "merging" not in reused.wait(task["id"], "done")


def test_on_a_small_screen_the_ways_to_merge_make_room_for_the_warnings(reused, tui):
    reused.run(command("edit", "echo one > shared"))
    reused.run(command("edit", "echo half > README; git stash -q; echo two > shared"))
    screen = tui(reused, (24, 80)).shows("M merge").press("M")
    screen.shows("Warning", "Overlaps", "This will land", "y yes  f force  p push", without="more lines")
