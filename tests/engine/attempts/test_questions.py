"""An agent's questions and permission requests, and steering."""

import time

from tests.support import claude
from tests.support.claude import HEAR, init, question, request, result, say
from tests.support.steps import agent, command, rows, step
from tests.support.terminal import Terminal


def asks(daemon, *requests):
    claude.install(daemon, HEAR, say(init()), *(f"{say(it)}; {HEAR}" for it in requests), say(result()))


def decisions(daemon):
    return [line["response"]["response"] for line in claude.heard(daemon) if "response" in line]


def test_a_question_holds_the_slot_until_a_fitting_answer_comes(daemon):
    daemon.configure(max_parallel_tasks=1)
    asks(daemon, question("Which?", "Red", "Blue"))
    task = daemon.run(agent("work", "Paint"))
    behind = daemon.create(command("it", "true"))
    assert task["pending_input"].pop("id")
    assert task["pending_input"] == {
        "kind": "question",
        "questions": [{"text": "Which?", "options": ["Red", "Blue"]}],
    }
    for body in (
        {},
        {"allow": True},
        *({"answers": it} for it in ({"Which?": " "}, {"Other?": "x"}, {"Which?": ["a", "b"]})),
    ):
        assert daemon.request("POST", f"/tasks/{task['id']}/answer", body).status == 400
    assert (daemon.task(task["id"])["state"], daemon.task(behind)["state"]) == ("awaiting_input", "queued")
    task = daemon.after(task, "answer", answers={"Which?": "Green, really"})
    assert (task["state"], "pending_input" in task) == ("done", False)
    assert decisions(daemon)[0]["updatedInput"]["answers"] == {"Which?": "Green, really"}
    alert = next(it["payload"] for it in daemon.history() if it["payload"].get("to") == "awaiting_input")
    assert (alert["kind"], alert["summary"]) == ("question", "Which?")


def test_the_steps_clock_stops_while_it_waits(daemon):
    asks(daemon, request("Bash", command="make"))
    task = daemon.run(
        step("loop", "once", count=1, timeout="3s", steps=[agent("work", "Build", timeout="3s")])
    )
    time.sleep(3)
    task = daemon.after(task, "answer", allow=False)
    assert (task["state"], decisions(daemon)[0]["behavior"]) == ("done", "deny")
    assert task["steps"][0]["input_wait_ms"] >= 3000


def test_nobody_answering_fails_the_attempt_and_deny_never_waits(daemon):
    asks(daemon, question("Which?"))
    task = daemon.wait(daemon.create(agent("work", "Paint", input_timeout="100ms")), "blocked")
    assert rows(task, "failure_reason") == [("work", "failed", "input_timeout")]
    assert daemon.run(agent("work", "Paint", on_input="deny"))["state"] == "done"
    assert "Nobody is there" in decisions(daemon)[-1]["message"]


def test_require_is_refused_at_creation_for_an_agent_that_cannot_ask(daemon):
    response = daemon.request(
        "POST", "/tasks", daemon.draft(agent("work", "Paint", on_input="require"), agent="codex")
    )
    assert (response.status, "'work'" in response.error["message"]) == (400, True)


def test_members_questions_come_one_at_a_time(daemon):
    asks(daemon, request("Bash", command="make"))
    task = daemon.run(step("parallel", "both", steps=[agent(it, "Build") for it in "ab"]))
    assert daemon.after(task, "answer", allow=True)["state"] == "awaiting_input"
    assert daemon.after(task, "answer", allow=False)["state"] == "done"
    assert sorted(it["behavior"] for it in decisions(daemon)) == ["allow", "deny"]


def test_a_question_goes_with_its_agent_on_cancel_and_is_asked_again_after_a_crash(daemon):
    asks(daemon, question("Which?"))
    task = daemon.run(agent("work", "Paint"))
    daemon.crash_and_restart()
    daemon.until(task["id"], lambda task: len(task["steps"]) == 2 and "pending_input" in task)
    assert "pending_input" not in daemon.act(task["id"], "cancel")


