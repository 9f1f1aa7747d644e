"""GitHub's routes for check runs, commit statuses and the logs of Actions."""

from tests.support.forges.github import shapes
from tests.support.forges.github.refusals import not_found, refusal
from tests.support.forges.records import moment
from tests.support.forges.wire import Routes

routes = Routes()


@routes.on("GET", "/repo/commits/{ref}/check-runs")
def list_check_runs(forge, request, ref):
    sha = _commit(request, ref)
    jobs = _jobs(forge, request, sha)
    if jobs and request.query.get("filter") == "all":
        jobs = [it for it in forge.jobs if it.sha == sha]
    runs = [_check_run(forge, request.project, it) for it in reversed(jobs) if it.kind != "status"]
    reply = forge.page(request, runs)
    reply.body = {"total_count": len(runs), "check_runs": reply.body}
    return reply


@routes.on("GET", "/repo/commits/{ref}/status")
def read_combined_status(forge, request, ref):
    sha = _commit(request, ref)
    jobs = [it for it in _jobs(forge, request, sha) if it.kind == "status"]
    states = {it.state for it in jobs}
    url = f"{shapes.api(forge, request.project)}/commits/{sha}"
    reply = forge.page(request, [_status(url, it) for it in jobs])
    reply.body = {
        "state": "failure" if "failure" in states else "success" if states == {"success"} else "pending",
        "sha": sha,
        "total_count": len(jobs),
        "statuses": reply.body,
        "repository": shapes.repository(forge, request.project),
        "commit_url": url,
        "url": f"{url}/status",
    }
    return reply


@routes.on("GET", "/repo/actions/jobs/{job_id}/logs")
def read_log(forge, request, job_id):
    job = next((it for it in forge.jobs if it.id == int(job_id)), None)
    if not job or job.kind == "status" or job.state == "pending":
        raise not_found()
    lines = [
        f"##[group]Run {job.name}",
        f"\x1b[36;1m./ci {job.name}\x1b[0m",
        "##[endgroup]",
        *(f"\x1b[31m{line}\x1b[0m" for line in job.log.splitlines()),
        *(["##[error]Process completed with exit code 1."] if job.state == "failure" else []),
        "Post job cleanup.",
        *(f"[command]/usr/bin/git config --local --unset-all runner.setting{n}" for n in range(12)),
        "Cleaning up orphan processes",
    ]
    stamp = moment(job.id).replace("Z", ".1234567Z")
    return forge.redirect_to_log("\ufeff" + "".join(f"{stamp} {line}\n" for line in lines))


def _commit(request, ref):
    if sha := request.project.git.resolve(ref):
        return sha
    raise refusal(422, f"No commit found for SHA: {ref}")


def _jobs(forge, request, sha):
    """The CI of a pull request from a fork runs where it was opened, and not in the fork."""
    if request.project is forge.forked and not any(sha in it.heads for it in forge.pulls_of(forge.forked)):
        return []
    return forge.jobs_at(sha)


def _check_run(forge, project, job):
    url = f"{shapes.api(forge, project)}/check-runs/{job.id}"
    page = f"{shapes.web(forge, project)}/actions/runs/1/job/{job.id}"
    is_running = job.state == "pending"
    conclusion = "neutral" if (job.kind, job.state) == ("optional", "failure") else job.state
    return {
        **shapes.identity(job.id),
        "name": job.name,
        "head_sha": job.sha,
        "status": "in_progress" if is_running else "completed",
        "conclusion": None if is_running else conclusion,
        "started_at": moment(job.id),
        "completed_at": None if is_running else moment(job.id + 1),
        "url": url,
        "html_url": page,
        "details_url": page,
        "external_id": "",
        "check_suite": {"id": 1},
        "output": {
            **dict.fromkeys(["title", "summary", "text"]),
            "annotations_count": 0,
            "annotations_url": f"{url}/annotations",
        },
        "app": _actions_app(forge),
        "pull_requests": [],
    }


def _actions_app(forge):
    return {
        **shapes.identity(15368),
        **shapes.dates(0),
        **dict.fromkeys(["external_url", "html_url"], f"https://{forge.host}/apps/github-actions"),
        "slug": "github-actions",
        "name": "GitHub Actions",
        "description": None,
        "owner": shapes.user(forge, "github"),
        "permissions": {"checks": "write"},
        "events": [],
    }


def _status(commit_url, job):
    return {
        **shapes.identity(job.id),
        **shapes.dates(job.id),
        "context": job.name,
        "state": job.state,
        "description": job.log[:140] or None,
        "target_url": f"https://ci.example.com/builds/{job.id}",
        "avatar_url": None,
        "url": f"{commit_url}/statuses",
    }
