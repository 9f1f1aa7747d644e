"""Reads the samples of a loop with a metric from the attempts that measured them."""

import json
from collections.abc import Sequence
from dataclasses import replace

from vincent.model import shapes
from vincent.model.automation import Sample
from vincent.model.records import StepRun
from vincent.workflow.schema import LoopStep, MeasureStep, Metric


def measure_step(loop: LoopStep, metric: Metric) -> MeasureStep:
    return MeasureStep(
        id=f"__{loop.id}.measure",
        name=f"{loop.label}: measure",
        run=metric.run,
        timeout=metric.timeout,
        max_retries=0,
        included=tuple(replace(inclusion, if_=None) for inclusion in loop.included),
    )


def of_run(run: StepRun) -> Sample:
    assert run.output
    return shapes.require(Sample, json.loads(run.output))


def facts(metric: Metric, taken: Sequence[Sample]) -> dict[str, object]:
    """What templates read as `metric`. `taken` begins with the sample from before the first pass."""
    return {
        "goal": metric.goal,
        "target": metric.target,
        "baseline": _plain(taken[0].value),
        "best": _plain(next(it.value for it in reversed(taken) if it.kept)),
        "history": [
            {
                "pass": it.iteration,
                "value": _plain(it.value),
                "kept": it.kept,
                "why": it.why,
                "tried": it.tried,
            }
            for it in taken[1:]
        ],
    }


def _plain(value: float | None) -> float | None:
    """The number, which prints without `.0` if it is whole."""
    return int(value) if value is not None and value.is_integer() and abs(value) < 2**53 else value
