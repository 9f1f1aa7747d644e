"""How a sandboxed step, which has no API token and perhaps no network, reaches the status route."""

SOCKET = "/run/vincent/socket"  # As the step sees it.
VARIABLE = "VINCENT_STATUS_TOKEN"


def token(api_token: bytes, task_id: str) -> str:
    """A token that is good only for the status of one task's steps."""
    import hmac  # Clients need only the names above, and start sooner without it.

    return hmac.new(api_token, f"status of task {task_id}".encode(), "sha256").hexdigest()
