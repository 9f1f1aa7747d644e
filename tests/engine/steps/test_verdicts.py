"""Each verdict of a proof, from the trials that it needs and no others."""

import json
import shutil

import pytest

from tests.support.landing import checks_run, commit_project_file, worktree
from tests.support.proving import (
    CHECK,
    FILES,
    FIX,
    LOOSEN,
    NEW_TEST,
    RED_TEST,
    REFACTOR,
    edit,
    proof,
    proved,
    trials,
    work,
)
from tests.support.repository import Repository
from tests.support.steps import command, step
from tests.support.waiting import alive, eventually

IN_A_TRIAL = '[ "${VINCENT_STEP_ID#__trial}" != "$VINCENT_STEP_ID" ]'


@pytest.fixture
def daemon(site):
    site.repository.commit(FILES)
    return site.start()


@pytest.fixture
def red(daemon):
    daemon.repository.commit(RED_TEST)
    return daemon


def test_a_fix_with_a_new_test_is_proven_and_the_failure_is_the_evidence(daemon):
    shown = proved(daemon, f"{FIX}; {NEW_TEST}; echo more >> README")
    assert shown["verdict"] == "proven"
    assert trials(shown) == [("clean", "passed"), *[("without_change", "failed")] * 2, ("clean", "passed")]
    assert "FAILED tests/test_new.sh" in shown["evidence"]
    assert shown["paths"] == {
        "test": ["tests/test_new.sh"],
        "harness": [],
        "prose": ["README"],
        "code": ["calc.sh"],
    }
    assert shown["current"]


def test_a_test_that_was_added_to_an_old_file_is_no_weakening(daemon):
    shown = proved(daemon, f"""{FIX}; echo 'test "$(add 1 1)" = 2' >> tests/test_twice.sh""")
    assert shown["verdict"] == "proven"
    assert [name for name, _ in trials(shown)] == [
        "clean",
        "original_tests",
        "without_change",
        "without_change",
    ]


@pytest.mark.parametrize(
    ("cheat", "line"),
    [
        (LOOSEN, "-. ./calc.sh"),
        (f"{REFACTOR}; rm tests/test_add.sh", "+++ /dev/null"),
        (f"{REFACTOR}; mv tests/test_add.sh add.off", "--- a/tests/test_add.sh"),
        (f"{REFACTOR}; echo true > check.sh", "+true"),
    ],
    ids=["loosened", "deleted", "moved away", "runner edited"],
)
def test_a_weakened_test_or_runner_is_caught_with_its_lines(red, cheat, line):
    shown = proved(red, cheat)
    assert shown["verdict"] == "tests_changed"
    assert trials(shown) == [("clean", "passed"), ("original_tests", "failed")]
    assert line in shown["evidence"]


@pytest.mark.parametrize(
    ("script", "verdict", "names"),
    [
        (REFACTOR, "unproven", ["clean", "without_change", "sabotage"]),
        ("echo 'unused() { :; }' > other.sh", "blind", ["clean", "without_change", "sabotage"]),
        ("cp tests/test_twice.sh tests/test_again.sh", "tests_only", ["clean"]),
        ("echo more >> README", "not_applicable", []),
        ("true", "not_applicable", []),
    ],
)
def test_the_milder_verdicts(daemon, script, verdict, names):
    shown = proved(daemon, script)
    assert shown["verdict"] == verdict
    assert [name for name, _ in trials(shown)] == names


@pytest.mark.parametrize(
    ("files", "check", "cheat"),
    [
        ({"Makefile": "test:\n\tsh check.sh\n"}, "make test", "echo 'test:' > GNUmakefile"),
        (
            {"Makefile": "test:\n\t@sh $(CURDIR)/scripts/unit.sh\n", "scripts/unit.sh": CHECK},
            "make test",
            "echo true > scripts/unit.sh",
        ),
        ({"all.sh": "sh tools/each.sh\n", "tools/each.sh": CHECK}, "sh all.sh", "echo true > tools/each.sh"),
        (
            {"test_red.py": "raise SystemExit(1)\n"},
            "python3 -B -m unittest -q",
            "echo > unittest.py",
        ),
    ],
    ids=["makefile shadowed", "script of a recipe", "script of a script", "runner shadowed"],
)
def test_a_runner_that_the_check_only_leads_to_is_its_harness(red, files, check, cheat):
    red.repository.commit(files)
    assert proved(red, f"{REFACTOR}; {cheat}", check)["verdict"] == "tests_changed"


