"""The command line's own commands for tasks, triggers and workflows."""

from vincent.cli.performing import extended
from vincent.cli.program import FOLLOW, Program
from vincent.client.commands import BY_PATH
from vincent.client.commands.actions import PROOF_FLAGS, TAKING_OVER
from vincent.client.commands.tasks import RUN_FLAGS, TASK_FLAGS, WORKFLOW
from vincent.client.table import AGENT_CHOICE, ID, ONLY_PROJECT, PROJECT, Argument, task_id, whole_number
from vincent.model.units import Duration

_DETACH = Argument("-d, --detach", "queue it and return")
_VERBOSE = Argument("-v, --verbose", "show prompts, thinking and tools' results too")
_GLOBAL = Argument("--global", "for every project, in the config directory")
_FILE = Argument("--file PATH", "run the workflow in this file")

_FINDINGS = Argument(
    "FINDING...",
    "one or more, as `vincent task findings` numbers them",
    key="finding_ids",
    convert=whole_number,
)

RUN = Program(
    "run",
    "have an agent do a task on a branch of this repository, and watch it",
    "run.run",
    Argument("[TEXT]", "what the agent should do; - reads it from stdin"),
    *RUN_FLAGS,
    WORKFLOW,
    _FILE,
    _DETACH,
    _VERBOSE,
    PROJECT,
    *TASK_FLAGS,
)
PROGRAMS = (
    extended("ask", "run.ask", _VERBOSE),
    extended(
        "task add",
        "run.add",
        _FILE,
        Argument("[TEXT]", "in place of --title; its later lines are the description"),
    ),
    extended("task ls", "listing.tasks"),
    extended("task edit", "editing.edit"),
    extended(
        "task revise",
        "editing.revise",
        Argument("-f, --follow", "watch the agent work, until the task is at rest"),
    ),
    *(
        Program(it.path, it.help, f"editing.{it.path.split()[1]}", ID, _FINDINGS, *it.arguments[2:])
        for it in (BY_PATH["finding fix"], BY_PATH["finding resolve"])
    ),
    extended("task prove", "proving.task", _DETACH, _VERBOSE),
    Program(
        "prove",
        "find out whether the checks pass because of a branch's or a commit's change",
        "proving.commit",
        Argument("[REV]", "the branch or commit; by default HEAD", key="revision"),
        Argument("--base-branch REF", "what to compare it with; by default the default branch"),
        *PROOF_FLAGS,
        Argument("--runner NAME", "where the checks run: one of config.yaml's runners"),
        PROJECT,
        _VERBOSE,
    ),
    Program(
        "init",
        "find this repository's setup and check, try them, and write .vincent/project.yaml",
        "initialising.init",
        Argument("-y, --yes", "run what it finds without asking; it then overwrites nothing"),
        Argument("--setup CMD", "try this in place of what it finds"),
        Argument("--check CMD", "try this in place of what it finds"),
    ),
    extended("task check", "evidence.check", _DETACH),
    *(Program(f"task {name}", about, f"taking_over.{name}", ID) for name, about in TAKING_OVER.items()),
    extended("task answer", "asking.answer"),
    extended("task retry", "editing.retry", Argument("--edit", "rewrite the step in $EDITOR first")),
    Program(
        "task logs",
        "print the output of a task's steps",
        "watching.logs",
        ID,
        FOLLOW,
        _VERBOSE,
        Argument("--step ID", "only this step's"),
        Argument("--run N", "only this attempt's; `vincent task show` gives N as RUN", convert=whole_number),
    ),
    Program(
        "task diff",
        "print what a task changed, as a patch",
        "patches.diff",
        ID,
        Argument("--stat", "only the counts for each file"),
        Argument(
            "--run N",
            "only what this attempt changed; `vincent task show` gives N as RUN",
            convert=whole_number,
        ),
        Argument("--since-review", "only what has changed since you last asked for changes"),
    ),
    extended("task merge", "evidence.merge", _DETACH),
    extended("task sync", "evidence.sync", _DETACH),
    Program("task journal", "print a task's whole story as JSON lines", "evidence.journal", ID),
    Program(
        "task wait",
        "wait until tasks finish (exit 0 if done, 1 if aborted) or need you (exit 3)",
        "waiting.wait",
        Argument("[ID...]", "one or more tasks", key="ids", convert=task_id),
        Argument("--all", "wait for all, which is the default; with no ID, for every task at work"),
        Argument("--any", "wait only for the first; with no ID, of every task at work"),
        Argument(
            "--timeout DURATION", "give up with exit 124 after this, such as 30m", convert=Duration.parse
        ),
    ),
    extended("trigger add", "triggers.add", _FILE),
    extended("trigger set", "triggers.change"),
    extended("trigger fire", "triggers.fire"),
    *(extended(f"workflow {name}", f"browsing.{name}") for name in ("ls", "show", "graph")),
    Program(
        "workflow validate",
        "check workflow files; needs no daemon",
        "authoring.validate",
        Argument("FILE...", "one or more", key="files"),
    ),
    Program(
        "workflow init",
        "write a starter workflow into this repository",
        "authoring.init",
        Argument("[STARTER]", "which one; leave it out to list them"),
        Argument("--name NAME", "instead of the starter's own"),
        _GLOBAL,
    ),
    Program(
        "workflow create",
        "have an agent write a workflow, and see it before it is saved",
        "workflow_writing.create",
        Argument("TEXT", "what it should do; - reads it from stdin"),
        Argument("--name NAME", "instead of the one that the agent gives it"),
        _GLOBAL,
        Argument("-y, --yes", "save it without asking"),
        *AGENT_CHOICE,
        _VERBOSE,
    ),
    Program("workflow schema", "print the JSON Schema of workflow files, for an editor", "authoring.schema"),
    Program(
        "events",
        "print events as they happen",
        "watching.events",
        Argument("--task ID", "only this task's", convert=task_id),
        ONLY_PROJECT,
        Argument("--types TYPES", "only these, with commas between"),
        Argument("--since ID", "first replay those after this event; 0 replays all", convert=whole_number),
    ),
)
