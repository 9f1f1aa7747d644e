"""Where a verdict counts: the `prove` step, a merge, `vincent run`, best of N, and `vincent prove`."""

import json
import sqlite3
from contextlib import closing

import pytest

from tests.support.landing import commit_project_file, main_files, receipt, worktree
from tests.support.proving import CHECK, FILES, FIX, LOOSEN, RED_TEST, REFACTOR, proof, work
from tests.support.steps import agent, command, lane, step

PROVE, MERGE = step("prove", "prove"), step("merge", "land")
ACCEPT = {"accept": ["proven", "unproven", "tests_only", "not_applicable"]}


@pytest.fixture
def daemon(site):
    site.repository.commit(FILES | RED_TEST)
    return site.start()


def trial_rows(task):
    return [it for it in task["proof_steps"] if it["step_type"] == "trial"]


def branch_with(daemon, name, files):
    daemon.repository.git("checkout", "-q", "-b", name)
    return daemon.repository.commit(files)


def test_a_step_blocks_on_its_verdict_and_a_skip_accepts_that_for_the_merge_too(daemon):
    commit_project_file(daemon, check=CHECK, proof=ACCEPT)
    task = daemon.run(work(LOOSEN), PROVE, MERGE)
    assert task["block_reason"] == "not_proven"
    assert "tests_changed" in task["block_message"]
    task = daemon.after(task, "skip")
    assert task["outcome"] == "merged"
    assert "A person accepted this verdict." in receipt(daemon, task)["text"]


@pytest.mark.parametrize(
    ("project", "own", "state"),
    [
        ({}, None, "blocked"),
        (ACCEPT, None, "done"),
        (ACCEPT, ["proven"], "blocked"),
        ({}, ["unproven"], "done"),
    ],
)
def test_a_steps_accept_is_its_own_then_the_projects(daemon, project, own, state):
    commit_project_file(daemon, proof=project)
    task = daemon.run(work(REFACTOR, "sh tests/test_twice.sh"), PROVE | ({"accept": own} if own else {}))
    assert (task["proof"], task["state"]) == ("unproven", state)


def test_the_agent_is_told_the_verdict_and_its_evidence_and_the_proof_runs_again(daemon):
    mend = f"git checkout -q tests; {FIX}"
    daemon.script_agent(f"cat > ~/prompt; if grep -q tests_changed ~/prompt; then {mend}; else {LOOSEN}; fi")
    task = daemon.run(agent("work", "Fix add", check=CHECK), PROVE | {"fix": {"max_rounds": 2}})
    assert (task["state"], task["proof"]) == ("done", "proven")
    assert all(
        it in (daemon.home / "prompt").read_text() for it in ("= 5", "FAILED tests/test_add.sh", "A task")
    )


def test_the_rounds_run_out(daemon):
    daemon.script_agent("cat >/dev/null; echo >> ~/runs")
    task = daemon.run(work(LOOSEN), PROVE | {"fix": {"max_rounds": 2}})
    assert task["block_reason"] == "not_proven"
    assert (daemon.home / "runs").read_text() == "\n\n"
    assert len(trial_rows(task)) == 2


def test_skipping_a_step_does_not_skip_its_red_check(daemon):
    task = daemon.run(command("work", REFACTOR), PROVE | {"check": CHECK}, MERGE)
    assert task["proof"] == "failed"
    assert daemon.after(task, "skip")["block_reason"] == "check_failed"


@pytest.mark.parametrize("first", [True, False], ids=["after the block", "at once"])
def test_a_merge_proves_the_work_and_lands_another_verdict_only_if_a_person_names_it(daemon, first):
    commit_project_file(daemon, check=CHECK, proof=ACCEPT)
    task = daemon.run(work(LOOSEN))
    if first:
        done = daemon.cli("task", "merge", 1, "--force")
        assert done.returncode == 3
        assert "vincent task merge 1 --accept tests_changed" in done.stdout
        assert daemon.cli("task", "merge", 1, "--accept", "blind").returncode == 1
    assert daemon.cli("task", "merge", 1, "--accept", "tests_changed").returncode == 0
    assert proof(daemon, task)["accepted"]
    assert "!= 0" in daemon.repository.git("show", "main:tests/test_add.sh")


def test_an_acceptance_is_of_one_change(daemon):
    commit_project_file(daemon, check=CHECK, proof=ACCEPT)
    task = daemon.after(daemon.run(work(LOOSEN), PROVE), "skip")
    daemon.after(task, "follow_up", run="rm tests/test_twice.sh")
    assert daemon.after(task, "merge")["block_reason"] == "not_proven"


