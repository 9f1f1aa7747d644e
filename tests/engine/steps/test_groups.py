"""Parallel steps and loops."""

from pathlib import Path

from tests.support.steps import command, rows, step


def test_members_run_at_once_up_to_max_parallel(daemon, latch):
    held = latch()
    task_id = daemon.create(
        step("parallel", "group", max_parallel=2, steps=[command(it, held.hold) for it in "abc"])
    )
    held.reached(2)
    assert sorted(rows(daemon.task(task_id), "step_index")) == [("a", "running", 0), ("b", "running", 0)]
    held.open()
    names = sorted(Path(run["transcript_path"]).name for run in daemon.wait(task_id)["steps"])
    assert names == ["0-a-1.jsonl", "0-b-1.jsonl", "0-c-1.jsonl"]


def test_all_members_finish_the_first_failure_in_file_order_blocks_and_a_retry_reruns_only_the_failed(daemon):
    members = [
        command("late", "until [ -e failed ]; do sleep 0.01; done; test -e fixed"),
        command("good", "true"),
        command("early", "touch failed; test -e fixed"),
    ]
    task = daemon.run(
        step("parallel", "group", steps=members), command("after", "echo {{ steps.good.status }}")
    )
    assert task["block_message"].startswith("Step 'late' failed")
    Path(task["worktree_path"], "fixed").touch()
    task = daemon.after(task, "retry")
    assert sorted(run["step_id"] for run in task["steps"]) == [
        "after",
        "early",
        "early",
        "good",
        "late",
        "late",
    ]


def test_a_groups_timeout_ends_its_members_whatever_they_allow(daemon):
    members = [command("slow", "sleep 600", allow_failure=True)]
    for kind, keys in [("parallel", {"max_parallel": 1}), ("loop", {"count": 1})]:
        task = daemon.run(step(kind, "group", timeout="300ms", steps=members, **keys))
        assert task["block_reason"] == "timeout"
        assert "succeeded" not in {run["state"] for run in task["steps"]}


def test_a_loops_timeout_runs_on_across_backoffs(daemon):
    body = [command("slow", "sleep 0.2; false", max_retries=50, retry_backoff="1ms")]
    task = daemon.run(step("loop", "once", count=1, timeout="500ms", steps=body))
    assert (task["block_reason"], len(task["steps"]) <= 4) == ("timeout", True)


def test_a_skipped_group_leaves_one_row(daemon):
    group = step("parallel", "group", if_="false", steps=[command("member", "false")])
    task = daemon.run(group, command("say", "echo {{ steps.group.status }} {{ steps.member.status }}"))
    assert rows(task, "result_summary") == [("group", "skipped", ""), ("say", "succeeded", "skipped skipped")]


def test_a_printed_list_reaches_for_each_whole_with_nothing_from_stderr(daemon):
    items = [f"dir {n}/it's $(x)" for n in range(150)]
    listing = command(
        "list", 'for n in $(seq 0 149); do echo "dir $n/it\'s \\$(x)"; echo noise >&2; done; echo'
    )
    body = [command("note", "printf '%s\\n' {{ loop.item }} >> log")]
    task = daemon.run(
        listing, step("loop", "each", for_each="{{ steps.list.result }}", max_iterations=150, steps=body)
    )
    assert Path(task["worktree_path"], "log").read_text().splitlines() == items
    assert Path(task["steps"][-1]["transcript_path"]).name == "1-i150-note-1.jsonl"


def test_a_list_that_was_cut_or_is_too_long_blocks_before_the_first_pass(daemon):
    def run(count, ceiling):
        each = step(
            "loop",
            "each",
            for_each="{{ steps.list.result }}",
            max_iterations=ceiling,
            steps=[command("it", "true")],
        )
        return daemon.run(command("list", f"seq {count}"), each)

    cut, long, empty = run(201, 500), run(4, 3), run(0, 3)
    assert (cut["block_reason"], "was cut" in cut["block_message"]) == ("template_error", True)
    assert (long["block_reason"], empty["state"]) == ("loop_limit", "done")
    assert rows(cut) == rows(long) == rows(empty) == [("list", "succeeded")]


def test_break_ends_the_loop_and_condition_only_its_iteration(daemon):
    body = [
        step("condition", "not-first", if_="not loop.first"),
        command("count", "echo {{ loop.index }}"),
        step("break", "enough", if_="steps.count.result == '3'"),
    ]
    task = daemon.run(
        step("loop", "each", count=5, on_exhausted="block", steps=body),
        command("after", "echo {{ loop.index }}"),
    )
    assert rows(task, "iteration") == [
        ("not-first", "stopped", 1),
        ("not-first", "succeeded", 2),
        ("count", "succeeded", 2),
        ("enough", "succeeded", 2),
        ("not-first", "succeeded", 3),
        ("count", "succeeded", 3),
        ("enough", "stopped", 3),
        ("after", "succeeded", 0),
    ]


def test_an_exhausted_loop_can_block_and_a_retry_makes_its_last_pass_again(daemon):
    body = [
        command("test", "test -e fixed", allow_failure=True),
        step("break", "green", if_="steps.test.exit_code == 0"),
    ]
    task = daemon.run(step("loop", "fix", count=2, on_exhausted="block", steps=body))
    assert (task["block_reason"], task["loop"]) == (
        "loop_limit",
        {"driver": "count", "iteration": 2, "max_iterations": 2},
    )
    assert daemon.after(task, "retry")["block_reason"] == "loop_limit"
    Path(task["worktree_path"], "fixed").touch()
    task = daemon.after(task, "retry")
    assert (task["state"], "loop" in task) == ("done", False)
    assert rows(task, "iteration", "attempt")[-2:] == [
        ("test", "succeeded", 2, 3),
        ("green", "stopped", 2, 3),
    ]


def test_retry_resumes_a_loop_where_it_stopped_and_skip_leaves_all_of_it(daemon):
    loop = step("loop", "each", count=3, steps=[command("it", "test {{ loop.index }} = 1")])
    task = daemon.after(daemon.after(daemon.run(loop), "retry"), "skip")
    assert task["state"] == "done"
    assert rows(task, "iteration") == [
        ("it", "succeeded", 1),
        ("it", "failed", 2),
        ("it", "failed", 2),
        ("each", "skipped", 0),
    ]
