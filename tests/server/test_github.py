"""Issues and pull requests, through a token and through the real gh where the machine has one."""

import json
import shutil
from pathlib import Path

import pytest

from tests.support.github import REPO, GitHub
from tests.support.steps import agent, command, lane, step


@pytest.fixture(params=["token", "gh"])
def github(request, site):
    with GitHub() as stand_in:
        stand_in.bare, stand_in.via = stand_in.connect(site), request.param
        if request.param == "gh":
            (site.bin / "gh").symlink_to(shutil.which("gh") or pytest.skip("gh is not installed"))
        site.start()
        yield stand_in


only_token = pytest.mark.parametrize("github", ["token"], indirect=True)


def probe(site):
    return site.get(f"/projects/{site.project_id}/github")


def test_issues_come_newest_first_over_pages_without_pull_requests(site, github):
    assert probe(site) == {"enabled": True, "repo": REPO, "via": github.via, "available": True}
    for number in range(1, 331):
        github.add_issue(**({"pull_request": {"url": ""}} if number % 110 else {}))
    github.add_issue(state="closed", labels=[{"name": "bug"}], assignee={"login": "example"})
    assert [it["number"] for it in site.get("/projects/1/github/issues")] == [330, 220, 110]
    github.requests.clear()
    (newest,) = site.get("/projects/1/github/issues?state=all&limit=1")
    assert (newest["labels"], newest["assignee"], newest["body"], len(github.requests)) == (
        ["bug"],
        "example",
        "",
        1,
    )
    assert "#330" in site.cli("github", "issues").stdout


def test_each_failure_has_its_reason_and_githubs_words_go_only_to_the_log(site, github):
    failures = [
        ("unauthorized", 401, {}),
        ("forbidden", 403, {}),
        ("rate_limited", 403, {"X-RateLimit-Remaining": "0"}),
        ("rate_limited", 429, {}),
        ("not_found", 404, {}),
        ("bad_response", 502, {}),
        ("bad_response", 200, {}),
    ]
    for reason, status, headers in failures:
        github.failure = (status, headers, b"<secret>" if status == 200 else {"message": "secret"})
        found, response = probe(site), site.request("GET", "/projects/1/github/issues")
        assert (found["available"], found["reason"]) == (False, reason)
        assert (response.status, response.error["details"]) == (409, {"reason": reason})
        assert "secret" not in f"{found}{response.body}"
    assert "secret" in site.cli("daemon", "logs").stdout
    github.__exit__()
    assert probe(site)["reason"] == "unreachable"


def test_what_is_missing_before_any_request_has_its_reason(site):
    (site.bin / "gh").symlink_to(shutil.which("false"))  # One that is not signed in.
    assert probe(site.start())["reason"] == "not_github"
    assert "it has no remote" in site.cli("github", "issues").stderr
    site.repository.git("remote", "add", "origin", "none")
    urls = [
        "https://github.com/a/b.c",
        "ssh://git@github.com/a/b.c.git",
        "https://me:key@github.com/a/b.c.git/",
    ]
    for url in [*urls, "https://github.com.example.com/a/b", "https://github.com/a/.."]:
        site.repository.git("remote", "set-url", "origin", url)
        assert (probe(site).get("repo"), probe(site)["reason"]) == (
            ("a/b.c", "no_credential") if url in urls else (None, "not_github")
        )
    site.configure(github={"enabled": False})
    assert (probe(site)["enabled"], probe(site)["reason"]) == (False, "disabled")


@only_token
def test_the_token_follows_no_link_out_of_the_api(site, github):
    with GitHub() as elsewhere:
        for failure in [
            (301, {"Location": f"{elsewhere.url}/x"}, {}),
            (200, {"Link": f'<{elsewhere.url}/x>; rel="next"'}, []),
        ]:
            github.failure = failure
            response = site.request("GET", f"/projects/{site.project_id}/github/issues")
            assert (response.error["details"], elsewhere.requests) == ({"reason": "bad_response"}, [])


