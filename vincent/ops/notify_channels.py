"""The ways in which a notice leaves the daemon: the user's command, ntfy and a webhook."""

import json
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from urllib.parse import urlsplit

from vincent.forges.transports import Direct, Request
from vincent.model import shapes
from vincent.model.text import one_line
from vincent.ops.notices import Notice
from vincent.process import environment
from vincent.process.capture import capture
from vincent.process.interrupt import Interrupt
from vincent.settings.config import Notify, Ntfy, Webhook
from vincent.settings.paths import Paths


@dataclass(frozen=True)
class Trouble:
    problem: str
    may_pass: bool = False


@dataclass(frozen=True)
class Channels:
    paths: Paths
    deadline: float  # For the command.
    interrupt: Interrupt

    def configured(self, notify: Notify) -> dict[str, Callable[[Notice], Trouble | None]]:
        """What sends a notice, by the key in config.yaml."""
        found: dict[str, Callable[[Notice], Trouble | None]] = {}
        if notify.command:
            found["command"] = partial(self._run, notify.command)
        if notify.ntfy:
            found["ntfy"] = partial(self._publish, notify.ntfy)
        if notify.webhook:
            found["webhook"] = partial(self._call, notify.webhook)
        return found

    def _run(self, command: Sequence[str], notice: Notice) -> Trouble | None:
        argv = [os.path.expanduser(command[0]), *command[1:]]
        env = environment.inherited() | self.paths.variables()
        env["PATH"] = os.pathsep.join((str(self.paths.bin), env.get("PATH", os.defpath)))
        line = _encoded(_for_a_program(notice)) + b"\n"
        try:
            with open(os.devnull, "wb") as nowhere:
                done = capture(
                    argv,
                    self.paths.config_dir,
                    env,
                    self.deadline,
                    stdin=line,
                    stdout=nowhere,
                    interrupt=self.interrupt,
                )
        except OSError as error:
            return Trouble(f"cannot start {argv[0]}: {error.strerror}")
        if done.stopped:
            return Trouble("was stopped before it finished")
        return Trouble(f"exited {done.exit_code}: {one_line(done.stderr, 500)}") if done.exit_code else None

    def _publish(self, ntfy: Ntfy, notice: Notice) -> Trouble | None:
        """Posts JSON to the server's root, so that no text has to fit in a header."""
        server, _, topic = ntfy.url.rstrip("/").rpartition("/")
        if (sender := Direct.with_token_in(ntfy.token_env) if ntfy.token_env else Direct()) is None:
            return Trouble(f"has no token, since the daemon's environment has none in {ntfy.token_env}")
        body = {
            "topic": topic,
            "title": notice.title,
            "message": notice.message,
            "priority": 4 if notice.urgent else 3,
        }
        return self._post(sender, f"{server}/", body | shapes.present(click=notice.url))

    def _call(self, webhook: Webhook, notice: Notice) -> Trouble | None:
        return self._post(Direct(), webhook.url, _for_a_program(notice))

    def _post(self, sender: Direct, url: str, body: Mapping[str, object]) -> Trouble | None:
        """Posts JSON. A failure names only the host, since the rest of the address is often the secret."""
        request = Request("POST", url, {"Content-Type": "application/json"}, _encoded(body))
        host = urlsplit(url).netloc
        try:
            status = sender.send(request, self.interrupt).status
        except OSError as error:
            why = getattr(error, "reason", None) or str(error) or "no answer"
            return Trouble(f"cannot reach {host}: {why}", may_pass=True)
        if status < 300:
            return None
        return Trouble(f"got HTTP {status} from {host}", may_pass=status in (408, 429) or status >= 500)


def _for_a_program(notice: Notice) -> dict[str, object]:
    return {**notice.facts, "title": notice.title, "message": notice.message, "url": notice.url or None}


def _encoded(body: Mapping[str, object]) -> bytes:
    return json.dumps(body, ensure_ascii=False).encode(errors="replace")
