"""The engine and the Gymnasium environments, in this process, on one core."""

import time
from collections.abc import Callable, Iterator

import gymnasium
import numpy as np

from scrimmage.bloodbowl.bots import random
from scrimmage.bloodbowl.campaign import Rewards
from scrimmage.bloodbowl.table import NativeEngine, Table

from .harness import Bench, Figure, against_peer

SECONDS = 3
GAMES = 256
ENVIRONMENTS = 64
GYMNASIUM_ID = "scrimmage.bloodbowl:BloodBowl-v0"


def rate(step: Callable[[], int], seconds: float = SECONDS) -> float:
    """Steps a second, after one call to warm up. `step` returns how many it made."""
    step()
    began, steps = time.perf_counter(), 0
    while (elapsed := time.perf_counter() - began) < seconds:
        steps += step()
    return steps / elapsed


def _random_play(size: int) -> float:
    table, slots = Table(NativeEngine(size, GAMES, raw_mask=True), Rewards(), ask_forced=True), np.arange(GAMES)
    table.deal(slots, 0, slots)

    def step() -> int:
        table.play(slots, random.choose(table.games, slots, 0, table.numbers))
        if len(over := slots[table.is_over(slots)]):
            table.deal(over, 0, table.numbers[over] + GAMES)
        return GAMES

    return rate(step)


def engine(bench: Bench) -> Iterator[Figure]:
    for size in (1, 11):
        peer = bench.botbowl_rate("engine", size)
        yield against_peer(f"Engine, random play, size {size}", _random_play(size), "steps/s", peer and peer.json, 200)


def _single(size: int, pathfinding: bool = False) -> float:
    env = gymnasium.make(GYMNASIUM_ID, size=size, pathfinding=pathfinding, raw_mask=True, ask_forced=True)
    generator, (_, info) = np.random.default_rng(0), env.reset(seed=0)

    def step() -> int:
        nonlocal info
        legal = np.flatnonzero(info["action_mask"].view(np.bool_))  # as botbowl's mask is
        _, _, terminated, truncated, info = env.step(legal[int(generator.random() * len(legal))])
        if terminated or truncated:
            _, info = env.reset()
        return 1

    return rate(step)


def _vectorised(size: int) -> float:
    envs = gymnasium.make_vec(GYMNASIUM_ID, ENVIRONMENTS, size=size, raw_mask=True, ask_forced=True)
    generator, (_, info) = np.random.default_rng(0), envs.reset(seed=0)
    resetting = np.zeros(ENVIRONMENTS, np.bool_)

    def step() -> int:
        nonlocal info, resetting
        rows, legal = np.divmod(np.flatnonzero(info["action_mask"]), info["action_mask"].shape[1])
        counts = np.bincount(rows, minlength=ENVIRONMENTS)
        places = counts.cumsum() - counts + (generator.random(ENVIRONMENTS) * counts).astype(int)
        played = ENVIRONMENTS - int(resetting.sum())
        _, _, resetting, _, info = envs.step(legal[places.clip(max=len(legal) - 1)])
        return played

    return rate(step)


def gym(bench: Bench) -> Iterator[Figure]:
    for size in (1, 11):
        finished = bench.botbowl_rate("gym", size)
        peer = finished and finished.json
        yield against_peer(f"Gymnasium, {ENVIRONMENTS} at once, size {size}", _vectorised(size), "steps/s", peer, 30)
        yield against_peer(f"Gymnasium, single, size {size}", _single(size), "steps/s", peer, 8)
    for size in (3, 11):
        finished, name = bench.botbowl_rate("pathfinding", size), f"Gymnasium with pathfinding, single, size {size}"
        yield against_peer(name, _single(size, pathfinding=True), "steps/s", finished and finished.json, 30)
