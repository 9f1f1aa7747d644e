"""Makes triggers, and waits for what they do."""

import sqlite3
from contextlib import closing

from tests.support.waiting import eventually


def add(daemon, *steps, name="chore", task=None, **keys):
    """Without a source, it fires only by hand."""
    when = {} if {"cron", "every"} & keys.keys() else {"every": "3000d"}
    return daemon.post("/triggers", name=name, task=daemon.draft(*steps, **task or {}), **when, **keys)["id"]


def fire(daemon, trigger_id):
    return daemon.post(f"/triggers/{trigger_id}/fire")["firings"]


def until(daemon, trigger_id, condition):
    return eventually(lambda: condition(trigger := daemon.get(f"/triggers/{trigger_id}")) and trigger)


def outcomes(trigger):
    """The oldest first."""
    return [it["outcome"] for it in reversed(trigger["firings"])]


def rewrite(daemon, trigger_id, **columns):
    """Changes a trigger's row as the passing of time would have left it."""
    assignments = ", ".join(f"{name} = ?" for name in columns)
    execute(daemon, f"UPDATE triggers SET {assignments} WHERE id = ?", *columns.values(), trigger_id)


def execute(daemon, statement, *parameters):
    with closing(sqlite3.connect(daemon.data_dir / "vincent.db")) as db, db:
        db.execute(statement, parameters)
