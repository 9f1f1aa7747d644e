"""Follows sh and bash syntax just far enough to know the quoting around each hole in a script."""

import re
from dataclasses import dataclass
from enum import Enum, auto

from vincent.workflow.shells.script import HOLE
from vincent.workflow.templates.errors import TemplateError


class Quoting(Enum):
    BARE = auto()
    DOUBLE = auto()
    SINGLE = auto()
    ANSI_C = auto()
    EXPANSION = auto()  # The word in ${name:-word}.
    HERE_DOCUMENT = auto()
    NUMBER = auto()  # Arithmetic evaluates a variable's text, and bash runs commands that it finds there.


@dataclass(frozen=True)
class _HereDocument:
    word: range
    delimiter: str
    quoted: bool
    strips_tabs: bool


_HERE_DOCUMENT = re.compile(r"""<<(-?)[ \t]*((?:'[^']*'|"[^"]*"|\\.|[^\s;&|<>()'"`\\])+)""")
_KEYWORD = re.compile(r"(case|esac)(?=[\s;)`]|\Z)")
_COMMAND_START = re.compile(r"(?:\A|[\n;&|(){`!]|\b(?:then|do|else|elif|if|while|until|for|in))[ \t]*\Z")
_PARAMETER = re.compile(r"[#!]?(?:\w+|[@*?$!#-])?")
_WORD = re.compile(r"""(?:"[^"\n]*"|'[^'\n]*'|[^\s"'])+""")
_EVALUATED = re.compile(r"(?:let|(?:declare|local|typeset) +-\w*i\w*) [^\n;&|]*|\w+\[[^]\n]*\]\+?=")
_TEST = re.compile(r"\[\[\s.{0,4096}?\s\]\]", re.DOTALL)
_NUMERIC_TESTS = frozenset({"-eq", "-ne", "-lt", "-le", "-gt", "-ge", "-v"})


