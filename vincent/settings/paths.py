"""The config and data directories, and the files in them."""

import os
import sys
from pathlib import Path

from vincent.model.errors import VincentError


class Paths:
    def __init__(self, config_dir: str | Path | None = None, data_dir: str | Path | None = None) -> None:
        self.config_dir = _directory(config_dir, "VINCENT_CONFIG_DIR", "XDG_CONFIG_HOME", ".config", "")
        self.data_dir = _directory(data_dir, "VINCENT_DATA_DIR", "XDG_DATA_HOME", ".local/share", "data")
        self.config_file = self.config_dir / "config.yaml"
        self.workflows = self.config_dir / "workflows"
        self.database = self.data_dir / "vincent.db"
        self.token = self.data_dir / "token"
        self.discovery = self.data_dir / "daemon.json"
        self.last_port = self.data_dir / "last-port"
        self.web_sessions = self.data_dir / "web-sessions.json"
        self.lock = self.data_dir / "daemon.lock"
        self.last_backup = self.data_dir / "last-backup.json"
        self.log = self.data_dir / "logs" / "daemon.log"
        self.bin = self.data_dir / "bin"
        self.python_hook = self.bin / "python-startup"
        self.status_socket = self.data_dir / "status" / "socket"
        self.worktrees = self.data_dir / "worktrees"
        self.reviews = self.data_dir / "reviews"
        self.attachments = self.data_dir / "attachments"
        self.transcripts = self.data_dir / "transcripts"

    def trials(self, project_id: int) -> str:
        """How the path of a checkout for the project's trials begins. The task's id follows."""
        return str(self.reviews / f"trials-{project_id}-")

    def worktree(self, task_id: int) -> Path:
        return self.worktrees / str(task_id)

    def transcript(self, task_id: int, name: str) -> Path:
        return self.transcripts / str(task_id) / name

    def variables(self) -> dict[str, str]:
        """What makes another vincent process use these directories."""
        return {"VINCENT_CONFIG_DIR": str(self.config_dir), "VINCENT_DATA_DIR": str(self.data_dir)}

    def create(self) -> None:
        """Makes the directories, and takes back any access that others were given."""
        inner = (self.workflows, self.log.parent, self.bin, self.worktrees, self.transcripts)
        for directory in (self.config_dir, self.data_dir, *inner):
            directory.mkdir(mode=0o700, parents=True, exist_ok=True)
        for path in (self.config_dir, self.data_dir, self.config_file, self.token):
            if os.access(path, os.W_OK) and (mode := path.stat().st_mode) & 0o077:
                path.chmod(mode & 0o700)


def private_opener(path: str, flags: int) -> int:
    """Opens a file that only its owner can read, for `open(..., opener=)`.

    A umask would do the same, but steps would inherit it.
    """
    return os.open(path, flags, 0o600)


def write_private(path: Path, text: str, mode: int = 0o600) -> None:
    """Replaces `path` in one step, so that a reader sees the old text or the new."""
    partial = path.with_name(f".{path.name}.partial")
    with open(partial, "w", encoding="utf-8", newline="", opener=private_opener) as file:
        file.write(text)
        file.flush()
        os.fchmod(file.fileno(), mode)
        os.fsync(file.fileno())
    partial.replace(path)


def own_command() -> list[str]:
    """The argv that runs this same vincent from any directory. `-m` cannot re-enter a zipapp."""
    if not sys.executable:
        raise VincentError("PATH is not set, so Python cannot say where it is; export PATH and try again")
    flags = ["-I"] if sys.flags.isolated else []
    return [sys.executable, *flags, os.path.abspath(sys.argv[0])]


def xdg_directory(variable: str, usual: str) -> Path:
    base = os.environ.get(variable, "")
    return Path(base) if os.path.isabs(base) else Path.home() / usual


def _directory(given: str | Path | None, override: str, xdg: str, usual: str, on_macos: str) -> Path:
    if chosen := given or os.environ.get(override):
        return Path(chosen).expanduser().resolve()
    if sys.platform == "darwin":
        return (Path.home() / "Library/Application Support/vincent" / on_macos).resolve()
    return (xdg_directory(xdg, usual) / "vincent").resolve()
