import os
import random
import time
from datetime import datetime
from pathlib import Path

import pytest

from tests.support import triggers
from tests.support.repository import Repository
from tests.support.steps import command, gate, step
from tests.support.tending import forge, only_github  # noqa: F401
from tests.support.triggers import fire, outcomes
from tests.support.waiting import alive, eventually

HOUR = 3600
HELD = {"paused": True}  # Its tasks are made, and cost nothing more.


def epoch(timestamp):
    return datetime.fromisoformat(timestamp).timestamp()


def items(daemon):
    return [task["fields"]["item"] for task in reversed(daemon.get("/tasks?archived=all"))]


def tidied(daemon, task_id):
    return daemon.until(task_id, lambda task: "tidied" in task)


def test_a_schedule_makes_a_task_that_names_it_and_skips_times_while_that_is_unfinished(daemon):
    chore = triggers.add(daemon, gate(), every="1s", task={"title": "", "priority": 3})
    shown = triggers.until(daemon, chore, lambda it: it["firings"] and it["firings"][0]["times"] > 1)
    assert outcomes(shown) == ["created", "skipped"]
    assert shown["firings"][0]["reason"] == "task 1 is unfinished"
    task = daemon.wait(1)
    assert task["trigger"] == {"id": chore, "name": "chore"}
    assert (task["title"], task["priority"], task["restricted"]) == ("chore", 3, False)
    daemon.act(1, "approve")
    triggers.until(daemon, chore, lambda it: outcomes(it).count("created") == 2)
    assert daemon.request("DELETE", f"/triggers/{chore}").status == 204
    assert daemon.wait(2)["trigger"]["name"] == "chore"
    kinds = [it["type"] for it in daemon.history() if it["type"].startswith("trigger.")]
    assert kinds[:4] == ["trigger.created", "trigger.fired", "trigger.fired", "trigger.fired"]
    assert kinds[-1] == "trigger.deleted"


def test_missed_times_fire_once_or_not_at_all_and_a_clock_that_was_set_back_is_followed(daemon):
    names = ("caught up", "missed", "set back", "corrected", "reset", "paused")
    ids = {
        name: triggers.add(daemon, gate(), name=name, task=HELD, overlap="queue", **keys)
        for name, keys in zip(
            names,
            [
                {"every": "1h"},
                {"cron": "0 0 29 2 *", "catch_up": False},
                {"every": "1h"},
                {"cron": "@hourly"},
                {"cron": "@hourly"},
                {"every": "1s", "enabled": False},
            ],
            strict=True,
        )
    }
    daemon.stop()
    now = int(time.time())
    triggers.rewrite(daemon, ids["caught up"], due_at=now - 99.5 * HOUR)
    triggers.rewrite(daemon, ids["missed"], due_at=now - 5)
    triggers.rewrite(daemon, ids["set back"], due_at=now + 3 * HOUR, due_set_at=now + 2 * HOUR)
    triggers.rewrite(daemon, ids["corrected"], due_at=now + 3 * HOUR, due_set_at=now + 2 * HOUR)
    triggers.rewrite(daemon, ids["reset"], due_at=now + 900 * HOUR, due_set_at=now + 899 * HOUR)
    daemon.start()
    caught_up = triggers.until(daemon, ids["caught up"], lambda it: it["firings"])
    assert [epoch(it) - now for it in caught_up["next_times"]] == [(n + 0.5) * HOUR for n in range(5)]
    assert outcomes(triggers.until(daemon, ids["missed"], lambda it: it["firings"])) == ["missed"]
    for name in ("set back", "reset"):
        triggers.until(daemon, ids[name], lambda it: epoch(it["next_at"]) <= time.time() + HOUR)
    # The times in between have fired already.
    assert epoch(daemon.get(f"/triggers/{ids['corrected']}")["next_at"]) == now + 3 * HOUR
    assert [task["trigger"]["name"] for task in daemon.get("/tasks")][-1:] == ["caught up"]
    assert outcomes(daemon.get(f"/triggers/{ids['caught up']}")) == ["created"]
    assert daemon.get(f"/triggers/{ids['paused']}")["firings"] == []


def test_a_time_that_a_running_daemon_slept_through_is_missed(daemon):
    chore = triggers.add(daemon, gate(), every="1h", catch_up=False)
    triggers.rewrite(daemon, chore, due_at=time.time() - 10.5 * HOUR)
    triggers.add(daemon, gate(), name="wakes the scheduler")
    assert outcomes(triggers.until(daemon, chore, lambda it: it["firings"])) == ["missed"]
    assert daemon.get("/tasks") == []


