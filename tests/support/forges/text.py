"""What a forge reads into text: mentions, closing keywords and quick actions."""

import re

GITHUB_KEYWORDS = r"close[sd]?|fix(?:e[sd])?|resolve[sd]?"
GITLAB_KEYWORDS = rf"{GITHUB_KEYWORDS}|closing|fixing|resolving|implement(?:s|ed|ing)?"

_MENTION = re.compile(r"(?<![A-Za-z0-9_/])@([A-Za-z0-9][\w-]*(?:/[\w-]+)*)")
_CODE_SPAN = re.compile(r"(?<![`\\])(`+)(?!`)(?:(?!\n\s*\n).)+?(?<!`)\1(?!`)", re.DOTALL)
_FENCE = re.compile(r" {0,3}(`{3,}(?!.*`)|~{3,})(.*)")
_QUICK_ACTION = re.compile(r"/[a-z_]+(\s.*)?", re.IGNORECASE)


def mentions_in_plain(text):
    return set(_MENTION.findall(text))


def mentions_in_markdown(text):
    prose = "\n".join("" if is_code else line for line, is_code in _lines(text))
    return mentions_in_plain(_CODE_SPAN.sub(" ", prose))


def closed_by(text, keywords, repo, takes_lists):
    """The numbers of the issues that the text closes. Code counts too, since it does in a commit."""
    path = re.escape(repo)
    reference = rf"(?:(?:{path})?#|GH-|https?://[^/\s]+/{path}(?:/-)?/issues/)(\d+)\b"
    references = rf"(?:(?:issues? +)?{reference}(?: *,? +and +| *,? *))+" if takes_lists else reference
    phrases = re.finditer(rf"\b(?:{keywords}):?\s+{references}", text, re.IGNORECASE)
    return {int(number) for it in phrases for number in re.findall(reference, it[0], re.IGNORECASE)}


def split_quick_actions(text):
    """Gives the text that is kept, and the lines that are commands."""
    kept, commands = [], []
    for line, is_code in _lines(text):
        (commands if not is_code and _QUICK_ACTION.fullmatch(line) else kept).append(line)
    return "\n".join(kept).rstrip(), [it.strip() for it in commands]


def _lines(text):
    """Each line, and whether it belongs to a fenced block."""
    fence = None
    for line in text.replace("\r", "").split("\n"):
        marker = _FENCE.fullmatch(line)
        yield line, bool(fence or marker)
        if marker and not fence:
            fence = marker[1]
        elif marker and marker[1].startswith(fence) and not marker[2].strip():
            fence = None
