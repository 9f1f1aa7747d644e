"""Tasks: listing, creating, reading, changing, and people's actions on them."""

import hashlib
import json
import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Literal, cast

from vincent.engine.actions import Actions, fork
from vincent.engine.reports import task_detail
from vincent.engine.services import Services
from vincent.engine.tasks import amendment, budget, creation, requests
from vincent.model.errors import InvalidError, ReasonedError
from vincent.model.records import Issue, Project
from vincent.model.replies.actions import ActionReply, Additions
from vincent.model.replies.tasks import TaskReply
from vincent.model.states import Action, State
from vincent.ops.github import issues
from vincent.ops.github.remote import Remote
from vincent.server.exchange import LARGE_BODY, SMALL_BODY, Reply, Request, Route, document
from vincent.server.replies import Replies
from vincent.store import documents, tasks
from vincent.store.documents import TaskFilter
from vincent.store.idempotency import Claim

_WITH_PROSE = {Action.RETRY, Action.REPAIR, Action.FOLLOW_UP, Action.ANSWER, Action.STEER}
_SHOW_OUTCOME = {Action.ARCHIVE, Action.CANCEL}  # They go on after their move, and no scheduler follows them.


class TaskRoutes:
    def __init__(self, services: Services, actions: Actions) -> None:
        self.services = services
        self.actions = actions
        self._replies = Replies(services.store, services.paths)

    def routes(self) -> list[Route]:
        return [
            Route("GET", "/tasks", self._list),
            Route("POST", "/tasks", self._create, LARGE_BODY),
            Route("GET", "/tasks/{id}", self._detail),
            Route("PATCH", "/tasks/{id}", self._amend),
            Route("POST", "/tasks/{id}/fork", self._fork),
            *(
                Route(
                    "POST",
                    f"/tasks/{{id}}/{it}",
                    partial(self._act, it),
                    LARGE_BODY if it in _WITH_PROSE else SMALL_BODY,
                )
                for it in Action
            ),
        ]

    def _list(self, request: Request) -> Reply:
        names = {name for it in request.query.get("state", "").split(",") if (name := it.strip())}
        if unknown := names - set(State):
            raise InvalidError(f"state: must be among {', '.join(State)}, not {min(unknown)[:80]!r}")
        archived = request.query.get("archived") or ("all" if State.ARCHIVED in names else "false")
        if archived not in ("true", "false", "all"):
            raise InvalidError("archived: must be true, false or all")
        wanted = TaskFilter(
            project_id=request.number("project_id"),
            states=frozenset(map(State, names)),
            archived=cast(Literal["true", "false", "all"], archived),
            parent_id=request.number("parent_id"),
            include_children=request.flag("include_children"),
            limit=request.number("limit"),
            offset=request.number("offset") or 0,
        )
        with self.services.store.read() as db:
            return Reply(documents.task_list(db, self.services.paths, wanted))

    def _create(self, request: Request) -> Reply:
        wanted, claim = request.body(requests.TaskRequest), _claim(request)
        return self._created(lambda: creation.create(self.services, wanted, claim, self._issue))

    def _fork(self, request: Request) -> Reply:
        return self._created(lambda: fork.fork(self.actions.target(request.id), request.body(fork.Fork)))

    def _created(self, create: Callable[[], tuple[int, list[str]]]) -> Reply:
        with self._replies.recording() as committed:
            task_id, warnings = create()
        # A repeated request commits nothing.
        return _task_with(committed.get(task_id) or self._replies.task(task_id), {"warnings": warnings}, 201)

    def _issue(self, project: Project, number: int) -> Issue:
        return issues.one(Remote(self.services.config().github, project), number)

    def _detail(self, request: Request) -> Reply:
        with self.services.store.read() as db:
            detail = task_detail.detail(db, self.services.paths, tasks.get(db, request.id))
        return document(detail)

    def _amend(self, request: Request) -> Reply:
        wanted = request.body(amendment.Amendment)
        amendment.amend(self.services.store, request.id, wanted, request.data)
        warnings = []
        if wanted.max_task_cost_usd:
            target = self.actions.target(request.id)
            with suppress(ReasonedError):  # The cap is set, even on a task whose workflow no longer loads.
                warnings = budget.unpriced_warnings(
                    target.workflow(), target.task.settings.choice, self.services.catalog()
                )
        return _task_with(self._replies.task(request.id), {"warnings": warnings} if warnings else None)

    def _act(self, action: Action, request: Request) -> Reply:
        body = request.data
        if action is Action.ARCHIVE and isinstance(body, dict) and request.flag("force"):
            body = body | {"force": True}
        before = self._replies.task(request.id)  # For an action that leaves the row alone, as a steer does.
        with self._replies.recording() as committed:
            extras = self.actions.act(request.id, action, body)
        if action in _SHOW_OUTCOME:
            return _task_with(self._replies.task(request.id), extras)
        return _task_with(committed.get(request.id, before), extras)


def _task_with(task: TaskReply, extras: Additions | None, status: int = 200) -> Reply:
    added: Additions = extras or {}
    reply: ActionReply = {**task, **added}
    return document(reply, status)


def _claim(request: Request) -> Claim | None:
    if (key := request.headers.get("Idempotency-Key")) is None:
        return None
    if not re.fullmatch(r"[ -~]{1,255}", key):
        raise InvalidError("Idempotency-Key: must be 1 to 255 printable ASCII characters")
    return Claim(key, hashlib.sha256(json.dumps(request.data, sort_keys=True).encode()).hexdigest())
