"""Names the usual causes of a YAML error, which the parser's own words hide."""

import re

import yaml

from vincent.model.report import Problem

UNQUOTED_TEMPLATE = "a value that starts with {{ must be in quotes, or YAML reads it as a mapping"

_NO_BREAK_SPACE = re.compile(r"^[ -]*+(?:\w+:)?\xa0", re.MULTILINE)
# A shell command that begins as YAML's own syntax does, such as `"$CC" -v` or `[ -f x ] && make`.
_MISLEADING_START = re.compile(r"""[ -]*+\w+: +([`@%*]|\[(?=.*\]\s*[^\s#])|(["'])(?=.*\2\s*[^\s#]))""")


def not_text(error: yaml.reader.ReaderError, data: bytes) -> Problem:
    if error.encoding != "unicode":
        message = f"the file is not UTF-8 text ({error.reason} at byte {error.position}); save it as UTF-8"
        return Problem(message, line=data.count(b"\n", 0, error.position) + 1)
    before = data.decode(errors="replace")[: error.position]  # This position counts characters.
    message = f"the file holds the control character U+{error.character:04X}, which YAML does not allow"
    return Problem(message, line=before.count("\n") + 1)


def bad_syntax(error: yaml.MarkedYAMLError, source: str) -> Problem:
    line = error.problem_mark.line + 1 if error.problem_mark else 1
    lines = source.splitlines()[:line]
    text = "".join(lines[line - 1 :])
    cause = error.problem or "cannot be read"
    if "'\\t'" in cause or re.match(r" *\t", text):
        cause = "a tab is not allowed here; YAML is indented and spaced with spaces"
    elif re.search(r"(?:^|[:-])\s+\{[{%]", text):
        cause = UNQUOTED_TEMPLATE
    elif "{{" in text and "flow" in (error.context or ""):
        cause = "inside { } or [ ], a value that holds {{ must be in quotes"
    elif text.startswith("```"):
        cause = "this line is a Markdown fence; remove it"
    elif odd := _NO_BREAK_SPACE.search("\n".join(lines)):  # The parser may stumble only on a later line.
        line = odd.string.count("\n", 0, odd.end()) + 1
        cause = "this line has a no-break space, which YAML does not take for a space"
    elif cause.startswith("mapping values are not allowed"):
        cause += "; check the indentation, and quote a value that contains ': '"
    else:
        if error.context and error.context_mark:
            cause += f" ({error.context} that starts on line {error.context_mark.line + 1})"
        if start := _MISLEADING_START.match(text):
            cause += f"; for text that starts with {start[1]}, write | after the key and the text below it"
    return Problem(f"invalid YAML: {cause}", line=line)
