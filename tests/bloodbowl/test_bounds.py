"""Every kernel that reads a position, under bounds checks, on the positions that ordinary games seldom reach."""

import numpy as np
import pytest
from bloodbowl.playing import dealt, legal_of, mixed
from bloodbowl.scenes import ONLY

from scrimmage.bloodbowl.actions import Action, simple_count
from scrimmage.bloodbowl.analysis.moves import moves
from scrimmage.bloodbowl.analysis.paths import Paths
from scrimmage.bloodbowl.encoders import choices, features, plans, tactics
from scrimmage.bloodbowl.observation import observe
from scrimmage.bloodbowl.opponents import SCRIPTED
from scrimmage.bloodbowl.positions import pack, unpack
from scrimmage.bloodbowl.rules import engine
from scrimmage.bloodbowl.state import BOARDS, NOBODY, ROW, Place, Position, Prompt
from scrimmage.errors import InputError

GAMES, DECISIONS = 48, 100
DESCRIBERS = choices.PlannerDescriber(), tactics.TacticianDescriber()
every_game = pytest.mark.parametrize(("size", "pathfinding"), [(size, on) for size in BOARDS for on in (False, True)])


def huddle(games, slot, rng):
    """Pack the players into a corner, and give one of them the ball."""
    g, (width, height, *_) = games[slot], BOARDS[games["size"][slot]]
    corner_x, corner_y = rng.choice([1, width - 2]), rng.choice([1, height - 2])
    ys, xs = np.mgrid[1 : height - 1, 1 : width - 1].reshape(2, -1)
    nearest = np.argsort(abs(xs - corner_x) + abs(ys - corner_y), kind="stable")
    fielded = np.flatnonzero(g["players"]["place"] == Place.PITCH)
    if len(fielded):
        squares = ((ys + 1) * ROW + xs)[nearest[: len(fielded)]]
        g["players"]["square"][fielded] = rng.permutation(squares)
        g["ball"], g["carried"], g["in_air"] = squares[0], True, False
        engine.refresh(games[slot : slot + 1])


def brawls(size, pathfinding):
    """The positions of games that are packed into a corner again and again, with blocks whenever they can be had."""
    table, rng = dealt(size, GAMES, size, raw_mask=True, pathfinding=pathfinding), np.random.default_rng(size)
    area = BOARDS[size].width * BOARDS[size].height
    for _ in range(DECISIONS):
        slots = np.flatnonzero(table.sides != NOBODY)
        for slot in slots[(table.games["prompt"][slots] == Prompt.TURN) & (rng.random(len(slots)) < 0.3)]:
            huddle(table.games, slot, rng)
        yield pack(table.games, slots)
        actions = mixed(table.games, slots, rng, 0.3)
        for i, slot in enumerate(slots):
            legal = table.games["legal"][slot, : table.games["legal_count"][slot]].astype(int)
            kinds = Action.PLACE_BALL + (legal - simple_count(size)) // area
            if len(blocks := legal[(kinds == Action.START_BLOCK) | (kinds == Action.BLOCK)]):
                actions[i] = blocks[rng.integers(len(blocks))]
        table.play(slots, actions)


def read_all(games, rng):
    """Returns what each kind of player would do."""
    slots, firsts = np.arange(len(games)), np.empty((2, len(games)), np.int64)
    assert all(np.isfinite(seen).all() for seen in (*observe(games), *features.encode(games)))
    for i in np.flatnonzero(games["prompt"] == Prompt.ACTION)[:1]:
        assert all(0 <= move.chance <= 1 + 1e-9 for move in moves(games[i : i + 1]))
    for describe, first in zip(DESCRIBERS, firsts, strict=True):
        seen, counts, facts, aims = describe(games)
        assert np.isfinite(seen).all()
        assert np.isfinite(facts).all()
        chosen = aims[counts.cumsum() - counts + rng.integers(counts)]
        plans.begin(games, slots, chosen, np.zeros(len(games), plans.Plan.dtype), np.empty(1, Paths.dtype), first)
    return [*firsts, *(bot(games, slots, 0, slots.astype(np.uint64)) for bot in SCRIPTED.values())]


@every_game
def test_every_player_acts_legally_in_a_brawl_in_a_corner(size, pathfinding):
    rng, crowd_corners = np.random.default_rng(0), 0
    for positions in brawls(size, pathfinding):
        games = unpack(positions)
        crowd_corners += (games["players"]["square"] == ROW).sum()
        for actions in read_all(games, rng):
            assert all(action in legal_of(game) for action, game in zip(actions, games, strict=True))
        assert (pack(games, np.arange(len(games))) == positions).all()
    assert crowd_corners


@every_game
def test_a_damaged_position_is_refused_or_read_within_bounds(size, pathfinding):
    rng, refused, read = np.random.default_rng(size), 0, 0
    used = Position.dtype.fields["players"][1] + 2 * len(BOARDS[size].roster) * Position.dtype["players"].base.itemsize
    for positions in brawls(size, pathfinding):
        for position in positions[rng.integers(len(positions), size=12)]:
            places = rng.integers(rng.choice([62, used]), size=rng.integers(1, 4))
            position[places] = rng.choice([*range(18), 31, 32, 33, 64, 127, 128, 254, 255], len(places))
            try:
                games = unpack(position[None])
            except InputError:
                refused += 1
            else:
                engine.play(games, ONLY, read_all(games, rng)[0])
                read += 1
    assert min(refused, read) > 100
