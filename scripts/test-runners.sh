#!/bin/sh
# Drives real bubblewrap and a real one-node Slurm cluster. Run it as `./build.sh test-runners [pytest arguments]`.
set -eu
cd "$(dirname "$0")/.."

PATH=$PATH:/usr/sbin:/sbin
for program in bwrap munged slurmctld slurmd srun ip unshare; do
    if ! command -v $program >/dev/null; then
        echo "test-runners needs $program: apt-get install bubblewrap munge slurmctld slurmd slurm-client iproute2" >&2
        exit 1
    fi
done

# srun listens on every address that it finds, so the tests get a network that has only loopback. Slurm
# resolves no name unless there is an address besides 127.0.0.1.
[ "$(id -u)" = 0 ] && as_root= || as_root=--map-root-user
exec unshare --net $as_root sh -ec '
    ip link set lo up
    ip address add 127.0.0.2/8 dev lo
    exec pytest --quiet --numprocesses=2 --dist=loadfile -m runners tests/runners "$@"' sh "$@"
