ALTER TABLE tasks ADD COLUMN base TEXT;
ALTER TABLE tasks ADD COLUMN commit_message TEXT;
ALTER TABLE tasks ADD COLUMN has_unmerged_work INTEGER NOT NULL DEFAULT 0;
-- As JSON, the ignored files that its steps had made when it was archived.
ALTER TABLE tasks ADD COLUMN ignored_files TEXT NOT NULL DEFAULT '[]';
-- A follow-up whose only step is a merge. Each step of a stored workflow begins a line with "- ".
UPDATE tasks SET follow_up = json_set(follow_up, '$.merges', json('true'))
    WHERE json_extract(follow_up, '$.workflow_yaml') LIKE replace('%~- id: merge~  type: merge~%', '~', char(10))
    AND json_extract(follow_up, '$.workflow_yaml') NOT LIKE replace('%~- %~- %', '~', char(10));

ALTER TABLE checkpoints ADD COLUMN base TEXT;
ALTER TABLE checkpoints ADD COLUMN merging TEXT;
ALTER TABLE checkpoints ADD COLUMN off_branch INTEGER NOT NULL DEFAULT 0;

ALTER TABLE verifications ADD COLUMN withdrawn INTEGER NOT NULL DEFAULT 0;
CREATE INDEX verifications_by_command ON verifications (task_id, json_remove(invocation, '$.timeout'), id);

-- The workflows of follow-ups that were skipped or cancelled. The checks that they declare still count.
CREATE TABLE unfinished_rounds (
    task_id    INTEGER NOT NULL REFERENCES tasks ON DELETE CASCADE,
    step_index INTEGER NOT NULL,
    yaml       TEXT NOT NULL,
    PRIMARY KEY (task_id, step_index)
);

-- Changes to files that have begun and not ended.
CREATE TABLE intents (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    task_id    INTEGER NOT NULL REFERENCES tasks ON DELETE CASCADE,
    kind       TEXT NOT NULL,
    marker     TEXT NOT NULL,
    checkpoint INTEGER,
    tree       TEXT,
    checkout   TEXT
);
CREATE INDEX intents_by_task ON intents (task_id);

-- Untracked files that a task's setup or checks made, which are therefore not its work.
CREATE TABLE tool_files (
    task_id INTEGER NOT NULL REFERENCES tasks ON DELETE CASCADE,
    ignored INTEGER NOT NULL,
    path    BLOB NOT NULL,
    stamp   TEXT NOT NULL,
    PRIMARY KEY (task_id, ignored, path)
) WITHOUT ROWID;
