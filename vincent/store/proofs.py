"""Each proof of a task, with its trials. Recording or accepting one writes its event too."""

from dataclasses import replace

from vincent.model.proof import Basis, Findings, Proof
from vincent.model.task import Task
from vincent.store import events, tasks
from vincent.store.database import Reader, Transaction
from vincent.store.table import Table

_TABLE = Table("proofs", Proof)


def of_task(db: Reader, task_id: int) -> list[Proof]:
    return _TABLE.all(db, "WHERE task_id = ? ORDER BY id", task_id)


def insert(
    tx: Transaction, task: Task, run_id: int, tree: str, change: str, basis: Basis, found: Findings
) -> Proof:
    """Records a proof. A person who has accepted this verdict on this change is not asked again."""
    accepted = any(
        it.accepted and (it.change, it.found.verdict) == (change, found.verdict)
        for it in of_task(tx, task.id)
    )
    proof = Proof(0, task.id, run_id, tree, change, basis, found, accepted)
    proof_id = _TABLE.insert(tx, vars(proof) | {"id": None})
    tasks.update(tx, task.id, proof=found.verdict)
    events.append_for(
        tx, task, "task.proved", {"proof_id": proof_id, "verdict": found.verdict, "run_id": run_id}
    )
    return replace(proof, id=proof_id)


def accept(tx: Transaction, task: Task, proof: Proof) -> None:
    """Records that a person accepts the proof's verdict on its change."""
    for it in of_task(tx, task.id):
        if (it.change, it.found.verdict) == (proof.change, proof.found.verdict):
            _TABLE.update(tx, it.id, {"accepted": True})
    events.append_for(tx, task, "task.proof_accepted", {"proof_id": proof.id, "verdict": proof.found.verdict})
