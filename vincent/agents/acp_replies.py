"""Reads the replies that the Agent Client Protocol leaves each agent to fill in as it likes."""

import re
from dataclasses import replace
from itertools import product

from vincent.agents.adapter import Ending
from vincent.agents.endings import failed
from vincent.model.message import Message
from vincent.model.reasons import Reason
from vincent.model.records import Usage

AUTH_REQUIRED = -32000

_KEY_METHOD = re.compile(r"key|token|env", re.IGNORECASE)
_OPTION_NAMES = {
    "model": re.compile(r"model", re.IGNORECASE),
    "thought_level": re.compile(r".*(effort|thought|thinking|reasoning).*", re.IGNORECASE),
}


def error_text(error: Message) -> str:
    """The words of an error. Its `message` is often only "Internal error", with the cause in `data`."""
    data = error["data"]
    places = (data, data["message"], data["details"], data["error"], data["error"]["message"])
    text = error["message"].text
    for place in places:
        if place.text not in text:
            text = f"{text}: {place.text}" if text else place.text
    return text


def refusal(error: Message) -> Ending:
    """The end of a run in which a call got this error."""
    ending = failed(error_text(error))
    # -32000 is also JSON-RPC's code for any error of the server's, so words about a limit count for more.
    if error["code"].value in (AUTH_REQUIRED, 401) and ending.failure is not Reason.USAGE_LIMIT:
        return replace(ending, failure=Reason.AGENT_UNAUTHENTICATED)
    return ending


def sign_in_methods(hello: Message) -> list[str]:
    """The ids to try with `authenticate`. Where some take a key, the rest probably open a browser."""
    # Gemini CLI signs in by itself, and `authenticate` would delete its saved login and change its settings.
    if hello["agentInfo"]["name"].text == "gemini-cli":
        return []
    methods = [it for it in hello["authMethods"].items if it["id"].text and it["type"].text != "terminal"]
    keyed = [it for it in methods if any(_KEY_METHOD.search(it[key].text) for key in ("id", "name", "type"))]
    return [it["id"].text for it in keyed or methods]


def config_option(options: list[Message], category: str, value: str) -> str | None:
    """The id of the option for the model or the effort. A category is only a hint, and may be left out."""
    unlabelled = [it for it in options if not it["category"] and it["type"].text != "boolean"]
    name = _OPTION_NAMES[category]
    found = [
        *(it for it in options if it["category"].text == category),
        *(it for it in unlabelled if name.fullmatch(it["id"].text) or name.fullmatch(it["name"].text)),
        # A model's name identifies its option. An effort such as "high" could belong to any.
        *(it for it in unlabelled if category == "model" and value in _values(it)),
    ]
    return found[0]["id"].text if found else None


def _values(option: Message) -> list[str]:
    """What an option can be set to, whether its choices are in groups or not."""
    return [it["value"].text for entry in option["options"].items for it in entry["options"].items or [entry]]


def usage(reported: Message, thoughts_apart: bool = False) -> Usage:
    """Reads an agent's usage.

    Agents count the cache within the input or beside it, and thoughts likewise; the total shows which.

    `thoughts_apart` is for an agent that leaves thoughts out of both its output and its total.
    """
    keys = ("input", "output", "thought", "cachedRead", "cachedWrite", "total")
    given, output, thought, read, written, total = (reported[f"{key}Tokens"].count for key in keys)
    readings = product([given, max(given - read - written, 0)], [output + thought, output])
    fresh, produced = min(readings, key=lambda counts: total and abs(sum(counts) + read + written - total))
    return Usage(fresh, output + thought if thoughts_apart or thought > output else produced, read, written)