def test_queued_tasks_run_in_turn_and_a_cancelled_one_only_leaves_the_line(daemon):
    chore = triggers.add(daemon, gate(), overlap="queue", max_per_day=3)
    assert [fire(daemon, chore)[0]["outcome"] for _ in range(4)] == ["created"] * 3 + ["held"]
    daemon.wait(1, "awaiting_gate")
    daemon.act(2, "cancel")
    assert eventually(lambda: (task := daemon.task(3))["after"] == [1] and task)["state"] == "queued"
    daemon.act(1, "cancel")
    assert daemon.wait(3)["state"] == "awaiting_gate"
    triggers.rewrite(daemon, chore, day="2020-01-01")
    assert fire(daemon, chore)[0]["task_id"] == 4


def test_a_replaced_task_is_cancelled_and_archived_unless_it_has_work(daemon, latch):
    held = latch()
    work = command("work", f"[ $VINCENT_TASK_ID = 1 ] || echo work > new; {held.hold}")
    chore = triggers.add(daemon, work, overlap="replace")
    for count in (1, 2, 3):
        fire(daemon, chore)
        held.reached(count)
    assert tidied(daemon, 1)["archived_from"] == "aborted"
    kept = tidied(daemon, 2)
    assert kept["state"] == "aborted"
    assert Path(kept["worktree_path"], "new").read_text() == "work\n"
    assert daemon.task(3)["state"] == "running"


def test_a_task_archives_itself_only_when_nothing_would_be_lost(daemon):
    daemon.repository.commit({".gitignore": "out/\n__pycache__/\n"})
    writes, commit = command("work", "echo $VINCENT_TASK_ID > $VINCENT_TASK_ID"), step("commit", "commit")
    workflows = [
        [command("work", "mkdir __pycache__; touch __pycache__/a")],
        [writes, commit, step("merge", "merge")],
        [command("work", "mkdir out; echo findings > out/report")],
        [writes, commit],
        [writes, commit, step("merge", "merge"), command("more", "echo more > more")],
    ]
    for number, steps in enumerate(workflows, 1):
        fire(daemon, triggers.add(daemon, *steps, name=f"n{number}"))
        daemon.wait(number, "done", "archived")
    assert [tidied(daemon, it)["outcome"] for it in (1, 2)] == ["no_changes", "merged"]
    assert [daemon.task(it)["state"] for it in (1, 2)] == ["archived", "archived"]
    assert "out/report" in tidied(daemon, 3)["tidied"]["notes"][0]
    assert sorted(os.listdir(daemon.data_dir / "worktrees")) == ["3", "4", "5"]
    assert not any("archiving" in daemon.task(it) for it in (4, 5))
    daemon.act(4, "merge")
    assert tidied(daemon, 4)["state"] == "archived"
    daemon.act(1, "reopen")
    assert daemon.after({"id": 1}, "follow_up", run="true")["state"] == "done"
    assert "archiving" not in daemon.task(1)


def test_a_task_with_a_red_check_or_with_work_out_of_sight_does_not_archive_itself(daemon, tmp_path):
    module = Repository(tmp_path / "module", daemon.env)
    module.commit({".gitignore": "report\n"})
    daemon.repository.git(
        "-c", "protocol.file.allow=always", "submodule", "add", "-q", str(module.path), "lib"
    )
    daemon.repository.commit({})
    detaches = (
        "git checkout -q --detach; touch a; git add a; git -c user.name=a -c user.email=a@a commit -qm a"
    )
    for number, (work, why) in enumerate(
        [
            (command("work", "echo findings >lib/report"), "lib/report"),
            (command("work", f"{detaches}; git checkout -q -"), "detached HEAD"),
            (command("work", "false", verify=True, allow_failure=True), "a check fails"),
        ],
        1,
    ):
        fire(daemon, triggers.add(daemon, work, name=f"n{number}"))
        assert why in tidied(daemon, number)["tidied"]["notes"][0]


