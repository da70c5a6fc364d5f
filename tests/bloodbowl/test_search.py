"""`search:PLAYER` in one process: its odds, its choices, its budget and its clock."""

import collections
import time
from types import SimpleNamespace

import numpy as np
import pytest
from bloodbowl.playing import dealt, legal_of, only, unfinished
from bloodbowl.scenes import ONLY, home_turn

import scrimmage
from scrimmage import champion, searching
from scrimmage.a2c_agent.networks import build
from scrimmage.a2c_agent.policy import FrozenPolicy, weights
from scrimmage.bloodbowl import new_game, opponents
from scrimmage.bloodbowl.actions import Action
from scrimmage.bloodbowl.campaign import BloodBowlCampaign
from scrimmage.bloodbowl.encoders.effects import Tactic
from scrimmage.bloodbowl.encoders.networks import ready
from scrimmage.bloodbowl.interop.agent import seconds_to_search
from scrimmage.bloodbowl.positions import as_tick, pack
from scrimmage.bloodbowl.search.lookahead import STYLE, LookAhead
from scrimmage.bloodbowl.search.outcomes import MAX_OUTCOMES
from scrimmage.bloodbowl.state import AWAY, Event, Place
from scrimmage.client.runs.campaigns import load
from scrimmage.errors import InputError
from scrimmage.settings.learners import ActorCritic


class Blind:
    """A network that likes every option the same and expects nothing. It counts the positions that it is shown."""

    shown = 0

    def __call__(self, batch):
        self.shown += len(batch.counts)
        return np.zeros(batch.counts.sum()), np.zeros(len(batch.counts))


def looked(scene, simulations=2000, network=None, is_negamax=True, **worth):
    """The search, and what each legal action is worth by it."""
    search = LookAhead(ready("scorer", 11), network or Blind(), only(**worth), simulations, is_negamax)
    search.style = STYLE._replace(depth=1.0, trust=1e-4)
    search(pack(scene.games, ONLY), 1)
    edges = search._edges[: search._nodes["edges"][0]]
    return search, dict(zip(edges["aim"]["action"].tolist(), edges, strict=True))


def outcomes(search, edge):
    own = slice(edge["first_outcome"], edge["first_outcome"] + edge["outcomes"])
    return zip(search._nodes["chance"][own], search._games[own], strict=True)


def test_a_dodge_and_the_fall_after_it_have_their_odds():
    scene = home_turn(L=(11, 8), l=(10, 8)).play(Action.START_MOVE, "L")
    search, edges = looked(scene, touchdown=1)
    ends = collections.Counter()
    for chance, g in outcomes(search, edges[scene.index(Action.MOVE, (12, 8))]):
        player = g["players"][scene.names.index("L")]
        ends[bool(g["side"] == AWAY), bool(player["stunned"] or player["place"] != Place.PITCH)] += chance
    assert ends == pytest.approx({(False, False): 2 / 3, (True, False): 26 / 108, (True, True): 10 / 108})


@pytest.mark.parametrize(("rerolls", "chance"), [(0, 2 / 3), (1, 8 / 9)])
def test_a_touchdown_behind_a_dodge_is_worth_its_chance(rerolls, chance):
    scene = home_turn(L=(2, 8), l=(3, 8), ball="L", rerolls=rerolls).play(Action.START_MOVE, "L")
    assert looked(scene, touchdown=1)[1][scene.index(Action.MOVE, (1, 8))]["worth"] == pytest.approx(chance)


def test_a_run_with_many_rolls_keeps_its_odds():
    scene = home_turn(C=(11, 8), l=(12, 8), l2=(6, 7), l3=(6, 9), ball="C").play(Action.START_MOVE, "C")

    def eager(batch):
        return 50.0 * batch.options.reshape(-1).view(Tactic.dtype)["scores"].astype(float), np.zeros(len(batch.counts))

    search = LookAhead(ready("tactician", 11), eager, only(touchdown=1), 1, True)
    chance = search(pack(scene.games, ONLY), 1).max() / 100
    assert 0.3 < chance < 0.7
    assert search._edges[0]["worth"] == pytest.approx(chance, abs=0.02)


def test_a_critic_that_expects_to_win_on_either_side_is_asked_only_for_its_own():
    def hopeful(batch):
        return np.zeros(batch.counts.sum()), np.ones(len(batch.counts))

    _, edges = looked(home_turn(L=(11, 8), l=(10, 8)), 200, hopeful, is_negamax=False)
    assert [edge["worth"] for edge in edges.values()] == pytest.approx([1] * len(edges))


def test_it_counts_the_rewards_that_the_checkpoint_was_paid_at_its_own_step():
    campaign = load("botbowl-1-league")
    tensors, half = weights(build(campaign, ready("tactician", 1).inputs)), campaign.steps // 2
    sessions = [FrozenPolicy(campaign, tensors | {"steps": np.array(at)}, 5).session() for at in (0, half)]
    assert [one._look_ahead._pay[Event.TOUCHDOWN] for one in sessions] == pytest.approx([0.5, 0.325])


