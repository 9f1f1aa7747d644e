"""A task's live output, as several readers of different speeds receive it."""

import json
from contextlib import ExitStack

from tests.support import claude
from tests.support.steps import agent, command, gate

WIDE = "seq -f %01000.0f"  # Numbers of 1,000 digits, so that few frames make many bytes.
SAY = 'cat "$HOME/said"'


def follow(daemon, task_id):
    return daemon.stream(f"/tasks/{task_id}/events")


def read_until(frames, state):
    read = []
    for frame in frames:
        read.append(frame)
        if frame["event"] == "task.state_changed" and frame["data"]["payload"]["to"] == state:
            return read
    raise AssertionError(f"the stream ended before the task was {state}")


def texts(frames, kind="command.output"):
    return [frame["data"]["text"] for frame in frames if frame["event"] == kind]


def numbers(frames):
    return [int(text) for text in texts(frames)]


def events(frames):
    return [frame for frame in frames if "id" in frame]


def talker(daemon, lines, script=SAY):
    """An agent step that runs the script, in which `SAY` says these lines."""
    said = ({"type": "assistant", "message": {"content": [{"type": "text", "text": it}]}} for it in lines)
    (daemon.home / "said").write_text("".join(f"{json.dumps(it)}\n" for it in said))
    claude.install(daemon, claude.HEAR, script, claude.say(claude.result()))
    return agent("talk", "Talk.")


def test_a_hundred_readers_each_get_every_line_between_its_steps_events(daemon):
    task_id = daemon.create(command("a", f"{WIDE} 1 150"), command("b", f"{WIDE} 151 300"), paused=True)
    with ExitStack() as stack:
        readers = [stack.enter_context(follow(daemon, task_id)) for _ in range(100)]
        daemon.act(task_id, "resume")
        first = read_until(readers[0], "done")
        for reader in readers[1:]:
            assert read_until(reader, "done") == first
    assert numbers(first) == list(range(1, 301))
    one_step = ["step.started", *["command.output"] * 150, "step.finished"]
    assert [frame["event"] for frame in first if frame["event"] in one_step] == one_step * 2


def test_each_frame_of_a_burst_has_the_offset_after_its_record(daemon):
    task_id = daemon.create(command("burst", "seq 5000"), paused=True)
    with follow(daemon, task_id) as reader:
        daemon.act(task_id, "resume")
        live = [frame["data"] for frame in read_until(reader, "done") if "id" not in frame]
    stored = daemon.request("GET", f"/tasks/{task_id}/steps/1/transcript").body
    assert [it["offset"] for it in live] == [at for at, byte in enumerate(stored, 1) if byte == ord("\n")]


def test_the_most_lines_that_one_write_can_hold_all_arrive(daemon):
    (daemon.home / "blank").write_text("\n" * 65_536)
    task_id = daemon.create(command("burst", 'cat "$HOME/blank"'), paused=True)
    with follow(daemon, task_id) as reader:
        daemon.act(task_id, "resume")
        assert len(texts(read_until(reader, "done"))) == 65_536


def test_a_stalled_reader_loses_only_old_output_and_the_reader_beside_it_loses_none(daemon):
    bursts = [command(f"s{n}", f"{WIDE} {n * 4000 + 1} {n * 4000 + 4000}") for n in range(8)]
    steps = [step for n, burst in enumerate(bursts) for step in (gate(f"g{n}"), burst)]
    task_id = daemon.create(*steps, paused=True)
    with follow(daemon, task_id) as stalled, follow(daemon, task_id) as prompt:
        daemon.act(task_id, "resume")
        everything = []
        for _ in bursts:
            everything += read_until(prompt, "awaiting_gate")
            daemon.act(task_id, "approve")
        everything += read_until(prompt, "done")
        late = read_until(stalled, "done")
    assert numbers(everything) == list(range(1, 32_001))
    assert events(late) == events(everything)
    assert len(numbers(late)) < 32_000
    assert numbers(late) == sorted(set(numbers(late)))
    assert numbers(late)[-4000:] == list(range(28_001, 32_001))


def test_readers_that_come_and_go_change_nothing_for_one_that_stays(daemon, latch):
    middle = latch()
    task_id = daemon.create(command("count", f"seq 1 3000; {middle.hold}; seq 3001 6000"), paused=True)
    with follow(daemon, task_id) as stays:
        with follow(daemon, task_id) as leaves:
            daemon.act(task_id, "resume")
            next(frame for frame in leaves if frame["data"].get("text") == "3000")
        with follow(daemon, task_id) as joins:
            middle.open()
            assert numbers(read_until(joins, "done")) == list(range(3001, 6001))
        assert numbers(read_until(stays, "done")) == list(range(1, 6001))


def test_readers_stalled_on_other_tasks_take_nothing_from_a_quiet_one(daemon):
    floods = [daemon.create(command("flood", f"{WIDE} 20000"), paused=True) for _ in range(3)]
    quiet = daemon.create(command("count", "seq 100"), paused=True)
    with ExitStack() as stack, daemon.stream("/events") as everything:
        stalled = [stack.enter_context(follow(daemon, task_id)) for task_id in floods]
        for task_id in floods:
            daemon.act(task_id, "resume")
            read_until(everything, "done")
        with follow(daemon, quiet) as reader:
            daemon.act(quiet, "resume")
            assert numbers(read_until(reader, "done")) == list(range(1, 101))
        for reader in stalled:
            assert [it["event"] for it in events(read_until(reader, "done"))].count("step.finished") == 1


def test_a_reader_that_stalls_inside_a_long_line_gets_only_whole_lines(daemon):
    lines = [f"{number:02}é" * 250_000 for number in range(30)]
    task_id = daemon.create(talker(daemon, lines), paused=True)
    with follow(daemon, task_id) as stalled, daemon.stream("/events") as everything:
        daemon.act(task_id, "resume")
        read_until(everything, "done")
        heard = texts(read_until(stalled, "done"), "agent.output")
    places = [lines.index(text) for text in heard]
    assert places == sorted(set(places))
    assert places[-1] == 29
    assert len(places) < 30


def test_a_long_line_arrives_even_if_no_temporary_file_can_be_made(site, latch):
    (temporary := site.home / "tmp").mkdir()
    daemon, line, pauses = site.start(TMPDIR=str(temporary)), "long " * 100_000, [latch(), latch()]
    step = talker(daemon, [line], f"{SAY}; {pauses[0].hold}; {SAY}; {pauses[1].hold}")
    task_id = daemon.create(step, paused=True)
    with follow(daemon, task_id) as reader:
        heard = (frame["data"]["text"] for frame in reader if frame["event"] == "agent.output")
        daemon.act(task_id, "resume")
        assert next(heard) == line
        away = temporary.rename(site.home / "away")
        pauses[0].open()
        assert next(heard) == line
        away.rename(temporary)
        pauses[1].open()
        read_until(reader, "done")
