"""Machines."""

import sqlite3
from contextlib import closing
from pathlib import Path

from tests.support import scripted
from tests.support.steps import agent, command, gate, rows, step

COMMIT = "git -c user.name=a -c user.email=a@b commit"


def machine(*states, **keys):
    return step("machine", "tend", initial=states[0]["id"], states=list(states), **keys)


def end(id="over", **keys):
    return step("end", id, **keys)


def path(daemon, task):
    moves = daemon.get(f"/tasks/{task['id']}/machine")["transitions"]
    return [(it["state"], it["label"], it["goto"]) for it in moves]


def test_a_machine_follows_each_ending_and_resumes_in_its_state_after_a_kill(site):
    daemon = scripted.install(site).start()
    tend = machine(
        step("wait", "watch", for_="1ms", next="test"),
        command("test", "echo it is red; test -e green", next={"succeeded": "watch", "failed": "mend"}),
        agent(
            "mend",
            "touch green\n{{ steps.test.result }} {{ steps.look.result if steps.look is defined }}",
            check="test -e green",
            next="look",
        ),
        gate("look", next={"approved": "route", "rejected": "mend"}),
        step("branch", "route", when=[{"if": "steps.look.result == 'last'", "goto": "tell"}], else_="watch"),
        step("notify", "tell", message="It is green", level="warn", next="over"),
        end(reason="after {{ steps.look.result }}"),
    )
    task = daemon.run(tend, command("after", "echo {{ steps.tend.result }} {{ steps.test.status }}"))
    assert task["step_name"] == "tend: look"
    daemon.crash_and_restart()
    task = daemon.after(task, "reject", comment="once more")
    snapshot = daemon.get(f"/tasks/{task['id']}/machine")
    assert [it["name"] for it in snapshot["states"] if it["is_current"]] == ["look"]
    assert snapshot["ended"] is None
    assert "▶ look" in daemon.cli("task", "machine", task["id"]).stdout
    task = daemon.after(task, "approve", comment="last")

    assert task["state"] == "done"
    assert task["steps"][-1]["result_summary"] == "over failed"
    assert [it.splitlines()[1] for it in scripted.prompts(site)] == ["it is red ", "it is red once more"]
    assert path(daemon, task) == [
        ("watch", "succeeded", "test"),
        ("test", "failed", "mend"),
        ("mend", "succeeded", "look"),
        ("look", "rejected", "mend"),
        ("mend", "succeeded", "look"),
        ("look", "approved", "route"),
        ("route", "when", "tell"),
        ("tell", "succeeded", "over"),
    ]
    snapshot = daemon.get(f"/tasks/{task['id']}/machine")
    assert snapshot["ended"] == {"status": "ok", "reason": "after last", "state": "over", "transitions": 8}
    assert [(it["message"], it["level"]) for it in snapshot["notifications"]] == [("It is green", "warn")]
    assert "exited with status 1" in snapshot["transitions"][1]["detail"]


def test_an_ending_without_an_edge_blocks_and_a_retry_or_a_skip_is_about_that_state(daemon):
    task = daemon.run(
        machine(
            command("one", "test -e fixed", next="two"),
            command("two", "false", next="look"),
            gate("look", next="over"),
            end(),
        )
    )
    assert (task["block_reason"], task["blocked_step"]["id"]) == ("nonzero_exit", "one")
    Path(task["worktree_path"], "fixed").touch()
    task = daemon.after(daemon.after(task, "retry"), "skip")
    task = daemon.after(task, "reject")
    assert task["block_reason"] == "rejected"
    task = daemon.after(daemon.after(task, "retry"), "skip")
    assert task["state"] == "done"
    assert [label for _, label, _ in path(daemon, task)] == ["succeeded", "skipped", "skipped"]


def test_trouble_around_the_work_blocks_and_takes_no_failed_edge(daemon):
    task = daemon.run(
        machine(
            command("one", "echo {{ task.fields.unset }}", next={"succeeded": "over", "failed": "over"}),
            end(),
        )
    )
    assert task["block_reason"] == "template_error"


