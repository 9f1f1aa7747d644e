"""Runs git: never with a prompt, always with a deadline, and with the settings of `pins`."""

from __future__ import annotations

import os
import shlex
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO
from weakref import WeakValueDictionary

from vincent.git import confinement, pins
from vincent.model.errors import ReasonedError
from vincent.model.reasons import Reason
from vincent.process import environment
from vincent.process.capture import Captured, capture
from vincent.process.interrupt import Interrupt
from vincent.process.runners.launch import UnavailableError, locate

QUICK = 120.0
SLOW = 1800.0  # For what checks files out or runs the user's hooks.

_QUIET = {"GIT_OPTIONAL_LOCKS": "0", "GIT_EDITOR": "true", "GIT_MERGE_AUTOEDIT": "no", "LANGUAGE": "en"}
# A lock lasts for as long as a thread holds it or waits for it.
_locks: WeakValueDictionary[tuple[Path, str], threading.RLock] = WeakValueDictionary()
_finding_a_lock = threading.Lock()


class GitError(ReasonedError):
    def __init__(self, message: str) -> None:
        super().__init__(Reason.GIT_ERROR, message)


@dataclass(frozen=True)
class Git:
    """Git in one checkout."""

    path: Path
    variables: Mapping[str, str] = field(default_factory=dict)
    interrupt: Interrupt | None = None
    hookless: bool = False
    confinable: bool = True
    inherits: Mapping[str, str] = field(default_factory=environment.inherited)  # For its hooks and filters.

    @property
    def is_interrupted(self) -> bool:
        return bool(self.interrupt and self.interrupt.reason)

    def has_checkout(self) -> bool:
        """Whether the directory has its .git. Git is not asked."""
        return (self.path / ".git").exists()

    def at(self, path: Path) -> Git:
        return replace(self, path=path)

    def with_variables(self, **variables: str) -> Git:
        return replace(self, variables={**self.variables, **variables})

    def without_hooks(self) -> Git:
        return replace(self, hookless=True)

    def unconfined(self) -> Git:
        """Git outside the sandbox, for a command that no file of the worktree can steer."""
        return replace(self, hookless=True, confinable=False)

    def run(
        self, *arguments: str, timeout: float = QUICK, stdin: bytes = b"", stdout: IO[bytes] | None = None
    ) -> str:
        """The output without its final newline. Raises GitError, with git's own words, on failure."""
        done = self.attempt(*arguments, timeout=timeout, stdin=stdin, stdout=stdout)
        if done.exit_code:
            raise failure(pins.verb(arguments), done)
        return done.text.removesuffix("\n")

    def lines(self, *arguments: str, stdin: bytes = b"") -> list[str]:
        """The lines of `run` that are not empty. Only a newline ends one, whatever a subject holds."""
        return [line for line in self.run(*arguments, stdin=stdin).split("\n") if line]

    def entries(self, *arguments: str, timeout: float = QUICK, stdin: bytes = b"") -> list[str]:
        """The entries of `run`, for a command that ends each with NUL, as -z asks."""
        return self.run(*arguments, timeout=timeout, stdin=stdin).split("\0")[:-1]

    def ask(self, *arguments: str) -> str | None:
        """The output, or None where git answers no by its exit code."""
        done = self.attempt(*arguments)
        return None if done.exit_code else done.text.removesuffix("\n")

    def attempt(
        self, *arguments: str, timeout: float = QUICK, stdin: bytes = b"", stdout: IO[bytes] | None = None
    ) -> Captured:
        program = _program()
        try:
            with pins.applied(self.path, arguments, self.settings) as call:
                if self.hookless:
                    call.pin(*pins.NO_HOOKS)
                # The ceiling keeps a checkout that has lost its .git from passing for the one around it.
                ceiling = {"GIT_CEILING_DIRECTORIES": str(self.path.parent)}
                env = {**self.inherits, **_QUIET, **ceiling, **call.variables, **self.variables}
                git = confinement.command(program, self.path, env) if self.confinable else [program]
                done = capture(
                    [*git, *call.settings, *call.arguments],
                    self.path,
                    env,
                    timeout,
                    stdin=stdin,
                    stdout=stdout,
                    interrupt=self.interrupt,
                )
        except OSError as error:
            problem = error.strerror if os.path.isdir(self.path) else f"{self.path} does not exist"
            raise GitError(f"cannot run git: {problem}") from error
        except UnavailableError as error:
            raise GitError(f"git must run in a sandbox in {self.path}, and {error}") from error
        if done.stopped:
            fate = "was stopped" if self.is_interrupted else f"ran past {timeout:g}s"
            raise GitError(f"git {pins.verb(arguments)} {fate}")
        if call.afterwards and done.exit_code in (0, 1):  # With --ignore-errors, 1 is a partial success.
            self.without_hooks().run(*call.afterwards)
        return done

    def object_id(self, name: str) -> str | None:
        """The id that a name stands for, or None if it stands for none."""
        return self.ask("rev-parse", "--verify", "--quiet", "--end-of-options", name)

    def settings(self, *query: str) -> dict[str, str]:
        """The keys that a `git config` query lists, each with its last value."""
        entries = (self.ask("config", "-z", *query) or "").split("\0")
        return {key: value for key, _, value in (it.partition("\n") for it in entries if it)}

    @contextmanager
    def exclusive(self, purpose: str = "worktrees") -> Iterator[None]:
        """Takes this checkout's lock for a purpose.

        Changes to worktrees need one, since git reads every worktree's files while another is half made.
        """
        with _finding_a_lock:
            lock = _locks.setdefault((self.path, purpose), threading.RLock())
        while not lock.acquire(timeout=0.2):
            if self.is_interrupted:
                raise GitError("the wait for the repository was stopped")
        try:
            yield
        finally:
            lock.release()


def complaint(done: Captured) -> str:
    said = done.stderr or done.stdout.decode(errors="replace").strip()
    return said[-2000:] or f"exit status {done.exit_code}"


def failure(verb: str, done: Captured) -> GitError:
    return GitError(f"git {verb} failed: {complaint(done)}")


@contextmanager
def as_git_error(problem: str) -> Iterator[None]:
    """Raises an OSError of the block as a GitError, with its cause after `problem`."""
    try:
        yield
    except OSError as error:
        raise GitError(f"{problem}: {error.strerror}") from error


def command_line(directory: Path, *arguments: str) -> str:
    """A git command for a person to paste into a shell."""
    return shlex.join(["git", "-C", str(directory), *arguments])


def _program() -> str:
    """The daemon's own git, whatever a task's PATH holds or lacks."""
    try:
        return locate("git")
    except UnavailableError as error:
        raise GitError(f"cannot run git: {error}") from error
