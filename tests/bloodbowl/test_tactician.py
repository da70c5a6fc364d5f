"""The tactician's quick analyses against the exact ones, its choices, and its facts about them."""

import functools

import numpy as np
import pytest
import torch
from bloodbowl.playing import dealt, legal_of, mixed, unfinished
from bloodbowl.scenes import ONLY, POW, home_turn

from scrimmage.a2c_agent.networks import build
from scrimmage.a2c_agent.policy import Sampler
from scrimmage.bloodbowl.actions import Action
from scrimmage.bloodbowl.analysis import reach, scrums
from scrimmage.bloodbowl.analysis.blocks import odds_with
from scrimmage.bloodbowl.analysis.paths import Paths, explore
from scrimmage.bloodbowl.encoders import tactics
from scrimmage.bloodbowl.encoders.effects import Tactic
from scrimmage.bloodbowl.encoders.networks import TacticianEncoder
from scrimmage.bloodbowl.encoders.standing import Standing
from scrimmage.bloodbowl.positions import as_tick, pack, unpack
from scrimmage.bloodbowl.rules.odds import block_dice
from scrimmage.bloodbowl.rules.pitch import DIRECTIONS, holds
from scrimmage.bloodbowl.state import BOARDS, NOBODY, NOWHERE, ROW, SQUARES, Place, Prompt, Role, Turn
from scrimmage.client.runs.campaigns import load
from scrimmage.compiled.jit import kernel

CAMPAIGN = load("botbowl-11-league")


@functools.cache
def turns(size):
    """Games at which a player is to be chosen."""
    table, rng, found = dealt(size, 3, size), np.random.default_rng(size), []
    for slots in unfinished(table):
        games = table.games[slots]
        found.append(pack(table.games, slots[(games["prompt"] == Prompt.TURN) & (games["turn"] == Turn.REGULAR)]))
        table.play(slots, mixed(table.games, slots, rng, 0.9))
    return unpack(np.concatenate(found)[::7])


@kernel
def _reaches(games, p, paths, chances):
    """By square: a player's exact chance, his rounded one, and that of his whole team."""
    g = games[0]
    player, free = g.players[p], reach.free_squares(g)
    zones = reach.zones_of(reach.squad_of(g, 1 - player.side).standing)
    alone = reach.reach_from(player.square, reach.steps_of(g, p), free, zones).walks
    together = reach.reach_of(reach.squad_of(g, player.side), free, zones).walks
    g.ball, g.carried = NOWHERE, False
    explore(g, p, paths[0], 0.0, NOWHERE)
    for square in range(SQUARES):
        chances[0, square] = paths[0].chance[paths[0].safest[square]] if paths[0].safest[square] >= 0 else 0
        chances[1, square] = reach.chance_to(alone, reach.only(square))
        chances[2, square] = reach.chance_to(together, reach.only(square))


@pytest.mark.parametrize("size", [3, 7, 11])
def test_reach_rounds_the_exact_odds_and_a_team_reaches_what_its_best_player_does(size):
    risky = 0
    for g in turns(size).copy():
        players = g["players"][: g["roster"]]
        movers = np.flatnonzero((players["place"] == Place.PITCH) & (players["stunned"] == 0))
        chances = np.zeros((len(movers), 3, SQUARES))
        for p, own in zip(movers, chances, strict=True):
            _reaches(np.array([g]), p, np.empty(1, Paths.dtype), own)
        exact, rounded = chances[players["role"][movers] != Role.CATCHER].swapaxes(0, 1)[:2]
        assert ((exact == 1) == (rounded == 1)).all()
        assert abs(exact - rounded)[(exact > 0.3) | (rounded > 0)].max(initial=0) < 0.09
        assert (chances[:, 1].max(0, initial=0) == chances[:, 2].max(0, initial=0)).all()
        risky += ((exact > 0.3) & (exact < 0.6)).sum()
    assert risky > 100


@kernel
def _blocks(games, scrum, gives):
    g = games[0]
    scrums.find_contacts(g, scrum[0])
    scrums.weigh(g, scrum[0], NOBODY, NOWHERE, NOBODY)
    for p in range(2 * g.roster):
        player = g.players[p]
        for direction in DIRECTIONS:
            if player.square and player.up and holds(g, player.square + direction, 1 - player.side, True):
                target = g.at[player.square + direction]
                floors, falls = odds_with(g, p, target, block_dice(g, p, target), False)
                gives[p] = max(gives[p], (floors - falls) * (1 - player.used))


def test_a_scrum_counts_assists_as_the_rules_do():
    scrum, blocks = np.zeros(1, scrums.Scrum.dtype), 0
    for g in turns(11):
        _blocks(np.array([g]), scrum, gives := np.zeros(24))
        assert scrum["gives"][0] == pytest.approx(gives, abs=1e-6)
        blocks += np.count_nonzero(gives)
    assert blocks > 100


