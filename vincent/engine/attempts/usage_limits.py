"""Holds a task back while its agent's usage window, or the daily budget, is spent."""

import time

from vincent.engine.attempts.job import Job
from vincent.engine.halts import Requeue
from vincent.engine.tasks import daily_budget
from vincent.model.reasons import QueuedReason
from vincent.store import quotas, tasks

_LEAST_WAIT = 30.0


def require_daily_budget(job: Job) -> None:
    config = job.services.config()
    with job.store.read() as db:
        spent = daily_budget.is_spent(db, config)
    if spent:
        awaited = f"midnight, or a max_daily_cost_usd above ${config.max_daily_cost_usd:g}"
        raise Requeue(QueuedReason.DAILY_BUDGET, daily_budget.renews_at(), awaited)


def require_open_window(job: Job, agent: str) -> None:
    """Queues the task while the agent's window is known to be spent, unless a person said to try anyway."""
    with job.store.read() as db:
        quota, waived = quotas.get(db, agent), tasks.get(db, job.task.id).waiting.quota_waived
    if waived:
        job.workspace.update(quota_waived=False)
    elif quota and quota.is_spent(time.time()):
        raise Requeue(QueuedReason.USAGE_LIMIT, quota.resets_at)


def window_spent(job: Job, agent: str, reported: float | None) -> Requeue:
    recheck = job.services.config().usage_limit_recheck_interval
    now = time.time()
    believed = reported is not None and reported > now
    # A reset that has passed, by our clock, must not start the agent again and again.
    until = reported if reported and believed else now + (min(recheck, _LEAST_WAIT) if reported else recheck)
    with job.store.write() as tx:
        quotas.observe(tx, agent, until, believed)
    return Requeue(QueuedReason.USAGE_LIMIT, until)


def window_open(job: Job, agent: str) -> None:
    with job.store.write(sync=False) as tx:
        quotas.retire(tx, agent)
