"""What the tactician sees of a position: the clock, what each side can do to the other, and every player."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np

from scrimmage.bloodbowl.actions import x_of, y_of
from scrimmage.bloodbowl.analysis.blocks import best_face
from scrimmage.bloodbowl.analysis.dangers import Danger, Scene, danger_from, danger_to, vacated
from scrimmage.bloodbowl.analysis.paths import with_reroll
from scrimmage.bloodbowl.analysis.reach import (
    Reach,
    Zones,
    around,
    chance_to,
    end_zone,
    only,
    reach_from,
    squad_of,
    steps_of,
    zones_of,
)
from scrimmage.bloodbowl.analysis.scrums import Scrum, find_contacts, weigh
from scrimmage.bloodbowl.analysis.threats import can_move
from scrimmage.bloodbowl.rules.odds import chance, pick_up_target
from scrimmage.bloodbowl.rules.pitch import (
    GO_FOR_ITS,
    carrier,
    distance,
    has_skill,
    holds,
    markers,
    on_pitch,
    other,
    team,
    to_end_zone,
)
from scrimmage.bloodbowl.state import (
    BOARDS,
    MAX_PLAYERS,
    NOBODY,
    NOWHERE,
    Declared,
    Game,
    Place,
    Prompt,
    Role,
    Skill,
    Task,
)
from scrimmage.compiled.bitboards import Bitboard, count
from scrimmage.compiled.jit import Array, Record, rule

from .features import Fact, describe_situation, nearest_player, scaled
from .outlook import Clock, describe_clock, in_time, turns_left, wide

FIELDED = max(BOARDS)
RUN = 6  # squares before an opposing carrier, within which a player may get in his way


class Piece(Record):
    """A player on the pitch, as his own side sees him. A side's come first among its places, and the rest are zeros."""

    present: Fact
    role: Annotated[Array, (np.float32, (len(Role) - 1,))]
    own: Fact
    prone: Fact
    stunned: Fact
    used: Fact
    involved: Fact  # he is active, or the target
    carries: Fact
    attacks: Fact  # this and the next: by who holds the ball
    defends: Fact
    markers: Fact
    company: Fact
    to_ball: Fact
    beside_ball: Fact
    corner: Fact
    ahead_of_ball: Fact
    wide_of_ball: Fact
    to_end_zone: Fact
    sideline: Fact
    wide: Fact
    reaches_ball: Fact
    reaches_end_zone: Fact
    gives: Fact
    takes: Fact
    keystone: Fact


class Prospects(Record):
    """Of one side."""

    against_ball: Annotated[Array, (np.float32, (4,))]  # its `danger_to` the ball
    with_ball: Annotated[Array, (np.float32, (4,))]  # the `danger_from` its carrier
    breach: Fact  # the most that it gains by flooring one player
    breached: Fact  # the first of its dangers then
    in_time: Fact
    best_to_ball: Fact  # this and the next three: of those who have still to act
    all_to_ball: Fact
    best_receiver: Fact
    blocks: Fact
    sack: Fact
    carrier_dodges: Fact
    carrier_blocks: Fact
    last_turn: Fact
    leads: Fact
    missing: Fact
    knocked_out: Fact
    lost: Fact


class Standing(Clock):
    margin: Fact
    kicks_second_half: Fact
    ball_to_own_end_zone: Fact
    ball_wide: Fact
    ball_on_sideline: Fact
    deliveries_spent: Fact
    rolling_to_pick_up: Fact
    rolling_to_catch: Fact
    defender_falls: Fact  # this and the next two: by the dice that have been rolled
    attacker_falls: Fact
    carrier_falls: Fact
    sides: Annotated[Sequence[Prospects], (Prospects.dtype, (2,))]  # own, then opposing
    pieces: Annotated[Sequence[Piece], (Piece.dtype, (2 * FIELDED,))]  # likewise


class Chances(Record):
    """By player, in his next action."""

    to_ball: Annotated[Array, (np.float32, (MAX_PLAYERS,))]  # to pick it up, or to hit or join its carrier
    to_score: Annotated[Array, (np.float32, (MAX_PLAYERS,))]  # to be in the end zone
    keystone: Annotated[Array, (np.float32, (MAX_PLAYERS,))]  # how much the danger to his side grows if he is floored


PIECE_FACTS = Piece.dtype.itemsize // 4
STANDING_FACTS = Standing.dtype.itemsize // 4 - 2 * FIELDED * PIECE_FACTS  # that come before the pieces


