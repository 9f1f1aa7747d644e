"""Holds what a real daemon replies to the types that vincent/model/replies declares."""

import importlib
import json
import pkgutil
import shutil
from contextlib import closing
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints, is_typeddict

import pytest

from tests.store.sampling import do_a_bit_of_everything
from tests.support import builtin, claude
from tests.support.daemon import Daemon
from tests.support.forges import GitLab
from tests.support.github import GitHub
from tests.support.mock_model import MockModel
from tests.support.steps import agent, command, gate, lane, step
from tests.support.waiting import eventually
from vincent.model import replies
from vincent.model.replies import (
    actions,
    agents,
    automation,
    backup,
    checkpoints,
    daemon,
    doctor,
    events,
    gc,
    git,
    github,
    overview,
    preview,
    projects,
    proof,
    receipt,
    requests,
    review,
    tasks,
    transcripts,
    triggers,
    web,
    workflows,
)

OPEN_ENDED = (events.JournalRecord, daemon.ConfigReply, daemon.TuiSettings, daemon.BoardSettings)
# No route gives the first four, and the last takes a damaged database.
NEVER_MET = {
    workflows.DrawnWorkflow,
    backup.RestoreReply,
    doctor.NotRunning,
    doctor.Unresponsive,
    doctor.UnreconciledTask,
}


def faults(value, declared, met, at="$"):
    """Where `value` is not of the type `declared`. Each TypedDict that something fits is added to `met`."""
    origin, arguments = get_origin(declared), get_args(declared)
    if declared in (Any, object):
        return []
    if origin in (Union, UnionType):
        return min((faults(value, member, met, at) for member in arguments), key=len)
    if is_typeddict(declared) and type(value) is dict:
        keys = get_type_hints(declared)
        found = [f"{at} lacks {key}" for key in sorted(declared.__required_keys__ - value.keys())]
        for key, item in value.items():
            if key in keys:
                found += faults(item, keys[key], met, f"{at}.{key}")
            elif declared not in OPEN_ENDED:
                found.append(f"{at} has the undeclared key {key}")
        if not found:
            met.add(declared)
        return found
    if origin is list and type(value) is list:
        return [it for n, item in enumerate(value) for it in faults(item, arguments[0], met, f"{at}[{n}]")]
    if origin is dict and type(value) is dict:
        parts = (part for pair in value.items() for part in zip(pair, arguments, strict=True))
        return [it for part, wanted in parts for it in faults(part, wanted, met, f"{at}.*")]
    if origin is Literal:
        fits = value in arguments
    else:
        fits = type(value) is declared or (declared is float and type(value) is int)
    return [] if fits else [f"{at} is {value!r:.80}, not {declared}"]


@pytest.mark.parametrize(
    ("value", "fault"),
    [
        ({"number": 1, "url": "", "draft": False}, "$ lacks created"),
        ({"number": 1, "url": "", "draft": False, "created": True, "x": 1}, "$ has the undeclared key x"),
        ({"number": True, "url": "", "draft": False, "created": True}, "$.number is True, not <class 'int'>"),
    ],
)
def test_the_check_finds_each_kind_of_fault(value, fault):
    assert faults(value, github.PullReply, set()) == [fault]


class Checked:
    """Makes requests, and fails unless each reply is of the type that is given for it."""

    def __init__(self, site):
        self.site, self.met = site, set()

    def check(self, declared, value):
        assert faults(value, declared, self.met) == [], value
        return value

    def get(self, declared, path):
        return self.check(declared, self.site.get(path))

    def post(self, declared, path, /, **body):
        return self.check(declared, self.site.post(path, **body))

    def lines(self, declared, path, method="GET", body=None):
        response = self.site.request(method, path, body)
        assert response.status == 200, response.body
        return [self.check(declared, json.loads(line)) for line in response.body.splitlines()]

    def create(self, *steps, **keys):
        """Gives the task's detail once it is at rest."""
        task = self.post(actions.ActionReply, "/tasks", **self.site.draft(*steps, **keys))
        return self.wait(task["id"])

    def act(self, task, action, **body):
        return self.post(actions.ActionReply, f"/tasks/{task['id']}/{action}", **body)

    def wait(self, task_id, *states):
        return self.check(tasks.TaskDetail, self.site.wait(task_id, *states))


