"""The real Claude Code and the real Codex as reviewers, and as rivals."""

import json

import pytest

from tests.real_agents.clis import CLAUDE, CODEX, DONE, call
from tests.support.mock_model import MockModel
from tests.support.reviewing import finding, verdict
from tests.support.steps import command, step

pytestmark = pytest.mark.real_agents


def gives(cli, answer):
    """The turns that end a run with structured output."""
    return [call("StructuredOutput", answer)] if cli is CLAUDE else [{"text": json.dumps(answer)}]


@pytest.mark.parametrize("cli", [CLAUDE, CODEX], ids=str)
def test_it_reviews_read_only_and_answers_in_the_schema(cli, start, model):
    daemon = start(cli, cli.write("new", "vandalised\n"), *gives(cli, verdict(finding("new"))), DONE)
    task = daemon.run(command("edit", "echo work > new"), step("review", "review"))
    (found,) = daemon.get(f"/tasks/{task['id']}/findings")["findings"]
    assert (task["block_reason"], found["sources"], found["quote"]) == ("review_blocked", [cli.name], "work")
    assert ("+work" in model.turns[0], "additionalProperties" in model.turns[0]) == (True, True)


def test_two_agents_try_and_the_better_is_reviewed_mended_and_landed(built, model):
    with MockModel() as codex_model:
        built.configure(
            agents={
                it.name: it.settings(built.home, url)
                for it, url in ((CLAUDE, model.url), (CODEX, codex_model.url))
            }
        )
        model.script = [
            CLAUDE.write("upload", "one\ntwo\nfixed\n"),
            DONE,
            *gives(CLAUDE, verdict(finding("upload"))),
            *gives(CLAUDE, verdict()),
        ]
        codex_model.script = [
            CODEX.write("upload", "fixed\n"),
            DONE,
            CODEX.run("echo fixed well > upload"),
            DONE,
        ]
        flags = ["--check", "grep fixed upload", "--best-of", "claude,codex", "--review", "claude", "--merge"]
        done = built.cli("run", "fix the flaky upload test", *flags, "--restricted", "--max-cost", "1")
    assert (done.returncode, (built.repository.path / "upload").read_text()) == (0, "fixed well\n"), (
        done.stdout
    )
    receipt = built.get("/tasks/1/receipt")
    assert (receipt["verification"], receipt["review"]["freshness"]) == ("passed", "current")
    assert (receipt["comparison"]["rationale"], receipt["cost"]["usd"]) == (
        "codex has the smaller diff",
        0.008,
    )
