"""Every chance that is shown is the chance of playing it out, without team re-rolls."""

from collections import Counter

import numpy as np
import pytest
from bloodbowl.playing import dealt, mixed, unfinished
from bloodbowl.scenes import home_turn, square

from scrimmage.bloodbowl.actions import Action
from scrimmage.bloodbowl.analysis.moves import moves
from scrimmage.bloodbowl.game import BloodBowlGame
from scrimmage.bloodbowl.log import Incident
from scrimmage.bloodbowl.rules import engine
from scrimmage.bloodbowl.state import BOARDS, NOBODY, Declared, Event, Prompt, Role

TRIES = 1500
SIGMAS = 4.5  # for each of some thousand chances
DEEDS = (Action.BLOCK, Action.PASS, Action.HANDOFF, Action.FOUL)


def answer(games, choose, *prompts):
    """Play on in the games that are at one of the prompts, and return which they were."""
    slots = np.flatnonzero(np.isin(games["prompt"], prompts))
    assert engine.play(games, slots, np.asarray(choose(slots), np.int64)) == -1
    return slots


def suffered(games, event, p):
    told = np.arange(games["events"].shape[1]) < games["event_count"][:, None]
    return (told & (games["events"]["event"] == event) & (games["events"]["player"] == p)).any(axis=1)


def floors(games, attacker, defender):
    """Whether the face just chosen floors only the defender, once all pushes are made."""
    fallen = np.array([suffered(games, Event.KNOCKED_DOWN, p) for p in (attacker, defender)])
    while len(slots := answer(games, lambda slots: games["legal"][slots, 0], Prompt.PUSH, Prompt.FOLLOW_UP)):
        fallen[:, slots] |= [suffered(games, Event.KNOCKED_DOWN, p)[slots] for p in (attacker, defender)]
    return fallen[1] & ~fallen[0]


def block_successes(games, rolled, attacker, defender):
    """Each face is tried out with the rules, and each coach takes the one that suits him."""
    if not rolled.any():
        return rolled
    faces = np.arange(Action.SELECT_ATTACKER_DOWN, Action.SELECT_DEFENDER_DOWN + 1)
    trials = np.repeat(games[[rolled.argmax()]], len(faces))
    trials["faces"][:, 0], trials["legal"][:, 0] = faces, faces
    answer(trials, lambda slots: faces, Prompt.BLOCK_DIE)
    dice = trials["block_dice"][0]
    good = np.isin(games["faces"][:, : abs(dice)], faces[floors(trials, attacker, defender)])
    return rolled & (good.any(axis=1) if dice > 0 else good.all(axis=1))


def played_out(start, move, seed):
    """The share of tries in which the move comes off."""
    g, aim = start[0], square(*move.square)
    p, target, side = int(g["active"]), int(g["at"][aim]), int(g["side"])
    games = BloodBowlGame.from_record(start).clones(TRIES, seed)._games
    games["teams"]["rerolls"] = games["teams"]["bribes"] = 0
    going, fell = np.ones(TRIES, np.bool_), np.zeros(TRIES, np.bool_)
    for action in move.actions:
        going &= (games["prompt"] == Prompt.ACTION) & (games["active"] == p) & (games["side"] == side)
        games["logging"] = move.kind in (Action.PASS, Action.FOUL)
        slots = np.flatnonzero(going)
        assert engine.play(games, slots, np.full(len(slots), action)) == -1
        fell[slots] = suffered(games, Event.KNOCKED_DOWN, p)[slots]
    return (going & succeeded(games, g, move, p, target, fell)).mean()


def logged(games, incident):
    told = np.arange(games["log"].shape[1]) < games["log_count"][:, None]
    return (told & (games["log"]["incident"] == incident) & (games["log"]["outcome"] == 1)).any(axis=1)


def best_interceptor(games, slots):
    if not len(slots):
        return []
    offers = BloodBowlGame.from_record(games, slots[0]).actions()
    best = max((offer for offer in offers if offer.player), key=lambda offer: offer.player.role == Role.CATCHER)
    return np.full(len(slots), best.action)


def succeeded(games, g, move, p, target, fell):
    if move.kind == Action.MOVE:
        fetches = g["ball"] == square(*move.square) and not g["in_air"] and not g["carried"]
        return suffered(games, Event.SUCCESSFUL_PICKUP, p) if fetches else ~fell
    if move.kind == Action.BLOCK:
        return block_successes(games, games["prompt"] == Prompt.BLOCK_DIE, p, target)
    if move.kind == Action.FOUL:
        return ~fell & logged(games, Incident.ARMOUR)
    answer(games, lambda slots: best_interceptor(games, slots), Prompt.INTERCEPTION)
    if target != NOBODY and g["players"][target]["side"] == g["side"] and g["players"][target]["up"]:
        return ~fell & suffered(games, Event.SUCCESSFUL_CATCH, target)
    return logged(games, Incident.THROW)


def sort_of(g, move):
    p, target = g["players"][g["active"]], g["at"][square(*move.square)]
    walks = "far" if len(move.path) > 1 else "near"
    if move.kind == Action.MOVE:
        return move.kind, Role(p["role"]), g["ball"] == square(*move.square), bool(p["up"])
    edge = move.square[1] in (1, g["height"] - 2)
    return move.kind, walks, None if target == NOBODY else Role(g["players"][target]["role"]), edge, move.dice


