"""Refs, the commit graph, single commits, and searching them."""

import itertools
import re
from collections.abc import Sequence
from typing import Literal

from vincent.git import branches, trees
from vincent.git.browsing import changes, reading
from vincent.git.browsing.reading import WORKTREE, shown
from vincent.git.command import Git
from vincent.model.errors import InvalidError
from vincent.model.replies.git import (
    CommitReply,
    CommitRow,
    CompareReply,
    Endpoint,
    FoundLine,
    GraphReply,
    Person,
    RefMark,
    RefRow,
    RefsReply,
    SearchReply,
)

_KINDS: dict[str, Literal["branch", "remote", "tag"]] = {
    "heads": "branch",
    "remotes": "remote",
    "tags": "tag",
}
_MOST_REFS, _MOST_TIPS, _MOST_FOUND, LARGEST_PAGE = 2000, 100, 50, 1000
_CREDENTIALS = re.compile(r"(?<=://)[^/]*@")


def refs(git: Git) -> RefsReply:
    rows, urls = _refs(git), git.settings("--get-regexp", r"^remote\..*\.url$")
    return {
        "head": {
            "sha": branches.commit(git, "HEAD") or "",
            "branch": trees.printable(branches.current(git) or ""),
        },
        "refs": rows[:_MOST_REFS],
        "remotes": [
            {
                "name": trees.printable(key[len("remote.") : -len(".url")]),
                "url": _CREDENTIALS.sub("", trees.printable(url)),
            }
            for key, url in urls.items()
        ],
        "truncated": len(rows) > _MOST_REFS,
    }


def graph(git: Git, tips: Sequence[str], path: str, skip: int, limit: int) -> GraphReply:
    """A page of the commits that lead to `tips`, or to HEAD and the newest refs. Children come first."""
    if len(tips) > _MOST_TIPS:
        raise InvalidError(f"tips: must be at most {_MOST_TIPS} revisions")
    rows = _refs(git)
    named = [it if re.fullmatch("[0-9a-f]{40,64}", it) else reading.commit(git, it) for it in tips]
    starts = named or _tips(git, rows)
    options = ("--date-order", "--parents", f"--skip={min(skip, 2**30)}", f"--max-count={limit + 1}")
    commits = _commits(git, rows, starts[:_MOST_TIPS], options, [reading.literal(path)] if path else [])
    return {
        "commits": commits[:limit],
        "tips": starts[:_MOST_TIPS],
        "has_more": len(commits) > limit,
        "skip": skip,
        "limit": limit,
        "truncated": len(starts) > _MOST_TIPS,
    }


def commit(git: Git, revision: str, *, patches: bool) -> CommitReply:
    sha = reading.commit(git, revision)
    layout = "--format=%P%x00%an%x00%ae%x00%aI%x00%cn%x00%ce%x00%cI%x00%s%x00%b"
    fields = shown(reading.capped(git, "log", "-1", layout, sha, "--")[0]).split("\0", 8) + [""] * 8
    parents = fields[0].split()
    base = parents[0] if parents else trees.empty(git)
    author, committer = (Person(name=fields[at], email=fields[at + 1], date=fields[at + 2]) for at in (1, 4))
    return {
        "sha": sha,
        "short": sha[:7],
        "parents": parents,
        "author": author,
        "committer": committer,
        "subject": fields[7],
        "body": fields[8].strip(),
        "refs": _marks(_refs(git)).get(sha, []),
        "is_merge": len(parents) > 1,
        "base": base,
        **changes.between(git, base, sha, patches=patches),
    }


def compare(git: Git, base: str, head: str, *, patches: bool) -> CompareReply:
    older, newer = _endpoint(git, base), _endpoint(git, head)
    return {"base": older, "head": newer, **changes.between(git, older["sha"], newer["sha"], patches=patches)}


