"""What vincent asks of a forge. GitLab's merge requests are called pull requests too."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal, Protocol

from vincent.model.delivery import Checks, ForgeMethod, PullState, Review
from vincent.model.records import Issue

# Whether the forge would merge it now. `unknown` is while it works that out.
Readiness = Literal["ready", "unknown", "conflict", "behind", "held"]


@dataclass(frozen=True, kw_only=True)
class Pull:
    number: int
    url: str
    state: PullState
    title: str
    body: str
    draft: bool
    base: str
    branch: str
    head: str
    readiness: Readiness = "unknown"
    held_by: str = ""  # In the forge's word.
    merge_commit: str = ""


@dataclass(frozen=True)
class CiJob:
    key: str  # A rerun has another.
    name: str
    state: Checks
    summary: str = ""
    log_path: str = ""
    needs_person: bool = False  # It is pending until someone starts or allows it.


@dataclass(frozen=True, kw_only=True)
class Person:
    """Who wrote a comment or gave a label."""

    author: str
    author_id: int


@dataclass(frozen=True, kw_only=True)
class Comment(Person):
    key: str
    text: str
    url: str
    thread: str = ""  # Empty for one on the pull request as a whole.
    path: str = ""
    line: int = 0
    asks: bool = True  # False for the words of an approval, and in a thread that is resolved.


@dataclass(frozen=True)
class Standing:
    """All that is known of a pull request at one moment. The jobs are those of its head."""

    pull: Pull
    jobs: tuple[CiJob, ...] = ()
    comments: tuple[Comment, ...] = ()
    review: Review = "none"

    @property
    def checks(self) -> Checks:
        states = {it.state for it in self.jobs}
        gravest_first: tuple[Checks, ...] = ("failed", "pending", "passed")
        return next((it for it in gravest_first if it in states), "none")


@dataclass(frozen=True, kw_only=True)
class Opening:
    source: str  # The path of the repository that has the branch.
    branch: str
    base: str
    title: str
    body: str
    draft: bool


class Forge(Protocol):
    """One repository. Each call raises UnavailableError, and one that writes may raise RefusedError."""

    name: ClassVar[str]
    longest_title: ClassVar[int]
    longest_body: ClassVar[int]
    templates: ClassVar[tuple[str, ...]]  # Where a repository keeps the template of a body, in lower case.
    repo: str  # Its path, as the remote has it.

    def require_access(self) -> None: ...

    def present_path(self, repo: str) -> str:
        """The path that a repository has today, after any transfer."""

    def issues(self, state: str, label: str = "") -> Iterable[Issue]:
        """The newest first."""

    def giver_of(self, number: int, label: str) -> Person | None:
        """Who last gave an issue this label. None if the forge does not say."""

    def issue(self, number: int) -> Issue: ...

    def pulls_from(self, source: str, branch: str) -> list[Pull]:
        """In any state, the newest first."""

    def source_of(self, number: int) -> str:
        """The path of the repository that has a pull request's branch."""

    def open(self, opening: Opening) -> Pull: ...

    def label(self, number: int, labels: Sequence[str]) -> None: ...

    def ask_for_review(self, number: int, reviewers: Sequence[str]) -> None: ...

    def set_body(self, number: int, body: str) -> None: ...

    def set_base(self, number: int, base: str) -> None: ...

    def standing(self, number: int) -> Standing: ...

    def log(self, job: CiJob) -> str: ...

    def may_write(self, person: Person) -> bool:
        """Whether they have write access. False if the forge will not say."""

    def reply(self, number: int, thread: str, text: str) -> None: ...

    def has_queue(self, base: str) -> bool:
        """Whether the forge itself checks a pull request on top of this base before it merges."""

    def merge(self, pull: Pull, method: ForgeMethod) -> str:
        """Merges exactly this head, or asks to. Gives a ticket while the answer is yet to come."""

    def is_pending(self, number: int, ticket: str) -> bool:
        """Whether a request to merge is still unanswered. Raises RefusedError if it failed."""