def test_three_tasks_that_fail_in_a_row_pause_it_and_a_success_starts_the_count_again(daemon):
    work = command("work", "[ $VINCENT_TASK_ID = 3 ]")
    chore = triggers.add(daemon, work, overlap="replace")
    counts = []
    for task_id in range(1, 7):
        fire(daemon, chore)
        if daemon.wait(task_id)["id"] == 4:
            daemon.after({"id": 4}, "retry")  # A task counts once.
        counts.append(daemon.get(f"/triggers/{chore}")["failures"])
    assert counts == [1, 2, 0, 1, 2, 3]
    shown = daemon.get(f"/triggers/{chore}")
    assert (shown["enabled"], shown["next_times"]) == (False, [])
    assert "task 6 was blocked" in shown["paused_because"]
    told = {"id": chore, "name": shown["name"], "reason": shown["paused_because"]}
    assert daemon.get("/inbox")["paused_triggers"] == [told]
    assert f"vincent trigger show {chore}" in daemon.cli("inbox").stdout
    resumed = daemon.patch(f"/triggers/{chore}", enabled=True)
    assert (resumed["failures"], resumed["paused_because"]) == (0, None)
    assert "paused_triggers" not in daemon.get("/inbox")


def test_a_replacement_starts_only_once_the_replaced_tasks_processes_have_ended(daemon, latch):
    running, ending = latch(), latch()
    first = f"trap '{ending.hold}; touch ~/ended; exit 1' TERM; {running.hold} & wait"
    work = command("work", f"if [ $VINCENT_TASK_ID = 1 ]; then {first}; else test -e ~/ended; fi")
    chore = triggers.add(daemon, work, overlap="replace")
    fire(daemon, chore)
    running.reached()
    fire(daemon, chore)
    ending.reached()
    assert daemon.task(2)["state"] == "queued"
    ending.open()
    assert daemon.wait(2)["state"] in ("done", "archived")


def test_a_replacement_that_a_crash_cut_off_is_finished_but_a_queue_from_before_an_edit_stays(daemon):
    cut_off, edited = (triggers.add(daemon, gate(), name=name, overlap="queue") for name in ("a", "b"))
    for chore in (cut_off, cut_off, edited, edited):
        fire(daemon, chore)
    assert [daemon.wait(it)["state"] for it in (1, 3)] == ["awaiting_gate"] * 2
    daemon.kill()
    triggers.execute(daemon, "UPDATE triggers SET settings = json_set(settings, '$.overlap', 'replace')")
    triggers.rewrite(daemon, edited, updated_at="2999-01-01T00:00:00Z")
    daemon.start()
    assert daemon.wait(2)["state"] == "awaiting_gate"
    assert tidied(daemon, 1)["archived_from"] == "aborted"
    assert [daemon.task(it)["state"] for it in (3, 4)] == ["awaiting_gate", "queued"]


def test_a_restart_leaves_a_replaced_task_that_a_person_has_reopened(daemon):
    chore = triggers.add(daemon, gate(), task={"paused": True}, overlap="replace")
    for _ in range(2):
        fire(daemon, chore)
    tidied(daemon, 1)
    assert [daemon.act(1, "reopen")["state"] for _ in range(2)] == ["aborted", "paused"]
    daemon.crash_and_restart()
    assert [daemon.task(it)["state"] for it in (1, 2)] == ["paused", "paused"]


def test_a_task_that_cannot_be_made_is_a_failure_and_replaces_nothing(daemon):
    daemon.add_workflow("upkeep", gate())
    chore = triggers.add(daemon, task={"workflow": "upkeep"}, overlap="replace")
    fire(daemon, chore)
    daemon.patch(f"/triggers/{chore}", task={"fetch": True})  # Only making the task finds this fault.
    assert "no upstream" in fire(daemon, chore)[0]["reason"]
    (daemon.repository.path / ".vincent/workflows/upkeep.yaml").unlink()
    assert all("upkeep" in fire(daemon, chore)[0]["reason"] for _ in range(2))
    assert daemon.wait(1)["state"] == "awaiting_gate"
    (paused,) = [it for it in daemon.history() if it["type"] == "trigger.paused"]
    assert "failed 3 times running" in paused["payload"]["reason"]
    assert "upkeep" in daemon.request("PATCH", f"/triggers/{chore}", {"enabled": True}).error["message"]


def test_each_new_line_gets_one_task_even_if_it_was_held_back_and_is_not_printed_again(daemon):
    lines = daemon.home / "lines"
    lines.write_bytes(b"\xef\xbb\xbfone\r\n\r\n  two \r\none\r\nBAD\n" + b"x" * 5000 + b"\nthree\nfour")
    declared = [{"name": "item", "required": True, "pattern": "[a-z]+"}]
    daemon.add_workflow("each", gate(), fields=declared)
    task = {"workflow": "each", **HELD}
    chore = triggers.add(daemon, command="cat ~/lines", task=task, max_per_day=3)
    shown = triggers.until(daemon, chore, lambda it: "held" in outcomes(it))
    assert outcomes(shown) == ["created", "created", "skipped", "skipped", "created", "held"]
    assert shown["waiting"] == 1
    assert "fields.item" in shown["firings"][3]["reason"]
    lines.write_text("two\nfive\n")
    daemon.patch(f"/triggers/{chore}", max_per_day=10)
    assert [it["item"] for it in fire(daemon, chore)] == ["four", "five"]
    assert fire(daemon, chore) == []
    assert items(daemon) == ["one", "two", "three", "four", "five"]
    assert daemon.task(1)["title"] == "A task: one"


