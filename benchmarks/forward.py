"""The forward model: a clone and one move, for a few of the random bot's actions at each position of random play.

As for botbowl, choosing the actions is not timed.
"""

import itertools
import time
from collections.abc import Iterator

import numpy as np

from scrimmage.bloodbowl import new_game

from .harness import Bench, Figure, against_peer

SECONDS = 1
TRIED = 4  # at each position
POSITIONS = 256  # in a batch


def _single(size: int) -> Iterator[tuple[int, float]]:
    for seed in itertools.count():
        game, tries = new_game(size, seed, raw_mask=True), []
        while not game.over:
            tries.append((game.clone(), actions := game.clones(TRIED).ask("random", seed).tolist()))
            game.play(actions[0])
        began = time.perf_counter()
        for position, actions in tries:
            for action in actions:
                position.clone().play(action)
        yield TRIED * len(tries), time.perf_counter() - began


def _batched(size: int) -> Iterator[tuple[int, float]]:
    for seed in itertools.count():
        batch = new_game(size, seed, raw_mask=True).clones(POSITIONS)
        while len(parents := np.flatnonzero(~batch.over).repeat(TRIED)):
            actions = batch.clones(parents).ask("random", seed)
            began = time.perf_counter()
            children = batch.branch(parents, actions)
            yield len(children), time.perf_counter() - began
            batch = children.clones(np.arange(0, len(children), TRIED))


def _rate(timings: Iterator[tuple[int, float]]) -> float:
    next(timings)  # loads the compiled code
    total, elapsed = 0, 0.0
    while elapsed < SECONDS:
        moves, seconds = next(timings)
        total, elapsed = total + moves, elapsed + seconds
    return total / elapsed


def forward_model(bench: Bench) -> Iterator[Figure]:
    for size in (3, 11):
        finished = bench.botbowl_rate("forward", size, TRIED)
        peer = finished and finished.json
        yield against_peer(f"Clone and one move, size {size}", _rate(_single(size)), "moves/s", peer, 100)
        name = f"Clone and one move, {POSITIONS * TRIED} at once, size {size}"
        yield against_peer(name, _rate(_batched(size)), "moves/s", peer, 1000)
