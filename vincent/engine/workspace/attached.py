"""Keeps copies of a task's attachments in a directory, outside its worktree, for its steps to read."""

import shutil
import threading
from pathlib import Path

from vincent.engine.services import Services
from vincent.model.errors import StorageError
from vincent.settings.paths import Paths
from vincent.store import attachments

_writing = threading.Lock()


def directory(paths: Paths, task_id: int) -> Path:
    return paths.attachments / str(task_id)


def write(services: Services, task_id: int) -> list[Path]:
    """Writes the copies that are missing or cut short, and gives the paths of all."""
    folder = directory(services.paths, task_id)
    with services.store.read() as db:
        found = {folder / it.name: it for it in attachments.of_task(db, task_id)}
        for path, attachment in found.items():
            try:
                with _writing:
                    if not path.is_file() or path.stat().st_size != attachment.bytes:
                        folder.mkdir(0o700, parents=True, exist_ok=True)
                        path.unlink(missing_ok=True)
                        with attachments.content(db, attachment) as source, path.open("xb") as copy:
                            shutil.copyfileobj(source, copy)
                        path.chmod(0o400)
            except OSError as error:
                raise StorageError(f"cannot write {path}: {error.strerror}") from error
    return list(found)


def remove(paths: Paths, task_id: int) -> None:
    shutil.rmtree(directory(paths, task_id), ignore_errors=True)
