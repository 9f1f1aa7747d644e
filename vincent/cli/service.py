"""`vincent service`."""

from vincent.cli.console import Console
from vincent.client.api import Client, NoDaemonError
from vincent.client.table import Values
from vincent.model.errors import VincentError
from vincent.ops import service
from vincent.ops.configuration import open_config
from vincent.ops.service import Supervisor
from vincent.settings import lock

_START_WITHIN = 30.0


def install(client: Client, console: Console, values: Values) -> int:
    open_config(client.paths)  # With a bad one the service would fail, over and over, out of sight.
    service.install(supervisor := service.native(), client.paths)
    if lock.holder(client.paths) is None:
        supervisor.start()
        try:
            client.await_daemon(_START_WITHIN)
        except NoDaemonError as error:
            problem = "the service is installed, but its daemon did not start; see `vincent doctor`"
            raise VincentError(problem) from error
        news = "The daemon is running, and starts at each login."
    else:
        news = (
            "A daemon is already running, so this applies from your next login. "
            "To apply it now: vincent daemon stop && vincent service install"
        )
    _report(console, supervisor, supervisor.is_running(), f"Installed {supervisor.file}. {news}")
    if isinstance(supervisor, service.Systemd):
        console.note("To keep it running while you are logged out: loginctl enable-linger")
    return 0


def uninstall(client: Client, console: Console, values: Values) -> int:
    removed = service.uninstall(supervisor := service.native())
    said = f"Stopped the service and removed {supervisor.file}." if removed else "No service is installed."
    _report(console, supervisor, False, said)
    return 0


def status(client: Client, console: Console, values: Values) -> int:
    supervisor = service.native()
    if not supervisor.file.exists():
        running, said = False, "No service is installed. Add it with `vincent service install`."
    elif running := supervisor.is_running():
        said = f"The service is running, from {supervisor.file}."
    elif lock.holder(client.paths) is None:
        said = "The service is installed, and not running. Start it with `vincent service install`."
    else:
        said = "The service is installed. The daemon that is running was started outside it."
    _report(console, supervisor, running, said)
    return 0 if running else 1


def _report(console: Console, supervisor: Supervisor, running: bool, said: str) -> None:
    about = {"manager": supervisor.name, "file": str(supervisor.file), "installed": supervisor.file.exists()}
    console.say(about | {"running": running}, said)
