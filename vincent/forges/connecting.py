"""Gives the forge of a repository's remote, with the credential that is meant for it."""

from contextlib import suppress
from dataclasses import dataclass

from vincent.forges import addresses
from vincent.forges.api import Api, Memory
from vincent.forges.errors import UnavailableError
from vincent.forges.github import GitHub
from vincent.forges.gitlab import GitLab
from vincent.forges.protocol import Forge
from vincent.forges.transports import Direct, Gh, Transport
from vincent.git import upstreams
from vincent.git.command import Git, GitError
from vincent.process.interrupt import Interrupt
from vincent.settings.config import Config


@dataclass(frozen=True)
class Connection:
    forge: Forge
    via: str
    poll_interval: float


def connect(
    config: Config, memory: Memory, git: Git, remote: str, interrupt: Interrupt | None = None
) -> Connection:
    """Raises UnavailableError. It makes no request."""
    address = addresses.of(config, git, remote)
    on_gitlab = address is not None and address.kind == "gitlab"
    kind: type[GitHub | GitLab] = GitLab if on_gitlab else GitHub
    settings = config.gitlab if on_gitlab else config.github
    if not settings.enabled:
        raise UnavailableError(kind.name, "disabled")
    if address is None:
        meaning = ""
        with suppress(GitError):
            meaning = "" if upstreams.remotes(git) else "it has no remote; add one with `git remote add`"
        raise UnavailableError(kind.name, "not_github", meaning=meaning)
    transport = Direct.with_token_in("GITLAB_TOKEN") if on_gitlab else _to_github(settings.api_url)
    if transport is None:
        raise UnavailableError(kind.name, "no_credential")
    api = Api(kind.name, settings.api_url.rstrip("/"), transport, memory, interrupt)
    return Connection(kind(api, address.repo), transport.via, settings.poll_interval)


def _to_github(api_url: str) -> Transport | None:
    host = addresses.public_host(api_url)
    own = (
        ("GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN") if api_url.rstrip("/").endswith("/api/v3") else ()
    )
    public = () if addresses.is_self_hosted(api_url) else ("GITHUB_TOKEN", "GH_TOKEN")
    return Gh.signed_in_to(host) or Direct.with_token_in(*own, *public)
