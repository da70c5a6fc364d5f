"""The path that botbowl's compiled pathfinder takes to each square, ties and all.

The search runs in rounds, one for each chance of success, from the safest down. A round floods the pitch, shortest
path first, and sets aside each step that lowers the chance for the round of that chance. Which of two equal paths wins
follows from the order of `STEPS` and from how the heap treats equal lengths, so neither may change.
"""

from collections.abc import Callable, MutableSequence, Sequence
from itertools import accumulate
from typing import Annotated, cast

import numpy as np

from scrimmage.compiled.jit import I8, I32, Array, Record, inlined, on_stack, rule

from ..actions import Action, mirrored, square_at
from ..state import ARMOUR, MAX_ROUTES, NOBODY, NOWHERE, ROW, SQUARES, Declared, Game, Skill
from .flow import offer_at
from .movement import NO_STEPS, STEPS
from .odds import STAND_UP_COST, assists, block_dice_from, dodge_target, pick_up_target, shown_go_for_it_target
from .pitch import (
    GO_FOR_ITS,
    ball_lies_on,
    distance,
    exert_zones,
    has_ball,
    has_skill,
    on_pitch,
    other,
    steps_left,
)

LONGEST_ROUTE = 10
MAX_NODES = 8192  # in use at once; a Catcher amid twelve opponents needs up to 2,000
SLOW_STAND_UP_TARGET = 4  # that botbowl reckons with for a player who has under three squares left

