"""What each tool does with good calls and bad ones."""

import base64
import json
import os
import random
import re
from pathlib import Path

import pytest

from tests.support.builtin import APIS, KEY, call, finish, turn
from tests.support.waiting import alive, eventually
from vincent.builtin.tools.files import replace
from vincent.model.questions import Answer

PNG = b"\x89PNG\r\n\x1a\n" + bytes(20)


def test_read_numbers_lines_and_gives_a_long_file_in_parts(agent, files):
    (files / "saved").write_bytes(b"\xef\xbb\xbfone\r\ntwo\xff\r\n" + b"x" * 5000 + b"\r\nfour")
    agent.repository.write({"long": "line\n" * 20_000, "empty": "", "binary": "a\0b", "d/inner": ""})
    os.mkfifo(files / "pipe")
    saved, part, long, *rest = agent.results(
        call("read", path="saved"),
        call("read", path="long", offset=3, limit=2),
        call("read", path="long", limit=None),
        call("read", path="saved", offset=9),
        *(call("read", path=it) for it in ("empty", "d", "binary", "pipe", "absent")),
    )
    assert saved == f"1\tone\n2\ttwo\ufffd\n3\t{'x' * 2000} [3000 more characters]\n4\tfour"
    assert part == "3\tline\n4\tline\n[The file has 20000 lines. Go on with offset 5.]"
    assert len(long) < 30_000
    shown = long.count("\n")
    assert long.endswith(f"\n{shown}\tline\n[The file has 20000 lines. Go on with offset {shown + 1}.]")
    assert rest == [
        "The file ends before line 9.",
        "The file is empty.",
        "inner",
        "!binary is a binary file of 3 bytes.",
        "!pipe is not a regular file.",
        "!absent does not exist. `search` with an empty pattern lists files.",
    ]


@pytest.mark.parametrize("api", APIS)
def test_an_image_goes_only_to_a_model_that_takes_them(agent, files, api):
    (files / "shot.png").write_bytes(PNG)
    for images in (True, False):
        [result] = agent.results(call("read", path="shot.png"), api=api, config={"model": {"images": images}})
        assert result.startswith("!") is not images
        assert (base64.b64encode(PNG).decode() in agent.model.turns[-1]) is images


def test_edit_and_write_keep_endings_modes_and_other_bytes(agent, files):
    (files / "crlf").write_bytes(b"\xef\xbb\xbfa\r\nb\r\nc \xe9\r\n")
    (files / "mixed").write_bytes(b"a\r\nb\r\nc\nd\n")
    (files / "whole").write_bytes(b"\xef\xbb\xbfold\r\n")
    (files / "crlf").chmod(0o751)
    (files / "link").symlink_to("crlf")
    results = agent.results(
        call("edit", path="crlf", old="a\nb", new="x\ny\nz"),
        call("edit", path="link", old="z", new="\\1\nw"),
        call("edit", path="mixed", old="c\nd", new="e\nf"),
        call("write", path="whole", content="new\ntext\n"),
        call("write", path="a/b/new", content="x x x\n"),
        call("edit", path="a/b/new", old="x", new="y", all=True),
    )
    assert (files / "crlf").read_bytes() == b"\xef\xbb\xbfx\r\ny\r\n\\1\r\nw\r\nc \xe9\r\n"
    assert (files / "crlf").stat().st_mode & 0o777 == 0o751
    assert (files / "link").is_symlink()
    assert (files / "mixed").read_bytes() == b"a\r\nb\r\ne\nf\n"
    assert (files / "whole").read_bytes() == b"\xef\xbb\xbfnew\r\ntext\r\n"
    assert (files / "a/b/new").read_text() == "y y y\n"
    assert results[1] == "Edited link at line 3."
    assert results[-1] == "Edited a/b/new in 3 places."
    assert not list(files.glob("**/.vincent-*"))


def test_git_takes_nothing_of_a_write_that_is_cut_off(agent, files, monkeypatch):
    staged = []

    def stage_instead_of_renaming(partial, _):
        agent.repository.git("add", "--all", "--force")
        staged.append((partial.read_bytes(), agent.repository.git("status", "--porcelain")))

    monkeypatch.setattr(Path, "replace", stage_instead_of_renaming)
    for name in ("README", "deep/new"):
        replace(files / name, b"half")
    assert staged == [(b"half", "")] * 2


