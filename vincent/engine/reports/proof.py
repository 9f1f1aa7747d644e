"""A task's proof as the API shows it."""

from contextlib import suppress

from vincent.engine.evidence import proofs, required_checks
from vincent.engine.evidence.anchors import Anchors
from vincent.engine.workspace import content
from vincent.engine.workspace.content import Content
from vincent.engine.workspace.files import Workspace
from vincent.model import shapes
from vincent.model.errors import ReasonedError
from vincent.model.proof import Lines, Proof, Trial
from vincent.model.replies.proof import ProofReply, TrialReply
from vincent.model.review import Location
from vincent.store import proofs as stored
from vincent.store import tasks


def latest(workspace: Workspace, now: Content | None = None) -> ProofReply | None:
    """The last proof of the task's present change, or else its last proof. `now` is its content, if known."""
    with workspace.store.read() as db:
        made = stored.of_task(db, workspace.id)
    if not made:
        return None
    current, tree = _current(workspace, made, now)
    proof, settings = current or made[-1], workspace.task().settings.commands.proof
    with suppress(ReasonedError):
        settings = required_checks.project_commands(workspace).proof
    found, hunks = proof.found, proof.found.hunks
    return {
        "task_id": proof.task_id,
        "run_id": proof.run_id,
        "verdict": found.verdict,
        "summary": found.summary,
        "evidence": found.evidence,
        "tree": proof.tree,
        "current": current is not None,
        "acceptable": proof.accepted or found.verdict in proofs.accepted_by_a_step(settings),
        "accepted": proof.accepted,
        "checks": list(found.checks),
        "trials": list(map(shown_trial, found.trials)),
        "paths": shapes.to_data(found.paths, defaults=True),
        "untested": shapes.to_data(untested(workspace, proof, tree)),
        "hunks": {"total": hunks.total, "not_reached": hunks.not_reached} if hunks else None,
    }


def shown_trial(trial: Trial) -> TrialReply:
    return {
        "name": trial.name,
        "outcome": trial.outcome,
        "exit_code": trial.exit_code,
        "duration_s": trial.duration_s,
        "run_id": trial.run_id,
        "task_id": trial.task_id,
    }


def untested(workspace: Workspace, proof: Proof, tree: str | None) -> list[Lines]:
    """The proof's untested hunks, at their lines in `tree`, which a newer base may have moved."""
    anchors, placed = Anchors(workspace.checkout(), tree), []
    for it in proof.found.hunks.untested if proof.found.hunks else ():
        with suppress(ReasonedError):
            where = anchors.moved(
                proof.tree, Location(path=it.path, start_line=it.start_line, end_line=it.end_line)
            )
            if where and where.start_line and where.end_line:
                it = Lines(where.path, where.start_line, where.end_line)
        placed.append(it)
    return placed


def _current(workspace: Workspace, made: list[Proof], now: Content | None) -> tuple[Proof | None, str | None]:
    """The last proof of the present change, and the present tree."""
    if not workspace.task().archived_from:
        with suppress(ReasonedError):
            if tree := content.end_tree(workspace, now := now or content.now(workspace)):
                current = proofs.current(workspace, now)
                return current, tree if current else None
            return None, None
    # Its files may be gone, and its row says how they stood.
    with workspace.store.read() as db:
        verdict = tasks.proof_mark(db, workspace.id)
    return next((it for it in reversed(made) if it.found.verdict == verdict), None), None
