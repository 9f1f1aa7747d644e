"""GitLab's routes for pipelines, their jobs and their logs."""

from dataclasses import dataclass

from tests.support.forges.gitlab import shapes
from tests.support.forges.gitlab.refusals import not_found, numbered
from tests.support.forges.records import moment
from tests.support.forges.wire import Routes

routes = Routes()
_STATUSES = {"success": "success", "failure": "failed", "pending": "running"}


@dataclass(frozen=True)
class _Pipeline:
    sha: str
    is_child: bool = False


def pipelines_of(forge, pull):
    """Newest first. So after a push the first is an earlier commit's, until the new one has CI."""
    forge.jobs_at(pull.shown_head)
    shown = pull.heads[: len(pull.heads) - pull.heads[::-1].index(pull.shown_head)]
    with_ci = {it.sha for it in forge.jobs}
    return [_pipeline(forge, _Pipeline(sha)) for sha in dict.fromkeys(reversed(shown)) if sha in with_ci]


@routes.on("GET", "/project/merge_requests/{iid}/pipelines")
def list_pipelines(forge, request, iid):
    return forge.page(request, pipelines_of(forge, numbered(forge.pulls_of(request.project), iid)))


@routes.on("GET", "/project/pipelines/{pipeline_id}/jobs")
def list_jobs(forge, request, pipeline_id):
    pipeline = _find(forge, request, pipeline_id)
    jobs = [it for it in forge.jobs_at(pipeline.sha) if (it.kind == "child") == pipeline.is_child]
    return _in_scope(forge, request, [_job(forge, pipeline, it) for it in reversed(jobs)])


@routes.on("GET", "/project/pipelines/{pipeline_id}/bridges")
def list_bridges(forge, request, pipeline_id):
    pipeline = _find(forge, request, pipeline_id)
    if pipeline.is_child or not any(it.kind == "child" for it in forge.jobs_at(pipeline.sha)):
        return forge.page(request, [])
    child = _pipeline(forge, _Pipeline(pipeline.sha, is_child=True))
    bridge = {"id": child["id"] + 10**6, "name": "trigger", "stage": "test", "status": child["status"]}
    return _in_scope(forge, request, [bridge | {"allow_failure": False, "downstream_pipeline": child}])


@routes.on("GET", "/project/jobs/{job_id}/trace")
def read_trace(forge, request, job_id):
    job = next((it for it in forge.jobs if it.id == int(job_id)), None)
    if not job or job.kind == "status" or _home(forge, job.sha) is not request.project:
        raise not_found("Job")
    endings = {"success": "\x1b[32;1mJob succeeded", "failure": "\x1b[31;1mERROR: Job failed: exit code 1"}
    lines = [
        "\x1b[0KRunning with gitlab-runner\x1b[0;m",
        f"section_start:1767225600:step_script\r\x1b[0K\x1b[32;1m$ ./ci {job.name}\x1b[0;m",
        *(f"\x1b[31m{line}\x1b[0m" for line in job.log.splitlines()),
    ]
    if job.state in endings:
        lines += [
            "section_end:1767225601:step_script\r\x1b[0K",
            "section_start:1767225601:cleanup_file_variables\r\x1b[0KCleaning up project directory",
            "section_end:1767225602:cleanup_file_variables\r\x1b[0K",
            f"{endings[job.state]}\x1b[0;m",
        ]
    stamp = moment(job.id).replace("Z", ".123456Z")
    return forge.redirect_to_log("".join(f"{stamp} 01O {line}\n" for line in lines))


def _home(forge, sha):
    """The pipeline of a merge request from a fork runs in the fork."""
    return next((it.source for it in forge.pulls if sha in it.heads), forge.upstream)


def _find(forge, request, pipeline_id):
    for pipeline, number in forge.pipelines.items():
        if number == int(pipeline_id) and _home(forge, pipeline.sha) is request.project:
            return pipeline
    raise not_found("Pipeline")


def _in_scope(forge, request, jobs):
    """Of several scopes, only the last counts here."""
    scope = request.query.get("scope[]") or request.query.get("scope")
    return forge.page(request, [it for it in jobs if scope in (None, it["status"])])


def _pipeline(forge, pipeline):
    if pipeline not in forge.pipelines:
        forge.pipelines[pipeline] = forge.new_id()
    number, project = forge.pipelines[pipeline], _home(forge, pipeline.sha)
    jobs = [it for it in forge.jobs_at(pipeline.sha) if it.kind == "child" or not pipeline.is_child]
    states = {it.state for it in jobs if (it.kind, it.state) != ("optional", "failure")}
    source = "external" if all(it.kind == "status" for it in jobs) else "push"
    return {
        **shapes.dates(number),
        "id": number,
        "project_id": project.id,
        "sha": pipeline.sha,
        "ref": next((it.branch for it in forge.pulls if pipeline.sha in it.heads), "main"),
        "status": _STATUSES[next((it for it in ("pending", "failure") if it in states), "success")],
        "source": "parent_pipeline" if pipeline.is_child else source,
        "web_url": f"{shapes.web(forge, project)}/-/pipelines/{number}",
    }


def _job(forge, pipeline, job):
    return {
        "id": job.id,
        "name": job.name,
        "stage": "external" if job.kind == "status" else "test",
        "status": _STATUSES[job.state],
        "allow_failure": job.kind == "optional",
        "created_at": shapes.time(job.id),
        "pipeline": _pipeline(forge, pipeline),
        "web_url": f"{shapes.web(forge, _home(forge, job.sha))}/-/jobs/{job.id}",
    }
