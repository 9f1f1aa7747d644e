"""The user's own checkout, and what they do there with git."""

import json
import shutil
import subprocess
from contextlib import contextmanager

from tests.promises import edits
from tests.promises.remote import FORGES
from tests.promises.repositories import TRAITS

PROJECT_FILE = ".vincent/project.yaml"


def project_text(check, traits):
    accept = {"proof": {"accept": ["proven", "not_applicable"]}} if "proof" in traits else {}
    remote = {"push": True, "fetch": "fetch" in traits} if FORGES.keys() & traits else {}
    return json.dumps({"check": check, **accept, **remote})


class User:
    def __init__(self, daemon, traits):
        self.repository, self.home = daemon.repository, daemon.home
        # With a git of their own, which spares each of their calls the stand-in.
        (own := self.home / "bin").mkdir()
        (own / "git").symlink_to(shutil.which("git"))
        self.env = daemon.env | {"PATH": f"{own}:{daemon.env['PATH']}"}
        self.stays_on_base = True
        self.unsaved = set()  # Edits that lie uncommitted in the checkout.
        (self.home / ".gitconfig").write_text("[user]\nname = User\nemail = user@example.com\n")
        files = {
            PROJECT_FILE: project_text(edits.CHECK, traits),
            ".git/info/attributes": "*.big filter=hold\n",
            ".git/info/exclude": "*.ignored\n",
        }
        self.repository.write(edits.FIRST_FILES | files)
        for trait in (it for it in traits if it not in FORGES):
            TRAITS[trait](self)
        with self.on_base():
            self.shell("git add --all && git commit -qn -m 'feat: begin'")

    def git(self, *arguments, cwd=None, stdin=""):
        return self._run(["git", "-c", "color.ui=false", *arguments], cwd, stdin)

    def shell(self, script, cwd=None):
        return self._run(["sh", "-c", script], cwd)

    @contextmanager
    def on_base(self):
        if not self.stays_on_base:
            self.git("switch", "-q", "main")
        yield
        if not self.stays_on_base:
            self.git("switch", "-q", "--detach")

    def commit(self, edit, *options):
        path = edit.path
        self.shell(f"{edit.shell}; git add --all --sparse {path}")
        self.git("commit", "-qn", "-m", f"feat: {edit.name}", *options, "--", path)

    def _run(self, argv, cwd, stdin=""):
        done = subprocess.run(
            argv,
            cwd=cwd or self.repository.path,
            env=self.env,
            input=stdin,
            capture_output=True,
            encoding="latin-1",
        )
        assert done.returncode == 0, f"the user cannot run {argv}: {done.stderr}{done.stdout}"
        return done.stdout
