import pytest

from tests.support.mock_model import MockModel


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
        built.configure(agents={cli.name: settings})
        return built.start()

    return started
