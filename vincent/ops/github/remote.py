"""A project's repository on GitHub. What GitHub or `gh` says about a failure goes only to the log."""

import json
import logging
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from urllib.parse import urlencode

from vincent.git.command import Git, GitError
from vincent.model.errors import ConflictError
from vincent.model.message import Message
from vincent.model.records import Project
from vincent.model.replies import without_empty
from vincent.model.replies.github import GitHubProbe
from vincent.ops.github import transports
from vincent.ops.github.transports import Answer
from vincent.settings.config import GitHub

log = logging.getLogger(__name__)

_ORIGIN = re.compile(
    r"(?:(?:https?|ssh|git)://(?:[^@/]+@)?(?:www\.|ssh\.)?github\.com(?::[0-9]+)?/|(?:[^@/]+@)?github\.com:/?)"
    r"([A-Za-z0-9_-]+/(?!\.+(?:/|$))[A-Za-z0-9_.-]+?)(?:\.git)?/?",
    re.IGNORECASE,
)
_MEANINGS = {
    "disabled": "it is switched off; set github.enabled in config.yaml",
    "not_github": "its origin remote is not on github.com",
    "no_credential": "run `gh auth login`, or start the daemon with GITHUB_TOKEN set",
    "unauthorized": "GitHub does not accept the credential; sign in again",
    "forbidden": "the credential has no access to this",
    "not_found": "GitHub has no such repository or issue, or hides it from this credential",
    "rate_limited": "GitHub's rate limit is spent; try again later",
    "timeout": "GitHub did not answer in time",
    "unreachable": "GitHub cannot be reached; `vincent daemon logs` says why",
    "bad_response": "GitHub's reply cannot be used; `vincent daemon logs` has it",
}
_REFUSALS = {401: "unauthorized", 403: "forbidden", 404: "not_found", 410: "not_found", 429: "rate_limited"}
_MOST_REDIRECTS = 3


class UnavailableError(ConflictError):
    def __init__(self, reason: str) -> None:
        super().__init__(f"GitHub is not available for this project: {_MEANINGS[reason]}", reason=reason)
        self.reason, self.meaning = reason, _MEANINGS[reason]


class RejectedError(UnavailableError):
    """GitHub understood the request, and found its content wrong."""

    def __init__(self) -> None:
        super().__init__("bad_response")


def origin(project: Project) -> str | None:
    """`owner/name`, from the URL as it is written or as `insteadOf` rewrites it."""
    git = Git(Path(project.path))
    try:
        urls = (git.ask("config", "--get", "remote.origin.url"), git.ask("remote", "get-url", "origin"))
    except GitError:
        return None
    return next((match[1] for url in urls if (match := _ORIGIN.fullmatch(url or ""))), None)


def probe(settings: GitHub, project: Project) -> GitHubProbe:
    found = GitHubProbe(enabled=settings.enabled, repo=origin(project) or "", via="", available=True)
    try:
        remote = Remote(settings, project)
        found["via"] = remote.via
        remote.get("")
    except UnavailableError as error:
        found |= {"available": False, "reason": error.reason, "message": error.meaning}
    return without_empty(found, "repo", "via")


class Remote:
    """Makes requests about one repository. Raises UnavailableError, here and from each request."""

    def __init__(self, settings: GitHub, project: Project) -> None:
        if not settings.enabled:
            raise UnavailableError("disabled")
        if (repo := origin(project)) is None:
            raise UnavailableError("not_github")
        if (transport := transports.signed_in()) is None:
            raise UnavailableError("no_credential")
        self.repo, self.via = repo, transport.via
        self._transport = transport
        self._api = f"{settings.api_url.rstrip('/')}/"

    def get(self, path: str, **query: object) -> Message:
        return _document(self._send(self._url(path, query), None))

    def post(self, path: str, body: Mapping[str, object]) -> Message:
        return _document(self._send(self._url(path, {}), body))

    def pages(self, path: str, **query: object) -> Iterator[Message]:
        """Every entry of a list. A page is fetched only when its first entry is wanted."""
        url, fetched = self._url(path, query), set()
        while url not in fetched:
            fetched.add(url)
            answer = self._send(url, None)
            page = _document(answer)
            if not isinstance(page.value, list):
                raise UnavailableError("bad_response")
            yield from page.items
            following = re.search(r'<([^<>]+)>; *rel="next"', answer.headers.get("Link", ""))
            url = following[1] if following else url

    def _url(self, path: str, query: Mapping[str, object]) -> str:
        return f"{self._api}repos/{self.repo}{path}?{urlencode(query)}".removesuffix("?")

    def _send(self, url: str, body: Mapping[str, object] | None) -> Answer:
        for _ in range(_MOST_REDIRECTS):
            if not url.startswith(self._api):  # The credential is for the API alone.
                log.warning("GitHub pointed to %r, which is outside its API", url)
                break
            try:
                answer = self._transport.send(url, body)
            except OSError as error:
                log.warning("GitHub did not answer %s: %r", url, error)
                reason = "timeout" if isinstance(error, TimeoutError) else "unreachable"
                raise UnavailableError(reason) from error
            if answer.status < 300:
                return answer
            if answer.status not in (301, 302, 307, 308):  # A repository that was renamed redirects.
                log.warning("GitHub answered %s with %d: %r", url, answer.status, answer.body[:1000])
                raise _refusal(answer)
            url = answer.headers.get("Location", "")
        raise UnavailableError("bad_response")


def _refusal(answer: Answer) -> UnavailableError:
    limited = answer.headers.get("X-RateLimit-Remaining") == "0" or "Retry-After" in answer.headers
    if answer.status == 403 and (limited or b"rate limit" in answer.body):
        return UnavailableError("rate_limited")
    if answer.status == 422:
        return RejectedError()
    return UnavailableError(_REFUSALS.get(answer.status, "bad_response"))


def _document(answer: Answer) -> Message:
    try:
        return Message(json.loads(answer.body))
    except (ValueError, RecursionError) as error:
        log.warning("GitHub's reply is not JSON: %r", answer.body[:1000])
        raise UnavailableError("bad_response") from error
