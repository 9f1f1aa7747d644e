"""Draws a terminal's cells as an SVG: tmux capture-pane -e -N -p | python scripts/picture.py COLUMNS"""

import re
import sys
from collections.abc import Iterator
from html import escape

import pyte
from pyte.screens import Char

_CELL, _ROW, _MARGIN = 8.4, 17, 12
_PAPER, _INK, _FAINT = "#15181e", "#d8dee9", "#7c8494"
_BASIC = {"red": "#f0616d", "green": "#7fc06e", "brown": "#e5c07b", "blue": "#2d5fa8", "cyan": "#56b6c2"}
_FONTS = "'DejaVu Sans Mono', Menlo, Consolas, monospace"
# Borders are drawn from the middle of their cell, since no two fonts join them up at one line height.
_BORDERS = {
    "─": "m-4.2 0h8.4",
    "│": "m0-8.5v17",
    "╭": "m4.2 0q-4.2 0-4.2 4.2v4.3",
    "╮": "m-4.2 0q4.2 0 4.2 4.2v4.3",
    "╰": "m4.2 0q-4.2 0-4.2-4.2v-4.3",
    "╯": "m-4.2 0q4.2 0 4.2-4.2v-4.3",
}


class _Screen(pyte.Screen):
    def select_graphic_rendition(self, *attrs: int, **keys: bool) -> None:
        """pyte ignores faint text, so that is noted as italic, which the TUI never uses."""
        super().select_graphic_rendition(
            *(attrs if {38, 48} & {*attrs} else [it + (it == 2) for it in attrs])
        )


def picture(capture: str, columns: int) -> str:
    lines = capture.removesuffix("\n").split("\n")
    screen = _Screen(columns, len(lines))
    pyte.Stream(screen).feed("\r\n".join(lines))
    width, height = round(columns * _CELL + 2 * _MARGIN), len(lines) * _ROW + 2 * _MARGIN
    rows = ([screen.buffer[y][x] for x in range(columns)] for y in range(len(lines)))
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}"'
            f' viewBox="0 0 {width} {height}" font-family="{_FONTS}" font-size="14">',
            f'<rect width="{width}" height="{height}" rx="8" fill="{_PAPER}"/>',
            *(shape for y, row in enumerate(rows) for shape in _shapes(row, _MARGIN + y * _ROW)),
            "</svg>",
        ]
    )


def _shapes(row: list[Char], top: int) -> Iterator[str]:
    """One for each stretch of background, of border and of text."""
    looks = [cell._replace(data="") for cell in row]
    starts = [x for x, look in enumerate(looks) if not x or look != looks[x - 1]]
    for start, end in zip(starts, [*starts[1:], len(row)], strict=True):
        look, text = looks[start], "".join(cell.data[:1] or " " for cell in row[start:end])
        ink = _colour(look.fg, _FAINT if look.italics else _INK)
        if look.bg != "default":
            size = f'width="{len(text) * _CELL:.1f}" height="{_ROW}"'
            yield f'<rect x="{_left(start)}" y="{top}" {size} fill="{_colour(look.bg, _PAPER)}"/>'
        for part in re.finditer(r"─+|[!-~]+(?: [!-~]+)*|\S", text):
            x, cells = start + part.start(), len(part[0])
            if border := _BORDERS.get(part[0][0]):
                path = f"M{_left(x + 0.5)} {top + _ROW / 2}{border}h{(cells - 1) * _CELL:.1f}"
                yield f'<path d="{path}" fill="none" stroke="{ink}"/>'
            else:
                fit = f' textLength="{cells * _CELL:.1f}"' * (cells > 1) + ' font-weight="bold"' * look.bold
                yield f'<text x="{_left(x)}" y="{top + 13}" fill="{ink}"{fit}>{escape(part[0])}</text>'


def _left(x: float) -> str:
    return f"{_MARGIN + x * _CELL:.1f}"


def _colour(name: str, usual: str) -> str:
    return f"#{name}" if re.fullmatch("[0-9a-f]{6}", name) else _BASIC.get(name, usual)


if __name__ == "__main__":
    print(picture(sys.stdin.read(), int(sys.argv[1])))
