"""Brings a task to rest for a person to work in, and reads its files again when they have."""

from dataclasses import dataclass

from vincent.agents import roster
from vincent.agents.adapter import Request
from vincent.engine.actions import pause
from vincent.engine.actions.target import Target
from vincent.engine.evidence import marks
from vincent.engine.workspace import attached, building, sandboxing
from vincent.engine.workspace.environments import task_environment
from vincent.model.advice import instead
from vincent.model.errors import ConflictError
from vincent.model.evidence import Checkpoint
from vincent.model.states import AT_REST, HOLDS_SLOT, SETTLED, State
from vincent.process import environment
from vincent.process.runners.sandbox import needed_by
from vincent.store import step_runs


@dataclass(frozen=True)
class TakeOver:
    agent: bool = False  # The person wants the agent's own CLI, and not a shell.


@dataclass(frozen=True)
class Program:
    """How a client starts a shell, or the agent's CLI, in the worktree."""

    was_paused: bool
    variables: dict[str, str | None]
    argv: list[str] | None
    warnings: list[str]


def take_over(target: Target, request: TakeOver) -> Program:
    task, services = target.task, target.services
    if task.state is State.ARCHIVED:
        raise _refusal(target)
    if task.worktree.since is None:
        problem = f"task {task.id} has not started, so it has no worktree yet"
        raise ConflictError(
            f"{problem}; `vincent task edit {task.id}` changes what it is to do", state=task.state
        )
    if request.agent:
        _agent_command(target)  # Refused before anything is stopped.
    if was_paused := task.state in (State.QUEUED, *HOLDS_SLOT):
        pause.pause(target, pause.Pausing(now=True))
        target = target.about(target.workspace.task())
    if target.task.state not in AT_REST:
        raise _refusal(target)
    if target.task.state in SETTLED:
        target.await_quiet(target.task)
    building.prepare(target.workspace)
    attached.write(services, task.id)
    argv, own = _agent_command(target) if request.agent else (None, {})
    env = task_environment(services.config(), services.paths, target.project(), target.task, own)
    warnings = []
    if (box := target.task.worktree.confined_by) and argv:
        needed = [argv[0], *needed_by(env)]
        argv = [*sandboxing.prefix(services, target.task, box, target.workspace.path, needed), *argv]
    elif box:
        warnings.append(
            f"this shell is outside the sandbox {box!r}, which wrote these files; "
            "run none that you have not read"
        )
    inherited = environment.inherited()
    variables: dict[str, str | None] = {
        name: None for name, it in target.task.settings.env.items() if it is None
    }
    variables |= {name: it for name, it in env.items() if inherited.get(name) != it or name in own}
    return Program(was_paused, variables, argv, warnings)


def refresh(target: Target) -> None:
    """Keeps what a person has done in a checkpoint, and brings the task's marks up to date."""
    workspace = target.workspace
    with workspace.exclusive():
        if target.task.state in AT_REST and workspace.exists():
            building.prepare(workspace)
            kept = workspace.checkpoint(Checkpoint.UNLISTED)
            marks.store(workspace, kept)


def _refusal(target: Target) -> ConflictError:
    task = target.task
    advice = instead("take over", task.id, task.state)
    return ConflictError(f"cannot take over task {task.id}: it is {task.state}. {advice}", state=task.state)


def _agent_command(target: Target) -> tuple[list[str], dict[str, str]]:
    """What opens the CLI of the task's last agent on its conversation, and the variables that it needs."""
    task, services = target.task, target.services
    shell = f"`vincent task shell {task.id}` opens your shell there"
    run = next((it for it in reversed(target.runs()) if it.step_type == "agent" and it.conversation_id), None)
    if run is None or not run.agent:
        raise ConflictError(
            f"no agent has a conversation in task {task.id}; {shell}", reason="no_conversation"
        )
    with services.store.read() as db:
        choice = step_runs.choice_of(db, run.id)
    files = attached.write(services, task.id)
    request = Request(
        prompt="",
        worktree=target.workspace.path,
        model=choice.model or "",
        effort=choice.effort or "",
        resume=run.conversation_id,
        attachments=files[0].parent if files else None,
    )
    agent = roster.find(services.config(), run.agent)
    if agent is None or (arguments := agent.adapter.interactive(request)) is None:
        raise ConflictError(
            f"{run.agent} has no interactive mode that vincent knows; {shell}", reason="not_interactive"
        )
    if (path := agent.locate()) is None:
        raise ConflictError(agent.not_installed, reason="agent_unavailable")
    return [path, *agent.command[1:], *agent.arguments, *arguments], dict(agent.env)
