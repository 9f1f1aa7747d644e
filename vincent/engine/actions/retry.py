"""Runs a blocked step again with all its retries: perhaps rewritten, or with another branch or agent."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated

from vincent.engine.actions.hand_back import HandBack, HandingBack
from vincent.engine.actions.target import ExpectedTree, Extras, Target
from vincent.engine.tasks import naming, position
from vincent.engine.tasks.requests import AgentRequest, Name
from vincent.engine.tasks.rewriting import rewrite, with_steps
from vincent.engine.workspace import own_branch
from vincent.git import branches
from vincent.model.errors import InvalidError
from vincent.model.reasons import Reason
from vincent.model.records import AgentChoice
from vincent.model.replies.actions import Additions
from vincent.model.rules import max_bytes
from vincent.model.states import Action
from vincent.model.text import literal_template
from vincent.model.units import KIB, MIB
from vincent.store import step_runs, tasks
from vincent.workflow.loading import to_text
from vincent.workflow.resolution import overlay
from vincent.workflow.schema import CommitStep, MergeStep, Step, walk


@dataclass(frozen=True, kw_only=True)
class Overrides(AgentRequest, HandBack):
    prompt_override: Annotated[str, max_bytes(MIB)] = ""
    run_override: Annotated[str, max_bytes(16 * KIB)] = ""
    check_override: Annotated[str, max_bytes(16 * KIB)] = ""
    branch_override: Name = ""
    message: Annotated[str, max_bytes(16 * KIB)] = ""
    expected_tree: ExpectedTree = None


def retry(target: Target, overrides: Overrides) -> Extras:
    task = target.task
    target.require_tree(overrides.expected_tree)
    changes: dict[str, object] = {}
    text: str | None = None
    warnings: list[str] = []
    if task.block_reason is Reason.SETUP_FAILED and overrides.run_override:
        changes["commands"] = replace(task.settings.commands, setup=overrides.run_override)
        changes["edits"] = {**task.progress.edits, position.SETUP: "run"}
        overrides = replace(overrides, run_override="")
    if overrides.message.strip():
        changes["commit_message"] = overrides.message
    if replace(overrides, branch_override="", note="", done=False, expected_tree=None) != Overrides():
        text, warnings = _rewrite(target, overrides, changes)
    if overrides.branch_override not in ("", task.branch.name):
        changes |= _move_branch(target, overrides.branch_override)
    added = _queue(target, overrides, text, changes)
    return added | {"warnings": [*warnings, *added.get("warnings", ())]} if warnings else added


def with_step(target: Target, step: Step) -> Additions:
    """Retries the task, with `step` in place of the one that has its id."""
    text = to_text(with_steps(target.workflow(), [step]))
    if follow_up := target.task.follow_up:
        return _queue(target, HandBack(), None, {"follow_up": replace(follow_up, workflow_yaml=text)})
    return _queue(target, HandBack(), text, {})


def _queue(target: Target, request: HandBack, snapshot: str | None, changes: dict[str, object]) -> Additions:
    task, handing_back = target.task, HandingBack(target, request)
    with target.store.write() as tx:
        added = handing_back.record(tx)
        floor = step_runs.newest_id(tx, task.id)
        tasks.move(tx, task.id, Action.RETRY, retry_floor=floor, quota_waived=True, **changes)
        if snapshot:
            tasks.set_snapshot(tx, task.id, snapshot)
    return added


def _rewrite(
    target: Target, overrides: Overrides, changes: dict[str, object]
) -> tuple[str | None, list[str]]:
    """Applies the overrides to the workflow, and adds to `changes`.

    Gives the new snapshot, if there is one, and warnings.
    """
    task, workflow = target.task, target.workflow()
    also: Sequence[Step] = ()
    with target.store.read() as db:
        blocked_run, edited = position.blocked_run(db, task), position.blocked_step(db, task, workflow)
    if overrides.message.strip() and isinstance(edited, CommitStep | MergeStep):
        rejected, edited = edited.message, replace(edited, message=literal_template(overrides.message))
        alike = (it for it in walk(workflow.steps) if isinstance(it, CommitStep | MergeStep))
        also = [replace(it, message=edited.message) for it in alike if it.message == rejected]
    for key in ("prompt", "run", "check"):
        if source := getattr(overrides, f"{key}_override"):
            if task.follow_up and key != "check":
                raise InvalidError(
                    f"{key}_override: a follow-up is not in the task's workflow; skip it and ask again"
                )
            if edited is None or not hasattr(edited, key):
                raise InvalidError(f"{key}_override: the task is not blocked at a step that has a {key}")
            edited = replace(edited, **{key: source})
            if key != "check":
                changes["edits"] = {**task.progress.edits, edited.id: key}
    rewritten = rewrite(
        workflow,
        edited,
        wanted=overrides,
        before=position.choice(task),
        ran=blocked_run.agent if blocked_run else None,
        catalog=target.services.catalog(),
        earlier=target.passed_steps() if task.follow_up else (),
        also=also,
    )
    if (revising := task.progress.revising) and overrides.choice != AgentChoice():
        changes["revising"] = replace(revising, **vars(overlay(overrides.choice, revising)))
    if task.follow_up:
        text = rewritten.text or task.follow_up.workflow_yaml
        changes["follow_up"] = replace(task.follow_up, workflow_yaml=text, **vars(rewritten.choice))
        return None, rewritten.warnings
    changes |= tasks.choice_columns(rewritten.choice)
    return rewritten.text, rewritten.warnings


def _move_branch(target: Target, name: str) -> dict[str, object]:
    task, git = target.task, target.checkout()
    if not branches.is_legal(name):
        raise InvalidError(f"branch_override: {name!r} is not a legal branch name")
    _, obstacle = naming.Namer(target.store, target.project()).survey(task.branch.base_branch, name, task.id)
    if obstacle:
        raise InvalidError(f"branch_override: {obstacle}")
    present = task.worktree.made and target.services.paths.worktree(task.id).is_dir()
    if not own_branch.rename(git, task, name) and not present:
        return {"branch_name": name, "has_worktree": False}
    return {"branch_name": name}