def test_every_reply_is_of_its_declared_type(site, tmp_path):
    api = Checked(site)
    with GitHub() as origin:
        origin.connect(site)
        site.configure(debug=True, delete_remote_branch_on_archive=True)
        do_a_bit_of_everything(site)
        _talk_to_an_agent(api)
        _use_the_built_in_agent(api)
        _act_on_tasks(api)
        _compete_and_stack(api)
        _prove(api)
        _wait_in_the_queue(api)
        _go_round(api)
        _fire_a_trigger(api)
        _use_github(api, origin)
        _read_every_task(api)
        _read_workflows(api)
        _browse_the_repository(api)
        _serve_the_page(api)
        _look_after_the_daemon(api)
    with GitLab() as forge, closing(Daemon(tmp_path / "other")) as other:
        _tend_a_pull_request(api, other, forge)
    assert _declared() - api.met == NEVER_MET


def _declared():
    """Every reply type, but for those that another extends."""
    names = (f"{replies.__name__}.{it.name}" for it in pkgutil.iter_modules(replies.__path__))
    found = {it for name in names for it in vars(importlib.import_module(name)).values() if is_typeddict(it)}
    return {
        it
        for it in found
        if not any(it.__annotations__.items() < other.__annotations__.items() for other in found)
    }


def _talk_to_an_agent(api):
    site = api.site
    blocks = [
        {"type": "thinking", "thinking": "Hm."},
        {"type": "text", "text": "Looking."},
        {"type": "tool_use", "id": "t1", "name": "Bash", "input": {"command": "ls"}},
        {"type": "tool_use", "id": "t2", "name": "Write", "input": {"file_path": "a", "content": "b"}},
    ]
    failure = {"type": "tool_result", "tool_use_id": "t1", "content": "no", "is_error": True}
    work = claude.say(
        claude.init(),
        {"type": "assistant", "message": {"content": blocks}},
        {"type": "user", "message": {"content": [failure]}},
        claude.question("Which?", "this", "that", several=True),
    )
    permission, end = claude.say(claude.request("Bash", command="rm x")), claude.say(claude.result(tokens=5))
    claude.install(
        site, claude.HEAR, "echo noise", work, claude.HEAR, permission, claude.HEAR, claude.HEAR, end
    )
    task = api.create(agent("ask", "Go", permission_mode="restricted"))
    api.post(tasks.StatusReply, f"/tasks/{task['id']}/steps/ask/status", message="asking")
    api.act(task, "answer", answers={"Which?": ["this", "that"]})
    site.until(task["id"], lambda it: "permission" in it.get("pending_input", {}))
    api.wait(task["id"], "awaiting_input")
    api.act(task, "answer", allow=False, message="Leave it.")
    api.wait(task["id"], "running")
    api.act(task, "steer", text="Hurry.")
    api.wait(task["id"], "done", "blocked")
    api.wait(site.create(agent("ask", "Go", input_timeout="1s")), "blocked")
    codex_error = claude.say({"type": "error", "message": "No."})
    site.configure(agents=site.config["agents"] | {"codex": {"command": ["/bin/sh", "-c", codex_error]}})
    api.create(agent("fail", "Go", agent="codex"))
    limit = claude.result(is_error=True, result="Claude AI usage limit reached")
    claude.install(site, claude.HEAR, claude.say(claude.init(), limit))
    site.until(site.create(agent("try", "Go")), lambda it: it["queued_reason"] == "usage_limit")
    site.configure(default_agent="fake")


