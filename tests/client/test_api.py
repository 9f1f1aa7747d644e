import pytest

from vincent.client.api import Client, RefusedError
from vincent.settings.paths import Paths


def test_a_key_that_the_daemon_does_not_know_is_put_down_to_an_upgrade(daemon):
    client = Client(Paths(daemon.config_dir, daemon.data_dir), print)
    with pytest.raises(RefusedError, match="daemon is older than this vincent"):
        client.post("/tasks", daemon.draft(from_a_later_release=True))
    with pytest.raises(RefusedError, match="unknown key") as refusal:
        client.post("/tasks", daemon.draft(workflow_yaml="name: x\nmistyped: 1\n"))
    assert "older" not in str(refusal.value)
