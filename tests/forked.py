"""The `scrimmage` command in a fork of a process that has already imported it, which saves a second a run."""

import multiprocessing
import os
import sys
import tempfile
from pathlib import Path

_FORKS = multiprocessing.get_context("forkserver")
_CLIENT = ("cli.main", "training.runner", "runs.curves", "experiments.contest", "experiments.comparison_picture")
_FORKS.set_forkserver_preload([*(f"scrimmage.client.{name}" for name in _CLIENT), "gymnasium", "pettingzoo", "numba"])


def _command(arguments, cwd, env, outputs):
    from scrimmage.client.cli.main import main

    os.environ.clear()
    os.environ.update(env)
    os.chdir(cwd)
    for number, path in enumerate(outputs, 1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT), number)
    sys.argv = ["scrimmage", *arguments]
    main()


def run(arguments, cwd, env, seconds):
    """Its exit status, standard output and standard error. Variables that are read at import have no effect."""
    with tempfile.TemporaryDirectory() as folder:
        outputs = Path(folder, "out"), Path(folder, "err")
        process = _FORKS.Process(target=_command, args=([*map(str, arguments)], cwd, env, outputs))
        process.start()
        try:
            process.join(seconds)
        finally:
            process.kill()
            process.join()
        return process.exitcode, *(path.read_text() for path in outputs)
