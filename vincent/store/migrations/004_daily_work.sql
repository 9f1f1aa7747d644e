ALTER TABLE tasks ADD COLUMN revising TEXT;
ALTER TABLE tasks ADD COLUMN reviewed TEXT;
ALTER TABLE tasks ADD COLUMN checking TEXT;
ALTER TABLE tasks ADD COLUMN by_hand TEXT;
ALTER TABLE tasks ADD COLUMN left_as TEXT;
ALTER TABLE tasks ADD COLUMN edited_after INTEGER NOT NULL DEFAULT 0;
ALTER TABLE tasks ADD COLUMN ask TEXT;
ALTER TABLE tasks ADD COLUMN to_archive TEXT;
-- NULL until git has been asked, which the daemon does for older tasks when it starts.
ALTER TABLE tasks ADD COLUMN has_changes INTEGER;
ALTER TABLE tasks ADD COLUMN worked_ms INTEGER NOT NULL DEFAULT 0;
ALTER TABLE tasks ADD COLUMN working_since REAL;

UPDATE tasks SET worked_ms = (
    WITH RECURSIVE family(id) AS (
        SELECT tasks.id UNION ALL SELECT lane.id FROM tasks lane JOIN family ON lane.parent_task_id = family.id
    )
    SELECT coalesce(sum(max(duration_ms - input_wait_ms, 0)), 0) FROM step_runs
    WHERE task_id IN family AND transcript IS NOT NULL AND step_type != 'review'
);

CREATE INDEX tasks_unmerged ON tasks (id)
    WHERE state = 'done' AND parent_task_id IS NULL AND (merged IS NULL OR has_unmerged_work);
CREATE INDEX tasks_unmeasured ON tasks (id) WHERE has_changes IS NULL AND base_sha IS NOT NULL;
CREATE INDEX tasks_to_archive ON tasks (id) WHERE to_archive IS NOT NULL;
CREATE INDEX tasks_that_ask ON tasks (project_id) WHERE ask IS NOT NULL;
CREATE INDEX step_runs_by_time ON step_runs (started_at);

-- As JSON, the `run` that the workflow was built from.
ALTER TABLE snapshots ADD COLUMN run TEXT;

ALTER TABLE steers ADD COLUMN kind TEXT NOT NULL DEFAULT 'steer';
ALTER TABLE steers ADD COLUMN after_run_id INTEGER NOT NULL DEFAULT 0;
ALTER TABLE findings ADD COLUMN steer_id INTEGER;

-- The content comes last, so that reading the other columns never reads it.
CREATE TABLE uploads (
    id         INTEGER PRIMARY KEY,
    digest     TEXT NOT NULL UNIQUE,
    name       TEXT NOT NULL,
    created_at TEXT NOT NULL,
    content    BLOB NOT NULL
);

CREATE TABLE attachments (
    task_id   INTEGER NOT NULL REFERENCES tasks ON DELETE CASCADE,
    name      TEXT NOT NULL,
    upload_id INTEGER NOT NULL REFERENCES uploads,
    PRIMARY KEY (task_id, name)
);
CREATE INDEX attachments_by_upload ON attachments (upload_id);

-- What a search reads. A task's results are the last 20 that its steps gave, as of when it last stopped.
CREATE VIEW searched AS
    SELECT id, title, description, branch_name, (
        SELECT group_concat(result, char(10)) FROM (
            SELECT substr(result, 1, 65536) AS result FROM step_runs
            WHERE task_id = tasks.id AND result != '' ORDER BY id DESC LIMIT 20
        )
    ) AS results FROM tasks;
CREATE VIRTUAL TABLE search USING fts5 (
    title, description, branch_name, results, tokenize = 'porter unicode61 remove_diacritics 2'
);
INSERT INTO search (rowid, title, description, branch_name, results) SELECT * FROM searched;

CREATE TRIGGER search_new_task AFTER INSERT ON tasks BEGIN
    INSERT INTO search (rowid, title, description, branch_name, results) SELECT * FROM searched WHERE id = new.id;
END;
CREATE TRIGGER search_changed_task AFTER UPDATE OF state, title, description, branch_name ON tasks
WHEN new.state NOT IN ('queued', 'running', 'awaiting_input', 'archived')
    OR (new.title, new.description, new.branch_name) != (old.title, old.description, old.branch_name)
BEGIN
    DELETE FROM search WHERE rowid = new.id;
    INSERT INTO search (rowid, title, description, branch_name, results) SELECT * FROM searched WHERE id = new.id;
END;
CREATE TRIGGER search_deleted_task AFTER DELETE ON tasks BEGIN
    DELETE FROM search WHERE rowid = old.id;
END;