def test_a_failed_end_and_the_limit_block_until_a_retry_or_a_skip_of_the_whole_machine(daemon):
    failing = machine(
        command("try", "false", next={"succeeded": "over", "failed": "lost"}),
        end(),
        end("lost", status="failed", reason="no luck"),
    )
    task = daemon.run(failing)
    assert task["block_reason"] == "machine_failed"
    assert daemon.get(f"/tasks/{task['id']}/machine")["ended"]["reason"] == "no luck"
    assert len(path(daemon, daemon.after(task, "retry"))) == 2

    task = daemon.run(
        machine(command("spin", "true", next="spin"), max_transitions=3), command("after", "true")
    )
    assert (task["block_reason"], len(path(daemon, task))) == ("loop_limit", 3)
    assert len(path(daemon, daemon.after(task, "retry"))) == 6
    assert rows(daemon.after(task, "skip"))[-2:] == [("tend", "skipped"), ("after", "succeeded")]


def test_a_merge_requires_the_check_that_a_state_left_red_although_the_machine_moved_on(daemon):
    daemon.repository.commit({".vincent/project.yaml": "check: 'true'\n"})
    tip = daemon.repository.git("rev-parse", "main")
    for body in ("touch work", "touch work; false"):  # In the second, its check never even runs.
        work = command("work", body, check="test -e never", next={"succeeded": "land", "failed": "land"})
        task = daemon.run(machine(work, step("merge", "land", next="over"), end()))
        assert task["block_reason"] == "check_failed"
    assert daemon.repository.git("rev-parse", "main") == tip


def test_a_machine_lands_again_and_again_and_a_merge_that_fails_leaves_the_queue(daemon):
    tend = machine(
        command("work", "echo . >>log; cat log", check="true", next="land"),
        step("merge", "land", check="test $(wc -l <log) -lt 3", next={"succeeded": "work", "failed": "rest"}),
        step("wait", "rest", poke=True, next="over"),
        end(),
    )
    daemon.until(daemon.create(tend), lambda it: it["queued_reason"] == "waiting")
    assert daemon.repository.git("show", "main:log") == ".\n."
    assert daemon.get(f"/projects/{daemon.project_id}/merge_queue")["entries"] == []


def test_a_group_is_a_state_that_starts_afresh_on_each_visit(daemon):
    body = [command("add", "echo . >>log"), command("full", "test $(wc -l <log) -lt 4")]
    tend = machine(
        step("loop", "twice", count=2, steps=body, next={"succeeded": "twice", "failed": "say"}),
        command("say", "echo {{ steps.twice.status }} {{ steps.full.exit_code }}", next="over"),
        end(),
    )
    task = daemon.run(tend)
    assert [label for _, label, _ in path(daemon, task)] == ["succeeded", "failed", "succeeded"]
    assert task["steps"][-2]["result_summary"] == "failed 1"


def test_a_fork_starts_in_the_state_of_its_attempt_with_the_results_of_that_time(site):
    daemon = scripted.install(site).start()
    tend = machine(
        command("count", "echo . >>log; wc -l <log; false", next={"succeeded": "over", "failed": "work"}),
        agent("work", "true\ncount {{ steps.count.result }}", next="look"),
        gate("look", next={"approved": "over", "rejected": "count"}),
        end(),
    )
    task = daemon.after(daemon.after(daemon.run(tend), "reject"), "reject")
    second = [run["id"] for run in task["steps"] if run["step_id"] == "work"][1]
    fork = daemon.wait(daemon.act(task["id"], "fork", run_id=second)["id"])
    assert fork["state"] == "awaiting_gate"
    assert scripted.prompts(site)[-1].endswith("count 2")
    assert len(path(daemon, fork)) == 5


