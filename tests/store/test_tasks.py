import json
import random

import pytest

from vincent.model.errors import ConflictError, StorageError
from vincent.model.states import TRANSITIONS, Action, Move, State
from vincent.store import events, projects, tasks
from vincent.store.database import Store

ROW = {
    "project_id": 1,
    "state": State.QUEUED,
    "title": "t",
    "workflow": "w",
    "base_branch": "main",
    "branch_name": "b",
    "step_total": 1,
}


@pytest.fixture
def store(tmp_path):
    made = Store(tmp_path / "vincent.db")
    with made.write() as tx:
        projects.insert(tx, {"name": "p", "path": "/p", "default_branch": "main"})
    yield made
    made.close()


def test_random_triggers_move_a_task_only_as_the_table_says_with_one_event_each(store):
    rng, heard, visited = random.Random(1), [], set()
    store.listen(heard.extend)
    for _ in range(60):
        with store.write(sync=False) as tx:
            task = tasks.insert(tx, ROW, "")
        for _ in range(80):
            trigger = rng.choice([*Action, *Move, *Move])
            heard.clear()
            try:
                with store.write(sync=False) as tx:
                    moved = tasks.move(tx, task.id, trigger)
            except ConflictError as refusal:
                refused = (refusal.details, trigger in TRANSITIONS[task.state], heard)
                assert refused == ({"state": task.state}, False, [])
                continue
            assert moved.state is TRANSITIONS[task.state][trigger][0]
            assert [json.loads(event.payload)["from"] for event in heard] == [task.state]
            visited.add((task := moved).state)
    assert visited == set(State)


def test_a_write_that_finds_the_disk_full_stores_and_announces_nothing(store):
    heard = []
    store.listen(heard.extend)
    with store.write() as tx:
        tx.execute("PRAGMA max_page_count = 1")
    with pytest.raises(StorageError), store.write() as tx:
        tasks.insert(tx, ROW, "x" * 100_000)
    with store.write() as tx:
        tx.execute("PRAGMA max_page_count = 100000")
        assert (heard, tasks.insert(tx, ROW, "").id) == ([], 1)
        assert [event.id for event in events.after(tx, 0, None, 10)] == [1, 2]
