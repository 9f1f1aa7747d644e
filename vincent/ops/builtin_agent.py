"""Finds what would block a task on the built-in agent's default model, without spending a request."""

import socket
from collections.abc import Iterator
from urllib.parse import urlsplit

from vincent.agents import roster
from vincent.model.errors import ReasonedError
from vincent.settings import providers
from vincent.settings.config import Config, listen_address

_WILL_BLOCK = "the built-in agent's tasks will block"


def problems(config: Config) -> Iterator[str]:
    if not (config.builtin.model and (agent := roster.find(config, "builtin"))):
        return
    try:
        route = providers.route(config, config.builtin.model, agent.variables)
    except ReasonedError as error:
        yield f"{_WILL_BLOCK}: {error}"
        return
    if route.key_env and not agent.variables.get(route.key_env):
        yield f"{_WILL_BLOCK}: {route.key_env} is not set. {route.where_the_key_goes}"
    url = urlsplit(route.base_url)
    port = url.port or (443 if url.scheme == "https" else 80)
    # Only a server on this machine is tried, since another may lie behind a proxy.
    if listen_address(f"{url.hostname}:{port}"):
        try:
            socket.create_connection((url.hostname, port), timeout=2).close()
        except OSError:
            remedy = f"start its server, or correct providers.{route.provider}.base_url"
            yield f"{_WILL_BLOCK}: nothing listens at {route.base_url}; {remedy}"
