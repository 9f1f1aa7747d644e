"""Starts a checkout's daemon by forking a process that has imported it, to save each test the import."""

import multiprocessing
import os
import sys

CONTEXT = multiprocessing.get_context("forkserver")
CONTEXT.set_forkserver_preload([__name__, "tests.support.builtin", "tests.support.warmed"])


class Forked:
    """The part of `subprocess.Popen` that tests use, with stdout and stderr on one pipe."""

    def __init__(self, argv, env):
        reader, writer = CONTEXT.Pipe(duplex=False)
        self._process = CONTEXT.Process(target=_run, args=(argv, env, writer))
        self._process.start()
        self.stdout = open(os.dup(reader.fileno()), "rb")  # noqa: SIM115
        self.terminate, self.kill = self._process.terminate, self._process.kill

    def poll(self):
        return self._process.exitcode

    def wait(self, timeout=None):
        self._process.join(timeout)
        return self._process.exitcode


def _run(argv, env, output):
    from vincent.launch import main

    os.setsid()
    os.environ.clear()
    os.environ.update(env)
    for descriptor, name in ((1, "stdout"), (2, "stderr")):
        os.dup2(output.fileno(), descriptor)
        setattr(sys, name, open(descriptor, "w", buffering=1, closefd=False))  # noqa: SIM115
    output.close()
    sys.argv = argv
    main()
