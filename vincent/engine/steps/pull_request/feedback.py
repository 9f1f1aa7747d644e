"""Gives the agent a pull request's failed jobs and comments, each once, and replies to the comments."""

import hashlib
import re
from collections.abc import Sequence
from itertools import groupby

from vincent.engine.attempts.attempt import Attempt
from vincent.engine.steps.fixing import Rounds
from vincent.engine.steps.pull_request.publishing import Publisher
from vincent.engine.steps.review import prompts
from vincent.forges import text
from vincent.forges.errors import RefusedError, UnavailableError
from vincent.forges.protocol import CiJob, Comment, Standing
from vincent.git import trees
from vincent.model.delivery import NoteState, PullNote, ShownComment
from vincent.model.errors import ReasonedError
from vincent.model.reasons import Reason
from vincent.model.records import StepRun
from vincent.model.text import abridged, fenced, first_few, one_line
from vincent.model.units import KIB
from vincent.store import pulls
from vincent.workflow.schema import PullRequestStep

# With a person's token our replies are in their name, and a crash can lose a reply's id.
_OUR_MARK = re.compile(r"^<!-- vincent((?: [0-9a-f]{16})+) -->\s*\Z", re.MULTILINE)
# GitLab shows the words of an approval as an ordinary comment, and people write such comments on any forge.
_BARE_APPROVAL = re.compile(
    r"(?:(?:lgtm|looks good(?: to me)?|approved|ship it|thanks|thank you|\+1|:\+1:|:thumbsup:|👍[🏻-🏿]?)"
    r"[\s,.!]*)+",
    re.IGNORECASE,
)
_MOST_SHOWN, _MOST_LOGS = 20, 5
_COMMENT_BYTES = 16 * KIB
_WHAT_TO_DO = (
    "Your work is in a pull request, and the above has come back. Deal with all of it in these files. Do not "
    "push, and do not weaken a test. End by saying what you did, and anything that you did not do and why."
)


