#!/bin/sh
# Lints and type-checks the page, and installs what its tests need. `./build.sh test` runs it.
set -eu
cd "$(dirname "$0")/.."

# In CI, what cannot be had is a failure.
missing() {
    echo "SKIPPING $1" >&2
    [ -z "${CI-}" ]
}

install_chromium() {
    if [ "$(id -u)" = 0 ] && command -v apt-get >/dev/null; then
        apt-get update -qq &&
            DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends chromium >/dev/null
    else
        playwright install --no-shell chromium
    fi
}

if ! { command -v chromium || command -v chromium-browser || command -v google-chrome; } >/dev/null; then
    install_chromium || missing "the page's tests, since Chromium could not be installed."
fi

if ! command -v npm >/dev/null; then
    missing "the page's linter, type checker and accessibility tests, since npm is not installed."
    exit
fi
if ! cmp -s requirements/node.txt .venv/node/installed; then
    xargs npm install --prefix .venv/node --ignore-scripts --no-package-lock --no-audit --no-fund \
        --no-update-notifier --loglevel error <requirements/node.txt >/dev/null
    cp requirements/node.txt .venv/node/installed
fi
python scripts/reply_types.py
.venv/node/node_modules/.bin/biome check --error-on-warnings
.venv/node/node_modules/.bin/tsc