@rule
def holding_side(g: Game) -> int:
    return NOBODY if carrier(g) == NOBODY else int(g.players[carrier(g)].side)


@rule
def on_sideline(g: Game, square: int) -> bool:
    return y_of(square) == 1 or y_of(square) == g.height - 2


@rule
def is_corner(square: int, ball: int) -> bool:
    return abs(x_of(square) - x_of(ball)) == 1 and abs(y_of(square) - y_of(ball)) == 1


@rule
def danger_in(g: Game, scene: Scene, side: int) -> Danger:
    """To the side whose scene it is."""
    holder = holding_side(g)
    if not on_pitch(g, g.ball):
        return 0.0, 0.0, 0.0, 0.0
    if holder == other(side):
        return danger_from(g, scene, holder, g.ball, steps_of(g, carrier(g)))
    return danger_to(scene, g.ball, holder == side)


@rule
def pick_up_chance(g: Game, p: int, reach: Reach) -> float:
    if carrier(g) != NOBODY or not on_pitch(g, g.ball):
        return 0.0
    held = with_reroll(chance(pick_up_target(g, p, g.ball)), has_skill(g, p, Skill.SURE_HANDS))
    return chance_to(reach.walks, only(g.ball)) * held


@rule
def _find_chances(g: Game, p: int, free: Bitboard, zones: Zones, chances: Chances) -> None:
    side, square, steps = g.players[p].side, g.players[p].square, steps_of(g, p)
    chances.to_ball[p] = chances.to_score[p] = 0
    near = min(to_end_zone(g, side, square), distance(square, g.ball)) <= steps + GO_FOR_ITS
    if near and can_move(g, p) and on_pitch(g, square):
        reach, holder = reach_from(square, steps, free, zones), holding_side(g)
        chances.to_score[p] = chance_to(reach.walks, end_zone(g, side))
        if holder == NOBODY:
            chances.to_ball[p] = pick_up_chance(g, p, reach)
        elif p != carrier(g):
            chances.to_ball[p] = chance_to(reach.walks if holder == side else reach.blitzes, around(g.ball))


@rule
def _find_keystones(g: Game, side: int, scene: Scene, danger: Danger, chances: Chances, theirs: Prospects) -> None:
    defends = holding_side(g) == other(side)
    for p in team(g, side):
        square, chances.keystone[p] = g.players[p].square, 0
        before = to_end_zone(g, side, square) - to_end_zone(g, side, g.ball)
        near = distance(square, g.ball) <= (RUN + 2 if defends and before >= 0 else 2)
        if near and holds(g, square, side, True) and p != carrier(g) and (defends or markers(g, p, square)):
            after = danger_in(g, vacated(scene, square), side)
            chances.keystone[p] = after[0] + after[1] + after[2] - danger[0] - danger[1] - danger[2]
            theirs.breach, theirs.breached = max(theirs.breach, chances.keystone[p]), max(theirs.breached, after[0])


@rule
def _describe_piece(g: Game, f: Piece, p: int, mates: Bitboard, scrum: Scrum, chances: Chances) -> None:
    player, square, side, holder = g.players[p], g.players[p].square, g.players[p].side, holding_side(g)
    if player.role != Role.LINEMAN:
        f.role[player.role] = 1
    f.present, f.own, f.prone, f.stunned, f.used = 1, side == g.side, not player.up, player.stunned, player.used
    f.involved, f.carries = g.declared != Declared.NONE and (p == g.active or p == g.target), p == carrier(g)
    f.attacks, f.defends = holder == side, holder == other(side)
    f.markers, f.company = markers(g, p, square) / 2, count(mates & around(square, 2) & ~only(square)) / 3
    f.to_end_zone, f.sideline, f.wide = to_end_zone(g, side, square) / 12, on_sideline(g, square), wide(g, square)
    f.reaches_ball, f.reaches_end_zone = chances.to_ball[p], chances.to_score[p]
    f.gives, f.takes, f.keystone = 2 * scrum.gives[p], 2 * scrum.takes[p], chances.keystone[p]
    if g.ball != NOWHERE:
        f.to_ball, f.beside_ball = scaled(distance(square, g.ball)), distance(square, g.ball) == 1
        f.ahead_of_ball = max(-8, min(8, to_end_zone(g, side, g.ball) - to_end_zone(g, side, square))) / 4
        f.corner, f.wide_of_ball = is_corner(square, g.ball), scaled(abs(y_of(square) - y_of(g.ball)))


