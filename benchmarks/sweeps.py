"""An experiment from its first command to its figure, and what evaluating by steps costs a run."""

import statistics
from collections.abc import Iterator

from .harness import SCRIMMAGE, Bench, Figure, at_most

CAMPAIGN, STEPS, SEEDS = "botbowl-3", 100_000, range(1, 6)
KEY, VALUES = "rewards.potential", ("0", "0.06")


def _shell_loop(bench: Bench) -> float | None:
    """The release's ten commands, which leave the figure still to be made."""
    if not bench.release:
        return None
    bench.run([bench.release, "compile"])
    train = [bench.release, "train", CAMPAIGN, "--steps", STEPS]
    runs = [("--seed", seed, "--set", f"{KEY}={value}") for seed in SEEDS for value in VALUES]
    return sum(bench.run([*train, *options]).seconds for options in runs)


def sweep(bench: Bench) -> Iterator[Figure]:
    grid = ("--seeds", f"{SEEDS[0]}-{SEEDS[-1]}", "--vary", f"{KEY}={','.join(VALUES)}")
    swept = bench.scrimmage("sweep", CAMPAIGN, *grid, "--steps", STEPS, "--out", "shaping")
    ours, peer = swept.seconds + bench.run([SCRIMMAGE, "compare", "shaping"]).seconds, _shell_loop(bench)
    met = None if peer is None else 2 * ours <= peer
    yield Figure("sweep and compare, 2 settings x 5 seeds", ours, "s", peer, "2x", met, swept.megabytes)


def curve(bench: Bench) -> Iterator[Figure]:
    def seconds(seed: int, points: int) -> float:
        options = ("--steps", STEPS, "--seed", seed, "--set", f"evaluation.curve_points={points}")
        return bench.scrimmage("train", CAMPAIGN, *options).seconds

    ratio = statistics.median(seconds(seed, 10) / seconds(seed, 0) for seed in SEEDS[:3])
    yield at_most("A short run with ten evaluations, over that with one", ratio, "times", 1.2)
