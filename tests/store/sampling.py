"""Records what this release stores, for later ones to open: `python -m tests.store.sampling NAME`."""

import json
import re
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from tests.support.daemon import ROOT, Daemon
from tests.support.reviewing import answers, finding
from tests.support.steps import agent, command, gate, lane, step

SAMPLES = ROOT / "testdata/released"
_TOLD_OF_A_TASK = (
    "",
    "/checkpoints",
    "/receipt",
    "/findings",
    "/diff",
    "/journal",
    "/proof",
    "/change",
    "/machine",
)


def replies(daemon):
    """All that the API tells of the stored tasks, by path."""
    paths = []
    for task in daemon.get("/tasks?archived=all&include_children=true"):
        at = f"/tasks/{task['id']}"
        paths += [at + part for part in _TOLD_OF_A_TASK]
        runs = (run for run in daemon.task(task["id"])["steps"] if run["transcript_path"])
        paths += [f"{at}/steps/{run['id']}/transcript?format=normalized" for run in runs]
    return {path: _reply(daemon, path) for path in paths}


def _reply(daemon, path):
    response = daemon.request("GET", path)
    text = re.sub(r"/[\w./-]*/data/", "DATA/", response.body.decode())
    if "json" not in response.headers["Content-Type"]:
        return text
    return [json.loads(line) for line in text.splitlines()]


def do_a_bit_of_everything(daemon):
    daemon.script_agent('name=$(head -n 1); echo "wrote $name"; echo "in $name" >"$name"')
    daemon.script_agent(answers(finding("reviewed")), "critic")
    daemon.start()
    daemon.run(
        agent("write", "gated", check="test -e gated"), step("commit", "keep"), gate(), command("on", "ls")
    )
    merged = daemon.run(agent("write", "merged", check="true"), step("merge", "land"), title="Ünïcode ✓")
    daemon.act(merged["id"], "archive")
    daemon.run(step("loop", "again", count=2, steps=[command("fail", "echo no >&2; exit 3", max_retries=1)]))
    lanes = [lane(name, agent("write", name)) for name in ("left", "right")]
    daemon.wait(daemon.create(step("fan_out", "both", lanes=lanes)), "done")
    reviewers = [{"agent": "critic"}]
    daemon.run(
        agent("write", "reviewed"), step("commit", "keep"), step("review", "review", reviewers=reviewers)
    )
    daemon.run(command("later", "true"), paused=True, fields={"ticket": "OPS-7"}, max_task_cost_usd=2)


def _land_a_stack(daemon):
    below = daemon.run(agent("write", "below", check="true"))
    above = daemon.run(agent("write", "above"), after=[below["id"]], stack=True)
    daemon.repository.commit({"newer": ""})
    daemon.after(above, "merge")


def _revise_and_prove(daemon):
    upload = daemon.request("POST", "/attachments?name=crash.log", b"it crashed\n").json
    task = daemon.run(title="proved", run={"check": "grep -q in proved"}, attachments=[upload["id"]])
    daemon.after(daemon.after(task, "revise", text="revised"), "prove", hunks=True)


def _queue_and_sync(daemon):
    first, second = (daemon.run(agent("write", name, check="true")) for name in ("queued", "synced"))
    daemon.after(first, "merge")
    daemon.after(second, "sync", method="rebase")


def _mark_as_viewed(daemon):
    task = daemon.run(agent("write", "viewed"), step("commit", "keep"))
    at = f"/tasks/{task['id']}"
    [file] = daemon.get(f"{at}/change")["files"]
    daemon.request("POST", f"{at}/viewed", {"path": file["path"], "digest": file["digest"]})


def _automate(daemon):
    typed = command("try", """echo '{"n": 1}' | tee tried""", output=[{"name": "n", "type": "integer"}])
    states = [
        step(
            "loop", "lower", count=1, metric={"run": "ls | wc -l", "goal": "max"}, steps=[typed], next="rest"
        ),
        step("wait", "rest", poke=True, next="lower"),
    ]
    task_id = daemon.create(step("machine", "tend", initial="lower", states=states))
    daemon.act(task_id, "poke", message="again")
    daemon.until(task_id, lambda it: it["queued_reason"] and any(run["visit"] == 3 for run in it["steps"]))
    daemon.act(task_id, "pause")
    daemon.act(task_id, "poke", message="kept")
    task = {"project_id": daemon.project_id, "run": {"command": "true"}}
    daemon.post("/triggers", name="nightly", cron="0 3 * * *", enabled=False, task=task)


def _record(daemon, sample):
    do_a_bit_of_everything(daemon)
    _land_a_stack(daemon)
    _revise_and_prove(daemon)
    _queue_and_sync(daemon)
    _mark_as_viewed(daemon)
    _automate(daemon)
    sample.mkdir(parents=True)
    daemon.post("/daemon/backup", path=str(sample / "backup.tar.gz"))
    daemon.repository.git("bundle", "create", "--quiet", str(sample / "repository.bundle"), "--glob=refs/*")
    told = {"events": daemon.history(), **replies(daemon)}
    lines = (f"{json.dumps(path)}: {json.dumps(reply)}" for path, reply in told.items())
    (sample / "replies.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory(prefix="vincent-") as directory,
        closing(Daemon(Path(directory))) as site,
    ):
        _record(site, SAMPLES / sys.argv[1])