def test_what_a_task_reads_to_resume_does_not_grow_with_its_transitions(daemon):
    tend = machine(
        step("branch", "route", when=[{"if": "false", "goto": "test"}], else_="rest"),
        step("wait", "rest", until="2020-01-01", next="route"),
        command("test", "true", next="route"),
        max_transitions=150,
    )
    task = daemon.run(tend)
    assert (task["visits_left_out"], len(task["steps"])) == (51, 100)
    assert len(daemon.get(f"/tasks/{task['id']}/steps")) == 151
    checked = daemon.run(machine(command("test", "true", verify=True, next="test"), max_transitions=5))
    assert len(daemon.get(f"/tasks/{checked['id']}/receipt")["verifications"]) == 1
    with closing(sqlite3.connect(daemon.data_dir / "vincent.db")) as db:
        assert db.execute("SELECT count(*) FROM step_runs WHERE NOT superseded").fetchone() == (5,)


def test_a_check_that_one_visit_left_unmet_is_required_whatever_later_visits_run(daemon):
    item = "{{ steps.hear.result }}"
    for run in (f"echo {item} >{item}", f"echo {item} >{item}; test {item} = good"):
        work = command(
            "work", run, check=f"grep -q good {item}", next={"succeeded": "land", "failed": "hear"}
        )
        task_id = daemon.create(
            machine(
                step("wait", "hear", poke=True, next="work"), work, step("merge", "land", next="over"), end()
            )
        )
        for message in ("bad", "good"):
            daemon.act(task_id, "poke", message=message)
        task = daemon.wait(task_id)
        assert "`grep -q good bad` exited" in task["block_message"]
        assert task["verification"] == "failed"
    Path(task["worktree_path"], "bad").write_text("good now\n")
    assert daemon.after(task, "retry")["outcome"] == "merged"

    once = command(
        "work",
        "touch half; false",
        check="false",
        if_="steps.work is not defined",
        next={"succeeded": "land", "failed": "work"},
    )
    assert (
        daemon.run(machine(once, step("merge", "land", next="over"), end()))["block_reason"] == "check_failed"
    )


def test_the_check_of_a_round_that_has_landed_does_not_hold_up_the_next(daemon):
    moves_the_base = f"cd {daemon.repository.path}; echo $$ >other; git add other; {COMMIT} -qm o"
    tend = machine(
        step("wait", "hear", poke=True, next="work"),
        command(
            "work",
            "echo {{ steps.hear.result }} >version",
            check="grep -qx {{ steps.hear.result }} version",
            next="move",
        ),
        command("move", moves_the_base, next="land"),
        step("merge", "land", next="hear"),
        max_transitions=8,
    )
    task_id = daemon.create(tend)
    for message in ("v1", "v2"):
        daemon.act(task_id, "poke", message=message)
    assert daemon.wait(task_id)["block_reason"] == "loop_limit"
    assert daemon.repository.git("show", "main:version") == "v2"


def test_a_conflict_that_no_state_resolves_is_dropped_before_the_machine_ends(daemon):
    clash = f"echo mine >README; cd {daemon.repository.path}; echo theirs >README; {COMMIT} -qam t"
    task = daemon.run(
        machine(
            command("work", clash, next="land"),
            step("merge", "land", next={"succeeded": "over", "failed": "over"}),
            end(),
        )
    )
    assert task["outcome"] == "unmerged"
    assert Path(task["worktree_path"], "README").read_text() == "mine\n"


def test_a_conflict_that_a_state_resolves_without_staging_lands_at_the_next_merge(daemon):
    clash = f"echo mine >README; cd {daemon.repository.path}; echo theirs >README; {COMMIT} -qam t"
    task = daemon.run(
        machine(
            command("work", clash, next="land"),
            step("merge", "land", next={"succeeded": "over", "failed": "mend"}),
            command("mend", "{% if steps.mend is defined %}echo both >README;{% endif %} true", next="land"),
            end(),
            max_transitions=6,
        )
    )
    assert [it[1] for it in path(daemon, task) if it[0] == "land"] == ["failed", "failed", "succeeded"]
    assert daemon.repository.git("show", "main:README") == "both"


def test_a_revision_at_a_machine_s_gate_is_held_to_the_project_s_check(site):
    site.repository.commit({".vincent/project.yaml": "check: test ! -e broken\n"})
    daemon = scripted.install(site).start()
    task = daemon.run(machine(agent("work", "touch work", next="gate"), gate(next="over"), end()))
    assert daemon.after(task, "revise", text="touch broken")["block_reason"] == "check_failed"
