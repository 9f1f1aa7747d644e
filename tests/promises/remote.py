"""A forge with the base on it, the colleagues who act there, and faults in its replies."""

import re
import shlex
import subprocess
from contextlib import contextmanager

from tests.promises.content import Objects
from tests.promises.faults import AT_THE_FORGE, SURVEY, Fault
from tests.support.forges import GitHub, GitLab
from tests.support.forges.wire import Reply

FORGES = {"github": GitHub, "gitlab": GitLab}
_READ = re.compile(r"/(?:pulls|merge_requests)/(\d+)$")


class Remote:
    """In a world that has one, the base is its main, and the user's own main only follows that."""

    def __init__(self, forge, daemon, user):
        self.forge, self._daemon, self._user = forge, daemon, user
        self.path = forge.connect(daemon, poll_interval="50ms")
        self.objects = Objects(self.git)
        self.git("config", "core.logAllRefUpdates", "always")
        self._clone = daemon.home / "colleague"
        user.git("clone", "-qs", str(self.path), str(self._clone))
        self.ci_is_slow = False
        forge.ci = lambda *_: {"test": ("pending" if self.ci_is_slow else "success", "")}
        forge.open_twin = lambda *_: None  # So that a second request opens a second one, for all to see.
        self._perform, forge.perform = forge.perform, self._perform_under_fault
        self._fault = self._meanwhile = self.struck = None
        self._requests = 0

        self.private = set()  # Edits that the user has committed, and not pushed.
        self.users_tip = user.git("rev-parse", "main").strip()  # Where the user last left their main.
        self.asked = []  # A task's id for each time that it was told to open a pull request.
        self.comments = []  # As (pull, id, author, edit).
        self.pushed_by_others = []  # As (pull, edit).
        self.merged_by_people = set()
        self.branches, self.moves_seen = set(), set()

    def git(self, *arguments, stdin=""):
        return self._user.git(*arguments, cwd=self.path, stdin=stdin)

    def has(self, tip, commit):
        asked = ["git", "merge-base", "--is-ancestor", commit, tip]
        return not subprocess.run(asked, cwd=self.path, env=self._user.env, capture_output=True).returncode

    def push(self, branch, edit):
        """A colleague's commit, which is made again if it loses a race. Gives its sha."""
        name = shlex.quote(branch)
        script = (
            f"for _ in 1 2 3 4 5; do git fetch -q origin {name}; git checkout -qf --detach FETCH_HEAD; "
            f"{edit.shell}; git add --all; git commit -qm 'feat: {edit.name}'; "
            f"git push -q origin HEAD:{name} && exec git rev-parse HEAD; done; exit 1"
        )
        with self.forge.lock:
            return self._user.shell(script, self._clone).strip()

    def pull_of(self, task):
        """The task's pull request, if it is open."""
        with self.forge.lock:
            self.forge.notice_pushes()
        pulls = (it for it in self.forge.pulls if it.number == (task["pull_request"] or {}).get("number"))
        return next((it for it in pulls if it.state == "open"), None)

    def reads(self, number):
        """How often the daemon has asked about a pull request."""
        found = (_READ.search(path) for method, path, _ in list(self.forge.requests) if method == "GET")
        return sum(int(it[1]) == number for it in found if it)

    def news(self):
        """It differs once there is something for the daemon to hear."""
        pulls = [(it.state, len(it.comments), len(it.reviews)) for it in self.forge.pulls]
        return self.forge.upstream.git.branches(), pulls, [it.state for it in self.forge.jobs]

    @contextmanager
    def armed(self, fault, meanwhile):
        self._fault, self._meanwhile, self._requests, self.struck = fault, meanwhile, 0, None
        try:
            yield
        finally:
            with self.forge.lock:
                self._fault = None

    def possible_faults(self):
        """Every fault that can strike the requests that SURVEY saw."""
        calls = range(1, self._requests + 1)
        return [Fault(call, "request", effect) for call in calls for effect in AT_THE_FORGE["request"]]

    def _perform_under_fault(self, request):
        fault = self._fault
        self._requests += fault is not None
        if fault in (None, SURVEY) or (fault.moment, fault.call) != ("request", self._requests):
            return self._perform(request)
        self.struck = f"{request.method} {request.path}"
        if fault.effect == "commit":
            self._meanwhile["commit"]()
            return self._perform(request)
        try:
            if fault.effect != "fail":
                self._perform(request)
        finally:
            if fault.effect == "kill":
                self._daemon.kill()
        return Reply(502, {"message": "Bad gateway"})
