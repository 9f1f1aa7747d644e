"""Steps under real bubblewrap, against files and servers that each test makes."""

import fcntl
import json
import shutil
import socket
from pathlib import Path

import pytest

from tests.support.editable import Environment, project
from tests.support.repository import Repository
from tests.support.reviewing import answers
from tests.support.steps import agent, command, gate, lane, rows, step
from tests.support.waiting import eventually

pytestmark = pytest.mark.runners


@pytest.fixture
def daemon(site, tmp_path):
    (tmp_path / "cache").mkdir()
    runners = {
        "jail": {"type": "sandbox", "network": False, "writable": [str(tmp_path / "cache")]},
        "online": {"type": "sandbox"},
        "plain": {"type": "prefix", "command": ["env"]},
    }
    site.configure(runners=runners)
    return site.start()


@pytest.fixture
def witness(daemon, tmp_path):
    """Shell that leaves `escaped` if it runs outside the sandbox, and a word in `ran` wherever it runs."""

    class Witness:
        escaped, ran = daemon.home / "escaped", tmp_path / "cache/ran"

        def of(self, word):
            return f"echo {word} >>{self.ran}; touch {self.escaped} 2>/dev/null; true"

        def check(self, *words):
            assert (set(self.ran.read_text().split()), self.escaped.exists()) == (set(words), False)

    return Witness()


@pytest.fixture
def submodule(daemon, tmp_path):
    library = Repository(tmp_path / "library", daemon.env)
    daemon.repository.git("-c", "protocol.file.allow=always", "submodule", "add", str(library.path), "lib")
    daemon.repository.commit({})


def track_hooks(repository, *names):
    repository.write({f"hooks/{name}": "#!/bin/sh\n" for name in names})
    for name in names:
        (repository.path / "hooks" / name).chmod(0o755)
    repository.commit({})
    repository.git("config", "core.hooksPath", "hooks")


def rewrite_hooks(witness):
    return f"for hook in hooks/*; do echo '{witness.of('${0##*/}')}' >>$hook; done"


def test_a_step_edits_its_worktree_and_reports_its_status_with_no_network(daemon, tmp_path):
    script = f"echo new >README; touch /tmp/own {tmp_path}/cache/kept; git status -s; vincent status halfway"
    task = daemon.run(command("work", script), step("commit", "save"), runner="jail")
    assert rows(task, "runner", "status_message")[0] == ("work", "succeeded", "jail", "halfway")
    assert daemon.repository.git("show", f"{task['branch_name']}:README") == "new"
    assert (tmp_path / "cache/kept").exists()
    assert "jail (sandbox)" in daemon.cli("task", "show", task["id"]).stdout


def test_a_step_reaches_nothing_of_the_user_s_even_under_a_writable_directory(daemon, tmp_path):
    daemon.configure(runners={"jail": {"type": "sandbox", "writable": [str(tmp_path)]}})
    other, repository = daemon.run(command("work", "true")), daemon.repository.path
    (daemon.home / ".ssh").mkdir()
    (daemon.home / ".ssh/key").write_text("secret")
    tries = {
        "writable": f"touch {tmp_path}/allowed",
        "checkout": f"echo x >>{repository}/README",
        "hooks": f"touch {repository}/.git/hooks/pre-commit",
        "config": "git config user.name Other",
        "link": "echo x >>.git || rm .git || mv .git moved",
        "commit": "git -c user.name=A -c user.email=a@b commit --allow-empty -m x",
        "worktree": f"mkdir -p {other['worktree_path']} && touch {other['worktree_path']}/x",
        "token": f"cat {daemon.data_dir}/token",
        "keys": "cat ~/.ssh/key",
        "api": "vincent task ls",
        "status": f"VINCENT_TASK_ID={other['id']} vincent status x 2>&1 | grep -v 'may only'",
    }
    script = "\n".join(f"if ({how}) >/dev/null 2>&1; then echo {what}; fi" for what, how in tries.items())
    task = daemon.run(command("work", script), runner="jail")
    assert rows(task, "result_summary") == [("work", "succeeded", "writable")]


@pytest.mark.parametrize(("runner", "state"), [("jail", "blocked"), ("online", "done")])
def test_only_a_sandbox_with_a_network_reaches_a_server_on_loopback(daemon, runner, state):
    with socket.create_server(("127.0.0.1", 0)) as server:
        script = f'python3 -c "import socket; socket.create_connection({server.getsockname()})"'
        task = daemon.run(command("work", script), runner=runner)
    assert task["state"] == state
    assert ("ConnectionRefusedError" in task["steps"][0]["result_summary"]) == (runner == "jail")


