"""The browsers that are signed in to the page."""

from __future__ import annotations

from vincent.client.table import Argument, Command, Values, whole_number
from vincent.client.views import web as views
from vincent.model.errors import InvalidError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vincent.client.api import Client
    from vincent.model.replies.web import Revoked


def _revoke(client: Client, values: Values) -> Revoked:
    if (values.get("session") is None) != bool(values.get("all")):
        raise InvalidError("give a session's id, or --all; `vincent web sessions` lists them")
    revoked: Revoked = client.send(
        "DELETE", "/web/sessions" if values.get("all") else f"/web/sessions/{values['session']}"
    )
    return revoked


COMMANDS = (
    Command(
        "web sessions",
        "list the browsers that are signed in",
        (),
        lambda client, _: client.get("/web/sessions"),
        views.sessions,
    ),
    Command(
        "web revoke",
        "sign a browser out, at once",
        (
            Argument("[ID]", "as `vincent web sessions` numbers it", key="session", convert=whole_number),
            Argument("--all", "every browser"),
        ),
        _revoke,
        views.revoked,
    ),
    Command(
        "notify test",
        "send a test notification to each channel in config.yaml",
        (),
        lambda client, _: client.post("/notify/test"),
        views.tested,
    ),
)
