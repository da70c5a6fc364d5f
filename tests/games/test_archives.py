"""From an environment's match to a Minari dataset and back, in this process."""

import asyncio
import io
import json
import warnings

import gymnasium
import h5py
import minari
import numpy as np
import pytest
from games.episodes import Trial, registered
from games.spaces import SPACES, Noise
from gymnasium.utils.env_checker import data_equivalence
from minari.data_collector import EpisodeBuffer
from PIL import Image

from scrimmage import datasets
from scrimmage.client.data.recording import DatasetWriter
from scrimmage.client.trials.players import Player
from scrimmage.environment import results
from scrimmage.errors import GameError, InputError
from scrimmage.games.adapters import transcripts
from scrimmage.learning.episodes import each_part
from scrimmage.protocol.pb.campaign_pb2 import Result


def record(folder, game, *changes, total=6):
    """What each agent was sent and paid, by game and slot's agent."""
    trial, sent = Trial(game, *changes, total=total, at_once=2, seed=3, transcribed=True), {}
    for ticks in trial.play():
        for tick in ticks:
            for slot, number, row in zip(tick.slots, tick.numbers, tick.observations, strict=True):
                sent.setdefault((number, slot % trial.spaces.agents), []).append(
                    trial.rows(tick._replace(observations=row[None]))
                )
    folder.mkdir()
    writer = DatasetWriter(folder, trial.rules, [Player("random")] * trial.rules.seats, 0, 3)
    for result in trial.results:
        writer.add(result)
    writer.close()
    return trial, sent


def check_rows(folder, trial, sent):
    episodes = list(datasets.load(folder).episodes())
    assert sorted((episode.game, episode.agent) for episode in episodes) == sorted(sent)
    for episode in episodes:
        rows = episode.decisions()[0].view(trial.spaces.row)[:, 0]
        assert np.array_equal(rows, np.concatenate(sent[episode.game, episode.agent]))
    return episodes


@pytest.mark.parametrize("kind", SPACES)
def test_minari_reads_all_that_the_environment_showed_and_was_told(tmp_path, kind):
    with registered(Noise, kwargs={"kind": kind}) as game:
        trial, sent = record(tmp_path / "noise-v0", game)
    stories, dataset = (
        {story["seed"]: story for story in Noise.stories},
        minari.MinariDataset(tmp_path / "noise-v0/data"),
    )
    assert (dataset.total_episodes, dataset.observation_space, dataset.action_space) == (6, *SPACES[kind])
    assert dataset.spec.dataset_id == "noise-v0"
    ours = check_rows(tmp_path / "noise-v0", trial, sent)
    for episode, label, own in zip(dataset, dataset.storage.get_episode_metadata(range(6)), ours, strict=True):
        story = stories[label["seed"]]
        for step, seen in enumerate(story["observations"]):
            stored = each_part(lambda part, step=step: np.asarray(part[step]), episode.observations)
            assert data_equivalence(stored, each_part(np.asarray, seen), exact=True)
        assert np.array_equal(episode.actions, story["actions"])
        assert episode.rewards.tolist() == story["rewards"] == [step.reward for step in own]
        ends = [False] * (len(episode) - 1) + [True]
        assert (episode.truncations if label["seed"] % 2 else episode.terminations).tolist() == ends
        assert episode.truncations.sum() + episode.terminations.sum() == 1
        assert own.truncated == label["seed"] % 2
        if story["masks"][0] is not None:
            assert np.array_equal([step.mask for step in own], story["masks"][:-1])


@pytest.mark.parametrize("game", ["toys/nim-v0", "toys/crowd-v0"])
def test_each_agent_has_an_episode_of_its_own(tmp_path, game):
    trial, sent = record(tmp_path / "games", f"pettingzoo:{game}")
    episodes = check_rows(tmp_path / "games", trial, sent)
    assert minari.MinariDataset(tmp_path / "games/data").total_steps == sum(map(len, sent.values()))
    for result in trial.results:
        own = [one.rewards.sum() for one in episodes if (one.game, one.player) == (result.game, 0)]
        assert np.mean(own) == pytest.approx(result.reward)


def test_an_episode_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(transcripts, "MAX_EPISODE_BYTES", 100)
    with pytest.raises(GameError, match=r"too large to record.*step_limit"):
        record(tmp_path / "games", "gymnasium:CartPole-v1")