def test_it_finds_a_touchdown_that_is_some_choices_away():
    scene = home_turn(L=(3, 1), B=(20, 8), l=(20, 14), ball="L")
    _, edges = looked(scene, touchdown=1)
    assert edges[scene.index(Action.START_MOVE, "L")]["worth"] == pytest.approx(1, abs=0.01)
    assert edges[Action.END_TURN]["worth"] == 0


@pytest.mark.parametrize("simulations", [1, 50, 300])
def test_the_budget_is_kept_but_for_the_outcomes_of_one_choice(simulations):
    looked(home_turn(B=(11, 8), l=(10, 8), L=(9, 7), ball="l"), simulations, network := Blind(), win=1)
    assert simulations < network.shown <= simulations + MAX_OUTCOMES


def test_out_of_time_it_leaves_the_choice_to_the_policy():
    with searching.within(0):
        looked(home_turn(B=(11, 8), l=(10, 8)), 300, network := Blind(), win=1)
    assert network.shown == 1


def test_a_search_gets_a_share_of_the_shortest_running_clock():
    def clock(seconds, used, paused_at=None):
        return SimpleNamespace(
            seconds=seconds, started_at=time.time() - used - 3, paused_seconds=3, paused_at=paused_at
        )

    def allowed(*clocks, enforced=True):
        config = SimpleNamespace(competition_mode=enforced)
        return seconds_to_search(SimpleNamespace(state=SimpleNamespace(clocks=clocks), config=config))

    assert allowed(clock(120, 18)) == pytest.approx(10, abs=0.5)
    assert allowed(clock(120, 119, paused_at=1.0), clock(5, 0)) == pytest.approx(0.3, abs=0.1)
    assert allowed(clock(120, 119)) < 0
    assert allowed(clock(5, -3600)) == pytest.approx(0.3)  # the organiser's time of day is ahead
    assert allowed() == allowed(clock(5, 9), enforced=False) == np.inf


@pytest.mark.parametrize(
    ("network", "size", "pathfinding"),
    [("tactician", 3, False), ("tactician", 3, True), ("planner", 1, True), ("cnn", 1, False)],
)
def test_any_actor_critic_searches_legally_whatever_the_batch(network, size, pathfinding):
    campaign = BloodBowlCampaign(size=size, games_per_trial=1, learner=ActorCritic(network=network, hidden=8))
    policy = FrozenPolicy(campaign, weights(build(campaign, ready(campaign.encoder, size).inputs)), 6)
    table, together, alone = dealt(size, 2, 0, pathfinding=pathfinding), policy.session(), policy.session()
    for slots in unfinished(table):
        positions = pack(table.games, slots)
        actions = together.act(as_tick(positions, slots, table.numbers[slots]), 7)
        assert all(action in legal_of(table.games[slot]) for slot, action in zip(slots, actions, strict=True))
        if slots[0] == 0 and table.games["half"][0] == 1:
            assert alone.act(as_tick(positions[:1], ONLY, table.numbers[:1]), 7)[0] == actions[0]
        table.play(slots, actions)


def test_the_dice_to_come_change_no_choice():
    game, agents = new_game(size=3, seed=0), [scrimmage.load("search:30:champion", size=3) for _ in range(2)]
    bots, slot = [opponents.start("search:30:champion", 3) for _ in range(2)], np.arange(1)
    assert agents[0].act(game) == agents[1].act(game) == game.legal()[0]
    for move in range(120):
        twins = game.record, game.clone(seed=move).record
        (action,) = {int(bot(twin, slot, 0, np.zeros(1, np.uint64))[0]) for bot, twin in zip(bots, twins, strict=True)}
        game.play(action)


@pytest.mark.parametrize(
    ("text", "player", "simulations"),
    [
        ("champion", "champion", 0),
        ("Search:champion", "champion", searching.SIMULATIONS),
        ("search:25:runs/a:b", "runs/a:b", 25),
        ("search:25", "25", searching.SIMULATIONS),
    ],
)
def test_a_name_gives_its_player_and_its_budget(text, player, simulations):
    assert searching.split(text) == (player, simulations)
    assert searching.joined(player, simulations) == text.lower()


@pytest.mark.parametrize(
    ("player", "complaint"),
    [
        ("search:", "should name a trained player"),
        ("search:search:champion", "should name a trained player"),
        ("search:0:champion", "from 1 to 20,000"),
        ("search:-5:champion", "from 1 to 20,000"),
        ("search:20001:champion", "from 1 to 20,000"),
        ("search:heuristic", "heuristic cannot search"),
        (f"search:{champion.path('rps')}", "cannot search; only a policy that was trained by A2C or PPO"),
        ("search:nobody", "unknown player 'nobody'"),
    ],
)
def test_who_cannot_search_is_told_why(player, complaint):
    for find in (scrimmage.load, opponents.load):
        with pytest.raises(InputError, match=complaint):
            find(player)
