ALTER TABLE tasks ADD COLUMN lane_joins INTEGER NOT NULL DEFAULT 1;
ALTER TABLE tasks ADD COLUMN lane_item TEXT NOT NULL DEFAULT '';
DROP INDEX tasks_unmerged;
CREATE INDEX tasks_unmerged ON tasks (id)
    WHERE state = 'done' AND (parent_task_id IS NULL OR NOT lane_joins) AND (merged IS NULL OR has_unmerged_work);
DROP INDEX tasks_to_compare;
CREATE INDEX tasks_to_compare ON tasks (project_id, merge_into, compared_with)
    WHERE state = 'done' AND (parent_task_id IS NULL OR NOT lane_joins) AND has_changes
        AND (merged IS NULL OR has_unmerged_work);
-- With these, choosing the next task reads no row of one that waits.
CREATE INDEX tasks_queued ON tasks (priority DESC, id, admit_not_before, queued_reason, awaits_dependencies, project_id)
    WHERE state = 'queued';
CREATE INDEX tasks_over_the_daily_budget ON tasks (id) WHERE queued_reason = 'daily_budget';

ALTER TABLE step_runs ADD COLUMN output TEXT;
ALTER TABLE step_runs ADD COLUMN visit INTEGER NOT NULL DEFAULT 0;
-- A later visit to the same state has taken its place, so a task that resumes need not read it.
ALTER TABLE step_runs ADD COLUMN superseded INTEGER NOT NULL DEFAULT 0;
ALTER TABLE verifications ADD COLUMN superseded INTEGER NOT NULL DEFAULT 0;
CREATE INDEX step_runs_current ON step_runs (task_id, id) WHERE NOT superseded;
CREATE INDEX step_runs_by_visit ON step_runs (task_id, visit) WHERE visit > 0;
CREATE INDEX step_runs_that_notify ON step_runs (task_id) WHERE step_type = 'notify';
CREATE INDEX step_runs_that_answer ON step_runs (task_id) WHERE step_type = 'agent' AND result != '';
CREATE INDEX verifications_current ON verifications (task_id, id) WHERE NOT superseded;

CREATE TABLE visits (
    id         INTEGER PRIMARY KEY,
    task_id    INTEGER NOT NULL REFERENCES tasks ON DELETE CASCADE,
    number     INTEGER NOT NULL,
    step_index INTEGER NOT NULL,
    machine    TEXT NOT NULL,
    state      TEXT NOT NULL,
    seq        INTEGER NOT NULL,
    counted    INTEGER NOT NULL,
    entered_at TEXT NOT NULL,
    label      TEXT,
    goto       TEXT,
    detail     TEXT NOT NULL DEFAULT '',
    UNIQUE (task_id, number)
);
CREATE INDEX visits_by_state ON visits (task_id, step_index, machine, state, number);

CREATE TABLE owed_checks (
    id           INTEGER PRIMARY KEY,
    task_id      INTEGER NOT NULL REFERENCES tasks ON DELETE CASCADE,
    invocation   TEXT NOT NULL,
    may_fail     INTEGER NOT NULL,
    after_run_id INTEGER NOT NULL,
    settled      INTEGER NOT NULL DEFAULT 0,
    UNIQUE (task_id, invocation)
);
CREATE INDEX owed_checks_unsettled ON owed_checks (task_id, id) WHERE NOT settled;

-- Its id is its task's.
CREATE TABLE waits (
    id           INTEGER PRIMARY KEY REFERENCES tasks ON DELETE CASCADE,
    attempt      TEXT NOT NULL,
    began        REAL NOT NULL,
    ends         REAL,
    gives_up     REAL,
    by_the_clock INTEGER NOT NULL,
    poll         TEXT,
    next_poll    REAL,
    polls        INTEGER NOT NULL DEFAULT 0,
    polled       TEXT,
    marker       TEXT
);
CREATE INDEX waits_that_poll ON waits (next_poll) WHERE next_poll IS NOT NULL;

CREATE TABLE pokes (
    id         INTEGER PRIMARY KEY,
    task_id    INTEGER NOT NULL REFERENCES tasks ON DELETE CASCADE,
    request_id TEXT,
    message    TEXT NOT NULL,
    data       TEXT,
    consumed   INTEGER NOT NULL DEFAULT 0,
    UNIQUE (task_id, request_id)
);
CREATE INDEX pokes_kept ON pokes (task_id, id) WHERE NOT consumed;

CREATE TABLE triggers (
    id             INTEGER PRIMARY KEY AUTOINCREMENT,
    project_id     INTEGER NOT NULL REFERENCES projects ON DELETE CASCADE,
    name           TEXT NOT NULL,
    settings       TEXT NOT NULL,
    task           TEXT NOT NULL,
    revision       INTEGER NOT NULL DEFAULT 0,
    -- NULL while it is paused.
    due_at         REAL,
    due_set_at     REAL NOT NULL,
    paused_because TEXT,
    failed_firings INTEGER NOT NULL DEFAULT 0,
    failed_tasks   INTEGER NOT NULL DEFAULT 0,
    day            TEXT NOT NULL DEFAULT '',
    made_that_day  INTEGER NOT NULL DEFAULT 0,
    marker         TEXT,
    created_at     TEXT NOT NULL,
    updated_at     TEXT NOT NULL,
    UNIQUE (project_id, name)
);

CREATE TABLE firings (
    id          INTEGER PRIMARY KEY AUTOINCREMENT,
    trigger_id  INTEGER NOT NULL REFERENCES triggers ON DELETE CASCADE,
    outcome     TEXT NOT NULL,
    reason      TEXT,
    item        TEXT,
    -- It stays when the task is deleted.
    task_id     INTEGER,
    task_failed INTEGER NOT NULL DEFAULT 0,
    due_at      TEXT,
    first_at    TEXT NOT NULL,
    last_at     TEXT NOT NULL,
    times       INTEGER NOT NULL DEFAULT 1
);
CREATE INDEX firings_by_trigger ON firings (trigger_id, id);

-- The issues and lines that a trigger has met. A line's text is kept until it has its task.
CREATE TABLE trigger_items (
    trigger_id   INTEGER NOT NULL REFERENCES triggers ON DELETE CASCADE,
    key          TEXT NOT NULL,
    waiting_line TEXT,
    UNIQUE (trigger_id, key)
);
CREATE INDEX trigger_items_waiting ON trigger_items (trigger_id) WHERE waiting_line IS NOT NULL;

-- They stay when the trigger is deleted.
ALTER TABLE tasks ADD COLUMN trigger_id INTEGER;
ALTER TABLE tasks ADD COLUMN trigger_name TEXT;
CREATE INDEX tasks_of_triggers ON tasks (trigger_id, id)
    WHERE trigger_id IS NOT NULL AND state NOT IN ('aborted', 'archived', 'done');
