from tests.support.repository import Repository
from tests.support.steps import command
from tests.tui.emulator import CLEAR, ENTER, TAB


def test_projects_are_added_edited_and_removed(daemon, tui):
    other = Repository(daemon.home / "other", daemon.env)
    screen = tui(daemon, cwd=daemon.home).shows("● connected").press("2").shows("No projects yet")
    screen.press("a", "~/missing", ENTER).shows("Path: ")
    screen.press(CLEAR, "~/other", ENTER).shows("▸ 1 +other +main", without="project add")
    screen.press("e", CLEAR, "shop", TAB * 3, "2", ENTER).shows(
        "Max parallel +2", "▸ 1 +shop", without="project set"
    )
    screen.press("e", TAB * 3, CLEAR, ENTER).shows("Project 1: shop", without="Max parallel")
    assert daemon.get("/projects/1")["path"] == str(other.path)
    screen.press("x").shows(r"Remove the project shop\?").press("y").shows("No projects yet")


def test_a_broken_workflow_shows_its_error_and_once_edited_its_graph(reused, tui, editor):
    mend = editor('sed s/comand/command/ "$1" >"$1.new" && mv "$1.new" "$1"')
    reused.add_workflow("build", command("compile", "make") | {"type": "comand"})
    assert reused.project_id
    screen = (
        tui(reused, EDITOR=mend)
        .shows("● connected")
        .press("3")
        .shows("build +project +1 error")
        .press("e")
        .shows("adhoc is built in")
    )
    screen.press("j").shows(r"steps\[0\].type")
    screen.press("e").shows(r"└─ compile  \(command\)", without="error")


def test_a_workflow_is_created_on_the_lent_terminal(built, tui):
    (built.home / "good").write_text("```yaml\nname: lint\nsteps: [{id: a, type: command, run: make}]\n```\n")
    built.script_agent("cat >~/prompt; cat ~/good")
    assert built.start().project_id
    screen = tui(built).shows("● connected").press("3").shows("adhoc").press("a", "--lint $it", ENTER)
    screen.shows(r"\[y/N\]").press("y\n").shows("Press enter").press("\n").shows("lint +project")
    assert "--lint $it" in (built.home / "prompt").read_text()


def test_the_daemon_screen_shows_doctor_the_config_and_the_log(reused, tui, editor):
    mend = editor("""echo '{"max_parallel_tasks": 9, "min_free_disk": "0"}' >"$1" """)
    screen = (
        tui(reused, EDITOR=mend)
        .shows("● connected")
        .press("4")
        .shows(f"running, .* pid {reused.pid}", "No problems found")
    )
    screen.press(TAB).shows("max_parallel_tasks +3").press("e").shows("max_parallel_tasks +9", "slots 0/9")
    screen.press(TAB).shows("INFO")
    task = reused.run(command("quick", "true"))
    screen.shows(f"task {task['id']} is done")


def test_triggers_are_added_fired_paused_edited_and_removed(daemon, tui):
    daemon.script_agent("true")
    screen = tui(daemon).shows("● connected").press("5").shows("No triggers yet")
    screen.press("a", "nightly", TAB, "Sweep up", TAB, "0 25 * * *", ENTER).shows("has a bad hour")
    screen.press(CLEAR, "0 3 29 2 *", ENTER).shows(r"▸ 1 +nightly +repo +0 3 29 2 \*", without="trigger add")
    screen.press("f").shows(r"nightly.*task 1, archived")
    screen.press("p").shows("State +paused").press("p").shows("State +enabled")
    screen.press("e", TAB, CLEAR, TAB * 2, "6h", ENTER).shows("When +every 6h", without="trigger set")
    assert daemon.task(1)["title"] == "Sweep up"
    screen.press("x").shows(r"Remove the trigger nightly\?").press("y").shows("No triggers yet")
