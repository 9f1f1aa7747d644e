"""The actions that change what the model expects, each with that change."""

import re
import shutil

from tests.promises import oracles
from tests.promises.content import difference, on_disk
from tests.promises.edits import SHARED
from tests.promises.model import Work
from tests.promises.world import SETTLED, outline


def merge(world, task_id, method="squash", **options):
    work = world.model.work[task_id]
    work.files_before_merge, work.repairs = _files(world, task_id), set()
    work.may_be_archived |= options.get("archive", False)
    return world.act(task_id, "merge", method=method, **options)


def merge_together(world, task_ids, **options):
    """With a slot for each, so that their checks overlap. Git's calls then come in no fixed order."""
    world.daemon.configure(max_parallel_tasks=len(task_ids))
    for task_id in task_ids:
        work = world.model.work[task_id]
        work.files_before_merge, work.repairs = _files(world, task_id), set()
    for task_id in task_ids[:-1]:
        world.log.append(f"merge {task_id} {options}, without waiting")
        world.daemon.request("POST", f"/tasks/{task_id}/merge", options)
    world.act(task_ids[-1], "merge", **options)
    world.daemon.configure(max_parallel_tasks=1)


def sync(world, task_id, method, **options):
    work = world.model.work[task_id]
    work.files_before_merge, work.repairs = _files(world, task_id), set()
    return world.act(task_id, "sync", method=method, **options)


def propose(world, task_id, **options):
    world.model.work[task_id].files_before_merge = None
    world.remote.asked.append(task_id)
    return world.act(task_id, "github/pull/create", **options)


def archive(world, task_id, **options):
    world.model.work[task_id].may_be_archived = True
    return world.act(task_id, "archive", **options)


def poke(world, task_id):
    """As a script does, which asks again under the same id if a fault may have swallowed the reply."""
    number = next(world.numbers)
    for _ in range(2 if world.fault else 1):
        accepted = world.act(task_id, "poke", data=number, request_id=str(number))
    if accepted:
        world.model.work[task_id].pokes.append(number)


def fire(world, overlap, *steps):
    """Gives the trigger with that rule a new task to make, and fires it. Its own time never comes."""
    daemon, task = world.daemon, world.daemon.draft(*steps, title=world.title())
    if overlap in world.triggers:
        daemon.patch(f"/triggers/{world.triggers[overlap]}", task=task)
    else:
        made = daemon.post("/triggers", name=overlap, every="1000h", overlap=overlap, task=task)
        world.triggers[overlap] = made["id"]
    own = (it for it in world.tasks.values() if it.get("trigger", {}).get("name") == overlap == "replace")
    replaced = [it["id"] for it in own if it["state"] not in SETTLED and not it.get("merging")]
    for task_id in replaced:
        _give_up(world, task_id)
    world.send(f"/triggers/{world.triggers[overlap]}/fire", {}, f"fire {overlap} with {outline(steps)}")
    for task_id in replaced:
        world.model.work[task_id].cancelled |= world.tasks[task_id]["state"] in ("aborted", "archived")


def follow_up(world, task_id, prompt):
    world.model.work[task_id].files_before_merge = None
    return world.act(task_id, "follow_up", prompt=prompt)


def repair(world, task_id):
    _work_beside_a_stash(world, task_id)
    work = world.model.work[task_id]
    before = set(work.edits)
    world.act(task_id, "repair", prompt=world.prompt("file"))
    work.repairs |= work.edits - before


def revise(world, task_id, prompt):
    """The words are the script. Once they are accepted, an agent runs them or the task still shows them."""
    work, before = world.model.work[task_id], world.tasks[task_id]
    _work_beside_a_stash(world, task_id)
    edits = set(work.edits)
    if before["state"] in ("done", "aborted"):
        work.files_before_merge = None
    accepted = world.act(task_id, "revise", text=prompt)
    task = world.tasks[task_id]
    if before.get("merging"):
        work.repairs |= work.edits - edits | {world.model.edits[prompt.split()[-1]]}
    is_given_up = task["state"] == "aborted" and work.cancelled  # By a cancel, which says so.
    if accepted and before["state"] != "paused" and not (before.get("pending_steers") or is_given_up):
        heard = prompt.split()[-1] in work.before or prompt in task.get("pending_steers", ())
        assert heard or before["worktree_path"] is None, f"words_are_kept: task {task_id} dropped a request"


