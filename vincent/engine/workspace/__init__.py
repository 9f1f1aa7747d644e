"""The one owner of a task's files. Every change that vincent makes to them is a transaction."""
