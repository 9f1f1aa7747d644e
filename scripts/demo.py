"""Shows vincent on a sample repository in throwaway directories: in the terminal, or on the page."""

import argparse
import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SAMPLE = ROOT / "testdata/demo"
_TASK = "Make slugify pass its tests"
_CHECK = "python3 -B -m unittest -q"


@dataclass(frozen=True)
class _Demo:
    repository: Path
    env: Mapping[str, str]

    def show(self, *argv: str) -> int:
        print(f"\n$ {shlex.join(argv)}", flush=True)
        return subprocess.call(argv, cwd=self.repository, env=self.env)

    def quietly(self, *argv: str) -> None:
        subprocess.run(argv, cwd=self.repository, env=self.env, capture_output=True, check=True)


def main() -> int:
    parser = argparse.ArgumentParser(prog="./build.sh demo", description=__doc__)
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("--agent", help="a real agent, such as claude, in place of the scripted stand-in")
    choice.add_argument(
        "--web", action="store_true", help="open the page on a project with tasks in every state"
    )
    given = parser.parse_args()
    if given.web:
        stand_in = {"command": [sys.executable, str(SAMPLE / "web/stand_in.py")]}
        with _set_up(SAMPLE / "web/repository", "tally", {"claude": stand_in}) as demo:
            return _on_the_page(demo)
    scripted = {"protocol": "exec", "command": [sys.executable, str(SAMPLE / "stand_in.py")]}
    with _set_up(SAMPLE / "repository", "slugs", {"stand-in": scripted}) as demo:
        return _in_the_terminal(demo, given.agent)


def _in_the_terminal(demo: _Demo, agent: str | None) -> int:
    """Takes the sample from a failing test to a proven merge."""
    if not agent:
        print("The agent in this demo is a scripted stand-in, which weakens a test. The rest is real.")
        print("For a real agent: ./build.sh demo --agent claude")
    demo.show("vincent", "workflow", "init", "prove", "--global")
    choices = ("--workflow", "prove", "--field", f"check={_CHECK}", "--agent", agent or "stand-in")
    if code := demo.show("vincent", "run", _TASK, *choices):
        return code
    demo.show("vincent", "task", "diff", "1")
    return demo.show("vincent", "task", "merge", "1")


def _on_the_page(demo: _Demo) -> int:
    print("The agent in this demo is a scripted stand-in for Claude Code. The rest is real.", flush=True)
    for line in (SAMPLE / "web/tasks.txt").read_text("utf-8").splitlines():
        if argv := shlex.split(line, comments=True):
            demo.quietly("vincent", *argv)
    code = demo.show("vincent", "web")
    with suppress(EOFError, KeyboardInterrupt):
        input("\nPress Enter to end the demo. ")
    return code


@contextmanager
def _set_up(sample: Path, name: str, agents: Mapping[str, object]) -> Iterator[_Demo]:
    with tempfile.TemporaryDirectory(prefix="vincent-demo-") as scratch:
        repository, config = Path(scratch, name), Path(scratch, "config")
        env = {
            "SHIV_ROOT": f"{scratch}/shiv",
            **os.environ,
            "VINCENT_CONFIG_DIR": str(config),
            "VINCENT_DATA_DIR": f"{scratch}/data",
            "PATH": f"{ROOT / 'dist'}{os.pathsep}{os.environ['PATH']}",
        }
        _make_repository(sample, repository)
        config.mkdir()
        settings = {
            "agents": agents,
            "default_agent": next(iter(agents)),
            "min_free_disk": "0",
            "max_parallel_tasks": 6,
        }
        (config / "config.yaml").write_text(
            "".join(f"{key}: {json.dumps(it)}\n" for key, it in settings.items())
        )
        try:
            yield _Demo(repository, env)
        finally:
            subprocess.call(["vincent", "daemon", "stop", "--force"], env=env, stdout=subprocess.DEVNULL)


def _make_repository(sample: Path, path: Path) -> None:
    shutil.copytree(sample, path, ignore=shutil.ignore_patterns("__pycache__"))
    identity = ["-c", "user.name=vincent", "-c", "user.email=vincent@localhost", "-c", "commit.gpgsign=false"]
    for arguments in (
        ["init", "-q", "-b", "main"],
        ["add", "."],
        [*identity, "commit", "-qm", "Begin"],
    ):
        subprocess.run(["git", *arguments], cwd=path, check=True)


if __name__ == "__main__":
    sys.exit(main())