def test_a_line_reaches_an_agent_and_a_command_as_text(site):
    line = "$(touch ~/ran) {{ 7 * 7 }} 'a\""
    (site.home / "lines").write_text(line)
    site.script_agent("cat > ~/prompt")
    daemon = site.start()
    runs = [{"prompt": "Look into it"}, {"command": 'printf %s "$VINCENT_ITEM" > ~/item'}]
    for number, run in enumerate(runs, 1):
        chore = triggers.add(daemon, name=f"n{number}", command="cat ~/lines", task={"run": run})
        triggers.until(daemon, chore, lambda it: it["firings"])
        daemon.wait(number, "archived")
    assert f"Look into it\n\nThe item: {line}" in (site.home / "prompt").read_text()
    assert (site.home / "item").read_text() == line
    assert not (site.home / "ran").exists()


def test_a_command_that_fails_floods_or_hangs_makes_no_task_and_pauses_its_trigger(daemon):
    script = daemon.home / "script"
    chore = triggers.add(daemon, gate(), command=". ~/script", enabled=False)

    def reason(text):
        script.write_text(text)
        return "".join(it["reason"] for it in fire(daemon, chore))

    assert reason("echo line; echo broken >&2; exit 7") == "the command exited with status 7: broken"
    assert reason("yes") == "the command printed more than 1 MB"
    assert "over 10000" in reason("seq 10001")
    assert reason("true") == ""
    assert daemon.get(f"/triggers/{chore}")["failures"] == 0
    daemon.configure(defaults={"command_timeout": "200ms"})
    script.write_text("sleep 60")
    daemon.patch(f"/triggers/{chore}", enabled=True, every="1s")
    shown = triggers.until(daemon, chore, lambda it: not it["enabled"])
    assert (shown["firings"][0]["reason"], shown["firings"][0]["times"]) == (
        "the command ran for over 200ms",
        3,
    )
    assert daemon.get("/tasks") == []


def test_a_command_outlives_neither_a_crash_nor_a_stop_nor_its_trigger(daemon, latch):
    held = latch()
    chore = triggers.add(daemon, gate(), command=held.hold)
    first = held.reached()
    daemon.crash_and_restart()
    assert not alive(first)
    second = held.reached(2)
    daemon.stop()
    assert not alive(second)
    daemon.start()
    third = held.reached(3)
    assert daemon.get(f"/triggers/{chore}")["firings"] == []
    daemon.request("DELETE", f"/triggers/{chore}")
    eventually(lambda: not alive(third))


def test_a_poll_that_began_before_a_pause_makes_no_task_and_loses_no_line(daemon, latch):
    held = latch()
    chore = triggers.add(
        daemon, gate(), command=f"{held.hold}; mkdir ~/once 2>&- && echo one; true", task=HELD
    )
    held.reached()
    daemon.patch(f"/triggers/{chore}", enabled=False)
    held.open()
    triggers.until(daemon, chore, lambda it: it["waiting"])
    (firing,) = fire(daemon, chore)
    assert (firing["item"], firing["due_at"]) == ("one", None)


def test_kills_neither_lose_nor_double_a_line_or_a_time(daemon):
    rng, count = random.Random(19), 150
    lines = triggers.add(daemon, gate(), command=f"seq {count}", task=HELD, max_per_day=1000)
    clock = triggers.add(daemon, gate(), name="clock", every="1s", overlap="queue", task=HELD)
    for _ in range(10):
        with daemon.stream("/events") as frames:
            if daemon.get(f"/triggers/{lines}")["made_today"] < count:
                next(it for it in frames if it["event"] == "task.created")
            time.sleep(rng.uniform(0, 0.02))  # Chooses the moment; nothing is waited for.
            daemon.kill()
        daemon.start()
    by_line = triggers.until(daemon, lines, lambda it: it["made_today"] >= count and not it["waiting"])
    triggers.until(daemon, clock, lambda it: it["firings"])
    by_time = daemon.patch(f"/triggers/{clock}", enabled=False)
    tasks = daemon.get("/tasks")
    assert [it["fields"]["item"] for it in tasks if "fields" in it] == [str(n) for n in range(count, 0, -1)]
    for trigger in (by_line, by_time):
        made = [it["id"] for it in tasks if it["trigger"]["id"] == trigger["id"]]
        assert [it["task_id"] for it in trigger["firings"]] == made
    assert len({it["due_at"] for it in by_time["firings"]}) == len(by_time["firings"])


