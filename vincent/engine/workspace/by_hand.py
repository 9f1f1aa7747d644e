"""Lets a person stage, discard and commit in a checkout: the project's own, or a task's at rest."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from vincent.engine.workspace import committing
from vincent.engine.workspace.files import Workspace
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
        with committing.writing_the_index(self.workspace) as git:
            change(git, paths)

    def discard(self, paths: Sequence[str]) -> Discarded:
        kept = by_hand.keep(self.git, paths, f"{self.workspace.id}/discarded")
        saved = self.workspace.checkpoint("before_discard")
        with committing.writing_the_index(self.workspace, IntentKind.REWRITE, saved) as git:
            by_hand.discard(git, paths)
        undo = f"vincent task undo {self.workspace.id} --checkpoint {saved.sha[:12]}"
        return {"checkpoint": saved.sha, "command": undo} if self._holds(saved, kept, paths) else kept

    def _holds(self, saved: Checkpoint, kept: Discarded, paths: Sequence[str]) -> bool:
        """Whether a checkpoint has all that is discarded.

        It lacks ignored files, those that the setup made, what was only staged, and unfiltered bytes.
        """

        def differing(older: str, newer: str) -> set[str]:
            return trees.differing(self.git, older, newer).intersection(paths)

        on_disk, staged = kept["checkpoint"], f"{kept['checkpoint']}^"
        only_staged = differing(saved.head, staged) & differing(staged, on_disk)
        lacks = only_staged or branches.commit(self.git, f"{on_disk}^2") or differing(saved.tree, on_disk)
        return not lacks

    def commit(self, message: str) -> str:
        workspace = self.workspace
        if committing.require_own_branch(workspace):
            heads.return_to(self.git, workspace.branch)
        with committing.writing_the_index(workspace) as git:
            return commits.commit_staged(git, message)
