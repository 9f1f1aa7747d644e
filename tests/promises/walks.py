"""A seeded walk: draws a repository, then moves and faults, with an audit after each."""

import random

from tests.promises import moves, oracles, person, remote_moves
from tests.promises.faults import AT_THE_FORGE, KINDS, Fault
from tests.promises.remote import FORGES
from tests.promises.repositories import TRAITS
from tests.promises.world import opened

LENGTH = 20


def walk(directory, seed, length=LENGTH, remote=False):
    rng = random.Random(seed)
    traits = [name for name in TRAITS if name != "many_files" and rng.random() < 0.2]
    traits += [rng.choice(sorted(FORGES))] * remote
    weights, kinds = (remote_moves.MOVES, KINDS | AT_THE_FORGE) if remote else (moves.MOVES, KINDS)
    fault_rate = rng.choice((0, 0.2, 0.5))
    with opened(
        directory, traits, f"--walks 1 --seed {seed} --moves {length}" + " --remote" * remote
    ) as world:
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