@only_token
def test_a_task_gets_the_prefill_that_was_previewed_and_what_is_sent_wins(site, github):
    github.add_issue("Crash", body="It crashes.", labels=[{"name": "bug"}, {"name": "ui"}])
    github.add_issue(pull_request={"url": ""})
    site.add_workflow(
        "fix", command("it", "true"), fields=[{"name": "issue"}, {"name": "labels"}, {"name": "milestone"}]
    )
    (listed,) = site.get(f"/projects/{site.project_id}/github/issues?workflow=fix")
    assert listed["prefill"] == {
        "title": "#1 Crash",
        "description": f"It crashes.\n\nGitHub issue #1: https://github.com/{REPO}/issues/1",
        "fields": {"issue": "1", "labels": "bug, ui"},
    }
    task = site.run(workflow="fix", title="", github_issue=1)
    assert {key: task[key] for key in listed["prefill"]} == listed["prefill"]
    assert site.get("/tasks")[0]["github_issue"].keys() == listed.keys() - {"prefill"}
    task = site.run(workflow="fix", title="Mine", description="", fields={"labels": ""}, github_issue=1)
    assert (task["title"], task["description"], task["fields"]) == ("Mine", "", {"issue": "1", "labels": ""})
    assert [site.request("POST", "/tasks", site.draft(github_issue=number)).status for number in (2, 3)] == [
        400,
        409,
    ]
    assert site.request("GET", "/projects/1/github/issues?workflow=nothing").status == 400
    github.requests.clear()
    site.run(workflow="fix")
    assert github.requests == []


@only_token
def test_an_issue_full_of_shell_and_template_syntax_is_only_ever_text(site, github):
    title, body = "$(touch a) {{ 7 * 7 }} `touch b` '", '{% raw %} {{.Task.ID}}\nEOF\n"; touch c; " {{'
    github.add_issue(title, body=body)
    site.script_agent("cat > prompt")
    script = "printf %s {{.Issue.Title}} > title; cat > body <<EOF\n{{.Issue.Body}}\nEOF"
    spread = step(
        "fan_out",
        "spread",
        lanes=[lane("in", command("say", script), agent("ask", "{{ task.description }}"))],
    )
    worktree = Path(site.run(spread, title="", github_issue=1)["worktree_path"])
    assert sorted(path.name for path in worktree.iterdir()) == [".git", "README", "body", "prompt", "title"]
    assert [(worktree / name).read_text() for name in ("title", "body")] == [title, f"{body}\n"]
    assert (worktree / "prompt").read_text().startswith(body)
    task = json.loads(site.cli("run", "--github-issue", "1", "--json").stdout)
    assert (
        site.repository.git("show", f"{task['branch_name']}:prompt") == f"GitHub issue #1: {title}\n\n{body}"
    )


def test_a_pull_request_is_opened_once_closes_the_issue_and_never_forces(site, github):
    github.add_issue("Crash", body="Closes #99")
    task = site.run(command("edit", "echo work > new"), title="", github_issue=1)
    branch = task["branch_name"]
    assert "Opened pull request #1000" in site.cli("task", "pr", task["id"], "--draft").stdout
    assert site.repository.git("show", f"{branch}:new", cwd=github.bare) == "work"
    wanted = {"title": "Crash", "head": branch, "base": "main", "draft": True}
    assert github.pulls[0]["body"] == f"{site.get('/tasks/1/receipt')['text']}\nCloses {REPO}#1"
    assert {key: github.pulls[0][key] for key in wanted} == wanted
    assert (site.act(task["id"], "github/pull/create")["created"], len(github.pulls)) == (False, 1)
    pushed = site.repository.git("rev-parse", branch)
    site.repository.git("commit", "--amend", "-qm", "Rewritten", cwd=task["worktree_path"])
    assert site.request("POST", "/tasks/1/github/pull/create").error["details"] == {"reason": "git_error"}
    assert site.repository.git("rev-parse", branch, cwd=github.bare) == pushed


@only_token
def test_what_cannot_be_proposed_says_why(site, github):
    site.repository.git("branch", "local-only")
    cases = [
        (site.run(command("idle", "true")), "no commits"),
        (site.run(command("bad", "touch new; false")), "--draft"),
        (
            site.run(command("edit", "touch new"), base_branch="local-only"),
            "refused the pull request into local-only",
        ),
    ]
    for task, why in cases:
        assert why in site.cli("task", "pr", task["id"]).stderr
