"""`vincent run`."""

import json
import re
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.reviewing import answers
from tests.support.steps import agent, command, gate, lane, step
from tests.support.terminal import Terminal


def test_one_command_goes_from_no_daemon_to_a_checked_commit_on_a_branch(built):
    built.script_agent("if grep -q 'flag is missing'; then echo flag > feature; fi; echo did it")
    built.repository.git("checkout", "-q", "-b", "topic")
    built.repository.commit({"topic": ""})
    built.repository.write({"sub/scratch": "not committed"})
    check = "test -e feature || { echo flag is missing; false; }"
    done = built.cli("run", "add a --json flag", "--check", check, cwd=built.repository.path / "sub")
    assert done.returncode == 0, done.stderr
    story = [
        "did it",
        "  flag is missing",
        "failed (check_failed)",
        "attempt 2",
        "run succeeded",
        "1 file changed, +1 -0",
    ]
    assert sorted(story, key=done.stdout.index) == story
    assert "vincent/1-add-a-json-flag" in done.stdout
    for note in ("uncommitted changes", "Started the daemon", "Registered", "full-auto"):
        assert note in done.stderr
    assert (
        built.repository.git("log", "--format=%s", "topic..vincent/1-add-a-json-flag") == "add a --json flag"
    )
    assert built.repository.git("ls-tree", "--name-only", "vincent/1-add-a-json-flag").split() == [
        "README",
        "feature",
        "topic",
    ]
    assert "full-auto" not in built.cli("run", "again").stderr


def test_a_check_that_never_passes_commits_nothing_and_exits_3(daemon):
    done = daemon.cli("run", "--command", "touch new", "--check", "false", "--json")
    task = json.loads(done.stdout)
    assert (done.returncode, task["block_reason"], len(task["steps"])) == (3, "check_failed", 3)
    assert daemon.repository.git("rev-list", "--count", task["branch_name"]) == "1"


def test_a_run_that_changed_nothing_says_so(daemon):
    assert "No files changed" in daemon.cli("run", "--command", "true").stdout


def test_text_reaches_the_agent_as_typed_however_long_and_odd(daemon):
    daemon.script_agent("cat > prompt")
    text = "word " * 30 + "{{ task.title }} {{.Task.ID}} {% x\n\n# second: 😀\tline"
    task = json.loads(daemon.cli("run", "-", "--json", input=f"\ufeff{text}\r\n").stdout)
    assert daemon.repository.git("show", f"{task['branch_name']}:prompt") == text
    assert task["title"] == "word " * 13 + "word…"


def test_misuse_is_explained_before_any_daemon_starts(site):
    cases = {
        (): "say what to do",
        ("x", "--workflow", "a", "--check", "true"): "--check is for a run without a workflow",
        ("--file", "missing.yaml"): "cannot read the file",
        ("x", "--priority", "high"): "must be a whole number",
        ("x", "--field", "a"): "must be NAME=VALUE",
    }
    for arguments, complaint in cases.items():
        done = site.cli("run", *arguments)
        assert (done.returncode, complaint in done.stderr) == (1, True), done.stderr
    assert "not inside a git repository" in site.cli("run", "x", cwd=site.home).stderr
    site.repository.git("init", "-q", str(site.home))
    assert "no commit" in site.cli("run", "x", cwd=site.home).stderr
    assert not site.data_dir.exists()


def test_runs_that_start_together_share_one_daemon_and_one_project(site):
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda n: site.cli("run", "--command", f"touch {n}"), range(4)))
    assert [(done.returncode, "vincent:" in done.stderr) for done in results] == [(0, False)] * 4
    assert len(site.get("/projects")) == 1


def test_gates_are_asked_on_the_terminal_a_lanes_too(daemon):
    spread = step("fan_out", "spread", lanes=[lane("docs", gate("inner"))])
    daemon.add_workflow("flow", command("edit", "echo work > new"), gate(instructions="Is it good?"), spread)
    terminal = Terminal(daemon, "run", "--workflow", "flow", "Try")
    terminal.expect("Is it good?").expect("[a]pprove").type("d")
    terminal.expect("+work").expect("[a]pprove").type("a")
    terminal.expect("Task 2 waits at the gate inner").expect("[a]pprove").type("approve")
    assert (terminal.finish(), "Task 1 is done" in terminal.text) == (0, True)


def test_lanes_are_shown_at_work_and_reviewers_by_name_and_in_words(daemon, latch):
    held = latch()
    daemon.script_agent(f"echo pondering; {held.hold}; echo work >new; echo last words", "slow")
    daemon.script_agent("echo nothing to do", "idle")
    daemon.script_agent(answers(), "critic")
    terminal = Terminal(daemon, "run", "Try", "--best-of", "slow,idle", "--review", "critic")
    terminal.expect("slow: run").expect("pondering")
    held.open()
    terminal.expect("last words").expect("merged lane slow")
    terminal.expect("review: critic").expect("It says pass, with 0 findings. Read it.")
    assert (terminal.finish(), terminal.text.count("nothing to do"), "```" in terminal.text) == (0, 1, False)
    assert "lane idle" not in daemon.cli("task", "merge", "1").stdout


def test_without_a_terminal_a_gate_exits_3_with_the_command_to_type(daemon):
    (daemon.home / "flow.yaml").write_text("name: flow\nsteps: [{id: look, type: manual}]\n", "utf-16")
    done = daemon.cli("run", "--file", daemon.home / "flow.yaml")
    assert (done.returncode, "vincent task approve 1" in done.stdout) == (3, True)


def test_ctrl_c_detaches_and_says_how_to_cancel(daemon, latch):
    held = latch()
    terminal = Terminal(daemon, "run", "--command", f"echo wor''king; {held.hold}")
    terminal.expect("working").process.send_signal(signal.SIGINT)
    assert (terminal.finish(), "vincent task cancel 1" in terminal.text) == (130, True)
    assert daemon.task(1)["state"] == "running"


