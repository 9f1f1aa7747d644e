"""Tasks and step runs as the API shows them. SQLite builds the JSON, several times faster than Python can."""

import json
from dataclasses import dataclass
from typing import Literal, cast

from vincent.model.delivery import PullRequest
from vincent.model.replies.tasks import Children, InboxKind, LaneStanding, StepRunReply, TaskReply, summed
from vincent.model.states import HOLDS_SLOT, NEEDS_PERSON, SETTLED, Action, State, available_actions
from vincent.settings.paths import Paths
from vincent.store.database import Reader
from vincent.store.step_runs import WAITING_ID
from vincent.store.table import words
from vincent.store.tasks import DESCENDANTS, not_found


def _object(plain: str, **computed: str) -> str:
    pairs = {name: name for name in plain.split()} | computed
    return f"json_object({', '.join(f'{name!r}, {sql}' for name, sql in pairs.items())})"


def _boolean(condition: str) -> str:
    return f"json(CASE WHEN {condition} THEN 'true' ELSE 'false' END)"


def _of_agent_runs(aggregate: str) -> str:
    return f"(SELECT {aggregate} FROM step_runs WHERE task_id = tasks.id AND agent IS NOT NULL)"


def _of_newest_run(column: str, condition: str = "1") -> str:
    return (
        f"(SELECT {column} FROM step_runs WHERE task_id = tasks.id AND {condition} ORDER BY id DESC LIMIT 1)"
    )


_OF_A_PROOF = "(step_type = 'trial' OR step_id = '__prove')"
_UNPRICED = "cost_usd IS NULL AND pid IS NOT NULL AND state != 'running'"
_AT_LOOP = f"loop_driver IS NOT NULL AND state NOT IN {words(SETTLED)}"
_IN_LOOP = "step_index = current_step AND iteration > 0"
_OUTCOME = f"""CASE WHEN state NOT IN {words(SETTLED)} THEN NULL
    WHEN merged IS NOT NULL THEN CASE WHEN has_unmerged_work THEN 'unmerged' ELSE 'merged' END
    WHEN coalesce(has_changes, base_sha IS NOT NULL) THEN 'unmerged' ELSE 'no_changes' END"""
# Word for word the condition of the index tasks_unmerged.
_NOT_LANDED = (
    "state = 'done' AND (parent_task_id IS NULL OR NOT lane_joins) AND (merged IS NULL OR has_unmerged_work)"
)
_INBOX = f"""CASE WHEN state = 'awaiting_input' THEN 'question' WHEN state = 'awaiting_gate' THEN 'gate'
    WHEN state = 'blocked' THEN 'blocked' WHEN NOT ({_NOT_LANDED}) THEN NULL
    WHEN {_OUTCOME} = 'no_changes' THEN 'no_changes' WHEN verification = 'failed' THEN 'blocked'
    ELSE 'ready' END"""
_ACTIONS = " ".join(
    f"WHEN '{state}' THEN '{json.dumps(available_actions(state), separators=(',', ':'))}'" for state in State
)
# A merge that its verdict has blocked can be asked for again, to accept that.
_TO_ACCEPT = f"""CASE WHEN block_reason = 'not_proven' AND state = 'blocked'
    AND {_of_newest_run("step_type", "failure_reason = 'not_proven'")} IN ('merge', 'pull_request')
    THEN '{json.dumps(sorted([*available_actions(State.BLOCKED), Action.MERGE]))}' END"""
