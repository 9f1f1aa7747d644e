import json
import socket
import sqlite3
from contextlib import closing, nullcontext

from tests.support.steps import command
from vincent.cli import doctor
from vincent.ops import fixes
from vincent.ops.gc import Collector
from vincent.settings import lock
from vincent.store.migrations import migrate


def sql(site, script):
    with closing(sqlite3.connect(site.data_dir / "vincent.db")) as db:
        db.executescript(script)


def examined(vincent, *flags):
    code, printed, _ = vincent("doctor", "--json", *flags)
    return code, json.loads(printed)


def test_no_ready_agent_is_a_warning_and_no_problem(daemon, vincent):
    code, shown, warned = vincent("doctor")
    assert code == 0
    assert shown.endswith("No problems found, except that no agent is ready.\n")
    assert "no agent is ready" in warned
    daemon.script_agent("true")
    assert "no agent is ready" not in vincent("doctor")[2]


def test_a_healthy_daemon_reports_every_group_and_a_blocked_task_is_no_problem(daemon, vincent):
    daemon.script_agent("true")
    daemon.run(command("fail", "echo written >file; false"))

    report = daemon.get("/doctor?probe=false")

    assert report["problems"] == []
    assert report["paths"]["config_parses"]
    assert (report["daemon"]["pid"], report["daemon"]["port"]) == (daemon.pid, daemon.port)
    assert any("listens on" in line for line in report["log"]["tail"])
    database, storage = report["database"], report["storage"]
    assert (database["integrity_check"], database["schema_version"]) == ("ok", database["newest_migration"])
    assert (database["table_rows"]["tasks"], database["table_rows"]["agent_quota"]) == (1, 0)
    assert database["total_bytes"] > database["size_bytes"]
    assert database["workflow_snapshot_bytes"] > 0
    assert (storage["worktree_count"], storage["orphans_known"], storage["orphans"]) == (1, True, [])
    assert storage["worktree_bytes"] > len("written")
    assert (report["tasks"]["counts"]["blocked"], report["tasks"]["counts"]["queued"]) == (1, 0)
    assert {it["name"] for it in report["agents"] if it["available"]} == {"fake"}
    code, shown, _ = vincent("doctor")
    assert code == 0
    assert all(words in shown for words in ("1 blocked", "none yet", "No problems found."))


def test_without_a_daemon_it_reports_what_it_can_and_creates_nothing(site, vincent):
    code, report = examined(vincent)

    assert (code, report["daemon"], report["problems"]) == (2, {"status": "not_running"}, [])
    assert not any(
        (report["database"]["known"], report["tasks"]["known"], report["storage"]["orphans_known"])
    )
    assert not site.data_dir.exists()


def test_a_bad_config_edit_is_a_problem_until_it_is_mended(daemon):
    daemon.configure(max_parallel_tasks="many")
    (problem,) = daemon.get("/doctor")["problems"]
    assert "max_parallel_tasks: must be a whole number" in problem["message"]

    daemon.configure(max_parallel_tasks=2)
    assert daemon.get("/doctor")["problems"] == []


def test_without_a_daemon_it_names_what_keeps_one_from_starting(site, paths, vincent):
    paths.create()
    migrate(paths.database)
    site.configure(max_paralel_tasks=2)
    sql(site, "PRAGMA user_version = 999")
    before = sorted(site.data_dir.iterdir())

    code, report = examined(vincent)

    config, database = (it["message"] for it in report["problems"])
    assert code == 1
    assert "did you mean 'max_parallel_tasks'" in config
    assert "schema version 999" in database
    assert sorted(site.data_dir.iterdir()) == before


def test_a_damaged_database_is_a_problem_and_is_not_rewritten(site, paths, store, add_task, vincent):
    add_task("paused", title="unlike its branch")
    index = "sql = replace(sql, 'branch_name', 'title') WHERE name = 'tasks_by_branch'"
    sql(site, f"PRAGMA writable_schema = 1; UPDATE sqlite_master SET {index}")

    (remedy,) = fixes.apply(paths, store, Collector(paths, store, nullcontext()), force=False)

    assert remedy.status == "skipped"
    assert "vincent daemon restore" in examined(vincent)[1]["problems"][0]["message"]


def test_a_daemon_that_does_not_answer_is_a_problem(paths, monkeypatch, vincent):
    monkeypatch.setattr(doctor, "ANSWER_WITHIN", 0.01)
    paths.create()
    paths.token.write_text("token")
    with socket.create_server(("127.0.0.1", 0)) as silent, open(lock.acquire(paths)):
        paths.discovery.write_text(json.dumps({"host": "127.0.0.1", "port": silent.getsockname()[1]}))
        code, shown, _ = vincent("doctor")
    paths.discovery.unlink()

    assert code == 1
    assert "vincent daemon stop --force" in shown


def test_an_open_attempt_of_a_finished_task_is_a_problem_that_a_restart_mends(daemon):
    task = daemon.run(command("one", "true"))
    sql(daemon, "UPDATE step_runs SET state = 'running'; UPDATE tasks SET marker = NULL")

    report = daemon.get("/doctor")

    assert report["tasks"]["unreconciled"] == [{"task_id": task["id"], "state": "done", "open_step_runs": 1}]
    assert [it["group"] for it in report["problems"]] == ["tasks"]
    daemon.crash_and_restart()
    daemon.until(task["id"], lambda it: it["steps"][0]["state"] != "running")
    assert daemon.get("/doctor")["problems"] == []


def test_fix_removes_safe_orphans_makes_the_config_private_and_compacts(daemon, vincent):
    for orphan in ("transcripts/7", "worktrees/8"):
        (daemon.data_dir / orphan).mkdir()
        (daemon.data_dir / orphan / "file").write_text("12345")
    (daemon.config_dir / "config.yaml").chmod(0o644)
    sql(daemon, "CREATE TABLE waste AS SELECT zeroblob(1000000); DROP TABLE waste")
    (loose,) = daemon.get("/doctor")["paths"]["config_permissions"]
    assert (loose["mode"], loose["remediation"]) == ("0644", f"chmod 600 {daemon.config_dir}/config.yaml")

    code, fixed = examined(vincent, "--fix")

    assert [(it["action"], it["status"]) for it in fixed["actions"]] == [
        ("remove_worktree", "skipped"),
        ("remove_transcript", "done"),
        ("make_private", "done"),
        ("compact_database", "done"),
    ]
    assert fixed["actions"][-1]["freed_bytes"] > 900_000
    assert (code, [it["skip"] for it in fixed["report"]["storage"]["orphans"]]) == (1, ["dirty_unknown"])
    assert fixed["report"]["paths"]["config_permissions"] == []
    assert daemon.post("/doctor/fix?force")["report"]["problems"] == []


def test_fix_does_not_compact_under_a_running_task(paths, store, add_task):
    add_task("running")

    (remedy,) = fixes.apply(paths, store, Collector(paths, store, nullcontext()), force=False)

    assert (remedy.status, remedy.detail) == ("skipped", "it would hold up 1 running task(s)")
