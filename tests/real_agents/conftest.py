import pytest

from tests.support.mock_model import MockModel
from vincent.agents import roster
from vincent.settings.config import Config


@pytest.fixture
def model():
    with MockModel() as server:
        yield server


@pytest.fixture
def start(built, model):
    """Starts dist/vincent with one real CLI as its only agent, and gives the model its script."""

    def started(cli, *script, **variables):
        model.script = list(script)
        settings = cli.settings(built.home, model.url)
        settings["env"] |= variables
        # The daemon probes every agent that it finds, and must find none of the developer's own.
        absent = {name: {"path": str(built.home / "absent")} for name in roster.names(Config())}
        built.configure(agents=absent | {cli.name: settings})
        return built.start()

    return started
