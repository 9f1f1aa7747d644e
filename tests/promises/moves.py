"""What can happen next in a walk. A move that has nothing to act on does nothing."""

from tests.promises import actions, edits, person, workflows
from tests.promises.agents import Agent
from tests.promises.edits import Edit, lines
from tests.promises.user import PROJECT_FILE, project_text
from tests.support.steps import agent

MOVES = {}  # Each with its weight.
_MOST_OPEN = 5
_AT_REST = ("done", "aborted", "blocked", "awaiting_gate", "paused")


def move(weight, moves=MOVES):
    def register(function):
        moves[function] = weight
        return function

    return register


def task_move(weight, *states, lanes=False):
    """Draws a task for the move, mostly in one of `states` and now and then in any, to be refused.

    `waiting` stands for a task that a wait step holds.
    """

    def register(function):
        def drawn(world, rng):
            anywhere = rng.random() < 0.1
            tasks = world.own_tasks(lanes)
            if tasks := [it for it in tasks if {it["state"], it["queued_reason"]} & {*states} or anywhere]:
                function(world, rng, rng.choice(tasks))

        return move(weight)(drawn)

    return register


def has_room(world):
    return sum(not (it["merged"] or it["archived_at"]) for it in world.own_tasks()) < _MOST_OPEN


@move(8)
def create(world, rng):
    if has_room(world):
        world.create(*workflows.draw(world, rng), paused=rng.random() < 0.1)


@task_move(3, "done", "awaiting_gate", "waiting")
def stack(world, rng, task):
    if has_room(world) and task["state"] != "archived":
        world.create(*workflows.draw(world, rng, stacked=True), below=task["id"])


@move(1.5)
def create_in_another_project(world, rng):
    if has_room(world):
        world.create(workflows.draw_for_another_project(world, rng), project_id=world.other_project_id)


@move(1)
def act_in_another_project(world, rng):
    if parents := [it["id"] for it in world.tasks.values() if it not in world.own_tasks(lanes=True)]:
        rng.choice((person.go_on, actions.cancel))(world, rng.choice(parents))


@move(4)
def fire(world, rng):
    if has_room(world):
        overlap = rng.choice(("replace", "replace", "replace", "queue", "skip"))
        actions.fire(world, overlap, *workflows.draw_for_a_trigger(world, rng))


@task_move(6, "waiting", "paused", lanes=True)
def poke(world, rng, task):
    """Now and then twice, so that one comes early for the next wait."""
    for _ in range(rng.choice((1, 1, 2))):
        actions.poke(world, task["id"])


@task_move(3, "waiting")
def write_during_a_wait(world, rng, task):
    if task["queued_reason"] == "waiting" and world.worktree(task["id"]):
        actions.write_unannounced(world, task["id"])


@move(0.5)
def two_agents_stash_at_once(world, rng):
    """The first to stash is the first to pop, when the other's entry is on top."""
    world.fault = None
    signs = f'"$HOME/stashing-{next(world.numbers)}"'
    wait = f"for _ in $(seq 3000); do [ -e {signs}-%s ] && break; sleep 0.02; done"
    first = Agent(after=f"git stash -u; touch {signs}-1; {wait % 2}; git stash pop; touch {signs}-3")
    second = Agent(before=wait % 1, after=f"git stash -u; touch {signs}-2; {wait % 3}; git stash pop")
    world.daemon.configure(max_parallel_tasks=2)
    world.daemon.create(agent("first", world.prompt("file", first)), title=world.title())
    world.create(agent("first", world.prompt("file", second)))
    world.daemon.configure(max_parallel_tasks=1)


@task_move(8, "done")
def merge(world, rng, task):
    if task["state"] == "done":
        options = {"archive": rng.random() < 0.15, "fix": rng.random() < 0.5}
        actions.merge(world, task["id"], rng.choice(workflows.METHODS), **options)
    else:
        assert not world.act(task["id"], "merge"), f"a task that is {task['state']} was let merge"


@move(5)
def merge_several(world, rng):
    done = [it["id"] for it in world.own_tasks() if it["state"] == "done"]
    if len(done) > 1:
        chosen = rng.sample(done, min(len(done), 3))
        actions.merge_together(world, chosen, method=rng.choice(workflows.METHODS), fix=rng.random() < 0.5)


@task_move(4, "blocked")
def fix_blocked_merge(world, rng, task):
    if task["state"] == "blocked" and task.get("merging"):
        world.act(task["id"], "merge", fix=True)


@task_move(3, "done")
def sync(world, rng, task):
    if task["state"] == "done":
        actions.sync(world, task["id"], rng.choice(("merge", "rebase")), fix=rng.random() < 0.5)


@task_move(10, "blocked", "awaiting_gate", "paused", "awaiting_children", "waiting")
def go_on(world, rng, task):
    person.go_on(world, task["id"])


@task_move(4, "blocked", "awaiting_gate", "waiting", lanes=True)
def answer_otherwise(world, rng, task):
    actions.ACTIONS[rng.choice(sorted(actions.ACTIONS))](world, task["id"])


@task_move(1, "awaiting_gate", "queued", "paused")
def reject_or_pause(world, rng, task):
    world.act(task["id"], rng.choice(("reject", "pause", "resume")))


@task_move(3, "done", "aborted")
def follow_up(world, rng, task):
    if task["state"] in ("done", "aborted"):
        actions.follow_up(world, task["id"], workflows.draw_prompt(world, rng))


@task_move(5, "done", "aborted", "blocked", "awaiting_gate", "paused", "waiting")
def revise(world, rng, task):
    style = rng.choice(("plain", "plain", "commits", "stages", "merges_base", "detaches"))
    actions.revise(world, task["id"], world.prompt(rng.choice(sorted(edits.HARMLESS)), style))


