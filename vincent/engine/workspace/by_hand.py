"""Lets a person stage, discard and commit in a checkout: the project's own, or a task's at rest."""

from collections.abc import Sequence
from dataclasses import dataclass

from vincent.engine.workspace import committing, content
from vincent.engine.workspace.files import Workspace
from vincent.engine.workspace.transactions import transaction
from vincent.git import by_hand, commits, heads, merges
from vincent.git.command import Git, GitError
from vincent.model.replies.git import Discarded
from vincent.model.workspace import IntentKind


@dataclass(frozen=True)
class OwnCheckout:
    """The user's checkout. The caller holds its landing lock, so that no merge moves it meanwhile."""

    git: Git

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

    def discard(self, paths: Sequence[str]) -> Discarded:
        kept = by_hand.keep(self.git, paths, f"{self.workspace.id}/discarded")
        saved = self.workspace.checkpoint("before_discard")
        with transaction(self.workspace, IntentKind.REWRITE, saved) as change:
            by_hand.discard(change.git, paths)
        undo = f"vincent task undo {self.workspace.id} --checkpoint {saved.sha[:12]}"
        # A checkpoint leaves out what the project's setup made.
        made_by_setup = set(paths) & set(self.workspace.setup_files(content.of(self.workspace, saved).base))
        return kept if made_by_setup else {"checkpoint": saved.sha, "command": undo}

    def commit(self, message: str) -> str:
        workspace = self.workspace
        if committing.require_own_branch(workspace):
            heads.return_to(self.git, workspace.branch)
        if (merging := merges.in_progress(self.git)) and (files := merging.unresolved()):
            raise GitError(f"cannot commit with unresolved conflicts in {', '.join(files)}")
        heads.require_no_lock(workspace.path)
        with transaction(workspace, IntentKind.COMMIT, None) as change:
            return commits.commit_staged(committing.for_hooks(workspace, change.git), message)
