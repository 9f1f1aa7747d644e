"""Every fault at every call of git in one operation. Each scene sets the stage, and gives the operation."""

from functools import partial

from tests.promises import actions, colleagues, oracles, person, workflows
from tests.promises.edits import SUSPECT
from tests.promises.faults import SURVEY
from tests.promises.world import opened
from tests.support.steps import agent, gate, lane, step


def _task(world, *later):
    """With work that is committed and work that is not, and a large file in each."""
    first, second = world.prompt("line", "commits"), world.prompt("large")
    return world.create(agent("first", first), agent("second", second), *later)


def _move_base(world, *kinds):
    for kind in kinds:
        world.commit_on_base(world.edit(kind))


def _merge(world):
    task_id = _task(world)
    _move_base(world, "delete", "line")
    return partial(_merge_unless_cancelled, world, task_id)


def _merge_unless_cancelled(world, task_id):
    actions.merge(world, task_id)
    actions.require_files_as_before_merge(world, task_id)


def _merge_beside_unsaved_work(world):
    task_id, edit = _task(world), world.edit("append")
    world.user.shell(edit.shell)
    world.user.unsaved.add(edit)
    return partial(_merge_unless_cancelled, world, task_id)


def _queue(world):
    """The second is checked on top of the first, and the third on top of one that fails."""
    ids = [world.create(agent("first", world.prompt(kind))) for kind in ("line", "large", "file")]
    ids.insert(2, world.create(agent("first", world.prompt(min(SUSPECT)))))
    _move_base(world, "delete")
    return partial(actions.merge_together, world, ids)


def _sync(world):
    task_id = _task(world)
    _move_base(world, "delete", "line")
    return partial(actions.sync, world, task_id, "rebase")


def _fix(world):
    """The agent has a conflict to resolve, and then a red check to mend."""
    task_id = _task(world, agent("third", world.prompt("append")), agent("fourth", world.prompt("rival")))
    _move_base(world, "line", "append", "rival")
    return partial(actions.merge, world, task_id, fix=True)


def _push(world):
    task_id = _task(world)
    _move_base(world, "delete", "line")
    return partial(actions.merge, world, task_id, push=True)


def _pull_request(world):
    """It is opened, takes in a base that has moved, and is merged."""
    task_id = _task(world)
    _move_base(world, "delete", "line")
    return partial(actions.propose, world, task_id, merge="squash")


def _tend(world):
    """While it is paused, all that can come to a pull request does."""
    world.remote.ci_is_slow = True
    ship = step("pull_request", "ship", fix={"max_rounds": 3}, merge="merge")
    world.act(task_id := _task(world, agent("third", world.prompt("append")), ship), "pause")
    task = world.tasks[task_id]
    pull, world.remote.ci_is_slow = world.remote.pull_of(task), False
    colleagues.push_to_branch(world, task, pull)
    colleagues.comment(world, pull, "maintainer", "large")
    colleagues.comment(world, pull, "stranger")
    _move_base(world, "append")
    return partial(world.act, task_id, "resume")


def _join(world):
    """Approving the last lane's gate lets the join begin."""
    left = lane("left", agent("work", world.prompt("line")))
    right = lane("right", agent("work", world.prompt("large")), gate())
    world.create(agent("first", world.prompt("file")), step("fan_out", "both", lanes=[left, right]))
    return partial(world.act, max(world.tasks), "approve")


def _undo(world):
    task_id = _task(world)
    return partial(actions.undo, world, task_id, actions.agent_runs(world.tasks[task_id])[0])


def _archive(world):
    """With an edit by hand, which no checkpoint has yet."""
    task_id, edit = _task(world), world.edit("large")
    world.user.shell(edit.shell, world.worktree(task_id))
    world.model.work[task_id].edits.add(edit)
    world.model.written.add(edit)
    return partial(actions.archive, world, task_id, force=True)


def _gc(world):
    """Whatever cuts the first gc off, the second needs no force."""
    orphan = world.worktree(_task(world)).with_name("999")
    world.user.git("worktree", "add", "-q", "-b", "orphaned", str(orphan))

    def collect_twice():
        world.send("/maintenance/gc", {}, "gc")
        world.send("/maintenance/gc", {}, "gc")
        assert world.daemon.get("/maintenance/orphans")["orphans"] == [], "gc has left an orphan"

    return collect_twice


def _blocked_merge(world):
    task_id = _task(world, agent("third", world.prompt("append")))
    _move_base(world, "line", "append")
    actions.merge(world, task_id)
    assert world.tasks[task_id]["block_reason"] == "merge_conflict"
    return task_id


def _cancel_blocked_merge(world):
    return partial(actions.cancel, world, _blocked_merge(world))


def _fix_blocked_merge(world):
    return partial(world.act, _blocked_merge(world), "merge", fix=True)


def _follow_up(world):
    """Of a task that has merged, which must then not show as wholly merged."""
    actions.merge(world, task_id := _task(world))
    return partial(actions.follow_up, world, task_id, world.prompt("large"))


