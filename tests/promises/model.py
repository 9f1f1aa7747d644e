"""Whose edits should be where, worked out from what the steps wrote down and what the API reports."""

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
    cancelled: bool = False
    files_before_merge: frozenset | None = None  # While `task merge` is under way.

    def doubt(self, edits):
        self.doubtful |= edits
        self.edits -= edits


class Model:
    def __init__(self, ledger):
        self._ledger, self._lines_read = ledger, 0
        self._reports = set()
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

    def observe(self, tasks):
        """Catches up with the tasks, which are at rest."""
        for task in tasks.values():
            if task["title"] in self.planned:
                cancelled = self.work[task["id"]].cancelled  # A fault may have come before it was known.
                self.work[task["id"]] = replace(self.planned.pop(task["title"]), cancelled=cancelled)
        notes = self._ledger.read_text().splitlines()
        for what, task_id, name in map(str.split, notes[self._lines_read :]):
            self._join(tasks[int(task_id)], tasks)
            noted = {"began": self._began, "wrote": self._wrote, "removed": self.removed}[what]
            noted(self.work[int(task_id)], self.edits[name])
        self._lines_read = len(notes)
        for task in tasks.values():
            self._join(task, tasks)
            if self._newly_merged(task):
                self._land(task["id"])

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
        for lane in (it for it in tasks.values() if it["parent_task_id"] == task["id"]):
            theirs = self.work[lane["id"]]
            work.doubtful |= theirs.doubtful | (theirs.edits if states else set())
            if "succeeded" in states and not theirs.cancelled:
                work.edits |= theirs.edits - work.joined
                work.joined |= theirs.edits

    def _newly_merged(self, task):
        """A merge step that succeeds says that the base has the task's work, even if it moved nothing."""
        merges = (run for run in task["steps"] if run["step_type"] == "merge")
        reports = {run["id"] for run in merges if run["state"] == "succeeded"}
        landing = {(task["id"], task["merged"]["sha"])} if task["merged"] else set()
        new = (reports if task.get("has_unmerged_work") else reports | landing) - self._reports
        self._reports |= reports | landing
        return bool(new)

    def _land(self, task_id):
        work, required = self.work[task_id], self.required(task_id)
        self.landed_by |= dict.fromkeys(required - self.base, task_id)
        self.base |= required
        self.may_have_landed |= work.edits | work.doubtful
