"""Follows sh and bash syntax just far enough to know the quoting around each hole in a script."""

import re
from dataclasses import dataclass
from enum import Enum, auto

from vincent.workflow.shells import bash_evaluation
from vincent.workflow.shells.script import HOLE
from vincent.workflow.templates.errors import TemplateError


class Quoting(Enum):
    BARE = auto()
    DOUBLE = auto()
    SINGLE = auto()
    ANSI_C = auto()
    HERE_DOCUMENT = auto()
    NUMBER = auto()  # Arithmetic evaluates a variable's text, and bash runs commands that it finds there.


@dataclass(frozen=True)
class _HereDocument:
    word: range
    delimiter: str
    quoted: bool
    strips_tabs: bool


_HERE_DOCUMENT = re.compile(r"""<<(-?)[ \t]*((?:'[^']*'|"[^"]*"|\\.|[^\s;&|<>()'"`\\])+)""")
_QUOTED_PART = re.compile(r"""'([^']*)'|"([^"]*)"|\\(.)""")
_PARAMETER = re.compile(r"[#!]?(?:\w+|[@*?$!#-])?")
_REDIRECTION = re.compile(r"<<<|&>>?|[<>][&|]?")
_DOUBLE_OPERATOR = re.compile(r"&&|\|[|&]")
_SUBSCRIPTED = re.compile(r"\w{0,256}\[(?=[^\n=]{0,256}\]\+?=)")
_ENDS_WORD = " \t\n;&|()<>"
LEADS_COMMAND = frozenset("! { do elif else if then time until while".split())


@dataclass(frozen=True)
class _Word:
    text: str
    holes: list[int]  # Without those that are inside a command substitution.