def _revise(world):
    """At a gate, after a commit, so that the revision is checked and committed."""
    task_id = _task(world, step("commit", "save"), gate())
    return partial(actions.revise, world, task_id, world.prompt("large"))


def _prove(world):
    task_id = _task(world, agent("third", prompt := world.prompt("file")))
    return partial(actions.prove, world, task_id, world.model.edits[prompt.split()[-1]])


def _reopen(world):
    """With work that only the archived task's checkpoint has."""
    actions.archive(world, task_id := _task(world), force=True)
    return partial(_reopen_until_it_is, world, task_id)


def _reopen_until_it_is(world, task_id):
    for _ in range(2):
        if world.tasks[task_id]["state"] == "archived":
            actions.reopen(world, task_id)
    assert world.tasks[task_id]["state"] == "done", "can_still_merge: it stays archived"


def _stack(world):
    """The new task commits the work of the one below."""
    below = _task(world)
    return partial(world.create, agent("first", world.prompt("file")), below=below)


def _rebuild(world):
    task_id = _task(world, gate(), step("commit", "save"))
    actions.remove_worktree(world, task_id)
    return partial(world.act, task_id, "approve")


def _transition(world):
    """A machine that has landed once goes on to a conflict, an agent that mends it, and a second landing."""
    machine = workflows.machine(world.prompt("line"), world.prompt("append"), on_conflict="mend")
    task_id = world.create(machine)
    _move_base(world, "line", "append")
    return partial(actions.poke, world, task_id)


def _poke(world):
    """The first wait takes the poke, and the second must not."""
    task_id = _task(world, step("loop", "twice", count=2, steps=[workflows.wait()]))
    actions.write_unannounced(world, task_id)
    return partial(actions.poke, world, task_id)


def _pass(kind, world):
    """The poke lets a pass be judged. Only a new file in src is a gain."""
    task_id = _task(world, workflows.improving([world.prompt(kind, "stages")], workflows.wait()))
    return partial(actions.poke, world, task_id)


def _replace(world):
    """The task that is replaced has only an edit that nobody has announced. The new one lands and goes."""
    actions.fire(world, "replace", workflows.wait())
    actions.write_unannounced(world, max(world.tasks))
    return partial(
        actions.fire, world, "replace", agent("first", world.prompt("large")), step("merge", "land")
    )


def _needs(world):
    """Approving the gate lets the last lane take in the two that it needs."""
    left = lane("left", agent("work", world.prompt("line")))
    right = lane("right", agent("work", world.prompt("large")), gate())
    last = lane("last", agent("work", world.prompt("file")), needs=["left", "right"])
    world.create(agent("first", world.prompt("file")), step("fan_out", "all", lanes=[left, right, last]))
    return partial(world.act, max(world.tasks) - 1, "approve")


# Each with its repository's traits.
SCENES = {
    "merge": (_merge, ()),
    "merge-elsewhere": (_merge, ("base_not_checked_out",)),
    "land": (_merge_beside_unsaved_work, ()),
    "queue": (_queue, ()),
    "sync": (_sync, ()),
    "fix": (_fix, ()),
    "push": (_push, ("github",)),
    "pull-request": (_pull_request, ("github",)),
    "tend": (_tend, ("gitlab",)),
    "join": (_join, ()),
    "undo": (_undo, ()),
    "archive": (_archive, ("many_files",)),
    "gc": (_gc, ("many_files",)),
    "cancel": (_cancel_blocked_merge, ()),
    "unblock": (_fix_blocked_merge, ()),
    "follow-up": (_follow_up, ()),
    "revise": (_revise, ()),
    "prove": (_prove, ("proof",)),
    "reopen": (_reopen, ()),
    "stack": (_stack, ()),
    "rebuild": (_rebuild, ()),
    "transition": (_transition, ()),
    "poke": (_poke, ()),
    "keep-pass": (partial(_pass, "untidy"), ("formatter",)),
    "undo-pass": (partial(_pass, "line"), ()),
    "replace": (_replace, ()),
    "needs": (_needs, ()),
}


def survey(directory, name, more_traits=()):
    """Plays the scene undisturbed, and gives the faults that can strike it."""
    return play(directory, name, SURVEY, more_traits)


def play(directory, name, fault, more_traits=()):
    scene, traits = SCENES[name]
    replay = f"--sweep {name}" + f" --fault {fault}" * (fault is not SURVEY)
    replay += f" --traits {' '.join(more_traits)}" * bool(more_traits)
    with opened(directory, dict.fromkeys((*traits, *more_traits)), replay) as world:
        operation = scene(world)
        world.fault = fault
        operation()
        if fault is SURVEY:
            at_the_forge = world.remote.possible_faults() if world.remote else ()
            return [*world.stand_in.possible_faults(), *at_the_forge]
        oracles.require(oracles.no_work_is_lost, world)
        person.recover(world)
        oracles.audit(world)
        person.merge_everything(world)
        return world.tasks