def test_a_firing_that_cannot_be_stored_leaves_no_task(daemon):
    chore = triggers.add(daemon, gate(), task=HELD)
    triggers.execute(
        daemon, "CREATE TRIGGER no BEFORE INSERT ON firings BEGIN SELECT RAISE(ABORT, 'no'); END"
    )
    assert daemon.request("POST", f"/triggers/{chore}/fire").status == 500
    assert daemon.get("/tasks") == []
    assert daemon.get(f"/triggers/{chore}")["made_today"] == 0
    daemon.stop()
    for log in daemon.data_dir.glob("logs/*"):  # The fault is the test's own.
        log.unlink()


@pytest.mark.skipif(not os.path.isdir("/proc/self/task"), reason="threads are counted through /proc")
def test_idle_triggers_have_no_thread(daemon):
    def threads():
        return len(os.listdir(f"/proc/{daemon.pid}/task"))

    before = threads()
    ids = [triggers.add(daemon, gate(), name=f"n{n}", command="true") for n in range(10)]
    for it in ids:
        triggers.until(daemon, it, lambda it: epoch(it["next_at"]) > time.time() + HOUR)
    eventually(lambda: threads() <= before)


def test_an_issue_gets_one_restricted_task_once_a_writer_has_labelled_it(site, forge):  # noqa: F811
    numbers = [forge.add_issue(title, "Words") for title in ("Ours", "Theirs", "Closed", "Other", "Redone")]
    ours, theirs, closed, other, redone = numbers
    for number in (ours, closed, redone):
        forge.label_issue(number, "agent")
    forge.label_issue(other, "bug")
    forge.label_issue(theirs, "agent", "stranger")
    forge.label_issue(theirs, "bug")
    for added in (False, True, False, True):  # More than a page of events.
        forge.label_issue(redone, "agent", "stranger", added)
    forge.add_issue("Unknown", labels=["agent"])
    forge.closed_issues.add(closed)
    daemon = site.start()
    keys = {"issues": {"label": "agent"}, "enabled": False}
    chore = triggers.add(daemon, gate(), task={"title": "", **HELD}, **keys)
    assert [(it["item"], it["task_id"] or it["reason"].split()[0]) for it in fire(daemon, chore)] == [
        ("#1 Ours", 1),
        ("#2 Theirs", "stranger"),
        ("#5 Redone", "stranger"),
        ("#6 Unknown", type(forge).__name__),
    ]
    task = daemon.task(1)
    assert (task["title"], task["restricted"], task["github_issue"]["number"]) == ("#1 Ours", True, ours)
    for number in (ours, theirs):
        forge.label_issue(number, "agent", added=False)
        forge.label_issue(number, "agent")
    daemon.patch(f"/triggers/{chore}", task={"restricted": False})
    assert [(it["item"], it["task_id"]) for it in fire(daemon, chore)] == [("#2 Theirs", 2)]
    assert not daemon.task(2)["restricted"]
    assert fire(daemon, chore) == []
    for status, failures in ((500, 0), (401, 1)):  # An outage is not the trigger's fault.
        forge.fail_next("GET", ".*/issues", status)
        assert fire(daemon, chore)[0]["outcome"] == "failed"
        assert daemon.get(f"/triggers/{chore}")["failures"] == failures


@only_github
def test_a_task_archives_itself_once_its_pull_request_is_merged_on_the_forge(site, forge):  # noqa: F811
    forge.label_issue(forge.add_issue("Add a line"), "agent")
    daemon = site.start()
    task = daemon.draft(title="", run={"pr": True, "until": "opened"})
    added = daemon.post(
        "/triggers", name="n", task=task, issues={"label": "agent"}, every="1h", enabled=False
    )
    assert any("fake cannot be restricted" in it for it in added["warnings"])
    chore = daemon.patch("/triggers/1", task={"restricted": False}, enabled=True)["id"]
    triggers.until(daemon, chore, lambda it: it["firings"])
    assert "archiving" not in daemon.wait(1, "done")
    forge.merge(forge.pulls[0])
    assert tidied(daemon, 1)["state"] == "archived"
