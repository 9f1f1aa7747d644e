"""A few walks, and a sample of each sweep. `./build.sh soak` runs the rest."""

import random

import pytest

from tests.promises import sweeps
from tests.promises.walks import walk


@pytest.mark.parametrize("seed", range(4))
def test_a_random_walk_keeps_the_promises(tmp_path, seed):
    assert walk(tmp_path / "site", seed)


@pytest.mark.parametrize("scene", sweeps.SCENES)
def test_a_fault_in_an_operation_keeps_the_promises(tmp_path, scene):
    faults = sweeps.survey(tmp_path / "survey", scene)
    inside = [it for it in faults if it.moment in ("writing", "torn", "filling", "deleting")]
    between = [it for it in faults if it not in inside]
    rng = random.Random(scene)
    for fault in rng.sample(inside, min(2, len(inside))) + rng.sample(between, min(1, len(between))):
        sweeps.play(tmp_path / str(fault).replace(":", "-"), scene, fault)