def _use_the_built_in_agent(api):
    with MockModel() as model:
        plan = builtin.call("plan", items=[{"title": "Look", "status": "done"}])
        model.script = [{"status": 500, "headers": builtin.AT_ONCE}, builtin.turn(plan), builtin.finish()]
        api.site.configure(**builtin.settings(model.url, "chat", provider={"key_env": ""}))
        task = api.create(agent("work", "Go", agent="builtin"))
    for it in api.get(list[requests.RequestSummary], f"/tasks/{task['id']}/requests"):
        api.get(requests.RequestRecord, f"/tasks/{task['id']}/requests/{it['seq']}")
    api.site.configure(builtin={})


def _act_on_tasks(api):
    site = api.site
    task = api.create(
        agent("write", "one", check="rm README*; true"), gate(), command("say", "echo {{ task.title }}")
    )
    at = f"/tasks/{task['id']}"
    added = api.post(review.TriageReply, f"{at}/findings", title="Wrong", location={"path": "one"})
    api.post(review.TriageReply, f"{at}/findings/{added['finding_id']}/fix")
    api.wait(task["id"], "awaiting_gate")
    api.post(
        review.TriageReply,
        f"{at}/findings/{added['finding_id']}/resolve",
        resolution={"disposition": "fixed"},
    )
    api.act(task, "reject", comment="No.")
    api.act(task, "repair", prompt="mended")
    api.wait(task["id"], "blocked")
    api.act(task, "skip")
    api.wait(task["id"], "done")
    api.wait(api.act(task, "fork")["id"])
    api.post(actions.UndoReply, f"{at}/undo")
    api.check(actions.ActionReply, site.patch(at, max_task_cost_usd=1))
    unsaved = api.create(command("write", "echo work > unsaved"))
    api.act(unsaved, "archive", force=True)
    api.act(unsaved, "reopen")
    api.post(actions.TakenOver, f"/tasks/{unsaved['id']}/take_over")
    upload = api.check(tasks.UploadReply, site.request("POST", "/attachments?name=log", b"text").json)
    api.wait(api.act(unsaved, "revise", text="more", attachments=[upload["id"]])["id"], "done")
    api.act(unsaved, "merge", archive=True)
    site.until(unsaved["id"], lambda it: "tidied" in it)
    asked = api.post(actions.ActionReply, "/ask", question="why", project_id=site.project_id)
    api.wait(asked["id"], "archived")
    api.check(actions.Deleted, site.request("DELETE", f"/tasks/{asked['id']}").json)
    api.get(overview.InboxReply, "/inbox")
    api.get(overview.UsageReply, "/usage")
    site.configure(transcript_max_bytes="1KB")
    api.create(command("flood", "seq 1000"))
    site.configure(transcript_max_bytes="1MB")


def _compete_and_stack(api):
    stash = command("stash", "echo a > kept; git add kept; git stash -q; echo b > best")
    tries = [lane(name, stash) for name in ("a", "b")]
    api.wait(api.site.create(step("fan_out", "best", lanes=tries, merge={"strategy": "rank"})), "done")
    below = api.create(agent("write", "shared"), step("commit", "keep"))
    api.create(agent("write", "shared"), step("commit", "keep"))
    api.create(agent("write", "above"), step("commit", "keep"), after=[below["id"]], stack=True)


def _prove(api):
    task = api.create(command("write", "echo 1 > needed; echo 2 > spare", check="test -e needed"))
    api.act(task, "prove", hunks=True)
    api.wait(task["id"], "done")
    api.get(proof.ProofReply, f"/tasks/{task['id']}/proof")


def _go_round(api):
    measured = step(
        "loop", "lower", count=1, metric={"run": "echo 1", "goal": "min"}, steps=[command("try", "true")]
    )
    states = [
        measured | {"next": "tell"},
        step("notify", "tell", message="Hi", next="rest"),
        step("wait", "rest", poke=True, next="over"),
        step("end", "over"),
    ]
    task = api.create(gate(), step("machine", "tend", initial="lower", states=states))
    api.act(task, "poke", data=[1])
    api.act(task, "approve")
    api.wait(task["id"], "done")
    api.get(automation.MachineSnapshot, f"/tasks/{task['id']}/machine")