_PULL_REQUEST = _object(
    "",
    # A stored record leaves out the keys that are at their defaults.
    **{
        key: f"coalesce(json_extract(pull_request, '$.{key}'), '{getattr(PullRequest, key)}')"
        for key in ("number", "url", "state", "checks", "review")
    },
    other_comments="json(coalesce(json_extract(pull_request, '$.other_comments'), '[]'))",
)
_TASK_KEYS = _object(
    """id project_id title description workflow base_branch branch_name merge_into priority agent_override
    model_override effort_override max_task_cost_usd max_task_tokens state current_step step_total step_name
    block_reason block_message queued_reason parent_task_id lane_id lane_order created_at updated_at
    started_at finished_at archived_at archived_from verification proof runner_override confined_by
    worked_ms""",
    outcome=_OUTCOME,
    inbox=_INBOX,
    working_since="strftime('%Y-%m-%dT%H:%M:%fZ', working_since, 'unixepoch')",
    project_name="(SELECT name FROM projects WHERE id = project_id)",
    worktree_path="CASE WHEN has_worktree THEN :worktrees || '/' || id END",
    admit_not_before="strftime('%Y-%m-%dT%H:%M:%SZ', admit_not_before, 'unixepoch')",
    merged="json(merged)",
    pull_request=f"json(CASE WHEN json_extract(pull_request, '$.number') THEN {_PULL_REQUEST} END)",
    has_unmerged_work=_boolean("has_unmerged_work"),
    restricted=_boolean("restricted"),
    pause_requested=_boolean("pause_requested"),
    available_actions=f"json(coalesce({_TO_ACCEPT}, CASE state {_ACTIONS} END))",
    status_message=_of_newest_run("status_message", f"NOT {_OF_A_PROOF}"),
    cost_usd=_of_agent_runs("round(sum(cost_usd), 9)"),
    cost_partial=_boolean(_of_agent_runs(f"max({_UNPRICED})")),
    input_tokens=_of_agent_runs("coalesce(sum(input_tokens), 0)"),
    output_tokens=_of_agent_runs("coalesce(sum(output_tokens), 0)"),
)
_LOOP = _object(
    "",
    driver="loop_driver",
    iteration=f"coalesce({_of_newest_run('iteration', _IN_LOOP)}, 0)",
    max_iterations="loop_ceiling",
    item=_of_newest_run("loop_item", _IN_LOOP),
)
# Keys that are left out when their JSON is NULL.
_OPTIONAL_TASK_KEYS = {
    "fields": "nullif(fields, '{}')",
    "pending_input": "pending_input",
    "github_issue": "github_issue",
    "forked_from": "forked_from",
    "trigger": "CASE WHEN trigger_id THEN json_object('id', trigger_id, 'name', trigger_name) END",
    "merging": "CASE WHEN json_extract(follow_up, '$.merges') THEN 'true' END",
    "checking": "CASE WHEN checking IS NOT NULL THEN 'true' END",
    "conflicts": f"CASE WHEN conflicts AND compared_with IS NOT NULL AND {_NOT_LANDED} THEN 'true' END",
    "unpushed": "CASE WHEN unpushed AND json_extract(pull_request, '$.state') IS NULL THEN 'true' END",
    "waits_for": "CASE WHEN waits_for IS NOT NULL THEN json_quote(waits_for) END",
    "waits_for_time": (
        "CASE WHEN queued_reason = 'waiting' THEN "
        "(SELECT 'true' FROM waits WHERE waits.id = tasks.id AND poll IS NULL AND ends IS NOT NULL) END"
    ),
    "proving": "CASE WHEN json_extract(checking, '$.proof') IS NOT NULL THEN 'true' END",
    "proof_outdated": (
        f"CASE WHEN proof IS NULL AND state NOT IN {words(HOLDS_SLOT)} "
        "AND EXISTS (SELECT 1 FROM proofs WHERE task_id = tasks.id) THEN 'true' END"
    ),
    "revising": "CASE WHEN revising IS NOT NULL THEN 'true' END",
    "archiving": (
        "CASE WHEN coalesce(to_archive, json_extract(follow_up, '$.archives')) NOTNULL THEN 'true' END"
    ),
    "lane_item": "CASE WHEN lane_item != '' THEN json_quote(lane_item) END",
    "joins_parent": "CASE WHEN lane_id IS NOT NULL AND lane_joins THEN 'true' END",
    "lands_alone": "CASE WHEN NOT lane_joins THEN 'true' END",
    "run_id": WAITING_ID,
    "ask": "CASE WHEN ask IS NOT NULL THEN 'true' END",
    "after": "(SELECT nullif(json_group_array(after_id), '[]') FROM dependencies WHERE task_id = tasks.id)",
    "loop": f"CASE WHEN {_AT_LOOP} THEN json_patch('{{}}', {_LOOP}) END",
}
_OPTIONAL = " || ".join(f"coalesce(',\"{name}\":' || {sql}, '')" for name, sql in _OPTIONAL_TASK_KEYS.items())
# The object ends with a number, so trimming takes its own closing brace and no other.
_TASK = f"rtrim({_TASK_KEYS}, '}}') || {_OPTIONAL} || '}}'"

_STEP_RUN = _object(
    """id step_index step_id step_name step_type attempt iteration loop_item state agent model effort
    exit_code check_exit_code failure_reason failure_message skip_reason status_message result_summary
    input_tokens output_tokens cache_read_tokens cache_write_tokens cost_usd conversation_id input_wait_ms
    duration_ms started_at finished_at checkpoint_before checkpoint_after runner visit""",
    output="json(output)",
    pid="CASE state WHEN 'running' THEN pid END",
    transcript_path=":transcripts || '/' || task_id || '/' || transcript",
    prompt_override=_boolean("prompt_override"),
    run_override=_boolean("run_override"),
)


