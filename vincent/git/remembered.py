"""Remembers answers of git that cannot change, since a task asks the same questions many times over."""

import hashlib
import os
from collections.abc import Callable, Hashable
from functools import wraps
from typing import Any, TypeVar, TypeVarTuple

from vincent.git import layout
from vincent.git.command import Git

T = TypeVar("T")
Revisions = TypeVarTuple("Revisions")

_MOST_ANSWERS = 1000
_answers: dict[Hashable, Any] = {}


def by_ids(question: Callable[[Git, *Revisions], T]) -> Callable[[Git, *Revisions], T]:
    """For a question about revisions. An object's id fixes its content and its history.

    Git is asked each time about a name that only it can resolve, and in a shallow clone, which may deepen.
    """

    @wraps(question)
    def answer(git: Git, *revisions: *Revisions) -> T:
        ids: Any = tuple(layout.object_id(git.path, str(it)) for it in revisions)
        if not all(ids) or layout.is_shallow(git.path):
            return question(git, *revisions)
        key = (question, git.path, ids)
        found: T | None = _answers.get(key)
        return _keep(key, question(git, *ids)) if found is None else found

    return answer


def by_index(question: Callable[[Git], T]) -> Callable[[Git], T]:
    """For a question that the content of the index alone decides."""

    @wraps(question)
    def answer(git: Git) -> T:
        digest = _digest_of_index(git)
        found: T | None = _answers.get(key := (question, git.path, digest))
        if found is None:
            found = question(git)
            if digest and digest == _digest_of_index(git):  # A step may have written it meanwhile.
                _keep(key, found)
        return found

    return answer


def _keep(key: Hashable, answer: T) -> T:
    if len(_answers) >= _MOST_ANSWERS:
        _answers.clear()
    _answers[key] = answer
    return answer


def _digest_of_index(git: Git) -> bytes | None:
    try:
        index = git.variables.get("GIT_INDEX_FILE") or layout.own_file(git.path, "index")
        if not os.path.isfile(index):
            return None
        with open(index, "rb", buffering=0) as file:
            return hashlib.file_digest(file, "sha256").digest()
    except OSError:
        return None
