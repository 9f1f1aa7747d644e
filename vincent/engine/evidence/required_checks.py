"""Works out which checks a task has, and which of them a tree must pass before it lands."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from vincent.engine.evidence import check_keys, declared_checks, invocations
from vincent.engine.evidence.contributors import contributors
from vincent.engine.evidence.verification import latest_runs
from vincent.engine.workspace import content
from vincent.engine.workspace.files import Workspace
from vincent.git import branches, remembered, trees
from vincent.git.command import Git
from vincent.model.errors import InvalidError, ReasonedError
from vincent.model.evidence import Invocation, Verification
from vincent.model.proof import ProofSettings
from vincent.model.reasons import Reason
from vincent.model.records import ProjectCommands, StepRun
from vincent.model.states import RunState, State
from vincent.model.task import Task
from vincent.model.text import literal_template
from vincent.settings import project_file, strict_yaml
from vincent.store import step_runs, tasks, verifications
from vincent.store.database import Reader


@dataclass(frozen=True)
class Required:
    checks: list[Invocation]
    project_check: Invocation | None = None


def required(workspace: Workspace, timeout: float | None = None) -> Required:
    """The checks of a merge that has none of its own.

    These are the project's check, each declared one that has yet to pass, and the task's own if its files
    have been changed since they ran. Where the project has no check, they are all that the task and its
    contributors have run or declared.
    """
    project, task = _project_check(workspace, timeout), workspace.task()
    with workspace.store.read() as db:
        owners = reversed(contributors(db, task))
        found = [it for owner in owners for it in _of_task(db, workspace, owner, only_unmet=bool(project))]
        found += _outdated(db, workspace, task) if project else []
    checks = [*([project] if project else []), *(pointed_at(workspace, it) for it in found)]
    return Required(list(dict.fromkeys(checks)), project)


def all_so_far(workspace: Workspace, *, with_project: bool) -> dict[Invocation, str]:
    """Every check that the task and its contributors have run or passed over, but for those that may fail.

    Each has the key of its last run, so that whatever replaces the check replaces a new run of it too.
    """
    project, task = _project_check(workspace, None) if with_project else None, workspace.task()
    found: dict[Invocation, str] = {}
    with workspace.store.read() as db:
        for owner in reversed(contributors(db, task)):
            prefix = "" if owner.id == task.id else f"task {owner.id}/"
            for key, check in _keyed(db, workspace, owner):
                if not (project and check.text.strip() == owner.settings.commands.check.strip()):
                    found[pointed_at(workspace, check)] = prefix + key
    return found | ({project: check_keys.PROJECT} if project else {})


def to_prove(workspace: Workspace, tree: str) -> dict[Invocation, str]:
    """The checks that a merge requires, and the task's others that have run on `tree`, each with its key."""
    needed, keys = required(workspace).checks, all_so_far(workspace, with_project=True)
    with workspace.store.read() as db:
        runs = [it for it in (verifications.latest_of(db, workspace.id, check) for check in keys) if it]
        known = {it.invocation: it.key for it in verifications.of_task(db, workspace.id)}
    own = [it.invocation for it in runs if it.saw(tree)]
    return {it: keys.get(it) or known.get(it) or check_keys.of_proof(it) for it in (*own, *needed)}


def _keyed(db: Reader, workspace: Workspace, owner: Task) -> Iterator[tuple[str, Invocation]]:
    unmet = declared_checks.unmet(db, owner, workspace.path)
    replaced, allowed = {it.key for it in unmet}, _allowed_failures(step_runs.of_task(db, owner.id))
    for run in latest_runs(_lasting_runs(db, owner)):
        if not (run.run_id in allowed or check_keys.is_of_project(run.key) or run.key in replaced):
            yield run.key, run.invocation
    yield from ((it.key, it.check) for it in unmet if not it.may_fail)


def _allowed_failures(runs: Iterable[StepRun]) -> set[int]:
    return {run.id for run in runs if run.state is RunState.FAILED and run.passed}


def _lasting_runs(db: Reader, owner: Task) -> list[Verification]:
    """The runs of the owner's checks, without those that a machine's merge or commit only repeated.

    A later round may have replaced the check that was repeated.
    """
    of_visits = {run.id for run in step_runs.of_task(db, owner.id) if run.visit}
    runs = verifications.of_task(db, owner.id)
    return [it for it in runs if not (it.run_id in of_visits and check_keys.is_of_rerun(it.key))]


def _project_check(workspace: Workspace, timeout: float | None) -> Invocation | None:
    text = project_commands(workspace).check
    return invocations.prepare(literal_template(text), {}, timeout) if text.strip() else None