def test_an_edit_that_misses_changes_nothing_and_shows_the_nearest_text(agent, files):
    text = "def f():\n\treturn 1\n\ndef g():\n\treturn compute(2)\naaa\n"
    agent.repository.write({"m.py": text})
    olds = ("def g():\n    return compute(2)", "return compte(2)", "zzzzzz", "return", "aa")
    assert agent.results(*(call("edit", path="m.py", old=it, new="") for it in olds)) == [
        "!`old` is not in m.py. The nearest text is:\n4\tdef g():\n5\t\treturn compute(2)",
        "!`old` is not in m.py. The nearest text is:\n5\t\treturn compute(2)",
        "!`old` is not in m.py. Nothing like it is there, so read the file again.",
        "!`old` matches more than once, at lines 2, 5. Add text around it, or set `all`.",
        "!`old` matches more than once, at line 6. Add text around it, or set `all`.",
    ]
    assert (files / "m.py").read_text() == text


def test_random_edits_give_the_same_file_with_either_line_ending(agent, files):
    chance, calls, expected = random.Random(1), [], {}
    for number in range(40):
        text = "".join(chance.choices(["a", "b", "é", ".", "\\", "\n"], k=30)) + "\n"
        old, new = text[(at := chance.randrange(28)) : at + chance.randint(1, 6)], chance.choice(["", "x\ny"])
        for name, ending in ((f"lf{number}", "\n"), (f"crlf{number}", "\r\n")):
            (files / name).write_bytes(text.replace("\n", ending).encode())
            calls.append(call("edit", path=name, old=old, new=new, all=True))
            expected[name] = text.replace(old, new).replace("\n", ending).encode()
    agent.results(*calls)
    assert {name: (files / name).read_bytes() for name in expected} == expected


def test_search_finds_text_and_lists_files(agent):
    agent.repository.commit({"src/a.py": "needle = 1\n", ".gitignore": "ignored\n", "gone": ""})
    new = {"src/[x]/é.txt": "a needle\n", "ignored": "needle\n", "many": "hay\n" * 9000, "dash": "-e --x\n"}
    agent.repository.write(new | {"wide": f"{'PIN':>600}{'x' * 600}"})
    (agent.repository.path / "gone").unlink()
    *results, many, broken = agent.results(
        call("search", pattern="need(le|s)"),
        call("search", pattern="needle", glob="*.py"),
        call("search", pattern="needle", path="src/[x]", glob="*.txt"),
        call("search", pattern="--x", path="dash"),
        call("search", pattern="", path="src"),
        call("search", pattern="", glob="gone"),
        call("search", pattern="absent"),
        call("search", pattern="needle", glob="{a,é}.{py,txt}"),
        call("search", pattern=r"= \d"),
        call("search", pattern="PIN"),
        call("search", pattern="hay"),
        call("search", pattern="("),
    )
    assert [sorted(it.split("\n")) for it in results] == [
        ["src/[x]/é.txt:1:a needle", "src/a.py:1:needle = 1"],
        ["src/a.py:1:needle = 1"],
        ["src/[x]/é.txt:1:a needle"],
        ["dash:1:-e --x"],
        ["src/[x]/é.txt", "src/a.py"],
        ["Nothing was found."],
        ["Nothing was found."],
        ["src/[x]/é.txt:1:a needle", "src/a.py:1:needle = 1"],
        [r"Nothing was found. Write [0-9], not \d."],
        [f"wide:1:…{' ' * 99}PIN{'x' * 198}…"],
    ]
    assert many.count("\n") + int(re.search(r"\[(\d+) more lines", many)[1]) == 9000
    assert broken.startswith(r"!The pattern is not valid. To find ( or [, write \(")