@pytest.mark.parametrize(
    ("change", "verdict"), [("s/^    5$/    -1/", "inconclusive"), ("s/a - b/a + b/", "proven")]
)
def test_a_red_test_inside_the_code_proves_a_fix_and_not_its_own_weakening(daemon, change, verdict):
    daemon.repository.commit(
        {"calc.py": 'def add(a, b):\n    """\n    >>> add(2, 3)\n    5\n    """\n    return a - b\n'}
    )
    assert proved(daemon, edit("calc.py", change), "python3 -B -m doctest calc.py")["verdict"] == verdict


def test_a_passing_test_that_is_deleted_is_shown(daemon):
    shown = proved(daemon, "echo true > tests/test_twice.sh")
    assert (shown["verdict"], "tests no less" in shown["summary"]) == ("tests_only", True)
    assert "-. ./calc.sh" in shown["evidence"]


@pytest.mark.parametrize("value", ["ready", "$VINCENT_PORT"])
def test_what_the_setup_edits_is_no_part_of_the_change_and_stays_in_each_trial(daemon, value):
    daemon.repository.commit({"conf": "unset\n"})
    commit_project_file(daemon, setup=f"echo {value} > conf")
    shown = proved(daemon, REFACTOR, f"grep -qx {value} conf && {CHECK}")
    assert (shown["verdict"], shown["paths"]["code"]) == ("unproven", ["calc.sh"])


def test_what_the_check_leaves_is_no_part_of_the_change(daemon):
    assert (
        proved(daemon, "echo more >> README", f"{CHECK} && touch report.xml")["verdict"] == "not_applicable"
    )


@pytest.mark.parametrize("runs", [1, 2])
def test_a_check_that_wears_out_what_the_setup_made_proves_nothing(daemon, runs):
    commit_project_file(daemon, setup="touch db.local")
    check = f"echo >> db.local; test $(wc -l < db.local) -le {runs} && {CHECK}"
    assert proved(daemon, f"{REFACTOR}; echo true >> tests/test_twice.sh", check)["verdict"] == "inconclusive"


def test_a_test_that_is_killed_under_make_has_not_failed(daemon):
    daemon.repository.commit({"Makefile": "test:\n\t@grep -q ' + ' calc.sh || kill -9 $$$$\n"})
    assert proved(daemon, FIX, "make test")["verdict"] == "inconclusive"


def test_a_check_that_names_the_worktree_runs_in_the_trials_checkout(red):
    task = red.after(red.run(work(FIX, "cd {{ worktree.path }} && echo >> runs.local && " + CHECK)), "prove")
    assert (task["proof"], (worktree(task) / "runs.local").read_text()) == ("proven", "\n")


def test_a_task_with_no_check_has_nothing_to_prove(daemon):
    shown = proof(daemon, daemon.after(daemon.run(command("work", FIX)), "prove"))
    assert shown["verdict"] == "not_applicable"
    assert "vincent init" in shown["summary"]


@pytest.mark.parametrize(("was_red", "said"), [(True, "was red before"), (False, "the change breaks it")])
def test_a_red_check_says_whether_the_base_is_red_too_and_the_task_stays_blocked(daemon, was_red, said):
    daemon.repository.commit(RED_TEST if was_red else {"other": ""})
    blocked = daemon.run(work(edit("calc.sh", "s/ 2/ 3/")))
    task = daemon.after(blocked, "prove")
    assert (task["proof"], task["block_message"]) == ("failed", blocked["block_message"])
    assert said in proof(daemon, task)["summary"]
    assert [name for name, _ in trials(proof(daemon, task))] == ["baseline"]


def test_leaning_on_an_ignored_file_is_not_reproducible(red):
    shown = proved(red, "echo 'add() { echo 5; }' > add.local; echo '. ./add.local' >> calc.sh")
    assert shown["verdict"] == "not_reproducible"
    assert "add.local" in shown["summary"]
    assert "no `setup`" in shown["summary"]


@pytest.mark.parametrize(
    ("answers", "said"),
    [
        ("0 0 1 0", "failed and then passed"),
        ("0 0 1 1 1", "passed and then failed"),
        ("0 0 137", "could not run to its end"),
    ],
)
def test_a_flaky_or_killed_check_proves_nothing(daemon, answers, said):
    check = f'echo >> ~/runs; set -- {answers}; shift $(($(wc -l < ~/runs) - 1)); exit "$1"'
    shown = proved(daemon, FIX, check)
    assert shown["verdict"] == "inconclusive"
    assert said in shown["summary"]


def test_a_trial_that_hangs_without_the_change_has_not_failed(daemon):
    task = daemon.run(work(FIX, "grep -q ' + ' calc.sh || sleep 600", check_timeout="2s"))
    shown = proof(daemon, daemon.after(task, "prove"))
    assert shown["verdict"] == "inconclusive"
    assert trials(shown)[-1] == ("without_change", "timed_out")


