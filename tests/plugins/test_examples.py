"""Each example, through real services."""

import json

import nbclient
import nbformat
import pytest
from support import ROOT, isolated, rows, scrimmage

EXAMPLES = ROOT / "examples"


def run(*arguments, cwd, plugin):
    return json.loads(scrimmage(*arguments, "--plugin", EXAMPLES / plugin, "--json", cwd=cwd)[0])


@pytest.mark.parametrize("name", ["runner_bot", "cage_reward", "attention_network", "own_environment"])
def test_an_example_is_short(name):
    assert len((EXAMPLES / f"{name}.py").read_text().splitlines()) < 40


def test_the_bot_plays_a_tournament_on_services_that_alone_have_it(plugged):
    played = plugged.json("tournament", "runner", "random", "heuristic", "--size", 3, "--games", 12)
    assert [one["player"] for one in played["players"]] == ["heuristic", "runner", "random"]


def test_the_reward_terms_are_paid(plugged):
    built_in = ["touchdown", "catch", "interception", "pickup", "fumble", "knocked_down", "knocked_out", "casualty"]
    changes = [f"rewards.{name}=0" for name in (*built_in, "win", "progress", "potential")]
    changes += ["rewards.turnover=-1", "rewards.cage=1e-4", "games_per_trial=8", "evaluation.games=0"]
    plugged.run("train", "botbowl-3", "--steps", 4000, "--out", "paid", *(f"--set={one}" for one in changes))
    paid = [row["reward"] for row in rows(plugged.folder / "paid") if "reward" in row]
    assert paid
    assert all(-16.01 < reward < 0.01 for reward in paid)  # a side has 16 turns to lose
    assert min(paid) < -0.5
    assert '"reward cage" = "cage_reward.py sha256:' in (plugged.folder / "paid/campaign.toml").read_text()


@pytest.mark.parametrize(("steps", "win_rate"), [(3000, 0), pytest.param(70_000, 0.95, marks=pytest.mark.slow)])
def test_the_attention_network_learns(steps, win_rate, tmp_path):
    arguments = [
        "--set",
        "learner.network=attention",
        "--steps",
        steps,
        "--set",
        f"evaluation.games={steps // 700}",
        "--out",
        "r",
    ]
    done = run("train", "botbowl-3", *arguments, cwd=tmp_path, plugin="attention_network.py")
    assert done["evaluation"]["win_rate"] >= win_rate
    assert done["steps"] >= steps
    _, errors = scrimmage("train", "--resume", "r", cwd=tmp_path, status=2)
    assert "its network attention is not loaded: it was attention_network.py sha256:" in errors
    assert "--plugin FILE.py" in errors


def test_the_environment_is_learned(tmp_path):
    done = run("train", "gymnasium:Hunt-v0", "--steps", 20_000, cwd=tmp_path, plugin="own_environment.py")
    assert done["evaluation"]["mean_return"] > 0.4  # the shortest ways earn about 0.6, and random ones about -2


@pytest.mark.slow
def test_the_notebook_trains_plots_and_plays(tmp_path):
    notebook = nbformat.read(EXAMPLES / "notebook.ipynb", 4)
    nbclient.NotebookClient(notebook, timeout=250, resources={"metadata": {"path": tmp_path}}).execute(env=isolated())
    shown = [output["data"] for cell in notebook.cells for output in cell.get("outputs", ()) if "data" in output]
    assert sum("image/png" in one for one in shown) == 2  # the curve, and the pitch
    assert any("win_rate" in one.get("text/html", "") for one in shown)
    (folder,) = (tmp_path / "runs").iterdir()
    assert '"reward ahead" = "notebook-cell-' in (folder / "campaign.toml").read_text()
