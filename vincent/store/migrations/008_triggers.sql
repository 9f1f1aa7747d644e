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
