"""Works out the tasks that a fan-out's lanes become."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from vincent.engine.services import Services
from vincent.engine.tasks import naming, position
from vincent.engine.tasks.new_task import NewTask
from vincent.engine.tasks.template_facts import task_facts
from vincent.git import branches, repository
from vincent.git.command import Git
from vincent.model.errors import InvalidError, ReasonedError
from vincent.model.records import Project
from vincent.model.states import State
from vincent.model.task import Budget, LaneOf, Task
from vincent.model.text import one_line, sentence, suggestion
from vincent.settings import project_file
from vincent.store import projects, tasks
from vincent.store.database import Reader, Store
from vincent.workflow import fields
from vincent.workflow.context import LaneFacts
from vincent.workflow.loading import to_text
from vincent.workflow.resolution import lane_choice, lane_workflow
from vincent.workflow.schema import FanOutStep, Lane, Workflow, walk
from vincent.workflow.templates.template import template


@dataclass(frozen=True)
class DueLane:
    """A lane that is to start."""

    written: Lane
    facts: LaneFacts
    project: str | None  # The name of the project that it lands in by itself.


def plan(
    services: Services,
    parent: Task,
    workflow: Workflow,
    step: FanOutStep,
    origin: str,
    lanes: Sequence[DueLane],
) -> list[NewTask]:
    """A task for each of the lanes. The caller holds `Services.naming` until it has inserted them."""
    catalog = services.catalog()
    with services.store.read() as db:
        home = projects.get(db, parent.project_id)
        started = {it.lane_id: it.id for it in tasks.lanes(db, parent.id, origin)}
    namer, planned = naming.Namer(services.store, home), []
    for due in lanes:
        lane, own = due.written, lane_workflow(due.written, step, workflow)
        project = home if due.project is None else _named(services.store, due.project)
        base = parent.branch.name if due.project is None else project.default_branch
        facts = replace(
            task_facts(parent),
            title=f"{parent.title} — {one_line(due.facts.item, 80) or due.facts.id}",
            fields=fields.with_defaults(own.fields, {**parent.fields, **lane.fields}),
            base_branch=base,
        )
        settings = parent.settings.with_choice(
            lane_choice(lane, step, position.choice(parent), workflow, catalog)
        )
        if due.project is not None:
            _require_base(project)
            runner = parent.worktree.confined_by or settings.runner
            settings = replace(
                settings, commands=project_file.read(project.path), runner=runner, commit_message=None
            )
        namer.go_on_in(project)
        new = NewTask(
            project_id=project.id,
            facts=namer.derive(facts, catalog.config),
            workflow=own,
            workflow_yaml=to_text(own),
            merge_into=base,
            github_issue=parent.github_issue,
            settings=settings if lane.priority is None else replace(settings, priority=lane.priority),
            budget=Budget(None, None),  # It spends under the caps of the tasks above it.
            lane=LaneOf(
                parent_task_id=parent.id,
                id=due.facts.id,
                order=due.facts.index - 1,
                origin=origin,
                expendable=step.merge.strategy == "rank",
                joins=due.project is None,
                item=due.facts.item,
            ),
        )
        planned.append(new)
        started[due.facts.id] = new.facts.id
    return [_with_needs(new, due.written, step, started) for new, due in zip(planned, lanes, strict=True)]


def _with_needs(new: NewTask, lane: Lane, step: FanOutStep, started: Mapping[str, int]) -> NewTask:
    """The lane, waiting for those that it needs. One that its guard left out passes its own needs on.

    In another project it is stacked on a lane of that project, whose work may not have landed.
    """
    written, needed = {it.id: it for it in step.lanes}, list(lane.needs)
    for name in needed:
        needed += [it for it in written[name].needs if name not in started and it not in needed]
    after = [it for it in needed if it in started]
    stack = bool(lane.project) and [written[it].project for it in after] == [lane.project]
    return replace(new, after=tuple(started[it] for it in after), stack=stack)


def fan_out_of(db: Reader, lane: LaneOf) -> FanOutStep | None:
    """The step that made the lane, if its parent is still running that workflow."""
    steps = position.workflow_of(db, tasks.get(db, lane.parent_task_id)).steps
    step_id = lane.origin.partition(":")[2]
    return next((it for it in steps if isinstance(it, FanOutStep) and it.id == step_id), None)


def fates(db: Reader, task: Task) -> list[str]:
    """A sentence for each lane of the task that is not joined. Of one that started again, the latest."""
    alone = {
        (it.parent_task_id, it.lane_origin, it.lane_id): it
        for it in tasks.descendants(db, task.id)
        if not it.lands_with_parent
    }
    return [sentence(f"I{fate(db, lane)[1:]}") for lane in alone.values()]


def fate(db: Reader, lane: Task) -> str:
    """What has become of the work of a lane that is not joined."""
    where = f"in {projects.get(db, lane.project_id).name}, task {lane.id}"
    if lane.merge.landed and not lane.merge.has_unmerged_work:
        return f"{where} has merged into {lane.merge.landed.into}"
    if lane.pull_request and lane.pull_request.url:
        return f"{where} has opened {lane.pull_request.url}"
    if lane.state is not State.DONE:
        return f"{where} is {lane.state}"
    if lane.has_nothing_to_land:
        return f"{where} changed nothing"
    return f"{where} waits for `vincent task merge {lane.id}`"


def require_known_projects(store: Store, workflow: Workflow) -> None:
    """Refuses a lane whose project does not exist, where its name is known before the task runs."""
    for step in (it for it in walk(workflow.steps) if isinstance(it, FanOutStep)):
        for lane in step.written_lanes:
            if lane.project and template(lane.project).literal:
                _named(store, lane.project)
            require_known_projects(store, lane_workflow(lane, step, workflow))


def _named(store: Store, name: str) -> Project:
    with store.read() as db:
        known = {it.name: it for it in projects.every(db)}
    if name not in known:
        hint = suggestion(name, known) or "; register it with `vincent project add PATH`"
        raise InvalidError(f"a lane names the project {name[:200]!r}, and there is none{hint}")
    return known[name]


def _require_base(project: Project) -> None:
    git = Git(Path(project.path))
    try:
        repository.require_present(git)
    except ReasonedError as error:
        raise InvalidError(str(error)) from error
    if branches.tip(git, project.default_branch) is None:
        raise InvalidError(f"the project {project.name} has no branch {project.default_branch}")