def _wait_in_the_queue(api):
    hold = "until [ -e ~/go ]; do sleep 0.02; done"
    task_id = api.site.create(command("write", "touch queued"), step("merge", "land", check=hold))
    eventually(lambda: api.get(overview.MergeQueueReply, "/projects/1/merge_queue")["entries"])
    (api.site.home / "go").touch()
    api.wait(task_id, "done")


def _use_github(api, origin):
    at = f"/projects/{api.site.project_id}/github"
    number = origin.add_issue(assignee={"login": "example"}, milestone={"title": "1.0"})
    api.get(github.GitHubProbe, at)
    api.get(list[github.ListedIssue], f"{at}/issues?workflow=adhoc")
    task = api.create(agent("write", "proposed"), github_issue=number)
    api.post(github.PullReply, f"/tasks/{task['id']}/github/pull/create")
    api.site.configure(github={"enabled": False})
    api.get(github.GitHubProbe, at)


def _tend_a_pull_request(api, site, forge):
    forge.connect(site)
    site.start().create(command("write", "touch new"), step("pull_request", "ship"))
    forge.comment(eventually(lambda: forge.pulls)[0], "stranger", "Hello")
    api.check(tasks.TaskDetail, site.until(1, lambda it: (it["pull_request"] or {}).get("other_comments")))


def _read_every_task(api):
    for row in api.get(list[tasks.TaskReply], "/tasks?archived=all&include_children=true"):
        at = f"/tasks/{row['id']}"
        api.get(tasks.TaskDetail, at)
        api.get(list[checkpoints.CheckpointReply], f"{at}/checkpoints")
        api.get(receipt.ReceiptReply, f"{at}/receipt")
        api.get(review.ReviewReply, f"{at}/findings")
        api.lines(events.JournalRecord, f"{at}/journal")
        api.check(preview.MergePreview | daemon.Refusal, api.site.request("GET", f"{at}/merge").json)
        for run in api.get(list[tasks.StepRunReply], f"{at}/steps"):
            if run["transcript_path"]:
                for form in ("normalized", "detailed"):
                    api.lines(
                        transcripts.TranscriptRecord, f"{at}/steps/{run['id']}/transcript?format={form}"
                    )
    for event in api.check(list[events.EventReply], api.site.history()):
        if event["type"] == "task.state_changed":
            api.check(events.StateChange, event["payload"])


def _read_workflows(api):
    site, scope = api.site, {"project_id": api.site.project_id}
    fields = [
        {"name": "size", "type": "enum", "values": ["s", "m"], "default": "s", "label": "Size"},
        {"name": "ticket", "pattern": "[0-9]*", "description": "Its number."},
    ]
    site.add_workflow("part", gate(instructions="Look."))
    site.add_workflow("broken", command("bad", "{{ nothing }}"))
    site.add_workflow(
        "varied",
        agent("write", "Go", check="true", if_="true", model="big"),
        step("loop", "each", for_each=["a", "b"], steps=[command("say", "echo {{ loop.item }}")]),
        step("fan_out", "lanes", lanes=[lane("one", step("commit", "keep"))]),
        step("include", "more", workflow="part"),
        fields=fields,
    )
    for entry in api.get(workflows.WorkflowList, f"/workflows?project_id={site.project_id}")["workflows"]:
        api.get(
            workflows.DefinedWorkflow,
            f"/workflows/definition?project_id={site.project_id}&name={entry['name']}",
        )
    api.post(workflows.ValidationReply, "/workflows/validate", yaml="name: x\nsteps: 3")
    api.post(workflows.ResolvedWorkflow, "/resolve", workflow="varied", title="T", **scope)
    api.post(workflows.ResolvedWorkflow, "/resolve", workflow="adhoc")
    api.post(workflows.RenderedWorkflow, "/workflows/render", workflow="varied", title="T", **scope)
    api.create(workflow="varied", paused=True)


