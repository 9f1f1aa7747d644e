"""Uploads the files that the user attaches."""

from __future__ import annotations

import os

from vincent.client.api import Client
from vincent.client.table import Values
from vincent.model.errors import InvalidError
from vincent.model.units import LARGEST_ATTACHMENT, MIB

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vincent.model.replies.tasks import UploadReply

_HEADERS = {"Content-Type": "application/octet-stream"}


def uploaded(client: Client, values: Values) -> Values:
    """The key of a request that attaches the files in `values`. It is empty if there are none."""
    ids = []
    for path in map(os.path.expanduser, values.get("attach") or ()):
        name = os.path.basename(path)
        reply: UploadReply = client.send("POST", "/attachments", _read(path), {"name": name}, _HEADERS)
        ids.append(reply["id"])
    return {"attachments": ids} if ids else {}


def _read(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            content = file.read(LARGEST_ATTACHMENT + 1)
    except OSError as error:
        raise InvalidError(f"--attach: cannot read {path}: {error.strerror}") from error
    if len(content) > LARGEST_ATTACHMENT:
        raise InvalidError(f"--attach: {path} is larger than {LARGEST_ATTACHMENT // MIB} MB")
    return content
