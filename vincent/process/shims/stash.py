"""Gives each task's worktree a stash of its own. `bin/git` runs this for a command that mentions the stash.

Git keeps one stash for all the worktrees of a repository, and cannot be told to use another. So an entry is
built here from plumbing, in git's own format, and is kept under a ref of its own. Git itself applies it.
"""

import fcntl
import getopt
import itertools
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NoReturn

_GLOBAL_WITH_VALUE = "-C -c --git-dir --work-tree --namespace --config-env --attr-source".split()
_TAKE_REVISIONS = """archive branch cat-file checkout cherry-pick diff diff-index diff-tree difftool log
    ls-tree merge merge-base read-tree reflog reset restore rev-list rev-parse show switch tag
    update-ref""".split()
_BEFORE_TEXT = "-e -G -S --grep --message".split()
_BEFORE_A_NAME = "-a -b -B -c -C -m --orphan branch switch tag".split()
_REVISION = re.compile(r"(^|^\^|^--source=|\.\.)(?:refs/)?stash(?:@\{([^}]*)\})?(?=$|[~^:]|\.\.)")
_ENTRY = re.compile(r"(\d+)|(?:refs/)?stash(?:@\{([^}]*)\})?")
_SWITCHES = {"-a": "all", "-k": "keep-index", "-p": "patch", "-q": "quiet", "-S": "staged"}
_SWITCHES |= {"-u": "include-untracked", "-m": "message"}
_NANO = 10**9


class RefusedError(Exception):
    pass


@dataclass(frozen=True)
class Git:
    """The real git, with the options that came before the verb."""

    argv: tuple[str, ...]
    variables: dict[str, str] = field(default_factory=dict)

    def read(self, *arguments: str, stdin: str = "") -> str:
        argv, env = [*self.argv, *arguments], os.environ | self.variables
        done = subprocess.run(argv, input=os.fsencode(stdin), stdout=subprocess.PIPE, env=env, check=True)
        return os.fsdecode(done.stdout)

    def line(self, *arguments: str, stdin: str = "") -> str:
        return self.read(*arguments, stdin=stdin).removesuffix("\n")

    def ask(self, *arguments: str) -> str:
        """Empty where git fails."""
        done = subprocess.run([*self.argv, *arguments], stdin=subprocess.DEVNULL, capture_output=True)
        return "" if done.returncode else os.fsdecode(done.stdout).removesuffix("\n")

    def call(self, *arguments: str) -> int:
        """With the caller's own streams."""
        return subprocess.call([*self.argv, *arguments], env=os.environ | self.variables)

    def become(self, *arguments: str) -> NoReturn:
        os.execv(self.argv[0], [*self.argv, *arguments])

    def with_index(self, path: Path) -> "Git":
        return Git((*self.argv, "-c", "core.splitIndex=false"), {"GIT_INDEX_FILE": str(path)})


@dataclass(frozen=True)
class Entry:
    moment: int  # In nanoseconds.
    sha: str
    message: str
    ref: str | None  # None for one that lies in the repository's stash.