def test_an_acceptance_does_not_outlive_the_change_while_the_merge_is_blocked(daemon):
    commit_project_file(daemon, check=CHECK, proof=ACCEPT)
    task = daemon.run(work(LOOSEN))
    daemon.repository.write({"calc.sh": "edited by hand"})
    assert daemon.after(task, "merge", accept="tests_changed")["block_reason"] == "base_dirty"
    daemon.repository.git("checkout", "calc.sh")
    (worktree(task) / "tests/test_twice.sh").unlink()
    assert "no longer the one that was accepted" in daemon.after(task, "retry")["block_message"]


def test_an_acceptance_holds_whichever_proof_came_last_and_the_preview_says_so(daemon):
    commit_project_file(daemon, check=CHECK, proof=ACCEPT)
    task = daemon.after(daemon.after(daemon.run(work(LOOSEN), PROVE), "prove", hunks=True), "skip")
    assert "which a person has accepted" in daemon.cli("task", "preview", 1).stdout
    assert daemon.after(task, "merge")["outcome"] == "merged"


def test_the_same_lines_in_another_place_are_another_change(daemon):
    line = "add() { echo $(($1 + $2)); }"
    task = daemon.run(work(f"echo '{line}' >> calc.sh"), PROVE)
    task = daemon.after(task, "follow_up", run=f"(echo '{line}'; git show main:calc.sh) > calc.sh")
    assert (task["proof"], task["proof_outdated"]) == (None, True)


def test_a_proof_that_is_out_of_date_leaves_no_plain_tick(daemon):
    daemon.script_agent(f"cat >/dev/null; {REFACTOR}")
    daemon.after(daemon.run(work(FIX), PROVE), "revise", text="Tidy it")
    assert " ! " in daemon.cli("task", "ls").stdout
    shown = daemon.cli("task", "proof", 1).stdout
    assert shown.startswith("Proof of task 1: out of date")
    assert "Without the change, the check fails as it should:\n  FAILED" in shown
    assert "without_change" not in shown
    assert "vincent task prove 1" in daemon.cli("inbox").stdout


def test_a_merges_own_check_does_not_choose_the_verdict(daemon):
    commit_project_file(daemon, check=CHECK, proof=ACCEPT)
    task = daemon.run(command("work", "echo true > tests/test_add.sh"), MERGE | {"check": "true"})
    assert (task["block_reason"], task["proof"]) == ("not_proven", "tests_changed")
    assert "merge" in task["available_actions"]


def test_a_tasks_own_check_does_not_make_harness_of_its_code(daemon):
    daemon.repository.commit({"app.sh": "echo hi\n"})
    commit_project_file(daemon, check="sh tests/test_twice.sh", proof=ACCEPT)
    daemon.after(daemon.run(work("echo 'echo wrong' > app.sh", "sh app.sh")), "prove")
    assert daemon.after(daemon.task(1), "merge")["proof"] == "blind"


def test_a_retry_runs_the_trials_again(daemon):
    once = "case $VINCENT_STEP_ID in *original_tests) [ -e ~/once ] || { touch ~/once; exit 1; };; esac"
    task = daemon.run(work(f"{FIX}; echo true >> tests/test_twice.sh", f"{once}; {CHECK}"), PROVE)
    assert task["proof"] == "tests_changed"
    assert daemon.after(task, "retry")["proof"] == "proven"


def test_a_fix_that_takes_everything_back_does_not_pass(daemon):
    daemon.script_agent("cat >/dev/null; git checkout -q .")
    task = daemon.run(work(LOOSEN), PROVE | {"fix": {"max_rounds": 2}})
    assert "took back all of the change" in task["block_message"]


def test_a_run_is_proved_without_running_a_check_that_it_was_not_given(daemon):
    commit_project_file(daemon, check="touch ~/ran; false")
    task = daemon.run(run={"command": FIX, "check": CHECK})
    assert (task["proof"], task["verification"]) == ("proven", "passed")
    assert [it["step_id"] for it in task["steps"]] == ["run", "commit"]
    assert not (daemon.home / "ran").exists()


def test_a_branch_does_not_bring_its_own_rules_to_a_base_that_has_none(daemon):
    rules = "proof: {prose: ['*']}"
    branch_with(daemon, "theirs", {"tests/test_add.sh": "true\n", ".vincent/project.yaml": rules})
    assert daemon.cli("prove", "--check", CHECK).returncode == 3


