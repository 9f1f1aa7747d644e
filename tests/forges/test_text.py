"""Text that must not act on a forge, judged by the stand-ins' own reading of it."""

import random
from pathlib import Path

import pytest

from tests.support.forges import text as reading
from vincent.forges import text
from vincent.settings.paths import Paths

PIECES = [
    *" \n:,@#/`*1x",
    "fixes",
    "Closing",
    "RESOLVED",
    "implement",
    "a/b#1",
    "#1",
    "GH-1",
    "issue",
    "/approve",
    "@me",
    "https://h/a/b/-/issues/1",
]


def test_nothing_that_is_made_harmless_closes_mentions_or_commands():
    rng = random.Random(1)
    for _ in range(5000):
        made = text.harmless("".join(rng.choices(PIECES, k=rng.randrange(9))))
        assert not reading.closed_by(made, reading.GITLAB_KEYWORDS, "a/b", takes_lists=True), made
        assert (reading.mentions_in_plain(made), reading.split_quick_actions(made)[1]) == (set(), []), made


@pytest.mark.parametrize("plain", ["Fix the prefix #1", "me@example.com", "a/b and 1 / 2", "fixtures #1"])
def test_other_text_stays_as_it_is(plain):
    assert text.harmless(plain) == plain


def test_the_end_of_a_log_is_without_times_and_colours():
    log = "".join(f"2026-01-01T00:00:00.1Z \x1b[31mline {n}\x1b[0m\r\n" for n in range(500))
    assert text.end_of_log(log).split("\n") == [f"line {n}" for n in range(400, 500)]


@pytest.mark.parametrize(
    ("written", "shared"),
    [
        ('File "/home/me/data/reviews/trials-1-13/test_it.py"', 'File "test_it.py"'),
        ("cd /home/me/data/worktrees/13 && cat /home/me/data/worktrees/2/.env", "cd . && cat .env"),
        ("/srv/www/src/a.py, but not /srv/wwwroot", "src/a.py, but not /srv/wwwroot"),
        *((it, it) for it in ("https://ci.example.com/srv/www/a", "/mnt/home/me/a", "${BASE}/srv/www/x")),
        ("-I/home/me/include in /home/me. Not /home/meg", "-I~/include in ~. Not /home/meg"),
    ],
)
def test_local_paths_are_not_shared(monkeypatch, written, shared):
    monkeypatch.setenv("HOME", "/home/me")
    assert text.without_local_paths(written, Paths("/etc", "/home/me/data"), Path("/srv/www")) == shared


def test_a_checkout_at_the_top_is_not_taken_out_of_a_url():
    assert (
        text.without_local_paths("GET /app/login", Paths("/etc", "/data"), Path("/app")) == "GET /app/login"
    )
