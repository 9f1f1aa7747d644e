"""A step's processes and their output."""

import shlex

from tests.support.steps import agent, command, gate, rows
from tests.support.waiting import alive, eventually

# Leaves its session and its parent, keeps the step's stdout, and says its pid once it has.
ESCAPE = """import os, time
os.fork() and os._exit(0)
os.setsid()
with open("pid.new", "w") as file:
    file.write(str(os.getpid()))
os.rename("pid.new", "pid")
time.sleep(600)"""
RUNAWAY = f"python3 -c {shlex.quote(ESCAPE)}; until [ -e pid ]; do sleep 0.01; done"


def runaway_pid(daemon, task_id):
    path = daemon.data_dir / f"worktrees/{task_id}/pid"
    eventually(path.exists)
    return int(path.read_text())


def output(records):
    """The text of the output records, with split lines joined again."""
    return "".join(
        it["text"] + ("" if it.get("partial") else "\n") for it in records if it["type"] == "vincent.output"
    )


def test_a_setsid_child_holds_up_nothing_serves_later_steps_and_ends_with_the_task(daemon):
    task = daemon.run(command("serve", RUNAWAY), gate(), command("use", "kill -0 $(cat pid)"))
    pid = runaway_pid(daemon, task["id"])
    assert (task["state"], alive(pid)) == ("awaiting_gate", True)
    assert daemon.after(task, "approve")["state"] == "done"
    assert not alive(pid)


def test_a_child_that_cleared_its_environment_ends_with_the_task(daemon):
    task = daemon.run(command("serve", "env -i sleep 600 & echo $!"))
    assert not alive(task["steps"][0]["result_summary"])


def test_nothing_outlives_a_timeout(daemon):
    task = daemon.run(command("serve", RUNAWAY), command("hang", "sleep 600", timeout="200ms"))
    assert task["block_reason"] == "timeout"
    assert not alive(runaway_pid(daemon, task["id"]))


def test_cancel_sends_term_first_and_leaves_nothing(daemon, latch):
    held, tidy = latch(), "(sleep 0.3) && echo tidied; exit 0"
    task_id = daemon.create(command("hang", f"{RUNAWAY}; trap '{tidy}' TERM; {held.hold}"))
    shell = held.reached()
    assert daemon.act(task_id, "cancel")["state"] == "aborted"
    task = daemon.until(task_id, lambda task: task["steps"][0]["state"] != "running")
    assert rows(task, "failure_reason", "exit_code", "pid") == [("hang", "interrupted", "canceled", -1, None)]
    assert "tidied" in task["steps"][0]["result_summary"]
    assert not alive(shell)
    assert not alive(runaway_pid(daemon, task_id))


def test_cancel_at_a_gate_ends_what_earlier_steps_left(daemon):
    task = daemon.run(command("serve", RUNAWAY), gate())
    pid = runaway_pid(daemon, task["id"])
    daemon.act(task["id"], "cancel")
    daemon.act(task["id"], "archive", force=True)
    assert not alive(pid)


def test_a_process_that_ignores_term_is_killed(daemon):
    task = daemon.run(command("ignore", "trap '' TERM; sleep 600 & echo $!"))
    assert (task["state"], alive(task["steps"][0]["result_summary"])) == ("done", False)


def test_a_50_mb_line_and_the_line_after_it_both_arrive(daemon):
    task = daemon.run(command("flood", "head -c 50000000 /dev/zero | tr '\\0' x; echo; echo after"))
    assert output(daemon.transcript(task)) == "x" * 50_000_000 + "\nafter\n"
    assert task["steps"][0]["result_summary"] == "x" * 4090 + "\nafter"


def test_invalid_utf8_nuls_and_a_last_line_without_a_newline_arrive(daemon):
    task = daemon.run(command("bytes", r"printf 'a\377b\0c\n\342\202'; sleep 0.05; printf '\254 end'"))
    assert output(daemon.transcript(task)) == "a\ufffdb\0c\n€ end\n"


def test_a_prompt_without_a_newline_shows_while_the_step_waits(daemon, latch):
    held = latch()
    task_id = daemon.create(command("ask", f"printf 'Continue? '; {held.hold}"))
    held.reached()
    assert eventually(lambda: output(daemon.transcript(daemon.task(task_id)))) == "Continue? "


def test_output_past_the_limit_kills_the_attempt(daemon):
    daemon.configure(transcript_max_bytes="64KB")
    task = daemon.run(command("flood", "yes"))
    assert task["block_reason"] == "transcript_limit"
    kinds = [it["type"] for it in daemon.transcript(task)]
    assert kinds[-3:] == ["vincent.transcript_limit", "vincent.error", "vincent.step_finished"]
    assert len(kinds) < 1000


def test_a_step_has_no_terminal_and_no_input(daemon):
    task = daemon.run(command("alone", "cat; ! (: </dev/tty) 2>/dev/null"))
    assert task["state"] == "done"


def test_an_agent_that_never_reads_a_long_prompt_still_ends(daemon):
    daemon.script_agent("echo ignored it")
    assert daemon.run(agent("deaf", "word " * 100_000))["state"] == "done"
