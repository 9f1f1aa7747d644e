"""Task rows. `move` is the only way that a task's state changes."""

import time
from collections.abc import Iterable, Mapping

from vincent.model.advice import instead
from vincent.model.errors import ConflictError, NotFoundError
from vincent.model.reasons import WAITS_TO_LAND, QueuedReason
from vincent.model.records import AgentChoice
from vincent.model.states import HOLDS_SLOT, SETTLED, TRANSITIONS, Action, Move, State, available_actions
from vincent.model.task import (
    Block,
    Branch,
    Budget,
    LaneOf,
    Merge,
    Progress,
    Task,
    TaskSettings,
    Tidying,
    TriggeredBy,
    Waiting,
    Worked,
    Worktree,
)
from vincent.model.units import timestamp
from vincent.store import events, merge_queue
from vincent.store.database import Reader, Transaction
from vincent.store.table import Table, encode, words

TABLE = Table(
    "tasks",
    Task,
    parts={
        TriggeredBy: {"id": "trigger_id", "name": "trigger_name"},
        LaneOf: {
            "id": "lane_id",
            "order": "lane_order",
            "origin": "lane_origin",
            "joins": "lane_joins",
            "item": "lane_item",
        },
        TaskSettings: {key: f"{key}_override" for key in ("agent", "model", "effort", "runner")},
        Budget: {"max_cost_usd": "max_task_cost_usd", "max_tokens": "max_task_tokens"},
        Branch: {"name": "branch_name"},
        Worktree: {"made": "has_worktree", "since": "worktree_since"},
        Progress: {},
        Waiting: {
            "reason": "queued_reason",
            "until": "admit_not_before",
            "for_dependencies": "awaits_dependencies",
        },
        Block: {"reason": "block_reason", "message": "block_message"},
        Merge: {"intended": "landing", "landed": "merged"},
        Worked: {"ms": "worked_ms", "since": "working_since"},
    },
)

# The ids of a task's lanes, their lanes, and so on.
DESCENDANTS = """
    WITH RECURSIVE lanes(id) AS (
        SELECT id FROM tasks WHERE parent_task_id = ?1
        UNION ALL SELECT tasks.id FROM tasks JOIN lanes ON tasks.parent_task_id = lanes.id
    ) SELECT id FROM lanes
"""

# Word for word the condition of that index.
_TO_COMPARE = """INDEXED BY tasks_to_compare
    WHERE state = 'done' AND (parent_task_id IS NULL OR NOT lane_joins) AND has_changes
        AND (merged IS NULL OR has_unmerged_work)"""

# What describes one state, and so goes when the task leaves it.
_OF_ONE_STATE = (
    "block_reason",
    "block_message",
    "queued_reason",
    "admit_not_before",
    "waits_for",
    "pending_input",
)
_KEEPS_PAUSE_REQUEST = (State.RUNNING, State.AWAITING_INPUT, State.AWAITING_CHILDREN, State.QUEUED)
_KEEPS_BY_HAND = (State.QUEUED, State.RUNNING, State.AWAITING_INPUT, State.PAUSED)


def get(db: Reader, task_id: int) -> Task:
    if task := TABLE.first(db, "WHERE id = ?", task_id):
        return task
    raise not_found(task_id)


def not_found(task_id: int) -> NotFoundError:
    return NotFoundError(f"task {task_id} not found; `vincent task ls` lists them")


def in_states(db: Reader, states: Iterable[State]) -> list[Task]:
    return TABLE.all(db, f"WHERE state IN {words(states)} ORDER BY id")


def states(db: Reader) -> dict[int, str]:
    return dict(db.execute("SELECT id, state FROM tasks").fetchall())


def of_project(db: Reader, project_id: int) -> list[Task]:
    return TABLE.all(db, "WHERE project_id = ? ORDER BY id", project_id)


def with_processes(db: Reader) -> list[Task]:
    return TABLE.all(db, "WHERE marker IS NOT NULL")


def lanes(db: Reader, task_id: int, origin: str) -> list[Task]:
    """One fan-out step's lanes, in lane order. Where a lane was started again, only the latest counts."""
    found = TABLE.all(
        db, "WHERE parent_task_id = ? AND lane_origin = ? ORDER BY lane_order, id", task_id, origin
    )
    return list({lane.lane_id: lane for lane in found}.values())


