"""A run's evaluations by steps, and the columns that say what they measured."""

import csv
import dataclasses
import importlib.metadata
import shutil

import numpy as np
import pytest
import uvloop
from hypothesis import given
from hypothesis import strategies as st
from support import ROOT

from scrimmage import champion, checkpoint
from scrimmage.checkpoint import Checkpoint, Counters
from scrimmage.client.runs import campaigns, references, results
from scrimmage.client.runs.folder import KEPT_POLICIES, RunFolder
from scrimmage.client.trials import evaluation, relay
from scrimmage.client.trials.arena import open_arena
from scrimmage.client.trials.players import Player
from scrimmage.errors import InputError
from scrimmage.games.registry import parse_campaign
from scrimmage.protocol.pb.campaign_pb2 import RunSettings
from scrimmage.protocol.runs import MAX_HELD_POLICIES, Run
from scrimmage.settings.deployment import load_deployment

SMALL = ("--set", "trials=1", "--set", "games_per_trial=16", "--set", "evaluation.games=20", "--seed", 4)


def table(run, name="evaluations.csv"):
    with (run / name).open() as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize(
    ("name", "changes", "steps"),
    [
        ("botbowl-3", ["steps=100000"], list(range(10_000, 100_000, 10_000))),
        ("botbowl-3", ["steps=1001", "evaluation.curve_points=4"], [251, 502, 753]),
        ("botbowl-3", ["steps=250"], [100, 200]),
        ("botbowl-3", ["steps=900", "evaluation.every_steps=300"], [300, 600]),
        ("botbowl-3", ["steps=20000", "games=5"], [1000, 2000, 3000, 5000, 7000, 10_000]),
        ("botbowl-3", ["evaluation.games=0"], []),
        ("botbowl-3", ["evaluation.curve_points=0"], []),
        ("botbowl-3", ["evaluation.every_seconds=0"], []),
        ("botbowl-3", ["evaluation.every_seconds=0", "evaluation.curve_points=2"], [300_000]),
    ],
)
def test_the_steps_of_a_curve(name, changes, steps):
    assert list(campaigns.load(name, changes).curve_steps) == steps


@pytest.mark.parametrize(("every", "complaint"), [(99, "the least is 100"), (500, "1,200 evaluations; the limit is")])
def test_too_many_evaluations_are_refused(every, complaint):
    with pytest.raises(InputError, match=complaint):
        campaigns.load("botbowl-3", [f"evaluation.every_steps={every}"])


@pytest.mark.parametrize("text", ["heuristic,champion", "[heuristic, champion]", '["heuristic", "champion"]'])
def test_opponents_are_listed_as_a_shell_leaves_them(text):
    assert campaigns.load("rps", [f"evaluation.opponents={text}"]).evaluation.opponents == ["heuristic", "champion"]


def test_an_opponents_path_is_stored_whole(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "rival").touch()
    anchored = references.anchored(campaigns.load("rps", ["evaluation.opponents=random,./rival"]))
    assert anchored.evaluation.opponents == ["random", str(tmp_path / "rival")]


class Counting(Run):
    def __init__(self):
        super().__init__(parse_campaign({"game": "rps", "evaluation": {"every_steps": 100}}, "the test"), RunSettings())

    def actor(self, config):
        raise NotImplementedError

    serve = actor

    def tensors(self):
        return {"policy/learned": np.array(self.steps)}


@given(st.integers(0, 500), st.lists(st.tuples(st.integers(1, 400), st.booleans()), max_size=20))
def test_each_step_gets_the_weights_that_played_it_once(start, updates):
    run, handed = Counting(), []
    run.steps = start
    for decisions, saves in [*updates, (1, True)]:
        run.hold(run.steps + decisions, run.tensors)
        run.steps += decisions
        handed += checkpoint.unbundle(run.save())[1].items() if saves else ()
    ends = np.cumsum([start, *(decisions for decisions, _ in updates)])
    expected = [(steps, ends[ends <= steps][-1]) for steps in range(100, run.steps, 100) if steps >= start]
    assert [(steps, policy["policy/learned"]) for steps, policy in handed] == expected


def test_a_learner_holds_a_bounded_number_of_policies():
    run = Counting()
    run.hold(10**12, run.tensors)
    assert len(checkpoint.unbundle(run.save())[1]) == MAX_HELD_POLICIES


def test_kept_policies_are_thinned_only_once_evaluated(tmp_path):
    campaign = campaigns.load("rps")
    folder = RunFolder(tmp_path, campaign)
    for steps in range(1, 101):
        folder.keep_policy(steps, Checkpoint(campaign, Counters(steps), {}))
    folder.thin_policies(90)
    kept = list(folder.policies())
    assert kept[KEPT_POLICIES - 1 :] == list(range(90, 101))
    assert max(np.diff(kept)) <= 4
    folder.rewind(Checkpoint(campaign, Counters(95), {}))
    assert max(folder.policies()) == 94


@pytest.fixture(scope="module")
def measured(stack):
    more = ("--set", "evaluation.opponents=heuristic,RANDOM")
    return stack.json("train", "botbowl-1", "--steps", 3000, "--out", "curved", *SMALL, *more)


