"""The edges of a machine: where each ending of a state leads, and what can be wrong with them."""

from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter

from vincent.model.report import KeyPath, Report
from vincent.model.text import suggestion
from vincent.workflow.schema import BranchStep, EndStep, MachineStep, Step

_ENDINGS = {
    "manual": ("approved", "rejected", "skipped"),
    "condition": ("succeeded", "stopped", "skipped"),
    "notify": ("succeeded", "skipped"),
}
_USUAL_ENDINGS = ("succeeded", "failed", "skipped")
_INSTANT = ("branch", "condition", "notify")


def endings(state: Step) -> tuple[str, ...]:
    """How a state can end. The first is the usual way."""
    return _ENDINGS.get(state.kind, _USUAL_ENDINGS)


def edge(state: Step, ending: str, *, moves_on: bool = False) -> str | None:
    """The state that this ending leads to, if any.

    A step that `moves_on` outside a machine, as a skipped one does, takes the usual edge if it has no other.
    """
    written = dict(edges(state))
    return written.get(ending) or (written.get(endings(state)[0]) if moves_on else None)


def edges(state: Step) -> list[tuple[str, str]]:
    """Each edge that is written, as its label and the state that it leads to."""
    return [(label, target) for label, _, target in _edges(state)]


def _edges(state: Step) -> Iterator[tuple[str, KeyPath, str]]:
    """Each edge's label, the key that holds it, and its target."""
    if isinstance(state, BranchStep):
        yield from ((f"if {case.if_}", (*case.at, "goto"), case.goto) for case in state.when)
        yield "else", (*state.at, "else"), state.else_
    elif isinstance(state.next, str):
        yield endings(state)[0], (*state.at, "next"), state.next
    else:
        yield from ((it, (*state.at, "next", it), target) for it, target in (state.next or {}).items())


def state_of(machine: MachineStep, state_id: str) -> Step:
    return next(it for it in machine.states if it.id == state_id)


def check_edges(machine: MachineStep, report: Report) -> None:
    """Reports bad edges, states that nothing leads to, and cycles that would spin."""
    states, known_errors = {it.id: it for it in machine.states}, len(report.errors)
    named = [((*machine.at, "initial"), machine.initial)]
    for state in machine.states:
        _check_next(state, report)
        named += [(at, target) for _, at, target in _edges(state)]
    for at, target in named:
        if target and target not in states:
            hint = suggestion(target, states) or f"; to finish there, add {{id: {target}, type: end}}"
            report.error(at, f"there is no state {target!r}{hint}")
    unread = any(at[: len(machine.at)] == machine.at for at in report.unread)
    if unread or len(report.errors) > known_errors:
        return
    leads_to = {it.id: [target for _, target in edges(it)] for it in machine.states}
    reached = [machine.initial]
    for state_id in reached:
        reached += [it for it in dict.fromkeys(leads_to[state_id]) if it not in reached]
    for state in (it for it in machine.states if it.id not in reached):
        report.error((*state.at, "id"), f"no path leads from {machine.initial!r} to the state {state.id!r}")
    try:
        TopologicalSorter({it.id: leads_to[it.id] for it in machine.states if it.kind in _INSTANT}).prepare()
    except CycleError as error:
        cycle = error.args[1][::-1]
        problem = f"nothing takes time in the cycle {' -> '.join(cycle)}"
        report.error(states[cycle[0]].at, f"{problem}; put a wait, a command or an agent in it")


def _check_next(state: Step, report: Report) -> None:
    at, possible = (*state.at, "next"), endings(state)
    if isinstance(state, BranchStep | EndStep):
        for key, value in (("next", state.next), ("if", state.if_)):
            if value is not None:
                report.error((*state.at, key), f"a state of type {state.kind} takes no {key}")
    elif not state.next:
        if not any(it[: len(at)] == at for it in report.unread):
            report.error(
                at, f"the state {state.id!r} needs a next; to finish, lead it to a state of type end"
            )
    elif not isinstance(state.next, str):
        for ending in (it for it in state.next if it not in possible):
            report.error(
                (*at, ending), f"a {state.kind} step ends as one of {', '.join(possible)}, not {ending!r}"
            )
        if state.next.keys() <= set(possible[1:]):
            report.warn(at, f"there is no edge for {possible[0]}, so the task blocks when the state ends so")
