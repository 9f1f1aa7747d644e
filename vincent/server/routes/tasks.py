"""Tasks: listing, creating, reading, changing, and people's actions on them."""

import hashlib
import json
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Literal, cast, get_args

from vincent.engine.actions import ask, deletion, fork, poke, prove_commit, take_over, undo
from vincent.engine.actions.target import Nothing
from vincent.engine.reports import machine, task_detail
from vincent.engine.tasks import amendment, budget, creation, requests, uploads
from vincent.engine.workspace import mergeability
from vincent.model.errors import InvalidError, ReasonedError
from vincent.model.replies.actions import ActionReply, Additions, UndoReply
from vincent.model.replies.tasks import Outcome, TaskReply
from vincent.model.states import Action, State
from vincent.model.task import Budget
from vincent.model.units import LARGEST_ATTACHMENT
from vincent.server.exchange import LARGE_BODY, SMALL_BODY, Reply, Request, Route, document
from vincent.server.replies import Replies
from vincent.server.routes.resource import Resource
from vincent.store import documents, tasks
from vincent.store.documents import TaskFilter
from vincent.store.idempotency import Claim

_LONGEST_SEARCH = 1024
_USUAL_TRANSITIONS = 1000
_WITH_PROSE = {Action.RETRY, Action.REPAIR, Action.FOLLOW_UP, Action.ANSWER, Action.STEER, Action.REVISE}
# These do more after their change of state, so their reply shows the task as they left it.
_SHOW_OUTCOME = {Action.ARCHIVE, Action.CANCEL, Action.REOPEN}


