"""Looking through a repository, and changing it by hand."""

import os
import shutil
import subprocess
from urllib.parse import urlencode

import pytest

from tests.support.repository import Repository
from tests.support.steps import command

ODD_NAMES = ["-rf", "a b", "*", ":(top)x", 'q"uo\\te', "new\nline", "é/ü.txt", "diff --git a"]


class Checkout:
    """The git routes of the project's checkout, or of a task's worktree."""

    def __init__(self, daemon, task=None):
        self.daemon, self.scope = daemon, {"task_id": task["id"]} if task else {}
        self.path = daemon.data_dir / f"worktrees/{task['id']}" if task else daemon.repository.path

    def read(self, route, /, **query):
        return self.daemon.request("GET", self._address(route, query))

    def get(self, route, /, **query):
        return self.daemon.get(self._address(route, query))

    def send(self, route, /, **body):
        return self.daemon.request("POST", self._address(route, {}), body)

    def post(self, route, /, **body):
        return self.daemon.post(self._address(route, {}), **body)

    def shell(self, script):
        env = self.daemon.env | {"PATH": f"{self.daemon.data_dir}/bin:{self.daemon.env['PATH']}"}
        return subprocess.check_output(["sh", "-ec", script], cwd=self.path, env=env, text=True)

    def state(self):
        """The index, and every file with its content."""
        found = (
            it
            for it in self.path.rglob("*")
            if it.is_file() and ".git" not in it.relative_to(self.path).parts
        )
        return self.shell("git ls-files --stage"), {it: it.read_bytes() for it in found}

    def changed(self):
        return [it["path"] for it in self.get("worktree")["files"]]

    def _address(self, route, query):
        return f"/projects/{self.daemon.project_id}/git/{route}?{urlencode(self.scope | query)}"


@pytest.fixture
def own(daemon):
    return Checkout(daemon)


def reason(response):
    assert response.status == 409, response.body
    return response.error["details"]["reason"]


def test_history_is_read_by_refs_pages_commits_and_words(daemon, own):
    repository, lines = daemon.repository, "".join(f"line {it}\n" for it in range(20))
    first = repository.git("rev-parse", "HEAD")
    second = repository.commit({"old": lines, "image": "\0"}, "Add the Needle\n\nAnd why.")
    own.shell("git mv old new; echo needle >>new; git remote add origin https://me:secret@forge.example/r")
    third = repository.commit({})
    repository.git("tag", "-am", "One", "v1", second)
    repository.git("branch", "topic/x", second)

    refs = own.get("refs")
    assert refs["head"] == {"sha": third, "branch": "main"}
    assert {it["name"]: it["sha"] for it in refs["refs"]} == {"main": third, "v1": second, "topic/x": second}
    assert refs["remotes"] == [{"name": "origin", "url": "https://forge.example/r"}]
    page = own.get("graph", limit=2)
    assert [it["sha"] for it in page["commits"]] == [third, second]
    assert page["has_more"]
    assert [it["sha"] for it in own.get("graph", skip=2, tips=",".join(page["tips"]))["commits"]] == [first]
    assert [it["sha"] for it in own.get("graph", path="image")["commits"]] == [second]

    commit = own.get("commit/topic%2Fx")
    assert commit["body"] == "And why."
    assert {it["path"]: it["binary"] for it in commit["files"]} == {"image": True, "old": False}
    assert own.get(f"commit/{first}")["files"][0]["status"] == "A"
    (renamed,) = own.get("compare", base="v1", head="main", patches=1)["files"]
    assert renamed["old_path"] == "old"
    assert renamed["patch"].endswith("+needle\n")
    whole = own.get("diff", base="v1", head="main", path="new", old_path="old", full_context=1)
    assert " line 0\n" in whole["patch"]
    assert own.get("text", rev="v1", path="old")["text"] == lines
    assert own.read("blob", rev="v1", path="image").body == b"\0"

    own.shell("echo unsaved >>new")
    assert [it["sha"] for it in own.get("blame", path="new")["lines"][-3:]] == [second, third, ""]
    assert own.get("blame", rev="main", path="new")["lines"][0]["filename"] == "old"
    assert own.read("blame", rev="main^{tree}", path="new").status == 404
    found = own.get("search", q="NEEDLE")
    assert [it["sha"] for it in found["commits"]] == [second]
    assert found["lines"] == [{"path": "new", "line": 21, "text": "needle"}]
    repository.git("switch", "-q", "--detach")
    detached = repository.commit({}, "Adrift")
    assert [it["sha"] for it in own.get("search", q="adrift")["commits"]] == [detached]
    for revision in ("nothing", "--output=made", "^main", "main..v1", "\0"):
        assert own.read("tree", rev=revision).status == 404
        assert own.read("graph", tips=revision).status == 404


