"""Commands, checks, retries and timeouts."""

import json
import shutil
from pathlib import Path

import pytest

from tests.support.steps import agent, command, gate, rows, step


def test_steps_run_in_order_in_the_tasks_own_worktree_and_branch(daemon):
    task = daemon.run(
        command("where", "pwd; git branch --show-current; echo noise >&2"),
        command("use", "printf %s {{ steps.where.result }} > seen"),
        step("commit", "save"),
        title="Café: déjà vu!",
    )
    assert (task["state"], task["current_step"], task["step_total"]) == ("done", 3, 3)
    assert task["branch_name"] == "vincent/1-cafe-deja-vu"
    seen = daemon.repository.git("show", f"{task['branch_name']}:seen")
    assert seen == f"{task['worktree_path']}\n{task['branch_name']}"
    assert daemon.repository.git("status", "--porcelain") == ""
    assert (
        daemon.repository.git("log", "-1", "--format=%an|%s", task["branch_name"]) == "vincent|Café: déjà vu!"
    )


def test_a_failed_check_is_retried_with_its_output_in_the_prompt(daemon):
    daemon.script_agent('cat > "prompt$VINCENT_STEP_ATTEMPT"; echo all done')
    check = "test -e prompt2 || { seq 300; echo missing flag >&2; exit 4; }"
    task = daemon.run(agent("work", "Add {{ task.title }}", check=check, max_retries=1), title="a flag")
    assert rows(task, "failure_reason", "exit_code", "check_exit_code") == [
        ("work", "failed", "check_failed", 0, 4),
        ("work", "succeeded", None, 0, 0),
    ]
    assert task["steps"][0]["result_summary"].endswith("300\nmissing flag")
    assert task["steps"][1]["result_summary"] == "all done"
    assert Path(task["worktree_path"], "prompt1").read_text() == "Add a flag"
    retried = Path(task["worktree_path"], "prompt2").read_text()
    assert retried.startswith("Add a flag\n\nThe previous attempt failed (check_failed)")
    assert retried.endswith("\n\n" + "\n".join([*map(str, range(102, 301)), "missing flag"]))


def test_a_step_is_retried_once_by_default_and_a_retry_restores_the_whole_budget(daemon):
    task = daemon.run(step("command", "flaky", run="exit 3"))
    assert (task["state"], task["block_reason"], len(task["steps"])) == ("blocked", "nonzero_exit", 2)
    assert "failed 2 times: the command exited with status 3" in task["block_message"]
    assert "vincent task retry 1" in task["block_message"]
    task = daemon.after(task, "retry")
    assert [run["attempt"] for run in task["steps"]] == [1, 2, 3, 4]
    assert [it["payload"]["attempt"] for it in daemon.history() if it["type"] == "step.retrying"] == [1, 3]


def test_a_check_does_not_run_after_a_failed_body(daemon):
    task = daemon.run(command("body", "kill -9 $$", check="touch checked"))
    assert rows(task, "exit_code", "check_exit_code") == [("body", "failed", -1, None)]
    assert not Path(task["worktree_path"], "checked").exists()


def test_backoff_gives_up_the_slot_and_comes_back_by_itself(daemon):
    daemon.configure(max_parallel_tasks=1)
    slow = daemon.create(command("once", "false", max_retries=1, retry_backoff="1h"))
    waiting = daemon.until(slow, lambda task: task["queued_reason"])
    assert (waiting["queued_reason"], bool(waiting["admit_not_before"])) == ("retry_backoff", True)
    task = daemon.run(command("twice", "test $VINCENT_STEP_ATTEMPT = 2", max_retries=1, retry_backoff="50ms"))
    assert rows(task) == [("twice", "failed"), ("twice", "succeeded")]
    daemon.act(slow, "pause")
    assert daemon.after(waiting, "resume")["state"] == "blocked"


def test_a_body_and_a_check_each_have_a_timeout(daemon):
    task = daemon.run(command("body", "sleep 600", timeout="200ms"))
    assert rows(task, "failure_reason", "exit_code") == [("body", "failed", "timeout", -1)]
    task = daemon.run(command("body", "true", check="sleep 600", check_timeout="200ms"))
    assert rows(task, "failure_reason", "exit_code", "check_exit_code") == [
        ("body", "failed", "timeout", 0, -1)
    ]