def test_a_run_follows_its_task_through_a_crash_of_the_daemon(daemon, latch):
    held = latch()
    terminal = Terminal(daemon, "run", "--command", f"echo try $VINCENT_STEP_ATTEMPT; {held.hold}")
    terminal.expect("try 1")
    daemon.crash_and_restart()
    terminal.expect("try 2")
    held.open()
    assert (terminal.finish(), terminal.text.count("try 1")) == (0, 1)


def test_all_that_a_run_leads_to_finds_the_callers_programs_and_not_only_the_daemons(daemon):
    (daemon.home / "only-here").symlink_to(shutil.which("true"))
    daemon.script_agent("only-here && touch new")
    daemon.repository.write(
        {".vincent/project.yaml": "{setup: only-here, check: only-here, teardown: only-here}"}
    )
    for hook in ("post-checkout", "pre-commit"):
        daemon.repository.hook(hook, "only-here")
    daemon.add_workflow(
        "mine", agent("work", "go"), step("fan_out", "split", lanes=[lane("a", command("it", "only-here"))])
    )
    done = daemon.cli("run", "--workflow", "mine", PATH=f"{daemon.home}:{daemon.env['PATH']}")
    assert done.returncode == 0, done.stdout
    assert daemon.after(daemon.task(1), "follow_up", run="only-here")["state"] == "done"
    assert daemon.wait(daemon.act(1, "fork")["id"])["state"] == "done"
    assert daemon.after(daemon.task(1), "merge")["merged"]["checked"]
    assert daemon.cli("task", "archive", "1").stderr == ""


def test_a_task_stacked_on_a_run_finds_the_program_of_the_check_that_it_inherits(daemon):
    (daemon.home / "only-here").symlink_to(shutil.which("true"))
    path = f"{daemon.home}:{daemon.env['PATH']}"
    assert daemon.cli("run", "--command", "touch lower", "--check", "only-here", PATH=path).returncode == 0
    upper = daemon.run(command("edit", "touch upper"), step("merge", "land"), after=[1], stack=True)
    assert upper["merged"]["checked"]


def test_a_run_from_outside_a_virtual_environment_does_not_get_the_daemons(site):
    daemon = site.start(VIRTUAL_ENV="/another/project")
    assert daemon.cli("run", "--command", '[ -z "${VIRTUAL_ENV+set}" ]').returncode == 0


def test_a_merge_does_not_repeat_the_projects_check_that_the_run_has_passed(daemon):
    daemon.repository.write({".vincent/project.yaml": "check: test -e new"})
    assert daemon.cli("run", "--command", "touch new", "--merge").returncode == 0
    assert len(daemon.get("/tasks/1/receipt")["verifications"]) == 1


def test_a_gate_that_is_passed_elsewhere_stops_asking(daemon):
    daemon.add_workflow("flow", gate(), fields=[{"name": "check", "default": "x"}])
    terminal = Terminal(daemon, "run", "--workflow", "flow", "--field", "chek=y")
    terminal.expect("did you mean 'check'").expect("[a]pprove")
    daemon.act(1, "approve")
    assert (terminal.finish(), "dealt with elsewhere" in terminal.text) == (0, True)


def test_the_files_that_a_check_made_or_changed_are_named_even_after_a_merge(daemon):
    done = daemon.cli("run", "--command", "touch new", "--check", "touch cache", "--merge")
    warning = "files that git does not ignore appeared during a check: cache\n"
    assert warning in done.stdout
    assert warning in daemon.cli("task", "receipt", "1").stdout

    done = daemon.cli("run", "--command", "touch other", "--check", "echo more >> cache")
    assert re.search(r"Checks +unverified.*\nChanged +cache\n", done.stdout)
    assert "Warning" not in done.stdout


def test_a_file_that_a_check_made_and_that_has_gone_is_not_named(daemon):
    daemon.run(command("first", "true", check="touch kept gone"), command("tidy", "rm gone"))
    made = daemon.get("/tasks/1/receipt")
    assert (made["added_during_check"], made["changed_since_check"]) == (["kept"], ["gone"])


@pytest.mark.parametrize("check", ["false\necho linted", "false '{{'\necho linted"])
def test_a_check_whose_last_line_hides_a_failure_passes_with_one_warning(daemon, check):
    daemon.script_agent("touch new")
    done = daemon.cli("run", "work", "--check", check, "--best-of", "2")
    assert done.returncode == 0, done.stderr
    assert "warning: only the last line's exit status counts" in done.stderr
    assert done.stderr.count("last line") == 1


@pytest.mark.parametrize("flags", [("--command", "true"), ("--workflow", "plain")])
def test_the_projects_check_gets_that_warning_once_and_by_its_file(daemon, flags):
    daemon.repository.write({".vincent/project.yaml": 'check: "false\\necho linted"'})
    daemon.add_workflow("plain", command("it", "true"))
    done = daemon.cli("run", *flags)
    assert done.returncode == 0, done.stderr
    assert "warning: .vincent/project.yaml: check: only the last line's" in done.stderr
    assert done.stderr.count("last line") == 1


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        (["--review", ""], "--review: must not be empty"),
        (["--review", ",".join("a" * 9)], "--review: must have at most 8 entries"),
        (["--restricted", "--allow", ""], "--allow: must not be empty"),
        (["--best-of", "A B,fake"], "unknown agent 'A B'"),
    ],
)
def test_a_bad_option_is_refused_by_its_name(daemon, options, complaint):
    daemon.script_agent("true")
    assert complaint in daemon.cli("run", "Do it", "--merge", *options).stderr
    assert daemon.get("/tasks") == []
