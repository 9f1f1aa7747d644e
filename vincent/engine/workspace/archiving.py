"""Gives up the worktree of a task that is being archived, once a checkpoint keeps what it holds."""

from contextlib import ExitStack, suppress

from vincent.engine.workspace import left_out, stray_work
from vincent.engine.workspace.files import Workspace
from vincent.engine.workspace.transactions import settle, transaction
from vincent.git import layout, module_stores, removal, trees, unsaved
from vincent.git.command import GitError
from vincent.model.errors import VincentError
from vincent.model.evidence import Checkpoint
from vincent.model.text import first_few, one_line
from vincent.model.workspace import IntentKind
from vincent.process.process_tree import ProcessTree, new_marker
from vincent.store import checkpoints, intents, tool_files
from vincent.store.database import Transaction


class Archiving:
    """The archiving of one worktree: call `keep`, `begin`, `record` and `remove`, in that order.

    If `held` ends before `record`, the worktree is put back as it was.
    """

    def __init__(self, workspace: Workspace, held: ExitStack) -> None:
        held.enter_context(workspace.exclusive())
        self.workspace = workspace
        self.task = workspace.task()
        self.present = self.task.worktree.made and workspace.path.is_dir()
        self.checkpoint: Checkpoint | None = None
        self.rescued = False  # The checkpoint has work that the branch lacks.
        self.warnings: list[str] = []
        self._held = held
        self._ignored: list[str] = []
        self._readable = self.present and self._git_can_open_it()
        if self._readable:
            settle(workspace)
        self.unsaved = self._unsaved() if self.present else None

    def effect_of_force(self) -> str:
        if not self._readable:
            return "moves it aside"
        return f"would lose {lost}" if (lost := self._beyond_rescue()) else "keeps it in a checkpoint"

    def keep(self) -> None:
        """Takes the last checkpoint, and notes what it lacks. Raises GitError if that fails."""
        workspace, task_id = self.workspace, self.task.id
        if not self._readable:
            self._find_last_checkpoint()
            self._hold_detached_commits()
            return
        try:
            self.checkpoint = workspace.checkpoint("before_archive")
        except GitError as error:
            way_out = f"Mend that, or move {workspace.path} away, and archive it again"
            raise GitError(
                f"task {task_id} is not archived, since its files cannot be kept: {error}. {way_out}"
            ) from error
        self._hold_detached_commits()
        self.rescued = bool(self.unsaved and unsaved.work(workspace.steady, workspace.setup_files()))
        if self.unsaved and (lost := self._beyond_rescue()):
            self.warnings.append(f"the checkpoint of task {task_id} lacks {lost}")
        for stash in left_out.stashed(workspace, self.checkpoint.tree):
            self.warnings.append(
                f"task {task_id} left work in the stash; `git stash apply {stash.sha[:12]}` gets it back"
            )
        self._ignored = left_out.ignored_files(workspace)
        if self._ignored:
            self.warnings.append(
                f"the ignored files of task {task_id} went with its worktree: {first_few(self._ignored)}"
            )

    def begin(self) -> ProcessTree:
        """Begins a transaction for the teardown, and gives the marker for its processes."""
        if not (self._readable and self.checkpoint):
            return ProcessTree(new_marker())
        begun = self._held.enter_context(transaction(self.workspace, IntentKind.REWRITE, self.checkpoint))
        return ProcessTree(begun.intent.marker)

    def record(self, tx: Transaction) -> None:
        """Stores the intent to remove the worktree, in the write that archives the task."""
        intents.clear(tx, self.task.id)
        tool_files.keep_others(tx, self.task.id, self._ignored)
        # With no base we never made a worktree, and whatever is at that path is not ours.
        if self.task.branch.base_sha and (self._readable or not self.present):
            kept = self.checkpoint.id if self.checkpoint else None
            intents.add(tx, self.task.id, IntentKind.REMOVE, new_marker(), kept)

    def remove(self) -> None:
        workspace = self.workspace
        try:
            if self.present and not self._readable:
                module_stores.keep(workspace.checkout(), workspace.path)
                aside = removal.set_aside(workspace.path, f"unsaved-{workspace.id}-")
                removal.forget(workspace.checkout(), workspace.path)
                told = f"task {workspace.id} is archived without a checkpoint, since git cannot read it"
                self.warnings.append(f"{told}. Its files are in {aside}, until `vincent gc --force`")
            settle(workspace)
        except VincentError as error:
            self.warnings.append(f"the worktree of task {workspace.id} stays until `vincent gc`: {error}")
        self.warnings += stray_work.kept_submodules(workspace)

    def _hold_detached_commits(self) -> None:
        head = self.checkpoint.head if self.checkpoint else None
        self.warnings += stray_work.hold_detached_commits(self.workspace, head)

    def _git_can_open_it(self) -> bool:
        """Whether the worktree is still linked to its repository.

        Git is not asked, since it can fail for a moment.
        """
        return self.workspace.exists() and layout.is_known_to_git(self.workspace.path)

    def _unsaved(self) -> str | None:
        workspace = self.workspace
        try:
            if work := unsaved.work(workspace.steady, workspace.setup_files() if self._readable else ()):
                return work
            stash = next(iter(left_out.stashed(workspace, trees.of(workspace.steady, "HEAD"))), None)
        except GitError as error:
            return f"files that git cannot judge ({error})"
        return f"a stash ({one_line(stash.message, 200)})" if stash else None

    def _beyond_rescue(self) -> str | None:
        with suppress(GitError):
            return unsaved.beyond_a_checkpoint(self.workspace.steady, self.workspace.setup_files())
        return None

    def _find_last_checkpoint(self) -> None:
        """Offers the last checkpoint as the rescue of a lost worktree's uncommitted work."""
        with self.workspace.store.read() as db:
            last = checkpoints.latest(db, self.task.id)
        with suppress(GitError):
            if last and last.kept and last.tree != trees.of(self.workspace.checkout(), last.head):
                self.checkpoint, self.rescued = last, True
