"""The repository's screens, and the editors of workflows and config.yaml."""

import re
import subprocess

from playwright.sync_api import expect


def test_changes_are_staged_committed_and_discarded_with_a_way_back(daemon, anywhere):
    you, repository = anywhere, daemon.repository
    repository.write({"README": "edited\n", "new file": "precious\n"})
    you.open(f"repository/changes?project={daemon.project_id}")
    with you.page.expect_response("**/stage"):
        you.page.locator(".is-head").filter(has_text="README").get_by_label("Staged").check()
    you.click("Commit").fill("Message", "Edit the README").click("Commit").sees("Committed as")
    assert repository.git("show", "--name-only", "--format=%s") == "Edit the README\n\nREADME"

    you.sees("1 file").click("Discard all").click("Discard").sees("To get the changes back")
    assert not (repository.path / "new file").exists()
    subprocess.run(you.page.locator("dialog code").inner_text(), shell=True, env=daemon.env, check=True)
    assert (repository.path / "new file").read_text() == "precious\n"


def test_history_search_blame_and_branches_lead_to_each_other(daemon, you):
    daemon.repository.commit({"src/deep/walrus.py": "def tusk():\n    return 2\n"}, "Add the walrus")
    you.open(f"repository/search?project={daemon.project_id}&q=tusk").sees("def tusk")
    expect(you.open("repository/search").field("Search the repository")).to_have_value("")
    you.fill("Search the repository", "return 2")
    you.click(re.compile("return 2"), "link").sees("def tusk").field("Blame").check()
    you.click(re.compile("Add the walrus"), "link").sees("Parent").sees("return 2", ".added")

    you.click("Branches", "link").click("New branch").fill("Name", "older").fill("Starts at", "HEAD~1").click(
        "Create"
    )
    you.page.locator(".item").filter(has_text="older").get_by_role("link", name="Compare").click()
    you.sees("return 2", ".removed").click("Branches", "link").click("Switch").click("Switch").sees(
        "is on older"
    )
    assert daemon.repository.git("branch", "--show-current") == "older"


def test_a_workflow_is_validated_as_it_is_typed_and_never_saved_over_another_edit(daemon, anywhere):
    you, path = anywhere, daemon.repository.path / ".vincent/workflows/mine.yaml"
    text = "name: mine\nsteps:\n  - id: greet\n    type: command\n    run: echo hello\n"
    you.open(f"workflows?project={daemon.project_id}").click("New workflow").click(re.compile("^blank"))
    you.fill("The text of the new workflow", text.replace("run:", "rn:")).sees("Line 5")
    you.expects_refusal("400|409")
    you.click("Save").sees("The workflow is invalid")
    you.fill("The text of the new workflow", text).sees("greet", ".graph").click("Save").sees("Run it")
    assert path.read_text() == text

    you.fill("The text of mine", f"{text}# mine\n")
    path.write_text(f"{text}# theirs\n")
    you.click("Save").sees("The file has changed since you began")
    assert path.read_text().endswith("# theirs\n")
    you.click("Replace it with mine").does_not_see("The file has changed")
    assert path.read_text().endswith("# mine\n")


def test_a_bad_config_is_announced_and_mended_on_the_page(daemon, you):
    (daemon.config_dir / "config.yaml").write_text("max_parallel_tasks: many\n")
    you.open("usage").click("Edit it", "link").sees("Line 1")
    you.fill("The text of config.yaml", "max_parallel_tasks: 7\n").click("Save").does_not_see("has an error")
    expect(you.control("Save")).to_be_disabled()
    assert daemon.get("/config")["max_parallel_tasks"] == 7
