"""Finds the keys of one step that do not go together."""

import time
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter

from vincent.model import cron
from vincent.model.report import KeyPath
from vincent.model.text import suggestion
from vincent.workflow.due_times import due_time
from vincent.workflow.schema import (
    BreakStep,
    ConditionStep,
    FanOutStep,
    Join,
    Lane,
    LoopStep,
    PullRequestStep,
    ReviewStep,
    Step,
    WaitStep,
)
from vincent.workflow.templates.template import template


def disagreements(step: Step, unread: set[KeyPath]) -> Iterator[tuple[KeyPath, str]]:
    """Each key at fault, and why. `unread` are the keys whose values could not be read."""
    if isinstance(step, ConditionStep | BreakStep) and not _given(step.if_, (*step.at, "if"), unread):
        yield (*step.at, "if"), f"a {step.kind} step needs an if"
    if isinstance(step, LoopStep):
        yield from _loop_disagreements(step, unread)
    if isinstance(step, WaitStep):
        yield from _wait_disagreements(step, unread)
    if isinstance(step, ReviewStep) and step.block_on == "model_quorum" and len(step.reviewers) < 2:
        yield (*step.at, "block_on"), "model_quorum needs two reviewers, or it could never block"
    if isinstance(step, PullRequestStep) and step.merge and step.goal != "merged":
        yield (*step.at, "until"), "merge goes with until: merged"
    if isinstance(step, FanOutStep):
        yield from _join_disagreements(step.merge, (*step.at, "merge"))
        yield from _fan_out_disagreements(step, unread)
        yield from _lane_disagreements(step.written_lanes, unread)
        yield from _need_disagreements(step)


def _loop_disagreements(step: LoopStep, unread: set[KeyPath]) -> Iterator[tuple[KeyPath, str]]:
    counted, listed = _given(step.count, (*step.at, "count"), unread), _is_listed(step, unread)
    measured = _given(step.metric, (*step.at, "metric"), unread)
    if counted == listed and (counted or not measured):
        unless = "" if counted else ", unless it has a metric"
        yield step.at, f"a loop takes exactly one of count and for_each{unless}"
    if measured and step.on_exhausted == "block":
        problem = "a loop with a metric always ends on its best files, so leave this out"
        yield (*step.at, "on_exhausted"), problem


def _wait_disagreements(step: WaitStep, unread: set[KeyPath]) -> Iterator[tuple[KeyPath, str]]:
    ways = {"for": step.for_, "until": step.until, "poll": step.poll, "poke": step.poke or None}
    given = [key for key, value in ways.items() if _given(value, (*step.at, key), unread)]
    if len(given) != 1:
        yield step.at, "a wait takes exactly one of for, until, poll and poke: true"
    if step.for_ and step.timeout and step.timeout < step.for_:
        yield (*step.at, "timeout"), "it is shorter than `for`, so the step could only fail"
    if step.every and "poll" not in given:
        yield (*step.at, "every"), "every goes with poll"
    if step.timezone and "until" not in given:
        yield (*step.at, "timezone"), "timezone goes with until"
    try:
        at = (*step.at, "timezone")
        if step.timezone:
            cron.time_zone(step.timezone)
        at = (*step.at, "until")
        if step.until and template(step.until).literal:
            due_time(step.until, step.timezone, time.time())
    except ValueError as error:
        yield at, str(error)


def _fan_out_disagreements(step: FanOutStep, unread: set[KeyPath]) -> Iterator[tuple[KeyPath, str]]:
    listed, each = _is_listed(step, unread), _given(step.lane, (*step.at, "lane"), unread)
    if not (listed or each or _given(step.lanes, (*step.at, "lanes"), unread)):
        yield (*step.at, "lanes"), "lanes is required, or else for_each and lane"
    elif listed != each or (each and step.lanes):
        yield step.at, "a fan-out takes either lanes, or for_each and lane"
    for lane in step.written_lanes if step.merge.strategy == "rank" else ():
        for key in ("project", "needs"):
            if getattr(lane, key):
                yield (*lane.at, key), f"{key} does not go with strategy: rank, whose lanes are rivals"


def _need_disagreements(step: FanOutStep) -> Iterator[tuple[KeyPath, str]]:
    if step.lane and step.lane.needs:
        yield (*step.lane.at, "needs"), "needs goes with lanes, since those of for_each have no ids yet"
    known = {lane.id: lane for lane in step.lanes}
    for lane in step.lanes:
        for needed in (it for it in lane.needs if it not in known):
            yield (*lane.at, "needs"), f"there is no lane {needed!r}{suggestion(needed, known)}"
        shared = [
            it for it in lane.needs if lane.project and it in known and known[it].project == lane.project
        ]
        if shared and len(lane.needs) > 1:
            problem = f"this lane is stacked on {shared[0]!r}, which is in the same project"
            yield (*lane.at, "needs"), f"{problem}, so it can need no other; have that lane need the rest"
    try:
        TopologicalSorter({lane.id: lane.needs for lane in step.lanes}).prepare()
    except CycleError as error:
        cycle = error.args[1][::-1]
        yield (*known[cycle[0]].at, "needs"), f"these lanes wait for each other: {' -> '.join(cycle)}"


def _is_listed(step: LoopStep | FanOutStep, unread: set[KeyPath]) -> bool:
    return step.for_each is not None or (*step.at, "for_each") in unread


def _join_disagreements(join: Join, at: KeyPath) -> Iterator[tuple[KeyPath, str]]:
    for key in ("check", "prove", "judge"):
        if getattr(join, key) and join.strategy != "rank":
            yield (*at, key), f"{key} goes with strategy: rank"
    if (join.on_conflict == "agent") != (join.agent is not None):
        yield (*at, "agent"), "on_conflict: agent and an agent step go together"


def _lane_disagreements(lanes: tuple[Lane, ...], unread: set[KeyPath]) -> Iterator[tuple[KeyPath, str]]:
    seen = set()
    for lane in lanes:
        named = _given(lane.workflow, (*lane.at, "workflow"), unread)
        written_out = _given(lane.steps, (*lane.at, "steps"), unread)
        if named == written_out:
            yield lane.at, "a lane takes exactly one of workflow and steps"
        if lane.id and lane.id in seen:
            yield (*lane.at, "id"), f"the lane id {lane.id!r} is used twice"
        seen.add(lane.id)


def _given(value: object, at: KeyPath, unread: set[KeyPath]) -> bool:
    """Whether the file has the key, even if its value, or the first step in that, could not be read."""
    return value not in (None, ()) or not unread.isdisjoint((at, (*at, 0), (*at, 0, "type")))
