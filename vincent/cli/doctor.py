"""`doctor`, which examines what it can by itself when no daemon answers."""

from __future__ import annotations

from vincent.cli.console import Console
from vincent.cli.daemon import ANSWER_WITHIN
from vincent.client.api import Client, NoDaemonError
from vincent.client.commands import BY_PATH
from vincent.client.table import Values
from vincent.client.views.doctor import has_ready_agent
from vincent.model.errors import InvalidError
from vincent.settings import lock
from vincent.settings.paths import Paths

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vincent.model.replies.doctor import DaemonGroup, DoctorReport, FixReply


def doctor(client: Client, console: Console, values: Values) -> int:
    command = BY_PATH["doctor"]
    try:
        Client(client.paths, client.note, ANSWER_WITHIN).get("/health")
        reply: DoctorReport | FixReply = command.call(client, values)
    except NoDaemonError:
        reply = _examine_alone(client.paths)
        if values["fix"]:
            console.warn(["nothing was fixed, since --fix needs the daemon"])
    console.answer(reply, command.view(reply, console.width))
    report, remedies = (reply["report"], reply["actions"]) if "report" in reply else (reply, [])
    if not has_ready_agent(report):
        console.warn(["no agent is ready, so tasks can run only commands; install one and sign in to it"])
    if report["problems"] or any(it["status"] == "failed" for it in remedies):
        return 1
    return 0 if report["daemon"]["status"] == "running" else 2


def _examine_alone(paths: Paths) -> DoctorReport:
    from vincent.agents.probes import Probes
    from vincent.ops.configuration import open_config
    from vincent.ops.doctor import Installation, examine
    from vincent.settings.config import Config

    try:
        config, problem = open_config(paths).current(), None
    except InvalidError as error:
        config, problem = Config(), str(error)
    pid = lock.holder(paths)
    daemon: DaemonGroup = {"status": "not_running"} if pid is None else {"status": "unresponsive", "pid": pid}
    return examine(Installation(paths, config, problem, daemon, Probes()))
