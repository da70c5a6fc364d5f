"""The command: `./run.sh bench [ROW]...` prints a Markdown table, a line as each figure is measured."""

import functools
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import click

from . import cores, datasets, engine, environments, forward, plugins, rps, soak, sweeps, training
from .harness import SCRIMMAGE, Bench, Figure, at_most


def start_up(bench: Bench) -> Iterator[Figure]:
    yield at_most("scrimmage --help", sorted(bench.run([SCRIMMAGE, "--help"]).seconds for _ in range(5))[2], "s", 0.3)
    began = time.perf_counter()
    with bench.services():
        yield at_most("All six services ready", time.perf_counter() - began, "s", 8)


ROWS: dict[str, Callable[[Bench], Iterator[Figure]]] = {
    "start-up": start_up,
    "engine": engine.engine,
    "gym": engine.gym,
    "forward-model": forward.forward_model,
    "throughput": training.throughput,
    "release": cores.release,
    "scaling": cores.scaling,
    "costs": cores.costs,
    "league": cores.league,
    "tutorials": training.tutorials,
    "trials": rps.trials,
    "dqn": rps.dqn,
    "skill": training.skill,
    "touchdowns": training.touchdowns,
    "solving-ppo": functools.partial(environments.solving, algorithm="ppo"),
    "solving-dqn": functools.partial(environments.solving, algorithm="dqn"),
    "cheetah": environments.cheetah,
    "breadth": environments.breadth,
    "connect-four": environments.connect_four,
    "plugins": plugins.plugins,
    "recording": datasets.recording,
    "recording-memory": datasets.recording_memory,
    "cloning": datasets.cloning,
    "exporting": datasets.exporting,
    "sweep": sweeps.sweep,
    "curve": sweeps.curve,
}
SOAKS = {"soak-rps": soak.soak_rps, "soak-bloodbowl": soak.soak_blood_bowl}


def _number(value: float | None) -> str:
    return "" if value is None else f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def _line(figure: Figure) -> str:
    ratio = figure.peer and (figure.peer / figure.ours if figure.unit == "s" else figure.ours / figure.peer)
    cells = [
        figure.work,
        f"{_number(figure.ours)} {figure.unit}",
        _number(figure.peer),
        f"{_number(ratio)}x" if ratio else "",
        figure.target,
        {True: "yes", False: "NO", None: ""}[figure.met],
        _number(figure.megabytes),
        figure.remark,
    ]
    return f"| {' | '.join(cells)} |"


FOLDER = click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path)


@click.command()
@click.argument("rows", nargs=-1, type=click.Choice([*ROWS, *SOAKS]))
@click.option("--botbowl", type=FOLDER, help="A botbowl checkout whose dependencies can be imported.")
@click.option("--cogment", metavar="COMMAND", help="Starts Cogment's orchestrator; {port} stands for its port.")
@click.option("--tutorial", type=FOLDER, help="Step 7 of Cogment's RPS tutorial, with its code generated.")
@click.option("--tutorial-python", type=click.Path(exists=True, path_type=Path), help="The Python that runs it.")
@click.option("--sb3", type=click.Path(exists=True, path_type=Path), help="A Python with Stable-Baselines3 and RL Zoo.")
@click.option(
    "--release", type=click.Path(exists=True, path_type=Path), help="The `scrimmage` command of release 0.1.0."
)
def main(rows: tuple[str, ...], **peers: Any) -> None:
    """Measure the given rows, or all but the soaks. Use an idle machine.

    Cogment's programs listen on every address, so run this in a network namespace when you name them.
    """
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder), **peers)
        bench.run([SCRIMMAGE, "compile"])
        click.echo("| Work | Scrimmage | Peer | Ratio | Target | Met | Peak MB | |\n|---|--:|--:|--:|--:|---|--:|---|")
        for row in rows or ROWS:
            for figure in (ROWS | SOAKS)[row](bench):
                click.echo(_line(figure))


if __name__ == "__main__":
    main()
