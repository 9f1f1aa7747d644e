"""A real git repository for a test."""

import subprocess

IDENTITY = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]


class Repository:
    def __init__(self, path, env):
        self.path = path
        self._env = env
        path.mkdir()
        self.git("init", "-q", "-b", "main")
        self.commit({"README": "hello\n"})

    def git(self, *arguments, cwd=None):
        done = subprocess.run(
            ["git", *IDENTITY, *arguments],
            cwd=cwd or self.path,
            env=self._env,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def write(self, files):
        for name, text in files.items():
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (self.path / name).write_text(text)

    def commit(self, files, message="Change files"):
        self.write(files)
        self.git("add", "--all")
        self.git("commit", "-q", "-m", message)
        return self.git("rev-parse", "HEAD")

    def hook(self, name, script):
        self.write({f".git/hooks/{name}": f"#!/bin/sh\n{script}\n"})
        (self.path / ".git/hooks" / name).chmod(0o755)
        return self.path / ".git/hooks" / name

    def branches(self):
        return self.git("branch", "--format=%(refname:short)").split()
