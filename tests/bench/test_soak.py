import shutil

import pytest

from tests.bench import unattended
from tests.bench.soak import Soak


@pytest.mark.skipif(not shutil.which("flock"), reason="needs util-linux")
@pytest.mark.parametrize("seed", range(2))
def test_random_workflows_actions_and_kills_leave_no_stuck_task_illegal_move_or_repeated_work(daemon, seed):
    assert Soak(daemon, seed).run(kills=5)


def test_a_scheduled_machine_runs_unattended_through_twenty_kills(daemon):
    assert unattended.run(daemon, seed=0, kills=20)
