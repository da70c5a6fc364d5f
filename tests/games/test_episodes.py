"""Episodes as the actors are shown them: their ends, agents, seats and failures."""

import collections
import json
import re

import numpy as np
import pytest
import tomlkit
from games.episodes import Trial
from support import scrimmage

from scrimmage.client.runs import campaigns
from scrimmage.errors import GameError, InputError
from scrimmage.games.adapters.match import episode_seeds
from scrimmage.games.registry import find
from scrimmage.protocol.pb.episodes_pb2 import EnvironmentConfig

GUESS, FAULTY = "gymnasium:toys/Guess-v0", "gymnasium:toys/Faulty-v0"
NIM, CROWD = "pettingzoo:toys/nim-v0", "pettingzoo:toys/crowd-v0"


def paid(trial):
    """For each seat, what its agents were sent in each episode; and how many endings there were."""
    totals, playing, ends = collections.defaultdict(float), {}, 0
    for ticks in trial.play():
        for seat, tick in enumerate(ticks):
            for slot, reward in zip(tick.endings.slots, tick.endings.rewards, strict=True):
                totals[seat, playing.pop((seat, slot))] += reward
                ends += 1
        for seat, tick in enumerate(ticks):
            for slot, number, reward in zip(tick.slots, tick.numbers.tolist(), tick.rewards, strict=True):
                assert playing.setdefault((seat, slot), number) == number
                totals[seat, number] += reward
    assert not playing
    return totals, ends


@pytest.mark.parametrize(
    ("game", "changes"),
    [(GUESS, ()), (NIM, ()), (NIM, ("seats=1",)), (CROWD, ()), (CROWD, ("seats=2",)), (CROWD, ("step_limit=3",))],
)
def test_every_reward_and_ending_is_delivered_whatever_the_batch(game, changes):
    wide, narrow = (Trial(game, *changes, total=9, at_once=at_once, first=5) for at_once in (4, 1))
    (totals, ends), agents, seats = paid(wide), wide.spaces.agents, wide.rules.seats
    assert (totals, ends) == paid(narrow)
    assert ends == 9 * agents
    assert sorted(wide.results, key=lambda result: result.game) == narrow.results
    for result in wide.results:
        returns = [result.reward * agents, 0] if seats == 1 else [result.reward, result.reward_against * (agents - 1)]
        assert [totals[seat, result.game] for seat in (0, 1)] == pytest.approx(returns, abs=1e-5)


def test_unlike_agents_share_one_layout_and_leave_one_by_one():
    trial = Trial(CROWD)
    trial.step(np.array([[1], [0], [3]]))
    rows = trial.rows(trial.tick)
    assert rows["vector"].tolist() == [[1, 0, 0, 1, 0, 0], [1, 1, 0, 0, 1, 0], [1, 1, 1, 0, 0, 1]]
    assert rows["mask"].tolist() == [[1, 1, 0, 0], [1, 1, 1, 0], [1, 1, 1, 1]]
    assert trial.tick.rewards.tolist() == [1, 0, 1]
    course = [(t.slots.tolist(), t.endings.slots.tolist(), t.endings.truncated.tolist()) for (t,) in trial.play()]
    assert course[1:] == [([1, 2], [0], [False]), ([2], [1], [False]), ([], [2], [True])]
    assert trial.rows(trial.tick.endings)["vector"].tolist() == [[4, 4, 4, 0, 0, 1]]


@pytest.mark.parametrize(
    ("game", "changes", "seats"),
    [
        (GUESS, (), 1),
        (NIM, (), 2),
        (NIM, ("options.players=3",), 2),
        (NIM, ("seats=1",), 1),
        (CROWD, (), 1),
        (CROWD, ("options.agents=2",), 2),
        (CROWD, ("options.agents=2", "options.shared=true"), 1),
        (CROWD, ("seats=2",), 2),
    ],
)
def test_agents_that_compete_get_two_seats_unless_the_campaign_chooses(game, changes, seats):
    assert campaigns.load(game, changes).seats == seats


@pytest.mark.parametrize("players", [2, 3])
def test_the_first_seat_takes_each_agent_in_turn_and_the_higher_return_wins(players):
    for number in range(6):
        trial = Trial(NIM, f"options.players={players}", first=number)
        movers = [(seat, slot) for ticks in trial.play() for seat, tick in enumerate(ticks) for slot in tick.slots]
        assert all((seat == 0) == (slot == number % players) for seat, slot in movers)
        (result,), (last_seat, _) = trial.results, movers[-1]
        assert (result.points, result.points_against, result.length) == (1 - last_seat, last_seat, len(movers))


def test_a_step_limit_truncates_every_agent_at_its_true_last_observation():
    trial = Trial(NIM, "step_limit=1", "seats=1", total=2)
    sticks = trial.rows(trial.tick)["vector"][0, :13].argmax()
    trial.step(np.array([[2]]))
    assert (trial.tick.endings.truncated.tolist(), trial.tick.numbers.tolist()) == ([True, True], [1])
    assert trial.rows(trial.tick.endings)["vector"][:, :13].argmax(1).tolist() == [sticks - 3] * 2


