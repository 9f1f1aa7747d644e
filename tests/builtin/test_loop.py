"""Finishing, nudges, budgets, steering, compaction and resuming."""

import json
import random

import pytest

from tests.support.builtin import APIS, call, finish, turn
from tests.support.waiting import alive, eventually
from vincent.agents.adapter import Ending
from vincent.model.questions import Answer
from vincent.model.reasons import Reason

each_api = pytest.mark.parametrize("api", APIS)
LOOK = turn(call("read", path="README"))
OVERFLOW = {"status": 400, "body": {"error": {"code": "context_length_exceeded", "message": "too long"}}}


def write(name, text=""):
    return turn(call("write", path=name, content=text))


def plan(status):
    return turn(call("plan", items=[{"title": "Mend the parser", "status": status}]))


def test_finish_is_refused_while_the_check_is_red_or_the_plan_is_open(agent, files):
    check = "echo log >made; test -e fixed || { echo it is broken; false; }"
    script = (
        plan("pending"),
        finish(),
        write("fixed"),
        {"text": "Done?"},
        plan("dropped"),
    )
    run = agent.run(*script, {"text": "All done."}, check=check)
    assert run.ending == Ending(result="All done.")
    assert "- Mend the parser (pending)\n\nThe check exited with status 1:\nit is broken" in run.results[1]
    assert [(name, it["trigger"]) for name, it in run.events("finish.")] == [
        ("finish.refused.tasks", "finish"),
        ("finish.refused.verify", "finish"),
        ("finish.refused.tasks", "silent"),
    ]
    assert (files / "made").exists()  # A person could as well have saved it while the check ran.
    assert "the check exited with status 1:\nit is broken" in [it["text"] for it in run.shown("agent.notice")]


def test_after_three_refusals_the_daemon_s_check_decides(agent, files):
    run = agent.run(finish("I could not"), check="echo >>runs; false")
    assert run.ending == Ending(result="I could not")
    assert run.names("finish.") == ["finish.refused.verify"] * 3
    assert (files / "runs").read_text() == "\n" * 3


def test_finish_does_not_stand_beside_a_failed_call_and_nothing_runs_after_it(agent, files):
    ending, late = finish()["tools"][0], write("late")["tools"][0]
    run = agent.run(turn(call("run", command="false"), ending), turn(ending, late))
    assert run.results[1:] == [
        "!An earlier call in this turn failed. Read its result before you finish.",
        "Finished.",
        "!This was not run, since you had finished.",
    ]
    assert not (files / "late").exists()


def test_output_must_fit_its_schema(agent, tmp_path):
    lines = {"type": "array", "items": {"type": ["integer", "null"], "minimum": 1}}
    schema = {"type": "object", "properties": {"lines": lines}, "required": ["lines"]}
    (file := tmp_path / "schema.json").write_text(json.dumps(schema))
    good = {"lines": [1, None]}
    run = agent.run(finish(), finish(output={"lines": [0, True]}), finish(output=good), schema=file)
    assert json.loads(run.ending.result) == good
    assert [it["problems"] for _, it in run.events("finish.refused.contract")] == [
        ["output is required"],
        ["output.lines[0] must be at least 1", "output.lines[1] must be of type integer or null"],
    ]
    assert agent.sent()["tools"][-1]["function"]["parameters"]["properties"]["output"] == schema
    for step in (finish(output=json.dumps(good)), {"text": f"So:\n```json\n{json.dumps(good)}\n```"}):
        assert json.loads(agent.run(step, schema=file, mode="read-only").ending.result) == good
    never = agent.run(finish(output={}), schema=file).ending
    assert never.message == "its output still does not fit after 3 refusals: output.lines is required"