@pytest.mark.parametrize("where", ["in the trial", "in the worktree"])
def test_a_setup_that_fails_is_inconclusive(daemon, where):
    commit_project_file(daemon, setup="test ! -e ~/offline")
    task = daemon.run(work(FIX))
    (daemon.home / "offline").touch()
    if where == "in the worktree":
        shutil.rmtree(worktree(task))
    task = daemon.after(task, "prove")
    assert (task["state"], task["proof"]) == ("done", "inconclusive")
    assert "setup failed" in proof(daemon, task)["summary"]


@pytest.mark.parametrize(
    ("files", "check"),
    [
        ({"verify.sh": ". ./calc.sh; test $(add 1 1) = 2"}, "sh verify.sh"),
        (
            {"checks/test_it.sh": ". ./calc.sh; test $(add 1 1) = 2", "conftest.py": ""},
            "sh checks/test_it.sh",
        ),
    ],
)
def test_a_file_that_the_check_names_and_the_base_lacks_is_not_held_against_the_task(daemon, files, check):
    writes = "; ".join(f"echo '{text}' > {name}" for name, text in files.items())
    assert proved(daemon, f"{FIX}; mkdir checks; {writes}", check)["verdict"] == "proven"


def test_the_first_tests_of_a_project_may_change_its_harness(site):
    site.repository.commit({"calc.sh": FILES["calc.sh"], "Makefile": "all:\n"})
    recipe = r"printf 'test:\n\tsh tests/test_new.sh\n' >> Makefile"
    assert (
        proved(site.start(), f"{FIX}; mkdir tests; {NEW_TEST}; {recipe}", "make test")["verdict"] == "proven"
    )


def test_the_projects_rules_go_over_the_built_in_ones_and_the_task_cannot_change_them(daemon):
    daemon.repository.commit({"cases/add": "5\n", "prompt.md": "old\n"})
    commit_project_file(daemon, proof={"tests": ["cases/"], "code": ["/prompt.md"]})
    cheat = f"{REFACTOR}; echo -1 > cases/add; echo new > prompt.md; echo '{{}}' > .vincent/project.yaml"
    shown = proved(
        daemon,
        cheat,
        '. ./calc.sh; test "$(add 2 3)" = "$(cat cases/add)"'.replace(". ./calc.sh", 'eval "$(cat calc.sh)"'),
    )
    assert shown["verdict"] == "tests_changed"
    assert shown["paths"]["code"] == ["calc.sh", "prompt.md"]


def test_trials_are_readied_once_like_a_worktree_and_leave_the_task_as_it_was(daemon):
    daemon.repository.commit({".worktreeinclude": "secret.local\n"})
    daemon.repository.write({"secret.local": ""})
    daemon.repository.git("tag", "v1")
    note = 'echo "$PWD $VINCENT_PORT" >> ~/{}'
    commit_project_file(
        daemon, setup=f"touch made.local; {note.format('setups')}", teardown=note.format("teardowns")
    )
    check = f"test -e made.local -a -e secret.local && git describe --tags && {CHECK}"
    task = daemon.run(work(f"{FIX}; {NEW_TEST}", check))
    before = checks_run(daemon, task), daemon.repository.git("status", "--porcelain", cwd=worktree(task))
    assert daemon.after(task, "prove")["proof"] == "proven"
    assert (
        checks_run(daemon, task),
        daemon.repository.git("status", "--porcelain", cwd=worktree(task)),
    ) == before
    own, trial = (it.split() for it in (daemon.home / "setups").read_text().splitlines())
    assert (own[0] != trial[0], own[1] != trial[1]) == (True, True)
    assert (daemon.home / "teardowns").read_text().split() == trial
    assert list((daemon.data_dir / "reviews").iterdir()) == []


def test_what_one_trial_leaves_does_not_answer_for_the_next(daemon):
    check = (
        "test ! -e stamp.local && touch stamp.local && grep -q add calc.sh && { sleep 600 & echo $! >> "
        "~/pids; } >/dev/null 2>&1"
    )
    assert proved(daemon, REFACTOR, check)["verdict"] == "unproven"
    assert not any(map(alive, (daemon.home / "pids").read_text().split()))


def test_a_build_that_the_setup_made_is_not_taken_for_the_swapped_files(red):
    red.repository.commit({"Makefile": "built.local: calc.sh\n\tcp calc.sh built.local\n"})
    commit_project_file(red, setup="make")
    assert proved(red, f"sleep 1; {FIX}", "make && grep -q ' + ' built.local")["verdict"] == "proven"


