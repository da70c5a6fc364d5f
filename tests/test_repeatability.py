"""The same seed, settings and number of workers give the same weights."""

import json
import re

import pytest
from support import Stack, finish, launch

from scrimmage import checkpoint
from scrimmage.bloodbowl.campaign import BloodBowlCampaign
from scrimmage.client.runs.campaigns import load
from scrimmage.client.services import sizing
from scrimmage.settings.deployment import Deployment

LEAGUE = ["games_per_trial=22", "league.snapshot_steps=2500", "league.snapshots=2", "league.opponent_share=0.1"]
CAMPAIGNS = {
    "botbowl-3": ["steps=8000"],
    "botbowl-1-league": ["steps=14000", "curriculum.anneal_steps=14000", *LEAGUE],
    "botbowl-1": ["steps=0", "games=100"],
    "rps": ["steps=600"],
    "gymnasium:CartPole-v1": ["target_return=60"],
    "gymnasium:Acrobot-v1": ["steps=1000", "learner.algorithm=dqn"],
    "pettingzoo:classic/tictactoe-v3": ["steps=1500", "trials=3", "games_per_trial=2", "league.snapshot_steps=300"],
}


def command(name, run):
    changes = [part for change in ("evaluation.games=0", *CAMPAIGNS[name]) for part in ("--set", change)]
    return "train", name, "--seed", 2, "--out", run, "--json", *changes


def twice(start, name, folder):
    """Side by side, so that each upsets the other's timing."""
    outcomes = [json.loads(finish(one)[0]) for one in [start(*command(name, folder / run)) for run in "ab"]]
    first, second = (checkpoint.load(outcome["run"])[0] for outcome in outcomes)
    assert first.counters.steps == second.counters.steps > 0
    assert first.digest() == second.digest()
    return outcomes[0]


@pytest.mark.parametrize(
    "name",
    [
        "rps",
        "gymnasium:CartPole-v1",
        *(
            pytest.param(name, marks=pytest.mark.slow)
            for name in CAMPAIGNS
            if re.search("botbowl|Acrobot|tictac", name)
        ),
    ],
)
def test_on_running_services(stack, name, tmp_path):
    twice(stack.launch, name, tmp_path)


@pytest.mark.skipif(Deployment().cores < 2, reason="needs two cores")
@pytest.mark.parametrize("name", [pytest.param("botbowl-1", marks=pytest.mark.slow), "botbowl-1-league"])
def test_on_two_workers(name, tmp_path):
    outcome = twice(lambda *arguments: launch(*arguments, cwd=tmp_path, env={"SCRIMMAGE_CORES": "2"}), name, tmp_path)
    first, second = outcome["weights"]
    assert first == second
    assert name != "botbowl-1" or outcome["games"] >= 100


@pytest.mark.slow
def test_one_setting_caps_the_workers(tmp_path):
    process = launch(*command("botbowl-3", "run"), cwd=tmp_path, env={"SCRIMMAGE_CORES": "1"})
    assert len(json.loads(finish(process)[0])["weights"]) == 1


@pytest.mark.parametrize(("trials", "games"), [(2, 128), (3, 192), (7, 2048), (1, 100)])
def test_workers_together_play_the_campaigns_games(trials, games):
    campaign = BloodBowlCampaign(trials=trials, games_per_trial=games)
    assert sizing.share(campaign, 1) == campaign
    for workers in range(1, sizing.for_training(campaign) + 1):
        share = sizing.share(campaign, workers)
        assert workers * share.batch == pytest.approx(campaign.batch, rel=0.02)
        assert sizing.TRAINING_GAMES <= share.games_per_trial <= 2048


@pytest.mark.parametrize("name", ["rps", "botbowl-11-tutorial"])
def test_some_campaigns_have_one_worker_on_any_machine(name):
    assert sizing.for_training(load(name)) == 1


NOISY = """
import contextlib, os, torch, scrimmage

@scrimmage.register.network("noisy")
class Noisy(torch.nn.Module):
    def __init__(self, inputs, settings):
        super().__init__()
        layers = torch.nn.Linear(inputs.vector, 8), torch.nn.BatchNorm1d(8), torch.nn.Dropout(0.5)
        self.net = torch.nn.Sequential(*layers, torch.nn.Linear(8, inputs.outputs + 1))

    def forward(self, batch):
        if self.training and "FAIL_ONCE" in os.environ:
            with contextlib.suppress(FileExistsError), open("failed", "x"):
                raise ValueError("only here")
        both = self.net(batch.vector)
        return both[:, 1:], both[:, 0]
"""


def noisy(folder, run, **env):
    (folder / "noisy.py").write_text(NOISY)
    options = ("--set", "learner.network=noisy", "--set", "games_per_trial=32", "--set", "evaluation.games=0")
    arguments = ("gymnasium:CartPole-v1", "--plugin", "noisy.py", "--steps", 7000, "--out", run, *options, "--json")
    return launch("train", *arguments, cwd=folder, env={"SCRIMMAGE_CORES": "2", **env})


@pytest.mark.skipif(Deployment().cores < 2, reason="needs two cores")
@pytest.mark.slow
def test_dropout_and_batch_statistics_repeat_and_agree_between_workers(tmp_path):
    first, second = (json.loads(finish(one)[0])["weights"] for one in [noisy(tmp_path, run) for run in "ab"])
    assert first == second == 2 * first[:1]


@pytest.mark.skipif(Deployment().cores < 2, reason="needs two cores")
def test_a_failure_in_one_worker_ends_the_command_at_once(tmp_path):
    process = noisy(tmp_path, "run", FAIL_ONCE="yes")
    assert "only here" in finish(process, status=1, seconds=90)[1]


@pytest.mark.slow
def test_replicas_share_a_limit_of_single_games(stack, tmp_path):
    with Stack(tmp_path, ["a2c_agent"]) as second:
        both = ",".join(f"127.0.0.1:{one['a2c_agent'].port}" for one in (stack, second))
        changes = ("--set", "learner.algorithm=a2c", "--set", "games=41", "--set", "trials=2")
        outcome = stack.json("train", "rps", "--out", tmp_path / "run", *changes, env={"A2C_AGENT_HOST": both})
    assert outcome["games"] >= 41