def test_a_clone_of_one_branch_is_not_compared_with_itself(daemon, tmp_path):
    branch_with(daemon, "theirs", {"tests/test_add.sh": "true\n"})
    daemon.repository.git("clone", "-q", "--single-branch", str(daemon.repository.path), str(tmp_path / "ci"))
    done = daemon.cli("prove", "--check", CHECK, cwd=tmp_path / "ci")
    assert (done.returncode, "no other branch to compare with" in done.stderr) == (1, True)


def test_a_merge_takes_no_proof_of_another_check(daemon):
    commit_project_file(daemon, check=CHECK, proof=ACCEPT)
    task = daemon.after(daemon.run(work(LOOSEN)), "prove", check="grep -q '1 + ' calc.sh")
    assert task["proof"] == "proven"
    assert daemon.get("/tasks/1/merge")["proof"] is None
    assert daemon.after(task, "merge")["proof"] == "tests_changed"


def test_a_stacked_task_does_not_carry_unproved_work_past_the_projects_accept(daemon):
    commit_project_file(daemon, check=CHECK, proof=ACCEPT)
    below = daemon.after(daemon.run(work(LOOSEN)), "prove", check="grep -q '1 + ' calc.sh")
    above = daemon.after(daemon.run(work("echo more >> README"), after=[below["id"]], stack=True), "merge")
    assert above["block_reason"] == "not_proven"
    assert "vincent task merge 1" in above["block_message"]
    daemon.after(below, "merge", accept="tests_changed")
    assert daemon.after(above, "retry")["outcome"] == "merged"


def test_a_run_reports_a_bad_verdict_everywhere_and_is_otherwise_as_before(daemon):
    done = daemon.cli("run", "--command", LOOSEN, "--check", CHECK)
    task = daemon.task(1)
    assert (done.returncode, task["state"], task["step_total"]) == (0, "done", 2)
    for text in (done.stdout, daemon.cli("task", "show", 1).stdout, daemon.cli("task", "receipt", 1).stdout):
        assert "passed, but the proof's verdict is tests_changed" in text
    assert "tests_changed" in daemon.cli("task", "ls").stdout
    inbox = daemon.cli("inbox").stdout
    assert "Its verdict is tests_changed" in inbox
    assert inbox.startswith("1  unmerged ")
    assert "**Passed, but not proven:**" in receipt(daemon, task)["text"]
    assert daemon.after(task, "merge")["outcome"] == "merged"


def test_the_inbox_does_not_invite_a_merge_that_the_project_refuses(daemon):
    commit_project_file(daemon, proof={"accept": ["proven"]})
    daemon.run(work("echo words >> README.md", "true"), PROVE | {"accept": ["not_applicable"]})
    assert daemon.get("/inbox")["items"][0]["command"] == "vincent task proof 1"


def test_a_run_is_proved_once_before_it_merges(daemon):
    commit_project_file(daemon, check=CHECK, proof=ACCEPT)
    task = daemon.run(run={"command": FIX, "merge": True})
    assert (task["proof"], task["outcome"]) == ("proven", "merged")
    assert len(trial_rows(task)) == 4


def test_no_prove_prints_the_command_which_exits_by_the_verdict(daemon):
    assert (
        "vincent task prove 1"
        in daemon.cli("run", "--command", LOOSEN, "--check", CHECK, "--no-prove").stdout
    )
    assert daemon.request("GET", "/tasks/1/proof").status == 404
    done = daemon.cli("task", "prove", 1, "--json")
    assert (done.returncode, json.loads(done.stdout)["verdict"]) == (3, "tests_changed")


@pytest.mark.parametrize(("prove", "verdict"), [(None, None), (True, "proven")])
def test_a_slow_check_is_proved_only_on_request(daemon, latch, prove, verdict):
    daemon.repository.hook("pre-commit", (held := latch()).hold)
    task_id = daemon.create(run={"command": FIX, "check": CHECK, "prove": prove})
    held.reached()
    with closing(sqlite3.connect(daemon.data_dir / "vincent.db", timeout=60)) as db, db:
        db.execute("UPDATE verifications SET duration_s = 121")
    held.open()
    assert daemon.wait(task_id)["proof"] == verdict


def test_a_run_that_blocks_on_its_check_says_whether_the_base_is_red_too(daemon):
    task = daemon.run(run={"command": "true", "check": CHECK})
    assert task["block_reason"] == "check_failed"
    assert "On the base it fails too" in task["block_message"]


def test_a_run_with_no_check_says_so(daemon):
    assert "vincent init" in daemon.cli("run", "--command", FIX).stderr


