"""A project's merge queues, as the API shows them."""

from itertools import groupby

from vincent.model.delivery import EntryState
from vincent.model.replies.overview import MergeQueueReply
from vincent.store import merge_queue, tasks
from vincent.store.database import Reader


def of_project(db: Reader, project_id: int) -> MergeQueueReply:
    entries = [it for it in merge_queue.of_project(db, project_id) if it.state is not EntryState.FIXING]
    entries.sort(key=lambda it: (it.target, not it.is_in_line))
    return {
        "entries": [
            {
                "task_id": it.task_id,
                "into": into,
                "position": number,
                "state": it.state,
                "title": tasks.get(db, it.task_id).title,
            }
            for into, line in groupby(entries, lambda it: it.target)
            for number, it in enumerate(line, 1)
        ]
    }
