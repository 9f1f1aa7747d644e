"""Says what a provider's error means: by its body first, and by its status second."""

import re
import time
from email.message import Message as Headers
from email.utils import parsedate_to_datetime
from typing import Literal

from vincent.model.message import Message

Kind = Literal[
    "retry", "overflow", "quota", "auth", "no_model", "no_tools", "no_api", "unreachable", "refused"
]

_SIGNS: tuple[tuple[Kind, str], ...] = (
    (
        "overflow",
        "prompt is too long|request_too_large|context_length_exceeded|exceeds? (the )?context (window|limit)"
        "|maximum context length|exceed_context_size_error|input token count.{0,40}exceeds the maximum",
    ),
    (
        "quota",
        "billing_error|insufficient_quota|credit_balance_exhausted|spend_limit_(exceeded|reached)"
        "|specified API usage limits|credit balance is too low",
    ),
    ("auth", "authentication_error|permission_error|invalid_api_key|API key not valid"),
    ("no_model", "not_found_error.*model|model_not_found|is not a valid model"),
    ("no_tools", "does not support tools"),
    ("retry", "overloaded_error|rate_limit_error|rate_limit_exceeded"),
)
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
    if not (kind := next((kind for kind, pattern in _SIGNS if re.search(pattern, signs, re.I)), None)):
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
