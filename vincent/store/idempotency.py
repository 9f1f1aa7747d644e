"""Which task each recent Idempotency-Key created."""

import time
from dataclasses import dataclass

from vincent.model.errors import ConflictError
from vincent.store.database import Reader, Transaction

_KEPT_SECONDS = 24 * 3600


@dataclass(frozen=True)
class Claim:
    key: str
    body_digest: str


def earlier_task(db: Reader, claim: Claim) -> int | None:
    query = "SELECT body_digest, task_id FROM idempotency_keys WHERE key = ? AND created_at > ?"
    row = db.execute(query, (claim.key, time.time() - _KEPT_SECONDS)).fetchone()
    if row and row["body_digest"] != claim.body_digest:
        message = f"this Idempotency-Key already created task {row['task_id']} from a different body"
        raise ConflictError(message, reason="idempotency_key_reused")
    return int(row["task_id"]) if row else None


def remember(tx: Transaction, claim: Claim, task_id: int) -> None:
    now = time.time()
    tx.execute("DELETE FROM idempotency_keys WHERE created_at <= ?", (now - _KEPT_SECONDS,))
    tx.execute(
        "INSERT OR REPLACE INTO idempotency_keys VALUES (?,?,?,?)",
        (claim.key, claim.body_digest, task_id, now),
    )
