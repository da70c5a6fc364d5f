"""Gymnasium and PettingZoo environments with their default settings, beside Stable-Baselines3."""

import math
import statistics
import sys
import time
from collections.abc import Iterator
from typing import Any

from scrimmage.checkpoint import checkpoints_of

from .harness import NO_EVALUATION, PEERS, Bench, Figure

SEEDS = range(1001, 1006)  # the defaults were tuned on 1 to 4
EPISODES = 50  # of training, whose mean return must reach the target
PATIENCE = 1.25  # the peer is stopped once it has taken this much longer than would meet the target
LONGEST_MINUTES = 5
TASKS = {  # with the return that solves each, and how many times as fast as the peer that should be
    "ppo": (("CartPole-v1", 475, 2), ("Pendulum-v1", -200, 3), ("LunarLander-v3", 200, 5)),
    "dqn": (("CartPole-v1", 475, 2), ("LunarLander-v3", 200, 2)),
}
UNSEEN = ("Acrobot-v1", "Hopper-v5", "Taxi")
CONNECT_FOUR = "pettingzoo:classic/connect_four-v3"


def _ours(bench: Bench, algorithm: str, name: str, target: float, seed: int) -> float:
    """From typing the command until the solved policy is on disk."""
    keys = {"learner.algorithm": algorithm, "target_return": target, "target_games": EPISODES}
    keys |= {"steps": 0, "minutes": LONGEST_MINUTES}
    changes, began = [part for key, value in keys.items() for part in ("--set", f"{key}={value}")], time.time()
    done = bench.scrimmage("train", f"gymnasium:{name}", "--seed", seed, *changes, *NO_EVALUATION).json
    seconds = checkpoints_of(done["run"])[0].stat().st_mtime - began
    return seconds if seconds < 60 * LONGEST_MINUTES else math.inf


def _peer(bench: Bench, algorithm: str, name: str, target: object, seed: int, limit: float) -> dict[str, Any]:
    began = time.time()
    done: dict[str, Any] = bench.run([bench.sb3, PEERS / "sb3.py", algorithm, name, seed, target, EPISODES, limit]).json
    return done | {"seconds": done["at"] - began}


def _listed(seconds: list[float]) -> str:
    return ", ".join(f"{one:.1f}" for one in seconds)


def solving(bench: Bench, algorithm: str) -> Iterator[Figure]:
    for name, target, ratio in TASKS[algorithm]:
        times = [_ours(bench, algorithm, name, target, seed) for seed in SEEDS]
        ours, runs = statistics.median(times), list[dict[str, Any]]()
        for seed in SEEDS if bench.sb3 else ():
            if 2 * sum(not run["solved"] for run in runs) < len(SEEDS):  # or the median is known to be over the limit
                runs.append(_peer(bench, algorithm, name, target, seed, max(30, PATIENCE * ratio * ours)))
        ranked = sorted(runs, key=lambda run: (not run["solved"], run["seconds"]))
        middle = ranked[len(SEEDS) // 2] if ranked else None
        theirs = ", ".join(
            f"{run['seconds']:.1f}" + ("" if run["solved"] else f" (stopped at {run['return']:.0f})") for run in runs
        )
        work = f"{algorithm.upper()} to {target} in {name}" + (", peer over" if middle and not middle["solved"] else "")
        peer = middle["seconds"] if middle else None
        met = None if peer is None else peer >= ratio * ours
        yield Figure(work, ours, "s", peer, f"{ratio}x", met, remark=f"ours {_listed(times)}; peer {theirs}")


def cheetah(bench: Bench) -> Iterator[Figure]:
    """The target is the peer's, so this needs it."""
    if bench.sb3:
        peer = _peer(bench, "ppo", "HalfCheetah-v5", "-", SEEDS[0], math.inf)
        ours = _ours(bench, "ppo", "HalfCheetah-v5", peer["return"], SEEDS[0])
        work = f"To the peer's return of {peer['return']:,.0f} after {peer['steps']:,} steps of HalfCheetah-v5"
        yield Figure(work, ours, "s", peer["seconds"], "3x", peer["seconds"] >= 3 * ours)


def _learned(bench: Bench, game: str, steps: int, games: int = 100) -> Figure:
    done = bench.scrimmage("train", game, "--seed", SEEDS[0], "--steps", steps, *NO_EVALUATION).json
    ours, chance = (
        bench.scrimmage("eval", player, "--game", game, "--games", games).json for player in (done["run"], "random")
    )
    low, high = ours["mean_return_interval"] or [ours["mean_return"]] * 2
    remark = f"interval {low:.4g} to {high:.4g}; random {chance['mean_return']:.4g}; {done['seconds']:.0f} s"
    learned = low > chance["mean_return_interval"][1] if chance["copies"] == 0 else low > chance["mean_return"]
    return Figure(f"{game}, {steps:,} steps", ours["mean_return"], "return", None, "> random", learned, remark=remark)


def breadth(bench: Bench) -> Iterator[Figure]:
    """Images, many agents at once, and environments that played no part in choosing the defaults."""
    yield _learned(bench, "gymnasium:MinAtar/Breakout-v1", 500_000)
    yield _learned(bench, "pettingzoo:sisl/pursuit-v6", 200_000, 12)
    for name in UNSEEN:
        yield _learned(bench, f"gymnasium:{name}", 500_000)


def connect_four(bench: Bench) -> Iterator[Figure]:
    run = bench.scrimmage("train", CONNECT_FOUR, "--seed", SEEDS[0], "--minutes", 1, *NO_EVALUATION).json["run"]

    def scored(work: str, opponent: str, target: float) -> Figure:
        done = bench.scrimmage("eval", run, "--against", opponent, "--games", 2000).json
        remark = f"{done['wins']}/{done['draws']}/{done['losses']}"
        return Figure(
            f"Connect four, {work}", done["score"], "score", None, f"{target}", done["score"] >= target, None, remark
        )

    yield scored("after 1 minute, against random", "random", 0.98)
    bench.scrimmage("train", "--resume", run, "--minutes", 9)
    with bench.serving([sys.executable, "-m", "benchmarks.minimax"], PEERS.parent.parent) as ports:
        minimax = f"grpc://127.0.0.1:{ports['HEURISTIC_AGENT_PORT']}/minimax"
        yield scored("after 10 minutes, against a two-ply minimax", minimax, 0.8)
