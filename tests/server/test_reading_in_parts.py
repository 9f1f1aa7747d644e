"""What a page reads a part at a time: a task's change, its transcripts, the board and the inbox."""

import json
from urllib.parse import quote

from tests.support import claude
from tests.support.steps import agent, command, gate


def by_path(change, key):
    return {it["path"]: it[key] for it in change["files"]}


def test_a_change_says_what_each_file_is_and_whether_it_was_viewed_as_it_is_now(daemon):
    daemon.repository.commit({"tests/test_a.py": "a\n", ".gitattributes": "made linguist-generated\n"})
    daemon.script_agent(
        "if [ -e code.py ]; then echo 2 >>code.py; else echo 1 | tee code.py made uv.lock; fi"
    )
    task = daemon.run(agent("write", "Go"), command("hide", "mv tests/test_a.py a.py"))
    at = f"/tasks/{task['id']}"
    change = daemon.get(f"{at}/change")
    assert by_path(change, "kind")["a.py"] == "test"
    assert by_path(change, "generated") == {"a.py": False, "code.py": False, "made": True, "uv.lock": True}
    assert by_path(change, "patch")["code.py"] == "@@ -0,0 +1 @@\n+1\n"
    known = f"{at}/change?known={change['base']}..{change['tree']}"
    assert not any("patch" in it for it in daemon.get(known)["files"])
    assert daemon.request("GET", f"{at}/change?since_review").error["details"] == {"reason": "never_revised"}
    for path, digest in by_path(change, "digest").items():
        assert daemon.request("POST", f"{at}/viewed", {"path": path, "digest": digest}).status == 204
    daemon.request("POST", f"{at}/viewed", {"path": "made"})

    daemon.after(task, "revise", text="More")
    daemon.repository.commit({"from-base": "x\n"})
    daemon.after(task, "sync")
    later = daemon.get(known)
    assert by_path(later, "viewed") == {"a.py": "yes", "code.py": "stale", "made": "no", "uv.lock": "yes"}
    assert later["reviewed_before"]
    assert by_path(daemon.get(f"{at}/change?since_review"), "patch") == {"code.py": "@@ -1 +1,2 @@\n 1\n+2\n"}
    daemon.act(task["id"], "archive", force=True)
    assert daemon.get(f"{at}/change")["tree"] == later["tree"]


def test_a_comment_is_placed_by_the_content_that_was_on_the_screen(daemon):
    task = daemon.run(command("write", "seq 5 >code"))
    at = f"/tasks/{task['id']}"
    seen = daemon.get(f"{at}/change")["tree"]
    (daemon.data_dir / "worktrees/1/code").write_text("new\nnew\n1\n2\n3\n4\n5\n")
    comment = {"title": "Why three?", "location": {"path": "code", "start_line": 3}}

    daemon.post(f"{at}/findings", tree=seen, **comment)

    assert daemon.get(f"{at}/findings")["findings"][0]["location"]["start_line"] == 5
    for tree in ("0" * 40, "HEAD", daemon.repository.git("rev-parse", "HEAD")):
        assert daemon.request("POST", f"{at}/findings", {"tree": tree, **comment}).status == 400


def test_a_transcript_is_paged_both_ways_and_searched(daemon):
    task = daemon.run(command("talk", """seq -f 'row %g' 250; echo 'Say "café"'"""))
    at = f"/tasks/{task['id']}/steps/{task['steps'][0]['id']}"
    whole = daemon.request("GET", f"{at}/transcript").body

    forwards = backwards = b""
    while len(forwards) < len(whole):
        part = daemon.request("GET", f"{at}/transcript?offset={len(forwards)}&limit=5000")
        assert part.body.endswith(b"\n")
        assert part.headers["X-Size"] == str(len(whole))
        forwards += part.body
    while start := len(whole) - len(backwards):
        part = daemon.request("GET", f"{at}/transcript?tail=5000&before={start}")
        assert part.headers["X-Offset"] == str(start - len(part.body))
        backwards = part.body + backwards
    assert forwards == whole
    assert backwards == whole

    first = daemon.get(f"{at}/search?q=ROW")
    rest = daemon.get(f"{at}/search?q=ROW&offset={first['next_offset']}")
    assert [it["text"] for it in first["matches"] + rest["matches"]][-250:] == [
        f"row {n + 1}" for n in range(250)
    ]
    assert rest["next_offset"] is None
    words = quote('say "café"')
    offset = daemon.get(f"{at}/search?q={words}")["matches"][-1]["offset"]
    assert json.loads(whole[offset:].split(b"\n")[0])["text"] == 'Say "café"'
    assert daemon.get(f"{at}/search?q=stdout")["matches"] == []


def test_only_the_detailed_format_has_edits_and_whole_results(daemon):
    given = {"file_path": "a.py", "old_string": "before", "new_string": "after"}
    call = {"type": "tool_use", "id": "t", "name": "Edit", "input": given}
    result = {"type": "tool_result", "tool_use_id": "t", "content": "long\n" * 500}
    said = (
        {"type": kind, "message": {"content": [it]}} for kind, it in (("assistant", call), ("user", result))
    )
    noise = """echo 'a "stray" line'"""
    claude.install(daemon, claude.HEAR, noise, claude.say(claude.init(), *said, claude.result()))
    task = daemon.run(agent("edit", "Go"))
    plain, detailed = (
        {it["type"]: it for it in daemon.transcript(task, query=f"?format={form}")}
        for form in ("normalized", "detailed")
    )
    assert "edits" not in plain["agent.tool_use"]
    assert detailed["agent.tool_use"]["edits"] == [{"path": "a.py", "old": "before", "new": "after"}]
    assert detailed["agent.tool_result"]["text"].count("long") == 500
    search = f"/tasks/{task['id']}/steps/{task['steps'][0]['id']}/search?q="
    assert [it["text"] for it in daemon.get(f"{search}before")["matches"]] == ["before"]
    assert [it["text"] for it in daemon.get(f"{search}%22stray%22")["matches"]] == ['a "stray" line']


def test_tasks_are_listed_by_id_and_the_inbox_by_its_first_items(daemon):
    done, gated = daemon.run(command("work", "touch new")), daemon.run(gate(instructions="Look."))
    waiting = daemon.create(gate(), after=[gated["id"]])
    daemon.act(archived := daemon.run(command("idle", "true"))["id"], "archive")

    assert [it["id"] for it in daemon.get(f"/tasks?ids={done['id']},{archived},99")] == [archived, done["id"]]
    assert [it["id"] for it in daemon.get(f"/tasks?before_id={waiting}&limit=1")] == [gated["id"]]
    assert daemon.get(f"/tasks?ids={waiting}")[0]["after"] == [gated["id"]]
    assert daemon.request("GET", "/tasks?ids=1,x").status == 400
    inbox = daemon.get("/inbox?limit=1")
    assert inbox["total"] == 2
    assert [it["task"]["run_id"] for it in inbox["items"]] == [gated["run_id"]]
    assert daemon.get(f"/tasks/{gated['id']}/workflow")["steps"][0]["instructions"] == "Look."