@pytest.mark.parametrize("has_submodule", [False, True])
def test_search_covers_submodules_and_ignored_files_that_are_tracked_or_named(agent, has_submodule):
    agent.repository.commit({"kept.log": "needle\n"})
    agent.repository.write(
        {"module/f": "needle\n", "module/empty": "", ".gitignore": "*log\n", "log": "needle\n"}
    )
    if has_submodule:
        agent.repository.git("init", "-q", "module")
        agent.repository.write({".gitmodules": ""})
    found, named, listed = agent.results(
        call("search", pattern="needle"),
        call("search", pattern="needle", path="log"),
        call("search", path="module"),
    )
    assert found == "module/f:1:needle\nkept.log:1:needle"
    assert named == "log:1:needle"
    assert listed == "module/empty\nmodule/f"


def test_run_gives_output_and_status_and_stops_at_its_timeout(agent, files):
    failed, quiet, slow = agent.results(
        call("run", command="echo out; echo err >&2; printf '\\377'; exit 3"),
        call("run", command="cat"),
        call("run", command="sleep 100 & echo $! >child; echo begun; wait", timeout=0.5),
    )
    assert failed == "!out\nerr\n\ufffd\n[It exited with status 3.]"
    assert quiet == "[It exited with status 0.]"
    assert slow == "!begun\n[It was stopped after 500ms. Give a longer `timeout`, or use `background`.]"
    eventually(lambda: not alive(int((files / "child").read_text())))


def test_long_output_keeps_its_ends_and_names_a_file_that_a_restricted_agent_can_read(agent):
    def read_the_rest(line, _):
        if named := re.search(r"is in (\S+)\]", line.get("text", "")):
            calls = (
                call("read", path=named[1], offset=50_000, limit=1),
                call("search", pattern="^777$", path=named[1]),
            )
            agent.model.script.insert(0, turn(*calls))

    script = turn(call("run", command="seq 100000")), finish()
    run = agent.run(*script, on_line=read_the_rest, mode="restricted", allowed_tools=("run",))
    cut, line, found, _ = run.results
    assert cut.startswith("1\n2\n")
    assert cut.endswith("\n100000\n[It exited with status 0.]")
    assert len(cut) < 31_000
    assert line.startswith("50000\t50000\n")
    assert found.endswith(":777:777")
    assert not list(run.transcript.parent.glob("vincent-agent-*"))


def test_background_jobs_are_read_stopped_and_ended_with_the_attempt(agent, files):
    hold = "echo $$ >{0}.new; mv {0}.new {0}; exec sleep 100"
    run = agent.run(
        turn(
            call("run", command=f"echo one; {hold.format('first')}", background=True),
            call("run", command=hold.format("second"), background=True),
            call("run", command="echo quick; exit 4", background=True),
            call("run", command="until [ -e first -a -e second ]; do sleep 0.01; done"),
            call("job", id=1),
            call("job", id=1, stop=True),
            call("job", id=3, wait=60),
            call("job", id=9),
        ),
        finish(),
    )
    assert run.results[4:8] == [
        "one\n[It is still running.]",
        "[It was stopped as you asked.]",
        "quick\n[It exited with status 4.]",
        "!There is no job 9. Jobs do not outlast an interruption.",
    ]
    assert [it["background_id"] for _, it in run.events("command.")] == ["1", "2", "3"]
    assert not alive(int((files / "second").read_text()))


@pytest.mark.parametrize("api", APIS)
def test_a_bad_call_is_an_error_that_says_how_to_mend_it(agent, api):
    wrong = {
        "There is no tool 'bash'. The tools are read, search": call("bash", command="true"),
        "must be one JSON object": {"name": "read", "raw": '{"path": "REA'},
        "it is not an object": {"name": "read", "raw": "[1]"},
        "nested too deeply": {"name": "read", "raw": '{"path":' + "[" * 5000 + "]" * 5000 + "}"},
        "Out of range float": {"name": "run", "raw": '{"command": "true", "timeout": 1e999}'},
        "read.path is required; read has no key 'file'; its keys are path": call("read", file="README"),
        "read.limit must be of type integer": call("read", path="README", limit="3"),
        "null": call("read", path="a\0b"),
        "surrogates not allowed": call("write", path="x", content="\ud83d"),
        "too long": call("write", path="x" * 5000, content=""),
        "plan.items[0].status must be one of": call("plan", items=[{"title": "a", "status": "x"}]),
    }
    lenient = {"name": "write", "raw": '{"path": "ok", "content": "a\nb"} junk'}
    *errors, last = agent.results(*wrong.values(), lenient, api=api)
    for expected, error in zip(wrong, errors, strict=True):
        assert error.startswith("!")
        assert expected in error
    assert last == "Created ok."


