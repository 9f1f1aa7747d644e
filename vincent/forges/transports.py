"""The two ways to send a request: with a token, or through `gh`. Both give the raw reply."""

import io
import shutil
import threading
from collections.abc import Mapping
from dataclasses import dataclass, field
from email.message import Message as Headers
from http.client import HTTPException, parse_headers
from typing import ClassVar, Protocol, Self

from vincent.model.units import MIB
from vincent.process import environment
from vincent.process.capture import Captured, capture
from vincent.process.interrupt import Interrupt

DEADLINE = 30.0
_MOST_BYTES = 32 * MIB


@dataclass(frozen=True)
class Request:
    method: str
    url: str
    headers: Mapping[str, str] = field(default_factory=dict)
    body: bytes | None = None


@dataclass(frozen=True)
class Answer:
    status: int
    headers: Headers
    body: bytes


class Transport(Protocol):
    via: ClassVar[str]

    def send(self, request: Request, interrupt: Interrupt) -> Answer:
        """Raises TimeoutError, or another OSError, if there is no reply."""


class Gh:
    via: ClassVar[str] = "gh"

    def __init__(self, program: str) -> None:
        self._program = program

    @classmethod
    def signed_in_to(cls, host: str) -> Self | None:
        if not (program := shutil.which("gh", path=environment.inherited().get("PATH"))):
            return None
        # Unlike `auth status`, this asks no server, so being offline does not pass for being signed out.
        return None if (gh := cls(program))._run("auth", "token", "--hostname", host).exit_code else gh

    def send(self, request: Request, interrupt: Interrupt) -> Answer:
        options = [
            word for name, value in request.headers.items() for word in ("--header", f"{name}: {value}")
        ]
        options += ("--method", request.method, *(("--input", "-") if request.body else ()))
        done = self._run(
            "api", "--include", *options, request.url, stdin=request.body or b"", interrupt=interrupt
        )
        if done.stopped:
            raise TimeoutError
        reply = io.BytesIO(done.stdout)
        match reply.readline().split():
            case [_, status, *_] if status.isdigit():
                return Answer(int(status), parse_headers(reply), reply.read())
        raise OSError(done.stderr)

    def _run(self, *arguments: str, stdin: bytes = b"", interrupt: Interrupt | None = None) -> Captured:
        env = environment.inherited() | {"GH_NO_UPDATE_NOTIFIER": "1", "NO_COLOR": "1", "CLICOLOR_FORCE": "0"}
        env.pop("GH_FORCE_TTY", None)
        return capture([self._program, *arguments], "/", env, DEADLINE, stdin=stdin, interrupt=interrupt)


class Direct:
    """Without a token it is for the addresses that a forge redirects to."""

    via: ClassVar[str] = "token"

    def __init__(self, token: str = "") -> None:
        self._headers = {"User-Agent": "vincent", **({"Authorization": f"Bearer {token}"} if token else {})}

    @classmethod
    def with_token_in(cls, *variables: str) -> Self | None:
        token = next(filter(None, map(environment.inherited().get, variables)), "").strip()
        return cls(token) if token and token.isascii() and token.isprintable() else None

    def send(self, request: Request, interrupt: Interrupt) -> Answer:
        """Asks in a thread, since a socket's timeout bounds neither a reply that trickles nor a cancel."""
        outcomes: list[Answer | OSError] = []
        over = threading.Event()

        def ask() -> None:
            try:
                outcomes.append(self._ask(request))
            except OSError as error:
                outcomes.append(error)
            over.set()

        threading.Thread(target=ask, name="forge request", daemon=True).start()
        with interrupt.waking(lambda: over.set() if interrupt.reason else None):
            over.wait(0 if interrupt.reason else DEADLINE)
        if isinstance(outcome := next(iter(outcomes), TimeoutError()), OSError):
            raise outcome
        return outcome

    def _ask(self, request: Request) -> Answer:
        import urllib.error  # On first use, which keeps an idle daemon small.
        import urllib.request

        class NoRedirects(urllib.request.HTTPRedirectHandler):
            """Follows no redirect, since urllib would carry the token along to wherever one points."""

            def redirect_request(self, *_: object) -> None:
                return None

        try:
            sent = urllib.request.Request(
                request.url, request.body, {**self._headers, **request.headers}, method=request.method
            )
            try:
                reply = urllib.request.build_opener(NoRedirects).open(sent, timeout=DEADLINE)
            except urllib.error.HTTPError as refusal:
                reply = refusal
            with reply:
                return Answer(reply.status, reply.headers, reply.read(_MOST_BYTES))
        except urllib.error.URLError as error:
            raise error.reason if isinstance(error.reason, TimeoutError) else error from None
        except (HTTPException, ValueError) as error:
            raise OSError(error) from error
