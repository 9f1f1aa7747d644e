"""`vincent workflow create`: an agent writes a workflow, which is saved once the person has seen it."""

import re

from vincent.cli import drafting, workflow_files
from vincent.cli.console import Aside, Console
from vincent.cli.viewing import follow
from vincent.cli.watching import exit_code
from vincent.client import lookup
from vincent.client.api import Client
from vincent.client.commands.tasks import own_programs
from vincent.client.launching import require_daemon
from vincent.client.table import Values, given
from vincent.client.views import graph, needs
from vincent.client.views.lines import Span, paragraph
from vincent.client.views.step_runs import last_run
from vincent.model.errors import InvalidError, VincentError

_VALIDATE = "/workflows/validate?definition=true"


def create(client: Client, console: Console, values: Values) -> int:
    if not (wish := drafting.typed(values["text"])):
        raise InvalidError(
            'say what it should do, as in: vincent workflow create "update the dependencies, and test"'
        )
    folder = workflow_files.folder(client.paths, everywhere=values["global"])
    if values["name"]:
        workflow_files.free_path(folder, values["name"])
    require_daemon(client)
    body = {"question": wish, "workflow": True, **given(values, "agent", "model", "effort"), **own_programs()}
    created = client.post("/ask", body | {"project_id": lookup.project(client, None, register=True)["id"]})
    console.warn(created["warnings"])
    console.note(f"An agent is writing the workflow, as task {created['id']}.")
    task = follow(client, Aside(as_json=not values["verbose"]), created["id"], values["verbose"])
    if code := exit_code(task):
        if task["state"] != "blocked":
            console.answer(task, needs.at_rest(task))
            return code
        client.post(f"/tasks/{task['id']}/cancel")  # Only this command could save what a retry wrote.
        cause = (task["block_message"] or "").partition(" Read `vincent")[0]
        raise VincentError(
            f"no workflow was written; `vincent task logs {task['id']}` has the tries. {cause}"
        )
    written = last_run(task)["output"]
    assert isinstance(written, dict)
    name = values["name"] or workflow_files.unused_name(
        folder, re.sub(r"[^\w.-]+", "-", written["name"]).strip("-.")[:90] or "workflow"
    )
    text = workflow_files.named(written["yaml"], name)
    judged = client.post(_VALIDATE, {"yaml": text})
    if not judged["valid"] or judged["name"] != name:  # Its name is written in a way that we cannot replace.
        text = written["yaml"]
        judged = client.post(_VALIDATE, {"yaml": text})
    if not console.as_json:
        console.show(
            [*paragraph(text), [], *([Span(line)] for line in graph.text_graph(judged["definition"])), []]
        )
    console.warn(written["warnings"])
    saves = values["yes"] or (console.can_ask and console.agrees(f"Save it as {folder / name}.yaml?"))
    path = workflow_files.save(folder, name, text) if saves else None
    unsaved = f"Nothing is saved; --yes saves it unasked. `vincent task show {task['id']}` has the text."
    about = {"name": judged["name"], "file": path and str(path), "yaml": text, "task_id": task["id"]}
    console.say(about, f"Wrote {path}" if path else unsaved)
    if path:
        console.note(f'Run it with: vincent run --workflow {judged["name"]} "what to do"')
    return 0
