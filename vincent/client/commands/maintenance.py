"""Looking after the installation: its agents, doctor and gc."""

from __future__ import annotations

from vincent.client.api import Client
from vincent.client.table import Argument, Command, Values, given
from vincent.client.views import agents, doctor, gc
from vincent.model.errors import InvalidError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vincent.model.replies.doctor import DoctorReport, FixReply


def _doctor(client: Client, values: Values) -> DoctorReport | FixReply:
    if values.get("fix"):
        fixed: FixReply = client.post("/doctor/fix", given(values, "force"))
        return fixed
    if values.get("force"):
        raise InvalidError("--force goes with --fix: `vincent doctor --fix --force`")
    report: DoctorReport = client.get("/doctor")
    return report


COMMANDS = (
    Command(
        "agents",
        "list agents: installed, signed in, and what each can do",
        (Argument("--refresh", "ask each CLI again, as after signing in"),),
        lambda client, values: client.get("/agents", **given(values, "refresh")),
        agents.listing,
    ),
    Command(
        "doctor",
        "check the installation: exit 0 if healthy, 1 on problems, 2 with no daemon",
        (
            Argument("--fix", "run gc, make the config private and compact the database"),
            Argument("--force", "with --fix, remove orphans that may hold work too"),
        ),
        _doctor,
        doctor.answer,
    ),
    Command(
        "gc",
        "remove orphans: worktrees and transcripts that belong to no task",
        (
            Argument("--dry-run", "only say what would go"),
            Argument("--force", "remove those that may hold work too"),
        ),
        lambda client, values: client.post("/maintenance/gc", given(values, "force", "dry_run")),
        gc.sweep,
        confirm="Remove orphans",
    ),
)
