"""Takes a pull request as far as it can go for now. The task then waits, and holds no slot."""

import time

from vincent.engine.attempts.attempt import Attempt
from vincent.engine.halts import Requeue
from vincent.engine.steps import base_failures
from vincent.engine.steps.fixing import Rounds
from vincent.engine.steps.pull_request import merged, standings, waiting
from vincent.engine.steps.pull_request.branch import Branch
from vincent.engine.steps.pull_request.feedback import Feedback
from vincent.engine.steps.pull_request.merging import Merging
from vincent.engine.steps.pull_request.publishing import Publisher, Wording
from vincent.engine.steps.pull_request.waiting import WaitsFor
from vincent.engine.steps.review import prompts
from vincent.engine.workspace import content
from vincent.forges.errors import RefusedError
from vincent.forges.protocol import Pull, Standing
from vincent.git import trees
from vincent.model.errors import ReasonedError
from vincent.model.reasons import QueuedReason, Reason
from vincent.model.text import fenced, sentence
from vincent.workflow.schema import PullRequestStep

_MOST_PASSES = 100


class Tending:
    def __init__(self, attempt: Attempt, step: PullRequestStep, publisher: Publisher) -> None:
        self._attempt, self._job, self._step = attempt, attempt.job, step
        self._publisher, self._forge = publisher, publisher.forge
        self._rounds = Rounds(attempt.job, step, attempt.place, step.fix)
        self._feedback = Feedback(attempt, step, publisher, self._rounds)
        self._branch = Branch(attempt, publisher)
        self._seen = ""

    def run(self) -> None:
        """Returns once the step has reached its goal. Raises Requeue to wait."""
        try:
            for _ in range(_MOST_PASSES):
                self._job.stop_if_asked()
                try:
                    if self._pass():
                        return
                except ReasonedError as error:
                    self._have_mended(error)
            raise WaitsFor(
                "its branch and its base to stand still", time.time() + self._publisher.poll_interval
            )
        except WaitsFor as wait:
            self._publisher.update(seen=self._seen, outages=0)
            raise Requeue(QueuedReason.PULL_REQUEST, wait.until, wait.what) from None

    def _pass(self) -> bool:
        """Does the first thing that is due. Gives whether the step is over."""
        publisher, branch = self._publisher, self._branch
        standing = self._look() if publisher.record.number else None
        if standing and standing.pull.state != "open":
            return self._end(standing.pull)
        self._feedback.send()
        branch.commit()
        tip = branch.base_tip()
        if not standing:
            return self._open(tip)
        pull = standing.pull
        if pull.head != publisher.record.pushed:
            branch.take_others_commits()
        if self._retarget(pull, tip) or branch.publish():
            return False
        if publisher.record.described != publisher.record.pushed:
            self._describe(pull)
            return False
        self._decorate(pull)
        self._feedback.reply(standing)
        if self._step.goal == "opened":
            return self._say(f"it is open: {pull.url}")
        return self._go_towards_a_merge(standing, tip)

    def _go_towards_a_merge(self, standing: Standing, tip: str) -> bool:
        pull, record, branch = standing.pull, self._publisher.record, self._branch
        if pull.head != record.pushed:
            raise WaitsFor(f"{self._forge.name} to show the pushed commit")
        if self._feedback.take(standing):
            return False
        if pull.base != record.target:
            if pull.readiness == "conflict":
                raise WaitsFor(f"{pull.base} to merge, since it conflicts with that")
        elif branch.conflicts_with(tip) and branch.bring_in(tip):
            return False
        waiting.require_green(standing, record, self._step.ci_grace, self._publisher.poll_interval)
        if self._step.goal == "green":
            found = "CI has passed" if standing.checks == "passed" else "it has no CI"
            return self._say(f"{found}: {pull.url}")
        if self._step.merge or pull.base != record.target:
            self._require_below_to_go_on()
        if not self._step.merge:
            raise WaitsFor("someone to merge it")
        Merging(self._attempt, self._publisher, branch, self._step.merge).advance(standing)
        return False

    def _require_below_to_go_on(self) -> None:
        if (below := self._publisher.below()) and (why := standings.why_it_stays(below)):
            raise ReasonedError(Reason.PULL_REQUEST_FAILED, f"task {below.id}, which it is stacked on, {why}")

    def _look(self) -> Standing:
        publisher = self._publisher
        standing = self._forge.standing(publisher.record.number)
        self._seen = standings.digest(standing, publisher.below())
        publisher.update(**standings.shown(publisher.record, standing))
        return standing

    def _open(self, tip: str) -> bool:
        if not self._branch.has_changes():
            return self._say("nothing to propose: the task has changed nothing", "")
        self._branch.shed_dropped_base(tip)
        for warning in self._publisher.warnings():
            self._attempt.warn(warning)
        self._branch.publish()
        step, render = self._step, self._attempt.render
        wanted = Wording(
            render(step.title or ""), None if step.body is None else render(step.body), step.draft
        )
        try:
            pull, _ = self._publisher.open(wanted)
        except RefusedError as error:
            problem = f"{self._publisher.branch} is pushed, but {self._forge.name} refused the pull request"
            raise ReasonedError(Reason.PULL_REQUEST_FAILED, f"{problem}: {error}") from error
        self._attempt.say(f"opened {pull.url}")
        return False

    def _describe(self, pull: Pull) -> None:
        try:
            self._publisher.describe(pull)
        except RefusedError as error:  # It may be someone else's, which only they can edit.
            self._attempt.warn(f"the receipt in its body is out of date: {error}")
            self._publisher.update(described=self._publisher.record.pushed)

    def _decorate(self, pull: Pull) -> None:
        if self._publisher.record.decorated or not (self._step.labels or self._step.reviewers):
            return
        forge, step = self._forge, self._step
        for add, names in ((forge.label, step.labels), (forge.ask_for_review, step.reviewers)):
            try:
                if names:
                    add(pull.number, names)
            except RefusedError as error:
                self._attempt.warn(f"{self._forge.name} did not take all of {', '.join(names)}: {error}")
        self._publisher.update(decorated=True)

    def _retarget(self, pull: Pull, tip: str) -> bool:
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
        self._branch.bring_in(tip)
        publisher.follow_below(pull)
        return True

    def _end(self, pull: Pull) -> bool:
        if pull.state == "closed":
            raise ReasonedError(Reason.PULL_REQUEST_CLOSED, f"{pull.url} was closed without a merge")
        workspace, git = self._job.workspace, self._publisher.git
        landed = merged.record(workspace, self._forge, self._publisher.record, pull)
        if landed is None:
            self._require_below_to_go_on()
            raise WaitsFor(f"{pull.base}, into which it was merged, to merge")
        if content.now(workspace).tree != trees.of(git, landed.tip):
            if self._job.history.visit:  # A machine comes back with more work, and reads no warning.
                self._publisher.start_another()
                return False
            self._attempt.warn(
                "it was merged without the task's latest work; "
                f"`vincent task pr {workspace.id}` proposes that"
            )
        if trees.of(git, landed.sha) != trees.of(git, landed.tip):
            self._attempt.warn(
                f"{self._forge.name} merged it with commits that the task's own checks did not see"
            )
        return self._say(f"merged into {landed.remote} as {landed.sha[:12]}: {pull.url}")

    def _have_mended(self, error: ReasonedError) -> None:
        """Gives the agent a conflict or a red check. Raises whatever it cannot be given."""
        mendable = self._step.fix and error.reason in base_failures.MENDABLE
        if not mendable or self._job.interrupt.reason or self._feedback.is_with_the_agent():
            raise error
        if self._rounds.used_up:
            raise ReasonedError(
                Reason.PULL_REQUEST_FAILED, f"{sentence(str(error))} The agent's rounds are spent"
            ) from error
        output = self._attempt.outcome.output
        if error.reason is Reason.MERGE_CONFLICT or self._branch.base_came_in:
            base_failures.send(self._job, self._rounds, str(error), output)
        else:
            prompt = (
                f"Your work cannot be pushed, since {error}:\n{fenced(output)}\n\nMend that, "
                "and do not weaken a test."
            )
            self._rounds.send(prompt, prompts.about(self._job.task))

    def _say(self, summary: str, result: str | None = None) -> bool:
        outcome = self._attempt.outcome
        outcome.summary, outcome.result = summary, self._publisher.record.url if result is None else result
        self._attempt.say(summary)
        return True
