"""Runs a coding agent on a prompt, and then the step's check."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path

from vincent.agents import roster
from vincent.agents.adapter import Ending, Request
from vincent.agents.roster import Agent
from vincent.engine.attempts import (
    budget_shares,
    checkpointing,
    earlier_answers,
    runner_choice,
    shell,
    typed_results,
    usage_limits,
)
from vincent.engine.attempts.attempt import SUMMARY_BYTES, Attempt
from vincent.engine.attempts.conversation import Session
from vincent.engine.attempts.job import Job
from vincent.engine.attempts.retries import attempts
from vincent.engine.halts import Requeue
from vincent.engine.services import Share
from vincent.engine.steps import worker
from vincent.engine.steps.after_changes import check_and_commit
from vincent.engine.steps.dispatch import perform
from vincent.engine.tasks import budget
from vincent.engine.tasks.history import Place
from vincent.engine.workspace import attached, read_only
from vincent.model.errors import ReasonedError
from vincent.model.evidence import Checkpoint, Invocation
from vincent.model.permissions import OnInput, PermissionMode
from vincent.model.reasons import RETRYABLE, Reason
from vincent.model.records import AgentChoice, StepRun
from vincent.model.states import RunState
from vincent.model.text import last_bytes
from vincent.model.units import KIB
from vincent.process.interrupt import Clock
from vincent.store import steers, step_runs, tasks
from vincent.workflow.resolution import resolve
from vincent.workflow.schema import AgentStep, ParallelStep

_RESULT_BYTES = 256 * KIB
_KILLED = (-1, 137)  # By any signal, or by KILL within a runner.
_CARRY_ON = (
    "You were interrupted before you finished. The files are as you left them. "
    "Carry on with the task from where you stopped."
)


@dataclass(frozen=True)
class AgentRun:
    """Agent work that vincent itself has worded, so that its prompt is plain text and no template."""

    continues: bool = False  # It carries on the task's last conversation.
    takes_steers: bool = False  # Otherwise a steer that it hears still waits for its own step.
    looks_at: str | None = None  # The commit that it only reads, in a checkout of its own.
    schema: Path | None = None
    accept: Callable[[str], object] | None = None  # Raises ReasonedError for an answer that is of no use.
    for_steers: bool = False  # The waiting messages are its work, and come before the prompt.
    resumes: StepRun | None = None  # The attempt whose conversation it carries on.
    background: str = ""  # What it is told as well if it has to start a new conversation.
    conclude: Callable[[Attempt], None] | None = None  # Runs after the check, as a part of the attempt.


@perform.register
def work(step: AgentStep, job: Job, place: Place, own_run: AgentRun | None = None) -> None:
    for attempt in attempts(job, step, place):
        if attempt.stands_on is None:
            _attempt(attempt, step, own_run)
            continue
        with attempt.opened():
            attempt.outcome.summary = attempt.outcome.result = attempt.stands_on
            typed_results.carry_over(attempt, step)
            if own_run and own_run.for_steers:
                _drop_requests_met_by_hand(attempt)
            _conclude(attempt, own_run, shell.check_of(attempt, step), None)


def _attempt(attempt: Attempt, step: AgentStep, own_run: AgentRun | None) -> None:
    job, looks_at = attempt.job, own_run.looks_at if own_run else None
    resolved = resolve(step, job.choice, job.workflow, job.services.catalog())
    name = resolved.agent.value
    choice = AgentChoice(agent=name, model=resolved.model.value or None, effort=resolved.effort.value or None)
    agent, files = roster.find(attempt.config, name), attached.write(job.services, job.task.id)
    seen = {"checkpoint_before": looks_at, "checkpoint_after": looks_at}
    with _opened(attempt, name, agent, **vars(choice), **seen) as share:
        prompt = _with_attachments(step.prompt if own_run else attempt.render(step.prompt), files)
        request = Request(
            prompt=_with_failure(attempt, prompt),
            worktree=job.worktree.path,
            model=choice.model or "",
            effort=choice.effort or "",
            mode=_mode(step, job, agent if looks_at or step.read_only else None),
            allowed_tools=step.allowed_tools,
            budget_usd=share.dollars if share else None,
            schema=own_run.schema if own_run else None,
            sandboxed=runner_choice.is_sandboxed(attempt),
            attachments=files[0].parent if files else None,
        )
        request, check = typed_results.asking_for(attempt, step, request), shell.check_of(attempt, step)
        agent = _able(agent, name, step, request.mode)
        with (
            nullcontext() if looks_at else checkpointing.around(attempt, "attempt") as span,
            _changes_put_back(attempt) if step.read_only else nullcontext(),
        ):
            ending = _converse(attempt, step, agent, choice, request, own_run)
            _heed_budget(attempt, agent, ending, share)
            _judge(attempt, agent, ending)
        typed_results.read(attempt, step)
        if own_run and own_run.accept:
            own_run.accept(attempt.outcome.result)
        _conclude(attempt, own_run, check, span.after if span else None)
        if attempt.place.metric or not _takes_steers(job, step, own_run):  # A pass may yet be undone.
            attempt.steers.clear()
        elif not (own_run or check) and _has_made_requested_changes(attempt, step):
            check_and_commit(attempt)


def _drop_requests_met_by_hand(attempt: Attempt) -> None:
    """Takes only the messages that were waiting when a person finished the step."""
    by_hand = attempt.job.task.progress.by_hand
    attempt.new_steers()
    attempt.steers = {key: it for key, it in attempt.steers.items() if by_hand and key in by_hand.steer_ids}


def _has_made_requested_changes(attempt: Attempt, step: AgentStep) -> bool:
    """Whether the step has heard a revision, and has the files to itself so that they can be checked."""
    if worker.only_reads(step) or isinstance(attempt.place.group, ParallelStep):
        return False
    with attempt.job.store.read() as db:
        return any(it.id in attempt.steers for it in steers.revisions(db, attempt.job.task.id))


def _conclude(
    attempt: Attempt, own_run: AgentRun | None, check: Invocation | None, files: Checkpoint | None
) -> None:
    shell.run_check(attempt, check, files)
    if own_run and own_run.conclude:
        own_run.conclude(attempt)


def _takes_steers(job: Job, step: AgentStep, own_run: AgentRun | None) -> bool:
    """Whether the messages that it heard are dealt with. One that only reads cannot mend another's work."""
    if own_run:
        return own_run.takes_steers or own_run.for_steers
    if not worker.only_reads(step):
        return True
    with job.store.read() as db:
        last = worker.of(db, job.task) if steers.revisions(db, job.task.id) else None
    return last is None or last.only_reads