def _browse_the_repository(api):
    at = f"/projects/{api.site.project_id}/git"
    api.site.repository.write({"kept": "main\n", "spare": "x\n"})
    api.get(git.WorktreeReply, f"{at}/worktree?patches")
    api.get(git.DiffReply, f"{at}/diff?path=kept")
    api.post(git.Discarded, f"{at}/discard", paths=["spare"])
    api.post(git.WorktreeReply, f"{at}/stage", paths=["kept"])
    api.post(git.Committed, f"{at}/commit", message="Keep main")
    api.get(git.RefsReply, f"{at}/refs")
    api.get(git.GraphReply, f"{at}/graph")
    api.get(git.CommitReply, f"{at}/commit/HEAD?patches")
    api.get(git.CompareReply, f"{at}/compare?base=HEAD~")
    api.get(git.SearchReply, f"{at}/search?q=main")
    api.get(git.TreeReply, f"{at}/tree")
    api.get(git.TextReply, f"{at}/text?path=kept")
    api.get(git.BlameReply, f"{at}/blame?path=kept")


def _fire_a_trigger(api):
    body = {"name": "chore", "every": "1h", "task": api.site.draft(gate(), paused=True)}
    api.post(triggers.WrittenTrigger, "/triggers", **body)
    api.post(triggers.Fired, "/triggers/1/fire")
    api.get(triggers.TriggerDetail, "/triggers/1")
    labelled = {"name": "issues", "issues": {"label": "agent"}, "enabled": False}
    api.post(triggers.WrittenTrigger, "/triggers", **body | labelled)
    api.get(list[triggers.TriggerReply], "/triggers")
    api.post(triggers.WrittenTrigger, "/triggers", **body | {"name": "broken", "command": "false"})
    for _ in range(3):
        api.site.request("POST", "/triggers/3/fire")
    api.get(overview.InboxReply, "/inbox")


def _serve_the_page(api):
    task = api.create(command("write", "echo word | tee viewed"))
    at = f"/tasks/{task['id']}"
    api.get(git.ChangeReply, f"{at}/change")
    api.get(transcripts.Matches, f"{at}/steps/{task['steps'][0]['id']}/search?q=word")
    api.get(overview.InboxReply, "/inbox?limit=5")
    api.post(web.LoginReply, "/web/login", code=api.post(web.CodeReply, "/web/codes")["code"])
    api.get(web.SessionList, "/web/sessions")
    api.check(web.Revoked, api.site.request("DELETE", "/web/sessions").json)
    api.get(web.EditedFile, "/config/file")
    api.get(list[web.Starter], "/workflows/starters")
    api.site.configure(notify={"command": ["false"]})
    api.post(web.NotifyTest, "/notify/test")


def _look_after_the_daemon(api):
    site = api.site
    site.configure(runners={"gone": {"type": "prefix", "command": ["no-such-program"]}})
    (site.data_dir / "worktrees/999").mkdir()
    (site.data_dir / "worktrees/999/work").touch()
    shutil.rmtree(site.data_dir / "worktrees/1")
    (site.config_dir / "config.yaml").chmod(0o644)
    api.get(daemon.HealthReply, "/health")
    api.get(daemon.InfoReply, "/info")
    api.get(daemon.ConfigReply, "/config")
    api.get(agents.AgentList, "/agents")
    api.get(list[projects.ProjectReply], "/projects")
    api.check(daemon.Refusal, site.request("POST", "/tasks/1/resume").json)
    api.post(backup.BackupReply, "/daemon/backup", dir=str(site.home))
    api.lines(
        backup.BackupLine, "/daemon/backup?progress", "POST", {"path": str(site.home / "second.tar.gz")}
    )
    api.get(doctor.DoctorReport, "/doctor")
    api.post(gc.SweepReply, "/maintenance/gc")
    api.post(doctor.FixReply, "/doctor/fix")
