#!/bin/sh
# Downloads GitHub's pinned OpenAPI description into .agents/ and checks the stand-in for GitHub against it.
# Run it as `./build.sh test-forges [pytest arguments]`.
set -eu
cd "$(dirname "$0")/.."

pin=@octokit/openapi@24.0.0
folder=.agents/openapi
if [ "$(cat "$folder/pin" 2>/dev/null)" != "$pin" ]; then
    if ! command -v npm >/dev/null; then
        echo "test-forges needs npm, to download $pin." >&2
        exit 1
    fi
    echo "Downloading $pin"
    rm -rf "$folder"
    mkdir -p "$folder"
    # Installed, the package takes 400 MB. One file of 13 MB is enough.
    archive=$folder/$(npm pack --pack-destination "$folder" --no-update-notifier --loglevel error "$pin")
    tar -xzf "$archive" -C "$folder" --strip-components=2 package/generated/api.github.com.json
    rm "$archive"
    echo "$pin" >"$folder/pin"
fi

exec pytest --quiet -m real_agents tests/forges "$@"
