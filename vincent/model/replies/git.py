"""A repository as the git routes show it, and a task's change file by file."""

from typing import Literal, NotRequired, TypedDict

from vincent.model.replies.proof import LinesReply


class RefMark(TypedDict):
    name: str
    kind: Literal["branch", "remote", "tag"]
    head: bool


class RefRow(RefMark):
    full: str
    checked_out: bool  # In any worktree.
    sha: str


class Head(TypedDict):
    sha: str  # Empty on a branch with no commit, as `branch` is when HEAD is detached.
    branch: str


class Remote(TypedDict):
    name: str
    url: str


class RefsReply(TypedDict):
    head: Head
    refs: list[RefRow]
    remotes: list[Remote]
    truncated: bool


class CommitRow(TypedDict):
    sha: str
    short: str
    parents: list[str]
    author: str
    date: str
    when: str
    subject: str
    is_merge: bool
    refs: list[RefMark]


class GraphReply(TypedDict):
    commits: list[CommitRow]
    tips: list[str]
    has_more: bool
    skip: int
    limit: int
    truncated: bool  # There are more refs than it starts from.


class ChangedFile(TypedDict):
    status: str
    path: str
    old_path: str
    additions: int
    deletions: int
    binary: bool
    old_mode: str
    new_mode: str
    digest: str  # It changes when the file does.
    patch: NotRequired[str]  # Its hunks, if they were asked for and fit.
    staged: NotRequired[bool]
    unstaged: NotRequired[bool]
    untracked: NotRequired[bool]


class ChangedFiles(TypedDict):
    files: list[ChangedFile]
    truncated: bool


class Person(TypedDict):
    name: str
    email: str
    date: str


class CommitReply(ChangedFiles):
    sha: str
    short: str
    parents: list[str]
    author: Person
    committer: Person
    subject: str
    body: str
    refs: list[RefMark]
    is_merge: bool
    base: str


class Endpoint(TypedDict):
    rev: str
    sha: str
    short: str
    subject: str


class CompareReply(ChangedFiles):
    base: Endpoint
    head: Endpoint


class WorktreeReply(ChangedFiles):
    base: str
    branch: str
    staged_tree: str
    operation: str  # Such as a merge, if one is unfinished.


class Capped(TypedDict):
    path: str
    binary: bool
    truncated: bool
    max_bytes: int


class DiffReply(Capped):
    base: str
    head: str
    old_path: str
    full_context: bool
    patch: str


class FoundLine(TypedDict):
    path: str
    line: int
    text: str


class SearchReply(TypedDict):
    refs: list[RefRow]
    commits: list[CommitRow]
    lines: list[FoundLine]
    truncated: bool


class TreeFile(TypedDict):
    path: str
    size: int
    kind: Literal["file", "symlink", "submodule"]
    state: Literal["", "tracked", "untracked", "modified"]
    target: str


class TreeReply(TypedDict):
    rev: str
    files: list[TreeFile]
    ignored: bool
    truncated: bool


class FileReply(Capped):
    rev: str
    digest: str


class TextReply(FileReply):
    text: str
    lines: int


class BlameLine(TypedDict):
    line: int
    sha: str
    author: str
    date: str
    filename: str
    original_line: int
    subject: str


class BlameReply(FileReply):
    lines: list[BlameLine]


class Discarded(TypedDict):
    checkpoint: str
    command: str  # What brings the files back.


class Committed(TypedDict):
    sha: str


class FileToReview(ChangedFile):
    kind: Literal["test", "harness", "prose", "code"]
    generated: bool
    viewed: Literal["no", "yes", "stale"]


class ChangeReply(TypedDict):
    task_id: int
    base: str
    tree: str
    seen: str  # What a revision is to send back, once a person has read this.
    files: list[FileToReview]
    truncated: bool
    untested: list[LinesReply]
    reviewed_before: bool  # So that `since_review` can be asked for.
