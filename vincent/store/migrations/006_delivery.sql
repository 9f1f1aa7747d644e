ALTER TABLE tasks ADD COLUMN waits_for TEXT;
ALTER TABLE tasks ADD COLUMN pull_request TEXT;
-- Whether its pull request lacks some of its work, as of when it last stopped.
ALTER TABLE tasks ADD COLUMN unpushed INTEGER NOT NULL DEFAULT 0;
-- Whether a done task conflicts with its target, as of when that was at `compared_with`.
ALTER TABLE tasks ADD COLUMN conflicts INTEGER NOT NULL DEFAULT 0;
ALTER TABLE tasks ADD COLUMN compared_with TEXT;

CREATE INDEX tasks_to_compare ON tasks (project_id, merge_into, compared_with)
    WHERE state = 'done' AND parent_task_id IS NULL AND has_changes AND (merged IS NULL OR has_unmerged_work);
CREATE INDEX tasks_with_open_pulls ON tasks (id)
    WHERE json_extract(pull_request, '$.number') AND json_extract(pull_request, '$.state') IS NULL
        AND state != 'archived';

CREATE TABLE merge_queue (
    task_id    INTEGER PRIMARY KEY REFERENCES tasks ON DELETE CASCADE,
    project_id INTEGER NOT NULL,
    target     TEXT NOT NULL,
    position   REAL NOT NULL,
    state      TEXT NOT NULL,
    change     TEXT,
    rests_on   TEXT,
    ahead      TEXT
);

CREATE TABLE pull_notes (
    task_id      INTEGER NOT NULL REFERENCES tasks ON DELETE CASCADE,
    key          TEXT NOT NULL,
    state        TEXT NOT NULL,
    text         TEXT NOT NULL,
    thread       TEXT,
    after_run_id INTEGER NOT NULL,
    head         TEXT NOT NULL,
    PRIMARY KEY (task_id, key)
);
