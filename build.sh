#!/bin/sh
# Builds and tests vincent, in a virtual environment of its own. Needs Python 3.11 or newer, and git.
set -eu
cd "$(dirname "$0")"
# Most of what the tools install is never imported, so each module is compiled once, on its first use.
unset PYTHONDONTWRITEBYTECODE

usage() {
    cat <<'USAGE'
./build.sh                       build dist/vincent
./build.sh demo [--agent NAME]   take a sample repository from a failing test to a proven merge
./build.sh demo --web            open the web page on a sample project
./build.sh test [PYTEST ARGS]    the linters, the type checkers and the tests (the page's need npm and Chromium)
./build.sh test-agents [--all]   drive real agent CLIs against a scripted model (needs npm; --all, micromamba too)
./build.sh test-forges           check the stand-in for GitHub against its published description (needs npm)
./build.sh test-runners          run steps under real bubblewrap and Slurm (Linux)
./build.sh test-oldest-git       test settings and merges under the oldest supported git (needs micromamba)
./build.sh test-installs [PYTHON...]
                                 try each way to install under each Python, and an upgrade from the first release
./build.sh bench [ROW...]        measure dist/vincent, each row beside its baseline (Linux)
./build.sh verdicts [PROJECT...] prove honest work and cheats on four real packages (Debian 12, npm, cargo)
./build.sh soak [--help]         random walks, sweeps of faults and kills of the daemon, with audits (Linux)
Set PYTHON to choose the interpreter.
USAGE
}

# Installs requirements/$1.txt, unless the environment already has exactly those.
prepare() {
    python=${PYTHON:-python3}
    "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' ||
        { echo "build.sh: needs Python 3.11 or newer; set PYTHON to one" >&2; exit 1; }
    interpreter=$("$python" -c 'import os, sys; print(sys.version, sys.base_prefix, os.getcwd())')
    if [ "$(cat .venv/interpreter 2>/dev/null)" != "$interpreter" ]; then
        "$python" -m venv --clear .venv
        echo "$interpreter" >.venv/interpreter
    fi
    wanted=$(cat requirements/*.txt)
    if [ "$(cat ".venv/$1.installed" 2>/dev/null)" != "$wanted" ]; then
        echo "Installing the $1 tools into .venv" >&2
        .venv/bin/python -m pip install --quiet --disable-pip-version-check --no-compile -r "requirements/$1.txt"
        echo "$wanted" >".venv/$1.installed"
    fi
    PATH=$PWD/.venv/bin:$PATH
}

command=${1:-build}
[ $# -eq 0 ] || shift
case $command in
build)
    prepare build
    python scripts/pack.py
    ;;
demo)
    prepare build
    python scripts/pack.py
    exec python scripts/demo.py "$@"
    ;;
test)
    prepare test
    # Beside mypy. Collecting compiles the tests, which each of the four workers would otherwise do.
    { scripts/check-page.sh && python scripts/pack.py && { pytest --collect-only "$@" >/dev/null 2>&1 || :; }; } &
    beside=$!
    ruff check .
    ruff format --check --quiet .
    # Apart, since mypy takes the package and vincent.py for one module and would skip the file.
    mypy vincent scripts
    mypy vincent.py
    wait $beside
    exec pytest --quiet --numprocesses=4 --dist=worksteal "$@"
    ;;
test-agents)
    prepare test
    python scripts/pack.py
    exec scripts/test-agents.sh "$@"
    ;;
test-forges | test-runners | test-oldest-git)
    prepare test
    exec "scripts/$command.sh" "$@"
    ;;
test-installs)
    prepare test
    python scripts/pack.py
    VINCENT_TEST_PYTHONS=$(printf '%s\n' "${@:-$python}") exec pytest --verbose -m installs --timeout=600 tests/installs
    ;;
bench)
    prepare test
    python scripts/pack.py
    exec python -m tests.bench.speed "$@"
    ;;
verdicts)
    prepare test
    python scripts/pack.py
    exec python -m tests.bench.verdicts "$@"
    ;;
soak)
    prepare test
    python scripts/pack.py
    exec python -m tests.bench.soak "$@"
    ;;
-h | --help | help) usage ;;
*)
    usage >&2
    exit 1
    ;;
esac
