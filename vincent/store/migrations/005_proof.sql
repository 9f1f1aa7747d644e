-- The verdict on the task's present change, as of when it last stopped.
ALTER TABLE tasks ADD COLUMN proof TEXT;
ALTER TABLE tasks ADD COLUMN start_from TEXT;

CREATE TABLE proofs (
    id       INTEGER PRIMARY KEY,
    task_id  INTEGER NOT NULL REFERENCES tasks ON DELETE CASCADE,
    run_id   INTEGER NOT NULL,
    tree     TEXT NOT NULL,
    change   TEXT NOT NULL,
    accepted INTEGER NOT NULL DEFAULT 0,
    basis    TEXT NOT NULL,
    found    TEXT NOT NULL
);
CREATE INDEX proofs_by_task ON proofs (task_id);
