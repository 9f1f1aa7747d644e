"""What other people, and CI, do on the forge. Each waits until the daemon has heard of it."""

from functools import partial


def push_to_base(world, kind):
    world.happen(partial(world.commit_on_base, world.edit(kind)), "someone pushes to main")


def push_to_branch(world, task, pull):
    edit = world.edit("file")
    world.model.work[task["id"]].doubtful.add(edit)
    world.remote.pushed_by_others.append((pull, edit))
    world.happen(partial(world.remote.push, pull.branch, edit), f"someone pushes {edit} to {pull.branch}")


def finish_ci(world, pull, state="success"):
    """A failure's log is a script that makes a new edit."""
    log = world.prompt("file") if state == "failure" else ""
    report = partial(world.remote.forge.set_ci, pull.head, state=state, log=log)
    world.happen(report, f"CI reports {state} on pull request {pull.number}")


def comment(world, pull, author, kind="file", style="plain"):
    """The comment is a script that makes a new edit."""
    remote, script = world.remote, world.prompt(kind, style)

    def write():
        comment_id = remote.forge.comment(pull, author, script, "README", 1)
        remote.comments.append((pull, comment_id, author, world.model.edits[script.split()[-1]]))

    world.happen(write, f"a {author} comments on pull request {pull.number}")


def review(world, pull, verdict):
    give = partial(world.remote.forge.review, pull, "maintainer", verdict)
    world.happen(give, f"a maintainer reviews pull request {pull.number}: {verdict}")


def close(world, pull):
    world.happen(partial(world.remote.forge.close, pull), f"someone closes pull request {pull.number}")


def reopen(world, pull):
    world.log.append(f"someone reopens pull request {pull.number}")
    pull.state = "open"


def merge(world, pull, method="squash"):
    """Gives whether they did. They merge nothing that conflicts, or that the check might object to."""
    remote, model = world.remote, world.model
    content = remote.objects.content(pull.head)
    brought = {it for it in model.edits.values() if it.is_in(content)} - model.base
    if pull.base != "main" or pull.has_conflict() or any(it.path.startswith("suspect/") for it in brought):
        return False

    def press_the_button():
        remote.merged_by_people.add(sha := remote.forge.merge(pull, method))
        world.judged.add(sha)
        model.may_have_landed |= brought

    world.happen(press_the_button, f"someone merges pull request {pull.number} by {method}")
    return True
