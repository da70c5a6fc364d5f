"""Loads what some services need once, and forks each of them. They start sooner, and share most of their memory.

Its argument is a `Launch` as JSON. It ends with the last of them, or when its standard input closes.
"""

import contextlib
import gc
import importlib
import os
import runpy
import sys

import numpy as np

from scrimmage.games.registry import find
from scrimmage.protocol.serving import follow_parent

from .forks import Fork, Launch


def _load(launch: Launch) -> None:
    """Starts no thread and opens no channel. Whatever fails here fails again in its service, which says why."""
    with contextlib.suppress(Exception):
        for service in dict.fromkeys(fork.service for fork in launch.forks):
            importlib.import_module(f"scrimmage.{service}.service")
        if launch.game:
            find(launch.game).warm_up()


def _become(fork: Fork, launch: Launch) -> None:
    os.dup2(fork.pipes.output, sys.stdout.fileno())
    os.dup2(fork.pipes.errors, sys.stderr.fileno())
    for other in launch.forks:
        for pipe in other.pipes:
            os.close(pipe)
    os.environ.update(fork.variables)
    np.random.seed()  # noqa: NPY002 (or an environment that draws from it would do so alike in every fork)
    sys.argv[1:] = fork.options
    runpy.run_module(f"scrimmage.{fork.service}", run_name="__main__")


def main() -> None:
    gc.disable()
    launch, forks = Launch.model_validate_json(sys.argv[1]), dict[int, Fork]()
    _load(launch)
    for fork in launch.forks:
        if not (pid := os.fork()):
            _become(fork, launch)
            return
        forks[pid] = fork
    for pid, fork in forks.items():
        os.close(fork.pipes.output)
        os.close(fork.pipes.errors)
        os.write(fork.pipes.fate, b"%d\n" % pid)
    follow_parent()
    while forks:
        pid, status = os.wait()
        if pid in forks:
            os.write(forks.pop(pid).pipes.fate, b"%d\n" % os.waitstatus_to_exitcode(status))
    os._exit(0)


if __name__ == "__main__":
    main()
