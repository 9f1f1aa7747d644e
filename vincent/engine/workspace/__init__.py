"""Owns a task's files: its worktree, checkpoints and sandbox. Each change to them is a transaction."""
