"""The daemon's files, its configuration and its start."""

import socket
import sqlite3
from contextlib import closing

from tests.support.steps import command


def test_its_files_are_private_and_a_first_start_writes_a_config_that_changes_nothing(site):
    (site.config_dir / "config.yaml").unlink()
    site.start()
    assert "# max_parallel_tasks: 3" in (site.config_dir / "config.yaml").read_text()
    config = site.get("/config")
    assert (config["max_parallel_tasks"], config["defaults"]["agent_timeout"]) == (3, "1h0m0s")
    assert config["transcript_max_bytes"] == 512 * 1024 * 1024
    ours = [site.config_dir, site.data_dir, *site.config_dir.rglob("*"), *site.data_dir.rglob("*")]
    assert [path for path in ours if path.stat().st_mode & 0o077] == []


def test_info_describes_the_daemon(daemon):
    info = daemon.get("/info")
    assert (info["pid"], info["listen"], info["orphans"]) == (daemon.pid, f"127.0.0.1:{daemon.port}", 0)
    assert info["database"]["total_bytes"] >= info["database"]["size_bytes"] > 0
    assert {"name", "available", "supports_input", "logged_in", "quota"} <= info["agents"][0].keys()


def test_environment_values_are_masked_and_never_logged(daemon):
    daemon.configure(
        environment={"set": {"KEY": "hunter2"}},
        agents={"claude": {"env": {"KEY": "hunter2"}}},
        debug=True,
        log_level="debug",
    )
    task = daemon.run(command("it", 'test "$KEY"'))
    assert "vincent.debug" in [record["type"] for record in daemon.transcript(task)]
    assert daemon.get("/config")["environment"]["set"] == {"KEY": "***"}
    seen = [daemon.get("/config"), daemon.transcript(task), (daemon.data_dir / "logs/daemon.log").read_text()]
    assert "hunter2" not in str(seen)


def test_a_bad_edit_keeps_the_last_good_settings(daemon):
    daemon.configure(max_parallel_tasks=7)
    assert daemon.get("/config")["max_parallel_tasks"] == 7
    daemon.configure(max_parallel_tasks="many")
    assert daemon.get("/config")["max_parallel_tasks"] == 7
    assert "max_parallel_tasks: must be a whole number" in daemon.cli("daemon", "logs").stdout
    assert "line 1: max_parallel_tasks" in daemon.cli("task", "ls").stderr
    assert daemon.request("GET", "/health", headers={"Authorization": ""}).headers["X-Config-Error"] is None


def test_the_files_that_clients_find_it_by_come_back_if_deleted(daemon):
    for name in ("token", "daemon.json"):
        (daemon.data_dir / name).unlink()
    assert "already running" in daemon.cli("daemon", "start").stdout


def test_a_bad_config_stops_the_start_naming_key_and_line(site):
    cases = {
        "debug: false\nmax_paralel_tasks: 2\n": "line 2: max_paralel_tasks: unknown key",
        "listen: 0.0.0.0:80\n": "line 1: listen: must be a loopback address",
        "defaults:\n  agent_timeout: 60\n": "line 2: defaults.agent_timeout: must be a duration",
        "branch_template: '{{ slugg }}'\n": "line 1: branch_template:",
        "agents:\n  mine: {protocol: exec}\n": "line 2: agents.mine.command:",
    }
    for text, complaint in cases.items():
        (site.config_dir / "config.yaml").write_text(text)
        done = site.cli("daemon", "start")
        assert (done.returncode, complaint in done.stderr) == (1, True), done.stderr


def test_a_port_that_is_taken_stops_the_start(site):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        site.configure(listen=f"127.0.0.1:{taken.getsockname()[1]}")
        assert "cannot listen on" in site.cli("daemon").stderr


def test_a_second_daemon_is_refused_and_the_first_is_unharmed(daemon):
    done = daemon.cli("daemon")
    assert (done.returncode, f"pid {daemon.pid}" in done.stderr) == (1, True)
    assert daemon.cli("daemon", "status").returncode == 0


def test_a_database_that_is_newer_or_anothers_is_refused_untouched(site):
    site.start().stop()
    database = site.data_dir / "vincent.db"
    for pragma, complaint in (
        ("user_version = 999", "newer than"),
        ("application_id = 0", "another program's"),
    ):
        with closing(sqlite3.connect(database)) as db:
            db.execute(f"PRAGMA {pragma}")
        before = database.read_bytes()
        assert complaint in site.cli("daemon", "start").stderr
        assert database.read_bytes() == before


def test_stop_is_accepted_and_ends_the_process(daemon):
    response = daemon.request("POST", "/daemon/stop")
    assert (response.status, response.json) == (202, {"stopping": True})
    daemon.stop()
    assert not (daemon.data_dir / "daemon.json").exists()
