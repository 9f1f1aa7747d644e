"""config.yaml and workflow files, edited as text."""

import json
import shutil

from tests.support.steps import gate


def save(daemon, path, text, version=""):
    return daemon.request("PUT", path, {"text": text, "version": version})


def workflow(name):
    return json.dumps({"name": name, "steps": [gate()]})


def test_the_config_is_saved_only_if_it_is_valid_and_has_not_changed(daemon):
    file = daemon.config_dir / "config.yaml"
    opened = daemon.get("/config/file")
    assert daemon.post("/config/validate", text="debug: true\nnonsense: 1\n")["errors"][0]["line"] == 2
    for text in (
        "nonsense: 1",
        "[",
        "web: {url: 'http://desk:99999'}",
        "web: {url: 'http://[:::]'}",
        "notify: {webhook: {url: 'http://[:::]/x'}}",
        "notify: {webhook: {url: 'file:///x'}}",
        "notify: {ntfy: {url: 'https://ntfy.example'}}",
    ):
        assert save(daemon, "/config/file", text, opened["version"]).status == 400
    assert file.read_text() == opened["text"]

    saved = save(daemon, "/config/file", "max_parallel_tasks: 7\n", opened["version"]).json
    assert daemon.get("/config")["max_parallel_tasks"] == 7
    stale = save(daemon, "/config/file", "max_parallel_tasks: 8\n", opened["version"])
    assert stale.error["details"] == {"reason": "stale_version", "version": saved["version"]}


def test_a_save_keeps_the_files_link_mode_byte_order_mark_and_line_endings(daemon):
    file, real = daemon.config_dir / "config.yaml", daemon.home / "dotfile"
    real.write_bytes("\ufeff# café\r\ndebug: false\r\n".encode())
    real.chmod(0o640)
    file.unlink()
    file.symlink_to(real)
    opened = daemon.get("/config/file")
    assert opened["text"] == "# café\ndebug: false\n"
    assert save(daemon, "/config/file", f"#{'x' * 998}\n" * 1048, opened["version"]).status == 400
    assert real.stat().st_size < 100

    save(daemon, "/config/file", "# café\ndebug: true\n", opened["version"])
    assert real.read_bytes() == "\ufeff# café\r\ndebug: true\r\n".encode()
    assert real.stat().st_mode & 0o777 == 0o640
    real.write_bytes(b"# caf\xe9\n")
    assert "not UTF-8" in daemon.request("GET", "/config/file").error["message"]


def test_a_workflow_is_saved_in_its_scope_under_a_name_that_is_free(daemon):
    in_project = f"/workflows/file?project_id={daemon.project_id}"
    folder = daemon.repository.path / ".vincent/workflows"
    assert save(daemon, in_project, "name: x\nsteps: 3").status == 400
    made = save(daemon, in_project, workflow("ship")).json
    assert made["path"] == str(folder / "ship.yaml")
    assert daemon.get(f"{in_project}&name=ship") == made
    assert "exists already" in save(daemon, in_project, workflow("ship")).error["message"]
    assert save(daemon, f"{in_project}&name=ship", workflow("sail"), "old").status == 409
    assert (
        save(daemon, f"{in_project}&name=ship", workflow("sail"), made["version"]).json["path"]
        == made["path"]
    )

    built_in = daemon.get("/workflows/file?name=adhoc")
    assert built_in["path"] == ""
    copy = save(daemon, "/workflows/file?name=adhoc", built_in["text"]).json
    assert copy["path"] == str(daemon.config_dir / "workflows/adhoc.yaml")
    assert save(daemon, "/workflows/file", workflow("sail")).status == 200
    twin = save(daemon, f"{in_project}&name=adhoc", workflow("sail"), copy["version"])
    assert twin.error["details"] == {"reason": "name_taken"}
    for starter in daemon.get("/workflows/starters"):
        assert "definition" in daemon.post("/workflows/validate?definition", yaml=starter["text"])

    shutil.rmtree(daemon.repository.path)
    assert save(daemon, in_project, workflow("lost")).status == 409
    assert not daemon.repository.path.exists()
