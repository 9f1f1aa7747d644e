"""The stand-in git leaves what a cut-off git leaves, and the oracles notice what they are there for."""

import json
import os
import shutil
import subprocess

import pytest

from tests.promises import oracles
from tests.promises.edits import FIRST_FILES, LARGE
from tests.promises.faults import Fault, StandIn
from tests.promises.world import BrokenPromiseError, opened
from tests.support.steps import command


@pytest.fixture
def world(tmp_path):
    with opened(tmp_path / "site", (), "") as made:
        yield made


@pytest.mark.parametrize(
    ("fault", "size", "locked"),
    [("1:writing:fail", None, True), ("1:torn:fail", 16384, True), ("1:filling:disk", 16384, False)],
)
def test_a_fault_inside_git_leaves_real_debris(site, fault, size, locked):
    site.repository.commit({".gitattributes": "*.big filter=hold\n", LARGE: FIRST_FILES[LARGE]})
    (large := site.repository.path / LARGE).unlink()
    stand_in = StandIn(site)
    # The test takes the daemon's place, as the parent of the call.
    site.data_dir.mkdir()
    (site.data_dir / "daemon.json").write_text(json.dumps({"pid": os.getpid()}))
    with stand_in.armed(Fault.parse(fault), {}):
        argv = [site.bin / "git", "checkout", "--", LARGE]
        done = subprocess.run(argv, cwd=large.parent, env=site.env, start_new_session=True)
    (site.data_dir / "daemon.json").unlink()
    assert done.returncode != 0
    assert (large.stat().st_size if large.exists() else None) == size
    assert (large.parent / ".git/index.lock").exists() == locked


def test_a_commit_that_nobody_reported_is_noticed(world):
    world.user.commit(world.edit("broken"))
    assert "should not have 1 line(s) of suspect/broken-1" in oracles.base_is_exact(world)
    assert "landed, and fails" in oracles.landings_pass_the_check(world)


def test_work_whose_last_copy_goes_is_noticed(world):
    task_id = world.create(command("write", (edit := world.edit("file")).shell))
    world.model.written.add(edit)
    assert not oracles.no_work_is_lost(world)
    shutil.rmtree(world.worktree(task_id))
    world.user.shell("git for-each-ref --format='delete %(refname)' refs/vincent | git update-ref --stdin")
    assert "is in no worktree, branch or checkpoint" in oracles.no_work_is_lost(world)


def test_a_failure_tells_its_moves_and_how_to_replay_them(tmp_path):
    def go_wrong():
        with opened(tmp_path / "site", (), "--walks 1 --seed 7") as world:
            world.commit_on_base()
            raise AssertionError("it broke")

    with pytest.raises(
        BrokenPromiseError, match=r"(?s)it broke.*the user commits e1.*soak --walks 1 --seed 7"
    ):
        go_wrong()
