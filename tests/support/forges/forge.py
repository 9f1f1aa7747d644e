"""The controls that both forges share, and the rules that hold on both."""

import itertools
from functools import partial, wraps

from tests.support.forges import text as texts
from tests.support.forges.bare import Bare
from tests.support.forges.records import USER_IDS, Comment, Issue, Job, Labelling, Project, Pull, Review
from tests.support.forges.service import Service


def _control(method):
    """Runs under the lock, after the forge has noticed what was pushed."""

    @wraps(method)
    def controlled(self, *arguments, **keywords):
        with self.lock:
            self.notice_pushes()
            return method(self, *arguments, **keywords)

    return controlled


class Forge(Service):
    def __init__(self, repo):
        super().__init__()
        self.new_id = partial(next, itertools.count(5001))
        self.upstream, self.forked = Project(self.new_id(), repo), None
        self.host, self.token = f"{self.name}.com", f"dummy-{self.name}"
        self.bare = self.fork_bare = self.ci = None
        self.issues, self.pulls, self.jobs, self.quick_actions = [], [], [], []
        self.closed_issues, self.mentioned, self._asked = set(), set(), set()
        self.required_approvals = self.head_lag = 0
        self.has_merge_queue, self.may_merge = False, True

    @property
    def repo(self):
        return self.upstream.path

    @property
    def projects(self):
        return [it for it in (self.upstream, self.forked) if it]

    @property
    def api_url(self):
        return self.url + self.prefix

    def connect(self, site, host=None, poll_interval="100ms"):
        """Makes this the origin of the site's repository."""
        self.host = host or self.host
        self.bare = self._add_origin(site, self.upstream, f"{self.name}.git")
        site.repository.git("push", "-q", "--set-upstream", "origin", "main")
        site.configure(**{self.name: {"api_url": self.api_url, "poll_interval": poll_interval}})
        site.env[f"{self.name.upper()}_TOKEN"] = self.token
        return self.bare

    @_control
    def fork(self, site):
        """Makes a fork the site's origin. Its main goes on following what is now `upstream`."""
        self.forked = Project(self.new_id(), f"me/{self.upstream.name}")
        site.repository.git("remote", "rename", "origin", "upstream")
        self.fork_bare = self._add_origin(site, self.forked, f"{self.name}-fork.git")
        self.forked.git.fetch(self.bare, "refs/heads/*:refs/heads/*")
        site.repository.git("fetch", "-q", "origin")

    @_control
    def transfer(self, repo):
        self.upstream.old_paths.add(self.upstream.path)
        self.upstream.path = repo

    @_control
    def add_issue(self, title, body="", labels=()):
        number = self.next_number(self.upstream, is_pull=False)
        self.issues.append(Issue(self.new_id(), number, title, body, list(labels)))
        return number

    @_control
    def label_issue(self, number, label, author="maintainer", added=True):
        """Unlike the labels that an issue is added with, this leaves a record of who did it."""
        (issue,) = [it for it in self.issues if it.number == number]
        issue.labels = [it for it in issue.labels if it != label] + [label] * added
        issue.labellings.append(Labelling(self.new_id(), author, label, added))

    @_control
    def open_pull(self, branch, title="Theirs", base="main", in_fork=False):
        source = self.forked if in_fork else self.upstream
        return self.add_pull(self.upstream, source, branch, base, "maintainer", title=title)

    @_control
    def close(self, pull):
        pull.state, pull.enqueued = "closed", False
        self.announce(pull, "maintainer", "closed")

    @_control
    def merge(self, pull, method="squash"):
        """A person merges it, whatever the rules say. This also stands for the forge's own merge queue."""
        assert pull.state == "open", pull
        return self.land(pull, method)

    @_control
    def commit(self, branch, files, message="Change files", in_fork=False):
        return (self.forked if in_fork else self.upstream).git.commit(branch, files, message)

    @_control
    def set_ci(self, sha, name="test", state="success", log="", kind="job"):
        """Setting a finished job again is a rerun, which has a new id.

        An `optional` job may fail. A `child` one is in a child pipeline on GitLab, and plain on GitHub.
        """
        assert state in ("success", "failure", "pending")
        assert kind in ("job", "status", "optional", "child")
        running = (
            it for it in self.jobs if (it.sha, it.name, it.kind, it.state) == (sha, name, kind, "pending")
        )
        if job := next(running, None):
            job.state, job.log = state, log
        else:
            self.jobs.append(job := Job(self.new_id(), sha, name, state, log, kind))
        return job.id

    @_control
    def comment(self, pull, author, text, path=None, line=None, reply_to=None):
        return self.add_comment(pull, author, text, path, line, reply_to).id

    @_control
    def review(self, pull, author, verdict, text=""):
        assert verdict in ("approve", "request_changes")
        return self.add_review(pull, author, verdict, text).id

    @_control
    def replies(self, pull):
        return [(it.first, it.text) for it in pull.comments if it.through_api]

    # The rest is for the routes, which hold the lock.

    def notice_pushes(self):
        pulls = [it for it in self.pulls if it.state == "open"]
        branches = {it: it.git.branches() for it in self.projects} if pulls else {}
        for pull in pulls:
            head, base = branches[pull.source].get(pull.branch), branches[pull.project].get(pull.base)
            if not head or not base:
                pull.state = "closed"
                continue
            pull.base_sha = base
            if head not in pull.heads[-1:]:
                self._take_head(pull, head)

    def add_pull(self, project, source, branch, base, author, **keys):
        assert branch in source.git.branches(), f"{source.path} has no branch {branch}"
        number = self.next_number(project, is_pull=True)
        self.pulls.append(pull := Pull(self.new_id(), number, project, source, branch, base, author, **keys))
        self.notice_pushes()
        return pull

    def pulls_of(self, project):
        """Newest first, as both forges list them."""
        return [it for it in reversed(self.pulls) if it.project is project]

    def issues_of(self, project):
        return self.issues[::-1] if project is self.upstream else []

    def open_twin(self, project, source, branch, base):
        """The open pull request that another with these branches would duplicate."""
        wanted = ("open", source, branch, base)
        return next(
            (it for it in self.pulls_of(project) if (it.state, it.source, it.branch, it.base) == wanted), None
        )

    def add_comment(self, pull, author, text, path=None, line=None, reply_to=None, **keys):
        assert author in USER_IDS, author
        comment = Comment(self.new_id(), author, text, pull.heads[-1], path, line, **keys)
        if reply_to:
            (parent,) = [it for it in pull.comments if it.id == reply_to]
            comment.first, comment.path, comment.line = parent.first or parent.id, parent.path, parent.line
        if comment.through_api:
            self.notify(text)
        pull.comments.append(comment)
        return comment

    def add_review(self, pull, author, verdict, text):
        assert author in USER_IDS, author
        pull.reviews.append(review := Review(self.new_id(), author, verdict, text, pull.heads[-1]))
        return review

    def announce(self, pull, author, text):
        """Something has happened to a pull request. Only GitLab says so among the comments."""

    def notify(self, markdown):
        self.mentioned |= texts.mentions_in_markdown(markdown)

    def approvals_left(self, pull):
        return max(0, self.required_approvals - len(pull.writers_who("approve")))

    def jobs_at(self, sha):
        """The latest run of each job. The first look at a commit without any asks `ci`."""
        if self.ci and sha not in self._asked and not any(it.sha == sha for it in self.jobs):
            self._asked.add(sha)
            git = next(it.git for it in self.projects if it.git.resolve(sha))
            for name, (state, log) in (self.ci(sha, partial(git.read, sha)) or {}).items():
                self.set_ci(sha, name, state, log)
        return list({(it.name, it.kind): it for it in self.jobs if it.sha == sha}.values())

    def land(self, pull, method, title=None, detail=None):
        """Merges in the bare repository, and acts on what the texts say. Raises GitError if it cannot."""
        git, base, head = pull.project.git, pull.base_sha, pull.heads[-1]
        originals = git.messages(base, head)
        if detail is None:
            detail = "\n".join(f"* {it}" for it in originals) if method == "squash" else pull.title
        title = title or (pull.title if method == "squash" else f"Merge {pull.branch} into {pull.base}")
        pull.merge_sha = git.merge(pull.base, base, head, method, f"{title}\n\n{detail}")
        landed = git.messages(base, pull.merge_sha)
        self.mentioned.update(*map(texts.mentions_in_plain, landed))
        if pull.base == "main" and pull.project is self.upstream:
            for text in (pull.title, pull.body or "", *originals, *landed):
                self.closed_issues |= self.closed_by(text) & {it.number for it in self.issues}
        pull.state, pull.merge_method, pull.enqueued = "merged", method, False
        self.announce(pull, "maintainer", "merged")
        return pull.merge_sha

    def _take_head(self, pull, head):
        if pull.source is not pull.project:
            pull.project.git.fetch(pull.source.git.path, head)
        pull.project.git.point(f"refs/{self.pull_refs}/{pull.number}/head", head)
        pull.heads.append(head)
        if pull.shown_head:
            pull.stale_reads, pull.enqueued = self.head_lag, False
            self.announce(pull, pull.author, f"added 1 commit\n\n<ul><li>{head[:8]}</li></ul>")
        else:
            pull.shown_head = head

    def _add_origin(self, site, project, folder):
        project.git = Bare(site.home / folder)
        address = f"git@{self.host}:{project.path}.git"
        site.repository.git("remote", "add", "origin", address)
        site.repository.git("config", f"url.{project.git.path}.insteadOf", address)
        return project.git.path
