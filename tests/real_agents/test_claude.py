"""What only the real Claude Code does."""

import pytest

from tests.real_agents.clis import AS_ROOT, CLAUDE, DONE, PROMPT, call, files
from tests.support.steps import agent, rows
from tests.support.waiting import eventually

pytestmark = pytest.mark.real_agents

_COLOURS = [{"label": name, "description": name} for name in ("Red", "Blue")]
ASK = call(
    "AskUserQuestion",
    {
        "questions": [
            {"question": "Which colour?", "header": "Colour", "multiSelect": False, "options": _COLOURS}
        ]
    },
)


def test_a_failed_check_is_retried_with_its_output_in_the_prompt(start, model):
    daemon = start(
        CLAUDE, CLAUDE.write("hello.txt", "helo\n"), DONE, CLAUDE.run("echo hello > hello.txt"), DONE
    )
    check = "grep -q hello hello.txt || { echo found $(cat hello.txt) instead; exit 1; }"
    task = daemon.run(CLAUDE.step(check=check, max_retries=1))
    assert rows(task, "failure_reason") == [("work", "failed", "check_failed"), ("work", "succeeded", None)]
    assert all(words in model.turns[2] for words in (PROMPT, "found helo instead"))
    assert files(task) == {"hello.txt": "hello\n"}


def test_a_question_takes_a_free_text_answer(start, model):
    daemon = start(CLAUDE, ASK, DONE)
    task = daemon.run(CLAUDE.step())
    [question] = task["pending_input"]["questions"]
    assert (question["text"], question["options"]) == ("Which colour?", ["Red", "Blue"])
    assert daemon.after(task, "answer", answers={"Which colour?": "A muddy teal"})["state"] == "done"
    assert "A muddy teal" in model.turns[-1]


def test_on_input_deny_says_that_nobody_is_there(start, model):
    assert start(CLAUDE, ASK, DONE).run(CLAUDE.step(on_input="deny"))["state"] == "done"
    assert "Nobody is there" in model.turns[-1]


def test_the_text_of_a_denial_reaches_the_model(start, model):
    daemon = start(CLAUDE, CLAUDE.run("git branch refused"), DONE)
    task = daemon.run(agent("work", PROMPT), restricted=True)
    assert daemon.after(task, "answer", allow=False, message="use npm test")["state"] == "done"
    assert "use npm test" in model.turns[1]


def test_restricted_puts_each_command_to_the_user(start):
    daemon = start(CLAUDE, CLAUDE.run("git branch refused"), CLAUDE.run("git branch allowed"), DONE)
    task = daemon.run(agent("work", PROMPT), restricted=True)
    assert task["pending_input"]["permission"] == {"tool": "Bash", "summary": "git branch refused"}
    task = daemon.after(daemon.after(task, "answer", allow=False), "answer", allow=True)
    assert task["state"] == "done"
    assert {"allowed", "refused"} & set(daemon.repository.branches()) == {"allowed"}


@pytest.mark.parametrize(
    "held", [CLAUDE.write("hello.txt", "hello\n"), {"text": "First."}], ids=["early", "late"]
)
def test_a_steer_reaches_the_model_and_can_lead_to_a_question(held, start, model):
    daemon = start(CLAUDE, held | {"hold": True}, ASK, DONE)
    task_id = daemon.create(CLAUDE.step())
    model.await_turns(1)
    assert daemon.act(task_id, "steer", text="Use tabs")["delivery"] == "live"

    def queued():
        return [line for line in daemon.transcript(daemon.task(task_id)) if line.get("state") == "queued"]

    eventually(lambda: len(queued()) == 2)  # The prompt and the steer.
    model.release()
    task = daemon.after(daemon.wait(task_id), "answer", answers={"Which colour?": "Red"})
    assert rows(task, "result_summary") == [("work", "succeeded", "Done.")]
    assert "Use tabs" in model.turns[1]


def test_it_stops_at_the_budget_and_resumes_once_that_is_raised(start, model):
    daemon = start(CLAUDE, CLAUDE.write("hello.txt", "hello\n"), DONE)
    task = daemon.run(CLAUDE.step(), max_task_cost_usd=0.001)
    assert (task["block_reason"], task["cost_usd"]) == ("cost_limit", 0.002)
    daemon.patch(f"/tasks/{task['id']}", max_task_cost_usd=1)
    task = daemon.after(task, "retry")
    assert (task["state"], task["cost_usd"]) == ("done", 0.004)
    assert "Carry on" in model.turns[-1]


@pytest.mark.skipif(not AS_ROOT, reason="Claude Code refuses only root")
def test_its_refusal_of_full_auto_as_root_is_passed_on_with_the_ways_out(start, model):
    task = start(CLAUDE, DONE).run(agent("work", PROMPT))
    assert task["block_reason"] == "agent_unavailable"
    assert all(words in task["block_message"] for words in ("root/sudo", "ordinary user", "--restricted"))
    assert not model.turns
