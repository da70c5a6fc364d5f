"""Run a service of Cogment's tutorial, unchanged, on a seed: `SEED FOLDER`.

The tutorial tells nobody outside a trial who won it, and a datalog would slow every tick. So as each game ends, the
environment appends one byte to the file that `OUTCOMES` names: 1 if the first player won, or else 0.
"""

import importlib
import os
import random
import runpy
import sys
from pathlib import Path
from typing import Any


def report_outcomes() -> None:
    sessions = importlib.import_module("cogment.environment").EnvironmentSession
    end, outcomes = sessions.end, os.open(os.environ["OUTCOMES"], os.O_WRONLY | os.O_APPEND)

    def report_and_end(session: Any, observations: list[tuple[str, Any]]) -> None:
        _, first_player = observations[0]
        os.write(outcomes, bytes([first_player.me.won_last]))
        end(session, observations)

    sessions.end = report_and_end


def main(seed: int, folder: Path) -> None:
    random.seed(seed)
    if folder.name == "dqn_agent":  # the only one with NumPy and TensorFlow, which this call both seeds
        importlib.import_module("tensorflow").keras.utils.set_random_seed(seed)
    elif folder.name == "environment":
        report_outcomes()
    sys.path[0] = str(folder)
    runpy.run_path(str(folder / "main.py"), run_name="__main__")


if __name__ == "__main__":
    main(int(sys.argv[1]), Path(sys.argv[2]))
