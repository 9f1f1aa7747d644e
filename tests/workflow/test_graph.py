"""A definition, as the API gives it, drawn as text and as Mermaid."""

import re

from tests.workflow.authoring import sound
from vincent.client.views.graph import mermaid, text_graph
from vincent.model.shapes import to_data

DEFINITION = to_data(
    sound("""
name: release
steps:
  - {id: wanted, type: condition, if: task.id > 1}
  - {id: setup, type: include, workflow: prepare, if: not issue}
  - id: again
    type: loop
    count: 3
    steps:
      - {id: fix, type: agent, agent: claude, prompt: x, check: make test}
      - {id: green, type: break, if: loop.last}
  - id: both
    type: parallel
    steps: [{id: a, type: command, run: x}, {id: b, type: command, run: x, allow_failure: true}]
  - id: spread
    type: fan_out
    lanes: [{id: api, steps: [{id: look, type: manual}]}, {id: web, workflow: site, if: true}]
    merge: {on_conflict: agent, agent: {id: mend, prompt: x}}
""")
)


def test_the_text_is_a_tree():
    assert text_graph(DEFINITION) == [
        "release",
        "├─ wanted  (condition)  if task.id > 1",
        "├─ setup  (include, prepare)  if not issue",
        "├─ again  (loop, up to 3 times)",
        "│  ├─ fix  (agent, claude)  check: make test",
        "│  └─ green  (break)  if loop.last",
        "├─ both  (parallel)",
        "│  ├─ a  (command)",
        "│  └─ b  (command, may fail)",
        "└─ spread  (fan_out)",
        "   ├─ lane api",
        "   │  └─ look  (manual)",
        "   ├─ lane web  (workflow site)  if true",
        "   └─ join  (on conflict: agent)",
        "      └─ mend  (agent)",
    ]


def test_the_flowchart_has_an_edge_for_every_way_a_run_can_go():
    chart = mermaid(DEFINITION)
    names = dict(re.findall(r'(n\d+)\W+?"([\w ]+)', chart))
    edges = re.findall(r"(n\d+) -->(?:\|(\w+)\|)? (n\d+)", chart)
    assert sorted(f"{names[source]} -{label}> {names[target]}" for source, label, target in edges) == sorted(
        """release -> wanted; wanted -false> done; wanted -true> if not issue; if not issue -true> setup;
        if not issue -false> again; setup -> again; again -next> fix; fix -> green; green -false> again;
        green -true> both; again -finished> both; both -> a; both -> b; a -> spread; b -> spread;
        spread -> look; look -> join; spread -> if true; if true -true> lane web; if true -false> join;
        lane web -> join; join -conflict> mend; join -> done; mend -> done""".replace(
            "\n        ", " "
        ).split("; ")
    )


def test_users_text_stays_text():
    text = 'x"]\nclick n0 "`<b>`" %%{init}%% #35; \x1b[2J é'
    definition = {"name": text, "steps": [{"id": "end", "type": "command", "check": text, "if": text * 9}]}
    for line in mermaid(definition).splitlines()[1:]:
        assert re.fullmatch(r' +n\d+([(\[{]+"([\w ,()-]|#\d+;|<br>)+"[)\]}]+| -->(\|\w+\|)? n\d+)', line)
    assert all(line.isprintable() and len(line) < 200 for line in text_graph(definition))
