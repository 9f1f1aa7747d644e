"""Each CLI that scripts/test-agents.sh installs: its tools, and how to point it at the scripted model."""

import json
import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from tests.support.steps import agent

INSTALLED = Path(__file__).parents[2] / ".agents"
AS_ROOT = os.geteuid() == 0
PROMPT = "Greet the world in hello.txt"
DONE = {"text": "Done."}


@dataclass(frozen=True)
class Cli:
    name: str
    program: str  # A pattern under INSTALLED.
    configure: Callable  # (home, url) -> variables
    write: Callable  # (path, text) -> step
    run: Callable  # (command) -> step
    finish: dict
    shell_tool: str = ""  # What allowed_tools calls it.
    arguments: tuple = ()

    def step(self, **keys):
        """A step in which it may do anything. Claude Code refuses root that, so it is allowed its shell."""
        as_root = {"permission_mode": "restricted", "allowed_tools": [self.shell_tool]}
        return agent("work", PROMPT, **(as_root if self is CLAUDE and AS_ROOT else {}) | keys)

    @property
    def pinned_version(self):
        return re.split("[@=]", (INSTALLED / self.name / "pin").read_text().strip())[-1]

    def __str__(self):
        return self.name

    def settings(self, home, url):
        """Its entry under `agents` in config.yaml."""
        # Without install scripts npm leaves a stub in .bin, so a native program is taken from its own
        # package. Of several builds for one platform, the plain one has the shortest name.
        [program, *_] = sorted(INSTALLED.glob(self.program), key=lambda path: len(str(path)))
        (home / "tmp").mkdir(parents=True, exist_ok=True)
        offline = {"HTTP_PROXY": url, "HTTPS_PROXY": url, "NO_PROXY": "127.0.0.1"}
        variables = {"HOME": str(home), "TMPDIR": str(home / "tmp"), **offline, **self.configure(home, url)}
        return {"path": str(program), "args": self.arguments, "env": variables}


def call(tool, arguments):
    return {"tools": [{"name": tool, "input": arguments}]}


def files(task):
    """The text of each file at the top of its worktree that the repository did not start with."""
    found = Path(task["worktree_path"]).iterdir()
    return {it.name: it.read_text() for it in found if it.is_file() and it.name not in (".git", "README")}


def _put(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def _claude(home, url):
    off = "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC DISABLE_TELEMETRY DISABLE_AUTOUPDATER"
    model = {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": "dummy", "CLAUDE_CODE_MAX_RETRIES": "0"}
    return model | dict.fromkeys([*off.split(), "DISABLE_ERROR_REPORTING"], "1")


def _codex(home, url):
    settings = f"""
        model = "gpt-5.5"
        model_provider = "mock"
        check_for_update_on_startup = false
        analytics.enabled = false
        # The test's repository is under /tmp, which the sandbox would otherwise leave writable.
        sandbox_workspace_write.exclude_slash_tmp = true
        [model_providers.mock]
        name = "mock"
        base_url = "{url}/v1"
        env_key = "MOCK_KEY"
        wire_api = "responses"
        request_max_retries = 0
        stream_max_retries = 0
    """
    _put(home / ".codex/config.toml", settings)
    return {"MOCK_KEY": "dummy"}


def _agent6(home, url):
    settings = f"""
        providers.mock = {{api_format = "openai", base_url = "{url}/v1", api_key_env = "MOCK_KEY"}}
        models.worker = {{provider = "mock", model = "mock-model"}}
    """
    _put(home / ".config/agent6/config.toml", settings)
    return {"MOCK_KEY": "dummy"}


def _gemini(home, url):
    settings = {
        "model": {"name": "gemini-2.5-pro"},
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "telemetry": {"enabled": False},
        "privacy": {"usageStatisticsEnabled": False},
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    }
    _put(home / ".gemini/settings.json", json.dumps(settings))
    return {"GEMINI_API_KEY": "dummy", "GOOGLE_GEMINI_BASE_URL": url}


def _opencode(home, url):
    model = {"limit": {"context": 100_000, "output": 4000}, "cost": {"input": 1, "output": 5}}
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": f"{url}/v1", "apiKey": "dummy"},
        "models": {"usual": model, "other": model},
    }
    settings = {
        "model": "mock/usual",
        "share": "disabled",
        "enabled_providers": ["mock"],
        "provider": {"mock": provider},
    }
    _put(home / ".config/opencode/opencode.json", json.dumps(settings))
    return {
        f"OPENCODE_DISABLE_{it}": "1" for it in "AUTOUPDATE MODELS_FETCH DEFAULT_PLUGINS LSP_DOWNLOAD".split()
    }


CLAUDE = Cli(
    "claude",
    "claude/node_modules/@anthropic-ai/claude-code-*/claude",
    _claude,
    lambda path, text: call("Write", {"file_path": path, "content": text}),
    lambda command: call("Bash", {"command": command}),
    DONE,
    "Bash",
)
CODEX = Cli(
    "codex",
    "codex/node_modules/@openai/codex-*/vendor/*/bin/codex",
    _codex,
    lambda path, text: call("apply_patch", f"*** Begin Patch\n*** Add File: {path}\n+{text}*** End Patch\n"),
    lambda command: call("exec_command", {"cmd": command, "login": False}),
    DONE,
)
AGENT6 = Cli(
    "agent6",
    "agent6/bin/agent6",
    _agent6,
    lambda path, text: call("apply_edit", {"path": path, "kind": "create", "new_string": text}),
    lambda command: call("run_command", {"argv": ["sh", "-c", command]}),
    call("finish_session", {"summary": "Done."}),
    "run_command",
    ("--allow-root",) if AS_ROOT else (),
)
GEMINI = Cli(
    "gemini",
    "gemini/node_modules/.bin/gemini",
    _gemini,
    lambda path, text: call("write_file", {"file_path": path, "content": text}),
    lambda command: call("run_shell_command", {"command": command}),
    DONE,
    "execute",
)
OPENCODE = Cli(
    "opencode",
    "opencode/node_modules/opencode-*/bin/opencode",
    _opencode,
    lambda path, text: call("write", {"filePath": path, "content": text}),
    lambda command: call("bash", {"command": command, "description": "Run it"}),
    DONE,
    "execute",
)
