"""What is read from git's files, or remembered, is what git itself would say."""

import os
import random
import time

import pytest

from vincent.git import branches, debris, snapshots, trees
from vincent.git.command import Git

NAMES = ["main", "a", "b/c", "é"]


@pytest.fixture
def git(site):
    return Git(site.repository.path, inherits=site.env)


def test_heads_and_tips_are_those_that_git_gives(site, git):
    site.repository.git("worktree", "add", "-q", "--detach", "../linked")
    rng, checkouts = random.Random(5), [git, git.at(git.path.with_name("linked"))]
    identity = ("-c", "user.name=Test", "-c", "user.email=test@example.com")
    for number in range(40):
        name, other = rng.sample(NAMES, 2)
        moves = [
            (*identity, "commit", "--allow-empty", "-m", str(number)),
            ("checkout", "-B", name),
            ("checkout", "--detach"),
            ("checkout", "--orphan", name),
            ("-c", "core.preferSymlinkRefs=true", "checkout", name),
            ("symbolic-ref", f"refs/heads/{name}", f"refs/heads/{other}"),
            ("update-ref", "--no-deref", "-d", f"refs/heads/{name}"),
            ("pack-refs", "--all"),
        ]
        (one := rng.choice(checkouts)).attempt(*rng.choice(moves))
        on = one.ask("symbolic-ref", "--quiet", "HEAD")
        assert branches.current(one) == (on and on.removeprefix("refs/heads/"))
        real = one.ask("symbolic-ref", "--quiet", f"refs/heads/{name}") or name
        assert branches.real_name(one, name) == real.removeprefix("refs/heads/")
        for ref in ("HEAD", f"refs/heads/{name}", f"refs/heads/b/../{other}"):
            assert branches.commit(one, ref) == one.ask("rev-parse", "--verify", "--quiet", ref), ref


def test_the_tree_of_a_branch_follows_the_branch(site, git):
    before = trees.of(git, "HEAD")
    site.repository.commit({"new": "new\n"})
    assert trees.of(git, "HEAD") == site.repository.git("rev-parse", "HEAD^{tree}") != before


def test_a_committed_file_is_read_whole_and_through_links(site, git):
    (git.path / "odd").write_bytes(odd := b"\xff a blob 1\r\n\n")
    (git.path / "link").symlink_to("odd")
    site.repository.commit({"empty": "", "folder/file": "x"})
    assert trees.file_in(git, "HEAD", "link") == odd
    assert trees.file_in(git, "HEAD", "empty") == b""
    assert trees.file_in(git, "HEAD", "folder") is None
    assert trees.file_in(git, "HEAD", "no blob 1") is None


def test_history_that_a_shallow_clone_gains_is_seen(site, git):
    first = site.repository.git("rev-parse", "HEAD")
    site.repository.git("tag", "first")
    last = site.repository.commit({"new": "new\n"})
    site.repository.git("clone", "-q", "--depth=1", f"file://{git.path}", "../clone")
    clone = git.at(git.path.with_name("clone"))
    clone.run("fetch", "--depth=1", "origin", "tag", "first")
    assert not branches.is_ancestor(clone, first, last)
    clone.run("fetch", "--unshallow")
    assert branches.is_ancestor(clone, first, last)


def test_a_file_that_is_hidden_after_a_snapshot_is_in_the_next(site, git):
    snapshots.tree(git)
    site.repository.git("update-index", "--assume-unchanged", "README")
    site.repository.write({"README": "edited\n"})
    assert site.repository.git("show", f"{snapshots.tree(git)}:README") == "edited"


@pytest.mark.skipif("sys.platform != 'linux'")
def test_a_landing_that_wrote_nothing_leaves_only_a_live_gits_lock(site, git):
    old, new = site.repository.git("rev-parse", "HEAD"), site.repository.commit({"new": "new\n"})
    site.repository.git("reset", "-q", "--hard", old)
    with (lock := git.path / ".git/index.lock").open("w"):
        debris.clear(git, old, new)
        assert lock.exists()
    lock.write_text("as `git commit` has it while its editor is open")
    debris.clear(git, old, new)
    assert lock.exists()
    lock.write_text("")
    debris.clear(git, old, new)
    assert not lock.exists()


def test_a_link_to_the_repository_may_end_in_crlf(site, git):
    site.repository.commit({"made.gen": "tracked\n"})
    site.repository.commit({".gitignore": "*.gen\n"})
    site.repository.git("worktree", "add", "-q", "../linked")
    linked = git.at(git.path.with_name("linked"))
    (linked.path / ".git").write_bytes((linked.path / ".git").read_bytes().replace(b"\n", b"\r\n"))
    assert snapshots.tree(linked) == trees.of(git, "HEAD")


def test_a_backdated_file_that_is_rewritten_in_the_second_of_its_staging_is_seen(site, git):
    path = git.path / "odd\n  ctime: 1:1\nname"
    for number in range(3):  # At most one of these straddles a second.
        for text in (f"bad{number}", f"new{number}"):
            path.write_text(text)
            os.utime(path, (10**9, 10**9))
            if text.startswith("bad"):
                site.repository.git("add", "--all")
                time.sleep(0.02)  # Some kernels move a ctime in ticks.
        assert site.repository.git("show", f"{snapshots.tree(git)}:{path.name}") == text
