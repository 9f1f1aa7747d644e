"""Checkpoints, an attempt's own diff, undo and fork."""

import os
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

from tests.support.steps import agent, command, gate, rows, step
from tests.support.waiting import eventually

COMMIT = "git -c user.name=a -c user.email=a@b commit -q"


def obeying(daemon, name="fake"):
    """An agent that runs the first line of its prompt."""
    daemon.script_agent('eval "$(head -n 1)"', name)


def contents(worktree):
    found = (path for path in Path(worktree).rglob("*") if path.name != ".git" and not path.is_dir())
    return {
        str(path.relative_to(worktree)): (
            os.readlink(path) if path.is_symlink() else path.read_bytes(),
            path.lstat().st_mode,
        )
        for path in found
    }


def test_a_checkpoint_holds_everything_and_disturbs_nothing(daemon):
    daemon.repository.commit({"old": "renamed\n", ".gitignore": "ignored\n"})
    daemon.script_agent("true")
    mess = f"""git checkout -qb "side"; echo side > README; {COMMIT} -am side; git checkout -q $VINCENT_BRANCH
        echo ours > README; {COMMIT} -am ours; echo x >> old; git -c user.name=a -c user.email=a@b stash -q
        git -c user.name=a -c user.email=a@b merge side
        git mv old new; echo 1 > staged; git add staged; echo 2 >> staged
        ln -s nowhere link; touch ignored -- '-odd
"name*' "$(printf 'caf\\351')" """
    task = daemon.run(command("mess", mess), gate("before"), agent("idle", "Look"), gate("after"))
    worktree = task["worktree_path"]
    private = daemon.repository.path / ".git/worktrees/1"
    for hook in ("post-index-change", "reference-transaction", "pre-commit", "post-commit"):
        daemon.repository.hook(hook, f"touch {daemon.home}/hooked")

    def everything():
        refs = daemon.repository.git("for-each-ref", "refs/heads", "refs/stash")
        return (
            contents(worktree),
            refs,
            [(private / name).read_bytes() for name in ("index", "HEAD", "MERGE_HEAD")],
        )

    before = everything()
    daemon.after(task, "approve")
    assert (everything(), (daemon.home / "hooked").exists()) == (before, False)
    (checkpoint,) = daemon.get("/tasks/1/checkpoints")
    assert (checkpoint["reason"], checkpoint["run_id"]) == ("before_attempt", 3)
    assert (
        len(daemon.repository.git("ls-tree", "--name-only", checkpoint["sha"]).split("\n"))
        == len(before[0]) - 1
    )
    assert daemon.repository.git("show", f"{checkpoint['sha']}:staged") == "1\n2"
    assert daemon.repository.git("rev-parse", f"{checkpoint['sha']}^") == daemon.repository.git(
        "rev-parse", task["branch_name"]
    )


def test_plain_commands_take_none_and_each_attempt_has_its_own_diff(daemon):
    obeying(daemon)
    assert daemon.get(f"/tasks/{daemon.run(command('plain', 'touch a'))['id']}/checkpoints") == []
    assert daemon.request("GET", "/tasks/1/diff?run_id=1").error["details"] == {"reason": "no_checkpoint"}
    task = daemon.run(
        agent("one", "echo 1 > one"), agent("two", f"echo 2 > two; git add -A; {COMMIT} -m all")
    )
    daemon.act(task["id"], "archive")
    first, second = (
        daemon.cli("task", "diff", task["id"], "--run", run["id"]).stdout for run in task["steps"]
    )
    assert [("\n+1" in patch, "\n+2" in patch) for patch in (first, second)] == [(True, False), (False, True)]


def test_the_attempt_of_a_command_with_a_check_begins_before_the_command(daemon):
    task = daemon.run(command("format", "echo tidy > made", check="test -e made"))
    assert "+tidy" in daemon.cli("task", "diff", task["id"], "--run", 1).stdout
    daemon.act(task["id"], "undo", run_id=1)
    assert not Path(task["worktree_path"], "made").exists()


def test_an_undo_restores_files_and_branch_and_can_be_undone(daemon):
    obeying(daemon)
    daemon.repository.commit({".gitignore": "cache\n"})
    second = (
        f"rm draft README; mkdir README; touch README/x cache; git add -A; {COMMIT} -m wrong; ln -s a link"
    )
    task = daemon.run(agent("one", "echo 1 > draft; chmod +x draft"), gate(), agent("two", second))

    def standing():
        return contents(task["worktree_path"]), daemon.repository.git("rev-parse", task["branch_name"])

    earlier = standing()
    daemon.after(task, "approve")
    later = standing()
    reply = daemon.act(task["id"], "undo")
    assert (reply["state"], standing()) == ("done", (earlier[0] | {"cache": later[0]["cache"]}, earlier[1]))
    assert daemon.repository.git("status", "--porcelain", cwd=task["worktree_path"]) == "?? draft"
    said = daemon.cli("task", "undo", task["id"], "--checkpoint", reply["undo"]["checkpoint"][:12]).stdout
    assert (standing(), "To undo this" in said) == (later, True)


