"""What the tactician chooses among. Unlike the planner, it names a block with its blocker, and may take long shots."""

from scrimmage.bloodbowl.actions import Action, decode, index_of, y_of
from scrimmage.bloodbowl.analysis.blocks import best_face, block_odds, find_blocks, surfs, who_falls
from scrimmage.bloodbowl.analysis.dangers import NEAR, Scene, danger_to, manned, scene_of, vacated
from scrimmage.bloodbowl.analysis.deliveries import best_delivery
from scrimmage.bloodbowl.analysis.paths import explore_action, is_fetching
from scrimmage.bloodbowl.analysis.reach import Zones, meet, nowhere, only, reach_from, spread, steps_of, zones_of
from scrimmage.bloodbowl.analysis.scrums import find_contacts, weigh
from scrimmage.bloodbowl.analysis.threats import can_move
from scrimmage.bloodbowl.rules.pitch import (
    carrier,
    distance,
    has_ball,
    holds,
    is_free,
    markers,
    move,
    on_pitch,
    other,
    set_standing,
    team,
    to_end_zone,
)
from scrimmage.bloodbowl.state import NOBODY, NOWHERE, Declared, Game, Prompt
from scrimmage.compiled.jit import Array, kernel, rule

from .declarations import LONG_SHOT, describe_block, offer_blocks, offer_player, scoring_chance, wanting_assists
from .effects import (
    Scratch,
    Tactic,
    Work,
    describe_doer,
    describe_effects,
    describe_spot,
    describe_target,
    may_matter,
    note_blocks,
    note_danger,
    propose,
)
from .offers import MAX_CHOICES, NO_DEED, NO_PATH, Describer, anyone_is_free
from .outlook import in_time, turns_left, wide
from .standing import Standing, danger_in, describe_standing, holding_side

LEAST_CHANCE = 0.3  # of a path that is not about the ball
BALL_RANGE = 10


@rule
def _least_chance(g: Game) -> float:
    if g.prompt != Prompt.ACTION:
        return 0.0
    holder, near = carrier(g), distance(g.players[g.active].square, g.ball) <= BALL_RANGE
    hunts = holding_side(g) != g.side and (holder == NOBODY or g.declared == Declared.BLITZ)
    return LONG_SHOT if holder == g.active or (near and hunts) else LEAST_CHANCE


@rule
def _hunters(g: Game, scene: Scene) -> Zones:
    """The squares that so many opponents could get beside, at two chances in three or better."""
    one = two = three = nowhere()
    zones = zones_of(scene.own)
    for p in team(g, other(g.side)):
        if can_move(g, p):
            beside = spread(reach_from(g.players[p].square, steps_of(g, p), scene.free, zones).walks[2])
            one, two, three = one | beside, two | one & beside, three | two & beside
    return Zones(one, two, three)


@rule
def _count_hunters(t: Tactic, hunters: Zones, square: int) -> None:
    t.hunters = (meet(hunters.one, only(square)) + meet(hunters.two, only(square))) / 2
    t.hunters += meet(hunters.three, only(square)) / 2


@rule
def _offer_walk(g: Game, kind: int, aim: int, path: int, odds: float, scene: Scene, work: Work) -> Tactic:
    t, paths = propose(work, index_of(g, kind, aim), path, NO_DEED), work.scratch.paths
    t.risk, t.risky, t.spare_steps = 3 * (1 - odds), odds < 1, paths.steps_left[path] / 4
    describe_doer(g, t, g.active)
    describe_spot(g, t, g.active, paths.square[path], scene, work.scratch.chances)
    return t


@rule
def _is_worth_risk(g: Game, square: int, odds: float, safest: float) -> bool:
    """No coach takes a needless roll to a square that is far from everything."""
    p, squares = g.active, distance(square, g.ball)
    if has_ball(g, p):
        return odds > LEAST_CHANCE / 2 or to_end_zone(g, g.side, square) == 0
    if squares <= 1:
        return odds > LEAST_CHANCE / 2 or squares == 0
    if odds <= LEAST_CHANCE:
        return False
    chases = squares < distance(g.players[p].square, g.ball) and abs(y_of(square) - y_of(g.ball)) <= 2
    hurries = turns_left(g, g.side) <= 1 and to_end_zone(g, g.side, square) < to_end_zone(g, g.side, g.ball)
    return odds >= safest or squares <= NEAR or markers(g, p, square) > 0 or chases or hurries


