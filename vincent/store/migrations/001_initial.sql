CREATE TABLE projects (
    id                 INTEGER PRIMARY KEY AUTOINCREMENT,
    name               TEXT NOT NULL UNIQUE,
    path               TEXT NOT NULL UNIQUE,
    default_branch     TEXT NOT NULL,
    default_workflow   TEXT,
    max_parallel_tasks INTEGER,
    branch_template    TEXT,
    created_at         TEXT NOT NULL,
    updated_at         TEXT NOT NULL
);

CREATE TABLE tasks (
    id                  INTEGER PRIMARY KEY AUTOINCREMENT,
    project_id          INTEGER NOT NULL REFERENCES projects ON DELETE CASCADE,
    state               TEXT NOT NULL,
    archived_from       TEXT,
    priority            INTEGER NOT NULL DEFAULT 0,
    title               TEXT NOT NULL,
    workflow            TEXT NOT NULL,
    base_branch         TEXT NOT NULL,
    base_sha            TEXT,
    branch_name         TEXT NOT NULL,
    merge_into          TEXT,
    has_worktree        INTEGER NOT NULL DEFAULT 0,
    worktree_since      INTEGER,
    agent_override      TEXT,
    model_override      TEXT,
    effort_override     TEXT,
    runner_override     TEXT,
    confined_by         TEXT,
    expendable          INTEGER NOT NULL DEFAULT 0,
    restricted          INTEGER NOT NULL DEFAULT 0,
    max_task_cost_usd   REAL,
    max_task_tokens     INTEGER,
    current_step        INTEGER NOT NULL DEFAULT 0,
    step_total          INTEGER NOT NULL,
    -- The current step as a list shows it, so that listing never parses a workflow.
    step_name           TEXT NOT NULL DEFAULT '',
    loop_driver         TEXT,
    loop_ceiling        INTEGER,
    block_reason        TEXT,
    block_message       TEXT,
    blocked_run_id      INTEGER,
    queued_reason       TEXT,
    admit_not_before    REAL,
    pause_requested     INTEGER NOT NULL DEFAULT 0,
    pending_input       TEXT,
    rounds              INTEGER NOT NULL DEFAULT 0,
    awaits_dependencies INTEGER NOT NULL DEFAULT 0,
    stack               INTEGER NOT NULL DEFAULT 0,
    parent_task_id      INTEGER REFERENCES tasks ON DELETE CASCADE,
    lane_id             TEXT,
    lane_order          INTEGER,
    lane_origin         TEXT,
    retry_floor         INTEGER NOT NULL DEFAULT 0,
    quota_waived        INTEGER NOT NULL DEFAULT 0,
    marker              TEXT,
    port                INTEGER,
    created_at          TEXT NOT NULL,
    updated_at          TEXT NOT NULL,
    started_at          TEXT,
    finished_at         TEXT,
    archived_at         TEXT,
    edits               TEXT NOT NULL DEFAULT '{}',
    fields              TEXT NOT NULL DEFAULT '{}',
    description         TEXT NOT NULL DEFAULT '',
    commands            TEXT NOT NULL DEFAULT '{}',
    verification        TEXT,
    forked_from         TEXT,
    landing             TEXT,
    merged              TEXT,
    github_issue        TEXT,
    follow_up           TEXT,
    repair              TEXT
);
CREATE INDEX tasks_by_state ON tasks (state, priority DESC, id);
CREATE INDEX tasks_by_project ON tasks (project_id, id);
CREATE INDEX tasks_by_branch ON tasks (branch_name);
CREATE INDEX tasks_by_parent ON tasks (parent_task_id) WHERE parent_task_id IS NOT NULL;
CREATE INDEX tasks_held_back ON tasks (id) WHERE awaits_dependencies AND state = 'queued';
CREATE INDEX tasks_on_a_clock ON tasks (admit_not_before) WHERE admit_not_before IS NOT NULL;
CREATE INDEX tasks_with_processes ON tasks (id) WHERE marker IS NOT NULL;
CREATE UNIQUE INDEX tasks_by_port ON tasks (port) WHERE port IS NOT NULL;

CREATE TABLE snapshots (
    task_id INTEGER PRIMARY KEY REFERENCES tasks ON DELETE CASCADE,
    yaml    TEXT NOT NULL
);

CREATE TABLE dependencies (
    task_id  INTEGER NOT NULL REFERENCES tasks ON DELETE CASCADE,
    after_id INTEGER NOT NULL,
    PRIMARY KEY (task_id, after_id)
) WITHOUT ROWID;

CREATE TABLE step_runs (
    id                 INTEGER PRIMARY KEY AUTOINCREMENT,
    task_id            INTEGER NOT NULL REFERENCES tasks ON DELETE CASCADE,
    step_index         INTEGER NOT NULL,
    step_id            TEXT NOT NULL,
    step_name          TEXT NOT NULL,
    step_type          TEXT NOT NULL,
    attempt            INTEGER NOT NULL,
    iteration          INTEGER NOT NULL DEFAULT 0,
    loop_item          TEXT,
    state              TEXT NOT NULL,
    passed             INTEGER NOT NULL DEFAULT 0,
    agent              TEXT,
    model              TEXT,
    effort             TEXT,
    runner             TEXT,
    conversation_id    TEXT,
    pid                INTEGER,
    pid_started        TEXT,
    exit_code          INTEGER,
    check_exit_code    INTEGER,
    failure_reason     TEXT,
    failure_message    TEXT,
    skip_reason        TEXT,
    status_message     TEXT,
    checkpoint_before  TEXT,
    checkpoint_after   TEXT,
    transcript         TEXT,
    dialect            TEXT,
    input_tokens       INTEGER,
    output_tokens      INTEGER,
    cache_read_tokens  INTEGER,
    cache_write_tokens INTEGER,
    cost_usd           REAL,
    input_wait_ms      INTEGER NOT NULL DEFAULT 0,
    duration_ms        INTEGER,
    prompt_override    INTEGER NOT NULL DEFAULT 0,
    run_override       INTEGER NOT NULL DEFAULT 0,
    started_at         TEXT NOT NULL,
    finished_at        TEXT,
    result_cut         INTEGER NOT NULL DEFAULT 0,
    result_summary     TEXT NOT NULL DEFAULT '',
    result             TEXT NOT NULL DEFAULT '',
    failure_output     TEXT NOT NULL DEFAULT ''
);
CREATE INDEX step_runs_by_task ON step_runs (task_id, id);
CREATE INDEX step_runs_of_agents ON step_runs (task_id) WHERE agent IS NOT NULL;
CREATE INDEX step_runs_open ON step_runs (task_id) WHERE state = 'running';

