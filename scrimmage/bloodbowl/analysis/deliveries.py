"""The odds of the active player's pass, hand-off or foul, and the best square to make it from."""

from scrimmage.compiled.jit import rule

from ..actions import Action
from ..rules.odds import agility_target, armour_target, at_least, can_throw, catch_target, chance, pass_modifier
from ..rules.passing import INTERCEPTION_TARGET, can_intercept
from ..rules.pitch import distance, has_skill, holds, move, other, set_standing, team
from ..state import Game, Skill
from .paths import ROUNDING, Paths, can_end, goes_on, with_reroll


@rule
def catch_chance(g: Game, p: int, accurate: bool) -> float:
    return with_reroll(chance(catch_target(g, p, accurate)), has_skill(g, p, Skill.CATCH))


@rule
def interception_chance(g: Game, target: int) -> float:
    """If the opponent picks his best player for it."""
    best = 0.0
    for p in team(g, other(g.current)):
        if can_intercept(g, p, target):
            best = max(best, with_reroll(chance(INTERCEPTION_TARGET), has_skill(g, p, Skill.CATCH)))
    return best


@rule
def accuracy(g: Game, target: int) -> float:
    return with_reroll(chance(agility_target(pass_modifier(g, g.active, target))), has_skill(g, g.active, Skill.PASS))


@rule
def delivery_chance(g: Game, kind: int, target: int, least: float = 0.0) -> float:
    """That a foul breaks armour, or that the ball goes straight to its target and, if he is a team-mate, is caught.

    An answer of `least` or less may be too high.
    """
    if kind == Action.FOUL:
        return at_least(armour_target(g, g.active, g.at[target]))
    result = catch_chance(g, g.at[target], True) if holds(g, target, g.current, True) else 1.0
    if kind == Action.PASS:
        result *= accuracy(g, target)
        result *= 1 - interception_chance(g, target) if result > least else 1.0
    return result


@rule
def best_delivery(g: Game, kind: int, target: int, paths: Paths) -> tuple[float, int]:
    """The best chance of the walk and the delivery together, and its path: -1 if no path leads to one."""
    p, best, up = g.active, (-1.0, -1), g.players[g.active].up != 0
    set_standing(g, p, True)  # he will be, and his tackle zones hinder assists
    for path in range(paths.count):
        square, arrival = paths.square[path], paths.chance[path]
        if arrival <= best[0] or not can_end(paths, path, square if kind == Action.PASS else target):
            continue
        in_range = can_throw(g, square, target) if kind == Action.PASS else distance(square, target) == 1
        if in_range and goes_on(g, p, paths, path):
            move(g, p, square)
            odds = arrival * delivery_chance(g, kind, target, best[0] / arrival)
            move(g, p, paths.square[0])
            best = (odds, path) if odds > best[0] + ROUNDING else best
    set_standing(g, p, up)
    return max(0.0, best[0]), best[1]
