"""The workflows that walks and sweeps run. Each builder takes the prompts of its agents."""

from tests.promises import edits
from tests.promises.agents import AGENTS
from tests.support.steps import agent, command, gate, lane, step

METHODS = ("squash", "squash", "merge", "ff_only")
MEASURED = "src/"  # A metric is the number of files here. Its command also leaves a file, which must go.
_METRIC = {"run": f"touch measured; ls {MEASURED} | wc -l", "goal": "max"}
# Only a poke ends the first two. The others end by themselves, and the last one fails.
_WAITS = (
    {"poke": True},
    {"poll": "false", "every": "1h"},
    {"for": "20ms"},
    {"poll": "true"},
    {"poke": True, "timeout": "20ms"},
)
IGNORED = "notes.ignored"
WRITE_IGNORED = command("jot", f"echo notes >{IGNORED}")


def wait(step_id="rest", **keys):
    return step("wait", step_id, **keys or _WAITS[0])


def machine(first, more, rest=_WAITS[0], on_conflict=None, method="squash", on_failure=None):
    """Lands one edit, waits, and lands another through the same state.

    `on_conflict` is the state after a failed merge, and `on_failure` the one after a failed first agent.
    """

    def edges(succeeded, failed=None):
        return {"succeeded": succeeded} | ({"failed": failed} if failed else {})

    states = [
        agent("work", first, next=edges("land", on_failure)),
        step("merge", "land", method=method, next=edges("rest", on_conflict)),
        wait(**rest) | {"next": edges("route", "route")},
        step("branch", "route", when=[{"if": "steps.more is defined", "goto": "over"}], else_="more"),
        agent("more", more, next=edges("land")),
        step("end", "over"),
    ]
    if on_conflict == "mend":
        states.append(agent("mend", "Mend the merge.", next=edges("reland")))
        states.append(step("merge", "reland", method=method, next=edges("rest")))
    return step("machine", "tend", initial="work", states=states)


def improving(prompts, *after_each, **keys):
    """A loop with a metric, and a pass for each prompt."""
    chosen = "".join(f"{{% if loop.index == {at} %}}{it}{{% endif %}}" for at, it in enumerate(prompts, 1))
    body = [agent("try", chosen, **keys), *after_each]
    return step("loop", "improve", count=len(prompts), metric=_METRIC, steps=body)


def for_each(prompts, *later, **keys):
    part = lane("part", agent("work", "{{ lane.item }}"), *later, **keys)
    return step("fan_out", "each", for_each=prompts, lane=part)


def draw_prompt(world, rng, alone=False, kinds=None):
    usual = [*edits.HARMLESS, *edits.HARMLESS, "append", "append", *edits.SUSPECT]
    kind = rng.choice(kinds or usual + ["secret"] * 3 * ("filter" in world.traits))
    name = rng.choice(["plain"] * 4 + [name for name, it in AGENTS.items() if alone or not it.alone])
    return world.prompt("file" if AGENTS[name].alone else kind, name)


def draw(world, rng, stacked=False, lands=True):
    """A task's steps. Unless it `lands`, none of them merges."""
    shapes = [_one, _one, _two, _gate, _lanes, _needs, _for_each, _wait, _metric, _metric]
    shape = rng.choice(shapes + [_machine] * 3 * lands)
    if shape is _machine:
        return _machine(world, rng)
    first = agent("first", draw_prompt(world, rng, alone=shape is _one and not stacked))
    if "builtin" in world.traits and rng.random() < 0.7:
        first["agent"] = "builtin"
    landing = step("merge", "land", method=rng.choice(METHODS), on_failure=rng.choice(("block", "agent")))
    return [first, *shape(world, rng)] + [landing] * (rng.random() < 0.3 and lands)


def draw_for_a_trigger(world, rng):
    """Some have nothing to land, and some make a file that only archiving would delete."""
    if rng.random() < 0.25:
        return [wait()]
    drawn = [WRITE_IGNORED] * (rng.random() < 0.2) + draw(world, rng)
    lands = drawn[-1]["type"] not in ("merge", "machine") and rng.random() < 0.6
    return drawn + [step("merge", "land")] * lands


def draw_for_another_project(world, rng):
    """A fan-out whose lanes are in the world's project. Each lands by itself, or is left to a person."""
    there = {"project": world.user.repository.path.name}
    later = [gate()] * (rng.random() < 0.3) + [step("merge", "land")] * (rng.random() < 0.7)
    prompts = [draw_prompt(world, rng) for _ in range(2)]
    if rng.random() < 0.5:
        return for_each(prompts, *later, **there)
    lower = lane("lower", agent("work", prompts[0]), *later, **there)
    upper = lane("upper", agent("work", prompts[1]), *later, needs=["lower"], **there)
    return step("fan_out", "stacked", lanes=[lower, upper])


def _one(world, rng):
    return []


def _two(world, rng):
    return [step("commit", "save")] * rng.randint(0, 1) + [agent("second", draw_prompt(world, rng))]


def _gate(world, rng):
    return [gate()]


def _wait(world, rng):
    return [wait(**rng.choice(_WAITS[:2] + _WAITS[:-1])), *_two(world, rng)]


def _lanes(world, rng):
    lanes = [lane(name, agent("work", draw_prompt(world, rng))) for name in ("left", "right")]
    return [step("fan_out", "both", lanes=lanes)]


def _needs(world, rng):
    left, right, last = (agent("work", draw_prompt(world, rng)) for _ in range(3))
    held = rng.choice(([], [gate()], [wait()]))
    needs = rng.choice((["left"], ["left", "right"]))
    lanes = [lane("last", last, needs=needs), lane("left", left, *held), lane("right", right)]
    return [step("fan_out", "ordered", lanes=lanes)]


def _for_each(world, rng):
    return [for_each([draw_prompt(world, rng) for _ in range(rng.randint(1, 3))])]


def _metric(world, rng):
    kinds = ("file", "file", "untidy", "large", "line", "append", "delete", "broken")
    prompts = [draw_prompt(world, rng, kinds=kinds) for _ in range(rng.randint(2, 3))]
    check = rng.choice(({}, {"check": edits.CHECK}))
    return [improving(prompts, *[wait()] * (rng.random() < 0.5), **check)]


def _machine(world, rng):
    kinds = rng.choice((None, ("append",)))
    drawn = machine(
        draw_prompt(world, rng, kinds=kinds),
        draw_prompt(world, rng, kinds=kinds),
        rest=rng.choice(_WAITS[:2] + _WAITS),
        on_conflict=rng.choice((None, "mend", "mend", "rest")),
        method=rng.choice(METHODS),
        on_failure=rng.choice((None, "rest")),
    )
    return [drawn]
