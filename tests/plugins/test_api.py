"""The functions of `import scrimmage`."""

import asyncio
import collections
import os
import signal
import subprocess
import sys

import gymnasium
import numpy as np
import pandas
import psutil
import pytest
from support import finish, isolated, rows, wait_until

import scrimmage
from scrimmage.errors import InputError

SCRIPT = """
import gymnasium, scrimmage

scrimmage.register.environment("Short-v0", max_episode_steps=9)(lambda: gymnasium.make("CartPole-v1").unwrapped)

@scrimmage.register.network("small")
def small(inputs, settings):
    import keras
    return keras.Sequential([keras.layers.Dense(8, "relu"), keras.layers.Dense(inputs.outputs)])

if __name__ == "__main__":
    learner = {"algorithm": "dqn", "network": "small", "batch_size": 16}
    scrimmage.train("gymnasium:Short-v0", out="run", steps=10**9, set={"learner": learner})
    print("not reached")
"""


@pytest.fixture
def here(stack, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, value in isolated(stack.env).items():
        monkeypatch.setenv(name, value)


def test_importing_is_light():
    code = "import sys, scrimmage; scrimmage.register; print({'numpy', 'grpc', 'pydantic'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-P", "-c", code], text=True) == "set()\n"


def test_the_functions_give_what_the_commands_give_within_an_event_loop(here, stack, tmp_path):
    async def work():
        changes = {"learner.hidden": np.int64(16), "evaluation": {"games": 20}, "games_per_trial": 16}
        run = scrimmage.train("botbowl-1", out=tmp_path / "a", seed=1, steps=3e3, set=changes)
        return run, scrimmage.evaluate(run, against="heuristic", games=20)

    run, result = asyncio.run(work())
    assert run.campaign.learner.hidden == 16
    assert run.evaluation.games == 20
    assert (
        pandas.DataFrame(run.metrics)["steps"].iloc[-1]
        == run.steps
        == pandas.DataFrame(run.evaluations).learned_steps.max()
    )
    assert result == stack.json("eval", run.path, "--against", "heuristic", "--games", 20)
    assert pandas.DataFrame([result])["wins"].item() == result.wins
    assert scrimmage.train(resume=run, steps=run.steps + 500).steps > run.steps
    table = pandas.DataFrame(scrimmage.tournament(["random", "heuristic"], size=1, games=10))
    assert table["player"].tolist() == ["heuristic", "random"]
    assert not list(tmp_path.glob("*.png"))


@pytest.mark.slow
def test_an_experiment_and_a_clone_take_a_line_each(here, stack, tmp_path):
    vary, few = {"learner.hidden": np.array([8, 16]), "learner.algorithm": ["ppo"]}, {"evaluation.games": 4}
    swept = scrimmage.sweep("gymnasium:CartPole-v1", out="s", seeds=[1, 2], vary=vary, steps=600, set=few)
    assert pandas.DataFrame(swept.runs)["state"].tolist() == ["finished"] * 4
    compared = scrimmage.compare("s")
    assert compared == stack.json("compare", tmp_path / "s", "--out", tmp_path / "c.png") | {"picture": None}
    assert pandas.DataFrame(compared.groups)["seeds"].tolist() == [[1, 2], [1, 2]]

    run = tmp_path / "s" / "learner.hidden=8,learner.algorithm=ppo,seed=1"
    recorded = scrimmage.evaluate(run, games=6, temperature=0.5, record="games", out="stats")
    assert recorded.temperature == 0.5
    assert pandas.read_csv("stats/games.csv")["return"].mean() == pytest.approx(recorded.mean_return, abs=1e-3)
    clone = scrimmage.imitate(recorded.dataset, out="clone", epochs=1, set={"evaluation.games": 0})
    assert (clone.games, clone.held_out_games) == (5, 1)
    scrimmage.export(clone.run, "clone.onnx")
    assert (tmp_path / "clone.onnx").stat().st_size


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: scrimmage.train(), "either a campaign"),
        (lambda: scrimmage.train("botbowl-1", steps=-1), "steps cannot be -1"),
        (lambda: scrimmage.train("botbowl-1", set={"rewards.cage": 1}), "unknown key 'rewards.cage'. If it is a plug"),
        (lambda: scrimmage.train("botbowl-1", set={"learner.network": "planer"}), "nearest valid one is 'planner'"),
        (lambda: scrimmage.evaluate("random", games=0), "games cannot be 0"),
        (lambda: scrimmage.evaluate("random", sise=3), "sise is not an option"),
        (lambda: scrimmage.evaluate("nobody"), "unknown player 'nobody'"),
        (lambda: scrimmage.tournament("random"), "a list of players"),
        (lambda: scrimmage.sweep("botbowl-1", out="s", vary={"learner.hidden": 8}), "needs a list of values"),
        (lambda: scrimmage.sweep("botbowl-1", out="s", tune={"learner.gamma": (1, 0.9)}), "LOW must be below HIGH"),
        (lambda: scrimmage.compare([]), "no runs to compare"),
        (lambda: scrimmage.load("nobody"), "unknown player 'nobody'"),
        (lambda: scrimmage.load("heuristic").act(np.zeros(3)), "takes a game from new_game"),
        (lambda: scrimmage.load("heuristic").value(scrimmage.bloodbowl.new_game(1)), "has no value"),
    ],
)
def test_a_mistake_is_named(here, call, message):
    with pytest.raises(InputError, match=message):
        call()