def test_a_short_run_has_a_curve_against_each_opponent(stack, measured):
    run, version = stack.folder / "curved", importlib.metadata.version("scrimmage")
    rows = table(run)
    for opponent in ("random", "heuristic"):
        own = [row for row in rows if row["opponent"] == opponent]
        assert [(int(row["steps"]), int(row["games"])) for row in own] == [
            *((steps, 10) for steps in range(300, 3000, 300)),
            (3000, 20),
        ]
        assert all(0 <= int(row["steps"]) - int(row["learned_steps"]) < 120 for row in own[:-1])
    assert {(row["size"], row["temperature"], row["version"]) for row in rows} == {("1", "0.5", version)}
    assert (rows[-1]["opponent"], int(rows[-1]["learned_steps"])) == ("random", measured["steps"])
    assert [float(rows[-1][f"interval_{end}"]) for end in ("low", "high")] == measured["evaluation"][
        "win_rate_interval"
    ]
    assert measured["other_evaluations"]["heuristic"]["wins"] == int(rows[-2]["wins"])
    described = {
        (row["size"], row["opponent"], row["temperature"], row["version"]) for row in table(run, "metrics.csv")
    }
    assert described == {("1", "random", "1", version)}


def test_a_policy_on_the_curve_is_that_of_a_run_which_ends_there_unevaluated(stack, measured, tmp_path):
    kept = Checkpoint.read(stack.folder / "curved/policies/000000000001500.safetensors")
    limit = ("--steps", kept.counters.steps, "--set", "evaluation.games=0")
    stack.json("train", "botbowl-1", "--out", tmp_path / "run", *SMALL, *limit)
    assert checkpoint.load(tmp_path / "run")[0].digest() == kept.digest()
    assert not (tmp_path / "run/policies").exists()


def test_a_resume_evaluates_only_the_points_that_have_no_row_and_gets_the_same_results(stack, measured, tmp_path):
    run = shutil.copytree(stack.folder / "curved", tmp_path / "run")
    lines = (run / "evaluations.csv").read_text().splitlines(keepends=True)
    (run / "evaluations.csv").write_text("".join(lines[:3] + lines[4:7] + lines[9:]))
    stack.json("train", "--resume", run)
    assert sorted((run / "evaluations.csv").read_text().splitlines(keepends=True)) == sorted(lines)


def test_a_policy_of_the_curve_that_clearly_beats_the_last_becomes_the_best(stack, tmp_path):
    run = shutil.copytree(ROOT / "tests/stored/format-2/bloodbowl", tmp_path / "run")
    (newest,), strong = checkpoint.checkpoints_of(run), Checkpoint.read(run / "best.safetensors")
    spoiled = Checkpoint.read(newest)
    spoiled.tensors["policy/actor.weight"] *= -1
    newest.write_bytes(spoiled.encode())
    for name in ("best.safetensors", "evaluations.csv"):
        (run / name).unlink()
    RunFolder(run, strong.campaign).keep_policy(30_000, dataclasses.replace(strong, counters=Counters(29_000)))
    stack.json("train", "--resume", run)
    assert Checkpoint.read(run / "best.safetensors").digest() == strong.digest()
    assert [(row["steps"], row["games"]) for row in table(run)] == [("30000", "10"), ("30000", "20"), ("60000", "20")]
    (curve,) = (one.curve for one in results.series(RunFolder(run, strong.campaign).evaluations).values())
    assert [row["games"] for row in curve] == [20, 20]


def test_policies_that_share_a_trial_play_as_they_do_alone(stack, monkeypatch):
    for key, value in stack.env.items():
        monkeypatch.setenv(key, value)
    strong, rules = Checkpoint.read(champion.path("bloodbowl", 1)), campaigns.load("botbowl-1")
    weak = dataclasses.replace(strong, tensors={name: np.zeros_like(t) for name, t in strong.tensors.items()})
    opponent = Player.parse("random")

    async def play():
        async with open_arena(load_deployment(), rules, [strong.campaign.learner.service, opponent.service]) as arena:
            shared = await relay.evaluate_each(arena, rules, {0: strong, 1: weak, 2: strong}, opponent, 6, 1)
            apart = await relay.evaluate_each(arena, rules, {1: weak}, opponent, 6, 1)
            return shared, apart, await evaluation.evaluate(arena, rules, [Player.of("", strong), opponent], 6, 1)

    shared, apart, alone = uvloop.run(play())
    assert (shared[0].figures(), shared[1]) == (pytest.approx(alone.figures()), apart[1])
    assert shared[1].points < min(shared[0].points, shared[2].points)


def test_dqn_has_a_curve_too(stack, tmp_path):
    stack.json("train", "rps", "--steps", 600, "--out", tmp_path, "--set", "evaluation.games=4")
    rows = table(tmp_path)
    assert [int(row["steps"]) for row in rows] == list(range(100, 700, 100))
    assert len({Checkpoint.read(path).digest() for path in tmp_path.glob("policies/*")}) == 5
