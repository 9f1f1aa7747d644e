#!/bin/sh
# Runs the tests of git's settings and of merging under the oldest git that vincent supports, from conda-forge.
# Run it as `./build.sh test-oldest-git [pytest arguments]`.
set -eu
cd "$(dirname "$0")/.."

oldest=$(sed -n 's/^OLDEST = "\([0-9.]*\)".*/\1/p' vincent/git/version.py)
prefix=$PWD/.gits/$oldest
if [ ! -e "$prefix/installed" ]; then
    if ! command -v micromamba >/dev/null; then
        echo "test-oldest-git needs micromamba, to install git $oldest from conda-forge." >&2
        exit 1
    fi
    echo "Installing git $oldest"
    rm -rf "$prefix"
    micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge "git=$oldest"
    # Only git goes on the PATH, and not the perl, curl and openssl that come with it.
    mkdir "$prefix/path"
    ln -s ../bin/git "$prefix/path/git"
    touch "$prefix/installed"
fi

PATH=$prefix/path:$PATH
git version
exec pytest --quiet --numprocesses=2 --dist=worksteal tests/git tests/engine/steps/test_merge.py "$@"
