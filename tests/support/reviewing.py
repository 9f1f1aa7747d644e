"""Reviewers' answers, as data."""

import json
import shlex


def finding(path, line=1, title="Wrong", severity="block", side="head", category="bug"):
    location = {"path": path, "side": side, "start_line": line, "end_line": line}
    return {
        "category": category,
        "severity": severity,
        "title": title,
        "detail": "Because.",
        "location": location,
    }


def verdict(*findings):
    return {"verdict": "block" if findings else "pass", "summary": "Read it.", "findings": findings}


def answers(*findings):
    """Shell that prints some prose, and then the verdict."""
    return f"printf '%s\\n' 'I read it.' '```json' {shlex.quote(json.dumps(verdict(*findings)))} '```'"
