"""The promises of machines, waits, metrics, lanes and triggers."""

from itertools import pairwise

import yaml

from tests.promises.content import on_disk
from tests.promises.model import own_runs
from tests.promises.workflows import MEASURED


def machines_follow_their_edges(world):
    """No transition is lost or made twice, and a state has succeeded only if a run of it has."""
    for task_id, task in _tasks_with(world, "has_machine"):
        moves = world.daemon.get(f"/tasks/{task_id}/machine")["transitions"]
        if any(one["goto"] != other["state"] for one, other in pairwise(moves)):
            return f"task {task_id} has jumped: {[it['line'] for it in moves]}"
        passed = [it for it in task["steps"] if it["state"] == "succeeded"]
        for state in (it for it in _step(task, "machine")["states"] if "next" in it):
            name, edges = state["id"], state["next"]
            taken = [it for it in moves if it["state"] == name]
            if wrong := [it for it in taken if it["goto"] != edges.get(it["label"], edges["succeeded"])]:
                return f"task {task_id} has taken an edge that it lacks: {wrong[0]['line']}"
            visits = {it["visit"] for it in passed if it["step_id"] == name}
            if sum(it["label"] == "succeeded" for it in taken) > len(visits):
                return f"task {task_id} has left {name} as succeeded more often than it has"
    return None


def each_poke_ends_one_wait(world):
    """In the order in which they were accepted. The rest are kept, and no task waits beside one."""
    for task_id, task in world.tasks.items():
        sent, kept = world.model.work[task_id].pokes, task.get("kept_pokes", 0)
        ended = [it for it in own_runs(task) if it["step_type"] == "wait" and it["state"] == "succeeded"]
        heard = [it["output"] for it in ended if it["result_summary"].startswith("poked")]
        if heard != sent[: len(heard)] or len(heard) + kept > len(sent):
            return f"task {task_id} was sent the pokes {sent}, has heard {heard} and keeps {kept}"
        if task["queued_reason"] == "waiting" and heard != sent:
            return f"task {task_id} waits, and has not heard the pokes {sent[len(heard) :]}"
        if len(ended) > len(heard) and _needs_a_poke(task):
            return f"task {task_id} has got past its wait without a poke"
    return None


def _needs_a_poke(task):
    """No workflow of the model has more than one wait."""
    steps = yaml.safe_load(task["workflow_snapshot"])["steps"]
    members = (it for outer in steps for it in (outer, *outer.get("states", ()), *outer.get("steps", ())))
    return any(it.get("poke") or it.get("poll") == "false" for it in members)


def metrics_are_true(world):
    """Each number is true of the files that it names, the best is kept, and an undone pass can be had."""
    for task_id, task in world.tasks.items():
        runs = [it for it in task["steps"] if it["step_type"] == "measure" and it["output"]]
        best = None
        for run in sorted(runs, key=lambda it: it["id"]):
            if problem := _fault_of_sample(world, run["output"], best, world.model.undone.get(run["id"])):
                return f"pass {run['iteration']} of task {task_id} {problem}"
            best = run["output"]["value"] if run["output"]["kept"] else best
        if runs and (path := world.worktree(task_id)):
            actual = _measure(on_disk(path))
            for told in world.daemon.get(f"/tasks/{task_id}/receipt")["metrics"]:
                if told["best"] != best or (told["is_current"] and actual != best):
                    return f"task {task_id} reports {told['best']} as its best, and its files have {actual}"
    return None


def _fault_of_sample(world, sample, best, undone):
    value, files = sample["value"], world.objects.of_commit(sample["checkpoint"] or sample["commit"])
    if value is not None and value != _measure(files):
        return f"is reported as {value}, and has {_measure(files)}"
    if undone and not undone.is_in(files):
        return f"is undone, and its checkpoint lacks {undone}"
    gains = best is None or (value is not None and value > best)
    if sample["kept"] != gains and "a person's" not in sample["why"]:
        return f"has {value} after {best}, and is {'kept' if sample['kept'] else 'undone'}"
    return None


def _measure(content):
    return len({path for path, _ in content if path.startswith(MEASURED)})


def each_item_has_one_lane(world):
    for task_id, task in _tasks_with(world, "children"):
        joined = any((it["step_type"], it["state"]) == ("fan_out", "succeeded") for it in task["steps"])
        items = sorted(it["lane_item"] for it in _finished_lanes(world, task_id) if "lane_item" in it)
        if joined and items != sorted(_step(task, "fan_out").get("for_each", ())):
            return f"task {task_id} has joined, without exactly one finished lane for each item"
    return None


def lanes_start_from_what_they_need(world):
    for task_id, task in _tasks_with(world, "parent_task_id"):
        start = next((it["checkpoint_before"] for it in task["steps"] if it["step_id"] == "work"), None)
        if not start or any(it["state"] == "skipped" for it in task["steps"]):
            continue
        declared = _step(world.tasks[task["parent_task_id"]], "fan_out").get("lanes", ())
        needs = {name for it in declared if it["id"] == task["lane_id"] for name in it.get("needs", ())}
        finished = {it["lane_id"]: it["id"] for it in _finished_lanes(world, task["parent_task_id"])}
        for work in (world.model.work[finished[name]] for name in needs & finished.keys()):
            due = work.when_done & work.edits - world.model.dropped
            if lacking := [it for it in due if not it.is_in(world.objects.of_commit(start))]:
                return f"lane {task_id} has started without {lacking}"
    return None


def _finished_lanes(world, task_id):
    lanes = (it for it in world.tasks.values() if it["parent_task_id"] == task_id)
    return [it for it in lanes if world.model.work[it["id"]].when_done is not None]


def only_spent_tasks_archive_themselves(world):
    """Judged once, when a task that nobody has asked to archive is first seen so."""
    model = world.model
    for task_id, task in world.tasks.items():
        work = model.work[task_id]
        if task["state"] != "archived" or task["parent_task_id"] or work.may_be_archived:
            continue
        if "trigger" not in task:
            return f"task {task_id} is archived, and nobody asked"
        if unlanded := model.required(task_id) - model.base - model.dropped:
            return f"task {task_id} has archived itself with {unlanded}, which has not landed"
        if work.has_ignored_file:
            return f"task {task_id} has archived itself, and deleted an ignored file"
        work.may_be_archived = True
    return None


def _tasks_with(world, key):
    return [(task_id, task) for task_id, task in world.tasks.items() if task.get(key)]


def _step(task, kind):
    return next(it for it in yaml.safe_load(task["workflow_snapshot"])["steps"] if it["type"] == kind)


ORACLES = (
    machines_follow_their_edges,
    each_poke_ends_one_wait,
    metrics_are_true,
    each_item_has_one_lane,
    lanes_start_from_what_they_need,
    only_spent_tasks_archive_themselves,
)