class Scanner:
    """`holes` maps each hole's position to its quoting; `edits` replaces single characters around them."""

    def __init__(self, script: str) -> None:
        self.holes: dict[int, Quoting] = {}
        self.edits: dict[int, str] = {}
        self._text = script
        self._at = 0
        self._end = len(script)
        self._in_arithmetic = False
        self._in_backticks = False
        self._evaluated: set[int] = set()
        self._waiting: list[_HereDocument] = []
        try:
            self._commands(until="")
        except RecursionError:
            raise TemplateError("the command is nested too deeply") from None

    def _commands(self, until: str) -> None:
        """Up to and over `until`, which closes a substitution or a subshell."""
        open_cases = 0
        while self._at < self._end:
            char = self._text[self._at]
            if char == until and not (char == ")" and open_cases):
                self._at += 1
                return
            starts_word = self._at == 0 or self._text[self._at - 1] in " \t\n;&|()`"
            if starts_word:
                self._note_evaluated_words()
            if starts_word and (keyword := _KEYWORD.match(self._text, self._at)) and self._starts_command():
                open_cases = max(open_cases + (1 if keyword[1] == "case" else -1), 0)
                self._at = keyword.end()
            elif char == "#" and starts_word:
                self._comment()
            elif self._starts_command_with("(("):
                self._arithmetic("(", ")", depth=2)
            elif self._take("("):
                self._commands(until=")")
            elif self._take("\n"):
                self._here_documents()
            elif not self._take("<<<") and not self._redirection():
                self._word_part(Quoting.BARE)

    def _word_part(self, quoting: Quoting, single_quotes: bool = True) -> None:
        if single_quotes and self._take("$'"):
            self._literal(Quoting.ANSI_C)
        elif single_quotes and self._take("'"):
            self._literal(Quoting.SINGLE)
        elif self._take('"'):
            while self._at < self._end and not self._take('"'):
                self._expandable(Quoting.DOUBLE)
        else:
            self._expandable(quoting)

    def _expandable(self, quoting: Quoting) -> None:
        """One character or one expansion, anywhere that `$` is special."""
        if self._text.startswith((f"\\{HOLE}", f"${HOLE}"), self._at):
            # Left alone, the backslash or the dollar would act on the reference that follows.
            char = self._text[self._at]
            self.edits[self._at] = "" if char == "\\" and quoting is Quoting.BARE else f"\\{char}"
            self._at += 1
        elif self._text.startswith(("\\", "$$"), self._at):
            self._at += 2
        elif self._take("$(("):
            self._arithmetic("(", ")", depth=2)
        elif self._take("$["):
            self._arithmetic("[", "]", depth=1)
        elif self._take("$("):
            self._substitution(")")
        elif self._take("`"):
            self._substitution("`")
        elif self._take("${"):
            self._parameter(quoted=quoting in (Quoting.DOUBLE, Quoting.HERE_DOCUMENT))
        else:
            self._step(quoting)

    def _literal(self, quoting: Quoting) -> None:
        while self._at < self._end and not self._take("'"):
            if quoting is Quoting.ANSI_C and self._text.startswith(f"\\{HOLE}", self._at):
                self.edits[self._at] = "\\\\"
            elif quoting is Quoting.ANSI_C:
                self._take("\\")
            self._step(quoting)

    def _substitution(self, until: str) -> None:
        outer = self._in_arithmetic, self._in_backticks
        self._in_arithmetic, self._in_backticks = False, self._in_backticks or until == "`"
        self._commands(until)
        self._in_arithmetic, self._in_backticks = outer

    def _arithmetic(self, opener: str, closer: str, depth: int) -> None:
        outer, self._in_arithmetic = self._in_arithmetic, True
        while depth and self._at < self._end:
            depth += {opener: 1, closer: -1}.get(self._text[self._at], 0)
            self._word_part(Quoting.BARE, single_quotes=False)
        self._in_arithmetic = outer

    def _parameter(self, quoted: bool) -> None:
        name = _PARAMETER.match(self._text, self._at)
        self._at = name.end() if name else self._at
        if self._text.startswith(HOLE, self._at):
            raise TemplateError("a value cannot be part of a variable's name")
        if self._take("["):
            self._arithmetic("[", "]", depth=1)
        if self._text.startswith(":", self._at) and self._text[self._at + 1 : self._at + 2] not in "-=?+":
            self._arithmetic("{", "}", depth=1)
            return
        # Inside double quotes, a single quote quotes only in a pattern.
        single_quotes = not quoted or self._text.startswith(("#", "%", "/"), self._at)
        while self._at < self._end and not self._take("}"):
            self._word_part(Quoting.EXPANSION, single_quotes)

    def _comment(self) -> None:
        while self._at < self._end and self._text[self._at] not in ("\n`" if self._in_backticks else "\n"):
            self._step(Quoting.BARE)

    def _redirection(self) -> bool:
        if not (match := _HERE_DOCUMENT.match(self._text, self._at)):
            return False
        if HOLE in match[2]:
            raise TemplateError("a value cannot be a here-document's delimiter")
        delimiter = re.sub(r"""'([^']*)'|"([^"]*)"|\\(.)""", lambda it: it[it.lastindex or 0], match[2])
        self._waiting.append(
            _HereDocument(range(*match.span(2)), delimiter, delimiter != match[2], bool(match[1]))
        )
        self._at = match.end()
        return True

    def _here_documents(self) -> None:
        waiting, self._waiting = self._waiting, []
        for document in waiting:
            indent = "\t*" if document.strips_tabs else ""
            ending = re.compile(f"^{indent}({re.escape(document.delimiter)})$", re.MULTILINE)
            last_line = ending.search(self._text, self._at, self._end)
            outer_end, self._end = self._end, last_line.start() if last_line else self._end
            if not document.quoted:
                while self._at < self._end:
                    self._expandable(Quoting.HERE_DOCUMENT)
            elif HOLE in self._text[self._at : self._end]:
                self._unquote(document, range(*last_line.span(1)) if last_line else range(0))
            self._at, self._end = min(last_line.end() + 1, outer_end) if last_line else outer_end, outer_end

    def _unquote(self, document: _HereDocument, last_line: range) -> None:
        """Nothing expands in a quoted here-document, so it becomes a plain one with its own text escaped."""
        if self._in_backticks:
            raise TemplateError("a value cannot go in a quoted here-document inside backticks; use $( )")
        for span in filter(None, (document.word, last_line)):
            self.edits |= dict.fromkeys(span, "") | {span.start: f"VINCENT_END_{document.word.start}"}
        while self._at < self._end:
            if (char := self._text[self._at]) in "\\$`":
                self.edits[self._at] = f"\\{char}"
            self._step(Quoting.HERE_DOCUMENT)

    def _note_evaluated_words(self) -> None:
        """At the start of a word, looks ahead for what bash evaluates with no $(( )) to show it."""
        if (test := _TEST.match(self._text, self._at)) and self._starts_command():
            words = list(_WORD.finditer(self._text, *test.span()))
            for before, word, after in zip(words, words[1:], words[2:], strict=False):
                if word[0] in _NUMERIC_TESTS:
                    self._evaluated.update(range(*before.span()), range(*after.span()))
        elif (match := _EVALUATED.match(self._text, self._at)) and self._starts_command():
            self._evaluated.update(range(*match.span()))

    def _step(self, quoting: Quoting) -> None:
        if self._text.startswith(HOLE, self._at):
            self.holes[self._at] = (
                Quoting.NUMBER if self._in_arithmetic or self._at in self._evaluated else quoting
            )
        self._at += 1

    def _take(self, text: str) -> bool:
        if found := self._text.startswith(text, self._at, self._end):
            self._at += len(text)
        return found

    def _starts_command(self) -> bool:
        return bool(_COMMAND_START.search(self._text, max(self._at - 64, 0), self._at))

    def _starts_command_with(self, text: str) -> bool:
        return self._text.startswith(text, self._at) and self._starts_command() and self._take(text)
