"""Shell scripts that stand in for Claude Code, a line of its stream at a time."""

import json
import shlex

HEAR = 'read -r line; printf "%s\\n" "$line" >> "$HOME/heard"'


def say(*lines):
    return f"printf '%s\\n' {shlex.join(map(json.dumps, lines))}"


def init(session="s1"):
    return {"type": "system", "subtype": "init", "session_id": session}


def result(cost=0.25, tokens=0, **keys):
    """`cost` and `tokens` are the conversation's running totals."""
    usage = {"model": {"inputTokens": tokens, "outputTokens": 0}}
    return {
        "type": "result",
        "subtype": "success",
        "result": "Done.",
        "total_cost_usd": cost,
        "modelUsage": usage,
        **keys,
    }


def request(tool, **arguments):
    asked = {"subtype": "can_use_tool", "tool_name": tool, "input": arguments}
    return {"type": "control_request", "request_id": "r1", "request": asked}


def question(text, *options, several=False):
    asked = {"question": text, "options": [{"label": it} for it in options], "multiSelect": several}
    return request("AskUserQuestion", questions=[asked])


def install(site, *script, name="claude"):
    """The script runs after the stand-in has noted its arguments. Probes call it too, and end at once."""
    text = "\n".join(['[ -n "$VINCENT_TASK_ID" ] || exit 1', 'echo "$*" >> "$HOME/arguments"', *script])
    site.configure(
        agents=site.config.get("agents", {}) | {name: {"command": ["/bin/sh", "-c", text, name]}},
        default_agent=name,
    )


def heard(site):
    return [json.loads(line) for line in (site.home / "heard").read_text().splitlines()]


def prompts(site):
    return [line["message"]["content"] for line in heard(site) if line["type"] == "user"]


def option(site, name):
    """Its value in each run so far, or None where it was not given."""
    runs = (site.home / "arguments").read_text().splitlines()
    return [
        next((it.partition("=")[2] for it in run.split() if it.startswith(f"--{name}=")), None)
        for run in runs
    ]
