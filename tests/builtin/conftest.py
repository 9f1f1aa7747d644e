import os

import pytest

from tests.support.builtin import Agent
from tests.support.mock_model import MockModel
from tests.support.repository import Repository


@pytest.fixture
def model():
    with MockModel() as server:
        yield server
    assert server.refusals == []


@pytest.fixture
def agent(tmp_path, model):
    env = {"HOME": str(tmp_path), "PATH": os.environ["PATH"], "LANG": "C.UTF-8", "GIT_CONFIG_NOSYSTEM": "1"}
    (tmp_path / "agent").mkdir()
    return Agent(tmp_path / "agent", Repository(tmp_path.resolve() / "repo", env), model, env)


@pytest.fixture
def files(agent):
    return agent.repository.path
