"""Each game's own dice, which a script can override."""

import numpy as np

from scrimmage.compiled.jit import rule

from ..state import MAX_DRAWS, Draw, Game

GOLDEN_GAMMA = np.uint64(0x9E3779B97F4A7C15)


@rule
def scramble(z: np.uint64) -> np.uint64:
    """The output function of SplitMix64 (Steele, Lea and Flood, 2014)."""
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


@rule
def combine(seed: np.uint64, number: np.uint64) -> np.uint64:
    """A seed for the `number`th thing that derives from `seed`."""
    return scramble(scramble(seed + GOLDEN_GAMMA) + number * GOLDEN_GAMMA)


@rule
def noise(g: Game, seed: np.uint64, number: np.uint64) -> np.uint64:
    """Random bits for a player's choice at this decision of game `number`. They tell nothing about the dice."""
    return combine(combine(~seed, number), np.uint64(g.decisions))


@rule
def below(bits: np.uint64, count: int) -> int:
    return int(np.int64(bits >> np.uint64(32)) * count >> 32)


@rule
def draw(g: Game, kind: int, sides: int, lowest: int) -> int:
    if g.draw_count < g.scripted:
        value = int(g.draws[g.draw_count].value)
    else:
        g.generator += GOLDEN_GAMMA
        value = lowest + below(scramble(g.generator), sides)
    if g.draw_count < MAX_DRAWS:
        entry = g.draws[g.draw_count]
        entry.kind, entry.sides, entry.value = kind, sides, value
        g.draw_count += 1
    return lowest + (value - lowest) % sides  # a wrong script must not take the rules out of range


@rule
def roll(g: Game, sides: int) -> int:
    return draw(g, Draw.DIE, sides, 1)


@rule
def roll_2d6(g: Game) -> tuple[int, bool]:
    """The total, and whether it is a double."""
    first = roll(g, 6)
    second = roll(g, 6)
    return first + second, first == second


@rule
def pick(g: Game, count: int) -> int:
    return draw(g, Draw.PICK, count, 0)
