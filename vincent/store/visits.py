"""The path of each machine: a row for each state that it has entered."""

from vincent.model.automation import Visit
from vincent.model.task import Task
from vincent.model.units import timestamp
from vincent.store import events
from vincent.store.database import Reader, Transaction
from vincent.store.table import Table

_TABLE = Table("visits", Visit)


def latest(db: Reader, task_id: int) -> Visit | None:
    return _TABLE.first(db, "WHERE task_id = ? ORDER BY number DESC", task_id)


def open_at(db: Reader, task_id: int, step_index: int) -> Visit | None:
    """The visit that is under way, if the task is in a machine at this step."""
    last = latest(db, task_id)
    return last if last and last.step_index == step_index and last.label is None else None


def is_over(db: Reader, task_id: int, number: int) -> bool:
    clause = "WHERE task_id = ? AND number = ? AND label IS NOT NULL"
    return _TABLE.first(db, clause, task_id, number) is not None


def latest_to(db: Reader, task_id: int, step_index: int, machine: str, state: str) -> Visit | None:
    clause = "WHERE task_id = ? AND step_index = ? AND machine = ? AND state = ? ORDER BY number DESC"
    return _TABLE.first(db, clause, task_id, step_index, machine, state)


def last_ending(db: Reader, task_id: int, step_index: int, machine: str, state: str) -> str | None:
    """How the state ended when the machine last left it."""
    clause = "WHERE task_id = ? AND step_index = ? AND machine = ? AND state = ? AND label IS NOT NULL"
    visit = _TABLE.first(db, f"{clause} ORDER BY number DESC", task_id, step_index, machine, state)
    return visit.label if visit else None


def transitions(db: Reader, task_id: int, last: Visit, limit: int) -> list[Visit]:
    """The latest transitions of the machine whose last visit is `last`, the oldest first."""
    clause = """WHERE task_id = ? AND number <= ? AND +step_index = ? AND machine = ? AND goto IS NOT NULL
        ORDER BY number DESC LIMIT ?"""
    return _TABLE.all(db, clause, task_id, last.number, last.step_index, last.machine, limit)[::-1]


def enter(
    tx: Transaction, task_id: int, step_index: int, machine: str, state: str, seq: int, counted: int
) -> Visit:
    last = latest(tx, task_id)
    where = {"step_index": step_index, "machine": machine, "state": state, "seq": seq, "counted": counted}
    number = last.number + 1 if last else 1
    row_id = _TABLE.insert(tx, {"task_id": task_id, "number": number, **where, "entered_at": timestamp()})
    return _TABLE.all(tx, "WHERE id = ?", row_id)[0]


def leave(
    tx: Transaction, task: Task, visit: Visit, label: str, goto: str | None = None, detail: str = ""
) -> None:
    """Closes the visit. Without `goto` the machine stops there."""
    _TABLE.update(tx, visit.id, {"label": label, "goto": goto, "detail": detail})
    _supersede(tx, task.id, visit)
    if goto:
        about = {"machine": visit.machine, "seq": visit.seq + 1, "state": visit.state}
        events.append_for(tx, task, "machine.transition", {**about, "label": label, "goto": goto})


def count_anew(tx: Transaction, visit: Visit) -> None:
    _TABLE.update(tx, visit.id, {"counted": 0})


def copy_up_to(tx: Transaction, source_id: int, number: int, task_id: int) -> None:
    """Gives a fork the path that led to this visit, which is open again."""
    columns = "number, step_index, machine, state, seq, counted, entered_at, label, goto, detail"
    tx.execute(
        f"""INSERT INTO visits (task_id, {columns})
        SELECT ?, {columns} FROM visits WHERE task_id = ? AND number <= ?""",
        (task_id, source_id, number),
    )
    tx.execute(
        """UPDATE visits SET label = NULL, goto = NULL, detail = '', counted = 0
        WHERE task_id = ? AND number = ?""",
        (task_id, number),
    )


def _supersede(tx: Transaction, task_id: int, visit: Visit) -> None:
    """Sets aside the rows that later ones have replaced, so that reading a task stays as quick.

    What stays is each state's last visit, the latest run of each check with its attempt, and the last run of
    each agent step, whose conversation may go on.
    """
    named = {"task": task_id, **vars(visit)}
    runs = "step_runs INDEXED BY step_runs_current WHERE task_id = :task AND NOT superseded"
    checks = "INDEXED BY verifications_current WHERE task_id = :task AND NOT superseded"
    of_earlier_visits = f"""SELECT id FROM {runs} AND step_index = :step_index
        AND +visit BETWEEN 1 AND :number - 1
        AND (SELECT state FROM visits WHERE task_id = :task AND number = visit) = :state"""
    counting = "outcome != 'interrupted' AND NOT withdrawn"
    # The next visit's check may be another command, which must not take the place of one that is left red.
    tx.execute(
        f"""UPDATE verifications SET slot = slot || '/left red/' || id WHERE outcome != 'passed' AND id IN (
            SELECT max(id) FROM verifications {checks} AND {counting}
            AND (slot GLOB '*/check' OR slot GLOB '*/run')
            AND run_id IN (SELECT id FROM {runs} AND +visit = :number) GROUP BY slot)""",
        named,
    )
    tx.execute(
        f"""UPDATE verifications SET superseded = 1 WHERE id IN (
            SELECT id FROM verifications old {checks}
            AND (SELECT visit FROM step_runs WHERE id = run_id) AND (
                id < (SELECT max(id) FROM verifications {checks} AND {counting}
                    AND (slot = old.slot OR old.outcome != 'passed' AND invocation = old.invocation))
                OR (slot GLOB '*/Invocation(*' OR NOT ({counting})) AND run_id IN ({of_earlier_visits})))""",
        named,
    )
    tx.execute(
        f"""UPDATE step_runs SET superseded = 1 WHERE id IN ({of_earlier_visits})
        AND id NOT IN (SELECT run_id FROM verifications {checks})
        AND id NOT IN (SELECT max(id) FROM {runs} AND agent IS NOT NULL GROUP BY step_id)""",
        named,
    )