def _changes_put_back(attempt: Attempt) -> AbstractContextManager[None]:
    def tell(what: str) -> None:
        attempt.warn(f"the step is read-only, and {what}")

    return read_only.kept_as_it_is(attempt.job.workspace, tell)


def _with_attachments(prompt: str, files: list[Path]) -> str:
    if not files:
        return prompt
    listed = "".join(f"\n- {it}" for it in files)
    return f"{prompt}\n\nThe user has attached these files, which are not part of the repository:{listed}"


@contextmanager
def _opened(attempt: Attempt, name: str, agent: Agent | None, /, **columns: object) -> Iterator[Share | None]:
    """Opens the attempt once the budget and the agent's usage window allow it."""
    with budget_shares.share_for(attempt, priced=bool(agent and agent.adapter.may_report_a_price)) as share:
        usage_limits.require_daily_budget(attempt.job)
        usage_limits.require_open_window(attempt.job, name)
        with attempt.opened(agent.adapter.protocol if agent else None, notes_start=False, **columns):
            if share:
                share.run_id = attempt.run_id
            yield share


def _heed_budget(attempt: Attempt, agent: Agent, ending: Ending, share: Share | None) -> None:
    """Requeues an agent that has spent only its share, and warns of one that gave no price under a cap."""
    with attempt.job.store.read() as db:
        cost = step_runs.used_by_run(db, attempt.run_id).cost_usd
        capped = budget.caps_over(db, tasks.get(db, attempt.job.task.id)).max_cost_usd
    if ending.failure is Reason.COST_LIMIT and share and share.partial and cost:
        raise Requeue
    if capped and cost is None and ending.failure is None:
        attempt.warn(budget.unpriced_warning(agent.name, agent.adapter))


def _mode(step: AgentStep, job: Job, read_only_agent: Agent | None) -> PermissionMode:
    """The strictest mode among the step's, the task's, and for an agent that only reads, its CLI's own."""
    modes = {
        step.permission_mode or PermissionMode.FULL_AUTO,
        *(read_only_agent.adapter.modes if read_only_agent else ()),
    }
    modes |= {PermissionMode.RESTRICTED} if job.task.settings.restricted else set()
    return max(modes, key=list(PermissionMode).index)


def _able(agent: Agent | None, name: str, step: AgentStep, mode: PermissionMode) -> Agent:
    if agent is None:
        raise ReasonedError(Reason.AGENT_UNAVAILABLE, f"config.yaml no longer has an agent {name!r}")
    if mode not in agent.adapter.modes:
        raise ReasonedError(Reason.RESTRICTED_UNSUPPORTED, f"{name} cannot enforce the {mode} mode")
    if step.on_input is OnInput.REQUIRE and not agent.adapter.can_ask:
        raise ReasonedError(Reason.INPUT_UNSUPPORTED, f"it has on_input: require, and {name} cannot ask")
    return agent


