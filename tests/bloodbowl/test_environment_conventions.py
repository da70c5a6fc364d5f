"""What researchers expect of any environment: copies, fair opponents, and Gymnasium's keywords."""

import copy
import pickle
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from bloodbowl.playing import only
from bloodbowl.scenes import ONLY, home_turn
from gymnasium.utils.env_checker import data_equivalence

from scrimmage import checkpoint
from scrimmage.a2c_agent.policy import load_bot
from scrimmage.bloodbowl import pettingzoo_env
from scrimmage.bloodbowl.actions import Action
from scrimmage.bloodbowl.opponents import SCRIPTED
from scrimmage.bloodbowl.rewards import Ledger, account, weights
from scrimmage.bloodbowl.rules import engine
from scrimmage.bloodbowl.state import blank_game
from scrimmage.errors import InputError

ID = "scrimmage.bloodbowl:BloodBowl-v0"
STORED = Path(__file__).parents[1] / "stored" / "format-1"
COPIERS = [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))]


def sample(masks, rng):
    return (rng.random(masks.shape) * masks).argmax(axis=-1)


def steps(env, count, seed=0):
    """Random play, through the ends of games."""
    rng = np.random.default_rng(seed)
    for _ in range(count):
        yield (step := env.step(sample(env.unwrapped.action_masks(), rng)))
        if step[2] is True:
            env.reset()


def same(one, other):
    return data_equivalence(tuple(one), tuple(other), exact=True)


@pytest.mark.parametrize("copier", COPIERS)
@pytest.mark.parametrize("make", [gymnasium.make, lambda *given, **more: gymnasium.make_vec(*given, 3, **more)])
@pytest.mark.parametrize("opponent", ["heuristic", "champion"])
def test_a_copy_plays_on_like_its_original(copier, make, opponent):
    env = make(ID, size=1, opponent=opponent, side="random")
    env.reset(seed=0)
    list(steps(env, 10))
    theirs = list(steps(copier(env), 120))
    assert same(theirs, steps(env, 120))
    assert any(np.any(reward) for _, reward, *_ in theirs)
    assert any(np.any(over) for _, _, over, *_ in theirs)


@pytest.mark.parametrize("copier", COPIERS)
def test_a_pettingzoo_copy_plays_on_like_its_original(copier):
    def play(env):
        env.reset()
        rng = np.random.default_rng(0)
        for _ in env.agent_iter():
            seen, reward, over, _, _ = env.last()
            yield reward
            env.step(None if over else sample(seen["action_mask"], rng))

    env = pettingzoo_env(size=3)
    env.reset(seed=0)
    theirs = list(play(copier(env)))
    assert theirs == list(play(env))
    assert len(theirs) > 100


def test_environments_that_share_a_policy_keep_their_own_plans():
    policy = load_bot(str(STORED / "league"))
    shared, alone = ([gymnasium.make(ID, size=3, opponent=o) for _ in range(2)] for o in (policy, STORED / "league"))
    for seed, env in [*enumerate(shared), *enumerate(alone)]:
        env.reset(seed=seed)
    in_turn = list(zip(*(steps(env, 60) for env in shared), strict=True))
    assert same(in_turn, zip(*(list(steps(env, 60)) for env in alone), strict=True))


def test_an_opponent_can_neither_foresee_the_dice_nor_touch_the_game():
    foreseen = []

    def peeker(games, slots, seed, numbers):
        action = SCRIPTED["random"](games, slots, seed, numbers)
        live, redealt = env.unwrapped._table.games.copy(), blank_game(3)
        engine.start(redealt, slots, np.uint64(seed), numbers)
        engine.start(dealt := blank_game(3), slots, np.uint64(seed), env.unwrapped._table.numbers)
        assert redealt["generator"] != dealt["generator"]
        assert engine.play(games, slots, action) == engine.play(live, slots, action) == -1
        if live["draw_count"]:
            foreseen.append(games["draws"][0, 0] == live["draws"][0, 0])
        games["teams"]["score"] = 99
        return action.tolist()

    env = gymnasium.make(ID, size=3, opponent=peeker)
    env.reset(seed=0)
    assert max(info["touchdowns_against"] for *_, info in steps(env, 500)) < 99
    assert len(foreseen) > 25
    assert np.mean(foreseen) < 0.4


def test_a_policy_for_another_size_or_game_is_refused():
    with pytest.raises(InputError, match="for size 1, not 3"):
        gymnasium.make(ID, size=3, opponent=str(STORED / "cnn"))
    with pytest.raises(InputError, match="not Blood Bowl"):
        gymnasium.make(ID, size=3, opponent=STORED / "rps")


def test_a_str_goes_wherever_a_path_does():
    run = STORED / "bloodbowl"
    assert checkpoint.load(str(run))[0].counters == checkpoint.load(run)[0].counters
    assert checkpoint.Checkpoint.read(str(run / "best.safetensors")).campaign.size == 1


@pytest.mark.parametrize("mode", ["vector_entry_point", "sync"])
def test_max_episode_steps_truncates_as_in_gymnasiums_own_vectors(mode):
    env = gymnasium.make_vec(ID, 2, mode, size=3, max_episode_steps=5, disable_env_checker=True)
    _, info = env.reset(seed=0)
    cuts = []
    for _ in range(12):
        _, _, over, truncated, info = env.step(info["action_mask"].argmax(axis=1))
        assert not over.any()
        cuts.append(truncated.all())
    assert np.flatnonzero(cuts).tolist() == [4, 10]


def test_a_reset_mask_starts_only_its_games():
    env = gymnasium.make_vec(ID, 2, size=3)
    env.reset(seed=0)
    *_, (before, *_) = steps(env, 30)
    after, _ = env.reset(options={"reset_mask": np.array([True, False])})
    assert [(before["vector"][i] == after["vector"][i]).all() for i in range(2)] == [False, True]


def test_numpy_scalars_count_as_numbers():
    options = {"size": np.int64(3), "raw_mask": np.True_, "rewards": {"win": np.float32(2), "catch": np.int8(1)}}
    for make in (gymnasium.make, lambda *given, **more: gymnasium.make_vec(*given, np.int32(2), **more)):
        assert same(make(ID, **options).reset(seed=np.int64(1)), make(ID, size=3, raw_mask=True).reset(seed=1))
    env = pettingzoo_env(**options)
    env.reset(seed=np.uint8(1))
    assert env.options.rewards.win == 2


def test_a_scoring_drive_keeps_the_potential_that_the_docs_state():
    scene, ledger = home_turn(ball=(4, 8), L=(6, 8), l=(20, 3)), np.zeros(1, Ledger.dtype)
    moves = [(Action.START_MOVE, "L", []), *((Action.MOVE, (x, 8), [6] * (x == 4)) for x in range(5, 0, -1))]
    for move in moves:
        account(scene.play(*move).games, ledger, ONLY, weights(only(potential=1.0)))
    assert scene.g["teams"]["score"][0] == 1
    assert ledger["total"][0, 0] == 2 + 24  # to the ball, and from his own end zone to the square before the other
