"""ntfy and the webhook, against a server of the test's own."""

import json

from tests.support import notifications
from tests.support.steps import command, gate, step

receiver = notifications.receiver


def test_ntfy_is_told_what_is_needed_with_a_link_and_no_token(site, receiver):
    ntfy = {"url": f"{receiver.url}/under/topic", "token_env": "NTFY_TOKEN"}
    site.configure(notify={"on": ["awaiting_gate"], "ntfy": ntfy}, web={"url": "https://desk.example"})

    site.start(NTFY_TOKEN="tk_secret").run(gate(instructions="Read it."), title="Café")

    heard = receiver.next()
    assert heard.path == "/under/"
    assert heard.authorization == "Bearer tk_secret"
    assert heard.body == {
        "topic": "topic",
        "title": "Task 1 waits for your approval: Café",
        "message": "Read it.",
        "priority": 4,
        "click": "https://desk.example/#/tasks/1",
    }


def test_no_step_or_hook_sees_the_token_of_ntfy(site, receiver):
    ntfy = {"url": f"{receiver.url}/topic", "token_env": "NTFY_TOKEN"}
    site.configure(notify={"ntfy": ntfy}, environment={"forge_tokens": True})
    note = 'echo "${0##*/} $NTFY_TOKEN" >>~/seen'
    for hook in ("post-checkout", "pre-commit", "reference-transaction"):
        site.repository.hook(hook, note)

    task = site.start(NTFY_TOKEN="tk_secret").run(
        command("work", f"{note}; touch new"), step("merge", "land")
    )
    site.post(f"/projects/{site.project_id}/git/branch", name="other", switch=True)
    site.act(task["id"], "archive", delete_branch=True)

    assert task["merged"]
    assert "pre-commit" in (site.home / "seen").read_text()
    assert "tk_secret" not in (site.home / "seen").read_text()


def test_a_webhook_is_retried_in_order_and_holds_up_no_task(daemon, receiver):
    daemon.configure(notify={"on": ["done", "blocked"], "webhook": {"url": f"{receiver.url}/hook?key=k"}})
    receiver.statuses += [503, 200, 404]
    receiver.answering.clear()
    states = [daemon.run(command("work", it))["state"] for it in ("true", "false", "true")]
    assert states == ["done", "blocked", "done"]

    receiver.answering.set()

    heard = [receiver.next() for _ in range(4)]
    assert [it.body["task"]["id"] for it in heard] == [1, 1, 2, 3]
    assert heard[0].path == "/hook?key=k"
    assert heard[0].authorization is None
    assert heard[0].body["message"] == "It changed nothing."
    assert daemon.token not in json.dumps(heard[0].body)
    log = (daemon.data_dir / "logs/daemon.log").read_text()
    assert "notify.webhook for task 2 got HTTP 404" in log
    assert "key=k" not in log


def test_notify_test_tries_each_channel_once(daemon, receiver):
    assert "no notification is set up" in daemon.cli("notify", "test").stderr
    ntfy = {"url": f"{receiver.url}/topic", "token_env": "UNSET"}
    daemon.configure(notify={"command": ["true"], "ntfy": ntfy, "webhook": {"url": receiver.url}})

    tried = daemon.cli("notify", "test")

    assert tried.returncode == 1
    assert "command: sent\nntfy: has no token" in tried.stdout
    assert "webhook: sent\nNo task will notify you" in tried.stdout
    assert receiver.next().body["test"]
    daemon.configure(notify={"on": ["done"], "webhook": {"url": receiver.url}})
    assert daemon.cli("notify", "test").returncode == 0