@dataclass(frozen=True)
class TaskRoutes(Resource):
    replies: Replies

    def routes(self) -> list[Route]:
        return [
            Route("GET", "/tasks", self._list),
            Route("POST", "/tasks", self._create, LARGE_BODY),
            Route("GET", "/tasks/{id}", self._detail),
            Route("PATCH", "/tasks/{id}", self._amend, LARGE_BODY),
            Route("DELETE", "/tasks/{id}", self._delete),
            Route("POST", "/tasks/{id}/fork", self._fork),
            Route("POST", "/tasks/{id}/undo", self._undo),
            Route("POST", "/tasks/{id}/take_over", self._take_over),
            Route("POST", "/tasks/{id}/poke", self._poke, LARGE_BODY),
            Route("GET", "/tasks/{id}/machine", self._machine),
            Route("POST", "/tasks/{id}/refresh", self._refresh),
            Route("POST", "/ask", self._ask, LARGE_BODY),
            Route("POST", "/prove", self._prove),
            Route("POST", "/attachments", self._upload, LARGEST_ATTACHMENT, raw=True),
            *map(self._route_of, Action),
        ]

    def _route_of(self, action: Action) -> Route:
        limit = LARGE_BODY if action in _WITH_PROSE else SMALL_BODY
        return Route("POST", f"/tasks/{{id}}/{action}", partial(self._act, action), limit)

    def _list(self, request: Request) -> Reply:
        names = set(request.listed("state"))
        if unknown := names - set(State):
            raise InvalidError(f"state: must be among {', '.join(State)}, not {min(unknown)[:80]!r}")
        words, since = request.query.get("q", ""), request.moment("since")
        outcome = request.word("outcome", get_args(Outcome))
        if len(words) > _LONGEST_SEARCH:
            raise InvalidError(f"q: must be at most {_LONGEST_SEARCH} characters")
        ids = request.query.get("ids", "")
        if ids and not re.fullmatch(r"[0-9]{1,18}(?:,[0-9]{1,18}){0,999}", ids):
            raise InvalidError("ids: must be up to 1000 numbers, with commas between")
        searches = words.strip() or since or outcome or ids
        archived = request.query.get("archived") or (
            "all" if searches or State.ARCHIVED in names else "false"
        )
        if archived not in ("true", "false", "all"):
            raise InvalidError("archived: must be true, false or all")
        wanted = TaskFilter(
            project_id=request.number("project_id"),
            states=frozenset(map(State, names)),
            archived=cast(Literal["true", "false", "all"], archived),
            parent_id=request.number("parent_id"),
            include_children=request.flag("include_children"),
            words=words,
            since=since,
            outcome=outcome,
            ids=tuple(map(int, filter(None, ids.split(",")))),
            before_id=request.number("before_id"),
            limit=request.number("limit"),
            offset=request.number("offset") or 0,
        )
        is_first_page = wanted.parent_id is None and wanted.before_id is None and not ids
        if is_first_page and archived != "true" and (not names or State.DONE in names):
            mergeability.refresh(self.services)
        with self.services.store.read() as db:
            return Reply(documents.task_list(db, self.services.paths, wanted))

    def _create(self, request: Request) -> Reply:
        wanted, claim = request.body(requests.TaskRequest), _claim(request)
        return self._created(lambda: creation.create(self.services, wanted, claim))

    def _fork(self, request: Request) -> Reply:
        return self._created(lambda: fork.fork(self.actions.target(request.id), request.body(fork.Fork)))

    def _ask(self, request: Request) -> Reply:
        return self._created(lambda: ask.ask(self.services, request.body(ask.AskRequest), self.actions.turn))

    def _upload(self, request: Request) -> Reply:
        name = request.query.get("name", "")
        return document(uploads.receive(self.services.store, name, request.data), 201)

    def _prove(self, request: Request) -> Reply:
        wanted = request.body(prove_commit.CommitToProve)
        return self._created(lambda: prove_commit.start(self.services, wanted))

    def _delete(self, request: Request) -> Reply:
        with self.turn(request.id) as target:
            return document(deletion.delete(target, request.flag("force")))

    def _undo(self, request: Request) -> Reply:
        with self.turn(request.id) as target:
            undone = undo.undo(target, request.body(undo.Undo))
        task = self.replies.task(request.id)
        reply: UndoReply = {**task, "undo": undone, "warnings": undo.warnings(target)}
        return document(reply)

    def _take_over(self, request: Request) -> Reply:
        with self.turn(request.id) as target:
            program = take_over.take_over(target, request.body(take_over.TakeOver))
        return document({**self.replies.task(request.id), **vars(program)})

    def _poke(self, request: Request) -> Reply:
        extras = poke.poke(self.actions.target(request.id), request.body(poke.PokeRequest))
        return _task_with(self.replies.task(request.id), extras)

    def _machine(self, request: Request) -> Reply:
        step_id, limit = request.query.get("step", ""), request.number("limit")
        with self.services.store.read() as db:
            task = tasks.get(db, request.id)
            return document(
                machine.snapshot(db, task, step_id, _USUAL_TRANSITIONS if limit is None else limit)
            )

    def _refresh(self, request: Request) -> Reply:
        request.body(Nothing)
        with self.turn(request.id) as target:
            take_over.refresh(target)
        return document(self.replies.task(request.id))

    def _created(self, create: Callable[[], tuple[int, list[str]]]) -> Reply:
        with self.replies.recording() as committed:
            task_id, warnings = create()
        # A repeated request commits nothing.
        return _task_with(committed.get(task_id) or self.replies.task(task_id), {"warnings": warnings}, 201)

    def _detail(self, request: Request) -> Reply:
        with self.services.store.read() as db:
            return document(task_detail.detail(db, self.services.paths, tasks.get(db, request.id)))

    def _amend(self, request: Request) -> Reply:
        wanted = request.body(amendment.Amendment)
        warnings = amendment.amend(self.services, request.id, wanted, request.data)
        if wanted.max_task_cost_usd or wanted.max_task_tokens:
            caps = Budget(wanted.max_task_cost_usd, wanted.max_task_tokens)
            target = self.actions.target(request.id)
            with suppress(ReasonedError):  # The cap is set, even on a task whose workflow no longer loads.
                warnings += budget.cap_warnings(
                    caps, target.workflow(), target.task.settings.choice, self.services.catalog()
                )
        return _task_with(self.replies.task(request.id), {"warnings": warnings} if warnings else None)

    def _act(self, action: Action, request: Request) -> Reply:
        body = request.data
        if action is Action.ARCHIVE and isinstance(body, dict) and request.flag("force"):
            body = body | {"force": True}
        before = self.replies.task(request.id)  # For an action that leaves the row alone, as a steer does.
        with self.replies.recording() as committed:
            extras = self.actions.act(request.id, action, body)
        if action in _SHOW_OUTCOME or (action is Action.PAUSE and body.get("now")):
            return _task_with(self.replies.task(request.id), extras)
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
