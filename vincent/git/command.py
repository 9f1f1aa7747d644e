"""Runs git: never with a prompt, always with a deadline, and with the settings of `pins`."""

from __future__ import annotations

import os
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
            raise GitError(f"git {pins.verb(arguments)} failed: {complaint(done)}")
        return done.text.removesuffix("\n")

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
            interrupted = self.interrupt and self.interrupt.reason
            raise GitError(
                f"git {pins.verb(arguments)} {'was stopped' if interrupted else f'ran past {timeout:g}s'}"
            )
        if call.afterwards and done.exit_code in (0, 1):  # With --ignore-errors, 1 is a partial success.
            self.without_hooks().run(*call.afterwards)
        return done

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
            if self.interrupt and self.interrupt.reason:
                raise GitError("the wait for the repository was stopped")
        try:
            yield
        finally:
            lock.release()


def complaint(done: Captured) -> str:
    said = done.stderr or done.stdout.decode(errors="replace").strip()
    return said[-2000:] or f"exit status {done.exit_code}"


def _program() -> str:
    """The daemon's own git, whatever a task's PATH holds or lacks."""
    try:
        return locate("git")
    except UnavailableError as error:
        raise GitError(f"cannot run git: {error}") from error