def test_the_plan_is_shown_and_a_question_gets_its_answer(agent):
    items = [{"title": "Look", "status": "done"}, {"title": "Mend", "status": "in_progress"}]
    question = {"question": "Which?", "options": ["a", "b"], "multi_select": True}
    asking = call("ask", questions=[question])
    script = turn(call("plan", items=items), asking, asking, call("plan", items=[])), finish()
    run = agent.run(*script, answers=[Answer({"Which?": ("a", "b")})])
    assert [it["items"] for it in run.shown("agent.plan")] == [items, []]
    assert run.events("graph.")[0][1] == {"nodes": {"1": items[0], "2": items[1]}, "cursor": "2"}
    assert run.asked[0].questions[0].options == ("a", "b")
    assert run.results[1] == "You asked: Which?\nThe user answered: a, b"
    assert run.results[2].startswith("Nobody is there")
    assert run.shown("agent.raw") == []


@pytest.mark.parametrize("api", APIS)
def test_the_key_reaches_no_tool_and_no_record(agent, api):
    agent.env["OPENAI_API_KEY"] = "sk-another-0123456789"
    agent.repository.write({".env": f"KEY={KEY}\n"})
    script = (
        turn(call("run", command="env"), call("read", path=".env"), headers={"Set-Cookie": "secret"}),
        finish(),
    )
    run = agent.run(*script, api=api, check="! env | grep _KEY=")
    assert "_KEY=" not in run.results[0]
    assert run.results[1:] == ["1\tKEY=[masked]", "Finished."]
    assert KEY not in run.transcript.read_text() + json.dumps(agent.model.turns)
    assert run.lines("response")[0]["response"]["headers"]["Set-Cookie"] == "[masked]"


def test_no_cut_leaves_a_part_of_the_key(agent):
    """Each text is nothing but keys, so that wherever it is cut, a key is."""
    keys = f"x{KEY * 8000}"
    agent.repository.write({"keys": keys, "AGENTS.md": keys, "first": KEY[:15], "rest": KEY[15:]})
    slowly = "cat first; touch begun; until [ -e go ]; do sleep 0.01; done; cat rest"
    calls = (
        call("read", path="keys"),
        call("search", pattern="^x", path="keys"),
        call("edit", path="keys", old=f"y{'[masked' * 25}", new=""),
        call("run", command="cat keys"),
        call("run", command="for n in $(seq 17); do cat keys; done"),
        call("run", command=slowly, background=True),
        call("run", command="until [ -e begun ]; do sleep 0.01; done"),
        call("job", id=1),
        call("run", command="touch go"),
        call("job", id=1, wait=60),
    )
    server = {"command": ["sh", "-c", "cat keys >&2"]}
    refusal = {"status": 400, "body": {"error": {"message": f"x{KEY * 100}"}}}
    run = agent.run(
        turn(*calls), finish(), refusal, check="cat keys; false", config={"mcp_servers": {"s": server}}
    )
    assert all("[masked]" in run.results[it] for it in (0, 1, 2, 3, 4, 9, 10))
    assert "[masked]" in run.ending.message
    everything = run.transcript.read_text() + "".join(agent.model.turns)
    assert not [KEY[at : at + 6] for at in (0, len(KEY) - 6) if KEY[at : at + 6] in everything]


def test_the_mask_is_not_written_in_place_of_a_key(agent, files):
    agent.repository.write({"env": f"KEY={KEY}\nPORT=1\n"})
    written, edited, *rest = agent.results(
        call("write", path="env", content="KEY=[masked]\nPORT=2\n"),
        call("edit", path="env", old="KEY=[masked]\nPORT=1", new="PORT=2"),
        call("edit", path="env", old="PORT=1", new="PORT=3"),
        call("write", path="README", content="Keys show as [masked]."),
    )
    assert written.startswith("!env holds a secret key")
    assert edited == written
    assert rest == ["Edited env at line 2.", "Replaced README."]
    assert (files / "env").read_text() == f"KEY={KEY}\nPORT=3\n"
