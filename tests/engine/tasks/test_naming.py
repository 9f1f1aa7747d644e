"""A branch name that would fail later, or mean something else, is refused when the task is made."""

from tests.support.steps import command


def test_a_name_that_git_reads_as_something_else_is_refused(daemon):
    daemon.repository.git("tag", "v1")
    daemon.repository.git("update-ref", "refs/remotes/origin/topic", "HEAD")
    own_files = ("MERGE_HEAD", "FETCH_HEAD", "ORIG_HEAD", "AUTO_MERGE", "stash")
    for name in (*own_files, "refs/heads/main", "heads/main", "a" * 40, "v1", "tags/v1", "origin/topic"):
        response = daemon.request("POST", "/tasks", daemon.draft(command("a", "true"), branch_name=name))
        assert response.status == 400, name
        assert name in response.error["message"]
    assert daemon.get("/tasks") == []


def test_a_name_that_only_looks_like_one_of_those_merges(daemon):
    for number, name in enumerate(("fix/MERGE_HEAD", "OPS-7", "config", "deadbeef")):
        task = daemon.run(command("edit", f"touch {number}"), branch_name=name)
        assert daemon.after(task, "merge")["merged"], name
        assert (daemon.repository.path / str(number)).exists()


def test_each_part_of_a_name_must_fit_a_files_name(daemon):
    for name in ("x" * 251, "ok/" + "é" * 126):
        response = daemon.request("POST", "/tasks", daemon.draft(command("a", "true"), branch_name=name))
        assert "too long for a file's name" in response.error["message"]
    assert daemon.run(command("a", "true"), branch_name="x" * 250)["state"] == "done"


def test_a_retry_cannot_move_to_such_a_name(daemon):
    task = daemon.run(command("a", "false"))
    assert daemon.request("POST", "/tasks/1/retry", {"branch_override": "MERGE_HEAD"}).status == 400
    assert daemon.task(1)["branch_name"] == task["branch_name"]
