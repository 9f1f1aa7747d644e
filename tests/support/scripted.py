"""An agent that runs the first line of its prompt, and keeps every prompt."""

_SCRIPT = (
    'n=$(ls "$HOME"/prompt-* 2>/dev/null | wc -l); cat >"$HOME/prompt-$n"; '
    'eval "$(head -n 1 "$HOME/prompt-$n")"'
)


def install(site):
    site.script_agent(_SCRIPT)
    return site


def prompts(site):
    return [(site.home / f"prompt-{n}").read_text() for n in range(len(list(site.home.glob("prompt-*"))))]
