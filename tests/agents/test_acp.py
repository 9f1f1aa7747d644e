import pytest

from tests.agents.replay import Replay, capture
from vincent.agents import acp_replies
from vincent.agents.adapters import BY_PROTOCOL
from vincent.model.errors import ReasonedError
from vincent.model.message import Message
from vincent.model.permissions import PermissionMode
from vincent.model.questions import Answer
from vincent.model.records import Usage

OPTIONS = [
    {"optionId": kind, "name": kind, "kind": kind} for kind in ("allow_always", "allow_once", "reject_once")
]


def reply(replay, **outcome):
    return replay.hear({"id": replay.sent[-1]["id"], **outcome})


def permission(kind, path=None, options=OPTIONS):
    call = {"kind": kind, "title": "A call", "locations": [{"path": path}] if path else []}
    return {"id": 1, "method": "session/request_permission", "params": {"toolCall": call, "options": options}}


def chosen(replay):
    outcome = replay.sent[-1]["result"]["outcome"]
    return outcome.get("optionId", outcome["outcome"])


def test_an_agent_that_cannot_be_made_to_ask_offers_only_full_auto():
    assert BY_PROTOCOL["acp"].modes == {"full-auto"}


@pytest.mark.parametrize(
    ("mode", "kind", "path", "decision"),
    [
        ("full-auto", "execute", None, "allow_once"),
        ("restricted", "edit", "src/a.py", "allow_once"),
        ("restricted", "fetch", None, "allow_once"),
        ("restricted", "edit", "../a.py", "asks"),
        ("restricted", "edit", "out/a.py", "asks"),
        ("restricted", "edit", ".git", "asks"),
        ("restricted", "edit", None, "asks"),
        ("restricted", "execute", ".", "asks"),
        ("read-only", "read", "a.py", "allow_once"),
        ("read-only", "edit", "a.py", "reject_once"),
        ("read-only", "fetch", None, "reject_once"),
    ],
)
def test_the_mode_decides_what_it_can_and_asks_about_the_rest(mode, kind, path, decision, tmp_path):
    (tmp_path / "out").symlink_to(tmp_path.parent)
    replay = Replay("gemini", tmp_path, mode=PermissionMode(mode), allowed_tools=("fetch",))
    replay.hear(permission(kind, path))
    assert ("asks" if replay.asked else chosen(replay)) == decision


@pytest.mark.parametrize(
    ("answer", "options", "decision"),
    [
        (Answer(allow=True), OPTIONS, "allow_once"),
        (Answer(allow=False), OPTIONS, "reject_once"),
        (None, OPTIONS, "reject_once"),
        (Answer(allow=True), OPTIONS[:1], "cancelled"),
    ],
)
def test_a_person_allows_one_call_and_never_all_later_ones(answer, options, decision, tmp_path):
    replay = Replay("gemini", tmp_path, mode=PermissionMode.RESTRICTED).hear(
        permission("execute", options=options)
    )
    replay.answer(answer)
    assert chosen(replay) == decision


@pytest.mark.parametrize(("text", "decision"), [("Blue", "1"), ("Teal", "cancelled")])
def test_a_choice_between_equal_options_is_a_question(text, decision, tmp_path):
    replay = Replay("acp", tmp_path)
    [question] = replay.hear_until_asked(capture("agent6-acp-question")).questions
    assert (question.text, question.options) == ("Which colour?", ("Red", "Blue"))
    replay.answer(Answer(answers={question.text: text}))
    assert chosen(replay) == decision


def test_a_permission_request_with_no_options_fails_the_attempt(tmp_path):
    with pytest.raises(ReasonedError, match="cannot understand"):
        Replay("acp", tmp_path).hear(permission("edit", options=[]))


def test_an_unknown_method_is_refused_even_when_its_id_is_one_of_ours(tmp_path):
    replay = Replay("acp", tmp_path).hear({"id": 1, "method": "fs/read_text_file"})
    assert (replay.sent[-1]["id"], replay.sent[-1]["error"]["code"]) == (1, -32601)


@pytest.mark.parametrize(
    ("name", "method", "key"),
    [
        ("opencode-acp-edit", "session/set_config_option", "value"),
        ("gemini-acp-edit", "session/set_model", "modelId"),
    ],
)
def test_the_model_is_chosen_in_the_way_that_the_agent_offers(name, method, key, tmp_path):
    replay = Replay("acp", tmp_path, model="big").hear(*capture(name)[:2])
    assert (replay.sent[-1]["method"], replay.sent[-1]["params"][key]) == (method, "big")
    assert "does not take 'big': Unknown" in reply(replay, error={"message": "Unknown"}).end().message


def test_the_effort_is_chosen_among_those_of_the_chosen_model(tmp_path):
    replay = Replay("acp", tmp_path, model="big", effort="high").hear(*capture("opencode-acp-edit")[:2])
    reply(replay, result={"configOptions": [{"id": "effort", "category": "thought_level"}]})
    assert replay.sent[-1]["params"].items() >= {"configId": "effort", "value": "high"}.items()
    assert reply(replay, result={}).sent[-1]["method"] == "session/prompt"


