"""The codes with which a browser signs in. Each works once, and none outlives the daemon."""

import math
import re
import secrets
import threading
import time
from collections.abc import Callable

from vincent.server.exchange import HttpError

_ALPHABET = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"
_MISREAD = str.maketrans("OIL", "011")
_LENGTH = 8
_LIFETIME = 300.0
_MOST_CODES = 20
_MOST_GUESSES, _GUESS_WINDOW = 5, 60.0


class Codes:
    def __init__(self, clock: Callable[[], float] = time.time) -> None:
        self._clock = clock  # The wall's, since a monotonic one stands still while the machine sleeps.
        self._lock = threading.Lock()
        self._expiries: dict[str, float] = {}
        self._wrong: list[float] = []

    def issue(self) -> tuple[str, float]:
        """A code as it is shown, and when it expires. Whoever may ask for one may also guess afresh."""
        code, expiry = "".join(secrets.choice(_ALPHABET) for _ in range(_LENGTH)), self._clock() + _LIFETIME
        with self._lock:
            self._expiries = dict([*self._expiries.items(), (code, expiry)][-_MOST_CODES:])
            self._wrong.clear()
        return f"{code[:4]}-{code[4:]}", expiry

    def redeem(self, typed: str) -> None:
        code, now = re.sub(r"[\s-]", "", typed).upper().translate(_MISREAD), self._clock()
        with self._lock:
            self._wrong = [it for it in self._wrong if 0 <= now - it < _GUESS_WINDOW]
            if len(self._wrong) >= _MOST_GUESSES:
                wait = math.ceil(self._wrong[0] + _GUESS_WINDOW - now)
                message = f"too many wrong codes; wait {wait} seconds, or get a new one with `vincent web`"
                raise HttpError(429, "too_many_requests", message, {"Retry-After": str(wait)})
            if self._expiries.pop(code, 0) <= now:
                self._wrong.append(now)
                raise HttpError(
                    401, "unauthorized", "that code is wrong, used or too old; `vincent web` gives a new one"
                )
