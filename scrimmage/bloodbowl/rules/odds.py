"""What each roll needs. The rules, the observations and the bots all read it here."""

import numpy as np

from scrimmage.compiled.jit import rule

from ..actions import Action, x_of, y_of
from ..state import ARMOUR, STRENGTH, Declared, Game, Turn, Weather
from .pitch import DIRECTIONS, ball_lies_on, distance, holds, is_marked, markers, steps_left

AGILITY_TARGET = 4
GO_FOR_IT_TARGET = 2
STAND_UP_COST = 3

QUICK, SHORT, LONG, BOMB, OUT_OF_RANGE = range(5)
# The largest |dx| of each range, for |dy| = 0, 1, 2, ...
_REACH = [
    [3, 3, 2, 1],
    [6, 6, 6, 6, 5, 4, 3],
    [10, 10, 10, 9, 9, 8, 8, 7, 6, 4, 2],
    [13, 13, 12, 12, 12, 11, 11, 10, 10, 9, 8, 6, 4, 1],
]
_RANGES = np.array(
    [[sum(dy >= len(reach) or dx > reach[dy] for reach in _REACH) for dx in range(28)] for dy in range(17)], np.int8
)
# The chance of reaching each total on 2D6.
_AT_LEAST = np.array([sum(a + b >= total for a in range(1, 7) for b in range(1, 7)) / 36 for total in range(14)])


@rule
def agility_target(modifier: int) -> int:
    """A natural 1 always fails and a natural 6 always succeeds."""
    return min(6, max(2, AGILITY_TARGET - modifier))


@rule
def chance(target: int) -> float:
    return (7 - target) / 6


@rule
def at_least(total: int) -> float:
    """On 2D6."""
    return float(_AT_LEAST[min(13, max(0, total))])


@rule
def rain(g: Game) -> int:
    return 1 if g.weather == Weather.POURING_RAIN else 0


@rule
def shown_go_for_it_target(g: Game) -> int:
    """Quirk: botbowl shows 3+ in a blizzard, and rolls 2+."""
    return GO_FOR_IT_TARGET + (g.weather == Weather.BLIZZARD)


@rule
def dodge_target(g: Game, p: int, square: int) -> int:
    return agility_target(1 - markers(g, p, square))


@rule
def pick_up_target(g: Game, p: int, square: int) -> int:
    return agility_target(1 - markers(g, p, square) - rain(g))


@rule
def catch_target(g: Game, p: int, accurate: bool) -> int:
    return agility_target(accurate - markers(g, p, g.players[p].square) - rain(g))


@rule
def pass_range(origin: int, target: int) -> int:
    return int(_RANGES[abs(y_of(origin) - y_of(target)), abs(x_of(origin) - x_of(target))])


@rule
def can_throw(g: Game, origin: int, target: int) -> bool:
    return target != origin and pass_range(origin, target) <= (SHORT if g.weather == Weather.BLIZZARD else BOMB)


@rule
def pass_modifier(g: Game, p: int, target: int) -> int:
    origin = g.players[p].square
    return SHORT - pass_range(origin, target) - markers(g, p, origin) - (g.weather == Weather.VERY_SUNNY)


@rule
def is_fumble(die: int, modifier: int) -> bool:
    """Of a throw that is not accurate."""
    return die == 1 or die + modifier <= 1


@rule
def assists(g: Game, p: int, enemy_square: int, other_markers: int) -> int:
    """Standing team-mates of `p` who are next to the enemy's square and in at most so many tackle zones."""
    count = 0
    for direction in DIRECTIONS:
        square = enemy_square + direction
        if holds(g, square, g.players[p].side, True) and g.at[square] != p:
            count += markers(g, p, square) <= other_markers
    return count


@rule
def dice_of(attack: int, defence: int) -> int:
    """Of a block between two strengths; negative when the defender chooses."""
    if attack == defence:
        return 1
    dice = 3 if max(attack, defence) > 2 * min(attack, defence) else 2
    return dice if attack > defence else -dice


