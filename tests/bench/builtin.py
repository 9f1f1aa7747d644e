"""The built-in agent's own time for a turn, its memory and the size of its records, over 500 turns."""

import statistics
from pathlib import Path

from tests.bench.measuring import amount, timed
from tests.support import builtin
from tests.support.builtin import APIS, call, finish, turn
from tests.support.mock_model import MockModel
from tests.support.steps import agent

TURNS, AROUND = 505, 5


class Measuring(MockModel):
    """Notes the agent's figures while it waits for each reply. Its CPU time has none of the server's."""

    def __init__(self, daemon):
        super().__init__()
        self._daemon, self._run = daemon, None
        self.cpu, self.sizes, self.peak = [], [], 0

    def objection(self, *_):
        return None

    def take_turn(self, body):
        if self._run is None:
            self._run = self._daemon.get(f"/tasks/{self._daemon.get('/tasks')[0]['id']}/steps")[0]
        children = Path(f"/proc/{self._daemon.pid}/task").glob("*/children")
        [process] = [Path("/proc", pid) for it in children for pid in it.read_text().split()]
        self.cpu.append(sum(int(it.read_text().split()[0]) for it in process.glob("task/*/schedstat")) / 1e6)
        self.peak = int((process / "status").read_text().partition("VmHWM:")[2].split()[0]) / 1024
        self.sizes.append(Path(self._run["transcript_path"]).stat().st_size / 1e6)
        return self.script.pop(0)


def builtin_agent(daemon):
    """Each turn writes a file of 1 KB and reads it. The context is so large that no summary shortens it."""
    for api in APIS:
        with Measuring(daemon) as model:
            builtin.install(daemon, model, api, model={"context": 10**7}, max_turns=1000)
            for number in range(TURNS):
                text = f"line {number:04} of a file that is written and read back\n" * 20
                calls = call("write", path="file", content=text), call("read", path="file")
                model.script.insert(-1, turn(*calls, text="Next."))
            model.script[-1] = finish()
            task = daemon.run(agent("work", "Go"))
        assert task["state"] == "done", task
        early, late = (
            statistics.median(model.cpu[at + 1] - model.cpu[at] for at in range(n - AROUND, n + AROUND))
            for n in (5, 500)
        )
        amount(
            f"The built-in agent's CPU time a turn, `{api}`",
            f"{early:.1f} ms at turn 5, {late:.1f} ms at 500",
            "10 ms",
        )
        amount("Its peak memory", f"{model.peak:.0f} MB", "60 MB")
        amount(
            "Its transcript and records",
            f"{model.sizes[250]:.2f} MB at turn 250, {model.sizes[500]:.2f} MB at 500",
            "2x",
        )
        seconds = timed(lambda task=task: daemon.get(f"/tasks/{task['id']}/requests/500"))
        amount("Reading its request 500", f"{seconds * 1000:.0f} ms")


ROWS = (builtin_agent,)
