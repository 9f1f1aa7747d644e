"""The failures that vincent expects. Anything else that is raised is a bug."""

from vincent.model.reasons import Reason


class VincentError(Exception):
    """An error whose message is written for the user. The API serves it as its error envelope."""

    code = "internal"
    status = 500

    def __init__(self, message: str, **details: object) -> None:
        super().__init__(message)
        self.details = details


class InvalidError(VincentError):
    code = "validation_failed"
    status = 400


class NotFoundError(VincentError):
    code = "not_found"
    status = 404


class ConflictError(VincentError):
    """The request does not fit how things are. It carries `state` for a task's state, or else `reason`."""

    code = "invalid_state"
    status = 409


class StorageError(VincentError):
    code = "insufficient_storage"
    status = 507


class ReasonedError(ConflictError):
    """Work cannot go on, for one of the reasons that fail an attempt or block a task."""

    def __init__(self, reason: Reason, message: str) -> None:
        super().__init__(message, reason=reason)
        self.reason = reason
