"""Any learner on any game, through the real commands and services."""

import re
import shutil

import numpy as np
import pytest
from games.episodes import Trial
from support import Process

from scrimmage import checkpoint
from scrimmage.errors import InputError
from scrimmage.learning import policies
from scrimmage.learning.encoders import FlatEncoder

GUESS, ENDLESS, NIM = "gymnasium:toys/Guess-v0", "gymnasium:toys/Endless-v0", "pettingzoo:toys/nim-v0"
_ANY = {"gamma": 0.9, "hidden": 32, "layers": 2, "learning_rate": 0.01, "half_rate_steps": 0}
_ACTOR_CRITIC = _ANY | {"steps_per_update": 4, "entropy_coef": 0.01, "scale_observations": True, "scale_returns": True}
_ACTOR_CRITIC |= {"gae_lambda": 0.95}
LEARNERS = {
    "a2c": _ACTOR_CRITIC | {"steps_per_update": 2},
    "ppo": _ACTOR_CRITIC | {"clip": 0.2, "epochs": 2, "minibatches": 2},
    "dqn": _ANY
    | {"batch_size": 32, "steps_per_update": 16, "target_sync_steps": 100, "n_steps": 1, "epsilon_steps": 2000},
}


def train(stack, campaign, run, algorithm, steps, *changes, **keywords):
    learner = [f"learner.{key}={value}" for key, value in {"algorithm": algorithm, **LEARNERS[algorithm]}.items()]
    changes = ("trials=1", "games_per_trial=32", "evaluation.games=0", *learner, *changes)
    options = [part for change in changes for part in ("--set", change)]
    return stack.run("train", campaign, "--out", run, "--steps", steps, *options, **keywords)


def first_value(run):
    """What the run's policy expects to earn from the start of an episode."""
    (campaign, policy), observations = policies.load(run), Trial(ENDLESS).tick.observations
    if campaign.learner.algorithm == "dqn":
        return policy.values(observations).max()
    return policy.network.value(policy.network(policy.encoder.encode(observations).batch)[1]).item()


@pytest.mark.parametrize(("terminates", "value"), [(False, 5), (True, 1)])
@pytest.mark.parametrize("algorithm", LEARNERS)
def test_a_time_limit_is_not_the_end_of_the_world(algorithm, terminates, value, stack, tmp_path):
    train(stack, ENDLESS, tmp_path, algorithm, 6000, "learner.gamma=0.8", f"options.terminates={terminates}")
    assert first_value(tmp_path) == pytest.approx(value, rel=0.05)


@pytest.fixture(scope="module")
def guesser(stack, tmp_path_factory):
    train(stack, GUESS, run := tmp_path_factory.mktemp("guesser"), "ppo", 4000, "learner.gamma=0.5")
    return run


def test_an_evaluation_gives_a_return_with_its_interval_at_any_concurrency(stack, guesser):
    result = stack.json("eval", guesser, "--games", 30)
    assert result == stack.json("eval", guesser, "--games", 30, "--concurrency", 3)
    low, high = result["mean_return_interval"]
    assert 7.5 < low < result["mean_return"] < high < 8.2
    assert (result["against"], result["mean_length"], "wins" in result) == (None, 8, False)
    assert "nobody to play --against" in stack.run("eval", guesser, "--against", "random", status=2)[1]


def test_a_checkpoint_of_another_encoder_version_is_refused_by_name(guesser, monkeypatch):
    monkeypatch.setattr(FlatEncoder, "NAME", "flat-v99")
    with pytest.raises(InputError, match=r"trained on the encoder flat-v\d; this Scrimmage has flat-v99"):
        checkpoint.load(guesser)


def scaling(run):
    tensors = checkpoint.load(run)[0].tensors
    return {
        name.removeprefix("policy/"): one for name, one in tensors.items() if re.search("observations|returns", name)
    }


def test_scaling_is_saved_and_a_resume_continues_it(stack, tmp_path):
    faultless = ("gymnasium:toys/Faulty-v0", tmp_path, "ppo", 20 * 128, "options.fault=none", "learner.gamma=0.5")
    train(stack, *faultless)
    before = scaling(tmp_path)
    assert before["observations.mean"] == pytest.approx([2, 2], abs=0.5)  # it shows 0 to 4, and then 5 at its end
    assert before["observations.deviation"] == pytest.approx([2**0.5] * 2, abs=0.3)
    assert 1 < before["returns.mean"] < 2
    stack.run("train", "--resume", tmp_path, "--steps", checkpoint.load(tmp_path)[0].counters.steps + 128)
    after = scaling(tmp_path)
    for scale in ("observations", "returns"):
        assert after[f"{scale}.updates"] == before[f"{scale}.updates"] + 1 > 10
        assert 0 < np.abs(after[f"{scale}.mean"] - before[f"{scale}.mean"]).max() < 0.2