def descendants(db: Reader, task_id: int) -> list[Task]:
    return TABLE.all(db, f"WHERE id IN ({DESCENDANTS}) ORDER BY id", task_id)


def joined_descendants(db: Reader, task_id: int) -> list[Task]:
    """Its lanes, and theirs, without those that land by themselves."""
    found: dict[int | None, Task] = {}
    for lane in descendants(db, task_id):
        if lane.lands_with_parent and (lane.parent_task_id == task_id or lane.parent_task_id in found):
            found[lane.id] = lane
    return list(found.values())


def landing_root(db: Reader, task: Task) -> Task:
    """The task that this one's work lands with: itself, unless it is a lane that is joined."""
    while task.lane and task.lane.joins:
        task = get(db, task.lane.parent_task_id)
    return task


def ancestors(db: Reader, task: Task) -> list[Task]:
    """The tasks that it is a lane of, the parent first."""
    chain = []
    while (parent_id := task.parent_task_id) is not None:
        task = get(db, parent_id)
        chain.append(task)
    return chain


def holding_branch(db: Reader, project_id: int, branch: str) -> Task | None:
    """The task that will create this branch or already has."""
    claims = f"(base_sha IS NOT NULL OR state NOT IN {words(SETTLED)}) AND state != 'archived'"
    return TABLE.first(db, f"WHERE branch_name = ? AND +project_id = ? AND {claims}", branch, project_id)


def unmeasured(db: Reader) -> list[int]:
    """The tasks at rest of which it is not known whether they changed anything, the newest first."""
    query = f"""SELECT id FROM tasks WHERE has_changes IS NULL AND base_sha IS NOT NULL
        AND +state NOT IN {words(HOLDS_SLOT)} ORDER BY id DESC"""
    return [task_id for (task_id,) in db.execute(query)]


def targets_of_unmerged(db: Reader) -> list[tuple[int, str]]:
    """Each project's id, with each branch that one of its done tasks has yet to land on."""
    query = f"SELECT DISTINCT project_id, merge_into FROM tasks {_TO_COMPARE} AND merge_into IS NOT NULL"
    return [(project_id, into) for project_id, into in db.execute(query)]


def not_compared_with(db: Reader, project_id: int, into: str, tip: str) -> Task | None:
    """A done task of which it is not known whether it conflicts with `tip`."""
    clause = f"{_TO_COMPARE} AND project_id = ? AND merge_into = ? AND compared_with IS NOT ?"
    return TABLE.first(db, clause, project_id, into, tip)


def to_archive(db: Reader) -> list[int]:
    return [task_id for (task_id,) in db.execute("SELECT id FROM tasks WHERE to_archive IS NOT NULL")]


def last_ask(db: Reader, project_id: int, about: int | None) -> Task | None:
    """The project's latest question. With `about`, the latest about that task."""
    clause = """WHERE ask IS NOT NULL AND project_id = ?1 AND json_extract(ask, '$.for_a_workflow') IS NULL
        AND (?2 IS NULL OR json_extract(ask, '$.about') = ?2)
        ORDER BY (SELECT max(id) FROM events WHERE task_id = tasks.id) DESC"""
    return TABLE.first(db, clause, project_id, about)


def built_on(db: Reader, task: Task) -> list[int]:
    """The tasks that need this one's row to tell their own change: those stacked on it, and their forks."""
    query = """SELECT id FROM tasks WHERE project_id = ?1 AND (
        stack AND id IN (SELECT task_id FROM dependencies WHERE after_id = ?2)
        OR base IS NULL AND json_extract(forked_from, '$.task_id') = ?2
        OR EXISTS (SELECT 1 FROM json_tree(base) WHERE key = 'task_id' AND value = ?2))"""
    return [task_id for (task_id,) in db.execute(query, (task.project_id, task.id))]


