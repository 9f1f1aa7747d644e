"""No line, however mangled, makes an adapter crash."""

import json
import random
from contextlib import suppress
from datetime import datetime

import pytest

from tests.agents.cursor_lines import LINES
from tests.agents.replay import CAPTURES, Replay, capture, protocol_of
from vincent.agents.records import normalized
from vincent.model.errors import ReasonedError
from vincent.model.message import Message
from vincent.model.permissions import PermissionMode
from vincent.model.questions import Answer

ODD = [
    None,
    True,
    0,
    -1,
    1.5,
    2**52,
    10**400,
    "",
    "\0",
    "\ud800",
    "../..",
    "x" * 5000,
    [],
    [None],
    [[{}]],
    {},
    {"": 1},
]
ANSWERS = [None, Answer(allow=True), Answer(allow=False), Answer(answers={"Which colour?": "Blue"})]


def mangled(value, rng, rate):
    if rng.random() < rate:
        return rng.choice(ODD)
    if isinstance(value, dict):
        return {key: mangled(it, rng, rate) for key, it in value.items() if rng.random() > rate}
    return [mangled(it, rng, rate) for it in value] if isinstance(value, list) else value


def encoded(line, rng):
    data = json.dumps(line).encode()
    return (
        data[: rng.randrange(len(data))] + rng.randbytes(4).replace(b"\n", b"")
        if rng.random() < 0.05
        else data
    )


@pytest.mark.parametrize("protocol", ["claude", "codex", "cursor", "agent6", "gemini", "opencode", "acp"])
def test_mangled_lines_never_crash_an_adapter(protocol, tmp_path):
    rng = random.Random(protocol)
    names = sorted(path.stem for path in CAPTURES.glob("*.jsonl"))
    runs = [capture(name) for name in names if protocol_of(name) == protocol] or [LINES]
    for _ in range(150):
        rate, lines = rng.choice([0.02, 0.1, 0.3]), list(rng.choice(runs))
        if rng.random() < 0.2:
            lines = rng.choices(lines, k=len(lines))
        records = [encoded(mangled(line, rng, rate), rng) for line in lines]
        replay = Replay(
            protocol, tmp_path, mode=rng.choice(list(PermissionMode)), resume=rng.choice([None, "s"])
        )
        for message in filter(None, map(Message.parse, records)):
            with suppress(ReasonedError):
                replay.hear(message.value)
            if replay.asked:
                assert b"\0" not in replay.asked.pop().summary.encode()
                replay.answer(rng.choice(ANSWERS))
        ending, conversation = replay.end(rng.choice([0, 1, 2, -1])), replay.conversation
        assert bool(ending.failure) == bool(ending.message)
        assert ending.failure or conversation.answered
        assert b"\0" not in f"{ending.result}{ending.message}{conversation.id}".encode()
        assert datetime.fromtimestamp(ending.resets_at or 0)
        shown = normalized(b"".join(record + b"\n" for record in records), protocol).split(b"\n")[:-1]
        assert len(shown) >= len(records)
        assert all(json.loads(line)["type"].startswith("agent.") for line in shown)


@pytest.mark.parametrize(
    "line", [b"", b"[]", b'"text"', b'{"a": NaN}', b"\xff", b'{"a":' * 100_000, b"9" * 5000], ids=len
)
def test_only_a_json_object_is_a_message(line):
    assert Message.parse(line) is None
