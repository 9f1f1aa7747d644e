"""Takes a pull request as far as it can go for now. The task then waits, and holds no slot."""

import time
from typing import NoReturn

from vincent.engine.attempts.attempt import Attempt
from vincent.engine.evidence import findings
from vincent.engine.halts import Requeue
from vincent.engine.steps import base_failures
from vincent.engine.steps.fixing import Rounds
from vincent.engine.steps.merge import required_proof
from vincent.engine.steps.pull_request import merged, standings
from vincent.engine.steps.pull_request.branch import Branch
from vincent.engine.steps.pull_request.feedback import Feedback
from vincent.engine.steps.pull_request.publishing import Publisher, Wording
from vincent.engine.steps.review import prompts
from vincent.engine.workspace import intake
from vincent.forges.errors import RefusedError
from vincent.forges.protocol import Pull, Standing
from vincent.git import trees
from vincent.model.delivery import NoteState, PullNote
from vincent.model.errors import ReasonedError
from vincent.model.reasons import QueuedReason, Reason
from vincent.model.text import fenced, sentence
from vincent.store import pulls, steers
from vincent.workflow.schema import PullRequestStep

_USUAL_CI_GRACE = 120.0
_MOST_PASSES = 100
_MOVED = (405, 409)  # How a forge refuses a merge whose head or base has only just moved.