def delete(tx: Transaction, task: Task) -> None:
    """Deletes the task and its lanes. One that waits for it goes on as if it were still there."""
    if task.succeeded:
        tx.execute("DELETE FROM dependencies WHERE after_id = ?", (task.id,))
    for gone in (*descendants(tx, task.id), task):
        events.append_for(tx, gone, "task.deleted", {})
    tx.execute("DELETE FROM tasks WHERE id = ?", (task.id,))


def next_id(db: Reader) -> int:
    row = db.execute("SELECT seq FROM sqlite_sequence WHERE name = 'tasks'").fetchone()
    return int(row[0]) + 1 if row else 1


def insert(tx: Transaction, values: Mapping[str, object], workflow_yaml: str) -> Task:
    now = timestamp()
    task = get(tx, TABLE.insert(tx, {**values, "created_at": now, "updated_at": now}))
    set_snapshot(tx, task.id, workflow_yaml)
    events.append_for(
        tx, task, "task.created", {"state": task.state, "title": task.title, "workflow": task.workflow}
    )
    _tell_ancestors(tx, task)
    return task


def snapshot(db: Reader, task_id: int) -> str:
    return str(db.execute("SELECT yaml FROM snapshots WHERE task_id = ?", (task_id,)).fetchone()[0])


def set_snapshot(tx: Transaction, task_id: int, workflow_yaml: str) -> None:
    query = (
        "INSERT INTO snapshots (task_id, yaml) VALUES (?1, ?2) ON CONFLICT (task_id) DO UPDATE SET yaml = ?2"
    )
    tx.execute(query, (task_id, workflow_yaml))


def run_request(db: Reader, task_id: int) -> str | None:
    """As JSON, the `run` that the task's workflow was built from, if it was."""
    run: str | None = db.execute("SELECT run FROM snapshots WHERE task_id = ?", (task_id,)).fetchone()[0]
    return run


def set_run_request(tx: Transaction, task_id: int, run: object) -> None:
    tx.execute("UPDATE snapshots SET run = ? WHERE task_id = ?", (encode(run), task_id))


def unfinished_rounds(db: Reader, task_id: int) -> dict[int, str]:
    """The workflows of the follow-ups that were skipped or cancelled, by step index."""
    return dict(db.execute("SELECT step_index, yaml FROM unfinished_rounds WHERE task_id = ?", (task_id,)))


def give_up_round(tx: Transaction, task: Task) -> None:
    """Keeps a follow-up's workflow for its checks, or puts back the target that a merge replaced."""
    if (back := task.follow_up) is None:
        return
    if back.workflow_yaml and not back.merges:
        row = (task.id, task.progress.current_step, back.workflow_yaml)
        tx.execute("INSERT OR REPLACE INTO unfinished_rounds VALUES (?, ?, ?)", row)
    landed_there = task.merge.landed and task.merge.landed.into == task.branch.merge_into
    if back.was_into is not None and not landed_there:
        update(tx, task.id, merge_into=back.was_into or None)


def update(tx: Transaction, task_id: int, **changes: object) -> None:
    assert "state" not in changes, "a state changes through move()"
    TABLE.update(tx, task_id, {**changes, "updated_at": timestamp()})


def choice_columns(choice: AgentChoice) -> dict[str, object]:
    return {f"{key}_override": getattr(choice, key) or None for key in ("agent", "model", "effort")}


def state(db: Reader, task_id: int) -> State:
    return State(db.execute("SELECT state FROM tasks WHERE id = ?", (task_id,)).fetchone()[0])


def proof_mark(db: Reader, task_id: int) -> str | None:
    verdict: str | None = db.execute("SELECT proof FROM tasks WHERE id = ?", (task_id,)).fetchone()[0]
    return verdict


def may_go_on(db: Reader, task_id: int) -> bool:
    """Whether the task still holds its slot, and no pause is requested."""
    query = f"SELECT state IN {words(HOLDS_SLOT)} AND NOT pause_requested FROM tasks WHERE id = ?"
    return bool(db.execute(query, (task_id,)).fetchone()[0])


def allowing(db: Reader, task_id: int, trigger: Action | Move) -> Task:
    """The task, provided that its state allows `trigger`."""
    task = get(db, task_id)
    if trigger not in TRANSITIONS[task.state]:
        offered, advice = ", ".join(available_actions(task.state)), instead(trigger, task.id, task.state)
        message = f"cannot {trigger} task {task.id}: it is {task.state}, which allows {offered}. {advice}"
        raise ConflictError(message.replace(Action.FOLLOW_UP, "follow-up"), state=task.state)
    return task


