"""Signing in to the page, the files that it edits, and notifications."""

from typing import NotRequired, TypedDict


class CodeReply(TypedDict):
    url: str
    local_url: NotRequired[str]  # On loopback, if `url` is under `web.url`.
    code: str
    expires_at: str


class LoginReply(TypedDict):
    token: str


class SessionReply(TypedDict):
    id: int
    name: str
    created_at: str
    used_at: str
    current: bool  # The one that asks.


class SessionList(TypedDict):
    sessions: list[SessionReply]


class Revoked(TypedDict):
    revoked: list[int]


class EditedFile(TypedDict):
    path: str
    text: str
    version: str  # Empty if there is no such file.


class Starter(TypedDict):
    name: str
    text: str


class Delivery(TypedDict):
    channel: str
    ok: bool
    error: NotRequired[str]


class NotifyTest(TypedDict):
    results: list[Delivery]
    on: list[str]