def test_a_rewritten_hook_never_runs_outside_from_commit_to_landing_and_archive(daemon, witness):
    track_hooks(daemon.repository, "pre-commit", "post-merge", "reference-transaction")
    daemon.repository.commit({".vincent/project.yaml": f"teardown: {witness.of('teardown')}"})
    task = daemon.run(
        command("work", rewrite_hooks(witness), runner="jail"),
        step("commit", "save"),
        command("later", witness.of("later")),
        gate(),
        step("merge", "land", method="ff_only", check=witness.of("check")),
    )
    assert daemon.after(task, "approve")["merged"]
    daemon.act(task["id"], "archive")
    witness.check("pre-commit", "reference-transaction", "later", "check", "teardown")


def test_a_hook_cannot_move_the_base(daemon):
    track_hooks(daemon.repository, "post-commit")
    before = daemon.repository.git("rev-parse", "main")
    script = "echo 'git update-ref refs/heads/main HEAD || touch refused' >>hooks/post-commit"
    task = daemon.run(command("work", script), step("commit", "save"), runner="jail")
    assert Path(task["worktree_path"], "refused").exists()
    assert daemon.repository.git("rev-parse", "main") == before


def test_the_sandbox_follows_files_from_a_lane_to_its_parent_and_to_a_stacked_task(daemon, witness):
    track_hooks(daemon.repository, "post-merge", "post-checkout")
    lanes = [lane("a", command("work", rewrite_hooks(witness), runner="jail"))]
    parent = daemon.run(step("fan_out", "split", lanes=lanes))
    stacked = daemon.run(
        command("next", f"test -e README && {{ {witness.of('next')}; }}"), after=[parent["id"]], stack=True
    )
    assert [(it["state"], it["confined_by"]) for it in (parent, stacked)] == [("done", "jail")] * 2
    witness.check("post-merge", "next")


def test_a_parallel_sibling_a_reviewer_and_a_fork_stay_inside_and_undo_works(daemon, witness):
    daemon.script_agent(f"{witness.of('reviewer')}; git show HEAD:made >/dev/null && {answers()}")
    members = [command("beside", witness.of("beside")), command("work", "touch made", runner="jail")]
    task = daemon.run(
        step("parallel", "both", steps=members),
        step("review", "review"),
        command("last", f"touch late; {witness.of('$VINCENT_TASK_ID')}", verify=True),
    )
    assert task["state"] == "done", task["block_message"]
    last = max(it["id"] for it in task["steps"])
    assert daemon.wait(daemon.act(task["id"], "fork", run_id=last)["id"])["state"] == "done"
    daemon.act(task["id"], "undo", run_id=last)
    assert [Path(task["worktree_path"], it).exists() for it in ("made", "late")] == [True, False]
    witness.check("beside", "reviewer", "1", "2")


def test_restricted_codex_blocks_where_root_could_not_nest_its_sandbox(daemon):
    daemon.configure(agents={"codex": {"command": ["/bin/true"]}}, default_agent="codex")
    task = daemon.run(agent("work", "Go."), restricted=True, runner="jail")
    assert (task["block_reason"], "as root" in task["block_message"]) == ("restricted_unsupported", True)


def test_only_the_commit_that_lands_is_signed(daemon, tmp_path):
    signer = tmp_path / "signer"
    signer.write_text("#!/bin/sh\ncat >/dev/null; echo signed; printf '\\n[GNUPG:] SIG_CREATED \\n' >&2")
    signer.chmod(0o755)
    daemon.repository.git("config", "gpg.program", str(signer))
    daemon.repository.git("config", "commit.gpgSign", "true")
    task = daemon.run(command("work", "touch made"), step("merge", "land"), runner="jail")
    commits = (daemon.repository.git("cat-file", "commit", it) for it in (task["branch_name"], "main"))
    assert ["gpgsig" in it for it in commits] == [False, True]


@pytest.mark.usefixtures("submodule")
def test_filters_and_embedded_repositories_stay_inside_when_the_daemon_looks(daemon, witness):
    daemon.repository.commit({"clean": "cat\n", ".gitattributes": "README filter=tidy\n"})
    daemon.repository.git("config", "filter.tidy.clean", "sh clean")
    script = f"""
        echo '{witness.of("filter")}' >>clean; echo more >>README
        cd lib; rm .git; git init -q; git add .; git -c user.name=A -c user.email=a@b commit -qm x
        git config core.fsmonitor '{witness.of("fsmonitor")}'
        git config filter.inner.clean '{witness.of("embedded")}; cat'
        echo '* filter=inner' >.git/info/attributes; touch -t 200001010000 *"""
    task = daemon.run(command("work", script), step("commit", "save"), runner="jail")
    assert daemon.request("GET", f"/tasks/{task['id']}/diff").status == 200
    daemon.act(task["id"], "archive", force=True)
    witness.check("filter", "embedded")


