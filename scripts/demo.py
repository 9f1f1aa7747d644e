"""Takes a sample repository from a failing test to a proven merge, in throwaway directories."""

import argparse
import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SAMPLE = ROOT / "testdata/demo"
_TASK = "Make slugify pass its tests"
_CHECK = "python3 -B -m unittest -q"


def main() -> int:
    parser = argparse.ArgumentParser(prog="./build.sh demo", description=__doc__)
    parser.add_argument("--agent", help="a real agent, such as claude, in place of the scripted stand-in")
    agent = parser.parse_args().agent
    with tempfile.TemporaryDirectory(prefix="vincent-demo-") as scratch:
        repository, config = Path(scratch, "slugs"), Path(scratch, "config")
        ours = {"VINCENT_CONFIG_DIR": config, "VINCENT_DATA_DIR": f"{scratch}/data"}
        env = {
            "SHIV_ROOT": f"{scratch}/shiv",
            **os.environ,
            **{name: str(path) for name, path in ours.items()},
        }
        env["PATH"] = f"{ROOT / 'dist'}{os.pathsep}{env['PATH']}"

        def show(*argv: str) -> int:
            print(f"\n$ {shlex.join(argv)}", flush=True)
            return subprocess.call(argv, cwd=repository, env=env)

        _make_repository(repository)
        config.mkdir()
        stand_in = {"protocol": "exec", "command": [sys.executable, str(SAMPLE / "stand_in.py")]}
        (config / "config.yaml").write_text(
            json.dumps({"agents": {"stand-in": stand_in}, "min_free_disk": "0"})
        )
        if not agent:
            print("The agent in this demo is a scripted stand-in, which weakens a test. The rest is real.")
            print("For a real agent: ./build.sh demo --agent claude")
        try:
            show("vincent", "workflow", "init", "prove", "--global")
            choices = ("--workflow", "prove", "--field", f"check={_CHECK}", "--agent", agent or "stand-in")
            if code := show("vincent", "run", _TASK, *choices):
                return code
            show("vincent", "task", "diff", "1")
            return show("vincent", "task", "merge", "1")
        finally:
            subprocess.call(["vincent", "daemon", "stop"], env=env, stdout=subprocess.DEVNULL)


def _make_repository(path: Path) -> None:
    shutil.copytree(SAMPLE / "repository", path, ignore=shutil.ignore_patterns("__pycache__"))
    identity = ["-c", "user.name=vincent", "-c", "user.email=vincent@localhost", "-c", "commit.gpgsign=false"]
    for arguments in (
        ["init", "-q", "-b", "main"],
        ["add", "."],
        [*identity, "commit", "-qm", "Add slugify"],
    ):
        subprocess.run(["git", *arguments], cwd=path, check=True)


if __name__ == "__main__":
    sys.exit(main())
