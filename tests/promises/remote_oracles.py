"""The promises on the remote. That its main is exact, and has only checked trees, is in oracles.py."""

from collections import Counter


def nothing_is_forced(world):
    """Nobody in the model forces a push or deletes a branch, so each branch only ever gains commits."""
    remote = world.remote
    branches = set(remote.forge.upstream.git.branches())
    if gone := remote.branches - branches:
        return f"the remote has lost {gone}"
    remote.branches = branches
    for branch in branches:
        log = remote.path / "logs/refs/heads" / branch
        moves = {tuple(it.split()[:2]) for it in log.read_text().splitlines()} if log.exists() else set()
        for old, new in moves - remote.moves_seen:
            if old.strip("0") and not remote.has(new, old):
                return f"{branch} was forced from {old} to {new}"
        remote.moves_seen |= moves
    return None


def local_base_only_follows(world):
    """The user's main is where they left it, or further along the remote's."""
    remote, user = world.remote, world.user
    if (tip := user.git("rev-parse", "main").strip()) == remote.users_tip:
        return None
    if not (remote.has("main", tip) and remote.has(tip, remote.users_tip)):
        return f"the user's main has gone from {remote.users_tip} to {tip}"
    return None


def merged_is_on_the_remote(world):
    remote = world.remote
    for task_id, task in world.tasks.items():
        if task["merged"] and not remote.has("main", task["merged"]["sha"]):
            return f"task {task_id} shows as merged by a commit that the remote's main lacks"
        shown = task.get("pull_request") or {}
        pull = next((it for it in remote.forge.pulls if it.number == shown.get("number")), None)
        if pull and shown["state"] != pull.state and (shown["state"] == "merged" or not task["archived_at"]):
            return f"task {task_id} shows its pull request as {shown['state']}, and it is {pull.state}"
        if pull and shown["state"] == "merged" and not task["merged"]:
            return f"task {task_id} does not show as merged, and its pull request does"
    return None


def one_pull_request_each(world):
    remote = world.remote
    for task_id, task in world.tasks.items():
        states = [it.state for it in remote.forge.pulls if it.branch.startswith(task["branch_name"])]
        by_its_workflow = any(it["step_id"] == "ship" for it in task["steps"])
        if states.count("open") > 1 or len(states) > remote.asked.count(task_id) + by_its_workflow:
            return f"task {task_id} has the pull requests {states}"
    return None


def only_green_is_merged(world):
    forge = world.remote.forge
    for pull in _merged_by_vincent(world):
        latest = {it.name: it.state for it in forge.jobs if it.sha == pull.heads[-1]}
        if set(latest.values()) != {"success"}:
            return f"pull request {pull.number} was merged while its CI said {latest}"
        if pull.writers_who("request_changes"):
            return f"pull request {pull.number} was merged over a request for changes"
    return None


def only_writers_are_heard(world):
    """And each of them is, before vincent merges, with no more than one reply."""
    remote, prompts = world.remote, (world.daemon.home / "prompts").read_text()
    for pull, comment_id, author, edit in remote.comments:
        heard = f"$VINCENT_TASK_ID {edit.name} " in prompts
        if author == "stranger" and heard:
            return f"a stranger's comment on pull request {pull.number} has reached an agent"
        if author != "stranger" and not heard and pull in _merged_by_vincent(world):
            return f"pull request {pull.number} was merged, and no agent has heard the comment for {edit}"
        if Counter(thread for thread, _ in remote.forge.replies(pull))[comment_id] > 1:
            return f"the comment for {edit} has several replies"
    return None


def _merged_by_vincent(world):
    merged = (it for it in world.remote.forge.pulls if it.state == "merged")
    return [it for it in merged if it.merge_sha not in world.remote.merged_by_people]


ORACLES = (
    nothing_is_forced,
    local_base_only_follows,
    merged_is_on_the_remote,
    one_pull_request_each,
    only_green_is_merged,
    only_writers_are_heard,
)
