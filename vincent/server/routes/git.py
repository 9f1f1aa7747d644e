"""A project's repository, or with `task_id` a task's worktree: looking through it, and changes by hand."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Annotated

from vincent.engine.actions import checkouts
from vincent.engine.tasks.requests import Name
from vincent.engine.workspace.by_hand import IndexChange, OwnCheckout, TaskCheckout
from vincent.git import by_hand, upstreams
from vincent.git.browsing import changes, files, history, reading
from vincent.git.browsing.reading import WORKTREE
from vincent.git.command import Git
from vincent.model.errors import ConflictError, InvalidError
from vincent.model.replies.git import Committed, DiffReply, GraphReply
from vincent.model.rules import NOT_EMPTY, Text, max_bytes
from vincent.model.units import KIB
from vincent.server.exchange import LARGE_BODY, Reply, Request, Route, document
from vincent.server.routes.resource import Resource

_PREFIX = "/projects/{id}/git"


@dataclass(frozen=True)
class _Paths:
    paths: Annotated[tuple[Text, ...], NOT_EMPTY]


@dataclass(frozen=True)
class _Commit:
    message: Text
    expected_tree: Name | None = None
    expected_branch: Annotated[str, max_bytes(KIB)] | None = None


@dataclass(frozen=True)
class _Branch:
    name: Name
    start_point: Name = ""
    switch: bool = False


@dataclass(frozen=True)
class _Fetch:
    remote: Name = "origin"


class GitRoutes(Resource):
    def routes(self) -> list[Route]:
        readers: dict[str, Callable[[Git, Request], object]] = {
            "refs": lambda git, _: history.refs(git),
            "graph": _graph,
            "commit/{rev}": lambda git, it: history.commit(git, it.parts["rev"], patches=it.flag("patches")),
            "compare": lambda git, it: history.compare(
                git, it.text("base"), it.query.get("head") or WORKTREE, patches=it.flag("patches")
            ),
            "worktree": lambda git, it: changes.uncommitted(git, patches=it.flag("patches")),
            "diff": _diff,
            "search": lambda git, it: history.search(git, it.text("q"), _revision(git, it)),
            "tree": lambda git, it: files.listing(git, _revision(git, it), it.query.get("path", "")),
            "text": lambda git, it: files.text(git, _revision(git, it), it.text("path")),
            "blame": lambda git, it: files.blame(git, _commit_or_worktree(git, it), it.text("path")),
        }
        return [
            *(Route("GET", f"{_PREFIX}/{name}", partial(self._read, it)) for name, it in readers.items()),
            Route("GET", f"{_PREFIX}/blob", self._blob),
            Route("POST", f"{_PREFIX}/stage", partial(self._index, by_hand.stage), LARGE_BODY),
            Route("POST", f"{_PREFIX}/unstage", partial(self._index, by_hand.unstage), LARGE_BODY),
            Route("POST", f"{_PREFIX}/discard", self._discard, LARGE_BODY),
            Route("POST", f"{_PREFIX}/commit", self._commit),
            Route("POST", f"{_PREFIX}/branch", self._branch),
            Route("POST", f"{_PREFIX}/fetch", self._fetch),
        ]

    def _read(self, reader: Callable[[Git, Request], object], request: Request) -> Reply:
        return document(reader(self._git(request), request))

    def _blob(self, request: Request) -> Reply:
        git = self._git(request)
        data, cut = files.content(git, _revision(git, request), request.text("path"))
        if cut:
            raise ConflictError(f"the file is larger than {reading.MOST_BYTES} bytes", reason="too_large")
        return Reply(data, content_type="application/octet-stream")

    def _index(self, change: IndexChange, request: Request) -> Reply:
        paths = request.body(_Paths).paths
        with self._changing(request) as checkout:
            checkout.change_index(change, by_hand.changed(checkout.git, paths))
        return document(changes.uncommitted(checkout.git))

    def _discard(self, request: Request) -> Reply:
        paths = request.body(_Paths).paths
        with self._changing(request) as checkout:
            return document(checkout.discard(by_hand.changed(checkout.git, paths)))

    def _commit(self, request: Request) -> Reply:
        wanted = request.body(_Commit)
        with self._changing(request) as checkout:
            by_hand.require_as_shown(checkout.git, wanted.expected_tree, wanted.expected_branch)
            return document(Committed(sha=checkout.commit(wanted.message)), 201)

    def _branch(self, request: Request) -> Reply:
        wanted, git = request.body(_Branch), self._git(request)
        if wanted.switch and request.number("task_id") is not None:
            raise InvalidError("switch: a task's worktree stays on the task's branch")
        with checkouts.changing_project(self.services, self.project(request.id)):
            by_hand.make_branch(git, wanted.name, wanted.start_point, switch=wanted.switch)
        return document(history.refs(git))

    def _fetch(self, request: Request) -> Reply:
        remote, git = request.body(_Fetch).remote, self._git(request)
        upstreams.fetch_all(checkouts.of_project(self.services, self.project(request.id)), remote)
        return document(history.refs(git))

    def _git(self, request: Request) -> Git:
        project, task_id = self.project(request.id), request.number("task_id")
        if task_id is None:
            return checkouts.of_project(self.services, project)
        return checkouts.of_task(project, self.actions.target(task_id))

    @contextmanager
    def _changing(self, request: Request) -> Iterator[OwnCheckout | TaskCheckout]:
        project, task_id = self.project(request.id), request.number("task_id")
        if task_id is None:
            with checkouts.changing_project(self.services, project) as own:
                yield own
        else:
            with self.turn(task_id) as target, checkouts.changing_task(project, target) as theirs:
                yield theirs


def _revision(git: Git, request: Request, name: str = "rev") -> str:
    return reading.tree_or_worktree(git, request.query.get(name) or WORKTREE)


def _commit_or_worktree(git: Git, request: Request) -> str:
    revision = request.query.get("rev") or WORKTREE
    return revision if revision == WORKTREE else reading.commit(git, revision)


def _graph(git: Git, request: Request) -> GraphReply:
    tips = [it for it in request.query.get("tips", "").split(",") if it]
    limit = min(request.number("limit") or 100, history.LARGEST_PAGE)
    return history.graph(git, tips, request.query.get("path", ""), request.number("skip") or 0, limit)


def _diff(git: Git, request: Request) -> DiffReply:
    base = _revision(git, request, "base") if request.query.get("base") else reading.head_or_nothing(git)
    paths = request.text("path"), request.query.get("old_path", "")
    return changes.of_file(
        git, base, _revision(git, request, "head"), *paths, full_context=request.flag("full_context")
    )
