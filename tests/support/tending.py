"""A daemon with a forge, and what a test of pull requests waits for."""

import pytest

from tests.support.forges import GitHub, GitLab
from tests.support.steps import agent, step

# Each run notes its prompt, does what the prompt's lines after DO say, and adds a line to `work`.
AGENT = """cat > ~/prompt; cat ~/prompt >> ~/prompts; echo >> ~/runs
grep -q IDLE ~/prompt || echo line >> work; eval "$(sed -n 's/^DO //p' ~/prompt)"; echo Done"""
WORK = agent("work", "Work")
# For what no forge has a say in, or what only one of them has.
only_github = pytest.mark.parametrize("forge", [GitHub], indirect=True, ids=["github"])
only_gitlab = pytest.mark.parametrize("forge", [GitLab], indirect=True, ids=["gitlab"])


@pytest.fixture(params=[GitHub, GitLab], ids=["github", "gitlab"])
def forge(request, site):
    with request.param() as stand_in:
        stand_in.connect(site)
        site.script_agent(AGENT)
        yield stand_in
        site.close()
    assert (stand_in.leaked_tokens, stand_in.quick_actions, stand_in.mentioned) == ([], [], set())


def ship(**keys):
    return step("pull_request", "ship", **{"fix": {"max_rounds": 3}, **keys})


def green(sha, read):
    return {"test": ("success", "")}


def waiting(site, what, task_id=1):
    """The task, once it waits for this. One that has come to rest instead fails the test."""
    task = site.until(
        task_id, lambda it: what in it.get("waits_for", "") or it["state"] in ("blocked", "done")
    )
    assert task["state"] == "queued", task["block_message"]
    return task


def runs(site):
    return len((site.home / "runs").read_text())


def prompts(site):
    return (site.home / "prompts").read_text()