def test_nothing_is_served_from_outside_under_git_ignored_or_through_a_link(daemon, own):
    (daemon.home / "file").write_text("SECRET\n")
    daemon.repository.commit({".gitignore": ".env\n", "folder/file": "plain\n"})
    own.shell(
        "echo SECRET | tee .env .git/file; rm -r folder; ln -s ~ folder; ln -s ~/file link; mkfifo pipe"
    )

    for path in (
        "../home/file",
        f"{daemon.home}/file",
        ".git/file",
        ".GIT/file",
        ".env",
        "folder/file",
        "pipe",
    ):
        for route in ("text", "blob", "blame"):
            assert own.read(route, path=path).status in (400, 404)
        assert b"SECRET" not in own.read("diff", path=path).body
    for path in ("../home/file", ".git/file", ".env"):
        assert reason(own.send("stage", paths=[path])) == "not_changed"
        assert reason(own.send("discard", paths=[path])) == "not_changed"
    assert own.get("text", path="link")["text"] == f"{daemon.home}/file"
    assert own.get("search", q="SECRET")["lines"] == []
    assert b"SECRET" not in own.read("worktree", patches=1).body
    assert [it["path"] for it in own.get("tree")["files"]] == [".gitignore", "README", "folder", "link"]
    assert own.get("tree", path="folder")["files"] == []
    assert reason(own.send("discard", paths=["folder/file"])) == "not_a_file"
    own.post("stage", paths=own.changed())
    assert own.shell("git ls-files").split() == [".gitignore", "README", "folder", "link"]
    assert (daemon.home / "file").read_text() == "SECRET\n"


def test_a_file_of_any_name_is_shown_staged_and_committed(daemon, own):
    daemon.repository.write({name: f"{name!r}\n" for name in ODD_NAMES})
    patches = {it["path"]: it["patch"] for it in own.get("worktree", patches=1)["files"]}
    assert patches == {name: f"@@ -0,0 +1 @@\n+{name!r}\n" for name in ODD_NAMES}
    assert reason(own.send("commit", message="Nothing")) == "nothing_staged"

    own.post("stage", paths=ODD_NAMES)
    assert [it["path"] for it in own.post("unstage", paths=["*"])["files"] if not it["staged"]] == ["*"]
    sha = own.post("commit", message="Add odd names")["sha"]
    assert own.changed() == ["*"]
    for name in set(ODD_NAMES) - {"*"}:
        assert own.get("text", rev=sha, path=name)["text"] == f"{name!r}\n"
        assert own.get("blame", path=name)["lines"][0]["filename"] == name

    (own.path / os.fsdecode(b"latin-\xe9")).touch()
    refused = daemon.request("POST", f"/projects/{daemon.project_id}/git/discard", {"paths": own.changed()})
    assert refused.error["details"]["reason"] == "odd_name"


def test_a_large_file_is_cut_and_says_so(daemon, own):
    daemon.repository.write({"large": f"{'x' * 999}\n" * 9000, "small": "x\n"})
    assert own.get("text", path="large")["truncated"]
    assert own.get("diff", path="large")["truncated"]
    assert reason(own.read("blob", path="large")) == "too_large"
    large, small = own.get("worktree", patches=1)["files"]
    assert "patch" not in large
    assert small["additions"] == 1


def test_a_repository_with_no_commit_is_read_and_gets_its_first(daemon, own):
    assert daemon.project_id
    own.shell("git update-ref -d HEAD; echo x >spare")
    assert own.get("refs")["head"] == {"sha": "", "branch": "main"}
    assert own.get("graph")["commits"] == []
    assert own.read("commit/HEAD").status == 404
    assert own.get("search", q="hello")["lines"][0]["path"] == "README"
    assert own.get("blame", path="README")["lines"][0]["sha"] == ""
    assert own.get("diff", path="README")["patch"].endswith("+hello\n")
    own.post("unstage", paths=["README"])
    own.shell(own.post("discard", paths=["spare"])["command"])
    own.post("stage", paths=["spare"])
    own.post("commit", message="Begin")
    assert own.shell("git ls-tree --name-only HEAD") == "spare\n"


EVERY_KIND_OF_CHANGE = """
echo more >>edited; rm deleted; git rm -q removed; echo new >'un tracked*'; echo new >added; git add added
echo one >twice; git add twice; echo two >twice
echo fleeting >gone; git add gone; rm gone
git rm -q --cached local; echo mine >local"""


@pytest.mark.parametrize("in_a_task", [False, True])
def test_the_command_that_a_discard_names_brings_everything_back(daemon, in_a_task):
    daemon.repository.commit(dict.fromkeys(("edited", "deleted", "removed", "twice", "local"), "first\n"))
    daemon.repository.commit({".gitignore": "local\n"})
    checkout = Checkout(daemon, daemon.run(command("work", "true")) if in_a_task else None)
    clean = checkout.state()
    checkout.shell(EVERY_KIND_OF_CHANGE)
    before = checkout.state()

    for paths in (["gone"], ["local"], ["twice"], checkout.changed()):
        way_back = checkout.post("discard", paths=paths)["command"]
        assert set(paths).isdisjoint(checkout.changed())
        assert len(paths) == 1 or checkout.state() == clean
        checkout.shell("git gc -q --prune=now" if len(paths) > 1 else "true")
        checkout.shell(way_back)
        assert checkout.state() == before


