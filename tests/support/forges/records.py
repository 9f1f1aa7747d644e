"""What a forge remembers, in words that belong to neither."""

from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from tests.support.forges.bare import Bare

USER = "owner"  # Whose token the client has.
USER_IDS = {"owner": 11, "maintainer": 12, "stranger": 13, "helper[bot]": 14, "me": 15}
WRITERS = {"owner", "maintainer"}


def moment(tick):
    """Ids come from one counter, which also serves as the clock."""
    return f"{datetime(2026, 1, 1, tzinfo=UTC) + timedelta(seconds=tick):%Y-%m-%dT%H:%M:%SZ}"


@dataclass(eq=False)
class Project:
    id: int
    path: str
    git: Bare | None = None
    old_paths: set = field(default_factory=set)

    @property
    def owner(self):
        return self.path.rpartition("/")[0]

    @property
    def name(self):
        return self.path.rpartition("/")[2]


@dataclass(eq=False)
class Issue:
    id: int
    number: int
    title: str
    body: str
    labels: list
    labellings: list = field(default_factory=list)


@dataclass(eq=False)
class Labelling:
    id: int
    author: str
    label: str
    added: bool


@dataclass(eq=False)
class Comment:
    id: int
    author: str
    text: str
    sha: str
    path: str | None = None
    line: int | None = None
    first: int | None = None  # The id of the thread's first comment, if this is a reply.
    review_id: int | None = None
    is_system: bool = False
    through_api: bool = False


@dataclass(eq=False)
class Review:
    id: int
    author: str
    verdict: str  # approve, request_changes or comment.
    text: str
    sha: str


@dataclass(eq=False)
class Job:
    id: int
    sha: str
    name: str
    state: str
    log: str
    kind: str


@dataclass(eq=False)
class Pull:
    id: int
    number: int
    project: Project = field(repr=False)
    source: Project = field(repr=False)
    branch: str
    base: str
    author: str
    title: str = ""  # Without GitLab's "Draft: ".
    body: str = ""
    draft: bool = False
    state: str = "open"
    labels: list = field(default_factory=list)
    reviewers: list = field(default_factory=list)
    comments: list = field(default_factory=list)
    reviews: list = field(default_factory=list)
    merge_sha: str | None = None
    merge_method: str | None = None
    enqueued: bool = False
    heads: list = field(default_factory=list)  # Each one that the forge has noticed, oldest first.
    base_sha: str | None = None
    shown_head: str | None = None
    stale_reads: int = 0
    compared: tuple | None = None  # The base and head whose mergeability is known.

    @property
    def repo(self):
        return self.project.path

    @property
    def head(self):
        live = self.source.git.branches().get(self.branch) if self.state == "open" else None
        return live or self.heads[-1]

    def writers_who(self, verdict):
        """The people with write access whose latest verdict is this one."""
        latest = {it.author: it.verdict for it in self.reviews if it.verdict != "comment"}
        return [author for author, said in latest.items() if said == verdict and author in WRITERS]

    def has_conflict(self):
        return self.project.git.conflicts(self.base_sha, self.heads[-1])

    def show(self):
        """Counts one read of the head, which may lag behind a push."""
        if self.stale_reads and self.state == "open":
            self.stale_reads -= 1
        else:
            self.shown_head = self.heads[-1]

    def compare(self):
        """Whether mergeability is known. Asking is what starts the work, so the next answer is yes."""
        before, self.compared = self.compared, (self.base_sha, self.shown_head)
        return before == self.compared and self.shown_head == self.heads[-1]
