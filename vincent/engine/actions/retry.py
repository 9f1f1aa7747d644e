"""A blocked step again with all its retries, perhaps rewritten, on another branch or with another agent."""

from dataclasses import dataclass, replace
from typing import Annotated

from vincent.engine import cursor, naming
from vincent.engine.actions.subject import Extras, Subject
from vincent.engine.creation import Choosing, Name
from vincent.git import branches
from vincent.model.errors import InvalidError
from vincent.model.findings import Report
from vincent.model.reasons import Reason
from vincent.model.records import AgentChoice
from vincent.model.rules import max_bytes
from vincent.model.states import Action
from vincent.model.units import KIB, MIB
from vincent.store import step_runs, tasks
from vincent.workflow.loading import parse, to_text
from vincent.workflow.resolution import check_agents, overlay
from vincent.workflow.schema import AgentStep, CommandStep, FanOutStep, GroupStep, Step, Workflow
from vincent.workflow.structure import check_structure


@dataclass(frozen=True, kw_only=True)
class Overrides(Choosing):
    prompt_override: Annotated[str, max_bytes(MIB)] = ""
    run_override: Annotated[str, max_bytes(16 * KIB)] = ""
    branch_override: Name = ""


def retry(subject: Subject, overrides: Overrides) -> Extras:
    task, services = subject.task, subject.services
    changes: dict[str, object] = {"quota_waived": True}
    text: str | None = None
    warnings: list[str] = []
    if task.block_reason is Reason.SETUP_FAILED and overrides.run_override:
        changes["commands"] = replace(task.commands, setup=overrides.run_override)
        overrides = replace(overrides, run_override="")
    if replace(overrides, branch_override="") != Overrides():
        text, warnings = _rewrite(subject, overrides, changes)
    with services.naming:
        if overrides.branch_override not in ("", task.branch_name):
            changes |= _move_branch(subject, overrides.branch_override)
        with services.store.write() as tx:
            tasks.move(tx, task.id, Action.RETRY, retry_floor=step_runs.newest_id(tx, task.id), **changes)
            if text:
                tasks.set_snapshot(tx, task.id, text)
    return {"warnings": warnings} if warnings else None


def _rewrite(
    subject: Subject, overrides: Overrides, changes: dict[str, object]
) -> tuple[str | None, list[str]]:
    """Adds to `changes`. Gives the new snapshot, if there is one, and warnings."""
    task, workflow = subject.task, subject.workflow()
    with subject.services.store.read() as db:
        blocked_run, edited = cursor.blocked_run(db, task), cursor.blocked_step(db, task, workflow)
    for key, kind in (("prompt", AgentStep), ("run", CommandStep)):
        if source := getattr(overrides, f"{key}_override"):
            if task.follow_up:
                raise InvalidError(
                    f"{key}_override: a follow-up is not in the task's workflow; skip it and ask again"
                )
            if not isinstance(edited, kind):
                raise InvalidError(f"{key}_override: the task is not blocked at {_STEP_WITH[key]} step")
            edited = replace(edited, **{key: source})
            changes["edits"] = {**task.edits, edited.id: key}
    ran = blocked_run.agent if blocked_run else None
    choice = _over(overrides, overlay(task.follow_up or AgentChoice(), task.overrides), ran)
    if isinstance(edited, AgentStep) and (edited.agent or edited.model or edited.effort):
        edited = replace(edited, **vars(_over(overrides, edited, ran)))  # Or the step's own would still win.
    revised = replace(workflow, steps=_with_step(workflow.steps, edited)) if edited else workflow
    text = None if revised == workflow else to_text(revised)
    warnings = _check(subject, revised, text, choice)
    if task.follow_up:
        changes["follow_up"] = replace(
            task.follow_up, workflow_yaml=text or task.follow_up.workflow_yaml, **vars(choice)
        )
        return None, warnings
    changes |= naming.override_columns(choice)
    return text, warnings


_STEP_WITH = {"prompt": "an agent", "run": "a command"}


def _over(choice: AgentChoice, beneath: AgentChoice, ran: str | None) -> AgentChoice:
    """A model that was chosen for the agent that ran is dropped along with that agent."""
    return overlay(
        choice, replace(overlay(beneath, AgentChoice()), agent=beneath.agent or (choice.agent and ran))
    )


def _with_step(steps: tuple[Step, ...], new: Step) -> tuple[Step, ...]:
    def swap(step: Step) -> Step:
        if step.id == new.id:
            return new
        if isinstance(step, GroupStep):
            return replace(step, steps=_with_step(step.steps, new))
        if isinstance(step, FanOutStep) and isinstance(new, AgentStep) and step.merge.agent:
            return (
                replace(step, merge=replace(step.merge, agent=new)) if step.merge.agent.id == new.id else step
            )
        return step

    return tuple(map(swap, steps))


def _check(subject: Subject, workflow: Workflow, text: str | None, choice: AgentChoice) -> list[str]:
    catalog, report = subject.services.catalog(), parse(text).report.copy() if text else Report()
    report.positions = {}
    if text and not subject.task.follow_up:
        check_structure(workflow, catalog.config, report)
    check_agents(workflow, choice, catalog, report)
    report.errors = [replace(finding, line=None) for finding in report.errors]
    report.raise_errors()
    return [str(replace(finding, line=None)) for finding in report.warnings]


def _move_branch(subject: Subject, name: str) -> dict[str, object]:
    task, git = subject.task, subject.checkout()
    if not branches.is_legal(name):
        raise InvalidError(f"branch_override: {name!r} is not a legal branch name")
    if obstacle := naming.Namer(subject.services.store, subject.project()).survey(
        task.base_branch, name, task.id
    )[1]:
        raise InvalidError(f"branch_override: {obstacle}")
    if task.base_sha and branches.tip(git, task.branch_name):
        branches.rename(git, task.branch_name, name)
    elif not (task.has_worktree and subject.services.paths.worktree(task.id).is_dir()):
        return {"branch_name": name, "has_worktree": False}
    return {"branch_name": name}
