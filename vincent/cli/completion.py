"""Tab completion. Each shell's script hands the words so far to vincent, which answers from the verb table.

The words arrive on stdin, one to a line, the last being the one under the cursor. The answer is a line for
each candidate, with a tab before its description, or else exit status 3 for a file name.
"""

import sys
from collections.abc import Callable, Iterator

from vincent.cli import parsing
from vincent.cli.console import Console
from vincent.cli.verbs import ALIASES, GROUPS, VERBS
from vincent.client import lookup
from vincent.client.api import Client
from vincent.client.commands import BY_PATH
from vincent.client.table import Argument, Values, Verb, task_id
from vincent.client.views.lines import Span, fitted, paragraph
from vincent.model.errors import InvalidError, VincentError
from vincent.model.states import State

Candidates = dict[str, str]

_WANTS_FILE = 3
_TIMEOUT = 1.0
_MOST_TASKS = 100
_EVERYWHERE = (Argument("--json", "print JSON"), Argument("--help", "say more"))
_SCRIPTS = {
    "bash": r"""
# In ~/.bashrc: eval "$(vincent completion bash)"
_vincent() {
    local found line word=${COMP_WORDS[COMP_CWORD]}
    COMPREPLY=()
    [[ $word == = ]] && word=
    found=$(printf '%s\n' "${COMP_WORDS[@]:1:COMP_CWORD-1}" "$word" |
        "${1/#\~/$HOME}" completion bash --answer 2>/dev/null)
    if (($? == 3)); then
        compopt -o default 2>/dev/null
    elif [[ $found ]]; then
        while IFS=$'\t' read -r line _; do
            COMPREPLY+=("$(printf %q "$line")")
        done <<<"$found"
    fi
}
complete -F _vincent vincent
""",
    "zsh": r"""
#compdef vincent
# In ~/.zshrc, after compinit: eval "$(vincent completion zsh)"
_vincent() {
    local -a found
    found=(${(f)"$(print -rl -- "${(@Q)words[2,CURRENT]}" |
        ${(Q)~words[1]} completion zsh --answer 2>/dev/null)"})
    local outcome=$?
    compset -P '--[a-z-]##='
    if ((outcome == 3)); then
        _files
    else
        found=("${(@)${(@)${(@)found//\\/\\\\}//:/\\:}/$'\t'/:}")
        _describe vincent found
    fi
}
if [[ $funcstack[1] == _vincent ]]; then _vincent "$@"; else compdef _vincent vincent; fi
""",
    "fish": r"""
# Save as ~/.config/fish/completions/vincent.fish
function __vincent_complete
    set -l words (commandline --current-process --cut-at-cursor --tokenize)
    set -l word (commandline --current-token --cut-at-cursor)
    set -l program (string replace --regex '^~' $HOME -- $words[1])
    set -l option (string match --regex -- '^--[a-z-]+=' "$word")
    set -l found (printf '%s\n' $words[2..] "$word" | $program completion fish --answer 2>/dev/null)
    if test $status = 3
        set found (__fish_complete_path (string replace --regex -- '^--[a-z-]+=' '' "$word"))
    end
    string join -- \n "$option"$found
end
complete --command vincent --no-files --arguments '(__vincent_complete)'
""",
}


def complete(client: Client, console: Console, values: Values) -> int:
    if (script := _SCRIPTS.get(values["shell"])) is None:
        raise InvalidError(f"SHELL must be one of {', '.join(_SCRIPTS)}, not {values['shell']!r}")
    if not values["answer"]:
        console.answer({"script": script.lstrip()}, paragraph(script))
        return 0
    *before, word = sys.stdin.read().splitlines() or [""]
    if word.startswith("--") and "=" in word:
        option, _, word = word.partition("=")
        before.append(option)
    client.timeout = _TIMEOUT
    # bash splits --option=value into three words.
    if (found := candidates(client, [it for it in before if it != "="], word)) is None:
        return _WANTS_FILE
    for name, about in found.items():
        if name.startswith(word):
            print(f"{Span(name).text}\t{fitted(Span(about).text, 80)}")
    return 0


def candidates(client: Client, before: list[str], word: str) -> Candidates | None:
    """What may follow the words `before`. None stands for a file name."""
    path = [ALIASES.get(it, it) for it in before if it not in ("help", "--json")]
    if not path:
        return {name: GROUPS.get(name) or VERBS[name].help for name in (it.split()[0] for it in VERBS)}
    if len(path) == 1 and path[0] in GROUPS and not word.startswith("-"):
        return {it.split()[1]: verb.help for it, verb in VERBS.items() if it.startswith(f"{path[0]} ")}
    try:
        verb, rest = parsing.choose(before)
        return _within(client, verb, rest, word) if isinstance(verb, Verb) else {}
    except VincentError:  # A mistyped command, or no daemon to ask.
        return {}


def _within(client: Client, verb: Verb, rest: list[str], word: str) -> Candidates | None:
    options = [it for it in (*verb.arguments, *_EVERYWHERE) if it.is_option]
    takes_value = {
        name: it for it in options if not it.switch for name in (it.name, it.short, it.alias) if name
    }
    positionals = _positionals(verb)
    expected = next(positionals, None)
    awaited: Argument | None = None
    for typed in rest:
        if awaited or typed.startswith("-"):
            awaited = None if awaited else takes_value.get(typed)
        else:
            expected = next(positionals, None)
    if argument := awaited or (None if word.startswith("-") else expected):
        return _values(client, verb, argument)
    return {it.name: it.help for it in options if it.help and (it.many or it.name not in rest)}


def _positionals(verb: Verb) -> Iterator[Argument]:
    for argument in (it for it in verb.arguments if not it.is_option):
        yield argument
        while argument.many:
            yield argument


def _values(client: Client, verb: Verb, argument: Argument) -> Candidates | None:
    if argument.shown in ("PATH", "FILE", "DIR"):
        return None
    if argument.convert is task_id:
        return _tasks(client, verb)
    sources: dict[str, Callable[[], Candidates]] = {
        "shell": lambda: dict.fromkeys(_SCRIPTS, ""),
        "state": lambda: dict.fromkeys(State, ""),
        "project": lambda: {it["name"]: it["path"] for it in client.projects()},
        "agent": lambda: {it["name"]: "" for it in client.get("/agents")["agents"] if it["available"]},
        "trigger": lambda: {it["name"]: it["project_name"] for it in client.get("/triggers")},
        "overlap": lambda: dict.fromkeys(("skip", "queue", "replace"), ""),
        "workflow": lambda: _workflows(client),
    }
    return sources.get(argument.name.lstrip("-").lower(), dict)()


def _tasks(client: Client, verb: Verb) -> Candidates:
    """The ids to offer. For an action, only those of the tasks that allow it."""
    action = BY_PATH[verb.path].action if verb.path in BY_PATH else ""
    return {
        str(task["id"]): f"{task['state']}: {task['title']}"
        for task in client.tasks(limit=_MOST_TASKS)
        if not action or action in task["available_actions"]
    }


def _workflows(client: Client) -> Candidates:
    try:
        project_id = lookup.project(client, None)["id"]
    except InvalidError:
        project_id = None
    return {
        it["name"]: it.get("description") or ""
        for it in client.get("/workflows", project_id=project_id)["workflows"]
    }