@pytest.mark.parametrize(
    ("script", "nudge", "turns", "failure"),
    [
        ([LOOK], "loop_guard", [4, 7], "it repeated the same calls for 9 turns"),
        ([LOOK, turn(call("search"))] * 6, "loop_guard", [5, 8], "it repeated the same calls for 9 turns"),
        ([turn(call("read", path=f"no{n}")) for n in range(9)], "tool_error", [3, 6], "out for 9 turns"),
        (
            [turn(call("read", path="README", limit=n + 1)) for n in range(100)],
            "no_progress",
            [25, 50, 75],
            "100",
        ),
        ([turn(call("nothing")), {"text": "Done."}], "silent_no_work", [2, 3], "it only talked"),
        ([{"text": "I will do it."}], "silent_no_work", [1, 2], "it only talked"),
        ([LOOK, {"text": " "}, {"text": '<tool_call>{"name": "x"}'}], "went_quiet", [2, 3, 4], "4 replies"),
    ],
)
def test_each_nudge_is_bounded_and_then_fails_the_attempt(agent, script, nudge, turns, failure):
    run = agent.run(*script)
    assert [(name, it["turn"]) for name, it in run.events("nudge.")] == [
        (f"nudge.{nudge}", it) for it in turns
    ]
    assert run.ending.failure is Reason.AGENT_ERROR
    assert failure in run.ending.message
    assert (
        agent.model.turns[-1].count("[vincent] ") == len(turns) + 2
    )  # The rule and the briefing have one each.


def test_an_edit_by_command_counts_as_progress_and_recovery_resets_a_count(agent):
    reads = [turn(call("read", path="README", limit=n + 1)) for n in range(20)]
    script = (
        [{"text": ""}] * 3 + [*reads, turn(call("run", command="sleep 0.02; touch new"))] + [{"text": ""}] * 3
    )
    run = agent.run(*script, finish())
    assert run.ending.result == "Done."
    assert set(run.names("nudge.")) == {"nudge.went_quiet"}


@pytest.mark.parametrize(
    ("cap", "reason"),
    [
        ({"config": {"max_turns": 10}}, Reason.AGENT_ERROR),
        ({"step": {"tokens_left": 1200}}, Reason.COST_LIMIT),
        (
            {"budget_usd": 0.2, "config": {"model": {"price": {"input": 0, "output": 1000}}}},
            Reason.COST_LIMIT,
        ),
    ],
)
def test_a_cap_brings_one_warning_and_is_checked_before_each_call(agent, cap, reason):
    run = agent.run(*(write(f"f{n}") for n in range(20)), **cap)
    assert run.ending.failure is reason
    assert len(agent.model.turns) == 10
    assert [(it["turn"], it["budget_remaining"]) for _, it in run.events("nudge.")] == [(9, 0.1)]


@pytest.mark.parametrize("cap", [{"config": {"max_turns": 4}}, {"step": {"tokens_left": 480}}])
def test_the_warning_comes_in_time_when_turns_are_dear_and_is_taken_back_on_resuming(agent, cap):
    first = agent.run(*(write(f"f{n}") for n in range(9)), **cap)
    assert ["Only 25% of your budget" in it for it in agent.model.turns] == [False, False, False, True]
    assert first.shown("agent.notice")[0]["text"].startswith("to the model: Only 25%")
    agent.run(finish(), resume=first.conversation.id)
    assert "earlier warning about it no longer holds" in agent.sent()["messages"][-1]["content"]


def test_after_only_reading_a_plain_reply_is_nudged_once(agent):
    run = agent.run(LOOK, {"text": "Now let me edit."}, write("f"), {"text": "Edited."})
    assert run.ending.result == "Edited."
    run = agent.run(LOOK, {"text": "It greets."})
    assert run.ending.result == "It greets."
    assert run.names("nudge.") == ["nudge.silent_no_work"]


def test_in_a_small_context_each_result_and_each_nudge_reaches_the_working_model(agent):
    agent.repository.write({name: f"text of {name}\n" * 2000 for name in "abcd"})
    batch = turn(*(call("read", path=it) for it in "abcd"), fresh=7000)
    run = agent.run(*[batch] * 4, OVERFLOW, finish(), config={"model": {"context": 8192}})
    assert run.names("compact.summarise.done") == ["compact.summarise.done"] * 5
    for sent in agent.model.turns[1:5]:
        assert all(f"1\\ttext of {it}" in sent for it in "abcd")
        assert len(sent) < 8192 * 2.5
    assert [it.count("You are repeating calls") for it in agent.model.turns] == [0, 0, 0, 0, 1, 1]