_OFFSETS = [((step + 1) % ROW - 1, (step + 1) // ROW) for step in STEPS.tolist()]
# After each step, as bit sets: the steps that end one square from where it began, and those that end two away.
_SIDEWAYS, _ONWARD = (
    np.array(
        [sum((max(abs(dx + x), abs(dy + y)) == apart) << i for i, (x, y) in enumerate(_OFFSETS)) for dx, dy in _OFFSETS]
    )
    for apart in (1, 2)
)
_LOWEST_BIT = np.array([(bits & -bits).bit_length() - 1 for bits in range(256)], np.int8)


def _longer() -> Array:
    """Lengths go by their rank among all sums of steps, rounded as botbowl's are. This gives the rank after a step."""
    sizes = [1.41421 if dx and dy else 1.0 for dx, dy in _OFFSETS]
    grown = accumulate(range(LONGEST_ROUTE), lambda sums, _: {a + b for a in sums for b in set(sizes)}, initial={0.0})
    lengths = sorted(set().union(*grown))
    return np.searchsorted(lengths, np.add.outer(lengths, sizes)).astype(np.uint16)


_CHANCES = (7 - np.arange(8)) / 6  # by target number
_LONGER = _longer()
_TARGET, _UNREACHED, _BARRED = -2, -1, 127
_OPEN = 1 << 15
_unsigned = cast(Callable[[int], int], np.uint32)  # Numba checks a signed index for wrapping
U16 = Annotated[int, np.uint16]


class Node(Record):
    """A path. Its chance is the sum of the chances to get here with the skill's re-roll in hand and without."""

    in_hand: Annotated[float, np.float64]
    without: Annotated[float, np.float64]
    route: I32  # for a block, hand-off or foul, to the square from which it is made
    square: U16
    length: U16
    follower: U16  # among those set aside at the same chance, those of this round, or the spare ones
    left: I8  # steps, with going for it
    merit: I8  # a block's dice, or minus a foul's target


class Deferred(Record):
    """The paths that wait for the round of one chance."""

    first: U16
    last: U16


class Search(Record):
    """Nodes are known by their numbers, and 0 is none: a path without a chance."""

    chance: Annotated[float, np.float64]  # of this round
    ending: I32  # the kind of action that a path may end in, or MOVE
    node_count: I32  # ever used
    spare: U16  # the node to use next
    latest: U16  # of this round's
    heap_count: I32
    open_count: I32  # in the heap, of the paths that can go on
    deferred_count: I32
    reached_count: I32
    markers: Annotated[Array, (np.int8, (SQUARES,))]  # the opposing tackle zones
    to_beat: Annotated[Array, (np.int8, (SQUARES,))]  # the steps left that a path needs to exceed in this round
    needed: Annotated[Array, (np.int8, (SQUARES,))]  # the steps left that a path needs to go on from there
    leader: Annotated[Array, (np.uint16, (SQUARES,))]  # of this round
    best: Annotated[Array, (np.uint16, (SQUARES,))]  # of the earlier rounds
    reached: Annotated[Array, (np.uint16, (MAX_ROUTES,))]  # the squares with a best
    heap: Annotated[Array, (np.uint32, (MAX_NODES,))]  # length << 16 | _OPEN | node
    deferred: Annotated[MutableSequence[Deferred], (Deferred.dtype, (MAX_NODES,))]  # safest last
    deferred_chances: Annotated[Array, (np.float64, (MAX_NODES,))]
    nodes: Annotated[Sequence[Node], (Node.dtype, (MAX_NODES,))]


_SEARCH = Search.dtype


@rule
def _chance_of(node: Node) -> float:
    return node.without + node.in_hand


@rule
def _roll(node: Node, target: int, skilled: bool) -> None:
    """Rounds are told apart by the last bit of their chance, so the order of these operations matters."""
    once = _CHANCES[target & 7]
    node.without = node.without * once + (node.in_hand * (1.0 - once) * once if skilled else 0.0)
    node.in_hand *= once


@rule
def _is_better(a: Node, b: Node) -> bool:
    if _chance_of(a) != _chance_of(b):
        return _chance_of(a) > _chance_of(b)
    return a.merit > b.merit if a.merit != b.merit else _is_shorter(a, b)


@rule
def _is_shorter(a: Node, b: Node) -> bool:
    return (a.left << 16) - a.length > (b.left << 16) - b.length


@rule
def _is_outdone(s: Search, node: Node) -> bool:
    """Did an earlier round find a path that is both safer and shorter?"""
    best: Node = s.nodes[s.best[node.square]]
    return _is_shorter(best, node) & (best.merit >= node.merit) & (_chance_of(best) > _chance_of(node))


@inlined
def _sift_up(s: Search, hole: int, entry: int) -> None:
    while hole > 0 and s.heap[_unsigned((hole - 1) >> 1)] > entry | 0xFFFF:
        s.heap[_unsigned(hole)] = s.heap[_unsigned((hole - 1) >> 1)]
        hole = (hole - 1) >> 1
    s.heap[_unsigned(hole)] = entry


@inlined
def _take_shortest(s: Search) -> int:
    """As in the GNU C++ library: the hole sinks to a leaf, by the right on a tie, and the last entry rises from it."""
    shortest, count, hole = s.heap[0] & 0xFFFF, s.heap_count - 1, 0
    s.heap_count = count
    while 2 * hole + 2 < count:
        left, right = s.heap[_unsigned(2 * hole + 1)], s.heap[_unsigned(2 * hole + 2)]
        leftward = right > left | 0xFFFF
        s.heap[_unsigned(hole)], hole = left if leftward else right, 2 * hole + 2 - leftward
    if 2 * hole + 2 == count:
        s.heap[hole], hole = s.heap[count - 1], count - 1
    _sift_up(s, hole, s.heap[count])
    return int(shortest)


@rule
def _take_spare(s: Search) -> None:
    s.spare = s.nodes[s.spare].follower
    if not s.spare and s.node_count < MAX_NODES:
        s.spare, s.nodes[s.node_count].follower = s.node_count, 0
        s.node_count += 1


@rule
def _release(s: Search, number: int) -> None:
    s.nodes[_unsigned(number)].follower, s.spare = s.spare, number


@inlined
def _lead(s: Search, number: int) -> None:
    """Make a path this round's way to its square, and queue it to be extended."""
    node = s.nodes[_unsigned(number)]
    s.leader[node.square], node.follower, s.latest = number, s.latest, number
    s.to_beat[node.square] = node.left if s.to_beat[node.square] != _TARGET else _TARGET
    goes_on = node.left >= s.needed[node.square]
    s.heap_count, s.open_count = s.heap_count + 1, s.open_count + goes_on
    _sift_up(s, s.heap_count - 1, (node.length + 0) << 16 | goes_on * _OPEN | number)


@inlined
def _defer(s: Search, number: int) -> None:
    odds, place = _chance_of(s.nodes[_unsigned(number)]), 0
    for i in range(s.deferred_count):
        place += s.deferred_chances[i] <= odds
    if place and s.deferred_chances[place - 1] == odds:
        group = s.deferred[place - 1]
        s.nodes[group.last].follower = number
    else:
        for i in range(s.deferred_count, place, -1):
            s.deferred[i], s.deferred_chances[i] = s.deferred[i - 1], s.deferred_chances[i - 1]
        s.deferred_count += 1
        group = s.deferred[place]
        s.deferred_chances[place], group.first = odds, number
    group.last, s.nodes[number].follower = number, 0


@rule
def _finish(g: Game, s: Search, origin: Node, node: Node) -> bool:
    """Make the node a block, hand-off or foul from `origin`. False if this round has a better one.

    Quirk: a foul's assists are counted as a block's would be.
    """
    p, target = g.active, g.at[node.square]
    node.route = origin.route
    if s.ending == Action.BLOCK:
        node.merit = block_dice_from(g, p, origin.square, target, 0)
        if origin.left <= GO_FOR_ITS:
            _roll(node, shown_go_for_it_target(g), False)
    else:
        node.left, node.length = 0, origin.length
    if s.ending == Action.FOUL:
        net = assists(g, p, node.square, 0) - assists(g, target, origin.square, 0)
        node.merit = -min(12, max(2, ARMOUR[g.players[target].role] + 1 - net))
    return not (s.leader[node.square] and _is_better(s.nodes[s.leader[node.square]], node))


@inlined
def _extend(g: Game, s: Search, origin: Node, step: int) -> None:
    p, number = g.active, s.spare
    node, square = s.nodes[_unsigned(number)], _unsigned(origin.square + STEPS[step])
    node.in_hand, node.without, node.route = origin.in_hand, origin.without, origin.route << 3 | step
    node.square, node.length, node.left, node.merit = square, _LONGER[origin.length, step], origin.left - 1, 0
    if s.to_beat[square] != _TARGET:
        if origin.left <= GO_FOR_ITS:
            _roll(node, shown_go_for_it_target(g), False)
        if s.markers[origin.square]:
            _roll(node, dodge_target(g, p, square), has_skill(g, p, Skill.DODGE) and not g.has_dodge_rerolled)
        if ball_lies_on(g, square):
            _roll(node, pick_up_target(g, p, square), has_skill(g, p, Skill.SURE_HANDS))
    elif not _finish(g, s, origin, node):
        return
    if not _is_outdone(s, node):
        _take_spare(s)
        if _chance_of(node) < s.chance:
            _defer(s, number)
        else:
            _lead(s, number)


@inlined
def _expand(g: Game, s: Search, node: Node) -> None:
    """A step to a square that the one before also touches is tried only if both are in tackle zones."""
    steps = 0
    for step in range(len(STEPS)):
        steps |= (s.to_beat[_unsigned(node.square + STEPS[step])] < node.left - 1) << step
    sideways = 0
    if node.route != NO_STEPS:
        last = node.route & 7
        sideways = _SIDEWAYS[last] if s.markers[_unsigned(node.square - STEPS[last])] else 0
        steps &= _ONWARD[last] | sideways
    while steps and s.spare:
        step = _LOWEST_BIT[steps & 255] & 7
        steps &= steps - 1
        if not sideways >> step & 1 or s.markers[_unsigned(node.square + STEPS[step])]:
            _extend(g, s, node, step)


@inlined
def _flood(g: Game, s: Search) -> None:
    while s.open_count:
        entry = _take_shortest(s)
        if entry & _OPEN:
            s.open_count -= 1
            _expand(g, s, s.nodes[entry & _OPEN - 1])
    s.heap_count = 0


@inlined
def _close_round(s: Search) -> None:
    """Keep what it found. Its nodes come latest first, so each square's leader before the others."""
    while s.latest:
        number, node = s.latest, s.nodes[s.latest]
        square, best, s.latest = node.square, s.best[node.square], node.follower
        if not best:
            s.reached[s.reached_count] = square
            s.reached_count += 1
        if s.leader[square] == number and (not best or _is_better(node, s.nodes[best])):
            s.best[square] = number
        else:
            _release(s, number)
        s.leader[square], s.to_beat[square] = 0, min(s.to_beat[square], _UNREACHED)


@inlined
def _open_round(s: Search) -> None:
    s.deferred_count -= 1
    s.chance, number = s.deferred_chances[s.deferred_count], s.deferred[s.deferred_count].first
    while number:
        node = s.nodes[number]
        leader, follower = s.leader[node.square], node.follower
        if not _is_outdone(s, node) and (not leader or _is_better(node, s.nodes[leader])):
            _lead(s, number)
        else:
            _release(s, number)
        number = follower


@rule
def _ending(g: Game) -> int:
    """The kind of action that the active player may walk to and then make, or else MOVE."""
    if g.declared == Declared.BLITZ and not g.has_blocked:
        return Action.BLOCK.value
    if g.declared == Declared.HANDOFF and has_ball(g, g.active):
        return Action.HANDOFF.value
    return Action.FOUL.value if g.declared == Declared.FOUL else Action.MOVE.value


@rule
def _clear(g: Game, s: Search) -> None:
    """Quirk: he counts as a team-mate to hand off to, which sways ties."""
    s.deferred_count = s.reached_count = s.latest = 0
    zones = g.zones[other(g.side)]
    for square in range(SQUARES):
        s.markers[square], s.to_beat[square], s.leader[square], s.best[square] = zones[square], _BARRED, 0, 0
    for y in range(1, g.height - 1):
        s.to_beat[square_at(1, y) : square_at(g.width - 1, y)] = _UNREACHED
    side = g.side if s.ending == Action.HANDOFF else NOBODY if s.ending == Action.MOVE else other(g.side)
    for player in g.players[: 2 * g.roster]:
        wanted = player.side == side and (player.up == 0) == (s.ending == Action.FOUL) and player.square != NOWHERE
        s.to_beat[player.square], s.needed[player.square] = _TARGET if wanted else _BARRED, _BARRED


@rule
def _mark_ends(g: Game, s: Search) -> None:
    """A path ends in a touchdown or at the ball. Quirk: a player under a ball in the air counts as its carrier."""
    s.needed[:] = 0 if s.ending == Action.HANDOFF or s.ending == Action.FOUL else 1
    if g.ball == g.players[g.active].square:
        for y in range(1, g.height - 1):
            s.needed[square_at(mirrored(g, g.side, 1), y)] = _BARRED
    elif not g.in_air:
        s.needed[g.ball] = _BARRED


@rule
def _set_out(g: Game, s: Search) -> None:
    """Queue the path that goes nowhere, and stands up if need be."""
    player, start = g.players[g.active], s.nodes[1]
    start.in_hand, start.without, start.route = 1.0, 0.0, NO_STEPS
    start.square, start.length, start.merit = player.square, 0, 0
    start.left = 0 if player.used or player.stunned else max(0, steps_left(g, g.active) + GO_FOR_ITS)
    if not player.up and start.left >= GO_FOR_ITS + STAND_UP_COST:
        start.left -= STAND_UP_COST
    elif not player.up:
        start.left = min(start.left, GO_FOR_ITS)
        _roll(start, SLOW_STAND_UP_TARGET, False)
    s.chance, s.heap[0], s.heap_count, s.open_count = 1.0, _OPEN | 1, 1, start.left >= s.needed[start.square]
    s.open_count *= on_pitch(g, player.square)  # a touchdown can leave a player in the crowd
    s.nodes[0].in_hand = s.nodes[0].without = s.nodes[0].left = s.nodes[0].length = s.nodes[0].merit = 0
    s.spare, s.nodes[2].follower, s.node_count = 2, 0, 3


@rule
def _offer_routes(g: Game, s: Search, kind: int) -> None:
    """A prone player stands up to walk, but not to foul or hand off from where he lies, which is botbowl's cheat."""
    player = g.players[g.active]
    cheats = kind != Action.MOVE and kind != Action.BLOCK and not player.up
    for square in s.reached[: s.reached_count]:
        there, node = g.at[square], s.nodes[s.best[square]]
        if (there == NOBODY) != (kind == Action.MOVE) or there == g.active:
            continue
        if not cheats or g.raw_mask or distance(player.square, square) > 1:
            offer_at(g, kind, square)
            g.routes[square].steps, g.routes[square].chance = node.route, _chance_of(node)
            if kind == Action.BLOCK:
                g.route_dice[there] = node.merit


@rule
def offer_paths(g: Game) -> None:
    """List every move, block, hand-off and foul that the active player has a path to, and keep the paths."""
    s: Search = on_stack(_SEARCH)
    s.ending = _ending(g)
    _mark_ends(g, s)
    _set_out(g, s)
    _clear(g, s)
    exert_zones(g, g.active, -1)  # he hinders no assist from the square that he leaves
    while True:
        _flood(g, s)
        _close_round(s)
        if not s.deferred_count:
            break
        _open_round(s)
    exert_zones(g, g.active, 1)
    _offer_routes(g, s, Action.MOVE)
    if s.ending != Action.MOVE:
        _offer_routes(g, s, s.ending)