@rule
def block_dice_from(g: Game, attacker: int, square: int, defender: int, own_zone: int) -> int:
    """`own_zone` is 1 if the game's tackle zones count the attacker on that square, and 0 if they leave him out."""
    target = g.players[defender]
    attack = STRENGTH[g.players[attacker].role] + assists(g, attacker, target.square, target.up)
    return dice_of(attack, STRENGTH[target.role] + assists(g, defender, square, own_zone))


@rule
def block_dice(g: Game, attacker: int, defender: int) -> int:
    """How many dice a block gets; negative when the defender chooses."""
    return block_dice_from(g, attacker, g.players[attacker].square, defender, g.players[attacker].up)


@rule
def foul_assists(g: Game, fouler: int, victim: int) -> int:
    """Net assists. Quirk: one tackle zone does not stop an assist, though the victim exerts none."""
    return assists(g, fouler, g.players[victim].square, 1) - assists(g, victim, g.players[fouler].square, 1)


@rule
def armour_target(g: Game, fouler: int, victim: int) -> int:
    return int(ARMOUR[g.players[victim].role] + 1 - foul_assists(g, fouler, victim))


@rule
def blitz_cost(g: Game, p: int) -> int:
    return 1 if g.players[p].up else 1 + STAND_UP_COST


@rule
def move_chance(g: Game, p: int, square: int) -> float:
    result = 1.0
    if g.turn == Turn.QUICK_SNAP:
        return result
    if steps_left(g, p) < 1:
        result *= chance(shown_go_for_it_target(g))
    if is_marked(g, p):
        result *= chance(dodge_target(g, p, square))
    if ball_lies_on(g, square):
        result *= chance(pick_up_target(g, p, square))
    return result


@rule
def action_chance(g: Game, kind: int, square: int) -> float:
    """The chance that the active player's action succeeds without re-rolls; 0 for kinds that involve no roll."""
    p = g.active
    if kind == Action.MOVE:
        return move_chance(g, p, square)
    if kind == Action.BLOCK:
        sprinting = g.declared == Declared.BLITZ and steps_left(g, p) < blitz_cost(g, p)
        return chance(GO_FOR_IT_TARGET) if sprinting else 1.0
    if kind == Action.HANDOFF:
        return chance(catch_target(g, g.at[square], True))
    if kind == Action.PASS:
        throw = chance(agility_target(pass_modifier(g, p, square)))
        return throw * chance(catch_target(g, g.at[square], True)) if holds(g, square, g.side, True) else throw
    if kind == Action.FOUL:
        return at_least(min(12, armour_target(g, p, g.at[square])))  # quirk: botbowl shows a 12 as enough
    return 0.0


@rule
def is_routed(g: Game, kind: int) -> bool:
    """Does this kind of action come with a path, in `routes`?"""
    walks = g.pathfinding != 0 and g.turn != Turn.QUICK_SNAP and g.declared != Declared.BLOCK
    return walks and Action.MOVE <= kind <= Action.HANDOFF and kind != Action.PASS


@rule
def follows_route(g: Game, kind: int, square: int) -> bool:
    """Quirk: a neighbour is blocked, fouled or handed to on the spot, even if the path that was shown goes round."""
    return is_routed(g, kind) and (kind == Action.MOVE or distance(g.players[g.active].square, square) > 1)


@rule
def shown_chance(g: Game, kind: int, square: int) -> float:
    """As botbowl shows it for a legal action. For one with a path, that is the chance of the walk alone."""
    return float(g.routes[square].chance) if is_routed(g, kind) else action_chance(g, kind, square)


@rule
def shown_dice(g: Game, square: int) -> int:
    """As botbowl shows them for a legal block."""
    return int(g.route_dice[g.at[square]]) if is_routed(g, Action.BLOCK) else block_dice(g, g.active, g.at[square])
