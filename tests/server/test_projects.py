"""Registering and changing projects."""

from tests.support.repository import Repository
from tests.support.steps import gate


def test_a_project_is_its_checkouts_root_with_a_name_of_its_own(daemon):
    (daemon.repository.path / "sub").mkdir()
    response = daemon.request("POST", "/projects", {"path": f"{daemon.repository.path}/sub/"})
    project = response.json
    assert (response.status, project["name"], project["path"]) == (201, "repo", str(daemon.repository.path))
    settings = {"default_branch", "default_workflow", "max_parallel_tasks", "branch_template"}
    assert project.keys() == {"id", "name", "path", "created_at", "updated_at", *settings}
    assert (
        daemon.post("/projects", path=str(Repository(daemon.home / "repo", daemon.env).path))["name"]
        == "repo-2"
    )


def test_what_cannot_be_a_project_is_refused_by_its_key(daemon):
    other = str(Repository(daemon.home / "other", daemon.env).path)
    assert daemon.project_id == 1
    cases = [
        ("path", {}),
        ("path", {"path": "relative"}),
        ("path", {"path": "/no/such/place"}),
        ("path", {"path": str(daemon.bin)}),
        ("path", {"path": str(daemon.repository.path)}),
        ("name", {"path": other, "name": "repo"}),
        ("default_branch", {"path": other, "default_branch": "--help"}),
        ("max_parallel_tasks", {"path": other, "max_parallel_tasks": 0}),
        ("branch_template", {"path": other, "branch_template": "{{ slugg }}"}),
    ]
    for key, body in cases:
        response = daemon.request("POST", "/projects", body)
        assert (response.status, response.error["message"].partition(":")[0]) == (400, key)


def test_the_default_branch_is_origins_then_main_then_master_then_the_current_one(daemon):
    git, path = daemon.repository.git, f"/projects/{daemon.project_id}"
    git("branch", "-m", "trunk")
    assert daemon.patch(path, default_branch=None)["default_branch"] == "trunk"
    for name in ("master", "main"):
        git("branch", name)
        assert daemon.patch(path, default_branch=None)["default_branch"] == name
    git("update-ref", "refs/remotes/origin/trunk", "HEAD")
    git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/trunk")
    assert daemon.patch(path, default_branch=None)["default_branch"] == "trunk"


def test_a_patch_changes_what_it_names_and_null_clears(daemon):
    path = f"/projects/{daemon.project_id}"
    daemon.patch(path, max_parallel_tasks=2, default_workflow="adhoc")
    project = daemon.patch(path, max_parallel_tasks=None)
    assert (project["max_parallel_tasks"], project["default_workflow"]) == (None, "adhoc")
    assert daemon.request("PATCH", path, {"name": None}).status == 400
    assert daemon.request("DELETE", path).status == 204
    assert daemon.request("GET", path).status == 404


def test_a_default_workflow_must_exist(daemon):
    daemon.add_workflow("ship", gate())
    body = {"path": str(daemon.repository.path), "default_workflow": "shpi"}
    assert daemon.request("POST", "/projects", body).error["message"].startswith("default_workflow: ")
    assert daemon.post("/projects", **body | {"default_workflow": "ship"})["default_workflow"] == "ship"
    refused = daemon.cli("project", "set", "1", "--workflow", "shpi")
    assert refused.returncode == 1
    assert "did you mean 'ship'" in refused.stderr
    assert daemon.get("/projects/1")["default_workflow"] == "ship"