def test_run_and_task_answer_ask_on_the_terminal(daemon):
    asks(daemon, question("Which?", "Red", "Blue", "Green", several=True), request("Bash", command="make it"))
    terminal = Terminal(daemon, "run", "Paint")
    terminal.expect("3. Green").expect("own words:").type("1, 3")
    terminal.expect("asks to use Bash").expect("[a]llow").type("a")
    assert terminal.finish() == 0
    assert daemon.cli("run", "Paint").returncode == 3
    terminal = Terminal(daemon, "task", "answer", 2)
    terminal.expect("own words:").type("Teal")
    assert (terminal.finish(), daemon.cli("task", "wait", 2).returncode) == (0, 3)
    assert "--allow or --deny" in daemon.cli("task", "answer", 2, "yes").stderr
    daemon.cli("task", "answer", 2, "--deny")
    daemon.wait(2, "done")
    answers = [it.get("updatedInput", {}).get("answers") or it["behavior"] for it in decisions(daemon)]
    assert answers == [{"Which?": "Red, Green"}, "allow", {"Which?": "Teal"}, "deny"]


def test_a_steer_reaches_an_agent_that_can_take_it_at_once(daemon, latch):
    held = latch()
    held.open()
    claude.install(daemon, HEAR, say(init()), held.hold, HEAR, say(result()), "exit")
    task_id = daemon.create(agent("work", "Paint"))
    held.reached()
    assert daemon.act(task_id, "steer", text="Use tabs")["delivery"] == "live"
    assert (daemon.wait(task_id)["state"], claude.prompts(daemon)) == ("done", ["Paint", "Use tabs"])


def test_otherwise_a_steer_survives_a_crash_and_joins_the_next_agent_prompt_once(daemon, latch):
    held = latch()
    daemon.script_agent("cat")
    task_id = daemon.create(command("held", held.hold), agent("next", "First"), agent("last", "Second"))
    held.reached()
    assert [daemon.act(task_id, "steer", text=it)["delivery"] for it in "AB"] == ["next_attempt"] * 2
    daemon.crash_and_restart()
    held.open()
    summaries = [run["result_summary"] for run in daemon.wait(task_id)["steps"][-2:]]
    assert summaries == ["First\n\nThe user adds:\n\nA\n\nB", "Second"]


def test_a_steer_that_the_agent_dies_without_taking_up_joins_the_next_prompt(daemon, latch):
    held = latch()
    held.open()
    dies = f"[ $VINCENT_STEP_ATTEMPT = 2 ] || {{ {held.hold}; read -r steer; exit 1; }}"
    claude.install(daemon, HEAR, say(init()), dies, say(result()))
    task_id = daemon.create(agent("work", "Paint", max_retries=1))
    held.reached()
    daemon.act(task_id, "steer", text="Use tabs")
    daemon.wait(task_id, "done")
    assert claude.prompts(daemon)[1].endswith("Use tabs")


def test_a_steer_stays_until_a_step_that_had_it_succeeds(daemon, latch):
    held = latch()
    daemon.script_agent(f"cat; {held.hold}")
    task_id = daemon.create(agent("work", "Paint", check="test $VINCENT_STEP_ATTEMPT = 3", max_retries=1))
    held.reached()
    daemon.act(task_id, "steer", text="Use tabs")
    daemon.crash_and_restart()
    held.reached(2)
    daemon.act(task_id, "steer", text="Be brief")
    assert daemon.task(task_id)["pending_steers"] == ["Use tabs", "Be brief"]
    held.open()
    task = daemon.wait(task_id)
    assert (
        task["steps"][-1]["result_summary"].endswith("Use tabs\n\nBe brief"),
        "pending_steers" in task,
    ) == (True, False)


def test_a_groups_clock_runs_again_for_all_its_members_after_an_answer(daemon):
    asks(daemon, question("Which?"))
    members = [agent("work", "Paint"), command("hang", "sleep 600")]
    task = daemon.run(step("parallel", "both", timeout="3s", steps=members))
    assert daemon.after(task, "answer", answers={"Which?": "Red"})["block_reason"] == "timeout"
