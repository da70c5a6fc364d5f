"""`eval --record`, the loader, and `imitate`, through real services."""

import asyncio
import json
import shutil
import signal

import minari
import numpy as np
import pytest
import torch
from support import ROOT, finish, rows, wait_until

from scrimmage import checkpoint, datasets
from scrimmage.a2c_agent.imitation import log_total
from scrimmage.client.data import cloning
from scrimmage.client.data.imitation import imitate
from scrimmage.client.runs import replays
from scrimmage.errors import InputError
from scrimmage.learning.returns import continued, discounted
from scrimmage.replays import Replay

STORED = ROOT / "tests/stored/format-2"


def clone(paths, out, *changes, **options):
    """In this process, without the closing evaluation."""
    return asyncio.run(imitate(paths, out, changes=["evaluation.games=0", *changes], **options)).summary()


@pytest.fixture(scope="module")
def recorded(stack, tmp_path_factory):
    folder = tmp_path_factory.mktemp("recorded")
    command = ("eval", "champion", "--against", "heuristic", "--size", 3, "--games", 60, "--concurrency", 20)
    return stack.json(*command, "--record", folder), folder


@pytest.fixture(scope="module")
def rounds(stack, tmp_path_factory):
    folder = tmp_path_factory.mktemp("rounds")
    return stack.json("eval", "heuristic", "--game", "rps", "--games", 100, "--record", folder), folder


def test_returns_and_the_probability_of_several_choices():
    assert discounted(np.array([1.0, 0, 4]), 0.5).tolist() == [2, 2, 4]
    assert continued(np.ones(500), 0.99) == pytest.approx(np.full(500, 100))
    totals = log_total(torch.tensor([0.1, 0.2, 0.5]).log() - 900, torch.tensor([0, 0, 1]), 2)
    assert (totals + 900).exp().tolist() == pytest.approx([0.3, 0.5], rel=1e-3)


def test_every_game_is_kept_with_who_played_it(recorded):
    result, dataset = recorded[0], datasets.load(recorded[1])
    assert (dataset.games, dataset.rules.size, result["dataset"]) == (60, 3, str(recorded[1]))
    assert [(one.name, one.digest) for one in dataset.players] == [("champion", result["digest"]), ("heuristic", None)]
    assert sorted(episode.game for episode in dataset.episodes(1)) == list(range(60))
    rewards = dict.fromkeys(type(dataset.rules.rewards).model_fields, 0.0) | {"win": 1.0}
    winning = dataset.rules.model_copy(update={"rewards": type(dataset.rules.rewards)(**rewards)})
    assert sum(episode.rewards.sum() for episode in dataset.episodes(0, winning)) == result["wins"] - result["losses"]
    observation, mask, action, _ = next(iter(dataset))
    assert (observation["spatial"].shape, bool(mask[action])) == ((44, 7, 14), True)


def test_a_clone_of_the_champion_is_a_run_to_train_on_from(stack, recorded, tmp_path):
    run = tmp_path / "clone"
    told = stack.json("imitate", recorded[1], "--out", run, "--epochs", 4, "--set", "evaluation.games=20")
    assert (told["games"], told["held_out_games"], told["explained"]) == (54, 6, 1)
    assert told["held_out_accuracy"] > 0.5
    assert told["evaluation"]["wins"] >= 17
    assert [row["epoch"] for row in rows(run, "imitation.csv")] == [1, 2, 3, 4]
    assert checkpoint.load(run)[0].campaign.learner.network == "tactician"
    more = ("--set", f"curriculum.start_from={run}", "--set", "evaluation.games=20", "--set", "opponent=random")
    trained = stack.json("train", "botbowl-3-league", "--steps", 2000, "--set", "evaluation.curve_points=0", *more)
    assert trained["evaluation"]["wins"] >= 14
    assert stack.json("train", "--resume", run, "--steps", 100)["steps"] >= 100


def test_peoples_games_are_a_dataset_and_are_not_dropped(recorded, rounds, tmp_path):
    lines = [(folder / "games.jsonl").read_bytes().splitlines() for _, folder in (recorded, rounds)]
    for kind, own in (("play", [*lines[0][:25], lines[1][0]]), ("eval", lines[0][25:])):
        for line in own:
            replays.keep_latest(tmp_path, kind, Replay.decode(line, "a line"))
    with pytest.raises(InputError, match="of bloodbowl and rps; choose one game"):
        datasets.load(tmp_path)
    told = clone(tmp_path, tmp_path / "clone", game="BloodBowl", player="second", campaign="botbowl-3", epochs=2)
    assert (told["games"] + told["held_out_games"], told["explained"]) == (25, 1)
    assert checkpoint.load(tmp_path / "clone")[0].campaign.learner.network == "scorer"
    assert datasets.load(*tmp_path.glob("replays/eval-*")).games == replays.KEPT


def test_games_of_one_number_count_apart(rounds, tmp_path):
    for line in (rounds[1] / "games.jsonl").read_bytes().splitlines()[:12]:
        replays.keep_latest(tmp_path, "play", Replay.decode(line, "a line").model_copy(update={"number": 0}))
    told = clone(tmp_path, tmp_path / "clone", epochs=1)
    assert (told["games"], told["held_out_games"]) == (10, 2)


