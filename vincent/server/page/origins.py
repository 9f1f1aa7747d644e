"""Decides which Host and Origin headers are ours. Any site can send requests to loopback, or rebind to it."""

import ipaddress
import re
from email.message import Message
from urllib.parse import urlsplit

from vincent.server.exchange import HttpError

_SET_IT = "set `web.url` in config.yaml to the address that you open"


def require_own_origin(headers: Message, public_url: str) -> None:
    """Refuses a request that another site's page has made. Programs send no Origin."""
    if (origin := headers.get("Origin")) is None:
        return
    host = headers.get("Host", "")
    same_loopback = origin.lower() in (f"http://{host.lower()}", f"https://{host.lower()}") and _is_loopback(
        host
    )
    if not (same_loopback or (public_url and _origin_of(origin) == _origin_of(public_url))):
        raise HttpError(
            403, "forbidden", f"requests from {origin[:200]!r} are refused; if it is yours, {_SET_IT}"
        )


def require_own_host(headers: Message, public_url: str) -> None:
    host = headers.get("Host", "")
    if not (_is_loopback(host) or (public_url and _name(host) == urlsplit(public_url).hostname)):
        raise HttpError(403, "forbidden", f"the page is not served as {host[:200]!r}; {_SET_IT}")


def _is_loopback(host: str) -> bool:
    try:
        return _name(host) == "localhost" or ipaddress.ip_address(_name(host)).is_loopback
    except ValueError:
        return False


def _name(host: str) -> str:
    found = re.fullmatch(r"(?:\[([0-9a-f:]+)\]|([a-z0-9._-]+))(?::[0-9]{1,5})?", host.lower())
    return found[1] or found[2] if found else ""


def _origin_of(url: str) -> tuple[str, str | None, int | None] | None:
    try:
        parts = urlsplit(url)
        return parts.scheme, parts.hostname, parts.port or {"http": 80, "https": 443}.get(parts.scheme)
    except ValueError:
        return None