class Tending:
    def __init__(self, attempt: Attempt, step: PullRequestStep, publisher: Publisher) -> None:
        self._attempt, self._job, self._step = attempt, attempt.job, step
        self._publisher, self._forge = publisher, publisher.forge
        self._rounds = Rounds(attempt.job, step, attempt.place, step.fix)
        self._feedback = Feedback(attempt, step, publisher, self._rounds)
        self._branch = Branch(attempt, publisher)
        self._seen = ""
        self._base_came_in = False
        self._refused: set[tuple[str, str]] = set()

    def run(self) -> None:
        """Returns once the step has reached its goal. Raises Requeue to wait."""
        for _ in range(_MOST_PASSES):
            self._job.stop_if_asked()
            try:
                if self._pass():
                    return
            except ReasonedError as error:
                self._have_mended(error)
        self._wait("its branch and its base to stand still", time.time() + self._publisher.poll_interval)

    def _pass(self) -> bool:
        """Does the first thing that is due. Gives whether the step is over."""
        publisher, branch = self._publisher, self._branch
        standing = self._look() if publisher.record.number else None
        if standing and standing.pull.state != "open":
            return self._end(standing.pull)
        self._feedback.send()
        branch.commit()
        if not standing:
            return self._open()
        pull = standing.pull
        if pull.head != publisher.record.pushed:
            branch.take_others_commits()
        if self._retarget(pull) or branch.publish():
            return False
        if publisher.record.described != publisher.record.pushed:
            self._describe(pull)
            return False
        self._decorate(pull)
        self._feedback.reply(standing)
        if self._step.goal == "opened":
            return self._say(f"it is open: {pull.url}")
        if pull.head != publisher.record.pushed:
            self._wait(f"{self._forge.name} to show the pushed commit")
        if self._feedback.take(standing):
            return False
        stacked, tip = pull.base != publisher.record.target, branch.base_tip()
        if not stacked and branch.conflicts_with(tip) and self._bring_in(tip):
            return False
        self._await_green(standing)
        if self._step.goal == "green":
            return self._say(
                f"{'CI has passed' if standing.checks == 'passed' else 'it has no CI'}: {pull.url}"
            )
        return self._merge(standing, tip)

    def _look(self) -> Standing:
        publisher = self._publisher
        standing = self._forge.standing(publisher.record.number)
        self._seen = standings.digest(standing, publisher.below())
        publisher.update(**standings.shown(publisher.record, standing))
        return standing

    def _open(self) -> bool:
        if not self._branch.has_changes():
            return self._say("nothing to propose: the task has changed nothing", "")
        self._branch.publish()
        step, render = self._step, self._attempt.render
        wanted = Wording(
            render(step.title or ""), None if step.body is None else render(step.body), step.draft
        )
        try:
            pull, _ = self._publisher.open(wanted)
        except RefusedError as error:
            problem = (
                f"{self._publisher.branch} is pushed, but {self._forge.name} refused the pull request: "
                f"{error}"
            )
            raise ReasonedError(Reason.PULL_REQUEST_FAILED, problem) from error
        self._attempt.transcript.output("run", "stdout", [f"opened {pull.url}"])
        return False

    def _describe(self, pull: Pull) -> None:
        try:
            self._publisher.describe(pull)
        except RefusedError as error:  # It may be someone else's, which only they can edit.
            self._warn(f"the receipt in its body is out of date: {error}")
            self._publisher.update(described=self._publisher.record.pushed)

    def _decorate(self, pull: Pull) -> None:
        if self._publisher.record.decorated or not (self._step.labels or self._step.reviewers):
            return
        for add, names in (
            (self._forge.label, self._step.labels),
            (self._forge.ask_for_review, self._step.reviewers),
        ):
            try:
                if names:
                    add(pull.number, names)
            except RefusedError as error:
                self._warn(f"{self._forge.name} refused {', '.join(names)}: {error}")
        self._publisher.update(decorated=True)

    def _retarget(self, pull: Pull) -> bool:
        """Follows the task below once that has merged, and takes in the form in which it landed."""
        publisher = self._publisher
        if (due := publisher.due_base()) == publisher.record.base:
            if pull.base != due:  # A person has chosen another.
                publisher.update(
                    base=pull.base, **({"target": pull.base} if due == publisher.record.target else {})
                )
            return pull.base != due
        if due != publisher.record.target:
            return False
        self._bring_in(self._branch.base_tip())
        if pull.base != due:
            self._forge.set_base(pull.number, due)
        publisher.update(base=due)
        return True

    def _bring_in(self, tip: str) -> bool:
        self._base_came_in = True
        return self._branch.bring_in(tip)

    def _await_green(self, standing: Standing) -> None:
        grace = _USUAL_CI_GRACE if self._step.ci_grace is None else self._step.ci_grace
        if standing.checks == "pending":
            self._wait("CI to finish")
        if standing.checks == "none" and (end := self._publisher.record.pushed_at + grace) > time.time():
            self._wait("CI to start", end)

    def _merge(self, standing: Standing, tip: str) -> bool:
        pull, method = standing.pull, self._step.merge
        if method is None:
            self._wait("someone to merge it")
        if obstacle := self._obstacle(standing):
            self._wait(obstacle)
        if not self._forge.has_queue(pull.base) or pull.readiness != "ready":
            if self._bring_in(tip):
                return False
            if pull.readiness != "ready":
                self._wait(f"{self._forge.name} to allow the merge, where it says {pull.held_by}")
        self._require_leave_to_land()
        try:
            self._ask_to_merge(pull)
        except RefusedError as error:
            if error.status not in _MOVED or (pull.head, tip) in self._refused:
                raise ReasonedError(
                    Reason.PULL_REQUEST_FAILED, f"{self._forge.name} refused to merge {pull.url}: {error}"
                ) from error
            self._refused.add((pull.head, tip))
        return False

    def _obstacle(self, standing: Standing) -> str | None:
        if below := self._publisher.below():
            return f"task {below.id}, which it is stacked on, to merge"
        if standing.pull.draft:
            return "someone to mark it as ready"
        if standing.review == "changes_requested":
            return "the reviewer who asked for changes"
        if standing.pull.readiness == "held":
            return f"the approvals or checks that it needs ({standing.pull.held_by})"
        return (
            f"{self._forge.name} to say whether it can merge"
            if standing.pull.readiness == "unknown"
            else None
        )

    def _require_leave_to_land(self) -> None:
        """Holds it to the findings and the verdict that a merge here would."""
        job = self._job
        with job.store.read() as db:
            if blocking := findings.blocking(db, job.workspace.task()):
                raise ReasonedError(Reason.REVIEW_BLOCKED, findings.objection(blocking))
        change = intake.to_land(job.workspace)
        required_proof.require(self._attempt, None, change.carries if change else ())
        job.stop_if_asked()
        with job.store.read() as db:
            if steers.revisions(db, job.task.id):  # Nothing lands that a person has just asked to change.
                raise Requeue

    def _ask_to_merge(self, pull: Pull) -> None:
        """Asks once for each head. The forge may answer later, or put it in a queue of its own."""
        assert self._step.merge
        job, key = self._job, f"merge {pull.head}"
        with job.store.read() as db:
            asked = next((it for it in pulls.notes(db, job.task.id) if it.key == key), None)
        if asked is None or asked.after_run_id <= job.task.progress.retry_floor:
            ticket = self._forge.merge(pull, self._step.merge)
            with job.store.write() as tx:
                pulls.add_note(
                    tx,
                    job.task.id,
                    PullNote(key, NoteState.CLOSED, ticket, None, self._attempt.run_id, pull.head),
                )
        elif asked.text and self._forge.is_pending(pull.number, asked.text):
            self._wait(f"{self._forge.name} to merge it", time.time() + self._publisher.poll_interval)
        else:
            self._wait(f"{self._forge.name} to merge it")

    def _end(self, pull: Pull) -> bool:
        if pull.state == "closed":
            raise ReasonedError(Reason.PULL_REQUEST_CLOSED, f"{pull.url} was closed without a merge")
        landed, git = (
            merged.record(self._job.workspace, self._forge, self._publisher.record, pull),
            self._publisher.git,
        )
        if trees.of(git, landed.sha) != trees.of(git, landed.tip):
            self._warn(f"{self._forge.name} merged it with commits that the task's own checks did not see")
        return self._say(f"merged into {landed.remote} as {landed.sha[:12]}: {pull.url}")

    def _have_mended(self, error: ReasonedError) -> None:
        """Gives the agent a conflict or a red check. Raises whatever it cannot be given."""
        mendable = error.reason in (Reason.MERGE_CONFLICT, Reason.CHECK_FAILED)
        if (
            not (mendable and self._step.fix)
            or self._job.interrupt.reason
            or self._feedback.is_with_the_agent()
        ):
            raise error
        if self._rounds.used_up:
            raise ReasonedError(
                Reason.PULL_REQUEST_FAILED, f"{sentence(str(error))} The agent's rounds are spent"
            ) from error
        output = self._attempt.outcome.output
        if error.reason is Reason.MERGE_CONFLICT or self._base_came_in:
            base_failures.send(self._job, self._rounds, str(error), output)
        else:
            prompt = (
                f"Your work cannot be pushed, since {error}:\n{fenced(output)}\n\nMend that, "
                "and do not weaken a test."
            )
            self._rounds.send(prompt, prompts.about(self._job.task))

    def _wait(self, what: str, until: float | None = None) -> NoReturn:
        self._publisher.update(seen=self._seen, outages=0)
        raise Requeue(QueuedReason.PULL_REQUEST, until, what)

    def _warn(self, warning: str) -> None:
        self._attempt.transcript.note("warning", warning=warning)

    def _say(self, summary: str, result: str | None = None) -> bool:
        outcome = self._attempt.outcome
        outcome.summary, outcome.result = summary, self._publisher.record.url if result is None else result
        self._attempt.transcript.output("run", "stdout", [summary])
        return True
