"""The three APIs: what is sent, and how failing, broken, slow and cut-off replies are met."""

import copy
import json
import random
import re
import socket
import time
import urllib.error
import urllib.request
from contextlib import suppress

import pytest

from tests.support import mock_model
from tests.support.builtin import APIS, AT_ONCE, KEY, call, finish, turn
from vincent.builtin.documents import encoded
from vincent.builtin.providers import BY_API, errors
from vincent.builtin.providers.provider import Incoming
from vincent.model.assignment import Route
from vincent.model.message import Message
from vincent.model.reasons import Reason
from vincent.model.records import Usage

each_api = pytest.mark.parametrize("api", APIS)
MARK = call("run", command="echo ran >>ran")


def messages(body):
    return body.get("messages") or body["input"]


@each_api
def test_reasoning_goes_back_and_each_request_begins_with_the_one_before(agent, api):
    look = turn(call("read", path="README"), call("search"), thinking="Hmm, 😀.", text="First.\n\nSecond.")
    price = {"price": {"input": 10, "output": 100, "cache_read": 1}}
    run = agent.run(look, look | {"text": " "}, finish(), api=api, effort="high", config={"model": price})
    assert run.ending.result == "Done."
    first, second, third = map(agent.sent, range(3))
    for earlier, later in ((first, second), (second, third)):
        assert messages(later)[: len(messages(earlier))] == messages(earlier)
        assert later["tools"] == earlier["tools"]
    assert json.dumps(third, ensure_ascii=False).count("Hmm, 😀.") == 2
    assert "maxLength" not in agent.model.turns[0]  # llama.cpp cannot make a grammar of some limits.
    assert '"high"' in agent.model.turns[0]
    assert [it["text"] for it in run.shown("agent.output")][:2] == ["First.\n\n", "Second."]
    written = 600 if api == "anthropic" else 0
    assert run.conversation.used == Usage(300, 60, 3000, written, (3000 + 6000 + 3000 + written * 10) / 1e6)


@each_api
def test_passing_failures_are_retried_and_run_no_part_of_a_call(agent, files, api):
    error = {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}
    failures = [
        {"status": 529, "body": error},
        {"status": 429, "body": {"error": {"message": "Slow down"}}},
        turn(MARK, events=lambda events: events[: -2 if api == "chat" else -1]),
        turn(MARK, events=lambda events: [*events[:2], 'data: {"ty'], drop=True),
        turn(MARK, events=lambda events: [*events[:2], "data: {broken\n\n", *events[2:]]),
        turn(MARK, events=lambda events: [*events[:2], error]),
        turn(MARK, events=lambda events: events[:2], stall=True),
    ]
    script = [it | {"headers": AT_ONCE} for it in failures]
    run = agent.run(*script, finish(), api=api, config={"provider": {"timeout": "1s"}})
    assert run.ending.result == "Done."
    assert not (files / "ran").exists()
    assert len(set(agent.model.turns)) == 1
    assert [it["attempt"] for _, it in run.events("provider.retry")] == [1, 2, 3, 4, 5, 6, 7]
    assert [it["outcome"] for it in run.lines("response")] == ["failed"] * 7 + ["completed"]
    assert run.lines("response")[6]["error"] == "it sent nothing for 1s"
    assert run.names("model.") == ["model.call", *["model.attempt"] * 8]
    assert run.conversation.used.input_tokens == (600 if api == "anthropic" else 100)


@each_api
def test_a_reply_that_reached_its_cap_runs_none_of_its_calls(agent, files, api):
    cut = turn(MARK, {"name": "write", "raw": '{"path": "ran", "con'}, stop="length", thinking="So")
    run = agent.run(cut, finish(), api=api)
    assert run.results == ["Finished."]
    assert not (files / "ran").exists()
    assert "none of its calls ran" in agent.model.turns[1]
    assert agent.run(turn(MARK), api=api, config={"model": {"max_output": 20}}).results == []
    assert "refused to answer" in agent.run({"text": "No", "stop": "refusal"}, api=api).ending.message


@each_api
def test_a_call_that_is_delivered_twice_counts_once(api):
    def calls(*ids):
        _, events = getattr(mock_model, api)(turn(*[MARK] * len(ids)), {"messages": []}, 1)
        given = iter(ids)
        own = dict.fromkeys(re.findall(r"(?:toolu|call)_\w*\d\w*", text := json.dumps(events)))
        for it in own:
            text = text.replace(it, next(given))
        incoming = read(api, json.loads(text))
        assert json.dumps(incoming.native).count("echo ran") == len(incoming.calls)
        return len(incoming.calls)

    assert calls("a", "a") == 1
    assert calls("a", "b") == 2
    assert calls("", "") == 2


