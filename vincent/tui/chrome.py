"""What frames every screen: the header, the footer and the help."""

from collections.abc import Iterable, Mapping

from vincent.client.views import board
from vincent.client.views.lines import BAD, BOLD, DIM, GOOD, INFO, WARN, Line, Span
from vincent.model.states import HOLDS_SLOT
from vincent.tui.bindings import Binding, Hint, hint, hints
from vincent.tui.canvas import Canvas
from vincent.tui.cells import all_wrapped, dotted, joined, length, padded, wrapped
from vincent.tui.daemon_state import DaemonState

_GAP = Span("  ")
_KEY_COLUMN, _HELP_COLUMN = 13, 76


def draw_header(canvas: Canvas, daemon: DaemonState) -> Canvas:
    """Draws the header, and gives what is left below.

    The agents take a second row if they do not fit on the first.
    """
    summary = joined([[Span("vincent", BOLD)], *_condition(daemon)], _GAP)
    agents = dotted(board.roster(daemon.agents))
    inside = canvas.inset()
    rows = [summary]
    if daemon.trouble and daemon.loaded:
        rows += all_wrapped([[Span(daemon.trouble, BAD)]], inside.width)[:2]
    elif length(summary) + length(agents) + 3 <= inside.width:
        inside.put_right(0, agents)
    elif daemon.connection == "connected":
        rows += wrapped(agents, inside.width)[:2]
    inside.put_all(rows)
    return canvas.above(len(rows))[1]


def draw_footer(canvas: Canvas, actions: list[Hint], own: list[Hint], general: list[Hint]) -> None:
    """Draws the actions on the left, and on the right the help and as many other keys as fit."""
    canvas.put(0, left := hints(*actions))
    by_worth = [*general[-1:], *own[:1], *reversed(general[:-1]), *own[1:]]
    for count in range(len(by_worth), 0, -1):
        kept = (it for it in [*own, *general] if it in by_worth[:count])
        right = joined((hint(*it, quiet=True) for it in kept), _GAP)
        if length(left) + length(right) + 3 <= canvas.width:
            canvas.put_right(0, right)
            return


def help_lines(guide: Mapping[str, Iterable[Binding]], cells: int) -> list[Line]:
    """The help, in two columns where there is room."""
    column = min(cells // 2 - 2, _HELP_COLUMN) if cells >= 112 else cells
    sections = [_section(heading, bindings, column) for heading, bindings in guide.items()]
    if column == cells:
        return [line for section in sections for line in section][:-1]
    cut = min(
        range(len(sections)), key=lambda n: max(sum(map(len, it)) for it in (sections[:n], sections[n:]))
    )
    left, right = (
        [line for section in half for line in section] for half in (sections[:cut], sections[cut:])
    )
    height = max(len(left), len(right)) - 1
    left, right = ((half + [[]] * height)[:height] for half in (left, right))
    return [[*padded(one, column + 3), *other] for one, other in zip(left, right, strict=True)]


def _section(heading: str, bindings: Iterable[Binding], cells: int) -> list[Line]:
    lines = [[Span(heading, BOLD)]]
    for binding in bindings:
        keys = [Span(f" {' '.join(binding.shown)}", f"{INFO} {BOLD}")]
        for n, row in enumerate(wrapped([Span(binding.help)], cells - _KEY_COLUMN)):
            lines.append([*padded([] if n else keys, _KEY_COLUMN), *row])
    return [*lines, []]


def _condition(daemon: DaemonState) -> list[Line]:
    if daemon.connection == "lost":
        return [[Span("✗ no daemon, reconnecting", f"{BAD} {BOLD}")], hint("S", "starts it")]
    if daemon.connection == "connecting" or not (daemon.loaded and daemon.config):
        return [[Span("○ connecting", WARN)]]
    busy, waiting = sum(daemon.state_counts[state] for state in HOLDS_SLOT), daemon.in_need
    need = f"{waiting} {'needs' if waiting == 1 else 'need'} you"
    return [
        [Span("● connected", GOOD)],
        [Span("slots ", DIM), Span(f"{busy}/{daemon.config['max_parallel_tasks']}")],
        [Span(need, f"{WARN} {BOLD}" if waiting else DIM)],
    ]
