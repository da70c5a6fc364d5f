"""Whole games on a table."""

import numpy as np

from scrimmage.bloodbowl.campaign import BloodBowlReplay, Rewards
from scrimmage.bloodbowl.opponents import SCRIPTED
from scrimmage.bloodbowl.state import NOBODY
from scrimmage.bloodbowl.table import NativeEngine, Table
from scrimmage.replays import Contestant

MOST_DECISIONS = 10_000


def dealt(size, count, seed, raw_mask=False, rewards=None, engine=NativeEngine, pathfinding=False):
    table = Table(engine(size, count, raw_mask, pathfinding), rewards or Rewards(), ask_forced=True)
    table.deal(np.arange(count), seed, np.arange(count))
    return table


def only(**worth):
    return Rewards(**dict.fromkeys(Rewards.model_fields, 0.0) | worth)


def unfinished(table):
    """The slots still playing, until there are none."""
    for _ in range(MOST_DECISIONS):
        slots = np.flatnonzero(table.sides != NOBODY)
        if not len(slots):
            return
        yield slots
    raise AssertionError("a game does not end")


def mixed(games, slots, rng, purpose=0.5):
    """Uniform over the legal actions, or the heuristic's choice, which brings on blocks and touchdowns."""
    actions = games["legal"][slots, rng.integers(games["legal_count"][slots])].astype(np.int64)
    guided = rng.random(len(slots)) < purpose
    actions[guided] = SCRIPTED["heuristic"](games, slots[guided], 0, slots[guided].astype(np.uint64))
    return actions


def legal_of(game):
    return game["legal"][: game["legal_count"]].tolist()


def replays_of(size, count, seed, choose, pathfinding=False):
    """Games as an evaluation plays them, in which `choose(games, slots)` acts for both sides."""
    table = Table(NativeEngine(size, count, False, pathfinding), Rewards(), ask_forced=False)
    table.deal(np.arange(count), seed, np.arange(count))
    played = [[] for _ in range(count)]
    for slots in unfinished(table):
        table.play(slots, actions := np.asarray(choose(table.games, slots), np.int64))
        for slot, action in zip(slots.tolist(), actions.tolist(), strict=True):
            played[slot].append(action)
    rules = {"game": "bloodbowl", "size": size, "pathfinding": pathfinding, "players": [Contestant(name="a bot")] * 2}
    ends = enumerate(zip(played, table.scores.tolist(), strict=True))
    return [BloodBowlReplay(**rules, seed=seed, number=n, actions=actions, score=score) for n, (actions, score) in ends]