-- No foreign keys: an event outlives its task and its project, so that the ids never have a gap.
CREATE TABLE events (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    ts         TEXT NOT NULL,
    type       TEXT NOT NULL,
    task_id    INTEGER,
    project_id INTEGER,
    payload    TEXT NOT NULL
);
CREATE INDEX events_by_task ON events (task_id, id) WHERE task_id IS NOT NULL;

CREATE TABLE idempotency_keys (
    key         TEXT PRIMARY KEY,
    body_digest TEXT NOT NULL,
    task_id     INTEGER NOT NULL REFERENCES tasks ON DELETE CASCADE,
    created_at  REAL NOT NULL
);
CREATE INDEX idempotency_keys_by_age ON idempotency_keys (created_at);
CREATE INDEX idempotency_keys_by_task ON idempotency_keys (task_id);

CREATE TABLE agent_quota (
    agent              TEXT PRIMARY KEY,
    observed_at        TEXT NOT NULL,
    resets_at          REAL NOT NULL,
    resets_at_reported INTEGER NOT NULL
);

CREATE TABLE checkpoints (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    task_id    INTEGER NOT NULL REFERENCES tasks ON DELETE CASCADE,
    sha        TEXT NOT NULL,
    tree       TEXT NOT NULL,
    head       TEXT NOT NULL,
    run_id     INTEGER,
    reason     TEXT NOT NULL,
    kept       INTEGER NOT NULL DEFAULT 1,
    created_at TEXT NOT NULL
);
CREATE INDEX checkpoints_by_task ON checkpoints (task_id, id);

CREATE TABLE verifications (
    id              INTEGER PRIMARY KEY AUTOINCREMENT,
    task_id         INTEGER NOT NULL REFERENCES tasks ON DELETE CASCADE,
    run_id          INTEGER NOT NULL,
    slot            TEXT NOT NULL,
    invocation      TEXT NOT NULL,
    tree_before     TEXT NOT NULL,
    tree_after      TEXT NOT NULL,
    only_added      INTEGER NOT NULL,
    outcome         TEXT NOT NULL,
    exit_code       INTEGER,
    duration_s      REAL NOT NULL,
    test_only_paths TEXT NOT NULL DEFAULT '',
    started_at      TEXT NOT NULL,
    finished_at     TEXT NOT NULL
);
CREATE INDEX verifications_by_task ON verifications (task_id, id);

CREATE TABLE steers (
    id      INTEGER PRIMARY KEY AUTOINCREMENT,
    task_id INTEGER NOT NULL REFERENCES tasks ON DELETE CASCADE,
    text    TEXT NOT NULL
);
CREATE INDEX steers_by_task ON steers (task_id);

CREATE TABLE panels (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    task_id    INTEGER NOT NULL REFERENCES tasks ON DELETE CASCADE,
    run_id     INTEGER NOT NULL,
    base       TEXT NOT NULL,
    tree       TEXT NOT NULL,
    roster     TEXT NOT NULL,
    block_on   TEXT NOT NULL,
    rules      TEXT NOT NULL,
    verdicts   TEXT NOT NULL,
    created_at TEXT NOT NULL
);
CREATE INDEX panels_by_task ON panels (task_id, id);

CREATE TABLE findings (
    id           INTEGER PRIMARY KEY AUTOINCREMENT,
    task_id      INTEGER NOT NULL REFERENCES tasks ON DELETE CASCADE,
    remark       TEXT NOT NULL,
    tree         TEXT NOT NULL,
    pre_existing INTEGER NOT NULL,
    by_person    INTEGER NOT NULL,
    resolution   TEXT,
    created_at   TEXT NOT NULL
);
CREATE INDEX findings_by_task ON findings (task_id, id);

-- With the panels, these are counted to give the version of a task's findings.
CREATE TABLE finding_actions (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    task_id    INTEGER NOT NULL REFERENCES tasks ON DELETE CASCADE,
    request_id TEXT NOT NULL,
    digest     TEXT NOT NULL,
    finding_id INTEGER NOT NULL,
    status     TEXT NOT NULL,
    version    INTEGER NOT NULL,
    UNIQUE (task_id, request_id)
);

CREATE TABLE comparisons (
    id      INTEGER PRIMARY KEY AUTOINCREMENT,
    task_id INTEGER NOT NULL REFERENCES tasks ON DELETE CASCADE,
    origin  TEXT NOT NULL,
    ranked  TEXT NOT NULL
);
CREATE INDEX comparisons_by_task ON comparisons (task_id, id);

-- Tells this database from a new one in the same place, whose backups must not rotate this one's away.
CREATE TABLE installation (id TEXT NOT NULL);
INSERT INTO installation VALUES (lower(hex(randomblob(16))));

CREATE INDEX tasks_confined ON tasks (project_id) WHERE confined_by IS NOT NULL;
