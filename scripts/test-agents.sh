#!/bin/sh
# Installs pinned agent CLIs into .agents/ and drives them through dist/vincent against a scripted model.
# Run it as `./build.sh test-agents [--all] [pytest arguments]`.
set -eu
cd "$(dirname "$0")/.."

# Succeeds if .agents/$1 holds the pin $2. Otherwise it clears the folder for a new install.
installed() {
    [ "$(cat ".agents/$1/pin" 2>/dev/null)" = "$2" ] && return
    echo "Installing $2"
    rm -rf ".agents/$1"
    mkdir -p ".agents/$1"
    return 1
}

from_npm() {
    installed "$1" "$2" && return
    if ! command -v npm >/dev/null; then
        echo "test-agents needs npm, with Node.js 20 or later." >&2
        exit 1
    fi
    npm install --prefix ".agents/$1" --ignore-scripts --no-package-lock --no-audit --no-fund \
        --no-update-notifier --loglevel error "$2"
    echo "$2" >".agents/$1/pin"
}

from_pypi() {
    installed "$1" "$2" && return
    for python in python3 python3.12 python3.13 python3.14 \
        "$(pyenv root 2>/dev/null || true)"/versions/3.1[2-9]*/bin/python3; do
        if "$python" -c 'import sys; sys.exit(sys.version_info < (3, 12))' 2>/dev/null; then
            "$python" -m venv ".agents/$1"
            ".agents/$1/bin/pip" install --quiet --disable-pip-version-check "$2"
            echo "$2" >".agents/$1/pin"
            return
        fi
    done
    echo "$2 needs Python 3.12 or later, on PATH or from pyenv." >&2
    exit 1
}

# A real model server, and a model small enough for any machine.
local_model() {
    installed llama "$1" && return
    if ! command -v micromamba >/dev/null; then
        echo "test-agents --all needs micromamba, to install llama-server from conda-forge." >&2
        exit 1
    fi
    micromamba create --yes --quiet --prefix "$PWD/.agents/llama/server" --override-channels -c conda-forge "$1"
    python3 -m venv .agents/llama/convert
    .agents/llama/convert/bin/pip install --quiet --disable-pip-version-check gguf==0.19.0 huggingface_hub==2.8.0
    .agents/llama/convert/bin/python scripts/small_model.py .agents/llama/model.gguf
    echo "$1" >.agents/llama/pin
}

from_npm claude @anthropic-ai/claude-code@2.1.358
from_npm codex @openai/codex@0.177.3
[ "${1-}" != --install-only ] || exit 0
if [ "${1-}" = --all ]; then
    shift
    from_npm gemini @google/gemini-cli@0.72.0
    from_npm opencode opencode-ai@1.19.5
    from_pypi agent6 agent6==0.0.40
    local_model 'llama.cpp=9222=cpu*'
else
    set -- --ignore tests/real_agents/test_other_agents.py --ignore tests/real_agents/test_builtin.py "$@"
fi

exec pytest --quiet --numprocesses=2 --dist=worksteal -m real_agents tests/real_agents "$@"