def steering(*texts):
    """Steers the agent during each of its first turns."""
    left = list(texts)
    return lambda line, link: line["type"] == "sync" and left and link.conversation.steer(left.pop(0))


@each_api
def test_a_steer_is_heard_even_when_it_comes_with_the_finish(agent, api):
    run = agent.run(
        LOOK, finish("Early"), finish("Late"), api=api, on_line=steering("Use tabs", "And test it")
    )
    assert run.ending.result == "Late"
    assert "Use tabs" in agent.model.turns[1]
    assert "And test it" in agent.model.turns[2]
    assert run.conversation.unheard_steers == []


@each_api
def test_a_summary_replaces_the_history_and_the_pins_stay_word_for_word(agent, api):
    agent.model.side_script = [{"text": "NOTES-1"}, {"text": "NOTES-2"}]
    run = agent.run(
        plan("in_progress") | {"thinking": "Hm"},
        turn(call("ask", questions=[{"question": "Which?"}])),
        LOOK | {"fresh": 90_000},
        write("between") | {"thinking": "Hm"},
        OVERFLOW,
        plan("done"),
        finish(),
        api=api,
        prompt="The  task\n{exactly}",
        config={"model": {"context": 100_000}},
        answers=[Answer({"Which?": "The blue one"})],
        on_line=steering("Keep the  API"),
    )
    assert run.ending.result == "Done."
    for number, notes in ((3, "NOTES-1"), (5, "NOTES-2")):
        body = agent.sent(number)
        [message] = [it for it in body.get("messages") or body["input"] if it["role"] != "system"]
        text = message["content"][0]["text"] if api == "anthropic" else message["content"]
        for kept in (
            "The  task\n{exactly}",
            "Keep the  API",
            "The blue one",
            "Mend the parser (in_progress)",
            notes,
        ):
            assert text.count(kept) == 1
        assert ("1\thello" in text) is (notes == "NOTES-1")  # Only results that it has yet to see stay.
    first, second = map(json.dumps, agent.model.side_requests)
    assert "1\\thello" in first
    assert "NOTES-1" in second
    assert run.names("compact.") == ["compact.summarise.call", "compact.summarise.done"] * 2
    assert "NOTES" not in json.dumps(run.shown("agent.output"))


def test_a_failed_summary_falls_back_on_the_record_and_a_task_that_cannot_fit_says_so(agent):
    agent.model.side_script = [OVERFLOW, {"text": ""}]
    run = agent.run(LOOK, OVERFLOW, finish())
    assert run.ending.result == "Done."
    assert "compact.summarise.failed" in run.names("compact.")
    assert "1\\thello" in agent.model.turns[-1]
    for script in ([OVERFLOW], [LOOK, OVERFLOW]):
        run = agent.run(*script)
        assert run.ending.failure is Reason.AGENT_UNAVAILABLE
        assert run.names("compact.")[-1] == "compact.refused"


def test_without_reported_usage_the_size_is_estimated(agent):
    agent.repository.write({"big": "some words here\n" * 5000})
    unreported = {"events": lambda events: events[:-1]}
    reads = [turn(call("read", path="big", offset=n * 500), **unreported) for n in range(8)]
    run = agent.run(*reads, finish(), config={"model": {"context": 8192}})
    assert "compact.summarise.done" in run.names("compact.")
    assert max(map(len, agent.model.turns)) < 8192 * 4.5


@each_api
def test_after_a_kill_a_call_that_never_returned_is_reported_and_not_run_again(agent, files, api):
    dying = turn(
        *(call("run", command=it) for it in ("echo a >>log", "echo b >>log; kill -9 $PPID", "echo c >>log"))
    )
    first = agent.run(plan("pending") | {"thinking": "One"}, dying | {"thinking": "Two"}, api=api)
    assert first.ending.message == "the agent was killed without a result"
    second = agent.run(
        finish(), plan("done"), finish(), api=api, prompt="Carry on", resume=first.conversation.id
    )
    assert second.ending.result == "Done."
    assert (files / "log").read_text() == "a\nb\n"
    assert "interrupted before this call returned" in second.results[0]
    assert "interrupted before this call began" in second.results[1]
    assert "interrupted" not in second.results[2]
    assert second.names("finish.") == ["finish.refused.tasks"]
    assert second.events("pin.restored")[0][1]["pins"] == ["Do the task"]
    assert '"Two"' in agent.model.turns[2]
    stored = [it["id"] for run in (first, second) for it in run.lines("object")]
    assert len(stored) == len(set(stored))