@rule
def _keystone(g: Game, work: Work) -> int:
    """The square of the team-mate whom an opposing carrier would most like to see floored, if there is one."""
    best = (0.0, NOWHERE)
    for p in team(g, g.side):
        if p != g.active and holding_side(g) == other(g.side):
            worth = work.scratch.chances.keystone[p] + 0.0
            best = (worth, g.players[p].square + 0) if worth > best[0] else best
    return best[1]


@rule
def _offer_moves(g: Game, scene: Scene, hunters: Zones, work: Work) -> None:
    """The safest path to each square. To the ball also the shorter ones, which leave steps to carry it."""
    p, paths, scrum, safest = g.active, work.scratch.paths, work.scratch.scrum, 0.0
    blocks, danger = weigh(g, scrum, p, NOWHERE, NOBODY), danger_in(g, scene, g.side)  # with him out of the way
    keystone = _keystone(g, work)
    breach = danger if keystone == NOWHERE else danger_in(g, vacated(scene, keystone), g.side)
    for path in range(1, paths.count):
        safest = max(safest, paths.chance[path])
    for path in range(paths.count):
        square, odds, fetching = paths.square[path], paths.chance[path], is_fetching(g, paths, path)
        if paths.safest[square] != path and not (fetching and not paths.routed):
            continue
        if not _is_worth_risk(g, square, odds, safest):
            continue
        t = _offer_walk(g, Action.MOVE, square, path, odds, scene, work)
        t.deed[Declared.MOVE.value] = 1
        note_blocks(t, weigh(g, scrum, p, square, NOBODY) if markers(g, p, square) else blocks, work)
        if has_ball(g, p) or fetching:
            left = to_end_zone(g, g.side, square)
            t.fetches, t.scores = 2 * odds * fetching, 2 * odds * (left <= fetching * max(0, paths.steps_left[path]))
            note_danger(t, danger_to(manned(scene, square), square, True) if left else (0.0, 0.0, 0.0, 0.0), work)
            _count_hunters(t, hunters, square if left else NOWHERE)
        elif not may_matter(g, square, danger):
            note_danger(t, danger, work)
        else:
            note_danger(t, danger_in(g, manned(scene, square), g.side), work)
            if keystone != NOWHERE:
                after = danger_in(g, manned(vacated(scene, keystone), square), g.side)
                t.breach[0], t.breach[1] = 2 * (after[0] - breach[0]), after[1] + after[2] - breach[1] - breach[2]


@rule
def _offer_blitzes(g: Game, scene: Scene, work: Work) -> None:
    p, paths, blocks = g.active, work.scratch.paths, work.scratch.blocks
    find_blocks(g, p, paths, True, blocks)
    for i in range(blocks.count):
        block = blocks.found[i]
        if block.arrival > LEAST_CHANCE or block.target == g.ball or has_ball(g, p):
            t, target = (
                _offer_walk(g, Action.BLOCK, block.target, block.path, block.arrival, scene, work),
                g.at[block.target],
            )
            describe_block(g, t, g.declared, target, block.dice, block.arrival * block.floors, block.falls, work)
            describe_effects(g, t, p, paths.square[block.path], target, scene, work)
            t.surfs, steps = block.surfs, paths.steps_left[block.path]
            t.scores = has_ball(g, p) * t.floors * (to_end_zone(g, g.side, paths.square[block.path]) <= steps)


