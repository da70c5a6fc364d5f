"""The planner's choices, its facts about them, and how it carries them out."""

import numpy as np
import pytest
from bloodbowl.playing import dealt, legal_of, unfinished
from bloodbowl.scenes import ONLY, PUSH, home_turn

from scrimmage.a2c_agent.networks import build
from scrimmage.a2c_agent.policy import FrozenPolicy, Sampler, weights
from scrimmage.bloodbowl.actions import Action
from scrimmage.bloodbowl.analysis.paths import Paths
from scrimmage.bloodbowl.campaign import BloodBowlCampaign
from scrimmage.bloodbowl.encoders import plans
from scrimmage.bloodbowl.encoders.choices import Choice, PlannerDescriber
from scrimmage.bloodbowl.encoders.networks import PlannerEncoder
from scrimmage.bloodbowl.encoders.outlook import Outlook
from scrimmage.bloodbowl.positions import as_tick, pack, unpack
from scrimmage.bloodbowl.state import BOARDS
from scrimmage.settings.learners import ActorCritic

CAMPAIGN = BloodBowlCampaign(learner=ActorCritic(network="planner"))


def seen(scene):
    """The outlook, and the last choice and aim for each action."""
    outlooks, _, facts, aims = PlannerDescriber()(unpack(pack(scene.games, ONLY)))
    choices = zip(facts.reshape(-1).view(Choice.dtype), aims, strict=True)
    return outlooks.reshape(-1).view(Outlook.dtype)[0], {int(aim["action"]): (choice, aim) for choice, aim in choices}


def planned(scene, aim):
    plan, first = np.zeros(1, plans.Plan.dtype), np.empty(1, np.int64)
    plans.begin(scene.games, ONLY, np.array([aim]), plan, np.empty(1, Paths.dtype), first)
    return [*first.tolist(), *plan["actions"][0, : plan["left"][0]][::-1].tolist()]


@pytest.mark.parametrize(
    ("raw_mask", "pathfinding"), [(False, False), pytest.param(True, False, marks=pytest.mark.slow), (False, True)]
)
@pytest.mark.parametrize("size", BOARDS)
def test_every_plan_is_legal_whatever_the_batch(size, raw_mask, pathfinding):
    network = build(CAMPAIGN, PlannerEncoder.inputs).double()
    table = dealt(size, 6, size, raw_mask, pathfinding=pathfinding)
    sampler, alone = Sampler(network, PlannerEncoder()), Sampler(network, PlannerEncoder())
    for slots in unfinished(table):
        positions = pack(table.games, slots)
        actions, made = sampler.decide(as_tick(positions, slots, table.numbers[slots]), 7)
        assert all(action in legal_of(table.games[slot]) for slot, action in zip(slots, actions, strict=True))
        assert all(np.isfinite(one.batch.options).all() and np.isfinite(one.batch.seen).all() for one in made)
        if slots[0] == 0 and table.games["half"][0] == 1:
            assert alone.act(as_tick(positions[:1], ONLY, table.numbers[:1]), 7)[0] == actions[0]
        table.play(slots, actions)


def test_a_move_goes_by_the_safest_path_and_ends_the_action():
    scene = home_turn(L=(14, 8), l=(12, 8)).play(Action.START_MOVE, "L")
    choice, aim = seen(scene)[1][scene.index(Action.MOVE, (10, 8))]
    *steps, last = planned(scene, aim)
    assert (choice["risky"], last) == (0, Action.END_PLAYER_TURN)
    for step in steps:
        scene.play(step)  # with no dice
    assert scene.where("L") == (10, 8)


def test_a_block_is_described_by_its_odds():
    scene = home_turn(B=(11, 8), l=(10, 8), L=(9, 7)).play(Action.START_BLOCK, "B")
    choice, _ = seen(scene)[1][scene.index(Action.BLOCK, "l")]
    # Two dice; three faces floor a lineman for a player with Block, and one floors the blocker.
    assert [choice["block_dice"], choice["opposing_falls"] / 2, choice["own_falls"] / 4] == pytest.approx(
        [1, 3 / 4, 1 / 36]
    )


def test_a_blitz_is_offered_only_to_a_player_who_can_reach_somebody():
    scene = home_turn(B=(12, 8), L=(25, 8), l=(4, 8))
    choices = seen(scene)[1]
    assert scene.index(Action.START_BLITZ, "L") not in choices
    # Seven steps, then going for it to block with one die.
    assert choices[scene.index(Action.START_BLITZ, "B")][0]["opposing_falls"] / 2 == pytest.approx(5 / 6 / 2)


def test_the_turn_may_end_only_when_every_unused_player_is_marked():
    assert Action.END_TURN in seen(home_turn(L=(11, 8), l=(10, 8)))[1]
    assert Action.END_TURN not in seen(home_turn(L=(11, 8), l=(10, 8), B=(20, 8)))[1]


def test_the_threat_to_the_carrier_is_the_chance_of_reaching_him():
    outlook, _ = seen(home_turn(L=(14, 8), l=(7, 8), ball="L"))
    assert outlook["worst_threat"] == pytest.approx(5 / 6)
    assert seen(home_turn(L=(16, 8), l=(7, 8), ball="L"))[0]["worst_threat"] == 0


def test_inspecting_gives_a_distribution_over_distinct_actions():
    scene = home_turn(B=(12, 8), l=(8, 8)).play(Action.START_BLITZ, "B")
    ((actions, probabilities, value),) = FrozenPolicy(
        CAMPAIGN, weights(build(CAMPAIGN, PlannerEncoder.inputs))
    ).inspect(pack(scene.games, ONLY))
    assert actions.count(scene.index(Action.BLOCK, "l")) == 1
    assert sum(probabilities) == pytest.approx(1)
    assert np.isfinite(value)


@pytest.mark.parametrize(
    ("blocker", "carrier", "crowd"),
    [((2, 2), (1, 1), (0, 0)), ((25, 2), (26, 1), (27, 0)), ((2, 14), (1, 15), (0, 16)), ((9, 2), (9, 1), (9, 0))],
)
def test_a_carrier_in_the_crowd_has_no_paths(blocker, carrier, crowd):
    """From the first corner, a search would leave its tables and write over whatever follows them in memory."""
    scene = home_turn(B=blocker, l=carrier, ball="l").play(Action.START_BLOCK, "B")
    scene.play(Action.BLOCK, "l", dice=[PUSH]).play(Action.SELECT_PUSH).play(Action.PUSH, crowd)
    outlook, choices = seen(scene)
    assert (outlook["opposing_gain"], len(choices)) == (0, 2)
