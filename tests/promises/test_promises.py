"""A few walks, and one fault in each of a few sweeps. `./build.sh soak` runs the rest."""

import random

import pytest

from tests.promises import actions, oracles, sweeps
from tests.promises.faults import Fault
from tests.promises.walks import features, walk
from tests.promises.world import opened
from tests.support.steps import agent


@pytest.mark.parametrize(
    ("seed", "used"),
    [
        (0, {"machine", "poke", "needs"}),
        (1, {"trigger", "kept pass", "undone pass", "built-in agent", "for_each", "other project"}),
    ],
)
def test_a_random_walk_keeps_the_promises(tmp_path, seed, used):
    assert used <= set(features(walk(tmp_path / "site", seed, length=7)))


def test_a_commit_to_the_remote_just_before_a_push_keeps_the_promises(tmp_path):
    sweeps.survey(tmp_path / "survey", "push")
    (call,) = (it for it in tmp_path.glob("survey/home/faults/call-*") if "push" in it.read_text().split())
    sweeps.play(tmp_path / "struck", "push", Fault(int(call.name.removeprefix("call-")), "before", "commit"))


def test_a_change_that_git_takes_for_none_lands(tmp_path):
    """No walk draws this edit, since an agent's own `git stash` or `git commit` would lose it."""
    with opened(tmp_path / "site", (), "") as world:
        actions.merge(world, task_id := world.create(agent("first", world.prompt("backdated"))))
        assert world.tasks[task_id]["outcome"] == "merged"
        oracles.audit(world)


def test_a_kill_while_a_pull_request_is_tended_keeps_the_promises(tmp_path):
    sweeps.play(tmp_path / "site", "tend", Fault(6, "request", "kill"))


@pytest.mark.parametrize("scene", ["merge", "join", "undo", "archive", "sync"])
def test_a_fault_in_an_operation_keeps_the_promises(tmp_path, scene):
    faults = sweeps.survey(tmp_path / "survey", scene)
    inside = [it for it in faults if it.moment in ("writing", "torn", "filling", "deleting")]
    sweeps.play(tmp_path / "struck", scene, random.Random(scene).choice(inside or faults))
