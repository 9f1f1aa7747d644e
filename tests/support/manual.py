"""Reads the examples of the manual's pages."""

import re


def blocks(page, *languages):
    pattern = rf"^```(?:{'|'.join(languages)})\n(.*?)^```"
    return re.findall(pattern, page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


def assert_shows(page, printed):
    """Each line of the page's `text` blocks was printed, in that order. Times and hashes may differ."""
    lines = iter(_steady(printed).splitlines())
    for shown in _steady("".join(blocks(page, "text"))).splitlines():
        start, cut, _ = shown.partition("…")
        if start:
            assert any(it.startswith(start) if cut else it == start for it in lines), f"{shown}\n\n{printed}"


def _steady(text):
    return re.sub(r"\b[0-9a-f]{12}\b|\b\d[\d.m]*s\b", "*", text)