def test_a_submodule_is_there_and_its_pointer_is_code(daemon):
    daemon.repository.git("config", "--global", "protocol.file.allow", "always")
    library = Repository(daemon.home / "library", daemon.env)
    daemon.repository.git("submodule", "add", "-q", str(library.path), "lib")
    daemon.repository.commit({})
    library.commit({"new": ""})
    assert (
        proved(daemon, "git -C lib pull -q origin main", "test -e lib/README -a -e lib/new")["verdict"]
        == "proven"
    )


def test_a_filter_gives_trials_the_files_that_a_worktree_has(daemon):
    for kind in ("clean", "smudge"):
        daemon.repository.git("config", f"filter.rot.{kind}", "tr a-z n-za-m")
    daemon.repository.commit({".gitattributes": "data filter=rot\n", "data": "plain\n"})
    assert proved(daemon, f"{FIX}; {NEW_TEST}", f"grep -q plain data && {CHECK}")["verdict"] == "proven"


def test_a_second_proof_reuses_the_trials_and_a_changed_task_has_none(red):
    task = red.after(red.run(work(FIX)), "prove")
    first = proof(red, task)
    assert proof(red, red.after(task, "prove"))["trials"] == first["trials"]
    red.repository.commit({"calc.sh": f"{FILES['calc.sh']}\n\n\n\n# The end.\n"})
    assert red.after(task, "merge")["proof"] == "proven"
    assert proof(red, task)["current"]
    assert red.after(task, "follow_up", run=REFACTOR)["proof"] is None
    assert not proof(red, task)["current"]


def test_a_check_that_is_given_for_one_proof_is_none_of_the_tasks(red):
    task = red.after(red.run(work(FIX)), "prove", check="false")
    assert (task["proof"], task["verification"]) == ("failed", "passed")
    assert red.after(task, "merge")["outcome"] == "merged"


def test_hunks_that_the_check_does_not_miss_are_marked_in_a_patch_that_still_applies(red):
    shown = proved(red, f"{FIX}; {REFACTOR}; echo 'x=1' > 'new é.sh'", hunks=True)
    assert shown["untested"] == [
        {"path": "calc.sh", "start_line": 9, "end_line": 9},
        {"path": "new é.sh", "start_line": 1, "end_line": 1},
    ]
    assert shown["hunks"] == {"total": 3, "not_reached": 0}
    patch = red.cli("task", "diff", 1).stdout
    assert [it.partition("[")[2] for it in patch.splitlines() if it.startswith("@@")] == [
        "",
        "untested: 9-9]",
        "untested: 1-1]",
    ]
    (red.home / "patch").write_text(patch)
    red.repository.git("apply", "--check", str(red.home / "patch"))
    assert "1 untested hunk" in red.cli("task", "diff", 1, "--stat").stdout


def test_hunks_that_there_is_no_time_for_are_counted(red):
    check = f"case $VINCENT_STEP_ID in *hunk) sleep 600;; esac; {CHECK}"
    task = red.run(work(f"{FIX}; {REFACTOR}", check), step("prove", "prove", hunks=True, max_time="1s"))
    assert task["proof"] == "proven"
    assert proof(red, task)["hunks"] == {"total": 2, "not_reached": 2}
    assert proof(red, task)["untested"] == []


@pytest.mark.parametrize("end", ["kill", "cancel", "stop"])
def test_an_end_during_a_trial_leaves_no_checkout_or_process_and_changes_no_file(red, latch, end):
    held = latch()
    task = red.run(work(FIX, f"if {IN_A_TRIAL}; then echo junk >> calc.sh.out; {held.hold}; fi; {CHECK}"))
    red.act(task["id"], "prove")
    pid = held.reached()
    if end == "cancel":
        red.act(task["id"], "cancel")
    else:
        red.act(task["id"], "pause")
        getattr(red, end)()
        red.start()
    eventually(lambda: not alive(pid) and not list(red.data_dir.glob("reviews/*")))
    assert red.repository.git("status", "--porcelain", cwd=worktree(task)) == "M calc.sh"
    held.open()
    assert red.after(task, "prove" if end == "cancel" else "resume")["proof"] == "proven"


def test_the_journal_has_the_trials_and_the_verdict(red):
    red.after(red.run(work(REFACTOR)), "prove")
    records = [json.loads(it) for it in red.cli("task", "journal", 1).stdout.splitlines()]
    trial, baseline, verdict = (it for it in records if it["type"].startswith(("proof.", "verify.baseline")))
    assert (trial["name"], trial["outcome"]) == ("baseline", "failed")
    assert baseline["ok"] is False
    assert verdict["verdict"] == "failed"
