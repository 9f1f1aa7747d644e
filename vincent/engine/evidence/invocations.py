"""Turns a step's command or check into an invocation that can be run, and run again later."""

from collections.abc import Mapping
from dataclasses import replace

from vincent.model.evidence import Invocation
from vincent.workflow import shells
from vincent.workflow.context import Iteration
from vincent.workflow.schema import CommandStep, MergeStep, ProcessStep, ProveStep
from vincent.workflow.templates.template import Context, template


def prepare(
    source: str,
    context: Context,
    timeout: float | None,
    shell: str = "sh",
    env: Mapping[str, str] | None = None,
) -> Invocation:
    script = shells.assemble(shell, template(source).parts(context))
    return Invocation(shell, script.argv, env or {}, script.variables, timeout and float(timeout))


def check_in(context: Context, step: ProcessStep | MergeStep | ProveStep) -> Invocation | None:
    shell = step.shell if isinstance(step, CommandStep) else "sh"
    env = step.env if isinstance(step, ProcessStep) else None
    return prepare(step.check, context, step.check_timeout, shell, env) if step.check else None


def outside(loop: Iteration, invocation: Invocation) -> Invocation:
    """The command as it must be to mean the same outside its loop."""
    if not (loop.index and "VINCENT_LOOP_" in invocation.text):
        return invocation
    variables = {"VINCENT_LOOP_INDEX": str(loop.index), "VINCENT_LOOP_ITEM": loop.item}
    return replace(invocation, values={**invocation.values, **variables})
