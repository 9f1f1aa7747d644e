from tests.support.steps import command, gate, lane, step
from tests.tui.emulator import CLEAR, ENTER, ESC, TAB, click, pasted, wheel_up
from vincent.client.commands import COMMANDS


def test_a_task_goes_from_an_empty_board_through_its_gate_to_the_archive(built, tui, latch):
    held = latch()
    work = command("work", f"echo first line; vincent status digging; {held.hold}; echo second line >new.txt")
    built.add_workflow("flow", work, gate(instructions="Look closely."), step("commit", "save"))
    screen = tui(built).shows("No tasks yet", "n  makes one", "● connected", "slots 0/3")

    screen.press("n", "Dig a hole", TAB * 3, "flo").shows("▸ flow").press(ENTER * 2)
    screen.shows(r"▸ +1 +Dig a hole +● running +1/3 work +digging", "│  first line", "slots 1/3")
    screen.offers("m steer", "p pause", "c cancel")
    held.open()
    screen.shows("1 needs you", "Look closely.").offers("a approve", "x reject", "s skip", "c cancel")

    screen.press("d").shows(r"▾ new.txt  \+1 -0  new", r"\+second line")
    screen.press(ENTER).shows(r"▸ new.txt", without=r"\+second line")
    screen.press(ESC, "a").shows("• done")
    actions = set(built.task(1)["available_actions"]) - {"prove"}
    screen.offers(*(f"{it.key} {it.path[5:]}" for it in COMMANDS if it.key and it.action in actions))
    screen.press("A").shows(r"Archive task 1\?").press("n").shows("• done", without="Archive task")
    screen.press("Ay").shows("No tasks yet")
    assert built.task(1)["state"] == "archived"


def test_rows_are_ordered_grouped_filtered_and_acted_on_together(daemon, tui, latch):
    daemon.configure(tui={"board": {"group_by": ["state"]}})
    daemon.run(gate(), title="At a gate")
    daemon.create(gate(), title="Held one", paused=True)
    daemon.create(gate(), title="Held two", paused=True)
    later = daemon.create(command("push", "false", max_retries=1, retry_backoff="30m"), title="Backing off")
    lanes = [
        lane("left", command("a", latch().hold)),
        lane("right", gate()),
        lane("mid", command("c", "true")),
    ]
    daemon.create(step("fan_out", "split", lanes=lanes), title="Spread")
    daemon.until(later, lambda task: task["admit_not_before"])
    screen = tui(daemon, (40, 130)).shows(
        r"Needs you 2.*\n.*lane of 5: right.*\n.*At a gate.*\n│ awaiting_children 1",
        r"Spread .* lanes 1/3",
        r"Backing off .* until [-\d: ]+ \(retry_backoff\)",
        r"paused 2 .*\n.*Held two.*\n.*Held one",
        without="↳",
    )
    screen.press("L").shows(r"Spread.*\n.*↳ left .*running.*\n.*↳ mid .*done")
    screen.press("g").shows("repo . test 4", "by project, workflow")
    screen.press("G!").shows(r"▸ +\d+ +lane of 5").press("!").shows(r"▸ +1 +At a gate")
    screen.press(click(*screen.place("Backing off"))).shows(r"▸ +4 ").press("a").shows(
        "does not offer approve"
    )
    screen.press(wheel_up(*screen.place("Backing off"))).shows(r"▸ +\d+ +↳ mid")

    screen.press(pasted("cy"), "/held", ENTER).shows("/held", "1 of 2", without="Spread")
    screen.press("  ").shows("2 selected").offers("p resume", "c cancel")
    screen.press("c").shows(r"Cancel 2 tasks\?").press("y").shows(r"aborted.*\n.*aborted", without="selected")
    screen.press("/", CLEAR, "zebra", ENTER).shows("No task matches").press(ESC).shows("Spread")
    assert {it["id"] for it in daemon.get("/tasks?state=aborted&include_children=true")} == {2, 3}


def test_a_blocked_task_says_why_and_is_edited_and_retried(reused, tui, editor):
    mend = editor('grep -q "exit 3" "$1" && echo "echo mended; touch loose" >"$1"')
    reused.run(command("build", "echo broken; exit 3"))
    screen = tui(reused, (24, 80), EDITOR=mend).shows(
        "✗ blocked", "nonzero_exit", "status 3", "E edit and retry"
    )
    screen.offers("r retry", "E edit", "R repair", "s skip", "c cancel")
    screen.press("E").shows("• done", "│  mended")
    screen.press(TAB, "k").shows("│  broken", without="│  mended")

    screen.press("Ay").shows("--force")
    screen.press("A").shows("f yes: ").press("f").shows("No tasks yet")


def test_the_board_outlasts_its_daemon(daemon, tui, latch):
    daemon.create(command("work", f"echo try $VINCENT_STEP_ATTEMPT; {latch().hold}"), title="Long haul")
    screen = tui(daemon).shows("│  try 1")
    daemon.kill()
    screen.shows("no daemon, reconnecting", "Long haul", "│  try 1")
    screen.press("p").shows("The daemon is not running")
    daemon.start()
    screen.shows("● connected", "│  try 2")
    daemon.stop()
    screen.shows("no daemon").press("S").shows("● connected", "│  try 3")


def test_a_daemon_that_cannot_start_says_why(built, tui):
    built.configure(max_parallel_tasks="many")
    screen = tui(built).shows("did not start", "max_parallel_tasks")
    assert "no daemon" in screen.rows[0]
