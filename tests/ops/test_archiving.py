"""Archiving by age, retention, remote branches, and what goes with a project."""

import json
import time

import pytest

from tests.support.steps import command, gate
from tests.support.waiting import eventually
from vincent.model.units import timestamp
from vincent.ops.retention import Retention
from vincent.settings.config import Config
from vincent.store import tasks

LONG_AGO = "2001-01-01T00:00:00Z"
PUSH = "git push -q -u origin HEAD"
COMMIT = "git -c user.name=T -c user.email=t@example.com commit -q --allow-empty -m work"


@pytest.fixture
def remote_branches(site, tmp_path):
    site.repository.git("clone", "-q", "--bare", ".", str(tmp_path / "origin"))
    site.repository.git("remote", "add", "origin", str(tmp_path / "origin"))
    site.repository.git("fetch", "-q")
    site.configure(delete_remote_branch_on_archive=True)
    return lambda: site.repository.git("branch", "--format=%(refname:short)", cwd=tmp_path / "origin").split()


def test_older_than_archives_only_clean_old_finished_tasks(daemon, store, vincent):
    old, dirty, recent, blocked = (
        daemon.run(command("one", run)) for run in ("true", "touch unsaved", "true", "false")
    )
    with store.write() as tx:
        for task in (old, dirty, blocked):
            tasks.update(tx, task["id"], finished_at=LONG_AGO)

    code, printed, notes = vincent("task", "archive", "--older-than", "14d", "--json")

    outcome = {key: [it["id"] for it in listed] for key, listed in json.loads(printed).items()}
    assert (code, outcome) == (0, {"archived": [old["id"]], "kept": [dirty["id"]]})
    assert "uncommitted changes" in notes
    assert vincent("task", "archive", "--older-than", "14d", "--quiet") == (0, "", "")
    for misuse in ((), (recent["id"], "--older-than", "0"), ("--older-than", "0", "--force")):
        assert vincent("task", "archive", *misuse)[0] == 1
    assert [it["state"] for it in daemon.get("/tasks")] == ["blocked", "done", "done"]


def test_at_start_only_long_archived_tasks_lose_their_transcripts(site, paths, store, add_task):
    unarchived = add_task("done", finished_at=LONG_AGO)
    recent = add_task("archived", finished_at=LONG_AGO, archived_at=timestamp(time.time() - 89 * 86400))
    old = add_task("archived", archived_at=timestamp(time.time() - 91 * 86400))
    Retention(paths, store, lambda: Config(transcript_retention_days=0)).expire(time.time())
    assert (paths.transcripts / str(old)).exists()

    site.start()

    eventually(lambda: not (paths.transcripts / str(old)).exists())
    assert {int(it.name) for it in paths.transcripts.iterdir()} == {unarchived, recent}
    assert site.task(old)["state"] == "archived"


def test_a_remote_branch_goes_only_if_it_is_the_tasks_own_and_holds_no_work(daemon, remote_branches):
    def archived(name, run):
        return daemon.act(daemon.run(command("one", run), branch_name=name)["id"], "archive")

    assert archived("empty", PUSH)["branch"] == {
        "name": "empty",
        "result": "deleted",
        "remote": {"remote": "origin", "ref": "refs/heads/empty", "result": "deleted"},
    }
    assert archived("worked", f"{COMMIT}; {PUSH}")["branch"] == {"name": "worked", "result": "has_commits"}
    assert archived("follower", "git branch -u origin/main")["branch"]["remote"] == {"result": "no_upstream"}
    ahead = archived("ahead", f"{COMMIT}; {PUSH}; git reset -q HEAD~")
    assert (ahead["state"], ahead["branch"]["remote"]["result"]) == ("archived", "error")
    assert ahead["warnings"] == ["the branch ahead stays on origin: it has commits that main lacks"]
    daemon.configure(delete_remote_branch_on_archive=False)
    assert "remote" not in archived("unasked", PUSH)["branch"]
    assert remote_branches() == ["ahead", "main", "unasked", "worked"]


def test_removing_a_project_takes_empty_branches_and_transcripts_and_touches_no_remote(
    daemon, remote_branches
):
    daemon.configure(delete_empty_branch_on_archive=False)
    daemon.act(daemon.run(command("one", "true"), branch_name="archived")["id"], "archive")
    daemon.configure(delete_empty_branch_on_archive=True)
    daemon.run(command("one", PUSH), branch_name="pushed")
    daemon.run(command("one", COMMIT), branch_name="worked")
    waiting = daemon.run(command("one", "touch unsaved"), gate())
    daemon.create(command("one", "true"), after=[waiting["id"]])

    assert daemon.request("DELETE", f"/projects/{daemon.project_id}").status == 409
    assert daemon.request("DELETE", f"/projects/{daemon.project_id}?force").status == 204

    assert daemon.repository.branches() == ["main", "worked"]
    assert remote_branches() == ["main", "pushed"]
    assert (daemon.get("/tasks?archived=all"), daemon.get("/maintenance/orphans")["orphans"]) == ([], [])