def test_rounds_have_their_rewards_and_a_clone_finds_the_rule(rounds, tmp_path):
    result, dataset = rounds[0], datasets.load(rounds[1])
    assert sum((episode.rewards > 0).sum() for episode in dataset.episodes(0)) == round(100 * result["rounds"])
    first, again = (clone(rounds[1], tmp_path / name) for name in ("first", "again"))
    assert 0.65 < first["held_out_accuracy"] < 0.9  # after a draw, a third of the rounds, it plays at random
    assert checkpoint.load(first["run"])[0].digest() == checkpoint.load(again["run"])[0].digest()
    assert clone(rounds[1], tmp_path / "random", player="second")["held_out_accuracy"] < 0.45


def test_minari_opens_a_recording_of_lunar_lander(stack, tmp_path, monkeypatch):
    pytest.importorskip("Box2D")
    command = ("eval", "random", "--game", "gymnasium:LunarLander-v3", "--games", 12, "--concurrency", 4)
    result = stack.json(*command, "--record", tmp_path / "lander/random-v0")
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    dataset = minari.load_dataset("lander/random-v0")
    assert (dataset.total_episodes, dataset.total_steps) == (12, round(12 * result["mean_length"]))
    assert np.mean([episode.rewards.sum() for episode in dataset]) == pytest.approx(result["mean_return"], rel=1e-5)
    env, episode, (label,) = dataset.recover_environment(), dataset[0], dataset.storage.get_episode_metadata([0])
    seen = [env.reset(seed=label["seed"])[0], *(env.step(action)[0] for action in episode.actions)]
    assert np.array_equal(seen, episode.observations)


def test_a_clone_of_continuous_actions(stack, tmp_path):
    stack.run("eval", STORED / "pendulum/best.safetensors", "--games", 20, "--record", tmp_path / "games")
    told = clone(tmp_path / "games", tmp_path / "clone")
    assert (told["held_out_accuracy"], told["held_out_decisions"]) == (None, 400)
    assert told["held_out_r_squared"] > 0.8
    saved = checkpoint.load(tmp_path / "clone")[0]
    deviation = np.exp(saved.tensors["policy/distribution.log_deviation"])
    assert deviation == pytest.approx(saved.campaign.learner.initial_deviation)


def test_an_interrupted_recording_keeps_its_games(stack, tmp_path):
    process = stack.launch(
        "eval", "random", "--game", "gymnasium:toys/Guess-v0", "--games", 10**6, "--record", tmp_path
    )
    wait_until((tmp_path / "dataset.json").exists)
    process.send_signal(signal.SIGINT)
    finish(process, status=130)
    dataset = datasets.load(tmp_path)
    assert 0 < dataset.games == len(list(dataset.episodes())) == minari.MinariDataset(tmp_path / "data").total_episodes


def test_files_as_an_editor_or_a_kill_leaves_them(rounds, tmp_path):
    folder = shutil.copytree(rounds[1], tmp_path / "games")
    for name in ("games.jsonl", "dataset.json"):
        (folder / name).write_bytes(b"\xef\xbb\xbf" + (folder / name).read_bytes().replace(b"\n", b"\r\n"))
    whole = (folder / "games.jsonl").read_bytes()
    for text in (whole + b"\r\n", whole.rstrip()):
        (folder / "games.jsonl").write_bytes(text)
        assert len(list(datasets.load(folder / "games.jsonl").episodes(0))) == 100
    (folder / "games.jsonl").write_bytes(whole[:-9])
    with pytest.raises(InputError, match="has only 99 of its 100 games"):
        list(datasets.load(folder))
    (folder / "dataset.json").write_text(
        json.dumps(json.loads((folder / "dataset.json").read_bytes()) | {"games": None})
    )
    assert len(list(datasets.load(folder).episodes(0))) == 99
    (folder / "games.jsonl").write_bytes(whole.replace(b"\r\n", b"\r\n{", 1))
    with pytest.raises(InputError, match="line 2, is damaged"):
        list(datasets.load(folder))
    (folder / "dataset.json").write_text(json.dumps({"format": 2}))
    with pytest.raises(InputError, match="from a newer Scrimmage"):
        datasets.load(folder)


def test_what_cannot_be_cloned_is_named_and_leaves_nothing(rounds, tmp_path, monkeypatch):
    (one := tmp_path / "one.json").write_bytes((rounds[1] / "games.jsonl").read_bytes().splitlines()[0])
    cases = [
        (tmp_path / "absent", {}, "does not exist"),
        (ROOT / "docker", {}, "is not a dataset"),
        (one, {}, "has 1 game of that player"),
        (rounds[1], {"campaign": "rps"}, "DQN has neither"),
        (rounds[1], {"campaign": "botbowl-1"}, "the dataset has games of rps"),
        (rounds[1], {"epochs": 0}, "epochs cannot be 0"),
    ]
    for path, options, problem in cases:
        with pytest.raises(InputError, match=problem):
            clone(path, tmp_path / "clone", **options)
    with pytest.raises(InputError, match="has target_score = 9, and the dataset's games"):
        clone(rounds[1], tmp_path / "clone", "target_score=9")
    monkeypatch.setattr(cloning, "MAX_BYTES", 5000)
    with pytest.raises(InputError, match=r"take the first games with --games \d+"):
        clone(rounds[1], tmp_path / "clone")
    assert not (tmp_path / "clone").exists()
