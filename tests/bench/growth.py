"""The benchmark's rows on growth: ten times the load may cost at most twelve times the work."""

import json
import selectors
import shutil
import socket
import statistics
from contextlib import ExitStack
from functools import partial

from tests.bench.measuring import amount, cpu_seconds, megabytes, ratio
from tests.support import claude
from tests.support.daemon import AT_REST
from tests.support.steps import agent, command, gate
from tests.support.waiting import PATIENCE

TARGET = "12x"
DONE = b'"to":"done"'


def plain_lines(daemon, count):
    return command("print", f"yes {'x' * 79} | head -n {count}")


def agent_lines(daemon, count, width=79):
    said = {"type": "assistant", "message": {"content": [{"type": "text", "text": "x" * width}]}}
    (daemon.home / "lines").write_text(f"{json.dumps(said)}\n" * count)
    claude.install(daemon, claude.HEAR, 'cat "$HOME/lines"', claude.say(claude.result()))
    return agent("print", "Talk.")


def subscribe(daemon, path, window=None):
    """A bare socket on a stream that is live, so that the reader costs the machine next to nothing."""
    reader = socket.socket()
    reader.settimeout(PATIENCE)
    if window:
        reader.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, window)
    reader.connect(("127.0.0.1", daemon.port))
    lines = [f"GET /v1{path} HTTP/1.1", f"Authorization: Bearer {daemon.token}", "", ""]
    reader.sendall("\r\n".join(lines).encode())
    assert reader.recv(12) == b"HTTP/1.1 200"
    return reader


def read_until_done(sockets):
    """Reads every stream until the task is done, and gives the bytes that arrived."""
    buffer, total = bytearray(2**20), 0
    with selectors.DefaultSelector() as selector:
        for reader in sockets:
            selector.register(reader, selectors.EVENT_READ, bytearray())
        while selector.get_map():
            ready = selector.select(PATIENCE)
            assert ready
            for key, _ in ready:
                size = key.fileobj.recv_into(buffer)
                assert size
                total += size
                key.data[:] = key.data[-500:] + buffer[max(size - 500, 0) : size]
                if DONE in key.data:
                    selector.unregister(key.fileobj)
    return total


def followed(daemon, step, count):
    """The daemon's CPU time while so many readers follow the step, and the megabytes that each received."""
    task_id = daemon.create(step, paused=True)
    with ExitStack() as stack:
        sockets = [stack.enter_context(subscribe(daemon, f"/tasks/{task_id}/events")) for _ in range(count)]
        before = cpu_seconds(daemon)
        daemon.act(task_id, "resume")
        received = read_until_done(sockets)
        return cpu_seconds(daemon) - before, received / count / 2**20


def readers(daemon):
    """Dropping output would lower the cost, so the row also says how much arrived."""
    for name, step in (
        ("100,000 plain lines", plain_lines(daemon, 100_000)),
        ("20,000 lines of an agent", agent_lines(daemon, 20_000)),
    ):
        runs = [(*followed(daemon, step, 100), *followed(daemon, step, 10)) for _ in range(3)]
        cpu, received, base_cpu, base_received = map(statistics.median, zip(*runs, strict=True))
        ratio(f"CPU for 100 readers of {name}, against ten", cpu, base_cpu, TARGET)
        amount("What each reader received", f"{received:.1f} MB, against {base_received:.1f} MB")


def stall(daemon, step, tasks, rounds):
    """Each task runs the step `rounds` times, and an equal share of the 100 readers joins before each."""
    steps = [it for number in range(rounds) for it in (gate(f"g{number}"), step | {"id": f"s{number}"})]
    with daemon.stream("/events?types=task.state_changed") as frames, ExitStack() as stack:
        at_rest = (it for it in frames if it["data"]["payload"]["to"] in AT_REST)

        def await_all(state):
            for _ in range(tasks):
                assert next(at_rest)["data"]["payload"]["to"] == state

        ids = [daemon.create(*steps) for _ in range(tasks)]
        for _ in range(rounds):
            await_all("awaiting_gate")
            for task_id in ids * (100 // tasks // rounds):
                stack.enter_context(subscribe(daemon, f"/tasks/{task_id}/events", window=4096))
            for task_id in ids:
                daemon.act(task_id, "approve")
        await_all("done")
        return megabytes(daemon, "VmHWM")


def stalled(daemon):
    """Each run of a step prints at least 5 MB of frames, which is more than the kernel holds for a socket."""
    plain, long = partial(plain_lines, daemon), partial(agent_lines, daemon, width=1_000_000)
    daemon.configure(max_parallel_tasks=4)
    for name, step, tasks, rounds in (
        ("on one step of 400,000 plain lines", partial(plain, 400_000), 1, 1),
        ("at 100 places in one task's plain lines", partial(plain, 30_000), 1, 100),
        ("on 100 tasks that print plain lines", partial(plain, 30_000), 100, 1),
        ("on 100 agents that print 1 MB lines", partial(long, 6), 100, 1),
    ):
        amount(f"Peak memory, 100 readers stalled {name}", stall(daemon, step(), tasks, rounds), "100 MB")
        daemon.stop()
        shutil.rmtree(daemon.data_dir / "transcripts")
        daemon.start()


def merge_cpu(daemon, checks):
    """The last step changes a file, so the merge has to run the check of every step again."""
    steps = [command(f"s{number}", "true", check=f'echo {number} >> "$HOME/ran"') for number in range(checks)]
    with daemon.stream("/events") as frames:
        changes = (it["data"]["payload"]["to"] for it in frames if it["event"] == "task.state_changed")
        at_rest = (state for state in changes if state in AT_REST)
        task_id = daemon.create(*steps, command("write", "echo work > task-$VINCENT_TASK_ID"))
        assert next(at_rest) == "done"
        (daemon.home / "ran").unlink()
        before = cpu_seconds(daemon, children=True)
        daemon.act(task_id, "merge")
        assert next(at_rest) == "done"
        seconds = cpu_seconds(daemon, children=True) - before
    assert daemon.task(task_id)["merged"]
    assert len((daemon.home / "ran").read_text().split()) == checks
    return seconds


def checks(daemon):
    costs = merge_cpu(daemon, 400), merge_cpu(daemon, 40)
    ratio("CPU for a merge of 400 distinct checks, against 40", *costs, TARGET)


def preview_cpu(daemon, tasks):
    """The mean of as many previews as take two seconds, since the kernel reports CPU time in hundredths."""
    for _ in range(tasks - len(daemon.get("/tasks"))):
        daemon.run(command("write", "echo $VINCENT_TASK_ID | tee shared > task-$VINCENT_TASK_ID"))
    before, count = cpu_seconds(daemon, children=True), 0
    while (seconds := cpu_seconds(daemon, children=True) - before) < 2:
        assert len(daemon.get("/tasks/1/merge")["same_paths"]) == tasks - 1
        count += 1
    return seconds / count


def preview(daemon):
    small, large = preview_cpu(daemon, 20), preview_cpu(daemon, 200)
    ratio("CPU for `preview` among 200 unmerged tasks, against 20", large, small, TARGET)
    amount("The same, for each further task", f"{(large - small) / 180 * 1000:.2f} ms")


ROWS = (readers, stalled, checks, preview)
