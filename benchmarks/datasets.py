"""Recording games, cloning the champion from them, and exporting a policy."""

import itertools
import statistics
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from .harness import Bench, Figure, at_most

PAIRS = 3
GAMES, MANY_GAMES = 1000, 10_000
TAUGHT_GAMES, JUDGED_GAMES = 1000, 2000
OBSERVATIONS = 1000


def _fresh(bench: Bench) -> Path:
    return Path(tempfile.mkdtemp(dir=bench.folder))


def recording(bench: Bench) -> Iterator[Figure]:
    """On services that are already running, so that no start-up hides the cost."""
    command = ("eval", "heuristic", "--size", 11, "--games")
    with bench.services("orchestrator", "environment", "random_agent", "heuristic_agent") as env:
        ratios = []
        for _ in range(PAIRS):
            plain = bench.scrimmage(*command, GAMES, env=env).seconds
            ratios.append(bench.scrimmage(*command, GAMES, "--record", _fresh(bench), env=env).seconds / plain)
    remark = f"the median of {PAIRS} pairs; {plain:.1f} s without"
    yield at_most("eval --record, 1,000 size-11 games", statistics.median(ratios), "x the time", 1.2, remark=remark)


def recording_memory(bench: Bench) -> Iterator[Figure]:
    command = ("eval", "heuristic", "--size", 11, "--games")
    few, many = (bench.scrimmage(*command, games, "--record", _fresh(bench)).megabytes for games in (GAMES, MANY_GAMES))
    remark = f"{few:,.0f} MB at 1,000"
    yield at_most("eval --record, 10,000 games", many / few, "x the memory", 1.1, megabytes=many, remark=remark)


def cloning(bench: Bench) -> Iterator[Figure]:
    games, run, duel = _fresh(bench), _fresh(bench), ("--against", "champion", "--size", 3, "--games")
    bench.scrimmage("eval", "champion", *duel, TAUGHT_GAMES, "--seed", 1, "--record", games)
    cloned = bench.scrimmage("imitate", games, "--out", run)
    score = bench.scrimmage("eval", run, *duel, JUDGED_GAMES, "--seed", 2).json["score"]
    remark = f"{cloned.json['held_out_accuracy']:.1%} held-out accuracy, in {cloned.seconds:.0f} s"
    work = "A clone of the size-3 champion, against it"
    yield Figure(work, score, "score", None, ">= 0.4", score >= 0.4, cloned.megabytes, remark)


def exporting(bench: Bench) -> Iterator[Figure]:
    """The observations come from a recording, by Minari's own loader."""
    import minari  # type: ignore[import-untyped]
    import onnxruntime  # type: ignore[import-untyped]

    import scrimmage

    run, games, model = _fresh(bench), _fresh(bench), _fresh(bench) / "policy.onnx"
    bench.scrimmage("train", "gymnasium:LunarLander-v3", "--steps", 50_000, "--out", run, "--set", "evaluation.games=0")
    bench.scrimmage("eval", run, "--games", 20, "--record", games)
    bench.scrimmage("export", run, "--out", model)
    episodes = minari.MinariDataset(games / "data")
    seen = np.array(list(itertools.islice((row for one in episodes for row in one.observations), OBSERVATIONS)))
    (actions,), policy = onnxruntime.InferenceSession(model).run(["action"], {"observation": seen}), scrimmage.load(run)
    likeliest = [max(chances := dict(policy.probabilities(row)), key=chances.__getitem__) for row in seen]  # type: ignore[arg-type]
    same = int((actions == likeliest).sum())
    yield Figure("ONNX Runtime's choices, LunarLander", same, "the same", None, "1,000", same == OBSERVATIONS)
