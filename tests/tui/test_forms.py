from tests.support import claude
from tests.support.github import GitHub
from tests.support.steps import agent, command, gate
from tests.tui.emulator import CLEAR, DOWN, ENTER, ESC, SUBMIT, TAB, UP, pasted


def test_a_question_rings_without_taking_the_keyboard_and_its_form_takes_every_kind_of_answer(
    reused, tui, latch
):
    def asked(text, *options, several=False):
        return {"question": text, "options": [{"label": it} for it in options], "multiSelect": several}

    held = latch()
    questions = [asked("Colour?", "red", "blue"), asked("Sizes?", "S", "M", "L", several=True), asked("Why?")]
    claude.install(
        reused,
        *(claude.HEAR, claude.say(claude.init()), held.hold),
        *(claude.say(claude.request("AskUserQuestion", questions=questions)), claude.HEAR),
        *(claude.say(claude.request("Bash", command="rm -r build")), claude.HEAR),
        claude.say(claude.result()),
    )
    reused.create(agent("paint", "Paint it."))
    screen = tui(reused).shows("● running").press("n", "Half a ti").shows("Half a ti")
    assert screen.screen.bells == 0
    held.open()
    screen.shows("1 needs you").press("tle").shows("Half a title")
    assert screen.screen.bells == 1

    screen.press(ESC).offers("i answer", "c cancel").press("i", DOWN, ENTER).shows(r"\(x\) blue")
    screen.press("13", "XL", ENTER, pasted("two\rlines"), ENTER)
    screen.shows("The agent asks to use Bash", without=r"Task \d+ asks").press("i", "j", ENTER).shows(
        "• done"
    )
    answered, refused = (it["response"]["response"] for it in claude.heard(reused)[-2:])
    assert answered["updatedInput"]["answers"] == {
        "Colour?": "blue",
        "Sizes?": "S, L, XL",
        "Why?": "two\nlines",
    }
    assert refused["behavior"] == "deny"


def test_an_answer_does_not_reach_a_later_question(reused, tui):
    first, second = (claude.say(claude.request("Bash", command=it)) for it in ("ls", "rm -r build"))
    claude.install(reused, claude.HEAR, claude.say(claude.init()), first, claude.HEAR, second, claude.HEAR)
    task_id = reused.run(agent("tidy", "Tidy up."))["id"]
    screen = tui(reused).offers("i answer", "c cancel").press("i").shows(r"\( \) allow")
    reused.act(task_id, "answer", allow=True)
    reused.until(task_id, lambda task: "rm -r" in str(task.get("pending_input")))
    screen.shows("moved on").press(ENTER).shows("Nothing was sent")
    assert reused.task(task_id)["state"] == "awaiting_input"


def test_the_new_task_form_has_the_workflows_fields_and_a_preview_and_keeps_what_is_refused(daemon, tui):
    daemon.script_agent("true")
    fields = [
        {"name": "ticket", "label": "Ticket", "required": True, "pattern": "^OPS-"},
        {"name": "risk", "type": "enum", "values": ["low", "high"], "default": "low"},
    ]
    daemon.add_workflow("ship", agent("write", "Go."), gate(), fields=fields)
    screen = tui(daemon, (24, 80)).shows("No tasks yet").press("n", ENTER).shows("Title: must be filled in")
    screen.press(pasted("Ship 日本\r\rFirst line\r\tsecond line"), TAB * 3, "shi").shows("▸ ship").press(
        ENTER
    )
    screen.shows(r"Ticket\*", "Branch +vincent/<id>-ship", r"Agent +fake, model CLI default \(for write\)")
    screen.press(ENTER).shows("Ticket: must be filled in")
    screen.press("nope", ENTER).shows("must match the pattern", "Ship 日本")
    screen.press(CLEAR, "OPS-7", TAB, "hi", ENTER, SUBMIT).shows("◆ gate", without="New task")
    task = daemon.task(1)
    assert (task["title"], task["description"]) == ("Ship 日本", "First line\n\tsecond line")
    assert task["fields"] == {"ticket": "OPS-7", "risk": "high"}


def test_picking_an_issue_fills_the_form_in(built, tui):
    with GitHub() as github:
        github.connect(built)
        github.add_issue("Crash on start", body="It falls over.", labels=[{"name": "bug"}])
        github.add_issue("Add a logo")
        built.add_workflow("triage", gate(), fields=[{"name": "labels"}])
        built.start().patch(f"/projects/{built.project_id}", default_workflow="triage")
        screen = tui(built).shows("No tasks yet").press("n").shows("  labels")
        assert not github.requests
        screen.press(TAB * 5, " ").shows("#2 Add a logo").press("crash").shows("▸ #1", without="logo")
        screen.press(ENTER).shows("Title +#1 Crash on start", "It falls over.", "labels +bug")
        screen.press(UP, CLEAR, SUBMIT).shows("◆ gate")
    task = built.task(1)
    assert (task["title"], task["github_issue"]["number"]) == ("#1 Crash on start", 1)
    assert task["fields"] == {"labels": ""}


def test_the_palette_and_the_help_are_made_from_the_command_table(reused, tui):
    held = reused.create(gate(), paused=True)
    reused.run(command("quick", "true"), title="Finished")
    screen = (
        tui(reused, (45, 130))
        .shows("Finished")
        .press("?")
        .shows("R +repair: have an agent mend", "E +edit: ")
    )
    screen.press(ESC, "j:priority", ENTER, "high", ENTER).shows("Priority: must be a whole number")
    screen.press(CLEAR, "7", ENTER).shows("Finished", without="Priority")
    assert reused.task(held)["priority"] == 7
    screen.press(":project ls", ENTER).shows("NAME +BRANCH +PATH").press(ESC)
    screen.press(":project rm", ENTER).shows(r"Remove the project repo\?").press("n")
    screen.press("k:follow-up", ENTER, TAB, "echo once more", ENTER).shows(
        "│  once more", without="follow-up ·"
    )
