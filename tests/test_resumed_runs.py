"""Runs that were edited, moved or cut short, resumed with the real command."""

import csv
import dataclasses
import shutil
import sys

import numpy as np
from support import ROOT, Process, Stack, finish, rows, wait_until

from scrimmage import champion, checkpoint
from scrimmage.checkpoint import Checkpoint

STORED = ROOT / "tests" / "stored" / "format-1"
DIVERGING_LEARNER = """
import math, runpy, sys
from scrimmage.a2c_agent.learner import ActorCriticLearner as Learner

def step(learner, sound=Learner.step):
    learner.shared()[0].mul_(math.inf if learner.steps else 1)
    sound(learner)

Learner.step, sys.argv = step, sys.argv[-2:]
runpy.run_module(sys.argv[0], run_name="__main__")
"""


def evaluations(run):
    with (run / "evaluations.csv").open() as file:
        return list(csv.DictReader(file))


def test_the_best_policy_is_measured_again_when_its_opponent_changes_or_moves(stack, tmp_path):
    (old := tmp_path / "old").mkdir()
    strong = Checkpoint.read(champion.path("bloodbowl", 1))
    weak = dataclasses.replace(strong, tensors={name: np.zeros_like(t) for name, t in strong.tensors.items()})
    (old / "rival").write_bytes(weak.encode())
    changes = ("--set", f"opponent={old / 'rival'}", "--set", "evaluation.games=20")
    changes += ("--set", "evaluation.curve_points=0")
    first = stack.json("train", "botbowl-1", "--steps", 500, "--out", old / "run", *changes)

    run = old.rename(tmp_path / "new") / "run"
    (run.parent / "rival").write_bytes(strong.encode())
    second = stack.json("train", "--resume", run, "--steps", 1500)
    table = evaluations(run)
    assert [(int(row["learned_steps"]), row["opponent_digest"]) for row in table] == [
        (first["steps"], weak.digest()),
        (first["steps"], strong.digest()),
        (second["steps"], strong.digest()),
    ]
    assert table[2]["rules"].startswith("game=bloodbowl size=1 engine=native pathfinding=false raw_mask=false games=20")
    best = Checkpoint.read(run / "best.safetensors").evaluation
    assert best.figures["score"] == max(float(row["score"]) for row in table[1:])
    assert (best.conditions["opponent"], best.conditions["temperature"]) == (str(run.parent / "rival"), "0.5")


def test_a_format_1_best_policy_outlasts_a_worse_one_whatever_the_tables_say(stack, tmp_path):
    run = shutil.copytree(STORED / "bloodbowl", tmp_path / "run")
    best, (newest,) = Checkpoint.read(run / "best.safetensors"), checkpoint.checkpoints_of(run)
    spoiled = Checkpoint.read(newest)
    for tensor in spoiled.policy_only().tensors.values():
        tensor[:] = 0
    newest.write_bytes(spoiled.encode())
    (run / "evaluations.csv").write_text("steps,note\n1,mine")
    (run / "metrics.csv").write_text((run / "metrics.csv").read_text().replace(",0,", ",,"))
    edited = (run / "campaign.toml").read_text().replace("games = 400", "games = 20")
    (run / "campaign.toml").write_text(edited.replace("[learner]", "[learner]\ntemperature = 0.25"))
    stack.json("train", "--resume", run, "--steps", 1)
    kept = Checkpoint.read(run / "best.safetensors")
    assert kept.digest() == best.digest()
    assert kept.campaign.learner.temperature == float(kept.evaluation.conditions["temperature"]) == 0.25
    assert [(row["note"], row["opponent"]) for row in evaluations(run)] == [("mine", ""), *[("", "random")] * 2]


def test_a_run_that_loses_its_learner_before_the_first_checkpoint_is_kept(stack, tmp_path):
    with Stack(tmp_path, ["a2c_agent"]) as own:
        limits = ("--set", "patience_seconds=0", "--set", "checkpoint_seconds=30")
        process = stack.launch("train", "botbowl-1", "--minutes", 5, "--out", tmp_path / "run", *limits, env=own.env)
        recorded = wait_until(lambda: rows(tmp_path / "run"))
    assert "is kept in" in finish(process, status=1)[1]
    assert rows(tmp_path / "run")[: len(recorded)] == recorded


def test_a_learner_that_diverges_before_the_first_checkpoint_leaves_its_last_weights(stack, tmp_path):
    learner = Process("a2c_agent", tmp_path, prefix=(sys.executable, "-P", "-c", DIVERGING_LEARNER))
    try:
        port = {"A2C_AGENT_PORT": str(learner.ready().port)}
        _, err = stack.run("train", "botbowl-1", "--out", tmp_path / "run", env=port, status=1)
    finally:
        learner.kill()
    assert "the loss is not finite" in err
    assert checkpoint.load(tmp_path / "run")[0].counters.steps > 0


def test_a_table_spoiled_during_training_costs_no_weights(stack, tmp_path):
    run = tmp_path / "run"
    training = stack.launch("train", "botbowl-1", "--minutes", 2, "--out", run, "--set", "checkpoint_seconds=30")
    steps = wait_until(lambda: rows(run))[-1]["steps"]
    (run / "metrics.csv").write_text((run / "metrics.csv").read_text().replace(",", ";"))
    assert "has semicolons" in finish(training, 2)[1]
    assert checkpoint.load(run)[0].counters.steps > steps