@dataclass(frozen=True)
class Stack:
    """One task's entries."""

    git: Git
    top: Path
    own: Path  # The worktree's git directory.
    common: Path
    task_id: str
    branch: str | None

    @property
    def root(self) -> Git:
        place = ("-C", str(self.top), f"--git-dir={self.own}", f"--work-tree={self.top}")
        return replace(self.git, argv=(*self.git.argv, *place))

    @property
    def prefix(self) -> str:
        return f"refs/vincent/{self.task_id}/stash/"

    def entries(self) -> list[Entry]:
        """Newest first."""
        shape = "--format=%(refname) %(objectname) %(*objectname) %(subject)"
        rows = (it.split(" ", 3) for it in self.git.read("for-each-ref", shape, self.prefix).split("\n")[:-1])
        own = [
            Entry(int(ref.removeprefix(self.prefix)), tagged or sha, message, ref)
            for ref, sha, tagged, message in rows
        ]
        return sorted([*own, *self._strays().values()], key=lambda entry: -entry.moment)

    def _strays(self) -> dict[int, Entry]:
        """What the real git has stashed on the task's branch, for an alias or a rebase, by its place."""
        walk = ("log", "-g", "--no-show-signature", "--ignore-missing", "--format=%ct %H %s", "refs/stash")
        rows = (it.split(" ", 2) for it in self.git.read(*walk, "--").split("\n")[:-1])
        since = int((self.own / "commondir").stat().st_mtime)
        ours = (f"On {self.branch}:", f"WIP on {self.branch}:") if self.branch else ()
        return {
            place: Entry(int(seconds) * _NANO, sha, message, None)
            for place, (seconds, sha, message) in enumerate(rows)
            if message.startswith(ours) and int(seconds) >= since
        }

    def at(self, place: str) -> Entry | None:
        entries = self.entries()
        return entries[int(place)] if place.isdecimal() and int(place) < len(entries) else None

    def add(self, target: str) -> None:
        moment = max([time.time_ns(), *(it.moment + 1 for it in self.entries())])
        self.git.read("update-ref", f"{self.prefix}{moment}", target, "")

    def remove(self, entry: Entry) -> None:
        if entry.ref:
            self.git.read("update-ref", "-d", entry.ref)
        elif places := [place for place, it in self._strays().items() if it == entry]:
            # Git drops only by place, and someone else may have pushed since it was read.
            dropped = re.findall("[0-9a-f]{40,}", self.git.read("stash", "drop", f"stash@{{{places[0]}}}"))
            if dropped[-1] != entry.sha:
                self.git.read("stash", "store", "-m", self.subject(dropped[-1]), dropped[-1])
                self.remove(entry)

    def subject(self, commit: str) -> str:
        return self.git.line("log", "-1", "--no-show-signature", "--format=%s", commit, "--")

    def signed(self) -> Git:
        """As in git's own stash, an entry can be made with no identity set."""
        roles = [it for it in ("AUTHOR", "COMMITTER") if not self.git.ask("var", f"GIT_{it}_IDENT")]
        parts = {"NAME": "git stash", "EMAIL": "git@stash"}
        return replace(
            self.git, variables={f"GIT_{it}_{part}": parts[part] for it in roles for part in parts}
        )


def find_stack(git: Git, data_dir: Path) -> Stack | None:
    """None anywhere but in a task's worktree, or in another that a step has added to the same repository."""
    if not (top := git.ask("rev-parse", "--show-toplevel")):
        return None
    own = Path(git.line("rev-parse", "--absolute-git-dir"))
    if not (own / "commondir").is_file():
        return None
    common = (own / os.fsdecode((own / "commondir").read_bytes()).removesuffix("\n")).resolve()
    worktrees, env = (data_dir / "worktrees").resolve(), os.environ
    running = env.get("VINCENT_TASK_ID") if env.get("VINCENT_DATA_DIR") == str(data_dir) else None
    if Path(top).parent == worktrees and Path(top).name.isdecimal():
        task_id = Path(top).name
    elif running and top != env.get("VINCENT_PROJECT_PATH") and _belongs(worktrees / running, common):
        task_id = running
    else:
        return None
    return Stack(
        git, Path(top), own, common, task_id, env.get("VINCENT_BRANCH") if task_id == running else None
    )


def _belongs(worktree: Path, common: Path) -> bool:
    links = (
        it.parent / os.fsdecode(it.read_bytes()).rstrip("\n") for it in common.glob("worktrees/*/gitdir")
    )
    return any(link.resolve().parent == worktree for link in links)


@dataclass(frozen=True)
class Push:
    """What `git stash push` or `git stash save` is asked for."""

    switches: frozenset[str]
    message: str
    paths: tuple[str, ...]

    @property
    def untracked(self) -> bool:
        return not self.switches.isdisjoint(("all", "include-untracked"))

    @property
    def partial(self) -> bool:
        return not self.switches.isdisjoint(("patch", "staged"))


