"""What a forge does to a bare repository."""

import os
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

_ENV = {
    "PATH": os.environ["PATH"],
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_AUTHOR_NAME": "Someone",
    "GIT_AUTHOR_EMAIL": "someone@example.com",
    "GIT_COMMITTER_NAME": "Forge",
    "GIT_COMMITTER_EMAIL": "forge@example.com",
}


class GitError(Exception):
    pass


def git(directory, *arguments, stdin=""):
    done = subprocess.run(
        ["git", *arguments], cwd=directory, env=_ENV, input=stdin.encode(), capture_output=True
    )
    if done.returncode:
        raise GitError(f"git {' '.join(arguments)}: {done.stderr.decode(errors='replace')}")
    return done.stdout.decode(errors="replace")


class Bare:
    def __init__(self, path):
        self.path = path
        self._conflicts = {}
        git(path.parent, "init", "-q", "--bare", "-b", "main", str(path))

    def branches(self):
        lines = git(self.path, "for-each-ref", "--format=%(refname:lstrip=2) %(objectname)", "refs/heads")
        return dict(line.split() for line in lines.splitlines())

    def resolve(self, name):
        """The commit of a sha or a branch, or None."""
        try:
            return git(self.path, "rev-parse", "--verify", "--end-of-options", f"{name}^{{commit}}").strip()
        except GitError:
            return None

    def read(self, sha, path):
        try:
            return git(self.path, "cat-file", "blob", f"{sha}:{path}")
        except GitError:
            return None

    def messages(self, base, head):
        """Of the commits that `head` has and `base` lacks, oldest first."""
        return git(self.path, "log", "-z", "--reverse", "--format=%B", f"{base}..{head}").split("\0")[:-1]

    def fetch(self, source, refspec):
        git(self.path, "-c", "maintenance.auto=false", "fetch", "-q", "--no-tags", str(source), refspec)

    def point(self, ref, sha):
        git(self.path, "update-ref", ref, sha)

    def delete(self, branch):
        git(self.path, "update-ref", "-d", f"refs/heads/{branch}")

    def commit(self, branch, files, message):
        """A file whose text is None is deleted."""
        branches = self.branches()
        with self._checkout(branches.get(branch, branches["main"])) as work:
            for name, text in files.items():
                (work / name).parent.mkdir(parents=True, exist_ok=True)
                if text is None:
                    (work / name).unlink()
                else:
                    (work / name).write_text(text)
            git(work, "add", "--all", "--force")
            _commit(work, message)
            return self._publish(work, branch, branches.get(branch, ""))

    def conflicts(self, base, head):
        if (base, head) not in self._conflicts:
            with self._checkout(base) as work:
                try:
                    git(work, "merge", "--no-commit", "--no-ff", head)
                    self._conflicts[base, head] = False
                except GitError:
                    self._conflicts[base, head] = True
        return self._conflicts[base, head]

    def merge(self, branch, base, head, method, message):
        """Gives the branch's new tip. Raises GitError at a conflict, or if the branch has left `base`."""
        with self._checkout(head if method == "rebase" else base) as work:
            if method == "rebase":
                git(work, "rebase", "--force-rebase", base)
            else:
                how = {"squash": ["--squash"], "merge": ["--no-commit", "--no-ff"]}[method]
                git(work, "merge", *how, head)
                _commit(work, message)
            return self._publish(work, branch, base)

    @contextmanager
    def _checkout(self, sha):
        # A clone, since a worktree that is half made can break a push that arrives meanwhile.
        with tempfile.TemporaryDirectory(dir=self.path.parent, prefix="forge-") as work:
            git(work, "clone", "-q", "--shared", "--no-checkout", "--template=", str(self.path), ".")
            git(work, "checkout", "-q", "--detach", sha)
            yield Path(work)

    def _publish(self, work, branch, old):
        # Not a push, which would run the hooks that a test has set for the client.
        sha = git(work, "rev-parse", "HEAD").strip()
        self.fetch(work, "HEAD")
        git(self.path, "update-ref", f"refs/heads/{branch}", sha, old)
        return sha


def _commit(work, message):
    git(work, "commit", "-q", "--allow-empty", "--cleanup=whitespace", "--file=-", stdin=message)