def test_a_worktree_is_changed_only_while_its_task_is_at_rest(daemon, latch):
    held = latch()
    task_id = daemon.create(command("work", f"echo a >kept; echo b >spare; {held.hold}", check="true"))
    held.reached()
    worktree = Checkout(daemon, {"id": task_id})
    assert worktree.changed() == ["kept", "spare"]
    for route in ("stage", "unstage", "discard"):
        assert worktree.send(route, paths=["kept"]).error["details"] == {"state": "running"}
    assert worktree.send("commit", message="Early").error["details"] == {"state": "running"}

    held.open()
    assert daemon.wait(task_id)["verification"] == "passed"
    (lock := daemon.repository.path / f".git/worktrees/{task_id}/index.lock").touch()
    assert "another git is at work" in worktree.send("discard", paths=["spare"]).error["message"]
    lock.unlink()
    way_back = worktree.post("discard", paths=["spare"])["command"]
    assert way_back.startswith(f"vincent task undo {task_id} ")
    assert daemon.task(task_id)["verification"] == "unverified"
    worktree.shell(way_back)
    worktree.post("stage", paths=["kept"])
    hook = daemon.repository.hook("pre-commit", "echo not today >&2; exit 1")
    assert "not today" in worktree.send("commit", message="Keep it").error["message"]
    hook.unlink()
    sha = worktree.post("commit", message="Keep it")["sha"]
    assert daemon.repository.git("rev-parse", daemon.task(task_id)["branch_name"]) == sha
    assert worktree.changed() == ["spare"]
    assert worktree.send("branch", name="other", switch=True).status == 400

    other = daemon.post("/projects", path=str(Repository(daemon.home / "other", daemon.env).path))
    assert daemon.request("GET", f"/projects/{other['id']}/git/refs?task_id={task_id}").status == 400
    shutil.rmtree(worktree.path)
    assert reason(worktree.read("refs")) == "worktree_missing"


def test_branches_are_made_switched_to_and_fetched(daemon, own):
    origin = Repository(daemon.home / "origin", daemon.env)
    tip = origin.commit({"README": "theirs\n"})
    assert own.send("fetch").status == 400
    daemon.repository.git("remote", "add", "origin", str(origin.path))
    assert {it["name"]: it["sha"] for it in own.post("fetch")["refs"]}["origin/main"] == tip

    assert own.post("branch", name="theirs", start_point="origin/main")["head"]["branch"] == "main"
    assert own.post("branch", name="theirs", switch=True)["head"] == {"sha": tip, "branch": "theirs"}
    assert own.send("branch", name="main").status == 409
    for name in ("-D", "a..b", "HEAD"):
        assert own.send("branch", name=name, switch=True).status == 400
    own.shell("echo unsaved >README")
    assert own.send("branch", name="main", switch=True).status == 409
    own.shell("git rev-parse main >.git/MERGE_HEAD")
    assert reason(own.send("discard", paths=["README"])) == "operation_unfinished"
    assert (own.path / "README").read_text() == "unsaved\n"


def test_a_discard_keeps_the_bytes_that_a_filter_would_drop(daemon):
    repository, git = daemon.repository, f"/projects/{daemon.project_id}/git"
    repository.git("config", "filter.strip.clean", "grep -v ^OUT")
    repository.commit({".gitattributes": "* text=auto\n*.nb filter=strip\n", "n.nb": "code\n"})
    files = {"n.nb": b"code\nmore\nOUT results\n", "dos file": b"one\r\ntwo\r\n"}
    for name, data in files.items():
        (repository.path / name).write_bytes(data)
    command = daemon.post(f"{git}/discard", paths=list(files))["command"]
    assert repository.git("status", "--porcelain") == ""
    repository.git("gc", "--quiet", "--prune=now")
    subprocess.run(command, shell=True, env=daemon.env, check=True)
    assert {name: (repository.path / name).read_bytes() for name in files} == files


def test_a_commit_takes_only_what_was_shown_and_a_switch_leaves_no_commit_behind(daemon):
    repository, git = daemon.repository, f"/projects/{daemon.project_id}/git"

    def refusal(route, **body):
        return daemon.request("POST", f"{git}/{route}", body).error["details"]["reason"]

    repository.write({"seen": "1\n", "unseen": "2\n"})
    shown = daemon.post(f"{git}/stage", paths=["seen"])
    guards = {"message": "Add", "expected_tree": shown["staged_tree"], "expected_branch": shown["branch"]}
    repository.git("switch", "--quiet", "--detach")
    assert refusal("commit", **guards) == "stale_branch"
    repository.git("add", "unseen")
    assert refusal("commit", **guards) == "stale_index"
    daemon.post(f"{git}/commit", message="Add")
    assert refusal("branch", name="main", switch=True) == "detached_commits"
    assert daemon.post(f"{git}/branch", name="kept", switch=True)["head"]["branch"] == "kept"
