"""The registry, validation and resolution over HTTP."""

from tests.support.steps import agent, command, gate, step


def test_a_saved_file_is_in_force_at_once_and_a_broken_one_harms_no_other(daemon):
    (daemon.config_dir / "workflows/shared.yaml").write_text("name: shared\nsteps: [{id: a, type: manual}]\n")
    daemon.add_workflow("shared", gate())
    daemon.repository.write(
        {".vincent/workflows/broken.yml": "name: broken\nsteps:\n  - id: a\n    type: agnet\n"}
    )

    def listed(query):
        return {
            it["name"]: (it["scope"], bool(it.get("errors")))
            for it in daemon.get(f"/workflows{query}")["workflows"]
        }

    assert listed("") == {"adhoc": ("builtin", False), "shared": ("global", False)}
    assert listed(f"?project_id={daemon.project_id}") == {
        "adhoc": ("builtin", False),
        "broken": ("project", True),
        "shared": ("project", False),
    }
    assert daemon.get("/workflows/definition?name=broken&project_id=1")["definition"] is None
    assert daemon.get("/workflows/definition?name=shared&project_id=1")["definition"]["steps"] == [gate()]
    assert daemon.request("GET", "/workflows/definition?name=broken").status == 404
    assert (
        "line 4: steps[0].type"
        in daemon.request("POST", "/tasks", daemon.draft(workflow="broken")).error["message"]
    )


def test_validate_answers_200_with_paths_and_lines(daemon):
    reply = daemon.post(
        "/workflows/validate",
        yaml="name: x\nsteps:\n  - id: a\n    type: agent\n    prompt: '{{ task.titel }}'\n",
    )
    ((path, line, message),) = [(it["path"], it["line"], it["message"]) for it in reply["errors"]]
    assert (reply["valid"], reply["name"], path, line, "'title'" in message) == (
        False,
        "x",
        "steps[0].prompt",
        5,
        True,
    )


def test_bombs_are_refused_and_the_daemon_answers_afterwards(daemon):
    aliases = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 60))
    gigabytes = "name: x\nsteps: [{id: a, type: agent, prompt: \"{{ 'x' * 10**10 }}\"}]"
    for source in (aliases, "[" * 1000 + "]" * 1000, gigabytes):
        assert daemon.post("/workflows/validate", yaml=source)["valid"] is False
        assert daemon.request("POST", "/tasks", daemon.draft(workflow_yaml=source)).status == 400
    assert daemon.get("/health")["status"] == "ok"


def test_creation_names_what_is_wrong_with_an_include(daemon):
    daemon.add_workflow("ping", step("include", "it", workflow="pong"))
    daemon.add_workflow("pong", step("include", "it", workflow="ping"))
    response = daemon.request("POST", "/tasks", daemon.draft(workflow="ping"))
    assert (response.status, response.error["message"]) == (400, "workflow cycle: ping -> pong -> ping")


def test_resolve_says_which_level_won(daemon):
    steps = (agent("own", "x", model="haiku"), command("plain", "true"), agent("other", "x", agent="codex"))
    daemon.add_workflow("flow", *steps, defaults={"agent": "claude"})
    reply = daemon.post(
        "/resolve", workflow="flow", project_id=daemon.project_id, effort="high", title="Fix it"
    )
    levels = [
        [it[key] and tuple(it[key].values()) for key in ("agent", "model", "effort")] for it in reply["steps"]
    ]
    assert levels == [
        [("claude", "workflow"), ("haiku", "step"), ("high", "task")],
        [None, None, None],
        [("codex", "step"), ("", "adapter"), ("", "adapter")],
    ]
    assert reply["branch"] == {"value": "vincent/<id>-fix-it", "source": "default", "placeholder": True}
    assert daemon.post("/resolve", project_id=1, branch_name="mine")["branch"] == {
        "value": "mine",
        "source": "task",
        "placeholder": False,
    }
    assert daemon.post("/resolve", workflow="adhoc")["branch"] is None


def test_an_unknown_model_is_a_warning_on_the_new_task(daemon):
    reply = daemon.post("/tasks", **daemon.draft(agent("it", "x", agent="claude"), model="nova", paused=True))
    unknown, missing = reply["warnings"]
    assert "'nova'" in unknown
    assert "the agent claude is not installed" in missing


def test_resolve_lines_up_with_the_workflows_own_steps_unless_it_is_asked_to_expand(daemon):
    daemon.add_workflow("inner", command("one", "true"), agent("two", "x", agent="codex"))
    daemon.add_workflow("flow", step("include", "both", workflow="inner"), agent("last", "x", agent="claude"))

    def resolved(**keys):
        steps = daemon.post("/resolve", workflow="flow", project_id=daemon.project_id, **keys)["steps"]
        return [(it["type"], it["agent"] and it["agent"]["value"]) for it in steps]

    assert resolved() == [("include", None), ("agent", "claude")]
    assert resolved(expand=True) == [("command", None), ("agent", "codex"), ("agent", "claude")]