def test_large_results_go_in_small_batches_and_hold_up_their_trial():
    async def main():
        feed, count = results.Feed(), 2 * results.BACKLOG_BYTES // results.BATCH_BYTES
        feed.post("trial", [Result(game=game, transcript=[bytes(results.BATCH_BYTES)]) for game in range(count)])
        waiting, taken = asyncio.create_task(feed.room()), []
        while not waiting.done():
            taken.append([result.game for result in feed.take().results])
            await asyncio.sleep(0)
            await asyncio.sleep(0)
        assert taken == [[game] for game in range(count // 2 + 1)]
        assert feed.news.is_set()

    asyncio.run(main())


@pytest.fixture
def foreign(tmp_path, monkeypatch, request):
    """Made by Minari itself, which keeps pictures as JPEG."""
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    kind = getattr(request, "param", "picture")
    with registered("games.spaces:Noise", kwargs={"kind": kind}), warnings.catch_warnings(action="ignore"):
        env, buffers = gymnasium.make("Passing-v0"), []
        for ends in np.eye(4, dtype=bool)[[-1] * 3]:
            seen = np.array([env.observation_space.sample() for _ in range(5)])
            actions = np.array([env.action_space.sample() for _ in range(4)])
            buffers.append(
                EpisodeBuffer(
                    observations=seen, actions=actions, rewards=[0.0] * 4, terminations=ends, truncations=ends
                )
            )
        return minari.create_dataset_from_buffers("theirs-v0", buffers, env), tmp_path / "theirs-v0"


def test_someone_elses_dataset_opens(foreign):
    theirs, folder = foreign
    dataset = datasets.load(folder)
    assert (dataset.rules.game, dataset.rules.options, dataset.games) == (
        "gymnasium:Passing-v0",
        {"kind": "picture"},
        3,
    )
    for ours, episode in zip(dataset.episodes(), theirs, strict=True):
        assert np.array_equal(ours.observe()[0], episode.observations[:-1])
        assert np.array_equal(ours.actions, episode.actions)


def test_someone_elses_time_limit_is_kept(foreign):
    metadata = json.loads((path := foreign[1] / "data/metadata.json").read_text())
    spec = json.loads(metadata["env_spec"]) | {"max_episode_steps": 4}
    path.write_text(json.dumps(metadata | {"env_spec": json.dumps(spec)}))
    assert datasets.load(path.parent).rules.options == {"kind": "picture", "max_episode_steps": 4}


@pytest.mark.parametrize("foreign", ["vector"], indirect=True)
@pytest.mark.parametrize(("part", "value", "problem"), [("actions", 3, "its space"), ("observations", np.nan, "NaN")])
def test_values_that_cannot_be_learned_from_are_named(foreign, part, value, problem):
    with h5py.File(foreign[1] / "data/main_data.hdf5", "a") as file:
        file[f"episode_1/{part}"][0] = value
    with pytest.raises(InputError, match=f"game 1 .*{problem}"):
        [episode.decisions() for episode in datasets.load(foreign[1]).episodes()]


def test_no_code_that_a_dataset_names_is_run(foreign, tmp_path, monkeypatch):
    path, mark = foreign[1] / "data/metadata.json", tmp_path / "ran"
    (tmp_path / "trap.py").write_text(f"open({str(mark)!r}, 'w').close()\nfrom games.spaces import Noise\n")
    monkeypatch.syspath_prepend(tmp_path)
    metadata = json.loads(path.read_text())
    spec = json.loads(metadata["env_spec"]) | {"entry_point": "trap:Noise"}
    path.write_text(json.dumps(metadata := metadata | {"env_spec": json.dumps(spec)}))
    assert len(list(datasets.load(foreign[1]))) == 12
    path.write_text(json.dumps(metadata | {"env_spec": json.dumps(spec | {"id": "trap:Passing-v0"})}))
    with pytest.raises(InputError, match="cannot name a module"):
        datasets.load(foreign[1])
    del metadata["action_space"]
    path.write_text(json.dumps(metadata))
    with pytest.raises(InputError, match="runs no code that a dataset names"):
        list(datasets.load(foreign[1]))
    assert not mark.exists()
    minari.MinariDataset(path.parent)
    assert mark.exists()  # so the trap was a real one


def test_pictures_go_to_no_decoder_but_that_of_jpeg(foreign):
    Image.new("RGB", (32, 32)).save(picture := io.BytesIO(), "BMP")
    with h5py.File(foreign[1] / "data/main_data.hdf5", "a") as file:
        del file["episode_0/observations"]
        file["episode_0/observations"] = np.tile(np.frombuffer(picture.getvalue(), np.uint8), (4, 1))
    with pytest.raises(InputError, match="is damaged"):
        list(datasets.load(foreign[1]))