@pytest.mark.parametrize(
    ("name", "method"), [("opencode-acp-edit", "session/resume"), ("gemini-acp-edit", "session/load")]
)
def test_a_reopened_session_does_not_take_its_history_for_the_result(name, method, tmp_path):
    replay = Replay("acp", tmp_path, resume="s1").hear(capture(name)[0])
    assert (replay.sent[-1]["method"], replay.sent[-1]["params"]["sessionId"]) == (method, "s1")
    history = {"sessionUpdate": "agent_message_chunk", "content": {"text": "Earlier."}}
    reply(replay.hear({"method": "session/update", "params": {"update": history}}), result={})
    ending = reply(replay, result={"stopReason": "end_turn"}).end()
    assert (ending.failure, ending.result, replay.conversation.id) == (None, "", "s1")


@pytest.mark.parametrize(
    ("code", "failure", "lost"), [(-32603, "agent_error", True), (-32000, "agent_unauthenticated", False)]
)
def test_a_session_that_will_not_open_is_lost_unless_the_login_is_at_fault(code, failure, lost, tmp_path):
    replay = Replay("acp", tmp_path, resume="s1").hear(capture("gemini-acp-edit")[0])
    ending = reply(replay, error={"code": code, "message": "No"}).end()
    assert (ending.failure, ending.conversation_lost) == (failure, lost)


def test_an_agent_that_cannot_reopen_sessions_leaves_none_to_resume(tmp_path):
    fresh = reply(reply(Replay("acp", tmp_path), result={}), result={"sessionId": "s1"})
    assert (fresh.sent[-1]["method"], fresh.conversation.id) == ("session/prompt", None)
    assert reply(Replay("acp", tmp_path, resume="s1"), result={}).end().conversation_lost


@pytest.mark.parametrize(
    ("counts", "used"),
    [
        ({"totalTokens": 1150}, Usage(600, 150, 400)),
        ({"totalTokens": 1120}, Usage(600, 120, 400)),
        ({"totalTokens": 1550}, Usage(1000, 150, 400)),
        ({"totalTokens": 1520}, Usage(1000, 120, 400)),
        ({}, Usage(1000, 150, 400)),
    ],
)
def test_the_total_shows_whether_the_cache_and_thoughts_are_counted_apart(counts, used):
    parts = {"inputTokens": 1000, "outputTokens": 120, "thoughtTokens": 30, "cachedReadTokens": 400}
    assert acp_replies.usage(Message(parts | counts)) == used


@pytest.mark.parametrize(
    "data", ["No route", {"message": "No route"}, {"details": "No route"}, {"error": {"message": "No route"}}]
)
def test_the_cause_of_an_error_is_found_in_its_data(data):
    assert acp_replies.error_text(Message({"message": "Failed", "data": data})) == "Failed: No route"


def signed_out(folder, hello):
    return reply(
        Replay("acp", folder).hear({"id": 1, "result": hello}), error={"code": -32000, "message": "No"}
    )


@pytest.mark.parametrize(
    "hello",
    [capture("gemini-acp-edit")[0]["result"], {"authMethods": [{"id": "key", "type": "terminal"}]}],
    ids=["gemini", "terminal"],
)
def test_no_method_is_tried_that_would_replace_a_login_or_need_a_terminal(hello, tmp_path):
    replay = signed_out(tmp_path, hello)
    assert replay.sent[-1]["method"] == "session/new"
    assert replay.end().failure == "agent_unauthenticated"


def test_a_sign_in_that_waits_for_a_person_is_given_up(tmp_path, monkeypatch):
    monkeypatch.setattr("vincent.agents.adapters.acp._SIGN_IN_SECONDS", 0)
    replay = signed_out(tmp_path, {"authMethods": [{"id": "browser"}]})
    replay.conversation.poll()
    assert replay.conversation.concluded
    assert replay.end().failure == "agent_unauthenticated"
    assert "'browser' did not finish" in replay.end().message


def test_a_cancel_withdraws_open_requests_and_allows_no_later_one(tmp_path):
    replay = Replay("gemini", tmp_path, mode=PermissionMode.RESTRICTED)
    assert not Replay("acp", tmp_path).conversation.cancel()
    replay.hear(*capture("gemini-acp-edit")[:2], permission("execute"))
    assert replay.conversation.cancel()
    assert replay.sent[-2]["method"] == "session/cancel"
    assert chosen(replay) == "cancelled"
    assert chosen(replay.hear(permission("edit", "a.py"))) == "cancelled"


def test_gemini_s_thoughts_are_in_neither_its_output_nor_its_total(tmp_path):
    lines = capture("gemini-acp-edit", replacing={'"totalTokens"': '"thoughtTokens":40,"totalTokens"'})
    assert Replay("gemini", tmp_path).hear(*lines).conversation.used == Usage(300, 100, 3000)
