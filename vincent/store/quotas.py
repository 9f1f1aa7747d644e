"""The usage limits that agents were seen to hit."""

import time

from vincent.model.records import Quota
from vincent.model.units import timestamp
from vincent.store import events
from vincent.store.database import Reader, Transaction
from vincent.store.table import Table

_TABLE = Table("agent_quota", Quota)


def get(db: Reader, agent: str) -> Quota | None:
    return _TABLE.first(db, "WHERE agent = ?", agent)


def observe(tx: Transaction, agent: str, resets_at: float, reported: bool) -> None:
    known = get(tx, agent)
    same = known and (int(known.resets_at), known.resets_at_reported) == (int(resets_at), reported)
    if known and same and known.is_spent(time.time()):
        return
    tx.execute(
        "INSERT OR REPLACE INTO agent_quota VALUES (?,?,?,?)", (agent, timestamp(), resets_at, reported)
    )
    _announce(tx, agent, timestamp(resets_at))


def waits(db: Reader, now: float) -> list[tuple[str, int, float]]:
    """Each agent whose window has yet to reset: its name, when that was seen, and when it resets."""
    seen = "CAST(strftime('%s', observed_at) AS INTEGER)"
    query = f"SELECT agent, {seen}, resets_at FROM agent_quota WHERE resets_at > ?"
    return db.execute(query, (now,)).fetchall()


def move_reset(tx: Transaction, agent: str, resets_at: float) -> None:
    query = "UPDATE agent_quota SET observed_at = ?, resets_at = ? WHERE agent = ?"
    tx.execute(query, (timestamp(), resets_at, agent))
    _announce(tx, agent, timestamp(resets_at))


def retire(tx: Transaction, agent: str) -> None:
    """Forgets an agent's limit, since a successful run has shown its window to be open."""
    if tx.execute("DELETE FROM agent_quota WHERE agent = ?", (agent,)).rowcount:
        _announce(tx, agent, None)


def _announce(tx: Transaction, agent: str, resets_at: str | None) -> None:
    payload = {"agent": agent, "spent": resets_at is not None, "resets_at": resets_at, "source": "observed"}
    events.append(tx, "agent.quota_changed", dict(payload))
