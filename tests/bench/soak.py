"""Tests the promises at length. With none of --kills, --unattended, --walks and --sweep, it does them all."""

import argparse
import random
import shutil
import sys
import tempfile
from collections import Counter
from contextlib import closing
from itertools import islice, zip_longest
from pathlib import Path

from tests.bench import unattended
from tests.bench.kills import Soak
from tests.promises import sweeps, walks
from tests.promises.faults import AT_THE_FORGE, KINDS, Fault
from tests.promises.repositories import TRAITS
from tests.promises.world import STRUCK, BrokenPromiseError
from tests.support.daemon import BUILT, Daemon


class Trials:
    """Runs each in a directory of its own, which stays if it fails, and goes on to the next."""

    def __init__(self, directory):
        self._directory = directory
        self.count = self.failures = 0

    def run(self, trial, *arguments):
        self.count += 1
        directory = self._directory / str(self.count)
        try:
            result = trial(directory, *arguments)
        except BrokenPromiseError as error:
            self.failures += 1
            print(f"FAILED in {directory}: {error}\n", flush=True)
            return None
        shutil.rmtree(directory)
        return result


def _kills(directory, seed, kills):
    with closing(Daemon(directory, BUILT)) as site:
        soak = Soak(site.start(), seed)
        tasks = soak.run(kills)
    merged = sum(bool(task["merged"]) for task in tasks)
    print(
        f"{len(tasks)} tasks came through {soak.kills} kills, {merged} merged, and the audit found nothing."
    )


def _unattended(directory, seed, kills):
    with closing(Daemon(directory, BUILT)) as site:
        tasks = unattended.run(site.start(), seed, kills)
    print(f"{len(tasks)} scheduled machines landed through {kills} kills, and the audit found nothing.")


def _walks(trials, options, remote):
    seeds = range(options.seed, options.seed + options.walks)
    ends = (trials.run(walks.walk, seed, options.moves, remote) for seed in seeds)
    passed = [tasks for tasks in ends if tasks is not None]
    merged = sum(bool(task["merged"]) for tasks in passed for task in tasks.values())
    print(f"{len(passed)} of {len(seeds)} walks passed, and merged {merged} tasks.", flush=True)
    used = Counter(name for tasks in passed for name in walks.features(tasks))
    print(f"Walks that used each feature: {dict(used)}", flush=True)


def _sweep(trials, name, options):
    faults = [options.fault] if options.fault else trials.run(sweeps.survey, name, options.traits) or []
    faults = [it for it in faults if not options.moment or it.moment in options.moment]
    faults = faults[options.seed % options.every :: options.every]
    if options.sample is not None:
        faults = _sampled(faults, options.sample, random.Random(f"{name} {options.seed}"))
    passed = sum(trials.run(sweeps.play, name, fault, options.traits) is not None for fault in faults)
    print(f"{name} came through {passed} of {len(faults)} faults.", flush=True)


def _sampled(faults, count, rng):
    """Each moment gets a like share, so that the rare ones inside git are not crowded out."""
    by_moment = {it.moment: [] for it in faults}
    for fault in rng.sample(faults, len(faults)):
        by_moment[fault.moment].append(fault)
    turns = (it for row in zip_longest(*by_moment.values()) for it in row if it)
    return list(islice(turns, count))


def _options():
    parser = argparse.ArgumentParser(prog="./build.sh soak", description=__doc__)
    add = parser.add_argument
    add("--kills", type=int, metavar="N", help="run random workflows, and kill the daemon N times")
    add("--unattended", type=int, metavar="N", help="run a scheduled machine, and kill the daemon N times")
    add("--walks", type=int, metavar="N", help="take N walks of random moves and exact faults")
    add("--moves", type=int, metavar="N", default=walks.LENGTH, help="the length of a walk")
    add("--remote", action="store_true", help="walk with the base on a forge, by pushes and pull requests")
    add("--seed", type=int, default=0, help="of the kills, of the first walk, and of a sweep's sample")
    add(
        "--sweep",
        nargs="*",
        choices=sweeps.SCENES,
        help="try each fault at each call of git; by default in all",
    )
    add("--every", type=int, metavar="N", default=1, help="sweep only every Nth fault")
    add("--sample", type=int, metavar="N", help="sweep only N faults of each scene, drawn by the seed")
    add("--moment", nargs="+", choices=KINDS | AT_THE_FORGE, help="sweep only the faults at these moments")
    add("--traits", nargs="+", choices=TRAITS, default=(), help="sweep in a repository that has these")
    add("--fault", type=Fault.parse, metavar="CALL:MOMENT:EFFECT", help="sweep only this fault")
    options = parser.parse_args()
    if options.every < 1:
        parser.error("--every must be 1 or more")
    options.remote = [options.remote]
    if (options.kills, options.unattended, options.walks, options.sweep) == (None, None, None, None):
        options.kills, options.unattended, options.walks, options.sweep = 200, 200, 100, []
        options.remote = [False, True]
    return options


def main():
    options = _options()
    directory = Path(tempfile.mkdtemp(prefix="vincent-soak-"))
    print(f"Working in {directory}, which stays if an audit fails.", flush=True)
    trials = Trials(directory)
    if options.kills is not None:
        trials.run(_kills, options.seed, options.kills)
    if options.unattended:
        trials.run(_unattended, options.seed, options.unattended)
    for remote in options.remote if options.walks else ():
        _walks(trials, options, remote)
    if options.sweep is not None:
        for name in options.sweep or sweeps.SCENES:
            _sweep(trials, name, options)
    if STRUCK:
        print(f"{STRUCK.total()} exact faults struck: {dict(STRUCK.most_common())}")
    if trials.failures:
        sys.exit(f"{trials.failures} of {trials.count} trials failed.")
    shutil.rmtree(directory)


if __name__ == "__main__":
    main()
