"""Tells a task's whole story in one format for every agent, derived from its events, rows and transcripts."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Generator, Iterable, Iterator
from contextlib import suppress
from typing import TypeVar

from vincent.agents import records
from vincent.engine.evidence import findings
from vincent.engine.reports import review, tool_calls
from vincent.engine.reports.proof import shown_trial
from vincent.engine.reports.tool_calls import Entry, Fields
from vincent.engine.services import Services
from vincent.engine.tasks import position
from vincent.model import shapes
from vincent.model.evidence import Checkpoint, Verification
from vincent.model.proof import Proof
from vincent.model.records import Event, Usage
from vincent.model.replies.events import JournalRecord, StateChange
from vincent.model.replies.review import PanelReply
from vincent.model.replies.tasks import StepRunReply
from vincent.model.states import HOLDS_SLOT, State
from vincent.model.task import Task
from vincent.store import checkpoints, documents, events, proofs, reviews, step_runs, tasks, verifications

_EVERY = 2**31
OfARun = TypeVar("OfARun", Checkpoint, Verification)

_OF_AUTOMATION = {
    "machine.transition": "machine.transition",
    "metric.sample": "metric.sample",
    "task.notified": "machine.notify",
    "task.poked": "machine.poke",
}
_AS_THEY_ARE = (
    "review.finding.added",
    "review.finding.resolved",
    "review.finding.reopened",
    "review.fix.requested",
)


def journal(services: Services, task: Task) -> Generator[bytes, None, None]:
    """The task's journal as JSON lines.

    A record's id follows from its content, so it is the same at every reading.
    """
    previous, built = b"", _Journal(services, task)
    for ts, kind, fields in built.entries():
        previous = hashlib.blake2b(
            previous + records.encoded([task.id, ts, kind, fields]), digest_size=16
        ).digest()
        envelope: JournalRecord = {
            "ts": ts.replace("Z", ".000000+00:00"),
            "type": kind,
            "event_id": previous.hex(),
        }
        # A later round may reword a finding or move it, so what it says is no part of the id.
        yield records.encoded({**envelope, **fields, **built.findings_named(fields)}) + b"\n"


def _by_run(records: Iterable[OfARun]) -> defaultdict[int | None, list[OfARun]]:
    grouped: defaultdict[int | None, list[OfARun]] = defaultdict(list)
    for it in records:
        grouped[it.run_id].append(it)
    return grouped


class _Journal:
    """Builds a journal.

    Each spell in a slot is an execution, and each attempt a turn, which appears once it has ended.
    """

    def __init__(self, services: Services, task: Task) -> None:
        self._services = services
        self._task = task
        with services.store.read() as db:
            self._events = events.after(db, 0, task.id, _EVERY)
            runs = (documents.step_runs(db, services.paths, task.id, of_proofs=it) for it in (False, True))
            self._runs = {run["id"]: run for some in runs for run in some}
            self._dialects = {run.id: run.dialect for run in step_runs.ever_of_task(db, task.id)}
            self._panels = {str(it.id): review.shown_panel(it) for it in reviews.panels(db, task.id)}
            self._remarks = {str(it.id): it.remark for it in findings.of_contributors(db, task)}
            self._checkpoints = _by_run(it for it in checkpoints.of_task(db, task.id) if it.listed)
            self._verifications = _by_run(verifications.ever_of_task(db, task.id))
            self._proofs = {it.id: it for it in proofs.of_task(db, task.id)}
            self._lanes = {
                lane.id: lane for lane in tasks.descendants(db, task.id) if lane.parent_task_id == task.id
            }
        self._executions = self._turn = 0
        self._used, self._unpriced = Usage(), False
        self._dispatched: set[int] = set()
        self._new_lanes: list[Task] = []
        self._calls = tool_calls.Numbering()

    @property
    def _execution(self) -> dict[str, str]:
        return {"execution_id": f"{self._task.id}.{max(self._executions, 1)}"}

    def entries(self) -> Iterator[Entry]:
        task = self._task
        about = {
            "session_id": str(task.id),
            "user_task": f"{task.title}\n\n{task.description}".strip(),
            "mode": task.workflow,
        }
        yield task.created_at, "session.start", about | self._execution
        for event in self._events:
            payload = json.loads(event.payload)
            if event.type == "task.state_changed":
                yield from self._moved(event, payload, about)
            elif event.type == "step.finished":
                self._turn += 1
                yield from self._attempt(self._runs[payload["run_id"]])
            elif event.type == "review.panel":
                yield from self._panel(event.ts, self._panels[payload["panel_id"]], payload["blocked"])
            elif event.type in _AS_THEY_ARE:
                yield event.ts, event.type, payload | {"source": "user"}
            elif event.type in _OF_AUTOMATION:
                yield event.ts, _OF_AUTOMATION[event.type], payload | {"turn": self._turn}
            elif event.type == "task.compared":
                judge = f"__{payload['group'].partition(':')[2]}.judge"
                costs = [run["cost_usd"] for run in self._runs.values() if run["step_id"] == judge]
                usd = float(sum(filter(None, costs)))
                cost = {"judge_cost_usd": usd, "judge_cost_partial": None in costs}
                yield event.ts, "parallel.compared", payload | cost
            elif event.type == "task.proved":
                yield from self._proof(event.ts, self._proofs[payload["proof_id"]])
            elif event.type == "gate.waiting":
                run = self._runs[payload["run_id"]]
                gate = {"id": str(run["id"]), "prompt": run["step_name"], "standing": False}
                yield event.ts, "approval.prompt", gate
            elif (
                event.type == "task.children_changed"
                and payload["child_id"] in self._lanes.keys() - self._dispatched
            ):
                self._dispatched.add(payload["child_id"])
                self._new_lanes.append(self._lanes[payload["child_id"]])

    def findings_named(self, fields: Fields) -> Fields:
        named = [fields["finding_id"]] if "finding_id" in fields else fields.get("findings", ())
        details = [
            {"finding_id": it, **shapes.to_data(self._remarks[it], defaults=True)}
            for it in (named if isinstance(named, list) else ())
            if it in self._remarks
        ]
        return shapes.present(finding_details=details)

    def _moved(self, event: Event, move: StateChange, about: dict[str, str]) -> Iterator[Entry]:
        if lanes := self._new_lanes:
            group = {
                "group": lanes[0].lane_origin,
                "children": len(lanes),
                "tasks": [lane.title for lane in lanes],
            }
            yield event.ts, "parallel.dispatched", group
            self._new_lanes = []
        if (move["from"], move["to"]) == (State.QUEUED, State.RUNNING):
            self._executions += 1
            if self._executions > 1:
                resumed = {**about, **self._execution, "steer": "", "turn": self._turn}
                yield event.ts, "session.resume", resumed
        elif move["to"] == State.ABORTED or (move["from"] in HOLDS_SLOT and move["to"] not in HOLDS_SLOT):
            reason = move.get("block_reason") or move.get("queued_reason") or move["to"]
            yield event.ts, "session.stop", {**self._execution, "reason": reason, "turns": self._turn}

    def _attempt(self, run: StepRunReply) -> Iterator[Entry]:
        ended = _end_of(run)
        taken = self._checkpoints[run["id"]]
        yield from (self._checkpoint(it) for it in taken if it.reason == "before_attempt")
        if run["agent"]:
            yield from self._conversation(run)
        for verified in self._verifications[run["id"]]:
            yield from self._verification(verified)
        yield from (self._checkpoint(it) for it in taken if it.reason != "before_attempt")
        if run["step_type"] == "manual" and run["state"] in ("approved", "rejected"):
            answer = {"id": str(run["id"]), "approved": run["state"] == "approved", "source": "user"}
            yield ended, "approval.answer", answer
        elif run["step_type"] == "fan_out" and run["state"] in ("succeeded", "failed"):
            group = f"{run['step_index']}:{run['step_id']}"
            lanes = (it for it in self._lanes.values() if it.lane_origin == group)
            children = [str(it.id) for it in lanes if it.id in self._dispatched]
            error = {"error": run["failure_message"]} if run["failure_message"] else {}
            kind = "parallel.failed" if error else "parallel.joined"
            yield ended, kind, {"group": group, "children": children, **error}
        elif run["step_id"] == position.SETUP and run["transcript_path"]:
            setup = {
                "command": ["/bin/sh", "-c", self._task.settings.commands.setup],
                "exit_code": run["exit_code"],
                "duration_s": (run["duration_ms"] or 0) / 1000,
                "exec_failed": run["exit_code"] is None,
                "stdout_tail": run["result_summary"],
                "stderr_tail": "",
            }
            yield ended, "worktree.setup", setup

    def _conversation(self, run: StepRunReply) -> Iterator[Entry]:
        if path := run["transcript_path"]:
            with suppress(FileNotFoundError), open(path, "rb") as transcript:  # Retention removes them.
                for ts, kind, fields in tool_calls.entries(
                    transcript, run, self._dialects[run["id"]], self._calls
                ):
                    yield ts, kind, {**self._execution, **fields} if "model_call_id" in fields else fields
        used = _usage(run)
        self._used, self._unpriced = self._used + used, self._unpriced or used.cost_usd is None
        ok = run["state"] == "succeeded" or run["check_exit_code"] is not None
        call = {
            "role": run["step_id"],
            "model": run["model"] or "",
            "provider": run["agent"],
            "model_call_id": str(run["id"]),
        }
        said = {"text": run["result_summary"]} if run["state"] == "succeeded" else {}
        error = {} if ok else {"error": run["failure_message"] or run["failure_reason"]}
        result = {**self._execution, **call, "ok": ok, **said, **error, **vars(used)}
        yield _end_of(run), "model.result", result
        totals = {
            f"{key.removesuffix('_tokens')}_total": count
            for key, count in vars(self._used).items()
            if key != "cost_usd"
        }
        dollars = {"usd_total": self._used.cost_usd or 0.0, "usd_partial": self._unpriced}
        yield _end_of(run), "budget.update", {**dollars, **totals}

    def _panel(self, ts: str, panel: PanelReply, blocked: bool) -> Iterator[Entry]:
        about = {"panel_id": panel["panel_id"], **self._execution, "turn": self._turn, "trigger": "step"}
        votes, target = panel["reviewers"], {"target": panel["target"]}
        rules = {"rule_sources": panel["rule_sources"], "rules_complete": True}
        reviewers = [vote["reviewer"] for vote in votes]
        yield ts, "review.start", {**about, **target, **rules, "reviewers": reviewers}
        for vote in votes:
            yield ts, "review.verdict", {**about, **vote, "findings": vote["finding_ids"]}
        outcome = {
            "findings": list(dict.fromkeys(it for vote in votes for it in vote["finding_ids"])),
            "block_on": panel["block_on"],
            "raw_blocked": blocked,
            "blocked": blocked,
            "disarmed": False,
            "n_block": len({vote["model_route"] for vote in votes if vote["verdict"] == "block"}),
            "n_abstain": sum(vote["verdict"] == "abstain" for vote in votes),
            "completion": panel["completion"],
        }
        yield ts, "review.panel", {**about, **target, **outcome}

    def _proof(self, ts: str, proof: Proof) -> Iterator[Entry]:
        about = {"proof_id": str(proof.id), "turn": self._turn}
        for trial in proof.found.trials:
            yield ts, "proof.trial", {**about, **shown_trial(trial), "tree": trial.tree}
            if trial.name == "baseline" and trial.answered:
                yield ts, "verify.baseline", {"ok": trial.outcome == "passed", "turn": self._turn}
        verdict = {"verdict": proof.found.verdict, "summary": proof.found.summary, "tree": proof.tree}
        yield ts, "proof.verdict", {**about, **verdict}

    def _checkpoint(self, taken: Checkpoint) -> Entry:
        fields = {"turn": self._turn, "sha": taken.sha, "subject": taken.reason}
        return taken.created_at, "checkpoint.committed", fields

    def _verification(self, run: Verification) -> Iterator[Entry]:
        timeout = run.invocation.timeout or float(self._services.config().defaults.command_timeout)
        start = {
            "verify_id": str(run.id),
            **self._execution,
            "command": run.invocation.argv,
            "tree_before": run.tree_before,
            "timeout_s": timeout,
            "scoped": False,
            "selected_paths": [],
        }
        end = {key: getattr(run, key) for key in ("tree_after", "outcome", "exit_code", "duration_s")}
        yield run.started_at, "verify.start", start
        yield run.finished_at, "verify.end", {**start, **end, "baseline": False, "reason": ""}
        if paths := run.test_only_paths.splitlines():
            yield run.finished_at, "verify.test_only_green", {"turn": self._turn, "paths": paths}


def _end_of(run: StepRunReply) -> str:
    assert run["finished_at"], "the journal has only attempts that have ended"
    return run["finished_at"]


def _usage(run: StepRunReply) -> Usage:
    return Usage(
        input_tokens=run["input_tokens"] or 0,
        output_tokens=run["output_tokens"] or 0,
        cache_read_tokens=run["cache_read_tokens"] or 0,
        cache_write_tokens=run["cache_write_tokens"] or 0,
        cost_usd=run["cost_usd"],
    )
