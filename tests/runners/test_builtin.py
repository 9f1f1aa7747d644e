"""The built-in agent under real bubblewrap, where it can write nothing of vincent's."""

import pytest

from tests.support import builtin
from tests.support.builtin import call, finish, turn
from tests.support.mock_model import MockModel
from tests.support.steps import agent

pytestmark = pytest.mark.runners


def test_it_works_is_recorded_and_resumes_inside_the_sandbox(built):
    built.configure(runners={"online": {"type": "sandbox"}, "jail": {"type": "sandbox", "network": False}})
    outside = built.repository.path / "outside"
    with MockModel() as model:
        builtin.install(built, model)
        calls = call("write", path=str(outside), content=""), call("write", path="made", content="hello\n")
        model.script = [turn(*calls, call("search", pattern="hello", path="made")), finish()]
        task = built.start().run(agent("work", "Begin", check="grep hello made"), runner="online")
        assert built.after(task, "follow_up", prompt="Go on")["state"] == "done"
        assert all(
            it in model.turns[-1] for it in ("Begin", "Read-only file system", "made:1:hello", "Go on")
        )
        assert not outside.exists()
        assert len(built.get("/tasks/1/requests")) == 3
        cut_off = built.run(agent("work", "Begin"), runner="jail")
        assert cut_off["block_reason"] == "agent_unavailable"
        assert "sandbox" in cut_off["block_message"]