@pytest.mark.slow
def test_a_script_is_its_own_plug_in_and_an_interrupt_saves_its_run(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    process = subprocess.Popen([sys.executable, "script.py"], cwd=tmp_path, env=isolated(), **pipes)
    try:
        wait_until(lambda: process.poll() is not None or any(row.get("loss") for row in rows(tmp_path / "run")))
        services = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(signal.SIGINT)
        out, errors = process.communicate(timeout=60)
    finally:
        process.kill()
    assert (out, errors.splitlines()[-1]) == ("", "KeyboardInterrupt"), errors
    assert "The run is saved at step" in errors
    assert services
    assert not any(service.is_running() for service in services)
    assert max(row.get("mean_length", 0) for row in rows(tmp_path / "run")) <= 9
    code = "import scrimmage; print(scrimmage.load('run').probabilities([0, 0, 0.1, 0]).keys())"
    env = isolated({"SCRIMMAGE_PLUGINS": "script.py"})
    assert "[0, 1]" in finish(subprocess.Popen([sys.executable, "-c", code], cwd=tmp_path, env=env, **pipes))[0]


def test_a_loaded_champion_keeps_a_plan_for_each_game_and_wins():
    champion, other = scrimmage.load("champion", size=3), scrimmage.load("random", seed=1)
    games = [scrimmage.bloodbowl.new_game(size=3, seed=seed) for seed in range(3)]
    while going := [game for game in games if not game.over]:
        for game in going:
            if game.side == 0:
                assert champion.act(game) == champion.act(game)
            game.play((champion if game.side == 0 else other).act(game))
    assert all(game.score[0] > game.score[1] + 1 for game in games)


def test_probabilities_are_those_of_acting():
    champion, game = scrimmage.load("champion", size=3, temperature=1.0), scrimmage.bloodbowl.new_game(3, seed=5)
    while not (game.prompt.kind.name == "ACTION" and max(champion.probabilities(game).values()) < 0.8):
        game.play(game.ask("heuristic"))
    chances = champion.probabilities(game)
    drawn = collections.Counter(champion.act(game.clone()) for _ in range(600))
    assert list(chances) == game.legal()
    assert sum(chances.values()) == pytest.approx(1)
    assert all(abs(drawn[action] / 600 - chance) < 0.07 for action, chance in chances.items())
    assert np.isfinite(champion.value(game))


def test_a_plug_in_s_network_plays_an_environment_with_no_service(plugin, tmp_path, monkeypatch):
    mine = plugin("""
        import torch

        @scrimmage.register.network("linear")
        class Linear(torch.nn.Module):
            def __init__(self, inputs, settings):
                super().__init__()
                self.both, self.unused = torch.nn.Linear(inputs.vector, inputs.outputs + 1), torch.nn.Linear(1, 1)

            def forward(self, batch):
                both = self.both(batch.vector)
                return both[:, 1:], both[:, 0]
    """)
    monkeypatch.setattr(os, "environ", isolated())
    changes = {"learner.network": "linear", "evaluation.games": 0}
    run = scrimmage.train("gymnasium:CartPole-v1", out=tmp_path / "r", steps=40_000, set=changes, plugins=mine)
    policy, env, length = scrimmage.load(run, temperature=0.1), gymnasium.make("CartPole-v1"), 0
    observation, over, cut = env.reset(seed=0)[0], False, False
    assert sum(policy.probabilities(observation).values()) == pytest.approx(1)
    assert policy.value(observation) > 0
    while not (over or cut):
        (observation, _, over, cut, _), length = env.step(policy.act(observation)), length + 1
    assert length > 100  # random play lasts about 22
    with pytest.raises(InputError, match="not an observation of CartPole-v1"):
        policy.act([1, 2])


def test_a_mask_that_no_observation_holds_must_be_passed():
    player, env = scrimmage.load("random", game="gymnasium:Taxi"), gymnasium.make("Taxi")
    observation, info = env.reset(seed=0)
    assert all(info["action_mask"][player.act(observation, mask=info["action_mask"])] for _ in range(20))
    with pytest.raises(InputError, match="pass its mask"):
        player.act(observation)
