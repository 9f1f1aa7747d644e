"""What the runner does for a caller that asks for nothing."""

import pytest

from vincent.git import command
from vincent.git.command import Git


@pytest.fixture
def git(site):
    return Git(site.repository.path, inherits=site.env)


def merged(repository, git, attributes, ours, theirs):
    """Merges two edits of one file. Gives git's exit code and the lines of the result."""
    repository.commit({"file": "a\nb\nc\nd\n", ".gitattributes": f"file {attributes}\n"})
    repository.git("checkout", "-q", "-b", "other")
    repository.commit({"file": theirs})
    repository.git("checkout", "-q", "main")
    repository.commit({"file": ours})
    done = git.attempt("merge-tree", "--write-tree", "main", "other")
    return done.exit_code, repository.git("cat-file", "blob", f"{done.text.split()[0]}:file").split("\n")


@pytest.mark.parametrize(
    "attributes", ["merge=ours", "merge=a=b", "merge=text", "conflict-marker-size=12", ""]
)
def test_a_merge_of_trees_is_an_ordinary_text_merge(site, git, attributes):
    for driver in ("ours", "a=b", "text"):
        site.repository.git("config", f"merge.{driver}.driver", "true")
    site.repository.git("config", "merge.default", "union")
    site.repository.git("config", "merge.conflictStyle", "diff3")

    code, lines = merged(site.repository, git, attributes, "ours\nb\nc\nd\n", "theirs\nb\nc\nlast\n")

    assert code == 1
    assert [it.split()[0] for it in lines] == "<<<<<<< ours ======= theirs >>>>>>> b c last".split()
    assert site.repository.git("status", "--porcelain") == ""


def test_a_binary_file_with_a_merge_driver_conflicts(site, git):
    site.repository.git("config", "merge.ours.driver", "true")

    code, lines = merged(site.repository, git, "merge=ours", "ours\0", "theirs\0")

    assert code == 1
    assert lines == ["ours\0"]


def test_a_union_in_the_repositorys_own_attributes_holds(site, git):
    site.repository.write({".git/info/attributes": "file merge=union"})

    code, lines = merged(site.repository, git, "", "ours\n", "theirs\n")

    assert code == 0
    assert lines == ["ours", "theirs"]


def test_without_hooks_runs_neither_a_file_nor_one_that_the_config_names(site, git):
    site.repository.hook("post-checkout", "touch ran")
    site.repository.git("config", "hook.mine.event", "post-checkout")
    site.repository.git("config", "hook.mine.command", "touch ran")

    git.without_hooks().run("checkout", "--detach")

    assert not (git.path / "ran").exists()


def test_a_lock_is_shared_while_it_is_held_and_then_forgotten(git):
    with git.exclusive("test"):
        held = id(command._locks[git.path, "test"])
        with git.without_hooks().exclusive("test"):
            assert id(command._locks[git.path, "test"]) == held

    assert (git.path, "test") not in command._locks