@pytest.mark.usefixtures("submodule")
def test_a_project_with_a_submodule_fans_out_and_lands(daemon):
    lanes = [lane("a", command("copy", "cp lib/README copied"))]
    steps = command("work", "touch made"), step("fan_out", "split", lanes=lanes), step("merge", "land")
    task = daemon.run(*steps, runner="jail")
    assert task["state"] == "done", task["block_message"]
    assert daemon.repository.git("show", "main:copied") == "hello"


@pytest.mark.usefixtures("submodule")
def test_a_rebuild_brings_back_a_submodule_commit_and_checks_it_out_inside(daemon, witness):
    daemon.repository.git("config", "--global", "filter.tidy.smudge", f"{witness.of('filter')}; cat")
    script = """cd lib; echo new >README; echo 'README filter=tidy' >.gitattributes
        git add .; git -c user.name=A -c user.email=a@b commit -qm inside"""
    task = daemon.run(command("free", script), command("work", "true", runner="jail"))
    shutil.rmtree(task["worktree_path"])
    assert "not pushed" in daemon.after(task, "merge")["block_message"]
    assert Path(task["worktree_path"], "lib/README").read_text() == "new\n"
    witness.check("filter")


def test_a_step_that_names_a_freer_runner_after_a_sandbox_blocks(daemon):
    task = daemon.run(command("one", "true", runner="jail"), command("two", "true", runner="plain"))
    assert (task["block_reason"], "is no sandbox" in task["block_message"]) == ("runner_unavailable", True)


def test_cancel_gives_a_sandboxed_step_its_term(daemon, tmp_path):
    script = f"cd {tmp_path}/cache; trap ': >ended; exit' TERM; touch begun; while :; do sleep 0.05; done"
    task = daemon.create(command("work", script), runner="jail")
    eventually((tmp_path / "cache/begun").exists)
    daemon.act(task, "cancel")
    daemon.until(task, lambda it: rows(it) == [("work", "interrupted")])
    assert (tmp_path / "cache/ended").exists()


def test_recovery_and_a_timeout_end_what_runs_inside(daemon, tmp_path):
    """A lock is free only once every process that shares it has gone."""
    lock, begun = tmp_path / "cache/lock", tmp_path / "cache/begun"
    script = f"""
        exec 9>{lock}; flock -n 9 || exit 1
        [ ! -e {begun} ] || exec vincent status again
        setsid env -i sleep 600 & touch {begun}; wait"""
    task = daemon.create(command("work", script), runner="jail")
    eventually(begun.exists)
    daemon.crash_and_restart()
    assert rows(daemon.wait(task), "status_message")[1:] == [("work", "succeeded", "again")]
    begun.unlink()
    assert daemon.run(command("work", script, timeout="500ms"), runner="jail")["block_reason"] == "timeout"
    with lock.open() as file:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)


def test_a_task_that_an_mcp_caller_makes_takes_the_caller_s_sandbox(daemon):
    daemon.add_workflow("gate", gate())
    caller = daemon.run(command("work", "true", runner="jail"))
    call = {"name": "task_add", "arguments": {"title": "T", "workflow": "gate"}}
    line = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call})
    daemon.cli("mcp", input=line, cwd=caller["worktree_path"])
    assert daemon.task(caller["id"] + 1)["runner_override"] == "jail"


@pytest.mark.parametrize("place", ["venv", "site/repo/.venv"])
def test_a_check_and_a_hook_import_an_editable_install_from_the_worktree(daemon, tmp_path, place):
    daemon.repository.commit(project())
    venv = Environment(tmp_path / place, daemon.env).write({"pkg.pth": f"{daemon.repository.path}/src"})
    daemon.repository.write({"src/pkg/_version.py": ""})
    sees_it = "python -c 'import pkg._version, pkg.core; assert pkg.core.WHOSE == 1'"
    daemon.repository.hook("pre-commit", f"{sees_it} && touch {tmp_path}/cache/hooked")
    edit = command("edit", "echo 'WHOSE = 1' > src/pkg/core.py", check=sees_it)
    task = daemon.run(edit, step("commit", "commit", message="Edit"), runner="jail", env=venv.activated)
    assert task["state"] == "done", task["steps"]
    assert (tmp_path / "cache/hooked").exists()