def test_a_conversation_can_be_resumed_from_any_line_at_which_it_was_cut_off(agent):
    two = turn(call("read", path="README"), call("read", path="x"), thinking="Hm")
    first = agent.run(two, OVERFLOW, two, finish(), api="anthropic")
    lines = first.transcript.read_text().splitlines(keepends=True)
    begun = next(n for n, it in enumerate(lines) if it.startswith('{"type":"session"'))
    for cut in [n for n, it in enumerate(lines) if n > begun and it.startswith('{"type":"entry"')]:
        first.transcript.write_text("".join(lines[:cut]) + lines[cut][:20])
        assert agent.run(finish(), api="anthropic", resume=first.conversation.id).ending.result == "Done."
        assert "Do the task" in agent.model.turns[-1]
    assert agent.run(resume=f"{first.conversation.id}0").ending.conversation_lost
    first.transcript.unlink()
    assert agent.run(resume=first.conversation.id).ending.conversation_lost


def test_reasoning_is_dropped_when_the_provider_or_the_instructions_change(agent):
    resume = None
    for number, api in enumerate(("anthropic", "anthropic", "responses", "chat", "anthropic")):
        agent.repository.write({"AGENTS.md": f"Rule {number}"})
        run = agent.run(LOOK | {"thinking": f"Thought {number}"}, finish(), api=api, resume=resume)
        assert run.ending.result == "Done."
        assert agent.model.turns[-1].count("Thought") == 1
        assert agent.model.turns[-1].count("1\\thello") == number + 1
        resume = run.conversation.id


def test_it_stops_with_its_commands_when_the_daemon_goes(agent, files):
    def hang_up(line, link):
        if line.get("kind") == "result":
            agent.model.await_turns(2)
            eventually((files / "pid").exists)
            link.close_input()

    server = call("run", command="echo $$ >new; mv new pid; exec sleep 100", background=True)
    run = agent.run(turn(server), {"hold": True}, on_line=hang_up)
    assert run.ending.message == "the agent exited with status 143 without a result"
    assert [it["outcome"] for it in run.lines("response")] == ["completed", "interrupted"]
    assert not alive(int((files / "pid").read_text()))


def test_the_records_grow_in_line_with_the_conversation(agent):
    def size(turns):
        return (
            agent.run(*(write(f"f{n}", "x" * 200) for n in range(turns)), finish()).transcript.stat().st_size
        )

    none, some, twice = size(0), size(30), size(60)
    assert (twice - some) / (some - none) < 1.05


@each_api
def test_nonsense_from_the_model_neither_crashes_it_nor_leaves_the_worktree(agent, tmp_path, api):
    chance = random.Random(api)
    names = ["read", "write", "edit", "search", "run", "job", "plan", "ask", "", "é\ud800", "a b"]
    keys = [
        "path",
        "content",
        "old",
        "new",
        "pattern",
        "glob",
        "command",
        "id",
        "items",
        "questions",
        "offset",
    ]
    values = [
        "",
        ".",
        "..",
        "../escaped",
        "README",
        "README/x",
        "\0",
        "\udc80",
        "*",
        0,
        -1,
        2**70,
        0.5,
        [],
        [{}],
        {},
    ]

    def nonsense():
        name = chance.choice(names)
        wanted = {"write": keys[:2], "edit": ["path", "old", "new"], "read": keys[:1], "search": keys[4:6]}
        chosen = wanted.get(name) if chance.random() < 0.7 else None
        return call(name, **{key: chance.choice(values) for key in chosen or chance.sample(keys, 1)})

    script = [
        turn(*write(f"f{n}")["tools"], *(nonsense() for _ in range(30)), text="\ud800") for n in range(12)
    ]
    assert agent.run(*script, finish(), api=api, mode="restricted").ending.result == "Done."
    assert {it.name for it in tmp_path.iterdir()} == {"agent", "repo"}
