"""A daemon, its user, the model and the stand-in git, with a log of what was done to them."""

import itertools
import json
import re
from collections import Counter
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from functools import cached_property, partial
from pathlib import Path

from tests.promises import agents
from tests.promises.content import Objects
from tests.promises.edits import EDITS
from tests.promises.faults import ENDS_DAEMON, StandIn
from tests.promises.model import Model, Work
from tests.promises.remote import FORGES, Remote
from tests.promises.scripted_model import ScriptedModel
from tests.promises.user import User
from tests.support.daemon import Daemon, Response
from tests.support.repository import Repository
from tests.support.waiting import eventually

SETTLED = ("done", "aborted", "archived")
STRUCK = Counter()  # The faults that have struck in this process, by their effect.


class BrokenPromiseError(AssertionError):
    def __init__(self, replay, log, cause):
        self.cause = f"{type(cause).__name__}: {cause}".removeprefix("AssertionError: ")
        super().__init__("\n".join([self.cause, *(f"  {line}" for line in log), f"Replay: {replay}"]))


class _Daemon(Daemon):
    """A request fails at once while it is down, in place of waiting for the next one to start."""

    port = None

    def start(self):
        super().start()
        self.port = super().port
        return self


class World:
    def __init__(self, daemon, traits, log, forge=None, scripted_model=None):
        self.daemon, self.traits, self.log = daemon, traits, log
        self.user = User(daemon, traits)
        self.objects = Objects(self.user.git)
        self.remote = Remote(forge, daemon, self.user) if forge else None
        self._heard = None  # How things stood when the daemon had last polled the forge.
        self.first_content = self.objects.content("main")
        self.history = []  # The base's commits as (sha, edits), from each time that it was audited.
        self.judged = set(self.user.git("rev-list", "main").split())  # The user's own, or checked.
        (ledger := daemon.home / "ledger").touch()
        (daemon.home / "prompts").touch()
        self.model = Model(ledger)
        self.stand_in = StandIn(daemon)
        self.fault = None  # For the next request.
        self.tasks = {}
        self.blocks_seen = set()
        self.numbers = itertools.count(1)
        self.triggers = {}  # Their ids, by their rule for overlaps.
        daemon.script_agent(agents.COMMAND)
        if scripted_model:
            scripted_model.install(daemon)
        daemon.configure(max_parallel_tasks=1)  # So that git's calls come in the same order each time.
        self._project_id = daemon.start().project_id

    def edit(self, kind):
        edit = EDITS[kind](next(self.numbers))
        self.model.edits[edit.name] = edit
        return edit

    def prompt(self, kind, agent="plain"):
        """Has an agent make a new edit."""
        edit = self.edit(kind)
        self.model.agents[edit.name] = way = agents.AGENTS[agent] if isinstance(agent, str) else agent
        self.log.append(f"an agent that is to write {edit}: {agent if isinstance(agent, str) else 'special'}")
        if way.needs_branch:
            self.commit_on_branch(f"wip-{edit.name}")
        return way.prompt(edit)

    def title(self, work=None):
        """For a new task. The model knows it by this, since a fault may swallow the reply."""
        title = f"feat: task {next(self.numbers)}"
        self.model.planned[title] = work or Work()
        return title

    def create(self, *steps, below=None, **keys):
        stack = {"after": [below], "stack": True} if below else {}
        draft = self.daemon.draft(*steps, title=self.title(Work(below=below)), **stack, **keys)
        told = f"create {outline(steps)} {stack | keys}"
        return (self.send("/tasks", draft, told) or {}).get("id")

    @cached_property
    def other_project_id(self):
        """Its tasks do nothing but start lanes in the world's own project."""
        path = Repository(self.daemon.home / "other", self.user.env).path
        return self.daemon.post("/projects", path=str(path))["id"]

    def own_tasks(self, lanes=False):
        """Those that may land on the base, and with `lanes` those that are joined to one of them."""
        here = (it for it in self.tasks.values() if it["project_id"] == self._project_id)
        return [it for it in here if lanes or not it["parent_task_id"] or it.get("lands_alone")]

    def act(self, task_id, action, **body):
        shown = {key: value for key, value in body.items() if key not in ("prompt", "text")}
        return self.send(f"/tasks/{task_id}/{action}", body, f"{action} {task_id} {shown or ''}")

    def send(self, path, body, told):
        """Posts under the pending fault, and waits for rest. Gives the reply, or None unless it is a yes."""
        return self.happen(partial(self.daemon.request, "POST", path, body), told)

    def happen(self, event, told):
        """As `send`, for any event. One that is no request gives nothing."""
        self.log.append(told)
        fault, self.fault, response = self.fault, None, None
        if fault:
            meanwhile = {
                "cancel": self._cancel_running,
                "pause": self._pause_running,
                "commit": self.commit_on_base,
            }
            at_the_forge = self.remote.armed(fault, meanwhile) if self.remote else nullcontext()
            with self.stand_in.armed(fault, meanwhile), at_the_forge:
                try:
                    response = event()
                    self._await_rest()
                except Exception:
                    if not (self._struck and fault.effect in ENDS_DAEMON):
                        raise
            self.log.append(f"  fault {fault} struck: {self._struck}")
            STRUCK[fault.effect] += bool(self._struck)
            if self._struck and fault.effect in ENDS_DAEMON:
                self.daemon.start()
        else:
            response = event()
        response = response if isinstance(response, Response) else None
        if refused := response and response.status >= 300:
            self.log.append(f"  refused with {response.status}: {response.error['message']}")
            assert fault or response.status < 500, f"{told} gave {response.status}"
        self.settle()
        return response.json if response and not refused else None

    def settle(self):
        before, self.tasks = self.tasks, self._await_rest()
        self.model.observe(self.tasks)
        if self.remote:
            self._observe_merged_pulls()
        for task_id, task in self.tasks.items():
            if task != before.get(task_id):
                merged = " (merged)" if task["merged"] else ""
                block = f" {task['block_reason']}: {task['block_message']!r}" if task["block_reason"] else ""
                wait = f" for {task['waits_for']}" if "waits_for" in task else ""
                self.log.append(f"  task {task_id} is {task['state']}{merged}{block}{wait}")

    def worktree(self, task_id):
        """None if it has none, or if that is gone."""
        path = self.tasks[task_id]["worktree_path"]
        return Path(path) if path and Path(path).is_dir() else None

    def commit_on_base(self, edit=None, *options):
        edit = edit or self.edit("file")
        if self.remote:
            self.log.append(f"someone commits {edit} on the remote's main")
            self.judged.add(self.remote.push("main", edit))
        else:
            self.judged.add(self._commit(edit, *options))
        self.model.base.add(edit)

    def commit_locally(self, edit):
        """In a world with a remote. Only a pull request may take it there."""
        self.remote.users_tip = self._commit(edit)
        self.remote.private.add(edit)
        self.model.written.add(edit)

    def commit_on_branch(self, name):
        edit, elsewhere = self.edit("file"), self.daemon.home / name
        self.user.git("worktree", "add", "-q", "-b", name, str(elsewhere), "main")
        self.user.shell(f"{edit.shell}; git add --all; git commit -qn -m 'feat: unfinished'", elsewhere)
        self.user.git("worktree", "remove", "--force", str(elsewhere))
        self.model.written.add(edit)

    @property
    def _struck(self):
        return self.stand_in.struck or (self.remote and self.remote.struck)

    def _commit(self, edit, *options):
        self.log.append(f"the user commits {edit} {' '.join(options)}")
        with self.user.on_base():
            self.user.commit(edit, *options)
        return self.user.git("rev-parse", "main").strip()

    def _observe_merged_pulls(self):
        """What others have pushed to a pull request lands with it, and the user's own commits may."""
        remote, model = self.remote, self.model
        model.base |= {edit for pull, edit in remote.pushed_by_others if pull.state == "merged"}
        if any(it.state == "merged" for it in remote.forge.pulls):
            model.may_have_landed |= remote.private

    def _cancel_running(self):
        for task in self.daemon.get("/tasks?state=running"):
            if self.daemon.request("POST", f"/tasks/{task['id']}/cancel").status == 200:
                work = self.model.work[task["id"]]
                work.cancelled |= work.files_before_merge is None
                work.doubt(work.repairs)

    def _pause_running(self):
        for task in self.daemon.get("/tasks?state=running&include_children=true"):
            self.daemon.request("POST", f"/tasks/{task['id']}/pause", {"now": True})

    def _await_rest(self):
        """With a remote, no task is at rest until the daemon has polled its pull request to no effect."""
        while True:
            tasks = self._await_idle_tasks()
            if not self.remote or self._heard == (
                standing := (_progress(tasks.values()), self.remote.news())
            ):
                return tasks
            if self._is_polled_to_no_effect(tasks):
                self._heard = standing

    def _is_polled_to_no_effect(self, tasks):
        """A poll is over once the next has begun."""
        pulls = [it.get("pull_request") or {} for it in tasks.values() if not it["archived_at"]]
        due = {it["number"]: self.remote.reads(it["number"]) + 2 for it in pulls if it.get("state") == "open"}

        def has_gone_on():
            listed = self.daemon.get("/tasks?include_children=true&archived=all")
            return _progress(listed) != _progress(tasks.values())

        eventually(lambda: has_gone_on() or all(self.remote.reads(it) >= due[it] for it in due))
        return not has_gone_on()

    def _await_idle_tasks(self):
        news = "task.state_changed,step.finished,task.tidied,task.refreshed"
        with self.daemon.stream(f"/events?types={news}") as frames:
            while True:
                listed = self.daemon.get("/tasks?include_children=true&archived=all")
                if all(task["state"] != "running" for task in listed):
                    tasks = {task["id"]: self.daemon.task(task["id"]) for task in reversed(listed)}
                    unchanged = all(tasks[task["id"]]["state"] == task["state"] for task in listed)
                    if unchanged and not any(self._is_busy(task, tasks) for task in tasks.values()):
                        return tasks
                next(frames)

    def _is_busy(self, task, tasks):
        if task["state"] in SETTLED and task.get("archiving"):
            return True
        if task["queued_reason"] == "pull_request":
            passing = "an outage|its branch|any more CI|.* to allow the merge:|.* to say whether"
            return bool(re.match(passing, task["waits_for"]))
        if task["queued_reason"] == "waiting":
            needs_a_poke = task["waits_for"] == "a poke" and not task["admit_not_before"]
            return not (needs_a_poke or "exited with status" in task["waits_for"])
        if task["state"] == "queued":
            return all(tasks[it]["state"] in SETTLED for it in task.get("after", ()))
        if task["state"] == "awaiting_children":
            return all(it["state"] in SETTLED for it in tasks.values() if it["parent_task_id"] == task["id"])
        return not all(
            run["finished_at"]
            for run in (*task["steps"], *task["proof_steps"])
            if run["step_type"] != "manual"
        )


def outline(steps):
    """A workflow for the log, without its scripts."""
    named = re.sub(r"\{ \[ .*?2>&1; echo (e\d+)", r"\1", json.dumps(steps))
    return named.replace('"', "").replace(", max_retries: 0", "")


def _progress(tasks):
    return {
        it["id"]: (it["state"], it["updated_at"], (it["pull_request"] or {}).get("state")) for it in tasks
    }


@contextmanager
def opened(directory, traits, replay):
    """A world. Any failure in it is told with all that led there, and with the command that replays it."""
    daemon, log = _Daemon(directory), [f"a repository with {list(traits)}"]
    servers = ExitStack()
    try:
        forge = next((servers.enter_context(FORGES[it]()) for it in traits if it in FORGES), None)
        scripted_model = servers.enter_context(ScriptedModel()) if "builtin" in traits else None
        yield World(daemon, traits, log, forge, scripted_model)
        daemon.close()
    except Exception as error:
        raise BrokenPromiseError(f"./build.sh soak {replay}", log, error) from error
    finally:
        with servers, suppress(AssertionError):
            daemon.close()
