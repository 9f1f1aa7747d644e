"""Typed results."""

import json

from tests.support import scripted
from tests.support.steps import agent, command, rows, step

VERDICT = [
    {"name": "verdict", "type": "enum", "values": ["ship", "rework"], "required": True},
    {"name": "count", "type": "integer", "default": "7"},
    {"name": "files", "type": "list"},
]


def test_an_agent_is_told_the_schema_and_why_its_result_did_not_fit_and_templates_keep_the_types(site):
    daemon = scripted.install(site).start()
    good, bad = 'Done. {"verdict": "ship", "files": ["a b", "c"]}', '{"verdict": "go"}'
    answer = f"test -e tried && echo '{good}' || echo '{bad}'"
    task = daemon.run(
        agent("judge", f"{answer}; touch tried", output=VERDICT, max_retries=1),
        command(
            "use",
            "echo {{ steps.judge.output.count + 1 }} {{ steps.judge.output.files[0] }}",
            if_="steps.judge.output.verdict == 'ship'",
        ),
    )
    assert rows(task, "failure_reason", "output") == [
        ("judge", "failed", "output_invalid", None),
        ("judge", "succeeded", None, {"verdict": "ship", "count": 7, "files": ["a b", "c"]}),
        ("use", "succeeded", None, None),
    ]
    assert task["steps"][-1]["result_summary"] == "8 a b"
    first, second = scripted.prompts(site)
    assert json.loads(first.splitlines()[-1])["properties"]["verdict"]["enum"] == ["ship", "rework"]
    assert "verdict must be one of ship, rework, not 'go'" in second


def test_a_list_gives_a_loop_whole_entries_however_many_lines_they_have(daemon):
    listing = command("list", r"""printf '%s\n' '{"files": ["one\ntwo", "three"]}'""", output=VERDICT[2:])
    body = [command("say", "echo {{ loop.item }}")]
    task = daemon.run(listing, step("loop", "each", for_each="{{ steps.list.output.files }}", steps=body))
    assert [run["loop_item"] for run in task["steps"][1:]] == ["one\ntwo", "three"]


def test_the_result_outlasts_a_revision_that_mends_the_check_and_no_person_can_stand_in_for_it(site):
    daemon = scripted.install(site).start()
    work = agent("work", """echo '{"verdict": "rework"}'""", output=VERDICT, check="test -e mended")
    task = daemon.run(work, command("use", "echo {{ steps.work.output.verdict }}"))
    task = daemon.after(task, "revise", text="touch mended")
    assert task["steps"][-1]["result_summary"] == "rework"

    task = daemon.run(command("work", "echo no object", output=VERDICT))
    assert "does not end with a JSON object" in task["block_message"]
    assert "cannot be finished by hand" in daemon.after(task, "retry", done=True)["block_message"]
