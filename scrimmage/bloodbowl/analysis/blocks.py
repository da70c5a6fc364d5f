"""The odds of a block, and every block that a player can walk to."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np

from scrimmage.compiled.jit import I8, I16, Flag, Record, rule

from ..actions import Action
from ..rules.blocking import FACES, face_effect, squares_behind
from ..rules.odds import GO_FOR_IT_TARGET, block_dice, chance
from ..rules.pitch import DIRECTIONS, GO_FOR_ITS, distance, holds, is_free, markers, move, on_pitch, other
from ..state import MAX_PLAYERS, NOBODY, Game, Prompt
from .paths import MOST_STEPS, Chance, Paths, can_end, goes_on

MAX_BLOCKS = MAX_PLAYERS // 2 * len(DIRECTIONS) * (MOST_STEPS + 1)  # a square has at most one path of each length


class Block(Record):
    arrival: Chance  # that he gets to roll the dice
    floors: Chance  # this and the next: once he does
    falls: Chance
    path: I16
    target: I16  # the defender's square
    dice: I8
    surfs: Flag


class Blocks(Record):
    count: I16
    found: Annotated[Sequence[Block], (Block.dtype, (MAX_BLOCKS,))]


@rule
def surfs(g: Game, attacker: int, defender: int) -> bool:
    """Would a push send the defender into the crowd?"""
    origin, square, crowd = g.players[attacker].square, g.players[defender].square, False
    for behind in squares_behind(origin, square):
        if is_free(g, behind):
            return False
        crowd |= not on_pitch(g, behind)
    return crowd and distance(origin, square) == 1


@rule
def who_falls(g: Game, attacker: int, defender: int, face: int, surfing: bool) -> tuple[bool, bool]:
    """Whether the attacker does, and whether the defender does. The crowd floors whoever is pushed into it."""
    attacker_falls, falls, pushed = face_effect(g, attacker, defender, face)
    return attacker_falls, falls or (pushed and surfing)


@rule
def best_face(g: Game) -> tuple[bool, bool, bool]:
    """By the rolled face that its chooser likes best: whether the defender falls, the attacker does, and it pushes."""
    best, liking = (False, False, False), -np.inf
    if g.blocking and g.target != NOBODY and g.active != NOBODY and g.prompt >= Prompt.BLOCK_REROLL:
        surfing = not g.pushing and surfs(g, g.active, g.target)
        for face in g.faces[: abs(g.block_dice)]:
            attacker, defender = who_falls(g, g.active, g.target, face, surfing)
            pushes = face >= Action.SELECT_PUSH
            worth = np.sign(g.block_dice) * (2 * defender - 4 * attacker + pushes)
            if worth > liking and (pushes or not g.pushing):
                best, liking = (defender, attacker, pushes), worth
    return best


@rule
def odds_with(g: Game, attacker: int, defender: int, dice: int, surfing: bool) -> tuple[float, float]:
    """The chances that only the defender falls and that the attacker does, if each picks his best."""
    good = bad = 0
    for face in FACES:
        attacker_falls, falls = who_falls(g, attacker, defender, face, surfing)
        good, bad = good + (falls and not attacker_falls), bad + attacker_falls
    if dice > 0:
        return 1 - (1 - good / 6) ** dice, (bad / 6) ** dice
    return (good / 6) ** -dice, 1 - (1 - bad / 6) ** -dice


@rule
def block_odds(g: Game, attacker: int, defender: int) -> tuple[int, float, float]:
    """The dice, and the odds with them."""
    dice = block_dice(g, attacker, defender)
    floors, falls = odds_with(g, attacker, defender, dice, surfs(g, attacker, defender))
    return dice, floors, falls


@rule
def blitz_chance(g: Game, p: int, paths: Paths, path: int) -> float:
    """Of walking a path and then having the step that a block costs."""
    left = paths.steps_left[path]
    sprints = left < 1 or g.players[p].stunned
    return float(0.0 if left <= -GO_FOR_ITS else paths.chance[path] * (chance(GO_FOR_IT_TARGET) if sprints else 1.0))


@rule
def find_blocks(g: Game, p: int, paths: Paths, blitzing: bool, blocks: Blocks) -> None:
    """In a blitz, from the end of each of the player's paths, shortest first; otherwise from where he stands."""
    blocks.count, origin = 0, g.players[p].square
    for path in range(paths.count if blitzing else 1):
        square = paths.square[path]
        if not markers(g, p, square) or not goes_on(g, p, paths, path):
            continue
        arrival = blitz_chance(g, p, paths, path) if blitzing else 1.0
        if not arrival:
            continue
        move(g, p, square)
        for direction in DIRECTIONS:
            target = square + direction
            if holds(g, target, other(g.players[p].side), True) and can_end(paths, path, target):
                block, defender = blocks.found[blocks.count], g.at[target]
                block.arrival, block.path, block.target = arrival, path, target
                block.dice, block.floors, block.falls = block_odds(g, p, defender)
                block.surfs = surfs(g, p, defender)
                blocks.count += 1
        move(g, p, origin)
