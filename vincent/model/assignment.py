"""What the built-in agent is given to do. Its adapter sends this as the first line of its input."""

from dataclasses import dataclass, field
from typing import Any, Literal

from vincent.model.permissions import PermissionMode
from vincent.model.rules import Dollars

Api = Literal["anthropic", "responses", "chat"]


@dataclass(frozen=True)
class Price:
    """Dollars for a million tokens. Cached tokens without a price of their own cost what input does."""

    input: Dollars
    output: Dollars
    cache_read: Dollars | None = None
    cache_write: Dollars | None = None


@dataclass(frozen=True, kw_only=True)
class Route:
    """A model, and how to reach it."""

    provider: str
    model: str
    api: Api
    base_url: str
    key_env: str = ""
    timeout: float = 600  # Seconds without an event from the server.
    context: int | None = None
    max_output: int | None = None
    images: bool = False
    price: Price | None = None

    @property
    def name(self) -> str:
        return f"{self.provider}/{self.model}"

    @property
    def where_the_key_goes(self) -> str:
        return (
            f"Set {self.key_env} under agents.builtin.env in config.yaml, or, if it is not there, export "
            "it and restart the daemon"
        )


@dataclass(frozen=True, kw_only=True)
class Program:
    """The step's check, or an MCP server."""

    argv: list[str]
    env: dict[str, str] = field(default_factory=dict)
    timeout: float


@dataclass(frozen=True, kw_only=True)
class Assignment:
    prompt: str
    route: Route
    transcript: str  # The file in which its output is being stored. Earlier ones lie beside it.
    resume: str | None = None
    effort: str = ""
    mode: PermissionMode = PermissionMode.FULL_AUTO
    allowed_tools: list[str] = field(default_factory=list)
    attachments: str | None = None
    check: Program | None = None
    sandboxed: bool = False
    schema: dict[str, Any] | None = None
    max_turns: int = 200
    max_dollars: float | None = None
    max_tokens: int | None = None
    mcp_servers: dict[str, Program] = field(default_factory=dict)
    key_variables: list[str] = field(default_factory=list)  # Every provider's.

    @classmethod
    def of(cls, data: dict[str, Any]) -> "Assignment":
        """Undoes `dataclasses.asdict`."""
        route, check = data["route"], data["check"]
        records: dict[str, Any] = {
            "route": Route(**route | {"price": route["price"] and Price(**route["price"])}),
            "mode": PermissionMode(data["mode"]),
            "check": check and Program(**check),
            "mcp_servers": {name: Program(**it) for name, it in data["mcp_servers"].items()},
        }
        return cls(**data | records)