def worth_a_look(games, slots, rng):
    """Deliveries are rare, so every position that may have one is taken."""
    carries = games["ball"][slots] == games["players"]["square"][slots, games["active"][slots]]
    return (carries & (games["declared"][slots] >= Declared.PASS)) | (rng.random(len(slots)) < 0.15)


@pytest.mark.parametrize("pathfinding", [False, True])
@pytest.mark.parametrize("size", BOARDS)
def test_every_kind_of_chance_is_true(size, pathfinding):
    table, rng = dealt(size, 16, size, pathfinding=pathfinding), np.random.default_rng(size)
    tried, errors = Counter(), []
    for slots in unfinished(table):
        for slot in slots[(table.games["prompt"][slots] == Prompt.ACTION) & worth_a_look(table.games, slots, rng)]:
            start = BloodBowlGame.from_record(table.games, slot).record
            risky = [move for move in moves(start) if move.chance < 1]
            deeds = [move for move in risky if move.kind != Action.MOVE]
            for move in (risky[-1:] + deeds)[:: -1 if slot % 2 else 1][:30]:
                if tried[sort := sort_of(start[0], move)] < 2:
                    tried[sort] += 1
                    share = played_out(start, move, tried.total())
                    errors.append((share - move.chance) / np.sqrt((move.chance * (1 - move.chance) + 1e-3) / TRIES))
                    assert abs(errors[-1]) < SIGMAS, f"{move} came off {share:.3f}\n{BloodBowlGame.from_record(start)}"
        table.play(slots, mixed(table.games, slots, rng))
    kinds = {Action.MOVE, *DEEDS} - ({Action.HANDOFF} if size == 1 else set())
    assert {sort[0] for sort in tried} == kinds
    assert np.mean(np.square(errors)) < 1.8  # as sampling alone would give, with no small bias throughout


def shown(scene, kind, at):
    (move,) = (move for move in moves(scene.games) if (move.kind, move.square) == (kind, at))
    return move


def test_a_catcher_has_one_dodge_reroll_for_the_whole_move():
    corridor = {name: (x, 2) for name, x in zip(("l", "l2", "l3", "l4", "l5"), range(8, 13), strict=True)}
    scene = home_turn(C=(10, 1), L=(11, 1), **corridor).play(Action.START_MOVE, "C")
    assert shown(scene, Action.MOVE, (9, 1)).chance == pytest.approx(1 - (5 / 6) ** 2)
    twice = shown(scene, Action.MOVE, (8, 1))
    assert twice.chance == pytest.approx(1 / 6 * 1 / 3 * (1 + 5 / 6 + 2 / 3))
    assert played_out(scene.games, twice, 0) == pytest.approx(twice.chance, abs=0.03)
    scene.play(Action.MOVE, (9, 1), dice=[1, 6])
    assert shown(scene, Action.MOVE, (8, 1)).chance == pytest.approx(1 / 3)


def test_passes_and_hand_offs_count_skills_and_interceptions():
    def chance(kind, **more):
        scene = home_turn(ball="T", T=(10, 8), C=(7, 8), **more)
        return shown(scene.play(Action["START_" + kind.name], "T"), kind, (7, 8)).chance

    assert chance(Action.PASS) == pytest.approx(64 / 81, abs=0.005)
    assert chance(Action.HANDOFF) == pytest.approx(8 / 9, abs=0.001)
    assert chance(Action.HANDOFF, l=(6, 8)) == pytest.approx(3 / 4, abs=0.005)
    scene = home_turn(ball="T", T=(12, 8), C=(6, 8), c=(9, 8)).play(Action.START_PASS, "T")
    assert shown(scene, Action.PASS, (6, 8)).chance == pytest.approx(25 / 36 * 3 / 4 * 8 / 9, abs=0.01)


def test_a_receiver_on_the_sideline_may_get_the_ball_by_any_road(monkeypatch):
    monkeypatch.setitem(globals(), "TRIES", 15_000)
    scene = home_turn(ball="L", L=(11, 2), C=(2, 1), L2=(1, 1), L3=(3, 1), L4=(2, 2)).play(Action.START_PASS, "L")
    move = shown(scene, Action.PASS, (2, 1))
    assert move.chance > 1 / 3 * 8 / 9 + 0.01
    assert played_out(scene.games, move, 0) == pytest.approx(move.chance, abs=0.009)


def test_the_crowd_floors_whoever_is_pushed_into_it():
    scene = home_turn(B=(10, 2), l=(10, 1)).play(Action.START_BLOCK, "B")
    assert shown(scene, Action.BLOCK, (10, 1)).chance == pytest.approx(5 / 6)


def test_a_carriers_way_stops_at_the_end_zone():
    scene = home_turn(ball="L", L=(2, 6), B=(2, 7), L2=(3, 7), L3=(4, 7)).play(Action.START_MOVE, "L")
    assert all(x > 1 for move in moves(scene.games) for x, _ in move.path[:-1])
    assert len(shown(scene, Action.MOVE, (2, 8)).path) > 3
