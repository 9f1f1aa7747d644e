"""Gives access to a task's worktree: git in it, its checkpoints, and the base that it has taken in."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path

from vincent.engine.services import Services
from vincent.engine.workspace import bases, environments
from vincent.git import branches, heads, merges, snapshots, submodules, trees, untracked
from vincent.git.command import Git
from vincent.model.evidence import Checkpoint
from vincent.model.task import Task
from vincent.model.workspace import Intent, TakenBase
from vincent.process import environment
from vincent.process.interrupt import Interrupt
from vincent.store import checkpoints, confined, projects, tasks, tool_files


class Workspace:
    """One task's files. `variables` and `interrupt` are those of the job that works in them, if one does."""

    def __init__(
        self,
        services: Services,
        task: Task,
        variables: Mapping[str, str] | None = None,
        interrupt: Interrupt | None = None,
    ) -> None:
        self.services = services
        self.store = services.store
        self.id = task.id
        self.branch = task.branch.name  # As of now. A retry can rename it, so a rollback reads it afresh.
        self.path = services.paths.worktree(task.id)
        # Commits off the branch that were found to be its own. The reflog that shows it goes with the
        # worktree.
        self.accepted_ref = f"refs/vincent/{task.id}/own"
        with self.store.read() as db:
            project = projects.get(db, task.project_id)
        offered = environment.without_ntfy_token(
            services.config(), environment.with_changes(task.settings.env)
        )
        inherits = environments.python_variables(offered, services.paths, project, task)
        # No cancel or stop cuts this one off, since those are when a checkpoint matters most.
        self.steady = Git(self.path, inherits=inherits)
        self.git = replace(self.steady, variables=variables or {}, interrupt=interrupt)
        self._project_id = task.project_id
        self.upstream: str | None = None  # The remote-tracking ref that a step at work delivers to.
        self.unsettled: list[Intent] = []  # Changes that have failed, and could not be rolled back at once.

    def task(self) -> Task:
        with self.store.read() as db:
            return tasks.get(db, self.id)

    def update(self, **columns: object) -> None:
        """Writes columns of the task's row, without waiting for the disk."""
        with self.store.write(sync=False) as tx:
            tasks.update(tx, self.id, **columns)

    def checkout(self) -> Git:
        """Git in the user's checkout.

        It runs no hooks for a sandboxed task, which could have rewritten one.
        """
        with self.store.read() as db:
            git = self.steady.at(Path(projects.get(db, self._project_id).path))
            return git.without_hooks() if confined.own_runner(db, self.id) else git

    def stoppable_checkout(self) -> Git:
        """Git in the user's checkout, with the job's marker and interrupt.

        Unlike `checkout`, it leaves the hooks on for a sandboxed task.
        """
        return self.git.at(self.checkout().path)

    def exists(self) -> bool:
        return self.task().worktree.made and (self.path / ".git").exists()

    def exclusive(self) -> AbstractContextManager[None]:
        """Locks the files for a change. A task that is stacked on this one may commit them too."""
        return self.git.exclusive("files")

    def head(self) -> str:
        """The worktree's HEAD. On a branch with no commit yet, the tip of the task's own branch stands in."""
        if head := branches.commit(self.steady, "HEAD"):
            return head
        return self.steady.run("rev-parse", "--verify", f"refs/heads/{self.branch}")

    def base(self, head: str | None = None) -> TakenBase:
        """The base that the task has taken in, as it is now or when its HEAD is `head`."""
        head = head or self.head()
        return bases.at(self.store, self.steady, self.task(), head, lambda: snapshots.tree(self.steady))

    def record_base(self, base: TakenBase) -> None:
        """Stores the bases, and keeps git from pruning one that the branch no longer holds."""
        if (recorded := self.task().branch.base) == base:
            return
        now = base.current
        moved = recorded.head != base.head if recorded else base.head != now.commit
        for sha in {now.commit, *(it for carried in now.carries for it in (carried.start, carried.tip))}:
            if moved and not branches.is_ancestor(self.steady, sha, base.head):
                snapshots.hold(self.steady, self.id, sha)
        self.update(base=base)

    def setup_files(self, base: TakenBase | None = None) -> list[str]:
        """The files that are as the project's setup left them, and so are not the task's work."""
        base = base or self.base()
        with self.store.read() as db:
            made = tool_files.of_task(db, self.id, ignored=False)
        unignored = made.keys() - untracked.among_ignored(self.steady, list(made))
        if not (same := [it for it in sorted(unignored) if submodules.stamp(self.steady, it) == made[it]]):
            return []
        # Leaving out one that the base has since begun to track would delete it there.
        sides = [base.current.commit, *([base.incoming.commit] if base.incoming else [])]
        tracked = {path for side in sides for path in trees.paths(self.steady, side)}
        return [it for it in same if it.removesuffix("/") not in tracked]

    def keep_at_rest(self) -> Checkpoint | None:
        """Takes an unlisted checkpoint to rebuild the worktree from, unless its branch alone would do."""
        with self.store.read() as db:
            any_kept = checkpoints.latest(db, self.id)
        if any_kept or not heads.is_on(self.steady, self.branch):
            return self.checkpoint(Checkpoint.UNLISTED)
        status = self.steady.run("status", "--porcelain=v2", "--branch", "--no-ahead-behind").split("\n")
        head = status[0].removeprefix("# branch.oid ")
        if not all(line.startswith("#") for line in status) or head == "(initial)":
            return self.checkpoint(Checkpoint.UNLISTED)
        self.record_base(self.base(head))
        return None

    def checkpoint(self, reason: str, run_id: int | None = None) -> Checkpoint:
        """Keeps the files as they are now. Raises GitError if any of them cannot be kept."""
        head, merging = self.head(), merges.other_side(self.steady)
        off_branch = not heads.is_on(self.steady, self.branch)
        self.record_base(base := self.base(head))
        tree = snapshots.tree(self.steady, self.setup_files(base))
        with self.store.read() as db:
            last = checkpoints.latest(db, self.id)
        if not last or not last.kept or (last.tree, last.head) != (tree, head):
            sha = snapshots.keep(self.steady, self.id, tree, head, reason)
        elif (last.base or base, last.merging, last.off_branch) == (base, merging, off_branch) and (
            last.listed or reason == Checkpoint.UNLISTED
        ):
            return replace(last, base=base)
        else:
            sha = last.sha
        files = {"tree": tree, "head": head, "base": base, "merging": merging, "off_branch": off_branch}
        with self.store.write(sync=run_id is None) as tx:
            return checkpoints.insert(tx, task_id=self.id, run_id=run_id, reason=reason, sha=sha, **files)

    def checkpoint_of(self, now: Checkpoint, tree: str) -> Checkpoint:
        """An unlisted checkpoint of the files that the worktree is about to have, with no open merge."""
        sha = snapshots.keep(self.steady, self.id, tree, now.head, Checkpoint.UNLISTED)
        with self.store.write() as tx:
            return checkpoints.repeat(tx, replace(now, sha=sha, tree=tree, merging=None))