@dataclass(frozen=True)
class TaskFilter:
    project_id: int | None = None
    states: frozenset[State] = frozenset()
    archived: Literal["true", "false", "all"] = "false"
    parent_id: int | None = None
    include_children: bool = False
    words: str = ""
    since: str | None = None
    outcome: str | None = None
    ids: tuple[int, ...] = ()
    before_id: int | None = None
    limit: int | None = None
    offset: int = 0


def task_list(db: Reader, paths: Paths, wanted: TaskFilter) -> bytes:
    conditions = {
        "project_id = :project_id": wanted.project_id is not None,
        f"id IN ({', '.join(map(str, wanted.ids))})": bool(wanted.ids),
        "id < :before_id": wanted.before_id is not None,
        f"state IN {words(wanted.states)}": bool(wanted.states),
        "state = 'archived'": wanted.archived == "true",
        "state != 'archived'": wanted.archived == "false",
        "parent_task_id = :parent_id": wanted.parent_id is not None,
        "parent_task_id IS NULL": wanted.parent_id is None and not wanted.include_children,
        "id IN (SELECT rowid FROM search WHERE search MATCH :phrases)": bool(wanted.words.split()),
        "coalesce(finished_at, updated_at) >= :since": wanted.since is not None,
        f"{_OUTCOME} = :outcome": wanted.outcome is not None,
    }
    where = " AND ".join(sql for sql, applies in conditions.items() if applies) or "1"
    order = "id DESC" if wanted.parent_id is None else "lane_order, id"
    page = f"SELECT {_TASK} AS task FROM tasks WHERE {where} ORDER BY {order} LIMIT :limit OFFSET :offset"
    parameters = vars(wanted) | {"limit": wanted.limit or -1, "worktrees": str(paths.worktrees)}
    parameters["phrases"] = _phrases(wanted.words)
    rows = db.execute(f"SELECT CAST(group_concat(task) AS BLOB) FROM ({page})", parameters).fetchone()[0]
    return b"[%s]" % (rows or b"")


def _phrases(typed: str) -> str:
    """The words as an FTS5 query in which none is an operator. The last may be only a word's beginning."""
    return " ".join(f'"{word}"' for word in typed.replace('"', " ").replace("\0", " ").split() or [""]) + "*"


def needing_a_person(db: Reader, project_id: int | None) -> list[tuple[int, InboxKind]]:
    ids = f"""SELECT id FROM tasks WHERE state IN {words(NEEDS_PERSON)}
        UNION ALL SELECT id FROM tasks INDEXED BY tasks_unmerged WHERE {_NOT_LANDED}"""
    query = f"SELECT id, {_INBOX} FROM tasks WHERE id IN ({ids}) AND project_id = coalesce(?, project_id)"
    return [(task_id, kind) for task_id, kind in db.execute(query, (project_id,))]


def task(db: Reader, paths: Paths, task_id: int) -> TaskReply:
    parameters = {"id": task_id, "worktrees": str(paths.worktrees)}
    row = db.execute(f"SELECT {_TASK} FROM tasks WHERE id = :id", parameters).fetchone()
    if row is None:
        raise not_found(task_id)
    return cast(TaskReply, json.loads(row[0]))


def step_runs(
    db: Reader, paths: Paths, task_id: int, *, of_proofs: bool = False, after_visit: int = 0
) -> list[StepRunReply]:
    """The attempts of a task's steps, or else its trials and the proofs that no step made.

    Those of a machine's visits up to `after_visit` are left out.
    """
    ids = """SELECT id FROM step_runs INDEXED BY step_runs_current
        WHERE task_id = :id AND NOT superseded AND NOT visit
        UNION ALL SELECT id FROM step_runs WHERE task_id = :id AND visit > 0 AND visit > :after"""
    which = f"id IN ({ids}) AND {_OF_A_PROOF} = {of_proofs}"
    # The row of a machine, or of a loop with a metric, is written when its members have ended.
    order = """step_index, step_type = 'machine', visit, step_type = 'loop' AND state = 'succeeded',
        iteration, step_type = 'measure', attempt, id"""
    query = f"SELECT {_STEP_RUN} FROM step_runs WHERE {which} ORDER BY {order}"
    parameters = {"id": task_id, "after": after_visit, "transcripts": str(paths.transcripts)}
    return [json.loads(row[0]) for row in db.execute(query, parameters)]


def children(db: Reader, task_id: int) -> Children | None:
    """How the whole tree of lanes stands."""
    cost, unpriced = _of_agent_runs("sum(cost_usd)"), _of_agent_runs(f"max({_UNPRICED})")
    query = f"SELECT id, state, {cost}, {unpriced} FROM tasks"
    lanes = db.execute(f"{query} WHERE id IN ({DESCENDANTS}) ORDER BY id", (task_id,)).fetchall()
    return summed([LaneStanding(*lane) for lane in lanes]) if lanes else None