def read_push(verb: str | None, arguments: list[str]) -> Push:
    plain = [*(it for it in _SWITCHES.values() if it != "message"), "pathspec-file-nul"]
    names = [*plain, *(f"no-{it}" for it in plain), "message=", "pathspec-from-file="]
    pairs, words = getopt.gnu_getopt(arguments, "akpqSum:", names)
    given: dict[str, str] = {}
    for option, value in pairs:
        name = _SWITCHES.get(option, option.removeprefix("--"))
        given.pop(name.removeprefix("no-"), None)
        given[name] = value
    if "patch" in given and "no-keep-index" not in given:
        given["keep-index"] = ""
    if verb is None and words and "--" not in arguments and "patch" not in given:
        raise RefusedError(f"{words[0]!r} is no subcommand here; name the subcommand first")
    if source := given.get("pathspec-from-file"):
        text = os.fsdecode(sys.stdin.buffer.read() if source == "-" else Path(source).read_bytes())
        words += filter(None, text.split("\0") if "pathspec-file-nul" in given else text.splitlines())
    if verb == "save":
        return Push(frozenset(given), " ".join(words) or given.get("message", ""), ())
    return Push(frozenset(given), given.get("message", ""), tuple(words))


def push(stack: Stack, asked: Push) -> None:
    """The entry is stored before any file changes, so a kill at any point loses nothing."""
    if asked.partial and asked.untracked:
        raise RefusedError("--patch and --staged cannot take untracked files")
    git, root = stack.git if asked.paths else stack.root, stack.root
    paths, quiet = ("--", *asked.paths), "quiet" in asked.switches
    if asked.paths and not asked.untracked:
        git.read("ls-files", "--error-unmatch", *paths)
    root.read("update-index", "-q", "--refresh")
    head, index = root.line("rev-parse", "--verify", "HEAD"), root.line("write-tree")
    names = ("--name-only", "-z", "--no-renames", "--ignore-submodules")
    changed = git.read("diff-index", *names, head, *paths) + git.read("diff-files", *names, *paths)
    ignoring = () if "all" in asked.switches else ("--exclude-standard",)
    others = (
        git.read("ls-files", "-z", "--others", "--full-name", *ignoring, *paths) if asked.untracked else ""
    )
    if not changed and not others:
        print("No local changes to save\n" * (not quiet), end="")
        return
    with tempfile.TemporaryDirectory() as scratch:
        files = _tree(root.with_index(Path(scratch, "files")), index, changed)
        untracked = asked.untracked and _tree(root.with_index(Path(scratch, "others")), "--empty", others)
        if "patch" in asked.switches:
            chooser = git.with_index(Path(scratch, "chosen"))
            chooser.read("read-tree", head)
            chooser.call("add", "--patch", *paths)
            files = chooser.line("write-tree")
        elif "staged" in asked.switches:
            files = index
    patch = root.read("diff-tree", "-p", "--binary", "-U1", head, files) if asked.partial else ""
    if asked.partial and not patch:
        raise RefusedError("No changes selected" if "patch" in asked.switches else "No staged changes")
    message = _keep(stack, asked.message, head, index, files, untracked or None)
    print(f"Saved working directory and index state {message}\n" * (not quiet), end="", flush=True)
    if asked.partial:
        root.read("apply", "--reverse", "--whitespace=nowarn", stdin=patch)
        if "keep-index" not in asked.switches:
            git.read("reset", "--quiet", *paths)
    else:
        _clear_away(stack, asked, changed, others, index)


def _tree(git: Git, start: str, paths: str) -> str:
    """The tree `start`, with `paths` as they are on disk."""
    git.read("read-tree", start)
    git.read("update-index", "-z", "--add", "--remove", "--replace", "--stdin", stdin=paths)
    return git.line("write-tree")


def _keep(stack: Stack, title: str, head: str, index: str, files: str, untracked: str | None) -> str:
    """Stores an entry, and gives its message."""
    git = stack.signed()

    def commit(tree: str, message: str, *parents: str) -> str:
        options = (word for parent in parents for word in ("-p", parent))
        return git.line("commit-tree", "--no-gpg-sign", *options, tree, stdin=f"{message}\n")

    branch = git.ask("symbolic-ref", "--quiet", "HEAD").removeprefix("refs/heads/") or "(no branch)"
    where = f"{branch}: {git.line('rev-parse', '--short', head)} {stack.subject(head)}"
    parents = [head, commit(index, f"index on {where}", head)]
    parents += [commit(untracked, f"untracked files on {where}")] if untracked else []
    message = f"On {branch}: {' '.join(title.split())}" if title else f"WIP on {where}"
    stack.add(commit(files, message, *parents))
    return message


