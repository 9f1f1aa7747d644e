"""The side of a forge that faces the client: routing, pages, stored logs, faults and what it has seen."""

import json
import re
import threading
from contextlib import ExitStack
from dataclasses import dataclass
from urllib.parse import urlencode

from tests.support.forges.wire import RefusedError, Reply, Server


@dataclass
class _Fault:
    method: str
    path_regex: str
    status: int
    after: bool
    times: int


class Service:
    """A subclass has `routes`, `api_url`, `default_per_page` and `perform(request)`."""

    def __init__(self):
        self.lock = threading.RLock()
        self.page_size = 3  # The most that a page holds, whatever the client asks for.
        self.failure = self.hook = None
        self.requests, self.leaked_tokens = [], []
        self.api_versions = set()
        self.spent = 0
        self._faults, self._logs = [], {}
        self._api, self._storage = Server(self._answer), Server(self._serve_log)
        self.url = self._api.url

    def __enter__(self):
        self._running = ExitStack()
        self._running.enter_context(self._api)
        self._running.enter_context(self._storage)
        return self

    def __exit__(self, *exception):
        self._running.close()

    def fail_next(self, method, path_regex, status, after=False, times=1):
        """The regex is searched for in the path. With `after`, the request takes effect all the same."""
        with self.lock:
            self._faults.append(_Fault(method, path_regex, status, after, times))

    def route(self, request, path):
        """The route that serves the path and the values in the path, or two Nones."""
        for route in self.routes:
            if (values := route.match(request.method, path)) is not None:
                return route, values
        return None, None

    def page(self, request, items):
        """A reply with the part of the items that the request asks for, and links to the other parts."""
        size = min(_positive(request.query.get("per_page"), self.default_per_page), self.page_size, 100)
        number, last = _positive(request.query.get("page"), 1), max(1, -(-len(items) // size))
        earlier = {"prev": number - 1, "first": 1} if number > 1 else {}
        later = {"next": number + 1, "last": last} if number < last else {}
        links = ", ".join(
            f'<{self.url}{request.path}?{urlencode(request.query | {"page": page})}>; rel="{relation}"'
            for relation, page in (earlier | later).items()
        )
        headers = self.page_headers(number, size, last, len(items)) | ({"Link": links} if links else {})
        return Reply(200, items[(number - 1) * size : number * size], headers)

    def page_headers(self, number, size, last, total):
        return {}

    def moved_to(self, request, path):
        return f"{self.api_url}{path}?{urlencode(request.query)}".removesuffix("?")

    def redirect_to_log(self, text):
        """Logs are kept on another server, which must not be given the token."""
        path = f"/logs/{len(self._logs)}.txt"
        self._logs[path] = text.encode()
        return Reply(302, b"", {"Location": f"{self._storage.url}{path}?signature=signed"})

    def _serve_log(self, request):
        with self.lock:
            self.leaked_tokens += filter(None, map(request.headers.get, ("Authorization", "PRIVATE-TOKEN")))
            if request.path not in self._logs or request.query != {"signature": "signed"}:
                return Reply(403, b"<Error>Bad signature</Error>", {"Content-Type": "application/xml"})
            return Reply(200, self._logs[request.path], {"Content-Type": "text/plain"})

    def _answer(self, request):
        with self.lock:
            if version := request.headers["X-GitHub-Api-Version"]:
                self.api_versions.add(version)
            reply = self._with_faults(request)
            self.requests.append((request.method, request.path, reply.status))
            self.spent += reply.status != 304
        if hook := self.hook:
            hook(request.method, request.path)
        return reply

    def _with_faults(self, request):
        if failure := self.failure:
            status, headers, body = failure
            return Reply(status, body, headers)
        for fault in self._faults:
            if fault.times and fault.method == request.method and re.search(fault.path_regex, request.path):
                fault.times -= 1
                if fault.after:
                    self._performed(request)
                return Reply(fault.status, {"message": f"The forge answered {fault.status}"})
        return self._performed(request)

    def _performed(self, request):
        try:
            reply = self.perform(request)
        except RefusedError as refusal:
            reply = refusal.reply
        # Encoded under the lock, since the body may share lists with the records.
        return Reply(reply.status, reply.data, reply.headers)


def json_object(data):
    """The body as a dict, or None if it is not one."""
    try:
        body = json.loads(data or "{}")
    except ValueError:
        return None
    return body if isinstance(body, dict) else None


def _positive(text, default):
    return int(text) if text and text.isdecimal() and int(text) else default
