"""Every starter runs to its end, and `workflow create` writes a workflow of one's own."""

import json

from tests.support import tending
from tests.support.reviewing import verdict
from tests.support.tending import only_github
from vincent.workflow.starters import starters

forge = tending.forge

# It does what each starter's prompts ask for, and its work turns `test -e done` green.
AGENT = """prompt=$(cat); case $prompt in
*'"parts"'*) echo '{"parts": ["one", "two"]}' ;;
*'"changed"'*) touch done; echo '{"changed": true, "summary": "Tidy up"}' ;;
*'"findings"'*) cat ~/verdict ;;
*'"ranking"'*) echo '{"ranking": [], "rationale": "alike"}' ;;
*'in a new file, TASK_PLAN.md'*) echo plan >TASK_PLAN.md ;;
*'now gives'*) touch done; echo 1 >number ;;
*) touch done ;;
esac"""
ON_THEIR_OWN = {"issue-to-pull-request", "keep-main-green"}


def start(site, name, **keys):
    assert site.cli("workflow", "init", name).returncode == 0
    return site.create(workflow=name, fields={"check": "test -e done", "measure": "cat number"}, **keys)


def test_each_starter_runs_to_its_end(site):
    site.script_agent(AGENT)
    (site.home / "verdict").write_text(json.dumps(verdict()))
    site.repository.commit({"number": "2\n"})
    site.start()
    names = sorted(starters().keys() - ON_THEIR_OWN, key=lambda name: name == "nightly-upkeep")  # That lands.
    for name in names:
        task = site.wait(start(site, name))
        if task["state"] == "awaiting_gate":
            task = site.after(task, "approve")
        assert task["state"] == "done", (name, task["block_message"])
        assert site.repository.git("ls-tree", "--name-only", task["branch_name"], "done") == "done", name
    assert site.repository.git("log", "-1", "--format=%s", "main") == "Tidy up"


def test_keep_main_green_mends_a_red_base_each_time_that_it_finds_one(site):
    site.script_agent(AGENT)
    task_id = start(site.start(), "keep-main-green")
    for _ in range(2):
        tip = site.repository.git("rev-parse", "main")
        site.after(site.wait(task_id), "skip")  # That fix is dropped, and another is made.
        assert site.repository.git("rev-parse", "main") == tip
        site.act(task_id, "approve")
        assert (
            site.until(task_id, lambda it: it["queued_reason"] == "waiting" or it["block_reason"])[
                "step_name"
            ]
            == "tend: rest"
        )
        site.repository.git("rm", "-q", "done")
        site.repository.git("commit", "-qm", "Break it")
        site.act(task_id, "poke")


@only_github
def test_issue_to_pull_request_ends_with_a_green_one(site, forge):
    site.script_agent(AGENT)
    forge.add_issue("It crashes")
    forge.ci = tending.green
    task = site.wait(start(site.start(), "issue-to-pull-request", issue=1))
    assert task["state"] == "done", task["block_message"]
    assert task["pull_request"]["checks"] == "passed"


def test_workflow_create_sends_errors_back_and_saves_only_when_told_to(site):
    good = "name: Lint it\nsteps:\n  - {id: lint, type: command, run: make lint}\n"
    (site.home / "good").write_text(f"Here it is.\n```yaml\n{good}```\n")
    site.script_agent(
        "cat >~/prompt; if grep -q 'is not valid' ~/prompt; then cat ~/good; else sed s/run:/rn:/ ~/good; fi"
    )
    shown = site.start().cli("workflow", "create", "lint the code")
    assert "└─ lint  (command)\n\nNothing is saved" in shown.stdout, shown.stderr
    assert "unknown key 'rn'" in (site.home / "prompt").read_text()
    assert not (site.repository.path / ".vincent").exists()
    saved = json.loads(site.cli("workflow", "create", "lint the code", "--yes", "--json").stdout)
    assert saved["file"].endswith(".vincent/workflows/Lint-it.yaml")
    assert site.cli("workflow", "graph", "Lint-it").returncode == 0
