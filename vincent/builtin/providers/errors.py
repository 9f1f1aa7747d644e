"""Says what a provider's error means, by its body first and its status second, and what to do about it."""

import re
import time
from email.message import Message as Headers
from email.utils import parsedate_to_datetime
from typing import Literal

from vincent.builtin.failures import RunError
from vincent.model.assignment import Assignment
from vincent.model.message import Message
from vincent.model.reasons import Reason

Kind = Literal[
    "retry", "overflow", "quota", "auth", "no_model", "no_tools", "no_api", "unreachable", "refused"
]

_SIGNS: dict[Kind, str] = {
    "overflow": "prompt is too long|request_too_large|context_length_exceeded|maximum context length"
    "|exceeds? (the )?context (window|limit)|exceed_context_size_error"
    "|input token count.{0,40}exceeds the maximum",
    "quota": "billing_error|insufficient_quota|credit_balance_exhausted|spend_limit_(exceeded|reached)"
    "|specified API usage limits|credit balance is too low",
    "auth": "authentication_error|permission_error|invalid_api_key|API key not valid",
    "no_model": "not_found_error.*model|model_not_found|is not a valid model",
    "no_tools": "does not support tools",
    "retry": "overloaded_error|rate_limit_error|rate_limit_exceeded",
}
_BY_STATUS: dict[int, Kind] = {
    **dict.fromkeys((408, 409, 429), "retry"),
    **dict.fromkeys((401, 403), "auth"),
    **dict.fromkeys((301, 302, 307, 308, 404, 405), "no_api"),
    402: "quota",
    413: "overflow",
}


class ProviderError(Exception):
    """One HTTP attempt failed. `context` is the model's limit, if an overflow has named it."""

    def __init__(self, kind: Kind, message: str, status: int = 0, context: int = 0) -> None:
        super().__init__(message)
        self.kind = kind
        self.status = status
        self.context = context


def reported(body: Message, status: int = 0) -> ProviderError:
    """The error in a reply's body, or in one event of a stream, which has no status."""
    body = body.items[0] if isinstance(body.value, list) and body else body
    error = body["error"] or body
    said = error["message"].text or error.text or body["detail"].text
    labels = (error["type"].text, error["code"].text, error["details"]["error_code"].text)
    signs = f"{' '.join(labels)} {said[:4000]}"
    status = status or error["code"].count
    if not (kind := next((it for it in _SIGNS if re.search(_SIGNS[it], signs, re.I)), None)):
        passing = status >= 500 or not (status or "invalid" in " ".join(labels))
        kind = _BY_STATUS.get(status, "retry" if passing else "refused")
    if status == 404 and kind == "no_api" and re.search(r"\bmodel\b", signs, re.I):
        kind = "no_model"
    message = said.strip() or " ".join(labels).strip() or "it gave no reason"
    return ProviderError(kind, f"HTTP {status}: " * bool(status) + message, status, error["n_ctx"].count)


def stated_delay(headers: Headers) -> float | None:
    """How many seconds the server asks us to wait."""
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        if re.fullmatch(r"[0-9]{1,9}(\.[0-9]+)?", value := str(headers.get(name, "")).strip()):
            return float(value) * unit
    try:
        return max(parsedate_to_datetime(value).timestamp() - time.time(), 0)
    except (ValueError, OverflowError):
        return None


def explained(error: ProviderError, assignment: Assignment, url: str, attempts: int) -> RunError:
    """The end of the run, with what to set."""
    route, provider = assignment.route, assignment.route.provider
    address = f"providers.{provider}.base_url in config.yaml"
    match error.kind:
        case "auth" if route.key_env:
            text = f"{provider} refused the key in {route.key_env} ({error}). {route.where_the_key_goes}"
        case "auth":
            text = f"{provider} wants a key ({error}). Name its variable in providers.{provider}.key_env"
        case "no_model":
            text = f"{url} does not serve the model {route.model!r} ({error}). Check --model or builtin.model"
        case "no_tools":
            text = f"{route.name} cannot call tools ({error}). Choose a model that can"
        case "no_api":
            text = f"{url} is not the {route.api} API ({error}). Correct {address}, which usually ends in /v1"
            if route.api != "chat":
                text += f". If it has only Chat Completions, set providers.{provider}.api to chat"
        case "unreachable" if "[SSL" in str(error):
            text = f"no secure connection to {url} ({error}). Check its certificate, or correct {address}"
        case "unreachable":
            text = f"cannot reach {url} ({error}). Start the server, or correct {address}"
            text += ". A sandbox with `network: false` reaches no server" * assignment.sandboxed
        case "quota":
            text = f"the account at {provider} has no credit left ({error}). Add some, or raise its limit"
        case _:
            return RunError(f"{provider} failed{f' {attempts} times' * (attempts > 1)}: {error}")
    return RunError(text, Reason.AGENT_UNAUTHENTICATED if error.kind == "auth" else Reason.AGENT_UNAVAILABLE)
