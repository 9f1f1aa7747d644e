"""The page's parsers, on seeded random input. properties.js says what must hold of each."""

import random
from pathlib import Path

MARKUP = [
    "A",
    "B C",
    "\n",
    "\n\n",
    "*",
    "**",
    "_",
    "`",
    "- ",
    "1. ",
    "> ",
    "# ",
    "|",
    "|-|\n",
    "  ",
    "[",
    "](",
    ")",
    "\n```\n",
]
ESCAPES = [
    "a",
    "\x1b",
    "[",
    "31",
    "38;5;200",
    "38;2;1;2",
    ";",
    "m",
    "]",
    "\x07",
    "\r",
    "\x00",
    "\x9b",
    "K",
    "\x1b[1m",
]


def patches(choose, repository):
    """Real patches of git's, for random edits."""
    texts = ["same", "", "@@ -1 +1 @@", "--- a", "\\ x", "+"]
    before = {
        f"f{at}": [choose.choice([*texts, f"line {n}"]) for n in range(choose.randrange(1, 60))]
        for at in range(60)
    }
    after = {name: [*lines] for name, lines in before.items()}
    for lines in after.values():
        for _ in range(choose.randrange(1, 4)):
            at = choose.randrange(len(lines) + 1)
            lines[at : at + choose.randrange(3)] = [f"new {choose.random()}"] * choose.randrange(1, 3)
    for files in (before, after):
        repository.commit({name: "".join(f"{it}\n" for it in lines) for name, lines in files.items()})
    return before, after


def test_what_must_hold_of_each_parser(daemon, you):
    choose = random.Random(18)

    def soup(pieces, most):
        return "".join(choose.choices(pieces, k=choose.randrange(most)))

    def history():
        return [
            {
                "sha": f"c{at}",
                "parents": [
                    f"c{it}" for it in choose.sample(range(at + 1, 12), min(choose.randrange(4), 11 - at))
                ],
            }
            for at in range(12)
        ]

    before, after = patches(choose, daemon.repository)
    changed = daemon.get(f"/projects/{daemon.project_id}/git/commit/HEAD?patches")["files"]
    cases = {
        "patches": [
            {"patch": it["patch"], "before": before[it["path"]], "after": after[it["path"]]} for it in changed
        ],
        "words": [[soup(["a", "bc", " ", "d "], 12) for _ in "ab"] for _ in range(500)],
        "markdown": [
            *(soup(MARKUP, 30) for _ in range(2000)),
            "- A\n" * 2000,
            "> " * 500 + "A",
            "*A* " * 5000,
        ],
        "colours": [soup(ESCAPES, 12) for _ in range(1000)],
        "trees": [
            list({soup(["a/", "a-b/", "b/"], 4) + choose.choice("xy") for _ in range(8)}) for _ in range(200)
        ],
        "histories": [history() for _ in range(200)],
    }
    assert len(changed) == 60
    assert you.page.evaluate(Path(__file__).with_name("properties.js").read_text(), cases) == []
