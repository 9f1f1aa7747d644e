"""The morning after: outcomes, the inbox, usage, search, and waiting for several tasks."""

import json
import random
import sqlite3
from contextlib import closing
from urllib.parse import quote

import pytest

from tests.support import claude, scripted
from tests.support.landing import writes
from tests.support.steps import agent, command, gate, lane, step
from tests.support.terminal import Terminal
from tests.support.waiting import eventually

COMMIT, MERGE = step("commit", "save"), step("merge", "land")


@pytest.fixture
def daemon(site):
    return scripted.install(site).start()


def ids(daemon, query):
    return [it["id"] for it in daemon.get(f"/tasks?{query}")]


def sql(daemon, *statements):
    daemon.stop()
    with closing(sqlite3.connect(daemon.data_dir / "vincent.db")) as db, db:
        for statement in statements:
            db.execute(statement)
    daemon.start()


def test_each_task_has_its_outcome_also_once_archived(daemon):
    made = [
        daemon.run(command("nothing", "true")),
        daemon.run(
            command(
                "undone",
                (
                    "touch a; git add a; git -c user.name=A -c user.email=a@example.com commit -qm a; "
                    "git rm -q a"
                ),
            )
        ),
        daemon.run(writes("a")),
        daemon.run(writes("b"), COMMIT),
        daemon.run(writes("c"), MERGE),
        daemon.run(writes("d"), gate()),
    ]
    expected = ["no_changes", "no_changes", "unmerged", "unmerged", "merged", None]
    assert [it["outcome"] for it in made] == expected
    assert [daemon.act(it["id"], "archive", force=True)["outcome"] for it in made[:5]] == expected[:5]
    assert daemon.act(6, "cancel")["outcome"] == "unmerged"
    listed = daemon.cli("task", "ls", "--archived").stdout
    assert all(
        it in listed for it in ("archived (merged)", "archived (never merged)", "archived (no changes)")
    )


def test_tasks_from_an_older_release_get_their_outcome_from_git(daemon):
    daemon.act(daemon.run(command("nothing", "true"))["id"], "archive")
    daemon.run(command("nothing", "true"))
    daemon.run(writes("a"))
    sql(daemon, "UPDATE tasks SET has_changes = NULL")
    eventually(lambda: ids(daemon, "outcome=no_changes") == [2, 1])
    assert ids(daemon, "outcome=unmerged") == [3]


def test_time_at_a_gate_or_with_the_daemon_down_is_not_time_worked(daemon, latch):
    held = latch()
    task_id = daemon.create(command("slow", held.hold), gate())
    held.reached()
    assert daemon.task(task_id)["working_since"]
    daemon.kill()
    with closing(sqlite3.connect(daemon.data_dir / "vincent.db")) as db, db:
        db.execute(
            "UPDATE tasks SET working_since = working_since - 86400, started_at = '2020-01-01T00:00:00Z'"
        )
        db.execute("UPDATE events SET ts = strftime('%Y-%m-%dT%H:%M:%SZ', ts, '-1 day')")
    held.open()
    task = daemon.start().wait(task_id)
    assert task["working_since"] is None
    assert 0 < task["worked_ms"] < 3_600_000
    assert daemon.task(task_id)["worked_ms"] == task["worked_ms"]


def test_show_has_the_agents_whole_last_message(daemon):
    task = daemon.run(agent("work", "seq -f 'point %g' 60"), COMMIT)
    assert "\n".join(f"point {n}" for n in range(1, 61)) in daemon.cli("task", "show", task["id"]).stdout


def test_the_inbox_lists_what_needs_a_person_each_with_its_command(daemon):
    daemon.run(writes("a", check="true"), COMMIT)
    daemon.run(agent("work", "echo It was already so."))
    daemon.run(command("fail", "false"))
    daemon.run(gate(instructions="Read the plan"))
    daemon.run(writes("b"), MERGE)
    daemon.after(daemon.run(writes("c"), gate()), "cancel")
    claude.install(
        daemon, claude.HEAR, claude.say(claude.init(), claude.question("Which?", "a", "b")), claude.HEAR
    )
    daemon.run(agent("work", "Ask"))
    items = daemon.get("/inbox")["items"]
    assert [(it["task_id"], it["kind"], it["command"].split()[2]) for it in items] == [
        (7, "question", "answer"),
        (4, "gate", "approve"),
        (3, "blocked", "retry"),
        (2, "no_changes", "revise"),
        (1, "ready", "merge"),
    ]
    assert [items[n]["summary"] for n in (0, 1, 3)] == ["Which?", "Read the plan", "It was already so."]
    assert {it["id"]: it["inbox"] for it in daemon.get("/tasks") if it["inbox"]} == {
        it["task_id"]: it["kind"] for it in items
    }
    assert "vincent task merge 1" in daemon.cli("inbox").stdout


def test_a_done_task_whose_check_fails_is_not_ready(daemon):
    task = daemon.after(daemon.run(writes("a", check="test ! -e broken")), "follow_up", run="touch broken")
    assert daemon.after(task, "check")["inbox"] == "blocked"