@rule
def _describe_players(g: Game, s: Standing, side: int, feared: Scene, scrum: Scrum, chances: Chances) -> None:
    """`feared` is the scene of the other side."""
    place = first = (side != g.side) * FIELDED
    own, zones, share = s.sides[int(side != g.side)], zones_of(feared.own), 1 / np.sqrt(g.size)
    for p in team(g, side):
        player = g.players[p]
        _find_chances(g, p, feared.free, zones, chances)
        own.knocked_out += share * (player.place == Place.KO)
        own.lost += share * (player.place > Place.KO)
        if player.place == Place.PITCH and place < first + FIELDED:
            _describe_piece(g, s.pieces[place], p, feared.opposing.standing, scrum, chances)
            place += 1
        if not player.used and p != carrier(g):
            own.best_to_ball = max(own.best_to_ball, chances.to_ball[p])
            own.all_to_ball += chances.to_ball[p] / 3
            own.best_receiver = max(own.best_receiver, chances.to_score[p])
    own.missing = share * (g.size + first - place) * (g.ball != NOWHERE)


@rule
def _describe_prospects(g: Game, own: Prospects, side: int, danger: Danger, scrum: Scrum) -> None:
    holder = carrier(g)
    figures = own.with_ball if holding_side(g) == side else own.against_ball
    for place, figure in enumerate(danger):
        figures[place] = figure
    turns = turns_left(g, side) + (g.current == side)
    own.last_turn, own.leads = turns_left(g, side) == 0, g.teams[side].score > g.teams[other(side)].score
    if holding_side(g) == side:
        own.in_time = in_time(g, holder, g.ball, turns - g.players[holder].used)
        own.carrier_dodges, own.carrier_blocks = has_skill(g, holder, Skill.DODGE), has_skill(g, holder, Skill.BLOCK)
    elif holder != NOBODY:
        own.sack = 2 * scrum.takes[holder]


@rule
def _describe_moment(g: Game, s: Standing) -> None:
    describe_situation(g, s, nearest_player(g, g.side, g.ball, True))
    describe_clock(g, s)
    s.margin = max(-4, min(4, g.teams[g.side].score - g.teams[other(g.side)].score)) / 2
    if g.half == 1 and g.first_kicker != NOBODY:
        s.kicks_second_half = -1 if g.first_kicker == g.side else 1
    if g.ball != NOWHERE:
        s.ball_to_own_end_zone, s.ball_wide = scaled(to_end_zone(g, other(g.side), g.ball)), wide(g, g.ball)
        s.ball_on_sideline = on_sideline(g, g.ball)
    s.deliveries_spent = g.spent[Declared.PASS.value] + g.spent[Declared.HANDOFF.value]
    if g.prompt == Prompt.REROLL:
        s.rolling_to_pick_up, s.rolling_to_catch = g.rolling == Task.PICK_UP, g.rolling == Task.CATCH
    s.defender_falls, s.attacker_falls, _ = best_face(g)
    s.carrier_falls = s.defender_falls * (g.target == carrier(g)) - s.attacker_falls * (g.active == carrier(g))


@rule
def describe_standing(
    g: Game, s: Standing, scene: Scene, scrum: Scrum, chances: Chances
) -> tuple[Danger, float, float]:
    """Returns the danger to the side to act, and the worth of each side's blocks."""
    _describe_moment(g, s)
    find_contacts(g, scrum)
    own_blocks, opposing_blocks = weigh(g, scrum, NOBODY, NOWHERE, NOBODY)
    s.sides[0].blocks, s.sides[1].blocks = own_blocks, opposing_blocks
    theirs, danger = Scene(scene.free, scene.opposing.standing, squad_of(g, g.side)), danger_in(g, scene, g.side)
    their_danger = danger_in(g, theirs, other(g.side))
    _find_keystones(g, g.side, scene, danger, chances, s.sides[1])
    _find_keystones(g, other(g.side), theirs, their_danger, chances, s.sides[0])
    _describe_players(g, s, g.side, theirs, scrum, chances)
    _describe_players(g, s, other(g.side), scene, scrum, chances)
    _describe_prospects(g, s.sides[0], g.side, their_danger, scrum)
    _describe_prospects(g, s.sides[1], other(g.side), danger, scrum)
    return danger, own_blocks, opposing_blocks