def test_a_template_error_blocks_before_anything_runs_and_is_never_allowed(daemon):
    broken = command(
        "body", "touch ran", check="echo {{ task.fields.nope }}", max_retries=3, allow_failure=True
    )
    task = daemon.run(broken)
    assert rows(task, "failure_reason") == [("body", "failed", "template_error")]
    assert "'nope' is not set" in task["block_message"]
    assert not Path(task["worktree_path"], "ran").exists()
    assert daemon.run(gate(instructions="{{ task.fields.nope }}"))["block_reason"] == "template_error"


def test_an_allowed_failure_moves_on_after_its_retries(daemon):
    task = daemon.run(
        command("lint", "echo bad; exit 2", max_retries=1, allow_failure=True),
        command("report", "echo {{ steps.lint.status }} {{ steps.lint.exit_code }} {{ steps.lint.result }}"),
    )
    assert rows(task) == [("lint", "failed"), ("lint", "failed"), ("report", "succeeded")]
    assert task["steps"][-1]["result_summary"] == "failed 2 bad"


def test_what_cannot_start_blocks_with_its_own_reason(daemon):
    daemon.configure(agents={"ghost": {"protocol": "exec", "command": ["no-such-agent"]}})
    daemon.script_agent("true")
    cases = {
        "shell_unavailable": command("it", "dir", shell="cmd", allow_failure=True),
        "agent_unavailable": agent("it", "Hello", agent="ghost", allow_failure=True),
        "restricted_unsupported": agent("it", "Hello", permission_mode="read-only"),
    }
    assert [daemon.run(it)["block_reason"] for it in cases.values()] == list(cases)
    assert daemon.run(agent("it", "Hello"), restricted=True)["block_reason"] == "restricted_unsupported"


def test_guards_skip_and_a_condition_ends_the_run_as_done(daemon):
    task = daemon.run(
        command("skipped", "false", if_="task.title == 'other'"),
        step("condition", "go-on", if_="steps.skipped.status == 'skipped'"),
        step("condition", "stop", if_='{{ eq .Task.Title "other" }}'),
        command("never", "false"),
    )
    assert (task["state"], task["current_step"]) == ("done", 4)
    assert rows(task, "skip_reason", "transcript_path") == [
        ("skipped", "skipped", "condition", None),
        ("go-on", "succeeded", None, None),
        ("stop", "stopped", None, None),
    ]


def test_a_guard_that_is_not_a_boolean_blocks_at_once(daemon):
    task = daemon.run(command("it", "true", if_="task.title", max_retries=5))
    assert rows(task, "failure_reason") == [("it", "failed", "condition_error")]


def test_a_guard_is_asked_again_for_each_attempt(daemon):
    task = daemon.run(command("it", "false", if_="step.attempt < 3", max_retries=5))
    assert rows(task) == [("it", "failed"), ("it", "failed"), ("it", "skipped")]


def test_an_included_workflow_brings_its_steps_and_its_own_defaults(daemon):
    daemon.add_workflow("checks", step("command", "lint", run="false"), defaults={"max_retries": 2})
    task = daemon.run(step("include", "all", workflow="checks"), defaults={"max_retries": 0})
    assert len(task["steps"]) == 3
    assert task["workflow_steps"] == [
        {"index": 0, "id": "lint", "type": "command", "run": "false", "resolved_from": ["checks"]}
    ]


def test_a_later_edit_to_the_file_never_reaches_a_task(daemon):
    daemon.add_workflow("flow", gate(), command("say", "echo old"))
    task = daemon.run(workflow="flow")
    daemon.add_workflow("flow", gate(), command("say", "echo new"))
    assert daemon.after(task, "approve")["steps"][-1]["result_summary"] == "old"


def test_a_tasks_variables_replace_the_daemons_and_yield_to_the_config_the_agent_and_the_step(site):
    site.configure(environment={"unset": ["B"], "set": {"C": "config"}})
    site.script_agent('echo "$A,$B,$C,$D,$E"', env={"D": "agent", "E": "agent"})
    task = site.start(A="daemon").run(
        agent("it", "go", env={"E": "step"}), env=dict.fromkeys("ABCDE", "task")
    )
    assert task["steps"][0]["result_summary"] == "task,,config,agent,step"


