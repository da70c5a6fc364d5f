"""The tactician's facts about a choice: who does it, where he ends, and what that changes."""

from typing import Annotated, NamedTuple

import numpy as np

from scrimmage.bloodbowl.actions import y_of
from scrimmage.bloodbowl.analysis.blocks import Blocks
from scrimmage.bloodbowl.analysis.dangers import NEAR, Danger, Scene, danger_to, floored, manned
from scrimmage.bloodbowl.analysis.paths import Paths
from scrimmage.bloodbowl.analysis.reach import around, only
from scrimmage.bloodbowl.analysis.scrums import Scrum, weigh
from scrimmage.bloodbowl.rules.pitch import DIRECTIONS, carrier, distance, has_ball, holds, other, to_end_zone
from scrimmage.bloodbowl.state import NOBODY, NOWHERE, Declared, Game, Role
from scrimmage.compiled.bitboards import count
from scrimmage.compiled.jit import Array, Record, inlined, rule

from .features import Fact, scaled
from .offers import NO_DEED, NO_PATH, offer
from .outlook import in_time, turns_left, wide
from .standing import RUN, Chances, danger_in, holding_side, is_corner, on_sideline


class Tactic(Record):
    deed: Annotated[Array, (np.float32, (len(Declared) - 1,))]
    declares: Fact  # it only names the player, and the facts of squares are of the one that he leaves
    ends_turn: Fact
    accepts: Fact  # a re-roll, a bribe or the kick; or it is a formation of the side's own kind
    variant: Fact  # the second of two such formations, or a push into a player
    role: Annotated[Array, (np.float32, (len(Role) - 1,))]
    prone: Fact
    carries: Fact
    marked: Fact
    # The odds. Of a declaration, the best that it leads to.
    risk: Fact
    risky: Fact
    spare_steps: Fact
    floors: Fact
    falls: Fact
    dice: Fact
    surfs: Fact
    sacks: Fact
    scores: Fact
    fetches: Fact
    completes: Fact  # a pass, hand-off or foul
    target_quick: Fact
    target_threat: Fact  # his chance to get to the ball or to score
    target_unused: Fact
    # The square.
    stays: Fact
    own_zones: Fact
    opposing_zones: Fact
    company: Fact
    opponents_near: Fact
    marks_prone: Fact
    marks_threat: Fact
    marks_guard: Fact
    assists: Fact
    assists_sack: Fact
    sideline: Fact
    wide: Fact
    progress: Fact
    ground: Fact
    ball_ground: Fact
    in_time: Fact
    next_turn: Fact
    to_ball: Fact
    closes: Fact
    beside_ball: Fact
    corner: Fact
    two_from_ball: Fact
    just_ahead: Fact
    far_ahead: Fact
    wide_of_ball: Fact
    # What it changes.
    own_blocks: Fact
    opposing_blocks: Fact
    danger: Annotated[Array, (np.float32, (4,))]
    breach: Annotated[Array, (np.float32, (2,))]  # the danger from their carrier, were the keystone floored
    opens: Fact  # the chance to floor the target, times what he is as a keystone
    hunters: Fact  # opponents who could hit the carrier there


TACTIC_FACTS = Tactic.dtype.itemsize // 4


class Scratch(Record):
    paths: Annotated[Paths, Paths.dtype]
    blocks: Annotated[Blocks, Blocks.dtype]
    scrum: Annotated[Scrum, Scrum.dtype]
    chances: Annotated[Chances, Chances.dtype]


class Work(NamedTuple):
    """One decision's `Offers`, and how things stand before any of them."""

    tactics: Array
    facts: Array  # the same bytes
    aims: Array
    offered: Array
    least: float
    scratch: Scratch
    danger: Danger
    own_blocks: float
    opposing_blocks: float


@inlined
def propose(work: Work, action: int, path: int = NO_PATH, deed: int = NO_DEED) -> Tactic:
    tactic: Tactic = work.tactics[offer(work, action, path, deed)]
    return tactic


@rule
def describe_doer(g: Game, t: Tactic, p: int) -> None:
    player = g.players[p]
    if player.role != Role.LINEMAN:
        t.role[player.role] = 1
    t.prone, t.carries, t.marked = not player.up, has_ball(g, p), g.zones[other(player.side), player.square] / 2


