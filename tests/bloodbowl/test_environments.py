"""The Gymnasium and PettingZoo environments."""

import copy
import importlib.util
import subprocess
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from bloodbowl.playing import only
from bloodbowl.scenes import home_turn
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env, data_equivalence
from pettingzoo.test import api_test, seed_test

from scrimmage.bloodbowl import pettingzoo_env
from scrimmage.bloodbowl.actions import Action
from scrimmage.bloodbowl.presentation import drawing
from scrimmage.bloodbowl.state import AWAY, HOME
from scrimmage.bloodbowl.table import IllegalActionError
from scrimmage.errors import InputError

ID = "scrimmage.bloodbowl:BloodBowl-v0"
NEVER_LEGAL = int(Action.USE_SKILL)
TOUCHDOWNS = only(touchdown=1.0)


def sample(masks, rng):
    return (rng.random(masks.shape) * masks).argmax(axis=-1)


def python(*arguments):
    return subprocess.run([sys.executable, "-P", *arguments], capture_output=True, text=True, check=True).stdout


@pytest.mark.filterwarnings("ignore:an action outside the action mask")
@pytest.mark.parametrize("size", [1, 5, 11])
def test_the_libraries_own_checks_pass(size):
    check_env(gymnasium.make(ID, size=size))
    api_test(pettingzoo_env(size=size), num_cycles=2000)
    seed_test(lambda: pettingzoo_env(size=size))


@pytest.mark.parametrize(("side", "number"), [("home", HOME), ("away", AWAY)])
def test_an_episodes_rewards_include_the_opponents_turns_and_the_result(side, number):
    env = gymnasium.make(ID, size=3, opponent="heuristic", side=side, rewards=only(touchdown=1.0, win=10.0))
    (seen, info), total, over = env.reset(seed=1), 0.0, False
    env.action_space.seed(1)
    while not over:
        assert seen in env.observation_space
        assert (env.action_masks() == info["action_mask"]).all()
        assert env.action_masks().sum() > 1
        seen, reward, over, truncated, info = env.step(env.action_space.sample(info["action_mask"]))
        total += reward
    assert (info["side"], truncated) == (number, False)
    assert total == info["touchdowns"] - info["touchdowns_against"] - 10 < -10
    with pytest.raises(ResetNeeded):
        env.step(0)


def test_forced_decisions_can_be_asked():
    _, info = gymnasium.make(ID, size=1, side="away", ask_forced=True).reset(seed=0)
    assert np.flatnonzero(info["action_mask"]).tolist() == [Action.START_GAME]


def test_an_illegal_action_forfeits_with_a_warning():
    env = gymnasium.make(ID, size=1)
    env.reset(seed=0)
    with pytest.warns(UserWarning, match="forfeits"):
        _, reward, over, _, info = env.step(NEVER_LEGAL)
    assert (reward, over, info["illegal_action"]) == (-1, True, True)


@pytest.mark.parametrize(
    ("action", "error"),
    [
        (NEVER_LEGAL, IllegalActionError),
        (-1, IllegalActionError),
        (20.0, InputError),
        (None, InputError),
        (2**70, InputError),
    ],
)
def test_a_refused_action_changes_nothing(action, error):
    env, twin = (gymnasium.make(ID, size=1, on_illegal="raise") for _ in range(2))
    legal = env.reset(seed=0)[1]["action_mask"].argmax()
    twin.reset(seed=0)
    with pytest.raises(error, match=str(action)):
        env.step(action)
    assert data_equivalence(env.step(legal), twin.step(legal), exact=True)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"size": 4}, "1, 3, 5, 7 and 11"),
        ({"opponent": "clever"}, "'random', 'heuristic'"),
        ({"side": "left"}, "'home'"),
        ({"rewards": {"touchdwn": 2}}, "nearest is 'touchdown'"),
        ({"rawmask": True}, "raw_mask"),
    ],
)
def test_a_wrong_option_is_explained(options, message):
    for make in (gymnasium.make, gymnasium.make_vec):
        with pytest.raises(InputError, match=message):
            make(ID, **options)


def test_a_vector_of_one_plays_the_same_games_as_the_single_environment():
    single, vector = gymnasium.make(ID, size=3, side="random"), gymnasium.make_vec(ID, 1, size=3, side="random")
    seen, many, rng = single.reset(seed=4)[0], vector.reset(seed=4)[0], np.random.default_rng(0)
    for _ in range(2):
        over = False
        while not over:
            assert all((many[key][0] == seen[key]).all() for key in seen)
            actions = sample(vector.action_masks(), rng)
            seen, reward, over, _, _ = single.step(actions[0])
            many, rewards, overs, _, _ = vector.step(actions)
            assert (rewards[0], overs[0]) == (reward, over)
        seen, (many, rewards, overs, _, _) = single.reset()[0], vector.step([NEVER_LEGAL])
        assert (rewards[0], overs[0]) == (0, False)