class Scanner:
    """Scans a script.

    `holes` maps each hole's position to its quoting; `edits` replaces single characters around them.

    `tokens` has the script's words and operators, without comments and here-documents.
    """

    def __init__(self, script: str) -> None:
        self.holes: dict[int, Quoting] = {}
        self.edits: dict[int, str] = {}
        self.tokens: list[str] = []
        self._text = script
        self._at = 0
        self._end = len(script)
        self._in_arithmetic = False
        self._word_holes: list[int] = []
        self._waiting: list[_HereDocument] = []
        try:
            self._commands(nested=False)
        except RecursionError:
            raise TemplateError("the command is nested too deeply") from None

    def _commands(self, nested: bool) -> None:
        """To the end or, when nested, over the parenthesis that closes the substitution."""
        opened: list[str] = []  # A ) ends the nearest (, but in a case it ends a pattern.
        words: list[_Word] = []
        tokens = [] if nested else self.tokens
        while self._at < self._end:
            start = self._at
            if self._take(" ") or self._take("\t") or self._take("\\\n") or self._here_document_operator():
                continue
            if self._text[self._at] == "#":
                self._comment()
            elif self._take("(("):
                self._arithmetic("(", ")", depth=2)
                tokens.append(self._text[start : self._at])
            elif word := self._word():
                tokens.append(word.text)
                if not words and word.text == "case":
                    opened.append("case")
                elif not words and word.text == "esac" and opened[-1:] == ["case"]:
                    opened.pop()
                if words or word.text not in LEADS_COMMAND:
                    words.append(word)
            else:
                separator = self._text[self._at]
                if not self._match(_DOUBLE_OPERATOR):
                    self._at += 1
                tokens.append(self._text[start : self._at])
                if not _inside_test(words):
                    self._end_command(words)
                if separator == "\n":
                    self._here_documents()
                elif separator == "(":
                    opened.append("(")
                elif separator == ")" and opened[-1:] == ["("]:
                    opened.pop()
                elif separator == ")" and nested and not opened:
                    break
        self._end_command(words)

    def _end_command(self, words: list[_Word]) -> None:
        for index in bash_evaluation.evaluated([word.text for word in words]):
            self.holes |= dict.fromkeys(words[index].holes, Quoting.NUMBER)
        words.clear()

    def _word(self) -> _Word | None:
        """A word or a redirection's operator. None at a separator."""
        start = self._at
        outer, self._word_holes = self._word_holes, []
        if not self._match(_REDIRECTION):
            if self._match(_SUBSCRIPTED):
                self._arithmetic("[", "]", depth=1)
            while self._at < self._end and self._text[self._at] not in _ENDS_WORD:
                self._word_part(Quoting.BARE)
        holes, self._word_holes = self._word_holes, outer
        return _Word(self._text[start : self._at], holes) if self._at > start else None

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
            outer, self._in_arithmetic = self._in_arithmetic, False
            self._commands(nested=True)
            self._in_arithmetic = outer
        elif self._take("`"):
            self._backticks(quoting)
        elif self._take("${"):
            self._parameter(quoting)
        else:
            self._step(quoting)

    def _literal(self, quoting: Quoting) -> None:
        while self._at < self._end and not self._take("'"):
            if quoting is Quoting.ANSI_C and self._text.startswith(f"\\{HOLE}", self._at):
                self.edits[self._at] = "\\\\"
            elif quoting is Quoting.ANSI_C:
                self._take("\\")
            self._step(quoting)

    def _backticks(self, quoting: Quoting) -> None:
        """The shell takes one level of backslashes off their text, and then reads it as a script."""
        escapes = ("\\\\", "\\`", "\\$", *(['\\"'] if quoting is Quoting.DOUBLE else []))
        spans = []
        while self._at < self._end and not self._take("`"):
            length = 2 if self._text.startswith(escapes, self._at) else 1
            spans.append(range(self._at, self._at + length))
            self._at += length
        inner = Scanner("".join(self._text[span[-1]] for span in spans))
        self.holes |= {spans[position].start: found for position, found in inner.holes.items()}
        for position, replacement in inner.edits.items():
            self._replace(spans[position], re.sub(r"[\\`]", r"\\\g<0>", replacement))

    def _arithmetic(self, opener: str, closer: str, depth: int) -> None:
        outer, self._in_arithmetic = self._in_arithmetic, True
        while depth and self._at < self._end:
            depth += {opener: 1, closer: -1}.get(self._text[self._at], 0)
            self._word_part(Quoting.BARE, single_quotes=False)
        self._in_arithmetic = outer

    def _parameter(self, quoting: Quoting) -> None:
        self._match(_PARAMETER)
        if self._text.startswith(HOLE, self._at):
            raise TemplateError("a value cannot be part of a variable's name")
        if self._take("["):
            self._arithmetic("[", "]", depth=1)
        if self._text.startswith(":", self._at) and self._text[self._at + 1 : self._at + 2] not in "-=?+":
            self._arithmetic("{", "}", depth=1)
            return
        # The quotes around an expansion reach the word in ${name:-word}, but not a pattern.
        if self._text.startswith(("#", "%", "/", "^", ","), self._at):
            quoting = Quoting.BARE
        while self._at < self._end and not self._take("}"):
            self._word_part(quoting, single_quotes=quoting is Quoting.BARE)

    def _comment(self) -> None:
        while self._at < self._end and self._text[self._at] != "\n":
            self._step(Quoting.BARE)

    def _here_document_operator(self) -> bool:
        if not (match := self._match(_HERE_DOCUMENT)):
            return False
        if HOLE in match[2]:
            raise TemplateError("a value cannot be a here-document's delimiter")
        delimiter = _QUOTED_PART.sub(r"\1\2\3", match[2])
        quoted, strips_tabs = delimiter != match[2], bool(match[1])
        self._waiting.append(_HereDocument(range(*match.span(2)), delimiter, quoted, strips_tabs))
        return True

    def _here_documents(self) -> None:
        waiting, self._waiting = self._waiting, []
        for document in waiting:
            indent = "\t*" if document.strips_tabs else ""
            ending = re.compile(f"^{indent}({re.escape(document.delimiter)})$", re.MULTILINE)
            last_line = ending.search(self._text, self._at, self._end)
            outer_end = self._end
            self._end = last_line.start() if last_line else outer_end
            if not document.quoted:
                while self._at < self._end:
                    self._expandable(Quoting.HERE_DOCUMENT)
            elif HOLE in self._text[self._at : self._end]:
                self._unquote(document, range(*last_line.span(1)) if last_line else range(0))
            self._at = min(last_line.end() + 1, outer_end) if last_line else outer_end
            self._end = outer_end

    def _unquote(self, document: _HereDocument, last_line: range) -> None:
        """Nothing expands in a quoted here-document, so it becomes a plain one with its own text escaped."""
        for span in filter(None, (document.word, last_line)):
            self._replace(span, f"VINCENT_END_{document.word.start}")
        while self._at < self._end:
            if (char := self._text[self._at]) in "\\$`":
                self.edits[self._at] = f"\\{char}"
            self._step(Quoting.HERE_DOCUMENT)

    def _step(self, quoting: Quoting) -> None:
        if self._text.startswith(HOLE, self._at):
            self.holes[self._at] = Quoting.NUMBER if self._in_arithmetic else quoting
            self._word_holes.append(self._at)
        self._at += 1

    def _replace(self, span: range, text: str) -> None:
        self.edits |= dict.fromkeys(span, "") | {span.start: text}

    def _take(self, text: str) -> bool:
        if found := self._text.startswith(text, self._at, self._end):
            self._at += len(text)
        return found

    def _match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if match := pattern.match(self._text, self._at, self._end):
            self._at = match.end()
        return match


def _inside_test(words: list[_Word]) -> bool:
    """Between [[ and ]], && and parentheses are part of the one command."""
    return bool(words) and words[0].text == "[[" and words[-1].text != "]]"
