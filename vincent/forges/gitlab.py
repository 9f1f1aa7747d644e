"""GitLab, on gitlab.com or self-hosted."""

from collections.abc import Iterator, Sequence
from typing import ClassVar
from urllib.parse import quote

from vincent.forges.api import Api
from vincent.forges.errors import RefusedError
from vincent.forges.protocol import CiJob, Comment, Opening, Person, Pull, Readiness, Standing
from vincent.forges.text import is_commit
from vincent.model.delivery import Checks, ForgeMethod, PullState, Review
from vincent.model.message import Message
from vincent.model.records import Issue
from vincent.model.units import timestamp

_STATES: dict[str, PullState] = {"opened": "open", "locked": "open", "closed": "closed", "merged": "merged"}
_READINESS: dict[str, Readiness] = {
    **dict.fromkeys(("", "unchecked", "checking", "preparing", "approvals_syncing"), "unknown"),
    "mergeable": "ready",
    "conflict": "conflict",
    "need_rebase": "behind",
}
_PIPELINES: dict[str, Checks] = {
    "success": "passed",
    "skipped": "none",
    "failed": "failed",
    "canceled": "failed",
}
_DEVELOPER = 30
_DEEPEST_PIPELINE = 3


class GitLab:
    name: ClassVar[str] = "GitLab"
    longest_title: ClassVar[int] = 255 - len("Draft: ")
    longest_body: ClassVar[int] = 1_000_000
    templates: ClassVar[tuple[str, ...]] = (".gitlab/merge_request_templates/default.md",)

    def __init__(self, api: Api, repo: str) -> None:
        self._api, self.repo, self._at = api, repo, f"/projects/{quote(repo, '')}"

    def require_access(self) -> None:
        self._api.get(self._at)

    def present_path(self, repo: str) -> str:
        return self._project(repo)["path_with_namespace"].text or repo

    def issues(self, state: str, label: str = "") -> Iterator[Issue]:
        query = {"state": "opened" if state == "open" else state} | ({"labels": label} if label else {})
        return map(self._issue, self._api.pages(f"{self._at}/issues", **query))

    def giver_of(self, number: int, label: str) -> Person | None:
        givings = (
            it
            for it in self._api.pages(f"{self._at}/issues/{number}/resource_label_events")
            if it["action"].text == "add" and it["label"]["name"].text == label
        )
        user = max(givings, key=lambda it: it["id"].count, default=Message(None))["user"]
        return Person(author=user["username"].text, author_id=user["id"].count) if user["id"].count else None

    def issue(self, number: int) -> Issue:
        return self._issue(self._api.get(f"{self._at}/issues/{number}"))

    def pulls_from(self, source: str, branch: str) -> list[Pull]:
        source_id = self._project(source)["id"].count
        found = self._api.pages(f"{self._at}/merge_requests", source_branch=branch)
        return [
            self._pull(it) for it in found if not source_id or it["source_project_id"].count in (source_id, 0)
        ]

    def source_of(self, number: int) -> str:
        source_id = self._api.get(f"{self._at}/merge_requests/{number}")["source_project_id"].count
        return self.present_path(str(source_id))

    def open(self, opening: Opening) -> Pull:
        keys = {"source_branch": opening.branch, "target_branch": opening.base, "description": opening.body}
        target = {} if opening.source == self.repo else {"target_project_id": self._id(self.repo)}
        at = f"/projects/{self._id(opening.source)}/merge_requests"
        title = f"Draft: {opening.title}" if opening.draft else opening.title
        return self._pull(self._api.write("POST", at, **keys, **target, title=title))

    def label(self, number: int, labels: Sequence[str]) -> None:
        self._write("PUT", number, add_labels=",".join(labels))

    def ask_for_review(self, number: int, reviewers: Sequence[str]) -> None:
        found = {name: self._api.get("/users", username=name).items[:1] for name in reviewers}
        self._write("PUT", number, reviewer_ids=[it["id"].count for users in found.values() for it in users])
        if unknown := [name for name, users in found.items() if not users]:
            raise RefusedError(404, f"there is no user {', '.join(unknown)}")

    def set_body(self, number: int, body: str) -> None:
        self._write("PUT", number, description=body)

    def set_base(self, number: int, base: str) -> None:
        self._write("PUT", number, target_branch=base)

    def standing(self, number: int) -> Standing:
        pull = self._pull(entry := self._api.get(at := f"{self._at}/merge_requests/{number}"))
        if pull.number != number or not is_commit(pull.head):
            raise self._api.nonsense(entry)
        if pull.state != "open":
            return Standing(pull)
        comments = [it for thread in self._api.pages(f"{at}/discussions") for it in _comments(pull, thread)]
        review: Review = "approved" if self._api.optional(f"{at}/approvals")["approved_by"].items else "none"
        if pull.held_by == "requested_changes":
            review = "changes_requested"
        return Standing(pull, self._jobs(pull, entry["head_pipeline"]), tuple(comments), review)

    def log(self, job: CiJob) -> str:
        return self._api.download(job.log_path)

    def may_write(self, person: Person) -> bool:
        member = self._api.optional(f"{self._at}/members/all/{person.author_id}")
        return member["access_level"].count >= _DEVELOPER

    def reply(self, number: int, thread: str, text: str) -> None:
        path = f"/discussions/{quote(thread, '')}/notes" if thread else "/notes"
        self._write("POST", number, path, body=text)

    def has_queue(self, base: str) -> bool:
        return False  # The plain merge goes past a merge train.

    def merge(self, pull: Pull, method: ForgeMethod) -> str:
        self._write("PUT", pull.number, "/merge", sha=pull.head, squash=method == "squash")
        return ""

    def is_pending(self, number: int, ticket: str) -> bool:
        return False  # `merge` gives no ticket.

    def _project(self, repo: str) -> Message:
        return self._api.optional(f"/projects/{quote(repo, '')}")

    def _id(self, repo: str) -> int | str:
        return self._project(repo)["id"].count or quote(repo, "")

    def _write(self, method: str, number: int, path: str = "", **body: object) -> None:
        """Changes a merge request. It names the project by id, since a moved one's old path is read-only."""
        self._api.write(method, f"/projects/{self._id(self.repo)}/merge_requests/{number}{path}", **body)

    def _jobs(self, pull: Pull, pipeline: Message) -> tuple[CiJob, ...]:
        """The failed jobs, or else the pipeline as one job. Just after a push it is the old head's."""
        if not pipeline or not self._is_of(pull, pipeline):
            return ()
        state = _PIPELINES.get(pipeline["status"].text, "pending")
        whole = CiJob(
            f"pipeline {pipeline['id'].count}",
            "the pipeline",
            state,
            pipeline["web_url"].text,
            needs_person=pipeline["status"].text == "manual",
        )
        return (state == "failed" and tuple(self._failed_in(pipeline, _DEEPEST_PIPELINE))) or (whole,)

    def _is_of(self, pull: Pull, pipeline: Message) -> bool:
        """Whether it ran on the head, or on a merge of the head, as a pipeline for merged results does."""
        if (sha := pipeline["sha"].text) == pull.head:
            return True
        if not (is_commit(sha) and pipeline["ref"].text.endswith("/merge")):
            return False
        parents = self._api.optional(f"{self._at}/repository/commits/{sha}")["parent_ids"]
        return pull.head in (it.text for it in parents.items)

    def _failed_in(self, pipeline: Message, depth: int) -> Iterator[CiJob]:
        project = f"/projects/{pipeline['project_id'].count}" if pipeline["project_id"] else self._at

        def failed(kind: str) -> list[Message]:
            entries = self._api.pages(f"{project}/pipelines/{pipeline['id'].count}/{kind}")
            return [
                it
                for it in entries
                if _PIPELINES.get(it["status"].text) == "failed" and not it["allow_failure"]
            ]

        for it in failed("jobs"):
            log_path = f"{project}/jobs/{it['id'].count}/trace"
            yield CiJob(f"job {it['id'].count}", it["name"].text, "failed", it["web_url"].text, log_path)
        for it in failed("bridges") if depth else ():
            if child := it["downstream_pipeline"]:
                yield from self._failed_in(child, depth - 1)

    def _pull(self, entry: Message) -> Pull:
        if not entry["iid"].count or (state := _STATES.get(entry["state"].text)) is None:
            raise self._api.nonsense(entry)
        status = entry["detailed_merge_status"].text
        landed = entry["merge_commit_sha"].text or entry["squash_commit_sha"].text or entry["sha"].text
        return Pull(
            number=entry["iid"].count,
            url=entry["web_url"].text,
            state=state,
            title=entry["title"].text,
            body=entry["description"].text,
            draft=bool(entry["draft"]),
            base=entry["target_branch"].text,
            branch=entry["source_branch"].text,
            head=entry["sha"].text,
            readiness=_READINESS.get(status, "held"),
            held_by=status,
            merge_commit=landed if state == "merged" else "",
        )

    def _issue(self, entry: Message) -> Issue:
        if not entry["iid"].count:
            raise self._api.nonsense(entry)
        return Issue(
            repo=self.repo,
            number=entry["iid"].count,
            title=entry["title"].text,
            body=entry["description"].text,
            url=entry["web_url"].text,
            state=_STATES.get(entry["state"].text, ""),
            labels=tuple(it.text for it in entry["labels"].items),
            author=entry["author"]["username"].text,
            assignee=entry["assignee"]["username"].text,
            milestone=entry["milestone"]["title"].text,
            created_at=entry["created_at"].text,
            updated_at=entry["updated_at"].text,
            fetched_at=timestamp(),
        )


def _comments(pull: Pull, thread: Message) -> Iterator[Comment]:
    for it in (it for it in thread["notes"].items if not it["system"]):
        place = it["position"]
        yield Comment(
            key=f"note {it['id'].count}",
            author=it["author"]["username"].text,
            author_id=it["author"]["id"].count,
            text=it["body"].text,
            url=f"{pull.url}#note_{it['id'].count}",
            thread=thread["id"].text,
            path=place["new_path"].text or place["old_path"].text,
            line=place["new_line"].count or place["old_line"].count,
            asks=not it["resolved"],
        )
