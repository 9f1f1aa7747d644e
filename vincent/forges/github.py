"""GitHub, and GitHub Enterprise Server."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import ClassVar
from urllib.parse import quote

from vincent.forges.api import Api, words_of
from vincent.forges.errors import RefusedError, UnavailableError
from vincent.forges.protocol import CiJob, Comment, Opening, Person, Pull, Readiness, Standing
from vincent.forges.text import is_commit
from vincent.model.delivery import Checks, ForgeMethod, Review
from vincent.model.errors import InvalidError
from vincent.model.message import Message
from vincent.model.records import Issue
from vincent.model.units import timestamp

# A later version leaves out `merge_commit_sha`.
_HEADERS = {"Accept": "application/vnd.github+json", "X-GitHub-Api-Version": "2022-11-28"}
_READINESS: dict[str, Readiness] = {
    **dict.fromkeys(("clean", "has_hooks", "unstable"), "ready"),
    **dict.fromkeys(("", "unknown"), "unknown"),
    "dirty": "conflict",
    "behind": "behind",
}
_CONCLUSIONS: dict[str, Checks] = {
    **dict.fromkeys(("success", "neutral", "skipped"), "passed"),
    **dict.fromkeys(("failure", "error", "cancelled", "timed_out", "startup_failure"), "failed"),
}


class GitHub:
    name: ClassVar[str] = "GitHub"
    longest_title: ClassVar[int] = 256
    longest_body: ClassVar[int] = 65_536
    templates: ClassVar[tuple[str, ...]] = tuple(
        f"{it}pull_request_template.md" for it in (".github/", "", "docs/")
    )

    def __init__(self, api: Api, repo: str) -> None:
        self._api, self.repo, self._at = replace(api, headers=_HEADERS), repo, f"/repos/{repo}"

    def require_access(self) -> None:
        self._api.get(self._at)

    def present_path(self, repo: str) -> str:
        return self._api.optional(f"/repos/{repo}")["full_name"].text or repo

    def issues(self, state: str, label: str = "") -> Iterator[Issue]:
        only = {"labels": label} if label else {}
        entries = self._api.pages(f"{self._at}/issues", state=state, sort="created", direction="desc", **only)
        return (self._issue(it) for it in entries if it["pull_request"].value is None)

    def giver_of(self, number: int, label: str) -> Person | None:
        givings = (
            it
            for it in self._api.pages(f"{self._at}/issues/{number}/events")
            if it["event"].text == "labeled" and it["label"]["name"].text.casefold() == label.casefold()
        )
        actor = max(givings, key=lambda it: it["id"].count, default=Message(None))["actor"]
        return (
            Person(author=actor["login"].text, author_id=actor["id"].count) if actor["login"].text else None
        )

    def issue(self, number: int) -> Issue:
        if (entry := self._api.get(f"{self._at}/issues/{number}"))["pull_request"].value is not None:
            raise InvalidError(f"github_issue: #{number} is a pull request, not an issue")
        return self._issue(entry)

    def pulls_from(self, source: str, branch: str) -> list[Pull]:
        found = self._api.pages(f"{self._at}/pulls", head=self._head(source, branch), state="all")
        return [self._pull(it) for it in found]

    def source_of(self, number: int) -> str:
        return self._api.get(f"{self._at}/pulls/{number}")["head"]["repo"]["full_name"].text

    def open(self, opening: Opening) -> Pull:
        head: dict[str, str] = {"head": opening.branch}
        if opening.source != self.repo:
            head = {"head": self._head(opening.source, opening.branch)}
            if opening.source.partition("/")[0] == self.repo.partition("/")[0]:
                head["head_repo"] = opening.source
        keys = {"title": opening.title, "body": opening.body, "base": opening.base, "draft": opening.draft}
        return self._pull(self._api.write("POST", f"{self._at}/pulls", **keys, **head))

    def label(self, number: int, labels: Sequence[str]) -> None:
        self._api.write("POST", f"{self._at}/issues/{number}/labels", labels=labels)

    def ask_for_review(self, number: int, reviewers: Sequence[str]) -> None:
        people = [it for it in reviewers if "/" not in it]
        teams = [it.partition("/")[2] for it in reviewers if "/" in it]
        wanted = {key: names for key, names in (("reviewers", people), ("team_reviewers", teams)) if names}
        self._api.write("POST", f"{self._at}/pulls/{number}/requested_reviewers", **wanted)

    def set_body(self, number: int, body: str) -> None:
        self._api.write("PATCH", f"{self._at}/pulls/{number}", body=body)

    def set_base(self, number: int, base: str) -> None:
        self._api.write("PATCH", f"{self._at}/pulls/{number}", base=base)

    def standing(self, number: int) -> Standing:
        pull = self._pull(entry := self._api.get(at := f"{self._at}/pulls/{number}"))
        if pull.number != number or not is_commit(pull.head) or entry["state"].text not in ("open", "closed"):
            raise self._api.nonsense(entry)
        if pull.state != "open":
            return Standing(pull)
        reviews = [it for it in self._api.pages(f"{at}/reviews") if it["state"].text != "PENDING"]
        comments = (
            *(_comment("review", it) for it in reviews if it["body"].text.strip()),
            *(_comment("inline", it) for it in self._api.pages(f"{at}/comments")),
            *(_comment("general", it) for it in self._api.pages(f"{self._at}/issues/{number}/comments")),
        )
        return Standing(pull, self._jobs(pull.head), comments, self._review(reviews))

    def log(self, job: CiJob) -> str:
        text = self._api.download(job.log_path)
        end = text.find("\n", text.rfind("##[error]")) if "##[error]" in text else -1
        return text[:end] if end > 0 else text  # What follows the error is the runner's cleaning up.

    def may_write(self, person: Person) -> bool:
        found = self._api.optional(f"{self._at}/collaborators/{quote(person.author, '')}/permission")
        return found["permission"].text in ("admin", "maintain", "write")

    def reply(self, number: int, thread: str, text: str) -> None:
        where = f"pulls/{number}/comments/{thread}/replies" if thread else f"issues/{number}/comments"
        self._api.write("POST", f"{self._at}/{where}", body=text)

    def has_queue(self, base: str) -> bool:
        rules = self._api.optional(f"{self._at}/rules/branches/{quote(base)}", per_page=100)
        return any(it["type"].text == "merge_queue" for it in rules.items)

    def merge(self, pull: Pull, method: ForgeMethod) -> str:
        at = f"{self._at}/pulls/{pull.number}"
        if not self.has_queue(pull.base):
            self._api.write("PUT", f"{at}/merge", sha=pull.head, merge_method=method)
            return ""
        return _ticket(self._api.write("PUT", f"{at}/merge-async", sha=pull.head, merge_action="default"))

    def is_pending(self, number: int, ticket: str) -> bool:
        return bool(_ticket(self._api.get(f"{self._at}/pulls/{number}/merge-async/{quote(ticket, '')}")))

    def _head(self, source: str, branch: str) -> str:
        return f"{self.present_path(source).partition('/')[0]}:{branch}"

    def _jobs(self, sha: str) -> tuple[CiJob, ...]:
        try:
            runs = list(self._api.pages(f"{self._at}/commits/{sha}/check-runs", "check_runs"))
        except UnavailableError as error:
            if error.reason != "forbidden":  # A fine-grained token cannot read checks, only Actions.
                raise
            workflows = self._api.pages(f"{self._at}/actions/runs", "workflow_runs", head_sha=sha)
            runs = [
                run
                for it in workflows
                for run in list(self._api.pages(f"{self._at}/actions/runs/{it['id'].count}/jobs", "jobs"))
                or [it]
            ]
        statuses = self._api.pages(f"{self._at}/commits/{sha}/status", "statuses")
        return (*map(self._job, runs), *map(_status, statuses))

    def _job(self, run: Message) -> CiJob:
        run_id, conclusion = run["id"].count, run["conclusion"].text
        state = _CONCLUSIONS.get(conclusion, "pending") if run["status"].text == "completed" else "pending"
        summary = "\n".join(filter(None, (run["output"][key].text for key in ("title", "summary", "text"))))
        has_log = run["app"]["slug"].text in ("", "github-actions")
        return CiJob(
            f"run {run_id}",
            run["name"].text,
            state,
            summary if state == "failed" else "",
            log_path=f"{self._at}/actions/jobs/{run_id}/logs" if has_log else "",
            needs_person=conclusion in ("action_required", "stale"),
        )

    def _review(self, reviews: Sequence[Message]) -> Review:
        """The verdict of the latest review by each person who has write access."""
        latest = {it["user"]["login"].text: it for it in reviews if it["state"].text != "COMMENTED"}
        said = {it["state"].text for it in latest.values() if self.may_write(_comment("review", it))}
        if "CHANGES_REQUESTED" in said:
            return "changes_requested"
        return "approved" if "APPROVED" in said else "none"

    def _pull(self, entry: Message) -> Pull:
        if not entry["number"].count:
            raise self._api.nonsense(entry)
        merged = entry["merged"].value is True or bool(entry["merged_at"].text)
        state = entry["mergeable_state"].text
        return Pull(
            number=entry["number"].count,
            url=entry["html_url"].text,
            state="merged" if merged else "closed" if entry["state"].text == "closed" else "open",
            title=entry["title"].text,
            body=entry["body"].text,
            draft=bool(entry["draft"]),
            base=entry["base"]["ref"].text,
            branch=entry["head"]["ref"].text,
            head=entry["head"]["sha"].text,
            readiness=_READINESS.get(state, "held"),
            held_by=state,
            merge_commit=entry["merge_commit_sha"].text if merged else "",  # Until then it is a trial's.
        )

    def _issue(self, entry: Message) -> Issue:
        if not entry["number"].count:
            raise self._api.nonsense(entry)
        return Issue(
            repo=self.repo,
            number=entry["number"].count,
            title=entry["title"].text,
            body=entry["body"].text,
            url=entry["html_url"].text,
            state=entry["state"].text,
            labels=tuple(label["name"].text or label.text for label in entry["labels"].items),
            author=entry["user"]["login"].text,
            assignee=entry["assignee"]["login"].text,
            milestone=entry["milestone"]["title"].text,
            created_at=entry["created_at"].text,
            updated_at=entry["updated_at"].text,
            fetched_at=timestamp(),
        )


def _comment(kind: str, entry: Message) -> Comment:
    return Comment(
        key=f"{kind} {entry['id'].count}",
        author=entry["user"]["login"].text,
        author_id=entry["user"]["id"].count,
        text=entry["body"].text,
        url=entry["html_url"].text,
        thread=str(entry["in_reply_to_id"].count or entry["id"].count) if kind == "inline" else "",
        path=entry["path"].text,
        line=entry["line"].count or entry["original_line"].count,
        asks=entry["state"].text not in ("APPROVED", "DISMISSED"),
    )


def _status(entry: Message) -> CiJob:
    said = " ".join(filter(None, (entry["description"].text, entry["target_url"].text)))
    state = _CONCLUSIONS.get(entry["state"].text, "pending")
    return CiJob(f"status {entry['id'].count}", entry["context"].text, state, said)


def _ticket(reply: Message) -> str:
    if reply["status"].text == "failed":
        raise RefusedError(422, words_of(reply))
    return reply["details"]["uuid"].text if reply["status"].text == "pending" else ""