def project_commands(workspace: Workspace) -> ProjectCommands:
    """The project file as it is today on the branch that the task lands on. The task's version has no say."""
    git, task = workspace.checkout(), workspace.task()
    with workspace.store.read() as db:
        branch = tasks.landing_root(db, task).branch
    into, upstream = branch.merge_into or branch.base_branch, workspace.upstream
    try:
        # A remote that has moved on may have a stricter check by now.
        ahead = upstream if upstream and not branches.contains(git, into, upstream) else None
        if ahead and (theirs := _committed(git, ahead, ahead)):
            return theirs
        is_checked_out = branches.current(git) == into and (git.path / project_file.NAME).exists()
        revision = f"refs/heads/{into}" if branch.merge_into else into
        if not is_checked_out and (committed := _committed(git, revision, into)):
            return committed
        found = project_file.read(git.path)
        # The checkout may well be on the very branch that the task takes up, which must not judge itself.
        if task.start_from and branches.current(git) != into:
            return replace(found, proof=ProofSettings())
        return found
    except InvalidError as error:
        raise ReasonedError(Reason.CHECK_FAILED, f"the project's check cannot be read: {error}") from error


def _committed(git: Git, revision: str, name: str) -> ProjectCommands | None:
    if _lacks_the_folder(git, revision):
        return None
    kind, content = trees.look_up(git, revision, project_file.NAME)
    where = f"{project_file.NAME} on {name}"
    if kind == "symlink" and (outside := git.path / os.fsdecode(content)).exists():
        return project_file.parse(strict_yaml.read_optional_file(outside), where)
    if kind == "blob":
        return project_file.parse(content, where)
    if git.object_id(f"{revision}:{project_file.NAME}"):
        raise InvalidError(f"{where} is a link to nothing, or git lacks its content")
    return None


@remembered.by_ids
def _lacks_the_folder(git: Git, revision: str) -> bool:
    """Whether the commit has nothing of vincent's, which saves looking for the file again and again."""
    return git.ask("ls-tree", "--end-of-options", revision, project_file.NAME.partition("/")[0]) == ""


def _of_task(db: Reader, workspace: Workspace, owner: Task, *, only_unmet: bool) -> Iterator[Invocation]:
    unmet = declared_checks.unmet(db, owner, workspace.path)
    replaced, rows = {it.key for it in unmet}, {run.id: run for run in step_runs.of_task(db, owner.id)}
    runs = [
        it
        for it in _lasting_runs(db, owner)
        if it.key not in replaced and not check_keys.is_of_project(it.key)
    ]
    if only_unmet:
        of_steps = latest_runs(it for it in runs if rows[it.run_id].step_type != "merge")
        allowed = _allowed_failures(rows.values())
        runs = [it for it in of_steps if it.outcome != "passed" and it.run_id not in allowed]
    yield from (it.invocation for it in latest_runs(runs))
    yield from (it.check for it in unmet if not (only_unmet and it.may_fail))


def _outdated(db: Reader, workspace: Workspace, task: Task) -> list[Invocation]:
    """The task's passed checks, if something other than its workflow's later steps has changed its files."""
    rows = {run.id: run for run in step_runs.of_task(db, task.id)}
    runs = [it for it in verifications.of_task(db, task.id) if rows[it.run_id].step_type != "merge"]
    passed = [it for it in latest_runs(runs) if it.outcome == "passed"]
    # The project's check of the day is what `vincent run` gives its step, and today's takes its place.
    replaced = task.settings.commands.check.strip()
    if not (own := [it.invocation for it in passed if it.invocation.text.strip() != replaced]):
        return []
    since = [run for run in rows.values() if run.id > passed[-1].run_id and run.step_type != "trial"]
    if any(run.failure_reason is Reason.MERGE_CONFLICT for run in since):  # Someone has resolved it.
        return own
    if passed[-1].saw(tree := content.before_the_base_came_in(workspace)):
        return []
    # In a machine, the rows that would tell may have been superseded.
    was_blocked = any(run.visit or (run.state is RunState.FAILED and not run.passed) for run in since)
    edited = was_blocked or task.worktree.edited_after >= passed[-1].run_id
    undone = any(it.outcome == "failed" and it.saw(tree) for it in runs)
    return own if task.follow_up or task.state is State.DONE or edited or undone else []


def pointed_at(workspace: Workspace, check: Invocation, directory: str = "") -> Invocation:
    """The check, with this worktree or `directory` in place of the worktree of the task that ran it."""
    any_worktree = re.compile(rf"{re.escape(str(workspace.path.parent))}/\d+")
    wanted = directory or str(workspace.path)
    values = {name: any_worktree.sub(lambda _: wanted, it) for name, it in check.values.items()}
    argv = tuple(any_worktree.sub(lambda _: wanted, it) for it in check.argv)
    return replace(check, values=values, argv=argv)