def test_a_position_looks_the_same_upside_down():
    games = turns(11)
    flipped = games.copy()
    for squares in (flipped["players"]["square"], flipped["ball"]):
        squares[:] = np.where(squares, (BOARDS[11].height + 1 - squares // ROW) * ROW + squares % ROW, 0)
    seen, counts, *_ = tactics.TacticianDescriber()(games)
    again, same, *_ = tactics.TacticianDescriber()(unpack(pack(flipped, np.arange(len(games)))))
    np.testing.assert_allclose(again, seen, atol=1e-6)
    assert (counts == same).all()


def seen(scene):
    """The standing, and the last choice for each action, or for each deed that follows one."""
    standings, _, facts, aims = tactics.TacticianDescriber()(unpack(pack(scene.games, ONLY)))
    keys = np.where(aims["deed"] < 0, aims["action"], aims["deed"]).tolist()
    return standings.reshape(-1).view(Standing.dtype)[0], dict(
        zip(keys, facts.reshape(-1).view(Tactic.dtype), strict=True)
    )


@pytest.mark.parametrize("pathfinding", [False, True])
@pytest.mark.parametrize("size", [1, 5, 11])
def test_every_plan_is_legal_whatever_the_batch(size, pathfinding):
    network, table = build(CAMPAIGN, TacticianEncoder.inputs).double(), dealt(size, 4, size, pathfinding=pathfinding)
    sampler, alone = Sampler(network, TacticianEncoder()), Sampler(network, TacticianEncoder())
    for slots in unfinished(table):
        positions = pack(table.games, slots)
        actions = sampler.act(as_tick(positions, slots, table.numbers[slots]), 7)
        assert all(action in legal_of(table.games[slot]) for slot, action in zip(slots, actions, strict=True))
        if slots[0] == 0 and table.games["decisions"][0] < 150:
            assert alone.act(as_tick(positions[:1], ONLY, table.numbers[:1]), 7)[0] == actions[0]
        table.play(slots, actions)


def test_a_block_is_chosen_with_its_blocker_and_known_by_its_odds():
    scene = home_turn(B=(11, 8), l=(10, 8), L=(9, 7))
    scene.player("L")["used"] = True
    block = seen(scene)[1][scene.index(Action.BLOCK, "l")]
    assert [block["dice"], block["floors"] / 2, block["falls"] / 4] == pytest.approx([1, 3 / 4, 1 / 36])


def test_asked_for_the_target_alone_it_sees_what_it_saw_before():
    scene = home_turn(B=(11, 8), l=(10, 8), c=(10, 9))
    standing, choices = seen(scene)
    again, targets = seen(scene.play(Action.START_BLOCK, "B"))
    assert again == standing
    assert targets == {action: choices[action] for action in (scene.index(Action.BLOCK, name) for name in "lc")}


def test_a_recorded_block_teaches_its_target():
    scene = home_turn(B=(11, 8), l=(10, 8), c=(10, 9))
    actions, before = [scene.index(Action.START_BLOCK, "B"), scene.index(Action.BLOCK, "c")], pack(scene.games, ONLY)
    positions, encoder = np.concatenate([before, pack(scene.play(actions[0]).games, ONLY)]), TacticianEncoder()
    labels = encoder.labels(positions, np.array(actions))
    assert encoder.choices_in(unpack(before))[1]["deed"][labels.choices].tolist() == actions[1:]
    assert labels.explained == 2


def test_a_move_is_known_by_the_assist_that_it_gives():
    scene = home_turn(B=(11, 8), l=(10, 8), L=(9, 4)).play(Action.START_MOVE, "L")
    choices = seen(scene)[1]
    gains = [choices[scene.index(Action.MOVE, square)]["own_blocks"] / 2 for square in ((9, 7), (9, 6))]
    assert gains == pytest.approx([(3 / 4 - 1 / 36) - (1 / 2 - 1 / 6), 0])


def test_a_move_is_known_by_the_touchdown_that_it_hinders():
    scene = home_turn(l=(21, 8), L=(24, 2), ball="l").play(Action.START_MOVE, "L")
    standing, choices = seen(scene)
    assert standing["sides"][1]["with_ball"][0] / 2 == 1
    assert choices[scene.index(Action.MOVE, (22, 8))]["danger"][0] / 4 == pytest.approx(2 / 3 * 5 / 6 - 1)  # a detour


def test_the_last_man_in_the_way_is_a_keystone():
    standing, _ = seen(home_turn(l=(21, 8), L=(22, 8), B=(10, 8), ball="l"))
    assert [piece["keystone"] > 0 for piece in standing["pieces"][:2]] == [False, True]


def test_a_long_shot_at_the_end_zone_is_offered():
    walls = {
        name: (3, y) for name, y in zip(["l", "l2", "l3", "l4", "l5", "l6", "l7", "b"], range(1, 16, 2), strict=True)
    }
    scene = home_turn(L=(9, 8), ball="L", **walls).play(Action.START_MOVE, "L")
    assert 0.02 < seen(scene)[1][scene.index(Action.MOVE, (1, 8))]["scores"] / 2 < 0.25


def test_the_critic_is_told_what_the_dice_show():
    scene = home_turn(B=(11, 8), l=(10, 8), ball="l").play(Action.START_BLOCK, "B").play(Action.BLOCK, "l", dice=[POW])
    standing, _ = seen(scene)
    assert [standing[fact] for fact in ("defender_falls", "attacker_falls", "carrier_falls")] == [1, 0, 1]


def test_the_pooled_layer_has_the_gradient_of_its_plain_form_and_none_of_the_actors():
    network, encoder = build(CAMPAIGN, TacticianEncoder.inputs).double(), TacticianEncoder()
    batch, weight = encoder.choices_in(turns(7)[:9])[0], network.member.weight
    members = batch.seen[:, encoder.inputs.situation :].reshape(9, *encoder.inputs.sets)
    plain = (torch.from_numpy(members).double() @ weight.T).relu().sum(2).flatten(1) / 4
    gradients = [torch.autograd.grad(pooled.square().sum(), weight)[0] for pooled in (plain, network._pooled(members))]
    torch.testing.assert_close(*gradients)
    assert not network.gradients(network(batch)[0].sum(), [weight])[0].any()
