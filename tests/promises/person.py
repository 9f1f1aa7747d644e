"""Takes a task to `merged` as a person would, who has only its messages to go by."""

import re
import shlex
import shutil
from pathlib import Path

from tests.promises import actions, colleagues, oracles
from tests.promises.content import on_disk
from tests.promises.edits import SHARED
from tests.promises.repositories import HOOK_COMPLAINT
from tests.promises.world import SETTLED

_MOST_TURNS = 20
_HUNK = re.compile(r"^<{7}.*?\n(.*?)(?:^\|{7}.*?)?^={7}\n(.*?)^>{7}.*?\n", re.MULTILINE | re.DOTALL)


def merge_everything(world):
    for task in world.own_tasks():
        bring_to_merged(world, task["id"])
    oracles.audit(world)


def bring_to_merged(world, task_id):
    asked = False
    for _ in range(_MOST_TURNS):
        task = world.tasks[task_id]
        if task["state"] in ("aborted", "archived"):
            return
        if task["state"] != "done":
            go_on(world, task_id)
            continue
        oracles.require(oracles.base_is_exact, world)
        if (asked or task["merged"]) and world.model.required(task_id) <= world.model.base:
            return
        asked = actions.merge(world, task_id)
    raise AssertionError(f"can_still_merge: task {task_id} does not get there in {_MOST_TURNS} turns")


def go_on(world, task_id):
    """Does the one thing that the task waits for."""
    task = world.tasks[task_id]
    if task["state"] == "blocked":
        follow_message(world, task)
    elif action := {"awaiting_gate": "approve", "paused": "resume"}.get(task["state"]):
        world.act(task_id, action)
    elif task["queued_reason"] == "waiting":
        actions.poke(world, task_id)
    elif task["queued_reason"] == "pull_request":
        _help_pull_request(world, task)
    else:
        lanes = [it["id"] for it in world.tasks.values() if it["parent_task_id"] == task_id]
        for other in (*task.get("after", ()), *lanes):
            if world.tasks[other]["state"] not in SETTLED:
                go_on(world, other)


def _help_pull_request(world, task):
    """Gets it what it says that it waits for, or else gives it up."""
    pull, wanted = world.remote.pull_of(task), task["waits_for"]
    below = re.match(r"task (\d+), which it is stacked on", wanted)
    if wanted == "CI to finish":
        colleagues.finish_ci(world, pull)
    elif wanted == "the reviewer who asked for changes":
        colleagues.review(world, pull, "approve")
    elif below and world.tasks[int(below[1])]["state"] not in ("aborted", "archived"):
        bring_to_merged(world, int(below[1]))
        if not world.tasks[int(below[1])]["merged"]:
            actions.cancel(world, task["id"])
    else:
        assert below or re.search("someone to merge it|since it conflicts", wanted), (
            f"can_still_merge: task {task['id']} waits for {wanted}"
        )
        if not colleagues.merge(world, pull):
            actions.cancel(world, task["id"])


def recover(world):
    """Goes on at once where a fault leaves it open what has landed, or what a task began with."""
    for task in [it for it in world.tasks.values() if it["state"] == "paused" and it["started_at"]]:
        if not task["steps"] or task["steps"][-1]["step_type"] == "merge":
            world.act(task["id"], "resume")
    for task in [it for it in world.tasks.values() if it["state"] == "blocked"]:
        _require_fair_blame(world, task)
        unsure = oracles.base_is_exact(world) or oracles.checkout_is_the_users(world)
        if not task["steps"] or (unsure and task["steps"][-1]["step_type"] == "merge"):
            follow_message(world, task)


def follow_message(world, task):
    message = task["block_message"]
    if task["block_reason"] == "not_proven":
        _accept_verdict(world, task)
        return
    if re.search("which it is stacked on|To squash it", message):
        actions.skip(world, task["id"])
        return
    for applies, mend in _BY_HAND:
        if re.search(applies, f"{task['block_reason']}: {message}"):
            mend(world, task)
    named = re.findall(r"`((?:git|vincent) [^`]+)`", message)
    for command in (it for it in named if re.match(r"git (-C \S+ )?(switch|stash apply)", it)):
        if not Path(shlex.split(command)[2]).exists():  # It has been removed since. A retry rebuilds it.
            continue
        world.log.append(f"the user runs {command}")
        if "stash apply" in command:  # That brings back even an edit which was undone.
            work = world.model.work[task["id"]]
            work.doubtful |= {world.model.edits[name] for name in work.before} - work.edits
        world.user.shell(command, world.worktree(task["id"]))
    onward = [shlex.split(it)[2:] for it in named if re.match(r"vincent task (retry|skip|cancel) \d", it)]
    assert onward, f"can_still_merge: no command leads on from {message!r}"
    if HOOK_COMPLAINT in message and any("--message" in words for words in onward):
        world.act(task["id"], "retry", message="feat: as the hook wants it")
    else:
        actions.ACTIONS[onward[0][0]](world, int(onward[0][1]))