def move(
    tx: Transaction, task_id: int, trigger: Action | Move, to: State | None = None, /, **changes: object
) -> Task:
    """Checks the transition table, then writes the row and its event."""
    before = allowing(tx, task_id, trigger)
    destinations = TRANSITIONS[before.state][trigger]
    to = to or destinations[0]
    assert to in destinations, f"{trigger} does not lead from {before.state} to {to}"
    stop_clock(tx, before, time.time())
    TABLE.update(tx, task_id, _entering(before, to) | changes)
    task = get(tx, task_id)
    if to not in (State.QUEUED, *HOLDS_SLOT):
        merge_queue.leave(tx, before)
    payload: dict[str, object] = {"from": before.state, "to": to, "current_step": task.progress.current_step}
    if task.block_reason:
        payload["block_reason"] = task.block_reason
    if task.pending_input:
        payload |= {"kind": task.pending_input.kind, "summary": task.pending_input.summary}
    if task.waiting.reason:
        payload["queued_reason"] = task.waiting.reason
        payload["admit_not_before"] = task.waiting.until and timestamp(task.waiting.until)
    events.append_for(tx, task, "task.state_changed", payload)
    _tell_ancestors(tx, task)
    return task


def end_wait(tx: Transaction, task: Task) -> None:
    """Lets a task start that waits for its turn to merge, its pull request, a poke or the daily budget."""
    if task.waiting.reason in (*WAITS_TO_LAND, QueuedReason.WAITING, QueuedReason.DAILY_BUDGET):
        merge_queue.leave(tx, task)
        update(tx, task.id, queued_reason=None, admit_not_before=None, waits_for=None)
        events.append_for(tx, task, "task.wait_ended", {})


def stop_clock(tx: Transaction, task: Task, moment: float) -> None:
    """Counts a running task's time up to `moment`, for it and for those that it is a lane of."""
    if task.worked.since is not None:
        spent = max(round((moment - task.worked.since) * 1000), 0)
        for owner in ancestors(tx, task):
            TABLE.update(tx, owner.id, {"worked_ms": owner.worked.ms + spent})
        TABLE.update(tx, task.id, {"worked_ms": task.worked.ms + spent, "working_since": None})


def _entering(task: Task, to: State) -> dict[str, object]:
    now = timestamp()
    changes: dict[str, object] = {**dict.fromkeys(_OF_ONE_STATE), "state": to, "updated_at": now}
    if to is not State.ARCHIVED:  # Whoever archives it after its merge has yet to say how that went.
        changes["to_archive"] = None
    if to not in _KEEPS_BY_HAND:
        changes["by_hand"] = None
    if to not in _KEEPS_PAUSE_REQUEST:
        changes["pause_requested"] = False
    if to is State.QUEUED:
        changes["finished_at"] = None
        changes["queued_reason"] = QueuedReason.DEPENDENCY if task.waiting.for_dependencies else None
    elif to is State.RUNNING:
        changes |= {"started_at": task.started_at or now, "working_since": time.time()}
        changes |= dict.fromkeys(("verification", "proof", "has_changes", "compared_with"))
    elif to is State.ARCHIVED:
        changes |= {"archived_at": now, "archived_from": task.state, "has_worktree": False, "port": None}
    elif to in SETTLED:
        changes |= {"finished_at": now, **dict.fromkeys(("follow_up", "repair", "checking", "revising"))}
        if task.only_proves and task.state is not State.ARCHIVED:
            changes["to_archive"] = Tidying()
        # With a teardown, something listens on its ports until that has run.
        if not task.settings.commands.teardown:
            changes["port"] = None
    return changes


def _tell_ancestors(tx: Transaction, task: Task) -> None:
    for ancestor in ancestors(tx, task):
        payload: dict[str, object] = {"task_id": ancestor.id, "child_id": task.id, "to_state": task.state}
        events.append_for(tx, ancestor, "task.children_changed", payload)