def test_the_vector_environment_works_under_wrappers_and_overwrites_nothing():
    env = gymnasium.make_vec(ID, 6, size=1, side="random", rewards=TOUCHDOWNS)
    wrapped = gymnasium.wrappers.vector.DictInfoToList(gymnasium.wrappers.vector.RecordEpisodeStatistics(env))
    wrapped.reset(seed=0)
    rng, sides, kept, copies = np.random.default_rng(0), set(), [], []
    for _ in range(300):
        kept.append(wrapped.step(sample(env.action_masks(), rng)))
        copies.append(copy.deepcopy(kept[-1]))
        seen, _, overs, _, infos = kept[-1]
        assert seen in env.observation_space
        for info in (infos[i] for i in np.flatnonzero(overs)):
            assert info["episode"]["r"] == info["touchdowns"] - info["touchdowns_against"]
            sides.add(info["side"])
    assert sides == {HOME, AWAY}
    assert data_equivalence(tuple(step[:4] for step in kept), tuple(step[:4] for step in copies), exact=True)


def test_an_illegal_action_forfeits_only_its_own_game():
    env = gymnasium.make_vec(ID, 3, size=1)
    actions = env.reset(seed=0)[1]["action_mask"].argmax(axis=1)
    actions[1] = NEVER_LEGAL
    with pytest.warns(UserWarning, match="forfeits"):
        _, rewards, overs, _, info = env.step(actions)
    assert overs.tolist() == info["illegal_action"].tolist() == [False, True, False]
    assert rewards[1] == -1
    assert not env.step(env.action_masks().argmax(axis=1))[2].any()
    with pytest.raises(InputError, match="3 integers"):
        env.step([0, 0])


def test_pettingzoo_pays_both_agents_everything():
    env, rng = pettingzoo_env(size=1, rewards=TOUCHDOWNS), np.random.default_rng(0)
    leads = []
    for seed in range(6):
        env.reset(seed=seed)
        totals = dict.fromkeys(env.agents, 0.0)
        for agent in env.agent_iter():
            seen, reward, over, _, info = env.last()
            totals[agent] += reward
            if over:
                leads.append(info["touchdowns"] - info["touchdowns_against"])
                assert totals[agent] == leads[-1]
            env.step(None if over else sample(seen["action_mask"], rng))
    assert any(leads)


def test_pettingzoo_gives_the_waiting_agent_no_action_and_an_offender_the_forfeit():
    env = pettingzoo_env(size=3)
    env.reset(seed=0)
    assert env.agent_selection == "player_1"
    assert not env.observe("player_0")["action_mask"].any()
    with pytest.warns(UserWarning, match="forfeits"):
        env.step(NEVER_LEGAL)
    assert env.rewards == {"player_0": 0, "player_1": -1}
    assert all(env.terminations.values())


def test_drawings_show_the_players_and_the_ball():
    game = home_turn(B=(3, 1), c=(4, 1), prone=["c"], ball="B").play(Action.START_MOVE, "B").g
    assert drawing.as_text(game).splitlines()[4].startswith(" 1    :  . >B*_c  . ")
    picture, half = drawing.as_picture(game), drawing.CELL // 2
    beside_the_initial = picture[drawing.HEADER + 3 * half, 7 * half - 8]
    assert "#" + beside_the_initial.tobytes().hex() == drawing.KITS[HOME]


def test_imports_stay_light():
    heavy = "print([m for m in {} if m in sys.modules])"
    lines = [
        "import sys, gymnasium, scrimmage.bloodbowl as bb",
        heavy.format(("numba", "pettingzoo", "PIL")),
        f"gymnasium.make({ID!r}, size=1).reset(); gymnasium.make_vec({ID!r}, 2, size=1).reset()",
        "bb.pettingzoo_env(size=1).reset()",
        heavy.format(("torch", "grpc", "tensorflow")),
    ]
    assert python("-c", "\n".join(lines)).split() == ["[]", "[]"]


@pytest.mark.skipif(not importlib.util.find_spec("sb3_contrib"), reason="sb3-contrib is not installed")
def test_the_maskable_ppo_example_trains():
    example = Path(__file__).parents[2] / "examples" / "maskable_ppo.py"
    assert "0 illegal actions" in python(str(example), "--steps", "1024", "--games", "2")