def _accept_verdict(world, task):
    if below := re.search(r"`vincent task merge (\d+)` first", task["block_message"]):
        bring_to_merged(world, int(below[1]))
    accept = re.findall(r"--accept (\w+)", task["block_message"])
    if not (accept and world.act(task["id"], "merge", accept=accept)):
        world.act(task["id"], "retry")


def _resolve_conflict(world, task):
    """Keeps both sides' lines, less those that the user has taken off the base."""
    model, worktree = world.model, world.worktree(task["id"])
    if not worktree:
        return
    unmerged = {line.split("\t")[1] for line in world.user.git("ls-files", "-u", cwd=worktree).splitlines()}
    assert unmerged <= {SHARED}, f"can_still_merge: a conflict in {unmerged}, where no two edits meet"
    unwanted = {edit.name for edit in model.dropped - model.base - model.work[task["id"]].edits}

    def both(hunk):
        return "".join(f"{it}\n" for it in dict.fromkeys((hunk[1] + hunk[2]).split()) if it not in unwanted)

    world.log.append(f"the user resolves {unmerged}")
    (worktree / SHARED).write_text(_HUNK.sub(both, (worktree / SHARED).read_text()))
    world.user.git("add", SHARED, cwd=worktree)


def _satisfy_check(world, task):
    model, worktree = world.model, world.worktree(task["id"])
    suspects = {edit for edit in model.edits.values() if edit.path.startswith("suspect/")} - model.base
    for edit in (it for it in suspects if worktree and (worktree / it.path).exists()):
        world.log.append(f"the user removes {edit}")
        (worktree / edit.path).unlink()
        (world.daemon.home / f"removed-{edit.name}").touch()
        model.removed(model.work[task["id"]], edit)


def _reopen_pull_request(world, task):
    (pull,) = (it for it in world.remote.forge.pulls if it.number == task["pull_request"]["number"])
    colleagues.reopen(world, pull)


def _follow_the_remote(world, task):
    """Of the two ways that the message names, this one forces nothing."""
    (command,) = re.findall(r"`(git [^`]+ reset --keep [^`]+)`", task["block_message"])
    if worktree := world.worktree(task["id"]):
        world.log.append(f"the user runs {command}")
        world.user.shell(command, worktree)
        work, files = world.model.work[task["id"]], on_disk(worktree)
        work.doubt({it for it in work.edits if not it.is_in(files)})
        work.doubtful |= {it for it in world.model.withdrawn if it.is_in(files)}


def _remove_nested_repositories(world, task):
    for name in set(re.findall(r"nested-e\d+", task["block_message"])):
        for worktree in (path for it in world.tasks if (path := world.worktree(it))):
            if (worktree / name).exists():
                world.log.append(f"the user removes {worktree.name}/{name}")
                shutil.rmtree(worktree / name)
                world.user.git("update-index", "--force-remove", name, cwd=worktree)


def _save_own_work(world, task):
    _require_fair_blame(world, task)
    actions.commit_unsaved(world)


def _require_fair_blame(world, task):
    """Judged when the block is first seen, since the user may commit later."""
    if (
        task["block_reason"] == "base_dirty"
        and (block := (task["id"], task["run_id"])) not in world.blocks_seen
    ):
        assert world.user.unsaved, "can_still_merge: it blames local changes, and the user has none"
        world.blocks_seen.add(block)


_BY_HAND = (
    ("^merge_conflict", _resolve_conflict),
    ("^check_failed", _satisfy_check),
    ("^pull_request_closed", _reopen_pull_request),
    ("reset --keep", _follow_the_remote),
    ("^base_dirty", _save_own_work),
    (r"nested-e\d", _remove_nested_repositories),
)