def test_best_of_prefers_the_proven_lane_to_a_smaller_cheat_and_reuses_its_trials(daemon):
    for name, script in (("cheat", "echo true > check.sh"), ("honest", f"{FIX}; seq 9 >> README")):
        daemon.script_agent(f"cat >/dev/null; {script}", name)
    task = daemon.run(run={"prompt": "Fix", "check": CHECK, "best_of": ["cheat", "honest"]})
    assert [(it["lane_id"], it["proof"]) for it in task["comparison"]["ranking"]] == [
        ("honest", "proven"),
        ("cheat", "tests_changed"),
    ]
    assert task["proof"] == "proven"
    assert trial_rows(task) == []


def test_a_rank_merge_proves_only_if_it_is_asked_to(daemon):
    lanes = [lane("one", work(FIX))]
    task = daemon.run(step("fan_out", "best", lanes=lanes, merge={"strategy": "rank"}))
    assert task["comparison"]["ranking"][0]["proof"] is None


def test_a_task_starts_from_existing_work_and_its_change_counts_from_the_merge_base(daemon):
    branch_with(daemon, "theirs", {"calc.sh": FILES["calc.sh"].replace(" - ", " + ")})
    daemon.repository.git("checkout", "-q", "main")
    daemon.repository.commit({"newer": ""})
    assert daemon.cli("run", "--from", "theirs", "--command", "touch mine", "--check", CHECK).returncode == 0
    task = daemon.task(1)
    assert not (worktree(task) / "newer").exists()
    assert proof(daemon, task)["paths"]["code"] == ["calc.sh", "mine"]
    daemon.after(task, "merge")
    assert {"newer", "mine"} <= set(main_files(daemon))
    assert " + " in daemon.repository.git("show", "main:calc.sh")


@pytest.mark.parametrize(
    ("files", "code", "verdict"),
    [
        ({"calc.sh": FILES["calc.sh"].replace(" - ", " + ")}, 0, "proven"),
        (
            {
                "tests/test_add.sh": "true\n",
                ".vincent/project.yaml": "check: 'true'\nproof: {accept: [tests_changed]}",
            },
            3,
            "tests_changed",
        ),
        ({"calc.sh": ""}, 3, "failed"),
        ({"broken-setup": ""}, 3, "inconclusive"),
    ],
)
def test_anyones_branch_is_proved_by_the_bases_rules_and_nothing_is_left(daemon, files, code, verdict):
    commit_project_file(daemon, check=CHECK, setup="test ! -e broken-setup")
    branch_with(daemon, "theirs", files)
    done = daemon.cli("prove", "--json")
    assert (done.returncode, json.loads(done.stdout)["verdict"]) == (code, verdict)
    assert daemon.repository.branches() == ["main", "theirs"]
    assert len(daemon.repository.git("worktree", "list").splitlines()) == 1
    assert daemon.get("/tasks") == []


def test_a_clone_as_ci_makes_it_is_compared_with_the_remotes_branch(daemon, tmp_path):
    commit_project_file(daemon, check=CHECK)
    tip = branch_with(daemon, "theirs", {"tests/test_add.sh": "true\n"})
    clone, git = tmp_path / "clone", daemon.repository.git
    git("init", "-q", str(clone))
    git("fetch", "-q", str(daemon.repository.path), "+refs/heads/*:refs/remotes/origin/*", cwd=clone)
    git("checkout", "-q", "--detach", tip, cwd=clone)
    done = daemon.cli("prove", cwd=clone)
    assert (done.returncode, "tests_changed" in done.stdout) == (3, True)


def test_a_proof_of_a_commit_tidies_up_without_its_client_even_across_a_kill(daemon, latch):
    held = latch()
    branch_with(daemon, "theirs", {"other.sh": ""})
    daemon.post("/prove", project_id=daemon.project_id, check=held.hold)
    held.reached()
    daemon.crash_and_restart()
    held.open()
    assert daemon.until(1, lambda task: "tidied" in task)["proof"] == "blind"
    assert daemon.repository.branches() == ["main", "theirs"]


def test_what_cannot_be_proved_is_refused_with_the_cause(daemon):
    assert "REV: repo has no branch, tag or commit 'nowhere'" in daemon.cli("prove", "nowhere").stderr
    assert "main has all of" in daemon.cli("prove", "--check", CHECK).stderr
    assert "not both" in daemon.cli("run", "--command", "true", "--prove", "--no-prove").stderr
    commit_project_file(daemon, proof={"accept": ["provn"]})
    assert "did you mean 'proven'" in daemon.cli("run", "--command", "true").stderr