def test_two_replicas_of_ppo_with_scaling_end_with_equal_weights(stack, tmp_path):
    second = Process("a2c_agent", tmp_path).ready()
    try:
        hosts = {"A2C_AGENT_HOST": f"127.0.0.1:{stack['a2c_agent'].port},127.0.0.1:{second.port}"}
        train(stack, "gymnasium:Pendulum-v1", tmp_path / "run", "ppo", 1000, env=hosts)
        weights = stack.json("train", "--resume", tmp_path / "run", "--steps", 3000, env=hosts)["weights"]
    finally:
        second.kill()
    assert weights == [weights[0]] * 2
    assert scaling(tmp_path / "run")["observations.updates"] > 5


def test_a_two_player_game_has_a_league_an_evaluation_and_a_tournament(stack, tmp_path):
    run, league = tmp_path / "nim", ("snapshot_steps=2000", "self_share=0.4", "opponent_share=0.3")
    train(stack, NIM, run, "ppo", 10_000, *(f"league.{change}" for change in league))
    options = ("--games", 100, "--seed", 2)
    result = stack.json("eval", run, *options)
    assert result["wins"] == 100 - result["losses"] >= 80
    first = shutil.copy(min((run / "snapshots").iterdir()), tmp_path / "early.safetensors")
    players = stack.json("tournament", run, "random", first, *options, "--out", tmp_path / "all.png")["players"]
    assert players[-1]["label"] == "random"
    (ours,) = (player for player in players if player["label"] == "nim")
    assert ours["against"][-1]["wins"] == result["wins"]


def test_unlike_agents_learn_one_policy(stack, tmp_path):
    out, _ = train(stack, "pettingzoo:toys/crowd-v0", tmp_path, "ppo", 6000, "evaluation.games=8")
    assert float(re.search(r"Evaluation: mean return ([\d.]+) ", out)[1]) > 2.8  # of 3; random play earns 1


@pytest.mark.slow
def test_ppo_learns_rock_paper_scissors(stack):
    assert (
        stack.json("train", "rps", "--set", "learner.algorithm=ppo", "--set", "evaluation.games=40")["evaluation"][
            "wins"
        ]
        >= 36
    )


@pytest.mark.slow
def test_dqn_learns_blood_bowl(stack):
    changes = ("learner.algorithm=dqn", "learner.epsilon_steps=15000", "evaluation.games=100")
    outcome = stack.json("train", "botbowl-1", "--steps", 30_000, *(part for one in changes for part in ("--set", one)))
    assert outcome["evaluation"]["wins"] >= 80


@pytest.mark.parametrize(
    ("fault", "algorithm", "cause"),
    [("reset", "a2c", "RuntimeError: no world"), ("step", "dqn", "fell over"), ("observation", "ppo", "not finite")],
)
def test_a_failing_environment_gives_one_message_and_its_run_is_saved(fault, algorithm, cause, stack, tmp_path):
    changes = (f"options.fault={fault}", "options.after=8")
    _, err = train(stack, "gymnasium:toys/Faulty-v0", tmp_path, algorithm, 10**6, *changes, status=1)
    (message,) = (line for line in err.splitlines() if "failed" in line)
    steps = checkpoint.load(tmp_path)[0].counters.steps
    assert re.match(
        rf"Error: .* of episode 256 \(reset with seed \d+\): .*{cause}.* saved at step {steps:,}\.", message
    )
    assert steps > 1000
    assert "Traceback" not in (stack.folder / "environment.log").read_text()


@pytest.mark.parametrize(
    ("game", "complaint"),
    [
        ("gymnasium:CartPol-v1", "the nearest is"),
        ("gymnasium:toys/Lacking-v0", "toys[physics]"),
        ("gymnasium:os:X", "module"),
    ],
)
def test_an_environment_that_cannot_be_made_gives_one_message_and_no_run(game, complaint, stack, tmp_path):
    (message,) = stack.run("train", game, "--out", tmp_path / "run", status=2)[1].splitlines()
    assert complaint in message
    assert not (tmp_path / "run").exists()