def _clear_away(stack: Stack, asked: Push, changed: str, others: str, index: str) -> None:
    """Takes out of the worktree what the entry holds, and nothing else."""
    root = stack.root
    for name in (it for it in others.split("\0") if it and not it.endswith("/")):
        (stack.top / name).unlink(missing_ok=True)
        for parent in (stack.top / it for it in Path(name).parents[:-1]):
            if parent != Path.cwd() and not any(parent.iterdir()):
                parent.rmdir()
    if not asked.paths:
        root.read("reset", "--hard", "--quiet", "--no-recurse-submodules")
    elif changed:
        root.read("update-index", "-z", "--add", "--remove", "--replace", "--stdin", stdin=changed)
        _restore(root, "HEAD", changed)
    if "keep-index" in asked.switches:
        _restore(root, index, changed)


def _restore(root: Git, source: str, among: str) -> None:
    """Makes the files `among` what they are in `source`, on disk and in the index."""
    differing = root.read("diff-index", "--cached", "--name-only", "-z", "--no-renames", source, "--")
    if names := set(differing.split("\0")) & set(among.split("\0")) - {""}:
        options = ("--staged", "--worktree", "--pathspec-from-file=-", "--pathspec-file-nul")
        root.read("--literal-pathspecs", "restore", f"--source={source}", *options, stdin="\0".join(names))


def store(stack: Stack, arguments: list[str]) -> None:
    pairs, words = getopt.gnu_getopt(arguments, "qm:", ["quiet", "message="])
    if len(words) != 1:
        raise RefusedError('"git stash store" requires one <commit> argument')
    target = stack.git.line("rev-parse", "--verify", f"{_translate(stack, words[0])}^{{commit}}")
    if not stack.git.ask("rev-parse", "--verify", f"{target}^2"):
        raise RefusedError(f"{words[0]!r} is not a stash-like commit")
    if messages := [value for option, value in pairs if option in ("-m", "--message")]:
        # A tag carries the message, so that the commit stays the one that the caller named.
        tagger = stack.signed().line("var", "GIT_COMMITTER_IDENT")
        tag = f"object {target}\ntype commit\ntag stash\ntagger {tagger}\n\n{messages[-1]}\n"
        target = stack.git.line("mktag", stdin=tag)
    stack.add(target)


def use(stack: Stack, verb: str, arguments: list[str]) -> int:
    """Runs one of the verbs that take an entry: apply, branch, drop, pop and show."""
    options = [it for it in arguments if it.startswith("-") and it != "--"]
    words = [it for it in arguments if not it.startswith("-")]
    if verb == "branch" and not words:
        raise RefusedError("No branch name specified")
    branch = [words.pop(0)] if verb == "branch" else []
    if len(words) > 1:
        raise RefusedError(f"Too many revisions specified: {' '.join(words)}")
    name = words[0] if words else "refs/stash@{0}"
    if not (named := _ENTRY.fullmatch(name)) or len(named[1] or "") > 6:  # A long number is a commit's id.
        if verb in ("drop", "pop"):
            raise RefusedError(f"{name!r} is not a stash reference")
        return stack.git.call("stash", verb, *options, *branch, f"{_translate(stack, name)}^0")
    if (entry := stack.at(named[1] or named[2] or "0")) is None:
        raise RefusedError(
            f"{name} is not a valid reference" if stack.entries() else "No stash entries found."
        )
    if verb == "drop":
        getopt.getopt(options, "q", ["quiet"])
    elif code := stack.git.call("stash", "apply" if verb == "pop" else verb, *options, *branch, entry.sha):
        print("The stash entry is kept in case you need it again.\n" * (verb == "pop"), end="")
        return code
    if verb in ("branch", "drop", "pop"):
        stack.remove(entry)
        if {"-q", "--quiet"}.isdisjoint(options):
            print(f"Dropped {f'refs/stash@{{{name}}}' if named[1] else name} ({entry.sha})")
    return 0


