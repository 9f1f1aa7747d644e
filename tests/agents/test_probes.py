import json
import os

import pytest

from vincent.agents import probes, roster
from vincent.agents.adapter import Facts
from vincent.agents.catalog import Catalog
from vincent.agents.probes import Probes
from vincent.settings.config import AgentSettings, Config

CLAUDE_HELP = """Options:
  --effort <level>   How hard it thinks
                     (low, high)
  --model <model>    An alias such as 'opus' or
                     'fable'.
  --verbose          Say 'more'
"""
CODEX_MODELS = {
    "models": [
        {"slug": "big", "visibility": "list", "supported_reasoning_levels": [{"effort": "ultra"}]},
        {"slug": "secret", "visibility": "hide"},
    ]
}


class StandIn:
    """A shell script that answers the given argument lists and logs every call."""

    def __init__(self, folder, name, answers):
        self.path, self._log = folder / name, folder / "calls"
        cases = "".join(f'"{arguments}") {script}\n;;\n' for arguments, script in answers.items())
        self.path.write_text(
            f'#!/bin/sh\necho "$*" >> "{self._log}"\ncase "$*" in\n{cases}*) exit 2;;\nesac\n'
        )
        self.path.chmod(0o755)
        settings = AgentSettings(path=str(self.path), args=("--for-runs",), env={"HOME": str(folder)})
        self.config = Config(agents={name: settings})
        self.agent = roster.find(self.config, name)
        self.probes = Probes()

    def probe(self, refresh=False):
        return self.probes.start([self.agent], refresh)[0].result()

    @property
    def calls(self):
        return self._log.read_text().splitlines()


def prints(text):
    return f"cat <<'END'\n{text}\nEND"


def test_claude_gives_its_version_options_and_login(tmp_path):
    answers = {
        "--version": "echo '2.1.358 (Claude Code)'",
        "--help": prints(f"{CLAUDE_HELP}Commands:\n  auth   Sign in"),
        "auth status": """echo '{"loggedIn": false}'; exit 1""",
    }
    facts = StandIn(tmp_path, "claude", answers).probe().facts
    assert facts == Facts(
        version="2.1.358", logged_in=False, models=("opus", "fable"), efforts=("low", "high")
    )


def test_an_older_claude_is_never_given_words_that_it_would_take_for_a_prompt(tmp_path):
    wrapped = f"{CLAUDE_HELP}  --bare             Skips OAuth and\n                     auth helpers"
    claude = StandIn(tmp_path, "claude", {"--version": "echo 1.0.3", "--help": prints(wrapped)})
    assert claude.probe().facts.logged_in is None
    assert sorted(claude.calls) == ["--help", "--version"]


@pytest.mark.parametrize(
    ("status", "logged_in"),
    [
        ("echo 'Not logged in' >&2; exit 1", False),
        ("echo 'API key configured - x' >&2", True),
        ("exit 3", None),
    ],
)
def test_codex_gives_its_listed_models_and_login(status, logged_in, tmp_path):
    answers = {
        "--version": "echo codex-cli 0.177.3",
        "--help": prints("Commands:\n  login   Sign in\n  debug   Tools"),
        "debug models --bundled": prints(json.dumps(CODEX_MODELS)),
        "login status": status,
    }
    facts = StandIn(tmp_path, "codex", answers).probe().facts
    assert facts == Facts(version="0.177.3", logged_in=logged_in, models=("big",), efforts=("ultra",))


def test_cursor_gives_its_models_and_login(tmp_path):
    answers = {
        "models": prints("Available models\n\nauto - Auto\nbig-2 - Big 2"),
        "status": "echo Logged in as a",
    }
    assert StandIn(tmp_path, "cursor", answers).probe().facts == Facts(
        logged_in=True, models=("auto", "big-2")
    )


def test_a_probe_runs_in_an_empty_directory_with_no_input(tmp_path):
    answers = {"--version": 'test -z "$(ls -A)$(cat)" && echo 1.0'}
    assert StandIn(tmp_path, "gemini", answers).probe().facts.version == "1.0"


def test_answers_are_kept_until_a_refresh_or_another_binary(tmp_path):
    gemini = StandIn(tmp_path, "gemini", {"--version": "echo 1.0"})
    assert gemini.probe() is gemini.probe()
    gemini.probe(refresh=True)
    assert len(gemini.calls) == 2
    gemini.path.write_text("#!/bin/sh\necho 2.0\n")
    assert gemini.probe().facts.version == "2.0"


def test_a_cli_that_never_answers_is_given_up_on(tmp_path, monkeypatch):
    monkeypatch.setattr(probes, "_DEADLINE", 0.05)
    probe = StandIn(tmp_path, "gemini", {"--version": "exec sleep 600"}).probe()
    assert probe.facts == Facts()
    assert "`gemini --version` gave no answer" in probe.error


def test_a_slow_probe_holds_up_neither_others_nor_the_catalog(tmp_path):
    os.mkfifo(tmp_path / "gate")
    slow = StandIn(tmp_path, "gemini", {"--version": f'cat "{tmp_path}/gate"'})
    quick = StandIn(tmp_path, "agent6", {"--version": "echo agent6 0.0.40"})
    waiting, done = slow.probes.start([slow.agent, quick.agent])
    assert done.result().facts.version == "0.0.40"
    assert slow.probes.known("gemini") == Facts()
    (tmp_path / "gate").write_text("3.0")
    assert waiting.result().facts.version == "3.0"


def test_a_cli_that_is_missing_or_cannot_start_is_reported(tmp_path):
    gemini = StandIn(tmp_path, "gemini", {})
    gemini.path.write_text("#!/no/such/interpreter\n")
    assert "cannot run" in gemini.probe().error
    gemini.path.unlink()
    assert gemini.probe().path is None


def test_the_catalog_says_where_each_option_is_known_from(tmp_path):
    claude = StandIn(tmp_path, "claude", {"--help": prints(CLAUDE_HELP)})
    claude.probe()
    models = Catalog(claude.config, claude.probes).options("claude", "model")
    assert models == {"opus": "cli", "fable": "cli", "sonnet": "curated", "haiku": "curated"}