def search(git: Git, words: str, revision: str) -> SearchReply:
    """The refs, the commits, and the lines at `revision` that hold the words, in any case."""
    if not words.strip() or len(words) > 1024 or {"\0", "\n"} & set(words):
        raise InvalidError("q: must be one line of at most 1024 characters")
    rows = _refs(git)
    named = [it for it in rows if words.lower() in it["name"].lower()]
    options = ("--regexp-ignore-case", "--fixed-strings", f"--grep={words}", f"--max-count={_MOST_FOUND + 1}")
    commits = _commits(git, rows, _tips(git, rows), options)
    if re.fullmatch("[0-9a-f]{4,64}", words) and (sha := branches.commit(git, words)):
        commits = _commits(git, rows, [sha], ["-1"]) + [it for it in commits if it["sha"] != sha]
    lines = _lines_with(git, words, revision)
    return {
        "refs": named[:_MOST_FOUND],
        "commits": commits[:_MOST_FOUND],
        "lines": lines[: 4 * _MOST_FOUND],
        "truncated": max(len(named), len(commits), len(lines) / 4) > _MOST_FOUND,
    }


def _lines_with(git: Git, words: str, revision: str) -> list[FoundLine]:
    options = "-zniFI --no-column --no-color --no-textconv --no-recurse-submodules --max-count=20".split()
    where, prefix = ("--untracked", "") if revision == WORKTREE else (revision, f"{revision}:")
    output, _ = reading.capped(git, "grep", *options, "-e", words, where, "--", allowed=1)
    found = itertools.islice(re.finditer(rb"([^\0]+)\0(\d+)\0(.*)\n", output), 4 * _MOST_FOUND + 1)
    return [
        {"path": shown(it[1]).removeprefix(prefix), "line": int(it[2]), "text": shown(it[3][:400])}
        for it in found
    ]


def _refs(git: Git) -> list[RefRow]:
    """Branches and the tags of commits, the newest first."""
    layout = "--format=%(refname) %(objecttype)%(*objecttype) %(objectname) %(*objectname) %(symref) "
    layout += "%(if)%(worktreepath)%(then)+%(end) %(HEAD)"
    listing = git.lines("for-each-ref", "--sort=-creatordate", layout, *(f"refs/{it}" for it in _KINDS))
    rows: list[RefRow] = []
    for line in map(trees.printable, listing):
        full, kinds, sha, tagged, points_to, held, head = line.split(" ", 6)
        _, folder, name = full.split("/", 2)
        if kinds.endswith("commit") and not points_to:
            rows.append(
                {
                    "name": name,
                    "full": full,
                    "kind": _KINDS[folder],
                    "sha": tagged or sha,
                    "head": head == "*",
                    "checked_out": bool(held),
                }
            )
    return rows


def _tips(git: Git, rows: Sequence[RefRow]) -> list[str]:
    """HEAD, which may be detached, and what the refs point to."""
    return list(dict.fromkeys(filter(None, [branches.commit(git, "HEAD"), *(it["sha"] for it in rows)])))


def _marks(rows: Sequence[RefRow]) -> dict[str, list[RefMark]]:
    marks: dict[str, list[RefMark]] = {}
    for it in sorted(rows, key=lambda it: (not it["head"], it["kind"])):
        marks.setdefault(it["sha"], []).append({"name": it["name"], "kind": it["kind"], "head": it["head"]})
    return marks


def _commits(
    git: Git, rows: Sequence[RefRow], tips: Sequence[str], options: Sequence[str], paths: Sequence[str] = ()
) -> list[CommitRow]:
    if not tips:
        return []
    layout, starts = "--format=%H%x00%P%x00%an%x00%aI%x00%ar%x00%s", "\n".join([*tips, ""]).encode()
    listing, _ = reading.capped(git, "log", layout, *options, "--stdin", "--", *paths, stdin=starts)
    marks, fields = _marks(rows), (it.split("\0", 5) for it in shown(listing).split("\n")[:-1])
    return [
        {
            "sha": sha,
            "short": sha[:7],
            "parents": parents.split(),
            "author": author,
            "date": date,
            "when": when,
            "subject": subject[:500],
            "is_merge": " " in parents,
            "refs": marks.get(sha, []),
        }
        for sha, parents, author, date, when, subject in fields
    ]


def _endpoint(git: Git, revision: str) -> Endpoint:
    if (sha := reading.tree_or_worktree(git, revision)) == WORKTREE:
        return {"rev": revision, "sha": sha, "short": sha, "subject": "The files as they are now"}
    subject = git.ask("log", "-1", "--format=%s", f"{sha}^{{commit}}", "--") or ""
    return {"rev": revision, "sha": sha, "short": sha[:7], "subject": trees.printable(subject)}
