"""Listing agents."""

from vincent.client.table import Argument, Command, given
from vincent.client.views import agents as views

COMMANDS = (
    Command(
        "agents",
        "list agents: installed, signed in, and what each can do",
        (Argument("--refresh", "ask each CLI again, as after signing in"),),
        lambda client, values: client.get("/agents", **given(values, "refresh")),
        views.listing,
    ),
)