def check(world, task_id):
    before = world.tasks[task_id]
    fault, files = world.fault, _files(world, task_id)
    world.act(task_id, "check")
    if not fault and files and not before.get("checking") and before["state"] != "awaiting_gate":
        assert world.tasks[task_id]["state"] == before["state"], "a check has changed a task's state"
        assert not difference(_files(world, task_id), files), "a check has changed a task's files"


def prove(world, task_id, edit=None):
    """With a check that needs one of the task's own edits, or with one that the base passes too."""
    before, fault, files = world.tasks[task_id], world.fault, _files(world, task_id)
    asked = world.act(
        task_id, "prove", check=f"test -f {edit.path if edit else SHARED}", hunks=edit is not None
    )
    task = world.tasks[task_id]
    if not (asked and files and task["state"] == before["state"]):
        return
    made = (it for it in _new_runs(before, task) if it["step_id"] == "__prove" and it["state"] == "succeeded")
    verdict = next((it["result_summary"].partition(":")[0] for it in made), None)
    # Work in a nested repository is in no tree, so no proof is of the task's present files.
    assert not verdict or task["proof"] in (verdict, None), f"proofs_are_true: it shows as {task['proof']}"
    assert edit or verdict != "proven", (
        f"proofs_are_true: task {task_id} is proven by a check that needs nothing"
    )
    if not fault:
        assert not edit or verdict in ("proven", "inconclusive"), f"proofs_are_true: {edit} is {verdict}"
        assert not difference(_files(world, task_id), files), "a proof has changed a task's files"
    oracles.require(oracles.no_trial_is_left, world)


def _new_runs(before, task):
    earlier = {run["id"] for run in before["proof_steps"]}
    return [run for run in task["proof_steps"] if run["id"] not in earlier]


def reopen(world, task_id):
    world.act(task_id, "reopen")
    for task in world.tasks.values():
        if task["state"] == "paused":
            world.model.work[task["id"]].cancelled = False


def edit_by_hand(world, task_id):
    """Takes the task over, adds a file, and has vincent read its files again."""
    if world.act(task_id, "take_over"):
        edit, work = _write_by_hand(world, task_id), world.model.work[task_id]
        work.edits.add(edit)
        if world.tasks[task_id].get("merging"):
            work.repairs.add(edit)
        world.act(task_id, "refresh")


def commit_by_hand(world, task_id):
    """Writes a file in the worktree, and stages and commits it through the git routes."""
    edit, work = _write_by_hand(world, task_id), world.model.work[task_id]
    work.edits.add(edit)
    if world.tasks[task_id].get("merging"):
        work.repairs.add(edit)
    fault = world.fault
    staged = _git_route(world, "stage", task_id, paths=[edit.path])
    world.fault = fault  # It strikes each of the two requests.
    if staged and (made := _git_route(world, "commit", task_id, message=f"feat: {edit.name}")):
        assert edit.is_in(world.objects.content(made["sha"])), f"a commit by hand lacks {edit}"
    world.act(task_id, "refresh")


def write_unannounced(world, task_id):
    """Nothing tells vincent of it. A loop with a metric may put it back, into a checkpoint."""
    edit, work = _write_by_hand(world, task_id), world.model.work[task_id]
    (work.doubtful if work.passes else work.edits).add(edit)


def discard_by_hand(world, task_id):
    """Writes a file in the worktree and discards it. It must be kept somewhere, and must not land."""
    files, edit = _files(world, task_id), _write_by_hand(world, task_id)
    if _git_route(world, "discard", task_id, paths=[edit.path]):
        assert not difference(_files(world, task_id), files), "a discard has changed other files"
    else:
        world.model.work[task_id].doubtful.add(edit)
        world.act(task_id, "refresh")


def discard_unsaved(world, edit):
    """In the user's checkout. No fault strikes, since vincent does not mend that checkout after one."""
    world.fault = None
    assert _git_route(world, "discard", None, paths=[edit.path]), f"{edit} cannot be discarded"
    world.user.unsaved.remove(edit)
    world.model.written.add(edit)


def _write_by_hand(world, task_id):
    _work_beside_a_stash(world, task_id)
    edit = world.edit("file")
    world.log.append(f"the user writes {edit} in task {task_id}")
    world.user.shell(edit.shell, world.worktree(task_id))
    world.model.written.add(edit)
    return edit


