"""Keeps the providers' keys out of texts. Mask a text before any cut, since part of a key is not found."""

from collections.abc import Iterable

MASK = "[masked]"
_SHORTEST = 12  # A local server's key, such as "ollama", is a word that files may hold.


class Keys:
    def __init__(self, values: Iterable[str]) -> None:
        long_enough = (it for it in map(str.strip, values) if len(it) >= _SHORTEST)
        self.values = sorted(long_enough, key=len, reverse=True)  # One may begin with another.

    def masked(self, text: str) -> str:
        for key in self.values:
            text = text.replace(key, MASK)
        return text

    def decoded(self, data: bytes) -> str:
        return self.masked(data.decode(errors="replace"))

    def unfinished(self, text: str) -> int:
        """How many characters at the end of a masked text could be the start of a key."""
        return max((n for key in self.values for n in range(len(key)) if text.endswith(key[:n])), default=0)