def browse(stack: Stack, *arguments: str) -> int:
    """Runs a command that reads the stash's log, in a scratch repository whose stash is the task's."""
    entries = stack.entries()[::-1]
    algorithm = stack.git.line("rev-parse", "--show-object-format")
    with tempfile.TemporaryDirectory() as scratch:
        made = {
            "HEAD": "ref: refs/heads/none\n",
            "config": f"[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = {algorithm}\n",
            "refs/stash" if entries else "refs/.none": f"{entries[-1].sha if entries else ''}\n",
            "logs/refs/stash": "".join(
                f"{older.sha} {it.sha} git stash <git@stash> {it.moment // _NANO} +0000\t{it.message}\n"
                for older, it in zip([*entries[:1], *entries], entries, strict=False)
            ),
        }
        for name, text in made.items():
            Path(scratch, name).parent.mkdir(parents=True, exist_ok=True)
            Path(scratch, name).write_bytes(os.fsencode(text))
        for name in ("objects", "shallow"):
            Path(scratch, name).symlink_to(stack.common / name)
        return stack.root.call(f"--git-dir={scratch}", *arguments)


def run_stash(stack: Stack, arguments: list[str]) -> int:
    verb = arguments[0] if arguments and not arguments[0].startswith("-") else None
    rest = arguments[1:] if verb else arguments
    if verb == "list":
        return browse(stack, "stash", *arguments)
    if verb == "show":
        return use(stack, verb, rest)
    if verb == "create":
        stack.git.become("stash", *arguments)
    # The members of a parallel group share a worktree. The lock ends with this process.
    fcntl.flock(os.open(stack.own, os.O_RDONLY), fcntl.LOCK_EX)
    if verb in ("apply", "branch", "drop", "pop"):
        return use(stack, verb, rest)
    if verb in (None, "push", "save"):
        push(stack, read_push(verb, rest))
    elif verb == "store":
        store(stack, rest)
    elif verb == "clear" and not rest:
        for entry in stack.entries():
            stack.remove(entry)
    else:
        raise RefusedError(f"`git stash {' '.join(arguments)}` is not available in a task's worktree")
    return 0


def run_other(stack: Stack, verb: str, arguments: list[str]) -> int:
    """Runs a command such as `git show stash@{1}`, in which the names mean the task's entries."""
    words = list(itertools.takewhile(lambda it: it != "--", arguments))
    taken = (stack.top / "stash").exists() or stack.git.ask("show-ref", "--heads", "--tags", "stash")

    def is_text(before: str, word: str) -> bool:
        return before in _BEFORE_TEXT or (word == "stash" and bool(taken or before in _BEFORE_A_NAME))

    pairs = itertools.pairwise([verb, *words])
    translated = [word if is_text(before, word) else _translate(stack, word) for before, word in pairs]
    walks = verb == "reflog" or not {"-g", "--walk-reflogs"}.isdisjoint(words)
    if walks and translated != words:
        return browse(stack, verb, *arguments)
    return stack.git.become(verb, *translated, *arguments[len(words) :])


def _translate(stack: Stack, word: str) -> str:
    """An entry that the task lacks becomes a name that git does not know either."""

    def commit(found: re.Match[str]) -> str:
        entry = stack.at(found[2] or "0")
        return found[1] + (entry.sha if entry else f"{stack.prefix}no-such-entry")

    return _REVISION.sub(commit, word)


def main(data_dir: str, program: str, *words: str) -> int:
    place = 0
    while place < len(words) and words[place].startswith("-"):
        place += 2 if words[place] in _GLOBAL_WITH_VALUE else 1
    git, (verb, *arguments) = Git((program, *words[:place])), words[place:] or ("",)
    helps = not {"-h", "--help"}.isdisjoint([*words[:place], *arguments[:1]]) or arguments[1:] == ["-h"]
    if helps or verb not in ("stash", *_TAKE_REVISIONS) or not (stack := find_stack(git, Path(data_dir))):
        Git((program,)).become(*words)
    try:
        return run_stash(stack, arguments) if verb == "stash" else run_other(stack, verb, arguments)
    except subprocess.CalledProcessError as error:  # Git has said why, except of unmerged files.
        sys.stderr.buffer.write(error.stdout)
    except (RefusedError, getopt.GetoptError, OSError) as error:
        print(error, file=sys.stderr)
    return 1


if __name__ == "__main__":
    # Python changes these three, and git would inherit two of them.
    for number in (signal.SIGINT, signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    sys.stdout.reconfigure(errors="surrogateescape")  # type: ignore[union-attr]
    sys.exit(main(*sys.argv[1:]))
