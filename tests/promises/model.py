"""Whose edits should be where, worked out from what the steps wrote down and what the API reports."""

import math
from collections import defaultdict
from dataclasses import dataclass, field, replace


@dataclass
class Work:
    """One task's edits. Those in `doubtful` may land or not, since the promises allow both."""

    edits: set = field(default_factory=set)
    doubtful: set = field(default_factory=set)
    below: int | None = None  # The task that it is stacked on.
    inherited: set = field(default_factory=set)  # From that one.
    joined: set = field(default_factory=set)  # From its lanes.
    repairs: set = field(default_factory=set)
    before: dict = field(
        default_factory=dict
    )  # By an edit's name: `edits` and `doubtful` as its agent began.
    passes: dict = field(default_factory=dict)  # By a pass's number: the edit that an undo of it takes away.
    when_done: set | None = None  # `edits` as it first finished.
    pokes: list = field(default_factory=list)  # Those that were accepted.
    has_ignored_file: bool = False
    may_be_archived: bool = False
    cancelled: bool = False
    files_before_merge: frozenset | None = None  # While `task merge` is under way.

    def doubt(self, edits):
        self.doubtful |= edits
        self.edits -= edits


def own_runs(task):
    """In order, and without those that a fork has copied."""
    own = (it for it in task["steps"] if it["started_at"] >= task["created_at"])
    return sorted(own, key=lambda it: it["id"])


class Model:
    def __init__(self, ledger):
        self._ledger, self._lines_read = ledger, 0
        self._runs_seen, self._landings_seen = set(), set()
        self.edits = {}  # By name.
        self.agents = {}  # By an edit's name.
        self.planned = {}  # Work by title, for a task whose id is not known yet.
        self.work = defaultdict(Work)
        self.written = set()  # Every edit that has to be somewhere.
        self.base = set()
        self.may_have_landed = set()  # Until the base has been looked at.
        self.landed_by = {}
        self.dropped = set()  # From the base, by the user.
        self.withdrawn = set()  # Undone, or removed by hand, in some task.
        self.undone = {}  # The edit of a metric's pass, by the run that has undone it.

    def observe(self, tasks):
        """Catches up with the tasks, which are at rest."""
        for task in tasks.values():
            if task["title"] in self.planned:
                cancelled = self.work[task["id"]].cancelled  # A fault may have come before it was known.
                self.work[task["id"]] = replace(self.planned.pop(task["title"]), cancelled=cancelled)
            if task.get("lands_alone") and task.get("after") and not self.work[task["id"]].before:
                self.work[task["id"]].below = task["after"][0]
        notes = self._ledger.read_text().splitlines()
        for what, task_id, name, step_id, iteration in map(str.split, notes[self._lines_read :]):
            task, work, edit = tasks[int(task_id)], self.work[int(task_id)], self.edits[name]
            self._join(task, tasks)
            place = (step_id, int(iteration))
            runs = (it["id"] for it in self._new_runs(task) if (it["step_id"], it["iteration"]) == place)
            run_id = next(runs, 0)
            for earlier in filter(None, (tasks.get(work.below), task)):
                self._follow_runs(earlier, before=run_id)
            {"began": self._began, "wrote": self._wrote, "removed": self.removed}[what](work, edit)
            if step_id == "try":
                work.passes[int(iteration)] = edit
        self._lines_read = len(notes)
        for task in tasks.values():
            self._join(task, tasks)
            self._follow_runs(task)
            if self._has_newly_landed(task):
                self._land(task["id"])
            work = self.work[task["id"]]
            if work.when_done is None and "done" in (task["state"], task["archived_from"]):
                work.when_done = set(work.edits)

    def required(self, task_id):
        """The edits that the base must have once this task has merged."""
        work = self.work[task_id]
        dropped = {edit for edit in self.dropped if self.landed_by.get(edit) != task_id}
        return work.edits - dropped - (work.inherited & (self.withdrawn | self.dropped))

    def rewind_base(self, edits):
        self.dropped |= self.base - edits
        self.base = set(edits)

    def removed(self, work, edit):
        """To satisfy the check. Another task may have it from this one, or this one from another."""
        for other in (work, *self.work.values()):
            other.doubt(other.edits & {edit})

    def _began(self, work, edit):
        if work.below and not work.before:
            below = self.work[work.below]
            work.inherited = set(below.edits)
            work.edits |= below.edits
            work.doubtful |= below.doubtful
        work.before[edit.name] = (set(work.edits), set(work.doubtful))

    def _wrote(self, work, edit):
        work.edits.add(edit)
        self.written.add(edit)
        if self.agents[edit.name].replays_history:
            work.doubtful |= self.dropped

    def _join(self, task, tasks):
        work = self.work[task["id"]]
        states = {run["state"] for run in task["steps"] if run["step_type"] == "fan_out"}
        lanes = (it for it in tasks.values() if it["parent_task_id"] == task["id"])
        for lane in (it for it in lanes if not it.get("lands_alone")):
            theirs = self.work[lane["id"]]
            work.doubtful |= theirs.doubtful | (theirs.edits if states else set())
            if "succeeded" in states and not theirs.cancelled:
                work.edits |= theirs.edits - work.joined
                work.joined |= theirs.edits

    def _new_runs(self, task):
        return [it for it in own_runs(task) if it["id"] not in self._runs_seen]

    def _follow_runs(self, task, before=math.inf):
        """A merge step that succeeds says that the base has the task's work, even if it moved nothing."""
        work = self.work[task["id"]]
        for run in (it for it in self._new_runs(task) if it["id"] < before):
            self._runs_seen.add(run["id"])
            if run["step_type"] == "measure" and run["output"] and not run["output"]["kept"]:
                self._undo_pass(work, run)
            elif run["state"] == "succeeded" and run["step_type"] == "merge":
                self._land(task["id"])
            elif run["state"] == "succeeded" and run["step_id"] == "jot":
                work.has_ignored_file = True

    def _undo_pass(self, work, run):
        """Only the edit of the loop's own agent goes. What a person has added must stay."""
        edit = work.passes.get(run["iteration"])
        if edit in work.edits:
            self.undone[run["id"]] = edit
        work.edits -= {edit}
        work.doubtful -= {edit}

    def _has_newly_landed(self, task):
        if not task["merged"] or (landing := (task["id"], task["merged"]["sha"])) in self._landings_seen:
            return False
        self._landings_seen.add(landing)
        return not task.get("has_unmerged_work")

    def _land(self, task_id):
        work, required = self.work[task_id], self.required(task_id)
        self.landed_by |= dict.fromkeys(required - self.base, task_id)
        self.base |= required
        self.may_have_landed |= work.edits | work.doubtful