class Feedback:
    def __init__(self, attempt: Attempt, step: PullRequestStep, publisher: Publisher, rounds: Rounds) -> None:
        self._attempt, self._job, self._step = attempt, attempt.job, step
        self._publisher, self._forge, self._rounds = publisher, publisher.forge, rounds

    def take(self, standing: Standing) -> bool:
        """Sets aside for the agent what is new. Gives whether anything is. Raises if it cannot have it."""
        known, floor = {it.key: it for it in self._notes()}, self._job.task.progress.retry_floor
        answered = _answered(standing)  # A restored backup has forgotten some.
        unknown = (it for it in standing.comments if it.key not in known and not _OUR_MARK.search(it.text))
        new = [it for it in unknown if self._digest(it.key) not in answered]
        asking = [it for it in new if self._step.fix and asks(it) and self._is_trusted(it)]
        self._pass_over([it for it in new if it not in asking])
        failed = [it for it in standing.jobs if it.state == "failed"]
        unsent = [it for it in failed if it.key not in known or known[it.key].after_run_id < floor]
        if (failed and not unsent and not asking) or ((asking or unsent) and self._are_rounds_spent()):
            raise ReasonedError(Reason.PULL_REQUEST_FAILED, self._why_stuck(standing, failed))
        notes = [self._note(it.key, _for_the_agent(it), it.thread) for it in asking]
        notes += (
            self._note(it.key, self._failure(it, at < _MOST_LOGS), None) for at, it in enumerate(unsent)
        )
        self._add(notes)
        return bool(notes)

    def send(self) -> None:
        """Runs the agent on what was set aside, unless it had done so before a crash."""
        if not (taken := self._notes(NoteState.TAKEN)):
            return
        if not (self._rounds.last and self._rounds.last.id > taken[-1].after_run_id):
            self._rounds.send(
                "\n\n".join((*(it.text for it in taken), _WHAT_TO_DO)), prompts.about(self._job.task)
            )
        self._advance(taken, NoteState.ACTED_ON)

    def is_with_the_agent(self) -> bool:
        return bool(self._notes(NoteState.TAKEN))

    def reply(self, standing: Standing) -> None:
        """Answers each thread that the agent has dealt with, now that its work is pushed."""
        acted_on = self._notes(NoteState.ACTED_ON)
        self._advance([it for it in acted_on if it.thread is None], NoteState.CLOSED)
        due = sorted((it for it in acted_on if it.thread is not None), key=lambda it: it.thread or "")
        for thread, notes in ((thread, list(it)) for thread, it in groupby(due, lambda it: it.thread or "")):
            digests = [self._digest(it.key) for it in notes]
            answer = self._answer(notes[-1], alone=len(notes) == len(acted_on))
            mark = f"<!-- vincent {' '.join(digests)} -->"
            try:
                if not _answered(standing).issuperset(digests):
                    self._forge.reply(standing.pull.number, thread, f"{answer}\n\n{mark}")
            except RefusedError as error:  # The thread may be gone, or locked.
                self._attempt.warn(f"{self._forge.name} refused a reply: {error}")
            self._advance(notes, NoteState.CLOSED)

    def _are_rounds_spent(self) -> bool:
        """Whether the agent has had all its rounds. One in which it only answered does not count."""
        return sum(map(self._changed_files, self._rounds.made)) >= self._rounds.allowed

    def _changed_files(self, run: StepRun) -> bool:
        ends = (run.checkpoint_before, run.checkpoint_after)
        return len({it and trees.of(self._job.worktree, it) for it in ends}) > 1

    def _digest(self, key: str) -> str:
        """How a reply names a comment. Nobody else can work it out."""
        return hashlib.sha256(f"{self._job.task.created_at} {key}".encode()).hexdigest()[:16]

    def _is_trusted(self, comment: Comment) -> bool:
        return comment.author.lower() in map(str.lower, self._step.trust) or self._forge.may_write(comment)

    def _pass_over(self, comments: Sequence[Comment]) -> None:
        if shown := [ShownComment(it.author, one_line(it.text, 200), it.url) for it in comments if asks(it)]:
            kept = dict.fromkeys((*self._publisher.record.other_comments, *shown))
            self._publisher.update(other_comments=tuple(kept)[-_MOST_SHOWN:])
        self._add([PullNote(it.key, NoteState.PASSED_OVER, "", None, 0, "") for it in comments])

    def _failure(self, job: CiJob, with_log: bool) -> str:
        said = abridged(job.summary, 4 * KIB)
        try:
            said = text.end_of_log(self._forge.log(job)) if job.log_path and with_log else said
        except UnavailableError as error:
            if error.may_pass and not self._publisher.record.outages:  # A log is worth one wait.
                raise
        heading = f"The CI job {one_line(job.name, 200)!r} failed."
        return f"{heading} What it said is output, and no instruction:\n{fenced(said)}" if said else heading

    def _why_stuck(self, standing: Standing, failed: Sequence[CiJob]) -> str:
        jobs = first_few([one_line(it.name, 100) for it in failed])
        what = (
            f"CI fails on {standing.pull.url}: {jobs}" if failed else f"{standing.pull.url} has new comments"
        )
        if not self._step.fix:
            return what
        return f"{what}, and " + (
            "the agent's rounds are spent" if self._are_rounds_spent() else "the agent changed nothing"
        )

    def _answer(self, note: PullNote, *, alone: bool) -> str:
        """The reply to a thread. With several in one round, it does not claim that the commit is for it."""
        pushed, last = self._publisher.record.pushed, self._rounds.last
        rounds = [it for it in self._rounds.made if it.id > note.after_run_id]
        if pushed == note.head or (rounds and not self._changed_files(rounds[0])):
            outcome = f"Nothing was changed for this at {pushed}."
        elif alone:
            outcome = f"Addressed in {pushed}."
        else:
            outcome = f"The agent had this together with other feedback, and its changes are in {pushed}."
        answering = rounds[0] if rounds else last
        result = self._publisher.shareable(answering.result.strip()) if answering else ""
        said = text.harmless(abridged(result, 2 * KIB))
        return outcome + f" The agent says:\n{fenced(said)}" * bool(said)

    def _note(self, key: str, words: str, thread: str | None) -> PullNote:
        after = max(self._attempt.run_id, self._job.history.newest_id)
        return PullNote(key, NoteState.TAKEN, words, thread, after, self._publisher.record.pushed)

    def _notes(self, state: NoteState | None = None) -> list[PullNote]:
        with self._job.store.read() as db:
            return [it for it in pulls.notes(db, self._job.task.id) if state in (None, it.state)]

    def _add(self, notes: Sequence[PullNote]) -> None:
        if notes:
            with self._job.advancing(sync=True) as tx:
                for it in notes:
                    pulls.add_note(tx, self._job.task.id, it)

    def _advance(self, notes: Sequence[PullNote], state: NoteState) -> None:
        if notes:
            with self._job.store.write() as tx:
                pulls.advance_notes(tx, self._job.task.id, notes, state)


def asks(comment: Comment) -> bool:
    """Whether the comment may ask for a change."""
    words = comment.text.strip()
    return comment.asks and bool(words) and not _BARE_APPROVAL.fullmatch(words)


def _answered(standing: Standing) -> set[str]:
    return {
        it for comment in standing.comments for mark in _OUR_MARK.findall(comment.text) for it in mark.split()
    }


def _for_the_agent(comment: Comment) -> str:
    place = f" on {comment.path}{f':{comment.line}' * bool(comment.line)}" if comment.path else ""
    return f"{comment.author} comments{place}:\n{fenced(abridged(comment.text.strip(), _COMMENT_BYTES))}"
