"""Small conversions of users' text."""

import codecs
import re
import unicodedata
from collections.abc import Iterable, Sequence

# In the warning about a check of several commands, by which a client tells it from other warnings.
LAST_COMMAND_COUNTS = "exit status counts"
_SLUG_LENGTH = 40
_TITLE_LENGTH = 72
_GAP = " … "


def slug(text: str) -> str:
    decomposed = unicodedata.normalize("NFKD", text.casefold())
    folded = "".join(char for char in decomposed if not unicodedata.combining(char))
    return re.sub(r"[^a-z0-9]+", "-", folded.lower()).strip("-")[:_SLUG_LENGTH].rstrip("-")


def one_line(text: str, max_bytes: int) -> str:
    """`text` flattened, without control characters, and cut between characters."""
    flat = re.sub(r"[\x00-\x1f\x7f-\x9f]", "", " ".join(text.split()))
    return first_bytes(flat, max_bytes).strip()


def abridged(text: str, max_bytes: int) -> str:
    """As `one_line`, but what is cut is the middle, since a message ends with its remedy."""
    flat = one_line(text, 4 * len(text))
    if len(flat.encode()) <= max_bytes:
        return flat
    half = (max_bytes - len(_GAP.encode())) // 2
    return f"{first_bytes(flat, half)}{_GAP}{last_bytes(flat, half)}"


def sentence(text: str) -> str:
    """`text` with one full stop, unless it ends as a question or an exclamation."""
    text = text.rstrip(". \n")
    return text if text.endswith(("?", "!")) else f"{text}."


def first_bytes(text: str, max_bytes: int) -> str:
    return text[:max_bytes].encode(errors="replace")[:max_bytes].decode(errors="ignore")


def last_bytes(text: str, max_bytes: int) -> str:
    return text[-max_bytes:].encode(errors="replace")[-max_bytes:].decode(errors="ignore")


def first_few(names: Sequence[str], most: int = 5) -> str:
    return ", ".join(names[:most]) + f" and {len(names) - most} more" * (len(names) > most)


def pull_reference(number: int, url: str) -> str:
    """A pull request's number as its forge writes it. On GitLab, #1 would be an issue."""
    return f"{'!' if '/-/merge_requests/' in url else '#'}{number}"


def fenced(text: str) -> str:
    """A Markdown code block that nothing in the text can end."""
    fence = "`" * max(3, 1 + _most_backticks(text))
    return f"{fence}\n{text.rstrip()}\n{fence}"


def code_span(text: str) -> str:
    """A Markdown code span that nothing in the line of text can end."""
    fence = "`" * (1 + _most_backticks(text))
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def _most_backticks(text: str) -> int:
    """The length of the longest run of backticks."""
    return max(map(len, re.findall("`+", text)), default=0)


def whole_request(title: str, description: str) -> str:
    """A task's title and description as one text. A title that only begins the description is left out."""
    if title.endswith("…") and description.startswith(title[:-1]):
        return description
    return f"{title}\n\n{description}".strip()


def heading_and_rest(text: str) -> tuple[str, str]:
    """A title and a description for a text, which `whole_request` puts together again."""
    first, _, rest = text.strip().partition("\n")
    if len(first) <= _TITLE_LENGTH:
        return first.strip(), rest.strip()
    return f"{first[:_TITLE_LENGTH].rsplit(' ', 1)[0]}…", text.strip()


def literal_template(text: str) -> str:
    """A template that renders as exactly `text`, in prose and in shell."""
    if not re.search(r"\{[{%]", text):
        return text
    # Jinja turns a bare carriage return into a newline, even inside a string.
    escaped = re.sub(r'["\\\r]|\{(?=[{%])', lambda match: f"\\x{ord(match[0]):02x}", text)
    return f'{{{{ "{escaped}" | raw }}}}'


def suggestion(word: str, known: Iterable[str]) -> str:
    """The end of an error message: the known word nearest to a mistyped one, if any is near."""
    from difflib import get_close_matches  # Slow to import, and client commands seldom need it.

    spellings = {name.lower(): name for name in known}
    nearest = get_close_matches(word[:64].lower(), spellings, n=1)
    return f"; did you mean {spellings[nearest[0]]!r}?" if nearest else ""


def unquoted_name(name: str) -> str:
    """A file's name from a patch. Git writes an unusual one as a C string of its bytes."""
    if not (name.startswith('"') and name.endswith('"')):
        return name
    return codecs.escape_decode(name[1:-1].encode())[0].decode(errors="replace")
