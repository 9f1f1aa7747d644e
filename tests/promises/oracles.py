"""The promises, as comparisons of content. The last, that every task can still merge, is in person.py."""

import json
import shutil
import subprocess

from tests.promises import automation_oracles, remote_oracles
from tests.promises.content import difference, on_disk
from tests.promises.edits import applied
from tests.promises.user import PROJECT_FILE
from tests.support.waiting import eventually

# A cancel is answered before its files are back, and no event says when they are.
_PATIENCE = 3


def audit(world):
    for oracle in (*(remote_oracles.ORACLES if world.remote else ()), *ORACLES):
        require(oracle, world)
    tip = world.user.git("rev-parse", "main").strip()
    if not world.history or world.history[-1][0] != tip:
        world.history.append((tip, frozenset(world.model.base)))


def require(oracle, world):
    """An oracle gives what is wrong, or nothing."""

    def holds_by_now():
        world.settle()
        return not oracle(world)

    if problem := oracle(world):
        try:
            eventually(holds_by_now, _PATIENCE)
        except AssertionError:
            raise AssertionError(f"{oracle.__name__}: {problem}") from None


def base_is_exact(world):
    """The base has the user's commits and the changes of the tasks that are reported as merged."""
    model, actual = world.model, (world.remote or world).objects.content("main")
    base = model.base | {edit for edit in model.may_have_landed if edit.is_in(actual)}
    if wrong := difference(actual, applied(world.first_content, base)):
        return f"main {wrong}"
    model.base, model.may_have_landed = base, set()
    return None


def reports_are_true(world):
    model = world.model
    for task_id, task in world.tasks.items():
        work, missing = model.work[task_id], model.required(task_id) - model.base
        says_merged = task["state"] == "done" and task["merged"] and not task.get("has_unmerged_work")
        if says_merged and (missing := missing - model.dropped):
            return f"task {task_id} shows as merged, and main lacks {missing}"
        if task["merged"] and work.below and not world.tasks[work.below]["merged"]:
            theirs = model.work[work.below].edits
            if theirs <= model.base and any(model.landed_by.get(edit) == task_id for edit in theirs):
                return f"task {work.below} landed with task {task_id}, and does not show as merged"
        if task["state"] == "aborted" and not work.cancelled and not task["parent_task_id"]:
            return f"task {task_id} is aborted, though at most its merge was cancelled"
    return None


def landings_pass_the_check(world):
    """In a fresh clone, and by the check that the base declared at the time."""
    user, clone = world.user, world.daemon.home / "clone"
    home = (world.remote or user.repository).path
    for sha in set(user.git("rev-list", "--walk-reflogs", "main", cwd=home).split()) - world.judged:
        shutil.rmtree(clone, ignore_errors=True)
        user.shell(f'git clone -qns . "$HOME/clone" && git -C "$HOME/clone" checkout -q {sha}', home)
        check = json.loads((clone / PROJECT_FILE).read_text())["check"]
        if subprocess.run(["sh", "-c", check], cwd=clone, env=user.env, capture_output=True).returncode:
            return f"{sha} landed, and fails `{check}`"
        world.judged.add(sha)
    return None


def no_work_is_lost(world):
    found = world.objects.kept()
    if any(not edit.added <= found for edit in world.model.written):
        found = found.union(*(on_disk(path) for it in world.tasks if (path := world.worktree(it))))
    lost = [edit for edit in world.model.written if not edit.added <= found]
    return lost and f"{lost} is in no worktree, branch or checkpoint"


def checkout_is_the_users(world):
    """It has what its HEAD has and what the user left there, and its index is theirs too."""
    user = world.user
    expected, actual = applied(world.objects.content("HEAD"), user.unsaved), on_disk(user.repository.path)
    unseen = ("library", ".husky/", "far/") if "sparse" in world.traits else ("library", ".husky/")
    actual, expected = ({it for it in side if not it[0].startswith(unseen)} for side in (actual, expected))
    if wrong := difference(actual, expected):
        return f"the user's checkout {wrong}"
    if (user.repository.path / ".git/index.lock").exists():
        return "the user's index is left locked"
    staged = user.git("diff-index", "--cached", "--name-only", "HEAD").split()
    return staged and f"the user's index has changes to {staged}"


def no_trial_is_left(world):
    left = list(world.daemon.data_dir.glob("reviews/*"))
    return left and f"the checkout {left[0].name} is left"


def the_queue_is_empty(world):
    """Once every task is at rest. An entry that stayed would hold up all later merges."""
    return world.daemon.get(f"/projects/{world.daemon.project_id}/merge_queue")["entries"]


def no_branch_has_unlanded_work(world):
    """Of another task, as it would if a check on top of that one had left something behind."""
    model = world.model
    ever_landed = model.base | model.dropped | model.may_have_landed | model.landed_by.keys()
    for task_id, task in ((it["id"], it) for it in world.own_tasks()):
        if task["state"] == "done" and (path := world.worktree(task_id)):
            own, files = model.work[task_id], on_disk(path)
            related = own.below or "forked_from" in task or "children" in task
            others = {edit for it, work in model.work.items() if it != task_id for edit in work.edits}
            foreign = others - ever_landed - own.edits - own.doubtful
            if not related and (found := [it for it in foreign if it.added and it.added <= files]):
                return f"task {task_id} has {found}, which is another's and has not landed"
    return None


def landings_have_a_verdict(world):
    """Where the project asks for one. The model's check reads no code, so a person has had to accept it."""
    for task_id, task in world.tasks.items() if "proof" in world.traits else ():
        if world.remote and task["merged"] and task["merged"]["sha"] in world.remote.merged_by_people:
            continue
        if task["merged"] and "carried_by" not in task["merged"] and not task["has_unmerged_work"]:
            reply = world.daemon.request("GET", f"/tasks/{task_id}/proof")
            if reply.status != 200 or not (
                reply.json["accepted"] or reply.json["acceptable"] or not reply.json["current"]
            ):
                return f"task {task_id} landed with no accepted verdict"
    return None


ORACLES = (
    no_work_is_lost,
    base_is_exact,
    reports_are_true,
    landings_pass_the_check,
    checkout_is_the_users,
    landings_have_a_verdict,
    the_queue_is_empty,
    no_branch_has_unlanded_work,
    *automation_oracles.ORACLES,
)
