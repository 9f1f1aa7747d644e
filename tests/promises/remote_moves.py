"""What can happen next in a world with a remote. It has most of the other moves too."""

from tests.promises import actions, colleagues, edits, moves, person, workflows
from tests.support.steps import step

_ON_A_LOCAL_BASE = (moves.user_commits, moves.user_rewrites_base, moves.user_updates_submodule)
MOVES = {it: weight / 2 for it, weight in moves.MOVES.items() if it not in _ON_A_LOCAL_BASE}
_GOALS = (
    {"until": "green"},
    {"until": "merged"},
    {"until": "merged"},
    {"merge": "squash"},
    {"merge": "merge"},
)


def move(weight):
    return moves.move(weight, MOVES)


def pull_move(weight):
    """Draws a task that has an open pull request."""

    def register(function):
        def drawn(world, rng):
            if found := [(it, pull) for it in world.tasks.values() if (pull := world.remote.pull_of(it))]:
                function(world, rng, *rng.choice(found))

        return move(weight)(drawn)

    return register


@move(14)
def create_with_pull_request(world, rng):
    if moves.has_room(world):
        tasks = [
            it["id"] for it in world.tasks.values() if world.remote.pull_of(it) and it["state"] == "done"
        ]
        below = rng.choice(tasks) if tasks and rng.random() < 0.3 else None
        steps = workflows.draw(world, rng, stacked=bool(below), lands=False)
        goal = rng.choice((*_GOALS, {"until": "opened"}))
        world.create(*steps, step("pull_request", "ship", fix={"max_rounds": 3}, **goal), below=below)


@move(20)
def propose(world, rng):
    if done := [it["id"] for it in world.own_tasks() if it["state"] == "done"]:
        actions.propose(world, rng.choice(done), **rng.choice((*_GOALS, {})))


@move(3)
def ci_changes_pace(world, rng):
    world.remote.ci_is_slow = not world.remote.ci_is_slow


@move(12)
def someone_pushes_to_base(world, rng):
    colleagues.push_to_base(world, rng.choice(("file", "large", "append", "append", "line", "delete")))


@move(3)
def user_commits_locally(world, rng):
    if not world.user.unsaved:
        world.commit_locally(world.edit("file"))


@move(4)
def user_pulls_and_pushes(world, rng):
    remote = world.remote
    if not world.user.unsaved:
        world.log.append(f"the user pulls, and pushes {remote.private}")
        with world.user.on_base(), remote.forge.lock:
            world.user.shell("git pull -q --rebase --no-verify-signatures && git push -q")
        world.model.base |= remote.private
        remote.private, remote.users_tip = set(), world.user.git("rev-parse", "main").strip()
        world.judged.add(remote.users_tip)
        world.settle()


@pull_move(8)
def someone_pushes_to_branch(world, rng, task, pull):
    colleagues.push_to_branch(world, task, pull)


@pull_move(8)
def ci_finishes(world, rng, task, pull):
    colleagues.finish_ci(world, pull, rng.choice(("success", "failure")))


@pull_move(12)
def someone_comments(world, rng, task, pull):
    author, style = rng.choice(("maintainer", "stranger")), rng.choice(("plain", "commits", "amends"))
    colleagues.comment(world, pull, author, rng.choice(sorted(edits.HARMLESS | edits.SUSPECT)), style)


@pull_move(3)
def someone_reviews(world, rng, task, pull):
    colleagues.review(world, pull, rng.choice(("approve", "request_changes")))


@pull_move(6)
def someone_merges(world, rng, task, pull):
    colleagues.merge(world, pull, rng.choice(("squash", "merge")))


@pull_move(3)
def someone_closes(world, rng, task, pull):
    colleagues.close(world, pull)


@pull_move(12)
def act_on_a_tended_task(world, rng, task, pull):
    action = rng.choice(("go_on", "go_on", "revise", "revise", "cancel", "pause"))
    if action == "revise":
        actions.revise(world, task["id"], world.prompt(rng.choice(sorted(edits.HARMLESS))))
    elif action == "pause":
        world.act(task["id"], "pause")
    else:
        {"go_on": person.go_on, "cancel": actions.cancel}[action](world, task["id"])