@task_move(2, "done", "aborted", "blocked", "awaiting_gate", "paused")
def check(world, rng, task):
    actions.check(world, task["id"])


@task_move(3, "done", "aborted", "blocked")
def prove(world, rng, task):
    work, path = world.model.work[task["id"]], world.worktree(task["id"])
    own = (
        work.edits - work.inherited - world.model.base - world.model.dropped
        if path and not task["merged"]
        else ()
    )
    needed = sorted((it for it in own if it.path.startswith("src/") and (path / it.path).exists()), key=repr)
    actions.prove(world, task["id"], rng.choice([None, *needed]))


@task_move(3, "done", "blocked", "awaiting_gate", "paused", "waiting")
def take_over(world, rng, task):
    actions.edit_by_hand(world, task["id"])
    if action := {"paused": "resume", "blocked": "retry"}.get(world.tasks[task["id"]]["state"]):
        world.act(task["id"], action, done=rng.random() < 0.5)


@task_move(5, *_AT_REST)
def change_by_hand(world, rng, task):
    fault, world.fault = world.fault, None
    # The refresh finishes a rollback that is still due, which would change the files as well.
    if task["state"] in _AT_REST and world.worktree(task["id"]) and world.act(task["id"], "refresh"):
        world.fault = fault
        rng.choice((actions.commit_by_hand, actions.discard_by_hand))(world, task["id"])


@task_move(4, "aborted", "archived")
def reopen(world, rng, task):
    actions.reopen(world, task["id"])


@task_move(3, "done", "blocked", "awaiting_gate", "aborted", "paused")
def undo(world, rng, task):
    if runs := actions.agent_runs(task):
        actions.undo(world, task["id"], rng.choice(runs))


@task_move(2, "done", "blocked", "awaiting_gate", "aborted", "archived", "waiting")
def fork(world, rng, task):
    if has_room(world) and (runs := actions.agent_runs(task)):
        actions.fork(world, task["id"], rng.choice(runs))


@task_move(2, "done", "aborted")
def archive(world, rng, task):
    actions.archive(world, task["id"], force=rng.random() < 0.5, delete_branch=rng.random() < 0.5)


@move(1)
def gc(world, rng):
    world.send("/maintenance/gc", {"force": rng.random() < 0.5}, "gc")


@task_move(2, "done", "blocked", "awaiting_gate", "waiting", lanes=True)
def remove_worktree(world, rng, task):
    """Not while it has the only copy of something, which nobody could bring back."""
    kept, work = world.objects.kept(), world.model.work[task["id"]]
    if world.worktree(task["id"]) and all(edit.added <= kept for edit in work.edits | work.doubtful):
        actions.remove_worktree(world, task["id"])


@move(1)
def restart(world, rng):
    world.log.append("the daemon is killed, and started again")
    world.daemon.crash_and_restart()
    world.settle()


@move(6)
def user_commits(world, rng):
    actions.commit_unsaved(world)
    world.commit_on_base(world.edit(rng.choice(("file", "large", "append", "append", "line", "delete"))))


@move(3)
def user_rewrites_base(world, rng):
    """Amends its last commit, or drops a commit or two, which may be a task's."""
    if len(world.history) < 2 or world.user.unsaved:
        return
    if rng.random() < 0.3:
        world.history.pop()
        world.commit_on_base(world.edit("file"), "--amend")
        return
    del world.history[max(1, len(world.history) - rng.randint(1, 2)) :]
    sha, kept = world.history[-1]
    world.log.append(f"the user resets main, which drops {world.model.base - kept}")
    with world.user.on_base():
        world.user.shell(f"git reset -q --hard {sha} && git submodule -q update")
    world.model.rewind_base(kept)


@move(2)
def user_edits_checkout(world, rng):
    if world.user.stays_on_base and not world.user.unsaved:
        edit = world.edit(rng.choice(("file", "append", "line")))
        world.log.append(f"the user leaves {edit} uncommitted")
        world.user.shell(edit.shell)
        world.user.unsaved.add(edit)


@move(4)
def user_discards(world, rng):
    for edit in sorted(world.user.unsaved, key=repr):
        actions.discard_unsaved(world, edit)


@move(1)
def user_stashes(world, rng):
    if not world.user.unsaved:
        edit = world.edit("file")
        world.log.append(f"the user stashes {edit}")
        world.user.shell(f"{edit.shell}; git stash -qu")
        world.model.written.add(edit)


@move(1)
def user_tightens_check(world, rng):
    old, new = (project_text(it, world.traits) for it in (edits.CHECK, edits.TIGHT_CHECK))
    shell = f"echo '{new}' >{PROJECT_FILE}"
    edit = Edit("tighter", PROJECT_FILE, shell, lines(PROJECT_FILE, new), lines(PROJECT_FILE, old))
    if not any(it == edit or "sloppy" in it.path for it in world.model.base):
        world.commit_on_base(edit)


@move(2)
def user_updates_submodule(world, rng):
    # With quiet_status, git commits no submodule by its path.
    able = "submodule" in world.traits and "quiet_status" not in world.traits
    if able and all(it.path != "library" for it in world.model.base):
        newer = world.user.git("rev-parse", "main", cwd=world.daemon.home / "library").strip()
        old = frozenset(it for it in world.first_content if it[0] == "library")
        shell = f"git -C library fetch -q && git -C library checkout -q {newer}"
        world.commit_on_base(Edit("newer", "library", shell, lines("library", newer), old))
