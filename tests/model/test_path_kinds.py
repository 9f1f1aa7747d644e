"""Which paths are tests, the harness, prose and code."""

import random

import pytest

from vincent.model.path_kinds import kind_of, named_by


@pytest.mark.parametrize(
    ("kind", "paths"),
    [
        ("test", "tests/a.py src/a_test.go web/a.spec.ts test.js tests/data/page.md __snapshots__/a.snap"),
        (
            "harness",
            "tests/conftest.py pytest.ini web/package.json vitest.config.mts Cargo.toml sitecustomize.py",
        ),
        ("prose", "README README.md docs/guide.rst docs/a.txt CHANGELOG.md logo.PNG LICENSE-MIT"),
        (
            "code",
            "src/a.py docs/conf.py greeting.txt Makefile contest.py src/readme.py bin/news app/setup.py",
        ),
    ],
)
def test_by_name(kind, paths):
    assert {it: kind_of(it, named_by(["pytest -q"])) for it in paths.split()} == dict.fromkeys(
        paths.split(), kind
    )


@pytest.mark.parametrize(
    ("check", "path", "kind"),
    [
        ("./verify", "verify", "harness"),
        ("CI=1 timeout 5m bash -e scripts/all.sh | cat", "scripts/all.sh", "harness"),
        ("cd web && uv run python tools/all.py", "web/tools/all.py", "harness"),
        ("""sh -c 'true; node "$PWD/all.js"'""", "all.js", "harness"),
        ("true\nmake -C lib test", "lib/Makefile", "harness"),
        ("make -f rules test", "rules", "harness"),
        ("python -m runtests", "runtests.py", "harness"),
        ("coverage run all.py", "all.py", "harness"),
        ("sh -eu all", "all", "harness"),
        ("bash -euo pipefail -c ./all", "all", "harness"),
        ("# it's slow\n./all", "all", "harness"),
        ("python -m app", "app.py", "code"),
        ("just test", "justfile", "harness"),
        ("python3 -m py_compile app.py", "app.py", "code"),
        ("grep -q hello app.sh", "app.sh", "code"),
        ("sh verify.sh app.sh", "app.sh", "code"),
        ("echo make", "Makefile", "code"),
    ],
)
def test_what_the_check_runs_is_its_harness(check, path, kind):
    assert kind_of(path, named_by([check])) == kind


def test_no_command_is_too_odd_to_read_and_what_follows_a_script_never_hides_it():
    rng, pieces = random.Random(1), [*" \n\t'\"\\;&|()`$=#{}", "sh ", "-c ", "./", "..", "make", "é"]
    for _ in range(2000):
        noise = "".join(rng.choices(pieces, k=rng.randrange(12)))
        assert kind_of("verify", named_by([f"./verify {noise}"])) == "harness"
