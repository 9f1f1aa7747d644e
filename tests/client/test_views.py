"""What the views say of work that has not landed. Each starts from a real reply."""

from tests.support.steps import command, step
from vincent.client.views import board, evidence, tasks, transcript
from vincent.ops import notices
from vincent.settings.config import Config

EDIT = command("edit", "echo work > new")


def text(lines):
    return "\n".join("".join(span.text for span in line) for line in lines)


def test_a_merged_task_with_newer_work_is_never_called_merged(daemon):
    merged = daemon.after(daemon.run(EDIT), "merge")
    assert "done (merged)" in text(tasks.listing([merged], 200))
    assert "Unmerged" not in text(tasks.detail(merged, 200))

    with_pull = merged | {"pull_request": {"number": 1, "url": "/a/b/-/merge_requests/1", "state": "merged"}}
    assert "!1 merged" in text(tasks.listing([with_pull], 200))
    notice = notices.of_move(None, merged, {"to": "done"}, Config())
    assert notice.title.startswith("Task 1 has merged: ")

    changed = merged | {"has_unmerged_work": True}
    assert "done (unmerged work)" in text(tasks.listing([changed], 200))
    assert "vincent task merge 1" in text(tasks.detail(changed, 200))
    assert "Merged" not in text(tasks.detail(changed, 200))
    assert board.status(changed).text == "unmerged work"


def test_the_receipt_and_the_preview_name_what_will_not_land_and_what_lands_too(daemon):
    daemon.run(EDIT)
    left = {
        "ignored_files": ["build/made.py"],
        "stashes": [{"sha": "abc", "message": "WIP on x", "command": "git stash apply abc"}],
    }
    below = {"with_tasks": [{"task_id": 7, "title": "The lower one"}]}
    receipt = text(evidence.receipt(daemon.get("/tasks/1/receipt") | left | {"uncommitted": True}, 200))
    preview = text(evidence.merge_preview(daemon.get("/tasks/1/merge") | left | below, 200))
    for shown in (receipt, preview):
        assert "will not land, and archiving deletes them: build/made.py" in shown
        assert "(WIP on x). To apply it: git stash apply abc" in shown
    assert "not committed yet" in receipt
    assert "task 7, which lands too: The lower one" in preview


def test_a_rebuilt_worktree_is_reported_in_its_own_words(daemon):
    (run,) = daemon.run(EDIT)["steps"]
    run |= {"step_id": "__rebuild", "result_summary": "The worktree was rebuilt from checkpoint abc."}
    assert run["result_summary"] in text([transcript.closing(run)])
    assert run["result_summary"] in text(tasks.attempts([run], 200))


def test_a_wait_that_a_poll_may_end_sooner_says_so(daemon):
    plain = daemon.create(step("wait", "sleep", for_="1h"))
    polled = daemon.create(step("wait", "poll", poll="false", timeout="1h"))
    plain, polled = (daemon.until(it, lambda task: task["admit_not_before"]) for it in (plain, polled))
    assert "(waiting until " in text(tasks.listing([plain], 200))
    assert "(waiting at most until " in text(tasks.listing([polled], 200))
    assert board.status(polled).text.startswith("at most until ")