def _with_failure(attempt: Attempt, prompt: str) -> str:
    failures = attempt.job.history.failures(attempt.step, attempt.place)
    # What no retry could mend, such as a missing login, has nothing to teach the agent.
    if failed := next((run for run in reversed(failures) if run.failure_reason in RETRYABLE), None):
        prompt += f"\n\nThe previous attempt failed ({failed.failure_reason}): {failed.failure_message}."
        if failed.failure_output != failed.failure_message:
            prompt += f" Its work is still in the files. The output ended with:\n\n{failed.failure_output}"
    return prompt


def _converse(
    attempt: Attempt,
    step: AgentStep,
    agent: Agent,
    choice: AgentChoice,
    fresh: Request,
    own_run: AgentRun | None,
) -> Ending:
    if (path := agent.locate()) is None:
        raise ReasonedError(Reason.AGENT_UNAVAILABLE, agent.not_installed)
    clock = Clock(step.timeout or attempt.config.defaults.agent_timeout)
    steer = "\n\n".join(attempt.new_steers())

    def run(request: Request) -> Ending:
        if steer and own_run and own_run.for_steers:
            request = replace(request, prompt=f"{steer}\n\n---\n{request.prompt}")
        elif steer:
            request = replace(request, prompt=f"{request.prompt}\n\nThe user adds:\n\n{steer}")
        attempt.update(conversation_id=request.resume)
        attempt.note_start(
            choice, prompt=request.prompt, **({"resumes": request.resume} if request.resume else {})
        )
        return Session(attempt, step, agent, (path, *agent.command[1:]), request, clock).run()

    cut_short = _cut_short(attempt, agent)
    earlier = cut_short or _continued(attempt.job, step, own_run)
    if earlier and earlier.conversation_id and earlier.agent == agent.name and agent.adapter.can_resume:
        prompt = _CARRY_ON if cut_short else fresh.prompt
        ending = run(replace(fresh, prompt=prompt, resume=earlier.conversation_id))
        if not ending.conversation_lost:
            return ending
        attempt.transcript.note(
            "error", error=f"{agent.name} no longer has the conversation; starting afresh"
        )
    elif step.continue_from:
        problem = f"{agent.name} cannot continue the conversation of step {step.continue_from!r}"
        attempt.transcript.note("error", error=f"{problem}; starting afresh")
    background = f"\n\n{own_run.background}" if own_run and own_run.background else ""
    return run(replace(fresh, prompt=fresh.prompt + background + earlier_answers.for_a_prompt(attempt)))


def _cut_short(attempt: Attempt, agent: Agent) -> StepRun | None:
    """The attempt whose conversation this one picks up, because something other than the agent ended it."""
    task = attempt.job.task
    for run in reversed(attempt.job.history.runs(attempt.step, attempt.place)):
        superseded = run.id <= task.progress.retry_floor and attempt.step.id in task.progress.edits
        if superseded or (run.step_type == "reviewer" and run.id <= attempt.place.since):
            break
        was_killed = run.failure_reason is Reason.AGENT_ERROR and run.exit_code in _KILLED
        was_stopped = run.state is RunState.INTERRUPTED or run.failure_reason is Reason.COST_LIMIT
        if not (was_stopped or (was_killed and agent.adapter.resumes_after_a_kill)):
            break
        if run.conversation_id:
            return run
    return None


def _continued(job: Job, step: AgentStep, own_run: AgentRun | None) -> StepRun | None:
    if own_run and own_run.resumes:
        own = job.history.last_conversation(step.id)  # An earlier try may have had to start afresh.
        return own if own and own.id > own_run.resumes.id else own_run.resumes
    if step.continue_from:
        return job.history.last_conversation(step.continue_from)
    continues = own_run.continues if own_run else job.task.follow_up and job.task.follow_up.continues
    return job.history.last_conversation() if continues else None


def _judge(attempt: Attempt, agent: Agent, ending: Ending) -> None:
    outcome = attempt.outcome
    outcome.summary = outcome.result = last_bytes(ending.result, _RESULT_BYTES)
    outcome.result_cut = outcome.result_cut or len(outcome.result) < len(ending.result)
    if ending.failure is None:
        usage_limits.window_open(attempt.job, agent.name)
        return
    outcome.summary = last_bytes(f"{ending.result}\n{ending.message}".strip(), SUMMARY_BYTES)
    if ending.failure is Reason.USAGE_LIMIT:
        raise usage_limits.window_spent(attempt.job, agent.name, ending.resets_at)
    raise ReasonedError(ending.failure, ending.message)
