"""The two ways to reach GitHub's REST API. Both give its raw replies, so one reader serves both."""

import io
import json
import shutil
import urllib.error
import urllib.request
from collections.abc import Mapping
from dataclasses import dataclass
from email.message import Message as Headers
from http.client import HTTPException, parse_headers
from typing import ClassVar, Protocol

from vincent.process import environment
from vincent.process.capture import Captured, capture

DEADLINE = 30.0
_MOST_BYTES = 32 * 1024 * 1024


@dataclass(frozen=True)
class Answer:
    status: int
    headers: Headers
    body: bytes


class Transport(Protocol):
    via: ClassVar[str]

    def send(self, url: str, body: Mapping[str, object] | None) -> Answer:
        """A GET, or with a body a POST. Raises TimeoutError, or another OSError, if there is no reply."""


def signed_in() -> Transport | None:
    env = environment.inherited()
    if program := shutil.which("gh", path=env.get("PATH")):
        gh = _Gh(program)
        # Unlike `auth status`, this asks no server, so being offline does not pass for being signed out.
        if gh.run("auth", "token", "--hostname", "github.com").exit_code == 0:
            return gh
    token = (env.get("GITHUB_TOKEN") or env.get("GH_TOKEN") or "").strip()
    return _Token(token) if token and token.isascii() and token.isprintable() else None


class _Gh:
    via: ClassVar[str] = "gh"

    def __init__(self, program: str) -> None:
        self._program = program

    def send(self, url: str, body: Mapping[str, object] | None) -> Answer:
        sending = ("--method", "POST", "--input", "-") if body else ()
        done = self.run("api", "--include", *sending, url, stdin=json.dumps(body).encode() if body else b"")
        if done.stopped:
            raise TimeoutError
        reply = io.BytesIO(done.stdout)
        match reply.readline().split():
            case [_, status, *_] if status.isdigit():
                return Answer(int(status), parse_headers(reply), reply.read())
        raise OSError(done.stderr)

    def run(self, *arguments: str, stdin: bytes = b"") -> Captured:
        env = environment.inherited() | {"GH_NO_UPDATE_NOTIFIER": "1", "NO_COLOR": "1", "CLICOLOR_FORCE": "0"}
        env.pop("GH_FORCE_TTY", None)
        return capture([self._program, *arguments], "/", env, DEADLINE, stdin=stdin)


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """Follows no redirect, since urllib would carry the token along to wherever one points."""

    def redirect_request(self, *_: object) -> None:
        return None


class _Token:
    via: ClassVar[str] = "token"

    def __init__(self, token: str) -> None:
        self._headers = {
            "Authorization": f"Bearer {token}",
            "Accept": "application/vnd.github+json",
            "Content-Type": "application/json",
            "User-Agent": "vincent",
        }

    def send(self, url: str, body: Mapping[str, object] | None) -> Answer:
        try:
            request = urllib.request.Request(url, json.dumps(body).encode() if body else None, self._headers)
            try:
                reply = urllib.request.build_opener(_NoRedirects).open(request, timeout=DEADLINE)
            except urllib.error.HTTPError as refusal:
                reply = refusal
            with reply:
                return Answer(reply.status, reply.headers, reply.read(_MOST_BYTES))
        except urllib.error.URLError as error:
            raise error.reason if isinstance(error.reason, TimeoutError) else error from None
        except (HTTPException, ValueError) as error:
            raise OSError(error) from error