def test_undo_is_refused_while_anything_is_under_way(daemon, latch):
    obeying(daemon)
    held = latch()
    running = daemon.create(agent("held", held.hold))
    held.reached()
    merged = daemon.run(agent("edit", "touch new"), step("merge", "land"))
    plain = daemon.run(command("plain", "true"))
    refusals = [
        daemon.request("POST", f"/tasks/{it}/undo").error["details"]
        for it in (running, merged["id"], plain["id"])
    ]
    assert refusals == [{"state": "running"}, {"reason": "merged"}, {"reason": "no_checkpoint"}]
    for body in ({"checkpoint": "--hard"}, {"checkpoint": "0" * 40}, {"run_id": 1}):
        assert daemon.request("POST", f"/tasks/{plain['id']}/undo", body).status == 400


def test_work_in_a_force_archived_worktree_comes_back_with_the_printed_command(daemon):
    task = daemon.run(command("edit", "echo precious > new"))
    said = daemon.cli("task", "archive", task["id"], "--force").stdout
    daemon.repository.git("gc", "-q", "--prune=now")
    subprocess.run(said.partition("To get it back: ")[2], shell=True, cwd="/", env=daemon.env, check=True)
    (rescued,) = set(daemon.repository.branches()) - {"main"}
    assert daemon.repository.git("show", f"{rescued}:new") == "precious"
    assert "+precious" in daemon.cli("task", "diff", task["id"]).stdout


def test_a_fork_starts_just_before_an_attempt_with_earlier_results_and_another_agent(daemon):
    daemon.script_agent("echo bad >> notes", "weak")
    daemon.script_agent("cat notes -", "strong")
    plan = command("plan", f"echo $VINCENT_TASK_ID; {COMMIT} --allow-empty -m early; echo draft > notes")
    source = daemon.run(plan, agent("work", "planned by {{ steps.plan.result }}", agent="weak"))
    response = daemon.request("POST", f"/tasks/{source['id']}/fork", {"agent": "strong", "title": "Again"})
    assert (response.status, response.json["branch_name"]) == (201, "vincent/2-again")
    task = daemon.wait(2)
    assert rows(task, "agent", "result_summary") == [
        ("plan", "succeeded", None, "1"),
        ("work", "succeeded", "strong", "draft\nplanned by 1"),
    ]
    assert daemon.repository.git("log", "-1", "--format=%s", task["branch_name"]) == "early"
    assert Path(source["worktree_path"], "notes").read_text() == "draft\nbad\n"
    daemon.after(source, "follow_up", prompt="More")
    again = daemon.wait(daemon.act(source["id"], "fork", agent="strong")["id"])
    assert rows(again, "result_summary")[-1] == ("work", "succeeded", "draft\nplanned by 1")
    follow_up = max(run["id"] for run in daemon.task(source["id"])["steps"])
    assert daemon.request("POST", f"/tasks/{source['id']}/fork", {"run_id": follow_up}).status == 400


def test_the_refs_go_with_the_transcripts_and_the_receipt_stays(daemon):
    for _ in range(2):
        daemon.act(daemon.run(command("edit", "touch new", check="true"))["id"], "archive", force=True)
    daemon.stop()
    with closing(sqlite3.connect(daemon.data_dir / "vincent.db")) as db, db:
        db.execute("UPDATE tasks SET archived_at = '2020-01-01T00:00:00Z' WHERE id = 1")
    daemon.start()
    eventually(lambda: daemon.get("/tasks/1/checkpoints") == [])
    refs = daemon.repository.git("for-each-ref", "--format=%(refname)", "refs/vincent").split()
    assert {ref.split("/")[2] for ref in refs} == {"2"}
    assert daemon.get("/tasks/1/receipt")["verification"] == "passed"
    assert daemon.request("DELETE", "/projects/1").status == 204
    assert daemon.repository.git("for-each-ref", "refs/vincent") == ""


def test_undo_returns_from_a_detached_head_and_never_overwrites_what_is_ignored_now(daemon):
    obeying(daemon)
    daemon.repository.commit({"notes": "mine\n"})
    lost = daemon.run(agent("stray", "git checkout -q --detach HEAD~"))
    daemon.act(lost["id"], "undo")
    assert daemon.repository.git("status", "-sb", cwd=lost["worktree_path"]) == f"## {lost['branch_name']}"
    hidden = daemon.run(
        agent("hide", "git rm -q --cached notes; echo notes > .gitignore; echo edited > notes")
    )
    assert daemon.request("POST", f"/tasks/{hidden['id']}/undo").error["details"] == {
        "reason": "ignored_file"
    }
