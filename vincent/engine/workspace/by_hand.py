"""Lets a person stage, discard and commit in a checkout: the project's own, or a task's at rest."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from vincent.engine.workspace import committing
from vincent.engine.workspace.files import Workspace
from vincent.engine.workspace.transactions import transaction
from vincent.git import branches, by_hand, commits, heads, trees
from vincent.git.command import Git
from vincent.model.evidence import Checkpoint
from vincent.model.replies.git import Discarded
from vincent.model.workspace import IntentKind

IndexChange = Callable[[Git, Sequence[str]], None]


@dataclass(frozen=True)
class OwnCheckout:
    """The user's checkout. The caller holds its landing lock, so that no merge moves it meanwhile."""

    git: Git

    def change_index(self, change: IndexChange, paths: Sequence[str]) -> None:
        change(self.git, paths)

    def discard(self, paths: Sequence[str]) -> Discarded:
        kept = by_hand.keep(self.git, paths, "discarded")
        by_hand.discard(self.git, paths)
        return kept

    def commit(self, message: str) -> str:
        return commits.commit_staged(self.git, message)


@dataclass(frozen=True)
class TaskCheckout:
    """A task's worktree. The caller holds its lock, and has settled what was cut off."""

    workspace: Workspace

    @property
    def git(self) -> Git:
        return self.workspace.steady

    def change_index(self, change: IndexChange, paths: Sequence[str]) -> None:
        with self._changing(IntentKind.COMMIT) as git:  # So that a git which is killed leaves no lock.
            change(git, paths)

    def discard(self, paths: Sequence[str]) -> Discarded:
        kept = by_hand.keep(self.git, paths, f"{self.workspace.id}/discarded")
        saved = self.workspace.checkpoint("before_discard")
        with self._changing(IntentKind.REWRITE, saved) as git:
            by_hand.discard(git, paths)
        undo = f"vincent task undo {self.workspace.id} --checkpoint {saved.sha[:12]}"
        return {"checkpoint": saved.sha, "command": undo} if self._holds(saved, kept, paths) else kept

    def _holds(self, saved: Checkpoint, kept: Discarded, paths: Sequence[str]) -> bool:
        """Whether a checkpoint has all that is discarded.

        It lacks ignored files, those that the setup made, what was only staged, and unfiltered bytes.
        """

        def differing(older: str, newer: str) -> set[str]:
            return {it.path for it in trees.differences(self.git, older, newer)}.intersection(paths)

        on_disk, staged = kept["checkpoint"], f"{kept['checkpoint']}^"
        only_staged = differing(saved.head, staged) & differing(staged, on_disk)
        return not (
            only_staged or branches.commit(self.git, f"{on_disk}^2") or differing(saved.tree, on_disk)
        )

    def commit(self, message: str) -> str:
        workspace = self.workspace
        if committing.require_own_branch(workspace):
            heads.return_to(self.git, workspace.branch)
        with self._changing(IntentKind.COMMIT) as git:
            return commits.commit_staged(git, message)

    @contextmanager
    def _changing(self, kind: IntentKind, before: Checkpoint | None = None) -> Iterator[Git]:
        heads.require_no_lock(self.workspace.path)  # A rollback would take another git's for its own.
        with transaction(self.workspace, kind, before) as change:
            yield committing.for_hooks(self.workspace, change.git)
