"""For those who write workflows. None of this needs a daemon."""

import json
import re
from pathlib import Path

from vincent.agents.catalog import Catalog
from vincent.cli import workflow_files
from vincent.cli.console import Console
from vincent.client import lookup
from vincent.client.api import Client
from vincent.client.table import Values
from vincent.client.views import workflows as views
from vincent.client.views.lines import BOLD, Span, table
from vincent.model.errors import InvalidError
from vincent.model.records import AgentChoice
from vincent.model.replies.workflows import DefinedWorkflow, ValidationReply, WorkflowList
from vincent.model.text import suggestion
from vincent.ops.configuration import open_config
from vincent.settings import project_file
from vincent.settings.paths import Paths
from vincent.workflow import definition, registry
from vincent.workflow.context import runs_here
from vincent.workflow.expansion import Expander, referenced
from vincent.workflow.json_schema import json_schema
from vincent.workflow.loading import parse
from vincent.workflow.starters import starters


def validate(client: Client, console: Console, values: Values) -> int:
    catalog = Catalog(open_config(client.paths).current())
    judged = [(file, _judge(Path(file), client.paths, catalog)) for file in values["files"]]
    reports = [{"file": file, **report} for file, report in judged]
    lines = (line for file, report in judged for line in views.verdict(file, report))
    console.answer(reports if len(reports) > 1 else reports[0], lines)
    return 0 if all(report["valid"] for _, report in judged) else 1


def init(client: Client, console: Console, values: Values) -> int:
    offered, starter = starters(), values["starter"]
    if starter is None:
        about = {
            name: workflow.description for name, text in offered.items() if (workflow := parse(text).workflow)
        }
        rows = [(Span(name, BOLD), description) for name, description in about.items()]
        console.answer(about, table(("STARTER", "DESCRIPTION"), rows, console.width, "DESCRIPTION"))
        console.note("Write one with `vincent workflow init STARTER`.")
        return 0
    if starter not in offered:
        hint = suggestion(starter, offered) or f"; they are {', '.join(offered)}"
        raise InvalidError(f"there is no starter {starter!r}{hint}")
    name = values["name"] or starter
    folder = workflow_files.folder(client.paths, everywhere=values["global"])
    text = workflow_files.named(offered[starter], workflow_files.free_path(folder, name).stem)
    checkout = lookup.repository_around(Path.cwd())
    if checkout and not values["global"] and (check := project_file.read(checkout).check.strip()):
        text = re.sub(
            r"default: make test  # .*", lambda _: f"default: {json.dumps(check, ensure_ascii=False)}", text
        )
    path = workflow_files.save(folder, name, text)
    console.say({"name": name, "file": str(path)}, f"Wrote {path}")
    example = (
        text.partition("\n")[0].removeprefix("# ").replace(f"--workflow {starter}", f"--workflow {name}")
    )
    is_unattended = example.startswith(("vincent trigger", "vincent run -d"))
    usual = f'vincent run --workflow {name} "what to do"'
    console.note(f"Fit it to your project, then: {example if is_unattended else usual}")
    return 0


def schema(client: Client, console: Console, values: Values) -> int:
    print(json.dumps(json_schema(), indent=2), flush=True)
    return 0


def listed(paths: Paths, checkout: Path) -> WorkflowList:
    """A repository's workflows, as the API gives a project's."""
    catalog, known = Catalog(open_config(paths).current()), registry.Registry(paths.workflows, checkout)
    return {
        "workflows": [definition.entry_document(it, None, catalog.config, catalog) for it in known.entries()]
    }


def defined(paths: Paths, checkout: Path, name: str) -> DefinedWorkflow:
    """One workflow of a repository, as the API gives a project's."""
    catalog, known = Catalog(open_config(paths).current()), registry.Registry(paths.workflows, checkout)
    if (entry := known.find(name)) is None:
        raise InvalidError(known.not_found(name))
    return definition.definition_document(entry, None, catalog.config, catalog)


def _judge(path: Path, paths: Paths, catalog: Catalog) -> ValidationReply:
    parsed = registry.read(path)
    report = definition.validation_document(parsed, catalog.config, catalog)
    if report["valid"] and parsed.workflow and referenced(parsed.workflow) and runs_here(parsed.workflow):
        # Only a warning: which file a name reaches depends on the project that runs it.
        around = registry.Registry(paths.workflows, lookup.repository_around(path.absolute().parent))
        try:
            Expander(around, catalog.config, catalog).snapshot(parsed, AgentChoice())
        except InvalidError as error:
            report["warnings"].append({"message": f"a task could not be created from it here: {error}"})
    return report
