"""Packs vincent and its pure-Python dependencies into one file. The same tree gives the same bytes."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from importlib.metadata import distribution
from pathlib import Path
from zipfile import ZipFile

from stamping import stamp

ROOT = Path(__file__).resolve().parent.parent
_PACKED = (".py", ".sql", ".yaml", ".html", ".js", ".css", ".svg", ".webmanifest")
_INTERPRETER = "/usr/bin/env -S python3 -I"  # -I keeps a user's PYTHONPATH from shadowing what is packed.
_EPOCH = 315532800  # 1980, the earliest time that a zip file can hold.


def pack(target: Path) -> None:
    target.parent.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        site, archive = Path(scratch, "site-packages"), Path(scratch, "vincent")
        for name, source in _files().items():
            (site / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, site / name)
        (site / "vincent/stamp.py").write_text(stamp(ROOT), "utf-8")
        for path in site.rglob("*"):
            path.chmod(0o755 if path.is_dir() else 0o644)
        # Modules are compiled as they are imported: from Python 3.12, --compile-pyc leaves two processes
        # that hold a daemon's pipe open.
        options = ["--reproducible", f"--python={_INTERPRETER}"]
        subprocess.run(
            [
                sys.executable,
                "-m",
                "shiv",
                *options,
                "--site-packages",
                site,
                "-e",
                "vincent.launch:main",
                "-o",
                archive,
            ],
            env=os.environ | {"SOURCE_DATE_EPOCH": str(_EPOCH)},
            check=True,
        )
        _replace_main(archive)
        archive.chmod(0o755)
        archive.replace(target)


def _replace_main(archive: Path) -> None:
    """Puts zipapp_main.py in the place of shiv's `__main__.py`."""
    with ZipFile(archive) as packed:
        members = {member: packed.read(member) for member in packed.infolist()}
        build_id = json.loads(packed.read("environment.json"))["build_id"]
        main = (ROOT / "scripts/zipapp_main.py").read_text("utf-8")
        members[packed.getinfo("__main__.py")] = main.replace('ID = ""', f'ID = "{build_id}"').encode()
    archive.write_text(f"#!{_INTERPRETER}\n", "utf-8")
    with ZipFile(archive, "a") as repacked:
        for member, content in members.items():
            repacked.writestr(member, content)


def _files() -> dict[Path, Path]:
    """Source and licences only: C extensions would tie the file to one Python, and both have fallbacks."""
    files = {path.relative_to(ROOT): path for path in (ROOT / "vincent").rglob("*") if path.suffix in _PACKED}
    files[Path("licenses/vincent/LICENSE")] = ROOT / "LICENSE"
    lines = (ROOT / "requirements/runtime.txt").read_text("utf-8").splitlines()
    for name in (line.partition("==")[0] for line in lines if "==" in line):
        for file in distribution(name).files or ():
            if file.suffix == ".py":
                files[Path(file)] = Path(file.locate())
            elif file.name.startswith("LICENSE"):
                files[Path("licenses", name, file.name)] = Path(file.locate())
    return files


if __name__ == "__main__":
    destination = Path(sys.argv[1]) if sys.argv[1:] else ROOT / "dist/vincent"
    pack(destination)
    print(f"Built {os.path.relpath(destination)} ({destination.stat().st_size // 1024} KB)", file=sys.stderr)