@pytest.mark.parametrize(("limit", "truncated"), [(7, True), (8, False)])
def test_a_termination_at_the_step_limit_is_no_truncation(limit, truncated):
    *ticks, (last,) = Trial(GUESS, f"step_limit={limit}").play()
    assert (len(ticks), last.endings.truncated.tolist()) == (limit, [truncated])


@pytest.mark.parametrize(("limit", "total"), [(3, 0), (3, 99), (500, 0), (500, 99)])
def test_a_native_vector_environment_ends_episodes_as_a_single_one_does(limit, total):
    trial = Trial("gymnasium:CartPole-v1", f"options.max_episode_steps={limit}", total=total, at_once=2)
    before = {}
    while len(trial.results) < 6:
        rows = trial.rows(trial.tick)["vector"]
        before |= zip(trial.tick.slots.tolist(), rows, strict=True)
        trial.step(np.ones((len(rows), 1)))
        assert (trial.tick.endings.truncated == (limit == 3)).all()
        for place in np.flatnonzero(trial.tick.endings.truncated):
            (x, speed, *_), last = before[trial.tick.endings.slots[place]], trial.rows(trial.tick.endings)[place]
            assert last["vector"][0] == pytest.approx(x + 0.02 * speed, abs=1e-6)  # one step on, and not a reset
    assert all(result.reward == result.length <= limit for result in trial.results)
    assert len({result.game for result in trial.results}) == len(trial.results)


@pytest.mark.parametrize(
    ("fault", "step", "cause"),
    [
        ("reset", 0, r"RuntimeError: no world for seed SEED \(toy_environments.py, line \d+\)"),
        ("step", 3, r"RuntimeError: the world of seed SEED fell over \(toy_environments.py, line \d+\)"),
        ("observation", 3, r"an observation is not finite \(NaN or infinite\)"),
        ("reward", 3, r"a reward is not finite \(NaN or infinite\)"),
        ("shape", 3, r".*an observation has the shape \(3,\), where its space is Box.*"),
        ("mask", 3, "its mask allows no action"),
    ],
)
def test_a_failure_is_worded_with_its_cause_episode_and_seed(fault, step, cause):
    with pytest.raises(GameError) as error:
        list(Trial(FAULTY, f"options.fault={fault}", total=9, at_once=3, first=40, seed=7).play())
    (seed,) = episode_seeds(7, np.array([43], np.uint64))
    expected = rf"{FAULTY} failed at step {step} of episode 43 \(reset with seed SEED\): {cause}"
    assert re.fullmatch(expected.replace("SEED", str(seed)), str(error.value)), error.value


REFUSED = [
    ("gymnasium:CartPol-v1", {}, "no environment has that id; the nearest is 'CartPole-v1'"),
    ("pettingzoo:toys/nym-v0", {}, "no environment has that id; the nearest is 'toys/nim-v0'"),
    ("gymnasium:toy_environments:toys/Guess-v0", {}, "cannot name a module"),
    (FAULTY, {"fault": "../model"}, "may be a path or an import name"),
    (FAULTY, {"fault": [{"file": "model.xml"}]}, "may be a path or an import name"),
    (GUESS, {"render_mode": "human"}, "render_mode is chosen when a replay is drawn"),
    (GUESS, {"colour": 1}, "cannot make .* unexpected keyword argument 'colour'"),
    ("gymnasium:toys/Lacking-v0", {}, r"cannot make .*toys\[physics\].*No module named 'absent_physics'"),
]


@pytest.mark.parametrize(("game", "options", "complaint"), REFUSED)
def test_the_client_and_the_environment_service_each_refuse(game, options, complaint, tmp_path):
    task = {"game": game, "options": options}
    (file := tmp_path / "mine.toml").write_text(tomlkit.dumps(task))
    with pytest.raises(InputError, match=complaint):
        campaigns.load(str(file))
    with pytest.raises(InputError, match=complaint):
        find(game).match(EnvironmentConfig(task=json.dumps(task), slots=1).SerializeToString()).begin()


@pytest.mark.parametrize(
    ("game", "change", "complaint"),
    [
        ("gymnasium:Pendulum-v1", "learner.algorithm=dqn", "is continuous; use ppo"),
        (GUESS, "seats=2", "has one agent"),
        (GUESS, "opponent=heuristic", "has one seat"),
        (GUESS, "learner.network=cnn", "it can be mlp"),
    ],
)
def test_a_campaign_must_suit_its_environment(game, change, complaint):
    with pytest.raises(InputError, match=complaint):
        campaigns.load(game, [change])


def test_training_spreads_the_episodes_that_only_a_time_limit_ends():
    trial, cuts = Trial("gymnasium:Pendulum-v1", "options.max_episode_steps=8", total=0, at_once=4), []
    for _ in range(16):
        trial.step()
        cuts.append(trial.tick.endings.slots.tolist())
        assert trial.tick.endings.truncated.all()
    assert cuts == [[], [0], [], [1], [], [2], [], [3]] * 2
    assert [result.length for result in trial.results] == [8] * 5


def test_an_environment_may_print_and_end_with_an_empty_mask(tmp_path):
    changes = ("--set", "learner.algorithm=dqn", "--set", "evaluation.games=2")
    out, _ = scrimmage("train", "gymnasium:toys/Chatty-v0", "--steps", 3000, *changes, "--json", cwd=tmp_path)
    assert json.loads(out)["evaluation"]["mean_return"] == 1
