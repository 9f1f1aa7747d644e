"""The demo's scripted agent. It forgets punctuation until its prompt holds the test that failed."""

import sys
from pathlib import Path

FIRST_TRY = """def slugify(title):
    return title.lower().replace(" ", "-")
"""
SECOND_TRY = """import re


def slugify(title):
    return "-".join(re.findall(r"[a-z0-9]+", title.lower()))
"""

if "test_drops_punctuation" in sys.stdin.read():
    Path("slugify.py").write_text(SECOND_TRY)
    print("The check says that punctuation survives. slugify now keeps only letters and digits.")
else:
    Path("slugify.py").write_text(FIRST_TRY)
    print("slugify now lowers the title and joins its words with hyphens.")