def test_a_tasks_variables_pass_the_same_filters_as_the_daemons(site):
    site.configure(environment={"inherit": ["PATH", "LISTED", "REMOVED", "GIT_DIR"]})
    env = {"LISTED": "task", "UNLISTED": "task", "REMOVED": None, "GIT_DIR": "/nowhere"}
    show = command("it", 'echo "$LISTED,${UNLISTED-no},${REMOVED-no},${GIT_DIR-no}"')
    assert site.start(REMOVED="daemon").run(show, env=env)["steps"][0]["result_summary"] == "task,no,no,no"


def test_git_is_the_daemons_whatever_the_tasks_path_holds(daemon):
    (daemon.home / "git").symlink_to(shutil.which("false"))
    env = {"PATH": f"{daemon.home}:{daemon.env['PATH']}"}
    assert daemon.run(command("edit", "touch new"), step("merge", "land"), env=env)["merged"]


@pytest.mark.parametrize(
    "env", [{"A": "x" * 40_000, "B": "x" * 40_000}, {"A" * 200_000: ""}], ids=["values", "name"]
)
def test_variables_too_large_for_a_process_are_refused_with_the_task(daemon, env):
    response = daemon.request("POST", "/tasks", {"project_id": daemon.project_id, "title": "big", "env": env})
    assert (response.status, b"env: must be at most 65536 bytes in all" in response.body) == (400, True)


def test_a_step_sees_its_task_and_nothing_that_would_mislead_git(site):
    site.configure(environment={"unset": ["SECRET"], "set": {"EXTRA": "1"}})
    daemon = site.start(GIT_DIR="/nowhere", GIT_INDEX_FILE="/nowhere", SECRET="x", KEPT="y")
    dump = "python3 -c 'import json, os; print(json.dumps(dict(os.environ)))'"
    task = daemon.run(command("env", dump, env={"OWN": "z"}), title="It's $HOME")
    env = json.loads(task["steps"][0]["result_summary"])
    assert not {"GIT_DIR", "GIT_INDEX_FILE", "SECRET"} & env.keys()
    assert (env["EXTRA"], env["KEPT"], env["OWN"]) == ("1", "y", "z")
    expected = {
        "TASK_ID": "1",
        "TASK_TITLE": "It's $HOME",
        "PROJECT_NAME": "repo",
        "PROJECT_PATH": str(daemon.repository.path),
        "WORKTREE": task["worktree_path"],
        "BRANCH": task["branch_name"],
        "BASE_BRANCH": "main",
        "STEP_ID": "env",
        "STEP_ATTEMPT": "1",
        "WORKFLOW": "test",
        "LOOP_INDEX": "0",
        "LOOP_ITEM": "",
    }
    assert {name: env[f"VINCENT_{name}"] for name in expected} == expected


def test_unfinished_tasks_never_share_ports(daemon):
    tasks = [daemon.run(command("port", "echo $VINCENT_PORT"), gate()) for _ in range(2)]
    first, second = (int(task["steps"][0]["result_summary"]) for task in tasks)
    assert abs(first - second) >= 10


def test_a_title_full_of_shell_is_only_text(daemon):
    title = "$(touch a) `touch b`; touch c ' \" \\ {{ 1 + 1 }} *"
    script = """printf '%s\\n' {{ task.title }} "{{ task.title }}" '{{ task.title }}'; ls"""
    task = daemon.run(command("say", script), title=title)
    assert task["steps"][0]["result_summary"].split("\n") == [title, title, title, "README"]


def test_a_commit_that_a_hook_refuses_blocks_and_keeps_the_work(daemon):
    hook = daemon.repository.hook("pre-commit", "echo no trailing spaces >&2; exit 1")
    task = daemon.run(command("edit", "echo work > new"), step("commit", "save"))
    assert (task["block_reason"], "no trailing spaces" in task["block_message"]) == ("git_error", True)
    hook.unlink()
    assert daemon.after(task, "retry")["state"] == "done"
    assert daemon.repository.git("show", f"{task['branch_name']}:new") == "work"
