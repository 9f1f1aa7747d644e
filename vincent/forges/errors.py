"""How a forge fails. Only its refusal of a change is told in its own words; the rest goes to the log."""

from vincent.model.errors import ConflictError

_MEANINGS = {
    "disabled": "it is switched off; set {key}.enabled in config.yaml",
    "not_github": "its remote is not on a forge that github.api_url or gitlab.api_url in config.yaml names",
    "no_credential": "{sign_in}restart the daemon with {variable} set; `vincent daemon stop` ends it",
    "unauthorized": "{name} does not accept the credential; sign in again",
    "forbidden": "the credential has no access to this",
    "not_found": "{name} has no such repository or issue, or hides it from this credential",
    "rate_limited": "{name}'s rate limit is spent; try again later",
    "timeout": "{name} did not answer in time",
    "unreachable": "{name} cannot be reached; `vincent daemon logs` says why",
    "bad_response": "{name}'s reply cannot be used; `vincent daemon logs` has it",
}
_PASSING = ("rate_limited", "timeout", "unreachable", "bad_response")


class UnavailableError(ConflictError):
    """`retry_at` is when the forge says that it will answer again."""

    def __init__(
        self, name: str, reason: str, retry_at: float = 0, *, status: int = 0, meaning: str = ""
    ) -> None:
        sign_in = "run `gh auth login`, or " * (name == "GitHub")
        self.meaning = meaning or _MEANINGS[reason].format(
            name=name, key=name.lower(), variable=f"{name.upper()}_TOKEN", sign_in=sign_in
        )
        if reason == "bad_response" and status:
            self.meaning = f"{name} answers with the status {status}"
        super().__init__(f"{name} is not available for this project: {self.meaning}", reason=reason)
        self.reason, self.retry_at = reason, retry_at

    @property
    def may_pass(self) -> bool:
        """Whether waiting can mend it."""
        return self.reason in _PASSING


class RefusedError(Exception):
    """The forge understood a change, and would not make it. The message is its own reason."""

    def __init__(self, status: int, words: str) -> None:
        super().__init__(words or f"it answered {status}")
        self.status = status
