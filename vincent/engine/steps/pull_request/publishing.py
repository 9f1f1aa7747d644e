"""Pushes a task's branch, never by force, and opens its pull request. Asking twice opens one."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from vincent.engine.evidence import required_checks
from vincent.engine.steps.pull_request import wording
from vincent.engine.tasks import remotes
from vincent.engine.workspace import content, history, intake, landing, left_out
from vincent.engine.workspace.files import Workspace
from vincent.forges import addresses, text
from vincent.forges.errors import RefusedError, UnavailableError
from vincent.forges.protocol import Opening, Pull
from vincent.git import branches, upstreams
from vincent.git.upstreams import RemoteBranch
from vincent.model.delivery import PullRequest
from vincent.model.errors import ConflictError
from vincent.model.task import Task
from vincent.model.text import first_few
from vincent.process.interrupt import Interrupt
from vincent.store import pulls, queue, tasks
from vincent.store.database import Reader

_TRIES_TO_OPEN = 3


@dataclass(frozen=True)
class Wording:
    title: str = ""
    body: str | None = None
    draft: bool = False


def unlanded_below(db: Reader, task: Task) -> Task | None:
    return next((it for it in queue.stacked_on(db, task) if not it.merge.landed), None)


class Publisher:
    """One task's pull request. With `anew`, one that is merged or closed gives way to another."""

    def __init__(self, workspace: Workspace, *, anew: bool, interrupt: Interrupt | None = None) -> None:
        self._workspace = workspace
        self.git = workspace.stoppable_checkout()
        record = workspace.task().pull_request
        self._is_new = record is None or not record.pushed or (anew and record.state != "open")
        self.record = record if record and not self._is_new else self._planned()
        self._ended = record.number if record and self._is_new else 0
        connection = workspace.services.forge(self.git, self.record.remote, interrupt)
        self.forge, self.poll_interval = connection.forge, connection.poll_interval

    @property
    def branch(self) -> RemoteBranch:
        return RemoteBranch(self.record.push_remote, self.record.branch)

    @property
    def target(self) -> RemoteBranch:
        return RemoteBranch(self.record.remote, self.record.target)

    def start_another(self) -> None:
        """Has the pull request, which has ended, give way to a new one at the next push."""
        self._is_new, self._ended, self.record = True, self.record.number, self._planned()

    def update(self, **changes: Any) -> None:
        with self._workspace.store.write() as tx:
            if self._is_new:
                pulls.start_anew(tx, self._workspace.id, self.record)
            self.record = pulls.update(tx, self._workspace.id, **changes)
            if "pushed" in changes:
                tasks.update(tx, self._workspace.id, unpushed=False)
        self._is_new = False

    def below(self) -> Task | None:
        with self._workspace.store.read() as db:
            return unlanded_below(db, self._workspace.task())

    def due_base(self) -> str:
        """The branch of the task below while that has yet to land. A branch in a fork cannot be a base."""
        if (below := self.below()) is None or self.record.push_remote != self.record.remote:
            return self.record.target
        return below.pull_request.branch if below.pull_request else below.branch.name

    def follow_below(self, pull: Pull) -> None:
        """Retargets the pull request, if the task that it was opened on top of has merged."""
        record = self.record
        if record.base != record.target == self.due_base():
            if pull.base != record.target:
                self.forge.set_base(pull.number, record.target)
            self.update(base=record.target)

    def warnings(self) -> Iterator[str]:
        """What a person should know about the pull request. Call it before the first push."""
        record, target, below = self.record, self.target, self.below()
        is_fetched = branches.commit(self.git, target.tracking_ref)
        if is_fetched and (local := intake.unpushed_base(self._workspace)):
            yield f"the pull request also has commits of yours that {target} lacks: {first_few(local)}"
        if self._workspace.exists():
            for entry in left_out.stashed(self._workspace, content.now(self._workspace).tree):
                yield f"not pushed, since it is in the stash: {entry.message}"
            if ignored := left_out.ignored_files(self._workspace):
                yield f"not pushed, since git ignores them: {first_few(ignored)}"
        if record.number:
            return
        if below and record.push_remote != record.remote:
            yield f"the pull request also has the work of task {below.id}, since a fork's branch is no base"
        elif below and not below.pull_request:
            yield f"it is opened against the branch of task {below.id}, which is pushed too"
        chosen = required_checks.project_commands(self._workspace).remote
        if not chosen and record.remote != "upstream" and "upstream" in upstreams.remotes(self.git):
            way = "`remote: upstream` in .vincent/project.yaml opens pull requests on upstream"
            yield f"it is opened in {self.forge.repo}, the repository of {record.remote}; {way}"

    def push(self) -> None:
        """Pushes the branch, once no message of a commit that is new would close an issue."""
        workspace = self._workspace
        self._source()  # Nothing is pushed to where no pull request can come from.
        if workspace.exists():
            history.make_fit_to_share(workspace, text.for_a_commit)
            head = workspace.head()
            landing.require_whole(workspace, workspace.base(head).current.commit, head, str(self.branch))
        tip = self.git.run("rev-parse", f"refs/heads/{workspace.branch}")
        if not workspace.exists():
            self._require_harmless_messages(tip)
        if self._is_new and self._ended and self.has_other_commits():
            self.record = replace(self.record, branch=f"{self.record.branch}-after-{self._ended}")
        upstreams.push(self.git, tip, self.branch)
        if tip != self.record.pushed:
            self.update(pushed=tip, pushed_at=time.time(), checks="none")
        with self.git.exclusive():  # Not by `push -u`, which would write the shared config without our lock.
            self.git.run("config", f"branch.{workspace.branch}.remote", self.record.push_remote)
            self.git.run("config", f"branch.{workspace.branch}.merge", f"refs/heads/{self.record.branch}")

    def has_other_commits(self) -> bool:
        """Whether the remote's branch has commits that the task's lacks."""
        theirs, ours = upstreams.fetch(self.git, self.branch), f"refs/heads/{self._workspace.branch}"
        return theirs is not None and not branches.contains(self.git, ours, theirs)

    def open(self, wanted: Wording) -> tuple[Pull, bool]:
        """The pull request of the pushed branch, and whether it is new. Raises RefusedError."""
        tries = 0
        while not (pull := self._existing()):
            try:
                pull = self.forge.open(self._opening(wanted))
            except (RefusedError, UnavailableError) as error:
                tries += 1  # The reply alone may have been lost, so it is looked for before each new try.
                repeatable = isinstance(error, UnavailableError) and error.reason == "bad_response"
                if not (repeatable and tries < _TRIES_TO_OPEN) and not self._existing():
                    raise
            else:
                self._adopt(pull, described=self.record.pushed)
                return pull, True
        self._adopt(pull)
        return pull, tries > 0

    def describe(self, pull: Pull) -> None:
        """Brings the receipt in the body up to date."""
        receipt = self._receipt()
        if (body := wording.with_receipt(self.forge, pull.body, self.record.receipts, receipt)) != pull.body:
            self.forge.set_body(pull.number, body)
        self.update(receipts=(wording.mark_of(receipt),), described=self.record.pushed)

    def shareable(self, written: str) -> str:
        return text.without_local_paths(written, self._workspace.services.paths, self.git.path)

    def _planned(self) -> PullRequest:
        task, commands = self._workspace.task(), required_checks.project_commands(self._workspace)
        with self._workspace.store.read() as db:
            lowest = [task, *queue.stacked_on(db, task)][-1]
        target = remotes.target_of(self.git, commands, lowest)
        push_remote = remotes.for_pushing(self.git, commands, target.remote)
        return PullRequest(
            remote=target.remote,
            push_remote=push_remote,
            branch=task.branch.name,
            base=target.branch,
            target=target.branch,
        )

    def _source(self) -> str:
        """The path on the forge of the repository that the branch is pushed to."""
        found = addresses.of(self._workspace.services.config(), self.git, self.record.push_remote)
        if found is None:
            problem = f"the remote {self.record.push_remote} is not on {self.forge.name}"
            raise ConflictError(
                f"{problem}; name one as push_remote in .vincent/project.yaml", reason="not_github"
            )
        return found.repo

    def _existing(self) -> Pull | None:
        """The open one, or one that was opened just before a crash and has ended since."""
        found = self.forge.pulls_from(self._source(), self.record.branch)
        unrecorded = bool(self.record.receipts) and not self.record.number
        ours = (it for it in found if unrecorded and it.state == "merged" and it.head == self.record.pushed)
        return next((it for it in found if it.state == "open"), None) or next(ours, None)

    def _adopt(self, pull: Pull, **more: str) -> None:
        if pull.number != self.record.number:
            self.update(
                number=pull.number,
                url=pull.url,
                state="open",
                base=pull.base or self.record.base,
                pushed_at=time.time(),
                **more,
            )

    def _opening(self, wanted: Wording) -> Opening:
        task, base = self._workspace.task(), self.due_base()
        assert task.branch.base_sha
        below = RemoteBranch(self.record.remote, base)
        if base != self.record.target and not upstreams.fetch(self.git, below):
            upstreams.push(self.git, self._start_as_pushed(task), below)
        tracked = branches.commit(self.git, self.target.tracking_ref)
        first = task.branch.base.intakes[0].history[-1] if task.branch.base else task.branch.base_sha
        template = wording.template(self.forge, self.git, tracked or first)
        return Opening(
            source=self._source(),
            branch=self.record.branch,
            base=base,
            title=wording.title(self.forge, task, wanted.title),
            body=wording.body(self.forge, task, template, wanted.body, self._receipt()),
            draft=wanted.draft,
        )

    def _start_as_pushed(self, task: Task) -> str:
        """The commit that a stacked task started from, which may have been reworded for the push."""
        return task.branch.base.intakes[0].via if task.branch.base else task.branch.base_sha or ""

    def _receipt(self) -> str:
        """The receipt. Its mark is stored before it is sent, so that it is known again after a crash."""
        receipt = wording.receipt(self.shareable(self._workspace.services.receipt_text(self._workspace.id)))
        self.update(receipts=tuple(dict.fromkeys((*self.record.receipts, wording.mark_of(receipt)))))
        return receipt

    def _require_harmless_messages(self, tip: str) -> None:
        task = self._workspace.task()
        messages = self.git.run(
            "log", "--format=%B", tip, "--not", "--remotes", task.branch.base_sha or tip, "--"
        )
        if messages != text.for_a_commit(messages):
            problem = (
                "a commit's message would close an issue or mention someone, "
                "and it takes a worktree to reword"
            )
            raise ConflictError(f"{problem}; run `vincent task reopen {task.id}` first", state=task.state)
