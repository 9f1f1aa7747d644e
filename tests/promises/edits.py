"""Content as a set of (path, line), and edits of it that give the same set in any order."""

import codecs
from dataclasses import dataclass, field, replace

SHARED = "shared.txt"  # The only file in which two edits conflict.
LARGE = "large.big"  # Git can be held, or cut off, inside any *.big.
_PADDING = "." * 100
_OLD_FILES = 40
FIRST_FILES = {
    SHARED: "first\n",
    LARGE: "".join(f"line {number} {_PADDING}\n" for number in range(400)),
    **{f"old/{number}.txt": f"old {number}\n" for number in range(_OLD_FILES)},
}


@dataclass(frozen=True)
class Edit:
    """`shell` makes it in the current directory, and can be run twice."""

    name: str
    path: str = field(compare=False)
    shell: str = field(compare=False)
    added: frozenset = field(default=frozenset(), compare=False)
    removed: frozenset = field(default=frozenset(), compare=False)

    def is_in(self, content):
        return self.added <= content and not self.removed & content

    def __repr__(self):
        return f"{self.name}({self.path})"


def lines(path, text):
    """Without the spaces that a formatter trims."""
    return frozenset((path, line.rstrip()) for line in text.splitlines() or [""])


def stored_lines(path, text):
    """Of a blob, which for *.secret is what the repository's filter made of the file."""
    return lines(path, codecs.decode(text, "rot13") if path.endswith(".secret") else text)


def applied(content, edits):
    return content.union(*(it.added for it in edits)).difference(*(it.removed for it in edits))


def new_file(pattern, ending=""):
    def make(number):
        name, path = f"e{number}", pattern.format(number)
        shell = f"mkdir -p $(dirname {path}); echo '{name}{ending}' >{path}"
        return Edit(name, path, shell, lines(path, name))

    return make


def _backdated(number):
    """A file that git has staged with other content, of the same size and with the same old time."""
    edit = new_file("src/{}.txt")(number)
    old = f"touch -t 202001010000 {edit.path}"
    decoy = f"mkdir -p src; echo {edit.name.upper()} >{edit.path}; {old}; git add --sparse {edit.path}"
    return replace(edit, shell=f"{decoy}; sleep 0.02; {edit.shell}; {old}")


def _large_file(number):
    name, path = f"e{number}", f"new-{number}.big"
    text = "".join(f"{name} {line} {_PADDING}\n" for line in range(1, 301))
    return Edit(name, path, f"seq 300 | sed 's/.*/{name} & {_PADDING}/' >{path}", lines(path, text))


def _append(number):
    name = f"e{number}"
    return Edit(name, SHARED, f"grep -qx {name} {SHARED} || echo {name} >>{SHARED}", lines(SHARED, name))


def _replace_line(number):
    if number >= 100:
        return _append(number)
    name, old = f"e{number}", f"line {number * 4} {_PADDING}"
    shell = f"text=$(sed 's/^line {number * 4} .*/{name}/' {LARGE}) && echo \"$text\" >{LARGE}"
    return Edit(name, LARGE, shell, lines(LARGE, name), lines(LARGE, old))


def _delete(number):
    if number >= _OLD_FILES:
        return _append(number)
    path = f"old/{number}.txt"
    return Edit(f"e{number}", path, f"rm -f {path}", removed=lines(path, FIRST_FILES[path]))


# Each makes an edit from a number that no other edit has.
HARMLESS = {
    "file": new_file("src/{}.txt"),
    "untidy": new_file("src/{}.txt", ending="  "),
    "far": new_file("far/{}.txt"),  # Outside a sparse checkout.
    "large": _large_file,
    "append": _append,
    "line": _replace_line,
    "delete": _delete,
}
# What the check has to keep off the base: always, two at once, and once the user has tightened it.
SUSPECT = {
    "broken": new_file("suspect/broken-{}"),
    "rival": new_file("suspect/rival-{}"),
    "sloppy": new_file("suspect/sloppy-{}"),
}
EDITS = HARMLESS | SUSPECT | {"secret": new_file("src/{}.secret"), "backdated": _backdated}

CHECK = "! ls suspect/broken-* && set -- suspect/rival-* && test $# = 1"
TIGHT_CHECK = f"{CHECK} && ! ls suspect/sloppy-*"
