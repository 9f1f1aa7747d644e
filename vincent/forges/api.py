"""Speaks to a forge's REST API: pages, ETags, redirects, retries and rate limits."""

import json
import logging
import re
import threading
import time
import zlib
from collections import OrderedDict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from urllib.parse import urlencode, urljoin

from vincent.forges.errors import RefusedError, UnavailableError
from vincent.forges.transports import Answer, Direct, Request, Transport
from vincent.model.message import Message
from vincent.model.text import one_line
from vincent.process.interrupt import Interrupt

log = logging.getLogger(__name__)

_REASONS = {401: "unauthorized", 403: "forbidden", 404: "not_found", 410: "not_found"}
_REDIRECTS = (301, 302, 307, 308)
_MOST_REDIRECTS = 3
_PAUSES = (0.2, 0.8)  # Before each repeat of a request that a gateway failed.
_MOST_REMEMBERED = 5000
_MOST_PAGES = 1000
_USUAL_WAIT, _LONGEST_WAIT = 60.0, 3600.0


class Memory:
    """What the daemon keeps of forges' answers, so that asking again costs none of a rate limit."""

    def __init__(self) -> None:
        self.limited_until: dict[str, float] = {}  # By API.
        self._answers: OrderedDict[str, Answer] = OrderedDict()
        self._lock = threading.Lock()

    def recall(self, url: str) -> Answer | None:
        with self._lock:
            if answer := self._answers.get(url):
                self._answers.move_to_end(url)
        return answer and replace(answer, body=zlib.decompress(answer.body))

    def keep(self, url: str, answer: Answer) -> None:
        packed = replace(answer, body=zlib.compress(answer.body))
        with self._lock:
            self._answers[url] = packed
            if len(self._answers) > _MOST_REMEMBERED:
                self._answers.popitem(last=False)