@rule
def describe_target(g: Game, t: Tactic, p: int, chances: Chances) -> None:
    t.target_quick = (g.players[p].role == Role.CATCHER) + (g.players[p].role == Role.BLITZER) / 2
    t.target_threat, t.target_unused = chances.to_ball[p] + chances.to_score[p], not g.players[p].used


@rule
def _describe_contact(g: Game, t: Tactic, square: int, chances: Chances) -> None:
    for direction in DIRECTIONS:
        if holds(g, square + direction, other(g.side), True):
            p, lone = g.at[square + direction], g.zones[other(g.side), square] == 1
            t.marks_threat += chances.to_ball[p] + chances.to_score[p]
            t.marks_guard += 0 < distance(square + direction, g.ball) <= 2
            t.assists, t.assists_sack = lone and not g.spent[Declared.BLITZ.value], lone and p == carrier(g)


@rule
def describe_spot(g: Game, t: Tactic, p: int, square: int, scene: Scene, chances: Chances) -> None:
    """Of a player's being on a square. He is not in the scene."""
    origin, near, left = g.players[p].square, around(square, 2), to_end_zone(g, g.side, square)
    t.own_zones, t.opposing_zones = count(scene.own & around(square, 1)) / 2, g.zones[other(g.side), square] / 2
    t.company, t.opponents_near = count(scene.own & near) / 3, count(scene.opposing.standing & near) / 3
    t.marks_prone = count(scene.opposing.prone & around(square, 1))
    if t.opposing_zones:
        _describe_contact(g, t, square, chances)
    t.stays, t.sideline, t.wide = square == origin, on_sideline(g, square), wide(g, square)
    t.progress, t.ground = 1 - left / (g.width - 3), (to_end_zone(g, g.side, origin) - left) / 4
    turns = turns_left(g, g.side)
    t.in_time, t.next_turn = in_time(g, p, square, turns), in_time(g, p, square, min(1, turns))
    if has_ball(g, p):
        t.ball_ground = t.ground
    elif g.ball != NOWHERE:
        squares, ahead = distance(square, g.ball), to_end_zone(g, g.side, g.ball) - left
        t.to_ball, t.closes = scaled(squares), (distance(origin, g.ball) - squares) / 4
        t.beside_ball, t.corner, t.two_from_ball = squares == 1, is_corner(square, g.ball), squares == 2
        t.just_ahead, t.far_ahead = max(-2, min(2, ahead)) / 2, max(-12, min(12, ahead)) / 6
        t.wide_of_ball = abs(y_of(square) - y_of(g.ball)) / 4


@inlined
def note_danger(t: Tactic, danger: Danger, work: Work) -> None:
    for place in range(4):
        t.danger[place] = 2 * (danger[place] - work.danger[place])


@inlined
def note_blocks(t: Tactic, blocks: tuple[float, float], work: Work) -> None:
    t.own_blocks, t.opposing_blocks = 2 * (blocks[0] - work.own_blocks), 2 * (blocks[1] - work.opposing_blocks)


@rule
def may_matter(g: Game, square: int, danger: Danger) -> bool:
    """To the danger, were a player to stand on a square. The others are not worth a search."""
    squares = distance(square, g.ball)
    if holding_side(g) == other(g.side):
        before = to_end_zone(g, g.side, square) - to_end_zone(g, g.side, g.ball)
        return squares == 1 or (before >= 0 and squares <= (2 * RUN if danger[0] else RUN))
    return bool(danger[3] and (squares <= NEAR or g.zones[other(g.side), square]))


@rule
def describe_effects(g: Game, t: Tactic, p: int, square: int, down: int, scene: Scene, work: Work) -> None:
    """Of a player's ending on a square, with an opponent knocked down or NOBODY. He is not in the scene."""
    note_blocks(t, weigh(g, work.scratch.scrum, p, square, down), work)
    after = manned(scene, square)
    after = after if down == NOBODY else floored(after, g.players[down].square)
    if has_ball(g, p) or (square == g.ball and not g.in_air):
        note_danger(t, danger_to(after, square, True), work)
    elif down != NOBODY and down == carrier(g):
        note_danger(t, danger_to(Scene(after.free | only(g.ball), after.own, after.opposing), g.ball, False), work)
    else:
        note_danger(t, danger_in(g, after, g.side), work)