def test_usage_tells_which_agent_earns_its_keep(daemon):
    claude.install(
        daemon, claude.HEAR, "touch work-$VINCENT_TASK_ID", claude.say(claude.init(), claude.result(0.5, 100))
    )
    daemon.run(agent("work", "Do", check="true"), MERGE)
    daemon.run(agent("work", "Do", check="test $VINCENT_STEP_ATTEMPT = 2", max_retries=1))
    daemon.run(agent("work", "touch other", agent="fake", check="true"))
    daemon.run(command("chore", "true"))
    reply = daemon.get("/usage")
    keys = ("key", "cost_usd", "cost_partial", "input_tokens", "tasks", "passed_first_time", "merged")
    assert [[row[key] for key in keys] for row in (*reply["rows"], reply["total"])] == [
        ["claude", 1.5, False, 300, 2, 1, 1],
        ["fake", None, True, 0, 1, 1, 0],
        ["total", 1.5, True, 300, 4, 2, 1],
    ]
    assert [(row["key"], row["tasks"]) for row in daemon.get("/usage?by=project")["rows"]] == [("repo", 4)]
    assert sum(row["input_tokens"] for row in daemon.get("/usage?by=day")["rows"]) == 300
    assert "$1.50+" in daemon.cli("usage", "--by", "model").stdout
    sql(daemon, "UPDATE step_runs SET started_at = '2020-01-02T00:00:00Z' WHERE task_id != 3")
    assert daemon.get("/usage")["total"]["tasks"] == 1
    assert daemon.get("/usage?since=2019-12-31")["total"]["tasks"] == 4
    assert "--since: must be" in daemon.cli("usage", "--since", "lately").stderr


def test_an_agent_whose_try_lost_gets_no_credit_for_the_merge(daemon):
    daemon.script_agent("seq 9 > new", "wordy")
    lanes = [
        lane(name, agent("work", "echo 1 > new", check="true"), agent=name) for name in ("fake", "wordy")
    ]
    daemon.wait(
        daemon.create(step("fan_out", "best", lanes=lanes, merge={"strategy": "rank"}), MERGE), "done"
    )
    reply = daemon.get("/usage")
    assert {row["key"]: row["merged"] for row in reply["rows"]} == {"fake": 1, "wordy": 0}
    assert reply["total"]["tasks"] == 1


def test_search_finds_titles_descriptions_branches_and_results_also_when_archived(daemon):
    daemon.act(daemon.run(command("a", "true"), title="Fix the uploads")["id"], "archive")
    daemon.run(command("a", "true"), description="The café crashes", branch_name="hotfix/zebra")
    daemon.run(agent("work", "echo The cause was parse_config"), title="Upload limits", description="Tiny")
    daemon.patch(
        f"/tasks/{daemon.create(gate(), paused=True, title='Giraffe', branch_name='b')}", title="Okapi"
    )
    expected = {
        "upload": [3, 1],
        "CAFE crash": [2],
        "zeb": [2],
        "parse_config upload": [3],
        "okapi": [4],
        "giraffe": [],
    }
    assert {words: ids(daemon, f"q={quote(words)}") for words in expected} == expected
    assert "Fix the uploads" in daemon.cli("task", "ls", "fix", "uploads").stdout
    sql(daemon, "UPDATE tasks SET finished_at = '2020-01-01T00:00:00Z' WHERE id = 1")
    assert ids(daemon, "q=upload&since=7d") == [3]


def test_no_search_is_taken_for_an_operator(daemon):
    daemon.run(command("a", "true"), title="NOT near the title")
    rng, pieces = random.Random(1), [*"\"'*^:()-+{},\\%\0 ", "AND", "OR", "NOT", "NEAR", "title:", "é"]
    for _ in range(200):
        assert (
            daemon.request(
                "GET", f"/tasks?q={quote(''.join(rng.choices(pieces, k=rng.randint(1, 6))))}"
            ).status
            == 200
        )
    assert ids(daemon, "q=NOT+title:") == [1]


def test_on_a_terminal_the_list_is_its_newest_page_and_says_so(daemon):
    for _ in range(12):
        daemon.create(gate(), paused=True)
    terminal = Terminal(daemon, "task", "ls")
    assert terminal.finish() == 0
    assert terminal.text.count("paused") == 10
    assert "These are the newest 10" in terminal.text
    assert daemon.cli("task", "ls").stdout.count("paused") == 12


def test_waiting_for_any_or_all_of_several_tasks(daemon, latch):
    held = latch()
    slow, quick = daemon.create(command("slow", held.hold), gate()), daemon.create(command("quick", "true"))
    first = daemon.cli("task", "wait", slow, quick, "--any", "--json")
    assert [it["id"] for it in json.loads(first.stdout)] == [quick]
    assert daemon.cli("task", "wait", "--all", "--timeout", "0.2s").returncode == 124
    held.open()
    assert daemon.cli("task", "wait", slow, quick).returncode == 3