def test_an_item_of_a_response_that_is_delivered_twice_counts_once():
    _, events = mock_model.responses(turn(MARK, text="Hi", thinking="Hm"), {"messages": []}, 1)
    twice = read("responses", [it for it in events for _ in range(2)])
    assert twice.native == read("responses", events).native
    assert (twice.text, len(twice.calls)) == ("Hi", 1)


@each_api
def test_a_stream_that_is_oddly_framed_is_read_the_same(agent, api):
    def reframed(events):
        lines = (
            "\r\n".join(f"data:{line}" for line in json.dumps(it, indent=1).split("\n")) for it in events
        )
        return [f': hello\r\n\r\ndata: {{"type": "new"}}\r\n\r\n{it}\r\n\r\n' for it in lines]

    assert agent.run(finish("é") | {"events": reframed}, api=api).ending.result == "é"


def test_what_cannot_pass_ends_the_attempt_at_once_with_what_to_set(agent):
    def ending(step):
        before = len(agent.model.turns)
        run = agent.run(step)
        assert len(agent.model.turns) == before + 1
        assert run.names("provider.") == ["provider.request", "provider.fatal"]
        return run.ending

    missing = ending({"status": 404, "body": {"error": {"message": "no such model"}}})
    assert missing.failure is Reason.AGENT_UNAVAILABLE
    assert "does not serve the model 'm' (HTTP 404: no such model). Check --model" in missing.message
    assert "no credit" in ending({"status": 429, "body": {"error": {"code": "insufficient_quota"}}}).message
    assert ending({"status": 400, "body": {"error": "bad"}}).message == "mock failed: HTTP 400: bad"
    assert ending({"status": 500, "headers": {"x-should-retry": "false"}}).failure is Reason.AGENT_ERROR
    assert "no credit" in ending({"status": 200, "body": {"error": {"code": 402, "message": "pay"}}}).message
    assert ending({"text": "x" * 2_200_000}).message == "mock failed: the reply is too large"
    assert "base_url in config.yaml, which usually ends in /v1" in ending({"status": 404}).message
    assert "base_url" in ending({"status": 307, "headers": {"Location": agent.model.url}}).message


def test_retries_end_and_a_long_stated_delay_gives_up_the_slot(agent):
    assert "mock failed 8 times: HTTP 503" in agent.run({"status": 503, "headers": AT_ONCE}).ending.message
    ending = agent.run({"status": 429, "headers": {"Retry-After": "3600"}}).ending
    assert ending.failure is Reason.USAGE_LIMIT
    assert ending.resets_at == pytest.approx(time.time() + 3600, abs=100)


def test_a_missing_or_wrong_key_and_a_server_that_is_not_there(agent):
    for key, said in (
        (f"{KEY}x", "mock refused the key in MOCK_KEY"),
        ("", "MOCK_KEY is not set"),
        ("a\nb", "has char"),
    ):
        agent.env["MOCK_KEY"] = key
        run = agent.run(finish())
        assert run.ending.failure is Reason.AGENT_UNAUTHENTICATED
        assert said in run.ending.message
        assert "agents.builtin.env" in run.ending.message
        assert KEY not in run.transcript.read_text()  # The server repeats a wrong key.
    assert "providers.mock.key_env" in agent.run(config={"provider": {"key_env": ""}}).ending.message
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unheard.getsockname()[1]}"
        run = agent.run(config={"provider": {"base_url": url, "key_env": ""}})
    assert run.ending.failure is Reason.AGENT_UNAVAILABLE
    assert "Start the server, or correct providers.mock.base_url" in run.ending.message
    assert len(run.lines("request")) == 1