@rule
def _offer_delivery(g: Game, kind: int, target: int, scene: Scene, hunters: Zones, work: Work) -> None:
    """A pass, hand-off or foul, from wherever it is most likely to come off."""
    paths, receiver = work.scratch.paths, g.at[target]
    odds, path = best_delivery(g, kind, target, paths)
    if path < 0:
        return
    t, square = _offer_walk(g, kind, target, path, paths.chance[path], scene, work), paths.square[path]
    t.deed[g.declared], t.completes = 1, 2 * odds
    describe_target(g, t, receiver, work.scratch.chances)
    describe_effects(g, t, g.active, square, NOBODY, scene, work)
    if kind != Action.FOUL:
        t.risk, t.risky, t.scores = 3 * (1 - odds), 1, 2 * odds * scoring_chance(g, receiver, work)
        t.ball_ground = (to_end_zone(g, g.side, paths.square[0]) - to_end_zone(g, g.side, target)) / 4
        t.in_time = in_time(g, receiver, target, turns_left(g, g.side) + 1 - g.players[receiver].used)
        note_danger(t, danger_to(manned(scene, square), target, True), work)
        _count_hunters(t, hunters, target)


@rule
def _offer_action(g: Game, whole: Scene, work: Work) -> None:
    p, scene = g.active, vacated(whole, g.players[g.active].square)
    loose = carrier(g) == NOBODY and distance(g.players[p].square, g.ball) <= BALL_RANGE
    hunters = _hunters(g, scene) if has_ball(g, p) or loose else Zones(nowhere(), nowhere(), nowhere())
    explore_action(g, work.scratch.paths, work.least)
    if g.declared == Declared.BLITZ and not g.has_blocked:
        _offer_blitzes(g, scene, work)
    delivering = has_ball(g, p) and (g.declared == Declared.PASS or g.declared == Declared.HANDOFF)
    for q in range(2 * g.roster):
        square = g.players[q].square
        fouls = g.declared == Declared.FOUL and holds(g, square, other(g.side), False)
        if fouls or (delivering and q != p and holds(g, square, g.side, True)):
            kind = Action.FOUL if fouls else Action.PASS if g.declared == Declared.PASS else Action.HANDOFF
            _offer_delivery(g, kind, square, scene, hunters, work)
    may_change_mind = (has_ball(g, p) and not g.just_declared) or (g.declared == Declared.BLITZ and loose)
    if not work.offered[0] or may_change_mind:
        _offer_moves(g, scene, hunters, work)


@rule
def _offer_targets(g: Game, blocker: int, scene: Scene, work: Work) -> None:
    offer_blocks(g, blocker, vacated(scene, g.players[blocker].square), work)
    for aim in work.aims[: work.offered[0]]:
        aim.action, aim.deed = aim.deed, NO_DEED
    if not work.offered[0]:
        propose(work, Action.END_PLAYER_TURN.value, NO_PATH, NO_DEED)


@rule
def _describe_face(g: Game, t: Tactic, face: int) -> None:
    attacker, defender = who_falls(g, g.active, g.target, face, surfs(g, g.active, g.target))
    own, opposing = (attacker, defender) if g.side == g.current else (defender, attacker)
    t.falls, t.floors, t.variant = 4 * own, 2 * opposing, face >= Action.SELECT_PUSH
    t.sacks = 2 * (defender and g.side == g.current and has_ball(g, g.target))


@rule
def _describe_push(g: Game, t: Tactic, square: int, scene: Scene, work: Work) -> None:
    p, origin, scrum = g.subject, g.players[g.subject].square, work.scratch.scrum
    describe_doer(g, t, p)
    t.surfs = (not on_pitch(g, square)) * (-1 if g.players[p].side == g.side else 1)
    t.variant = on_pitch(g, square) and not is_free(g, square)
    if on_pitch(g, square):
        describe_spot(g, t, p, square, scene, work.scratch.chances)
    if is_free(g, square):
        up = g.players[p].up != 0
        t.scores = 2 * has_ball(g, p) * (to_end_zone(g, g.players[p].side, square) == 0)
        t.scores *= 1 if g.players[p].side == g.side else -1
        move(g, p, square)
        set_standing(g, p, up and not (p == g.target and best_face(g)[0]))
        find_contacts(g, scrum)
        note_blocks(t, weigh(g, scrum, NOBODY, NOWHERE, NOBODY), work)
        note_danger(t, danger_in(g, scene_of(g, g.side), g.side), work)
        set_standing(g, p, up)
        move(g, p, origin)


