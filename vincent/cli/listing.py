"""`task ls`, which on a terminal shows only the newest page."""

import os
import sys

from vincent.cli.console import Console
from vincent.client.api import Client
from vincent.client.commands import BY_PATH
from vincent.client.table import Values
from vincent.client.views.lines import DIM, Span

_FEWEST = 10
_OTHER_ROWS = 4  # The headings, the note and the prompt, before and after.


def tasks(client: Client, console: Console, values: Values) -> int:
    command, page = BY_PATH["task ls"], None
    if values["limit"] is None and sys.stdout.isatty() and not console.as_json:
        page = max(os.get_terminal_size(sys.stdout.fileno()).lines - _OTHER_ROWS, _FEWEST)
    found = command.call(client, values | {"limit": page + 1} if page else values)
    searched = any(values[key] for key in ("words", "since", "outcome"))
    lines = command.view(found[:page], console.width)
    console.answer(found, [[Span("No task matches.", DIM)]] if searched and not found else lines)
    if page and len(found) > page:
        console.note(
            f"These are the newest {page}. `--limit 0` lists all, and `vincent task ls WORDS` searches."
        )
    return 0