@pytest.mark.parametrize(
    ("status", "error", "kind"),
    [
        (400, {"message": "prompt is too long: 201000 tokens > 200000 maximum"}, "overflow"),
        (400, {"code": "context_length_exceeded"}, "overflow"),
        (400, {"message": "This model's maximum context length is 4096 tokens"}, "overflow"),
        (400, {"type": "exceed_context_size_error", "n_ctx": 4096}, "overflow"),
        (400, {"message": "The input token count (9) exceeds the maximum number"}, "overflow"),
        (400, {"message": "Your credit balance is too low"}, "quota"),
        (
            429,
            {"type": "rate_limit_error", "details": {"error_code": "enforced_spend_limit_reached"}},
            "quota",
        ),
        (402, "pay", "quota"),
        (400, {"message": "API key not valid. Please pass a valid API key."}, "auth"),
        (400, {"code": "model_not_found"}, "no_model"),
        (404, {"type": "not_found_error", "message": "model: x"}, "no_model"),
        (404, {"type": "not_found_error", "message": "File Not Found"}, "no_api"),
        (400, {"message": "gemma:2b does not support tools"}, "no_tools"),
        (0, {"code": 502, "message": "upstream"}, "retry"),
        (0, {"code": 401, "message": "who?"}, "auth"),
        (0, {"type": "api_error"}, "retry"),
        (0, {"type": "invalid_request_error"}, "refused"),
        (422, {"message": "no"}, "refused"),
    ],
)
def test_an_error_is_judged_by_its_body_and_then_its_status(status, error, kind):
    assert errors.reported(Message({"error": error}), status).kind == kind
    assert errors.reported(Message([{"error": error}]), status).kind == kind


def read(api, events):
    incoming = Incoming(lambda *_: None)
    BY_API[api](Route(provider="p", model="m", api=api, base_url=""), "").read(map(Message, events), incoming)
    return incoming


def test_the_habits_of_servers_that_copy_chat_completions():
    def part(name=None, arguments=None, **keys):
        call = {"function": {"name": name, "arguments": arguments}, **keys}
        return {"choices": [{"delta": {"tool_calls": [call]}}]}

    incoming = read(
        "chat",
        [
            {"choices": [{"delta": {"reasoning": "Hm", "reasoning_details": [{"data": "x"}]}}]},
            part("read", '{"path":', id="a", index=0, extra_content={"google": "signed"}),
            part(None, '"x"}', index=0),
            part("search", {"pattern": "y"}, id="b", index=0),
            part("plan", ""),
            part("ask", "{", index=1),
            part(None, "}", id="late", index=1),
            part("job", "{}", id="a", index=2),
            part(None, "{}", id="nameless", index=3),
            {"choices": [{"finish_reason": "stop"}], "usage": {"prompt_tokens": "7", "cost": 0.5}},
        ],
    )
    assert [(it.name, it.input()) for it in incoming.calls] == [
        ("read", {"path": "x"}),
        ("search", {"pattern": "y"}),
        *((name, {}) for name in ("plan", "ask", "job")),
    ]
    assert len({it.id for it in incoming.calls} - {""}) == 5
    assert incoming.calls[3].id == "late"
    [message] = incoming.native
    assert message["tool_calls"][0]["extra_content"] == {"google": "signed"}
    assert (message["reasoning"], message["reasoning_details"]) == ("Hm", [{"data": "x"}])
    assert incoming.usage == Usage(7, cost_usd=0.5)
    assert incoming.end == "whole"


@each_api
def test_no_damage_to_a_stream_crashes_its_reader(api):
    step = turn(call("read", path="x"), call("plan"), text="Hi", thinking="Hm")
    _, whole = getattr(mock_model, api)(step, {"messages": []}, 1)
    chance, junk = random.Random(3), [None, 1, -1, 1e300, True, "", "x", "\ud800", [], [[]], {}, {"type": []}]

    def places(value):
        for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
            yield value, key
            yield from places(value[key])

    ends = set()
    for _ in range(500):
        events = json.loads(json.dumps(whole))
        for holder, key in chance.sample(list(places(events)), 5):
            holder[key] = copy.deepcopy(chance.choice(junk))
        with suppress(errors.ProviderError):
            incoming = read(api, events)
            assert encoded([incoming.native, incoming.body])
            assert all(it.id and it.name and it.arguments_to_replay() for it in incoming.calls)
            ends.add(incoming.end)
    assert "whole" in ends


@each_api
def test_the_scripted_model_refuses_changed_reasoning_and_an_unanswered_call(agent, api):
    agent.run(turn(call("search"), thinking="Hmm"), finish(), api=api)
    path = {"anthropic": "messages", "responses": "responses", "chat": "chat/completions"}[api]

    def status(text):
        headers = {"x-api-key": KEY, "anthropic-version": "2023-06-01"}
        request = urllib.request.Request(f"{agent.model.url}/v1/{path}", text.encode(), headers)
        try:
            return urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request).status
        except urllib.error.HTTPError as error:
            return error.code

    sent, unanswered = agent.model.turns[-1], agent.sent()
    messages(unanswered).pop()
    assert [status(it) for it in (sent, sent.replace("Hmm", "Hm"), json.dumps(unanswered))] == [200, 400, 400]
    agent.model.refusals.clear()
