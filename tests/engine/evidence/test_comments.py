"""Comments go to the agent together, with their code, and follow their lines."""

import random

import pytest

from tests.support import scripted
from tests.support.landing import worktree
from tests.support.steps import agent, step
from vincent.engine.evidence.anchors import Anchors
from vincent.git.command import Git
from vincent.model.review import Grounded, Location, ReviewFinding


@pytest.fixture
def task(site):
    return scripted.install(site).start().run(agent("work", "seq -f line%g 9 > list"), step("commit", "save"))


def comment(site, task, line, title="Change this"):
    location = {"path": "list", "start_line": line}
    return int(site.post(f"/tasks/{task['id']}/findings", title=title, location=location)["finding_id"])


def places(site, task):
    found = site.get(f"/tasks/{task['id']}/findings")["findings"]
    return [(it["location"]["path"], it["location"]["start_line"], it["anchor_state"]) for it in found]


def test_three_comments_go_as_one_message_each_with_its_code(site, task):
    ids = [comment(site, task, line, f"Comment on {line}") for line in (2, 5, 8)]
    done = site.cli("finding", "fix", task["id"], *ids)
    assert "3 comments" in done.stdout
    site.wait(task["id"])
    for line in (2, 5, 8):
        assert f"- list:{line}: Comment on {line}\n```\nline{line}\n```" in scripted.prompts(site)[1]


def test_a_comment_follows_its_line_through_edits_and_a_rename_until_the_line_goes(site, task):
    comment(site, task, 3)
    comment(site, task, 7)
    site.after(task, "revise", text="sed -i -e '1i new' -e /line7/d list; git mv list moved")
    assert places(site, task) == [("moved", 4, "current"), ("list", 7, "outdated")]


def test_a_second_round_leaves_out_comments_whose_lines_the_agent_rewrote(site, task):
    comment(site, task, 3, "Rewritten")
    ignored = comment(site, task, 5, "Ignored")
    site.after(task, "revise", text="sed -i s/line3/better/ list", all_open=True)
    new = comment(site, task, 8, "New")
    assert site.act(task["id"], "revise", text="true", all_open=True)["finding_ids"] == [
        str(ignored),
        str(new),
    ]


def test_a_merge_warns_of_comments_that_changed_nothing_and_of_those_never_sent(site, task):
    site.after(task, "revise", text="true", finding_ids=[comment(site, task, 3, "Sent")])
    comment(site, task, 4, "Kept back")
    said = site.cli("task", "merge", task["id"]).stderr
    assert "(Sent) was sent to the agent, and list has not changed since" in said
    assert "(Kept back) is open, and was never sent" in said


def test_a_comment_on_uncommitted_work_keeps_its_code_after_the_file_is_deleted(site, task):
    comment(site, task, 6)
    (worktree(task) / "list").unlink()
    site.after(task, "revise", text="true", all_open=True)
    assert "(these lines have changed since)\n```\nline6\n```" in scripted.prompts(site)[1]


@pytest.mark.parametrize("seed", range(5))
def test_a_line_is_found_again_after_random_edits_exactly_if_it_is_still_there(site, seed):
    rng, repository = random.Random(seed), site.repository
    old = [f"old {n}" for n in range(30)]
    new = [
        it
        for line in old
        for it in rng.choice(([line], [line], [], [line, f"after {line}"], [f"for {line}"]))
    ]
    start = rng.randrange(len(new))
    new = new[start:] + new[:start]
    trees = []
    for lines in (old, new):
        repository.commit({"list": "\n".join(lines) + "\n"})
        trees.append(repository.git("rev-parse", "HEAD^{tree}"))
    anchors = Anchors(Git(repository.path, site.env), trees[1])
    for number, line in enumerate(old, 1):
        remark = Grounded(title="?", location=Location("list", "head", number, number))
        anchor = anchors.of(ReviewFinding(1, 1, remark, trees[0], False, True, None, None, ""))
        assert (None if anchor.outdated else anchor.location.start_line) == (
            new.index(line) + 1 if line in new else None
        )