def _git_route(world, verb, task_id, **body):
    query, place = (f"?task_id={task_id}", f"task {task_id}") if task_id else ("", "the user's checkout")
    return world.send(
        f"/projects/{world.daemon.project_id}/git/{verb}{query}", body, f"{verb} in {place} {body}"
    )


def retry(world, task_id):
    world.act(task_id, "retry")


def skip(world, task_id):
    work = world.model.work[task_id]
    if world.tasks[task_id]["block_reason"] == "dependency_failed" and work.below:
        below = world.tasks[work.below]
        if "aborted" in (below["state"], below["archived_from"]):  # It stays on one that has been reopened.
            work.below = None
    _give_up(world, task_id)
    world.act(task_id, "skip")


def cancel(world, task_id):
    work, before = world.model.work[task_id], world.tasks[task_id]
    _give_up(world, task_id)
    world.act(task_id, "cancel")
    if not before.get("merging"):
        work.cancelled |= world.tasks[task_id]["state"] == "aborted"
    elif before["state"] != "done":
        require_files_as_before_merge(world, task_id)


def require_files_as_before_merge(world, task_id):
    def cancel_restores_files(world):
        before, task = world.model.work[task_id].files_before_merge, world.tasks[task_id]
        if before and task["state"] == "done" and not task["merged"] and world.worktree(task_id):
            return difference(_files(world, task_id), before)
        return None

    oracles.require(cancel_restores_files, world)


def undo(world, task_id, run):
    """One that is cut off may be finished or rolled back. A merge shows later whether it was only half."""
    model, work, files = world.model, world.model.work[task_id], _files(world, task_id)
    if not files:
        return
    _give_up(world, task_id)
    tree = _tree(world, task_id)
    if world.act(task_id, "undo", run_id=run["id"]) or _tree(world, task_id) != tree:
        edits, doubtful = work.before[run["result_summary"]]
        model.withdrawn |= work.edits - edits
        # A join that is still to come, or the cancel of a merge, can bring back what is undone now.
        unfinished = world.tasks[task_id]["state"] == "blocked"
        work.doubtful = doubtful | (work.doubtful | work.edits if unfinished else set())
        work.edits = edits & work.edits if unfinished else set(edits)
        work.doubtful |= edits - work.edits
        if work.files_before_merge:
            work.files_before_merge = frozenset()


def fork(world, task_id, run):
    work = world.model.work[task_id]
    edits, doubtful = work.before[run["result_summary"]]
    forked = Work(set(edits), set(doubtful), inherited=set(work.inherited), before=dict(work.before))
    forked.passes = dict(work.passes)
    world.act(task_id, "fork", run_id=run["id"], title=world.title(forked))


def agent_runs(task):
    """Those that ran to their end, where an agent prints the name of its edit."""
    ended = (run for run in task["steps"] if run["agent"] and run["state"] == "succeeded")
    return [run for run in ended if re.fullmatch(r"e\d+", run["result_summary"])]


def remove_worktree(world, task_id):
    world.log.append(f"the user removes the worktree of task {task_id}")
    _give_up(world, task_id)
    shutil.rmtree(world.worktree(task_id))
    world.model.work[task_id].has_ignored_file = False


def commit_unsaved(world):
    for edit in sorted(world.user.unsaved, key=repr):
        world.commit_on_base(edit)
    world.user.unsaved.clear()


def _give_up(world, task_id):
    """What a block held in suspense may go with it: a repair of a merge, or work that an agent misplaced."""
    task, work = world.tasks[task_id], world.model.work[task_id]
    if task["block_reason"] in ("work_stashed", "wrong_branch"):
        work.doubt(work.edits - work.inherited)
    if task["state"] in ("blocked", "paused"):
        work.doubt(work.repairs & work.edits)


def _work_beside_a_stash(world, task_id):
    """A stash blocks a task only while it has no other work. After that it is named, and left out."""
    if world.tasks[task_id]["block_reason"] == "work_stashed":
        _give_up(world, task_id)


def _tree(world, task_id):
    """The task's content as vincent reports it, which is never half of a change."""
    return world.daemon.request("GET", f"/tasks/{task_id}/diff?untracked=true").headers["X-Tree"]


def _files(world, task_id):
    """What is in the worktree."""
    return on_disk(path) if (path := world.worktree(task_id)) else frozenset()


ACTIONS = {"retry": retry, "repair": repair, "skip": skip, "cancel": cancel}
