"""Chooses the id and the branch of a new task."""

from dataclasses import replace
from pathlib import Path

from vincent.engine.tasks.template_facts import project_facts
from vincent.git import branches
from vincent.git.branches import Base
from vincent.git.command import Git
from vincent.model.errors import InvalidError
from vincent.model.records import Project
from vincent.settings.config import Config
from vincent.store import tasks
from vincent.store.database import Store
from vincent.workflow import branch_names
from vincent.workflow.branch_names import BranchRule
from vincent.workflow.context import TaskFacts


class Namer:
    """Hands out ids and branch names. Hold `Services.naming` from its making until the rows are written."""

    def __init__(self, store: Store, project: Project) -> None:
        self._store = store
        self._project = project
        self._given: set[str] = set()
        with store.read() as db:
            self._next_id = tasks.next_id(db)

    def go_on_in(self, project: Project) -> None:
        """Names the next tasks in another project."""
        self._project = project

    def name(self, rule: BranchRule, facts: TaskFacts) -> tuple[TaskFacts, Base | None]:
        """The facts with an id and a branch, and where the base points."""
        obstacles: list[str] = []
        # An earlier installation may have left branches with ids in their names. A later id gets past those.
        while len(obstacles) < 2 or obstacles[-1] != obstacles[-2]:
            facts = replace(facts, id=self._next_id + len(obstacles))
            branch = rule.name(facts, project_facts(self._project))
            base, obstacle = self.survey(facts.base_branch, branch)
            if obstacle is None:
                self._next_id = facts.id + 1
                self._given.add(branch)
                return replace(facts, branch_name=branch), base
            obstacles.append(obstacle)
        raise InvalidError(f"branch_name: {obstacles[-1]}; choose another with --branch")

    def derive(self, facts: TaskFacts, config: Config) -> TaskFacts:
        """Names a lane or a fork.

        If the user's template gives a name that is taken, the default one is used.
        """
        try:
            return self.name(branch_names.rule(None, self._project.branch_template, config), facts)[0]
        except InvalidError:
            return self.name(branch_names.rule(None, None, Config()), facts)[0]

    def survey(self, base: str, branch: str, owner: int | None = None) -> tuple[Base | None, str | None]:
        """Where the base points, and what stands in the way of a new branch of this name."""
        if fault := branches.fault(branch):
            raise InvalidError(f"branch_name: {branch[:600]!r} {fault}; choose another with --branch")
        resolved, existing = branches.survey(Git(Path(self._project.path)), base, branch)
        with self._store.read() as db:
            holder = tasks.holding_branch(db, self._project.id, branch)
        if existing and existing.startswith("refs/"):
            return resolved, f"git already reads {branch} as {existing}"
        if existing:
            return resolved, f"the branch {existing} already exists"
        if branch in self._given or (holder and holder.id != owner):
            return (
                resolved,
                f"the branch {branch} is taken by {f'task {holder.id}' if holder else 'another lane'}",
            )
        return resolved, None