@dataclass(frozen=True)
class Api:
    """With an `interrupt` it works in the background, and asks nothing while a rate limit is spent."""

    name: str
    root: str
    transport: Transport
    memory: Memory
    interrupt: Interrupt | None = None
    headers: Mapping[str, str] = field(default_factory=dict)

    def get(self, path: str, **query: object) -> Message:
        return self._document(self._send(Request("GET", self._url(path, query))))

    def optional(self, path: str, **query: object) -> Message:
        """As `get`, but empty where the forge has no such thing, or hides it."""
        try:
            return self.get(path, **query)
        except UnavailableError as error:
            if error.reason not in ("forbidden", "not_found"):
                raise
            return Message(None)

    def pages(self, path: str, under: str = "", **query: object) -> Iterator[Message]:
        """Every entry of a list, which may be `under` a key. A page is fetched when its first is wanted."""
        url, fetched = self._url(path, query | {"per_page": 100}), set[str]()
        while url not in fetched:
            fetched.add(url)
            answer = self._send(Request("GET", url))
            page = self._document(answer)[under] if under else self._document(answer)
            if not isinstance(page.value, list) or len(fetched) > _MOST_PAGES:
                raise self.nonsense(page)
            yield from page.items
            if following := re.search(r'<([^<>]+)>; *rel="next"', answer.headers.get("Link", "")):
                url = following[1]
            elif (number := answer.headers.get("X-Next-Page", "")).isdecimal():
                url = self._url(path, query | {"per_page": 100, "page": number})

    def write(self, method: str, path: str, **body: object) -> Message:
        request = Request(
            method, self._url(path, {}), {"Content-Type": "application/json"}, json.dumps(body).encode()
        )
        return self._document(self._send(request))

    def download(self, path: str) -> str:
        """A text, which may be kept on another server. That is not given the token."""
        answer = self._exchange(request := Request("GET", self._url(path, {}), self.headers), self.transport)
        for _ in range(_MOST_REDIRECTS):
            url = urljoin(request.url, answer.headers.get("Location", ""))
            if answer.status in _REDIRECTS and url.startswith(("https://", "http://")):
                answer = self._exchange(
                    request := Request("GET", url), self.transport if self._is_own(url) else Direct()
                )
        if answer.status != 200:
            raise self._failure(request, answer)
        return answer.body.decode("utf-8-sig", "replace")

    def nonsense(self, reply: Message) -> UnavailableError:
        log.warning("%s's reply lacks what it should have: %.1000r", self.name, reply.value)
        return UnavailableError(self.name, "bad_response")

    def _url(self, path: str, query: Mapping[str, object]) -> str:
        return f"{self.root}{path}?{urlencode(query)}".removesuffix("?")

    def _is_own(self, url: str) -> bool:
        return url.startswith(f"{self.root}/")

    def _send(self, request: Request) -> Answer:
        for _ in range(_MOST_REDIRECTS):
            if not self._is_own(request.url):  # The credential is for the API alone.
                log.warning("%s pointed to %r, which is outside its API", self.name, request.url)
                break
            answer = self._unless_known(replace(request, headers={**self.headers, **request.headers}))
            if answer.status < 300:
                return answer
            if answer.status not in _REDIRECTS:  # A repository that was renamed redirects.
                raise self._failure(request, answer)
            request = replace(request, url=answer.headers.get("Location", ""))
        raise UnavailableError(self.name, "bad_response")

    def _unless_known(self, request: Request) -> Answer:
        if request.method != "GET":
            return self._exchange(request, self.transport)
        if known := self.memory.recall(request.url):
            if known.status == 301:
                return known
            request = replace(request, headers={**request.headers, "If-None-Match": known.headers["ETag"]})
        answer = self._exchange(request, self.transport)
        moved = answer.status == 301 and self._is_own(answer.headers.get("Location", ""))
        if moved or (answer.status == 200 and answer.headers["ETag"]):
            self.memory.keep(request.url, answer)
        return known if known and answer.status == 304 else answer

    def _exchange(self, request: Request, transport: Transport) -> Answer:
        if self.interrupt and (until := self.memory.limited_until.get(self.root, 0)) > time.time():
            raise UnavailableError(self.name, "rate_limited", until)
        interrupt = self.interrupt or Interrupt()
        pauses = iter(() if request.method == "POST" else _PAUSES)  # A POST may have had its effect.
        try:
            while (answer := transport.send(request, interrupt)).status in (502, 503, 504) and (
                pause := next(pauses, 0)
            ):
                interrupt.sleep(pause)
        except OSError as error:
            log.warning("%s did not answer %s: %r", self.name, request.url.partition("?")[0], error)
            raise UnavailableError(
                self.name, "timeout" if isinstance(error, TimeoutError) else "unreachable"
            ) from error
        return answer

    def _failure(self, request: Request, answer: Answer) -> Exception:
        status, headers = answer.status, answer.headers
        log.warning(
            "%s answered %s with %d: %r", self.name, request.url.partition("?")[0], status, answer.body[:1000]
        )
        spent = headers.get("X-RateLimit-Remaining") == "0"
        if status == 429 or (
            status == 403 and (spent or "Retry-After" in headers or b"rate limit" in answer.body)
        ):
            self.memory.limited_until[self.root] = until = _end_of_limit(answer, spent)
            return UnavailableError(self.name, "rate_limited", until)
        if request.method != "GET" and 400 <= status < 500:
            return RefusedError(status, words_of(Message.parse(answer.body) or Message(None)))
        return UnavailableError(self.name, _REASONS.get(status, "bad_response"), status=status)

    def _document(self, answer: Answer) -> Message:
        try:
            return Message(json.loads(answer.body))
        except (ValueError, RecursionError) as error:
            log.warning("%s's reply is not JSON: %r", self.name, answer.body[:1000])
            raise UnavailableError(self.name, "bad_response") from error


def words_of(refusal: Message) -> str:
    """A forge's reason, in whichever of their shapes it came."""
    message = refusal["message"]
    said = [message.text, refusal["error"].text, refusal["details"]["message"].text]
    said += (it.text for it in message.items)
    said += (f"{key} {it.text}" for key in message.keys for it in message[key].items)
    said += (
        it.text or it["message"].text or f"{it['field'].text} is {it['code'].text}"
        for it in refusal["errors"].items
    )
    return one_line(": ".join(filter(None, said)), 1000)


def _end_of_limit(answer: Answer, spent: bool) -> float:
    now, headers = time.time(), answer.headers
    reset = headers.get("X-RateLimit-Reset" if spent else "RateLimit-Reset", "")
    if (after := headers.get("Retry-After", "")).isdecimal():
        seconds = float(after)
    else:
        seconds = float(reset) - now if reset.isdecimal() else _USUAL_WAIT
    return now + min(max(seconds, 1), _LONGEST_WAIT)
