"""What a task's loops with a metric have measured."""

from collections.abc import Iterator
from typing import cast

from vincent.engine.tasks import samples
from vincent.git import trees
from vincent.git.command import Git
from vincent.model import shapes
from vincent.model.replies.automation import MetricReply, SampleReply
from vincent.model.task import Task
from vincent.store import step_runs, tasks
from vincent.store.database import Reader
from vincent.workflow.loading import parse
from vincent.workflow.schema import LoopStep, walk


def of_task(db: Reader, git: Git, task: Task, tree: str | None) -> Iterator[MetricReply]:
    """Each loop's samples, from the last time that it ran. `tree` is the task's content."""
    runs = [it for it in step_runs.of_task(db, task.id) if it.step_type == "measure" and it.output]
    if not runs:
        return
    texts = tasks.snapshot(db, task.id), task.follow_up.workflow_yaml if task.follow_up else ""
    for workflow in filter(None, (parse(text).workflow for text in texts if text)):
        for loop in (it for it in walk(workflow.steps) if isinstance(it, LoopStep)):
            step_id = samples.measure_step(loop, loop.metric).id if loop.metric else None
            if not (loop.metric and (own := [it for it in runs if it.step_id == step_id])):
                continue
            own = own[max(at for at, it in enumerate(own) if it.iteration == 0) :]
            taken = [samples.of_run(it) for it in own]
            best = next(it for it in reversed(taken) if it.kept)
            yield {
                "step_id": loop.id,
                "command": loop.metric.run,
                "goal": loop.metric.goal,
                "target": loop.metric.target,
                "baseline": taken[0].value or 0,
                "best": best.value or 0,
                "is_current": tree is not None and tree == trees.of_if_kept(git, best.commit),
                "samples": [
                    cast(SampleReply, {"run_id": run.id, **shapes.to_data(it, defaults=True)})
                    for run, it in zip(own, taken, strict=True)
                ],
            }
