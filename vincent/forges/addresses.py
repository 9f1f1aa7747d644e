"""Tells from a remote's URL which forge it is on, and which repository it is there."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import urlsplit

from vincent.git.command import Git, GitError
from vincent.process import environment
from vincent.process.capture import capture
from vincent.settings.config import Config, GitHub, GitLab

_URL = re.compile(
    r"(?:(?P<scheme>https?|ssh|git)://(?:[^@/]+@)?(?P<host>\w[\w.-]*)(?::[0-9]+)?/|(?:[^@/]+@)?(?P<short>\w[\w.-]*):/?)"
    r"(?P<path>(?:(?!\.+/)[\w.-]+/)+(?!\.+(?:/|$))[\w.-]+?)(?:\.git)?/?",
    re.IGNORECASE | re.ASCII,
)
_PUBLIC = {
    **dict.fromkeys(("github.com", "www.github.com", "ssh.github.com"), "github"),
    **dict.fromkeys(("gitlab.com", "www.gitlab.com", "altssh.gitlab.com"), "gitlab"),
}
_KINDS = ("github", "gitlab")
_LOOPBACK = ("127.0.0.1", "localhost", "::1")


@dataclass(frozen=True)
class Address:
    kind: str  # As in config.yaml: github or gitlab.
    repo: str


def of(config: Config, git: Git, remote: str) -> Address | None:
    """From the URL as it is written, or as `insteadOf` rewrites it. None if that is on no known forge."""
    try:
        urls = (
            git.ask("config", "--get", f"remote.{remote}.url"),
            git.ask("remote", "get-url", "--", remote),
        )
    except GitError:
        return None
    matches = [match for url in urls if (match := _URL.fullmatch(url or ""))]
    named = [(host, it["path"]) for it in matches for host in _hosts(config, git, it)]
    for kind_of in (_kind_at, _kind_behind_a_tunnel):
        for host, path in named:
            if kind := kind_of(config, host):
                return _address(config, kind, path)
    return None


def settings_of(config: Config, kind: str) -> GitHub | GitLab:
    return config.gitlab if kind == "gitlab" else config.github


def is_self_hosted(api_url: str) -> bool:
    """Whether the API is that of another server, and not a way to the public forge."""
    has_own_path = api_url.rstrip("/").endswith(("/api/v3", "/api/v4"))
    return has_own_path and _host(api_url) not in (*_LOOPBACK, *_PUBLIC)


def public_host(api_url: str) -> str:
    """The host that people know an API's forge by."""
    return "github.com" if (host := _host(api_url)) in _LOOPBACK else host.removeprefix("api.")


def _hosts(config: Config, git: Git, url: re.Match[str]) -> Iterator[str]:
    """The URL's host, and what that stands for if it is an alias of ssh's."""
    yield (host := (url["host"] or url["short"]).lower())
    if _kind_at(config, host) or (url["scheme"] or "ssh").lower() != "ssh":
        return
    env = environment.inherited()
    ssh = env.get("GIT_SSH_COMMAND") or git.ask("config", "--get", "core.sshCommand") or "ssh"
    with suppress(OSError):
        done = capture(["/bin/sh", "-c", f'{ssh} -G "$1"', "ssh", host], git.path, env, 10)
        yield from re.findall(r"^hostname (\S+)", done.text.lower(), re.MULTILINE)


def _kind_at(config: Config, host: str) -> str | None:
    if kind := _PUBLIC.get(host):
        return None if is_self_hosted(settings_of(config, kind).api_url) else kind
    own = (it for it in _KINDS if _host(settings_of(config, it).api_url).removeprefix("api.") == host)
    return next(own, None)


def _kind_behind_a_tunnel(config: Config, host: str) -> str | None:
    """An API on this machine says nothing of its forge's host, and so stands for any."""
    kinds = [it for it in _KINDS if _host(settings_of(config, it).api_url) in _LOOPBACK]
    return None if host in _PUBLIC else next((it for it in kinds if it in host), kinds[0] if kinds else None)


def _address(config: Config, kind: str, path: str) -> Address | None:
    if kind == "github":
        return Address(kind, path) if path.count("/") == 1 else None
    below = urlsplit(config.gitlab.api_url).path.rstrip("/").removesuffix("/api/v4").strip("/")
    return Address(kind, path.removeprefix(f"{below}/"))  # A server may be at a path of its host.


def _host(url: str) -> str:
    with suppress(ValueError):
        return urlsplit(url).hostname or ""
    return ""
