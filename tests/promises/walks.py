"""A seeded walk: draws a repository, then moves and faults, with an audit after each."""

import random

from tests.promises import actions, moves, oracles, person, remote_moves, workflows
from tests.promises.faults import AT_THE_FORGE, KINDS, Fault
from tests.promises.remote import FORGES
from tests.promises.repositories import TRAITS
from tests.promises.world import opened
from tests.support.steps import agent, lane, step

LENGTH = 20


def _machine_and_needs(world):
    actions.poke(world, world.create(workflows.machine(world.prompt("file"), world.prompt("append"))))
    first, last = (agent("work", world.prompt("file")) for _ in range(2))
    world.create(
        step("fan_out", "ordered", lanes=[lane("first", first), lane("last", last, needs=["first"])])
    )


def _metric_and_other_project(world):
    passes = [world.prompt("line"), world.prompt("file")]
    actions.fire(world, "replace", workflows.improving(passes, agent="builtin"), workflows.wait())
    lanes = workflows.for_each([world.prompt("append")], project=world.user.repository.path.name)
    world.create(lanes, project_id=world.other_project_id)


# The seeds that run by default begin so, with these traits. What a seed draws later can depend on timing.
_OPENINGS = {0: (_machine_and_needs, []), 1: (_metric_and_other_project, ["builtin"])}


def walk(directory, seed, length=LENGTH, remote=False):
    rng = random.Random(seed)
    traits = [name for name in TRAITS if name != "many_files" and rng.random() < 0.2]
    opening, needed = _OPENINGS.get(seed, (None, []))
    traits += [it for it in needed if it not in traits]
    traits += [rng.choice(sorted(FORGES))] * remote
    weights, kinds = (remote_moves.MOVES, KINDS | AT_THE_FORGE) if remote else (moves.MOVES, KINDS)
    fault_rate = rng.choice((0, 0.2, 0.5))
    with opened(
        directory, traits, f"--walks 1 --seed {seed} --moves {length}" + " --remote" * remote
    ) as world:
        if opening:
            opening(world)
        oracles.audit(world)
        made = 0
        while made < length:
            logged = len(world.log)
            world.fault = _fault(rng, kinds) if rng.random() < fault_rate else None
            rng.choices(list(weights), list(weights.values()))[0](world, rng)
            if len(world.log) > logged:
                made += 1
                world.fault = None
                person.recover(world)
                oracles.audit(world)
        person.merge_everything(world)
        return world.tasks


def features(tasks):
    """The kinds of automation that a walk's tasks have got as far as using."""
    runs = [run for task in tasks.values() for run in task["steps"]]
    samples = [run["output"] for run in runs if run["step_type"] == "measure" and run["output"]]
    used = {
        "machine": any(it.get("has_machine") for it in tasks.values()),
        "poke": any(run["result_summary"] == "poked" for run in runs),
        "kept pass": any(it["why"] == "better" for it in samples),
        "undone pass": any(not it["kept"] for it in samples),
        "for_each": any("lane_item" in it for it in tasks.values()),
        "needs": any(run["step_id"] == "__needs" for run in runs),
        "other project": any(it.get("lands_alone") for it in tasks.values()),
        "trigger": any("trigger" in it for it in tasks.values()),
        "built-in agent": any(run["agent"] == "builtin" for run in runs),
    }
    return [name for name, is_used in used.items() if is_used]


def _fault(rng, kinds):
    """The moments inside git are rare, so they are looked for from an early call on."""
    moment = rng.choice(sorted(kinds.keys() - {"deleting"}))
    last = 50 if moment in ("before", "after", "full") else 15
    return Fault(rng.randint(1, last), moment, rng.choice(kinds[moment]))