@rule
def _describe_answer(g: Game, t: Tactic, kind: int, square: int, scene: Scene, work: Work) -> None:
    chances, blocked = work.scratch.chances, g.blocking and g.target != NOBODY and g.active != NOBODY
    t.ends_turn = kind == Action.END_TURN
    t.accepts = kind == Action.USE_REROLL or kind == Action.USE_BRIBE or kind == Action.RECEIVE
    if g.prompt == Prompt.SETUP:
        formation, each = kind - Action.FORMATION_1, g.formations // 2
        t.accepts, t.variant = (formation >= each) == (g.side != g.kicker), formation % each
    elif Action.SELECT_ATTACKER_DOWN <= kind <= Action.SELECT_DEFENDER_DOWN and blocked:
        _describe_face(g, t, kind)
    elif g.prompt == Prompt.BLOCK_REROLL and t.accepts and blocked:
        describe_block(g, t, Declared.BLOCK, g.target, *block_odds(g, g.active, g.target), work)
    elif kind == Action.PLACE_BALL:
        t.wide, t.far_ahead = wide(g, square), to_end_zone(g, g.side, square) / 6
    elif kind == Action.PUSH:
        _describe_push(g, t, square, scene, work)
    elif kind == Action.FOLLOW_UP or kind == Action.SELECT_PLAYER:
        p = g.active if kind == Action.FOLLOW_UP else g.at[square]
        without = vacated(scene, g.players[p].square)
        describe_doer(g, t, p)
        describe_spot(g, t, p, square, without, chances)
        if kind == Action.FOLLOW_UP:
            describe_effects(g, t, p, square, g.target if best_face(g)[0] else NOBODY, without, work)
            t.scores = 2 * has_ball(g, p) * (to_end_zone(g, g.side, square) == 0)


@rule
def _offer_legal(g: Game, scene: Scene, work: Work) -> None:
    wanted = wanting_assists(g, work.scratch.scrum)
    for index in g.legal[: g.legal_count]:
        kind, square = decode(g, index)
        if kind == Action.START_MOVE:
            offer_player(g, g.at[square], scene, wanted, work)
        elif kind < Action.START_MOVE and not (kind == Action.END_TURN and anyone_is_free(g)):
            _describe_answer(g, propose(work, index, NO_PATH, NO_DEED), kind, square, scene, work)


@kernel
def _encode(
    games: Array, standings: Array, counts: Array, tactics: Array, facts: Array, aims: Array, scratches: Array
) -> int:
    start, scratch = 0, scratches[0]
    for i in range(len(games)):
        if start + MAX_CHOICES > len(tactics):
            return i
        g = games[i]
        blocker = g.active if g.prompt == Prompt.ACTION and g.declared == Declared.BLOCK else NOBODY
        if blocker != NOBODY:  # it names the target with the blocker, so it is shown the position from before
            g.prompt, g.declared, g.active = Prompt.TURN, Declared.NONE, NOBODY
        scene = scene_of(g, g.side)
        danger, own, opposing = describe_standing(g, standings[i], scene, scratch.scrum, scratch.chances)
        least = _least_chance(g)
        work = Work(tactics[start:], facts[start:], aims[start:], counts[i:], least, scratch, danger, own, opposing)
        if blocker != NOBODY:
            _offer_targets(g, blocker, scene, work)
            g.prompt, g.declared, g.active = Prompt.ACTION, Declared.BLOCK, blocker
        elif g.prompt == Prompt.ACTION:
            _offer_action(g, scene, work)
        else:
            _offer_legal(g, scene, work)
        start += counts[i]
    return len(games)


class TacticianDescriber(Describer):
    encode, view, choice, scratch = staticmethod(_encode), Standing, Tactic, (Scratch,)
