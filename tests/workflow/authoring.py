"""Short ways to write, validate and render workflows in tests."""

from textwrap import dedent

from vincent.agents.catalog import Catalog
from vincent.model.records import AgentChoice
from vincent.settings.config import AgentSettings, Config
from vincent.workflow.context import Iteration, Moment, ProjectFacts, Scene, TaskFacts
from vincent.workflow.expansion import Expander
from vincent.workflow.loading import parse
from vincent.workflow.registry import Registry
from vincent.workflow.schema import CommandStep, Workflow
from vincent.workflow.templates.template import template

CONFIG = Config(default_agent="claude", agents={"script": AgentSettings(protocol="exec", command=("true",))})
CATALOG = Catalog(CONFIG)


def flow(*steps, name="w", head=""):
    """A workflow whose steps are each one line of YAML. Without `head`, the first is on line 3."""
    lines = [
        f"name: {name}",
        *dedent(head).strip().splitlines(),
        "steps:",
        *(f"  - {step}" for step in steps),
    ]
    return "\n".join(lines) + "\n"


def command(step_id, run="true", more=""):
    return f"{{id: {step_id}, type: command, run: {run!r}{more and ', '}{more}}}"


def agent(step_id, more=""):
    return f"{{id: {step_id}, type: agent, prompt: work{more and ', '}{more}}}"


def include(name, more=""):
    return f"{{id: with-{name}, type: include, workflow: {name}{more and ', '}{more}}}"


def validate(source):
    return parse(source).validate(CONFIG, CATALOG)


def errors(source):
    return [str(problem) for problem in validate(source).errors]


def warnings(source):
    report = validate(source)
    assert report.errors == []
    return [str(problem) for problem in report.warnings]


def sound(source):
    assert errors(source) == []
    return parse(source).workflow


def snapshot(directory, root, *others, config=CONFIG, catalog=CATALOG, **choice):
    for number, source in enumerate(others):
        (directory / f"{number}.yaml").write_text(source)
    return Expander(Registry(directory, None), config, catalog).snapshot(parse(root), AgentChoice(**choice))


def context(title="Fix the bug", **fields):
    step = CommandStep(id="now", run="true")
    fields = fields or {"ticket": "OPS-1", "items": "three", "empty": ""}
    scene = Scene(
        Workflow(name="w", description="About", steps=(step,)),
        TaskFacts(7, title, "", fields, "main", "vincent/7-fix"),
        ProjectFacts("app", "/src/app", "main"),
        "/trees/7",
    )
    results = {
        "plan": {"status": "succeeded", "result": "one\ntwo", "exit_code": 0},
        "run-tests": {"status": "failed", "result": '{"failed": ["a", "b"]}', "exit_code": 2},
    }
    moment = Moment(1, 2, Iteration(3, "c", False, True), results, "check_failed", "boom", ("a.py", "b c.py"))
    return scene.context(step, moment)


def render(source, **task):
    return template(source).render(context(**task))


def problems(source):
    return [str(problem) for problem in template(source).problems]
