"""Says what a task is to run, from a text and the options of `vincent run`."""

import os

from vincent.client.commands.tasks import run_options
from vincent.client.table import Values
from vincent.model.errors import InvalidError
from vincent.model.text import heading_and_rest


def work(values: Values, *, attended: bool, from_forge: bool = False) -> Values:
    """The title, the description, and `run` unless a workflow is named.

    A command that is `attended` stays until the task is done, and can then merge it.
    """
    text, named = (values["text"] or "").strip(), values["workflow"] or values.get("file") or ""
    # Beside a workflow, the command does the merging itself, and an empty check asks for nothing.
    options = run_options(values | ({"merge": False, "check": values["check"] or None} if named else {}))
    from_forge = from_forge or bool(values["github_issue"] or values["github_pull"])
    if not (text or named or values["command"] or from_forge):
        raise InvalidError('say what to do, as in: vincent run "add a --json flag" --check "pytest -q"')
    if named and values["merge"] and not attended:
        raise InvalidError(
            "--merge with a workflow needs you to stay; give the workflow a merge step instead"
        )
    title, description = heading_and_rest(
        text or ("" if from_forge else values["command"] or os.path.basename(named))
    )
    run = None if named and not options else {"prompt": text, **options}
    return {"run": run, "title": title, "description": description or None}
