-- The files that a person has marked as viewed, each with its content then.
CREATE TABLE viewed_files (
    task_id INTEGER NOT NULL REFERENCES tasks ON DELETE CASCADE,
    path    TEXT NOT NULL,
    digest  TEXT NOT NULL,
    PRIMARY KEY (task_id, path)
) WITHOUT ROWID;
