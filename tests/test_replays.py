"""Replays: what `train` and `eval` keep, the format, and GIFs."""

import json
import shutil

import pytest
from PIL import Image
from support import scrimmage
from web_support import STORED

from scrimmage.bloodbowl.presentation.playback import decisions
from scrimmage.client.runs import replays
from scrimmage.client.trials.players import Player
from scrimmage.client.web import frames
from scrimmage.errors import InputError
from scrimmage.protocol.pb.campaign_pb2 import Recording, Result
from scrimmage.replays import Replay
from scrimmage.rps.kind import RpsCampaign

FULL_SIZE = STORED / "replays" / "bloodbowl-11.json"


def kept(folder):
    return [Replay.read(path) for path in sorted(folder.glob("replays/*.json"))]


@pytest.mark.parametrize("name", ["bloodbowl-11", "rps"])
def test_a_replay_stored_in_format_1_reaches_its_score(name):
    replay = Replay.read(STORED / "replays" / f"{name}.json")
    assert frames.show(replay)["frames"][-1]["score"] == replay.score != [0, 0]


def test_each_touchdown_is_told_and_shown_in_its_end_zone():
    replay = Replay.read(FULL_SIZE)
    shown = frames.show(replay)["frames"]
    scores = [(line["side"], frame["ball"]) for frame in shown for line in frame["lines"] if line["kind"] == "score"]
    assert sorted((side, x) for side, (x, _, _) in scores) == [(0, 1)] * replay.score[0] + [(1, 26)] * replay.score[1]
    assert sum(line["text"].startswith("Half time") for frame in shown for line in frame["lines"]) == 1


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format": 2}, "from a newer Scrimmage"),
        ({"rules": 2}, "version 2 of the rules"),
        ({"size": 4}, "the sizes are"),
        ({"size": None}, "size cannot be None"),
        ({"actions": [1] * 10_001}, "actions cannot be"),
        ({"actions": [1, 60_000]}, "action 60000 is not legal at move 3"),
        ({"actions": [1]}, "stop before the game ends"),
        ({"score": [9, 9]}, r"not \[9, 9\]"),
        ({"padding": " " * (4 << 20)}, "4 MiB"),
    ],
)
def test_a_damaged_replay_is_refused_with_its_cause(tmp_path, change, cause):
    (tmp_path / "replay.json").write_text(json.dumps(json.loads(FULL_SIZE.read_text()) | change))
    with pytest.raises(InputError, match=cause):
        decisions(Replay.read(tmp_path / "replay.json"))


def test_a_run_keeps_a_bounded_sample_spread_over_its_steps(tmp_path, monkeypatch):
    monkeypatch.setattr(replays, "MIN_SECONDS", 0)
    result, opponent = Result(points=1, recording=Recording(actions=[1, 0], rules=1)), Player.parse("random")
    for start in (0, 50_000):  # and a resume
        sample = replays.TrainingSample(tmp_path)
        for steps in range(start + 100, start + 50_001, 100):
            sample.offer(result, RpsCampaign(), steps, opponent)
    steps = [replay.players[0].steps for replay in kept(tmp_path)]
    assert (len(steps), steps[0]) == (20, 100)
    assert max(b - a for a, b in zip(steps, [*steps[1:], 100_000], strict=True)) < 10_000
    sample.offer(result, RpsCampaign(), 30_000, opponent)  # after going back to a checkpoint
    assert max(replay.players[0].steps for replay in kept(tmp_path)) <= 30_000


def test_eval_keeps_the_games_that_it_counted_with_the_run(stack, tmp_path):
    run = shutil.copytree(STORED / "bloodbowl", tmp_path / "mine")
    tally = stack.json("eval", run, "--games", 4, "--concurrency", 3)
    games = kept(run)
    assert [replay.number for replay in games] == [0, 1, 2, 3]
    assert [[player.policy for player in replay.players] for replay in games] == [[".", None], [None, "."]] * 2
    assert all(map(decisions, games))
    assert sum(replay.score[replay.number % 2] for replay in games) == 4 * tally["touchdowns"]


def test_a_short_stretch_makes_a_small_gif(tmp_path):
    scrimmage("gif", FULL_SIZE, "--start", 10, "--end", 200, cwd=tmp_path)
    with Image.open(tmp_path / "bloodbowl-11.gif") as image:
        assert image.size == (896, 592)
        assert 50 < image.n_frames <= 191
    assert (tmp_path / "bloodbowl-11.gif").stat().st_size < 500_000
    assert "bloodbowl-11-2.gif" in scrimmage("gif", FULL_SIZE, "--end", 10, cwd=tmp_path)[0]
    assert "must end in .gif" in scrimmage("gif", FULL_SIZE, "--out", "replay.json", cwd=tmp_path, status=2)[1]
    assert "cannot be shown from 99999" in scrimmage("gif", FULL_SIZE, "--start", 99_999, cwd=tmp_path, status=2)[1]


def test_a_renamed_replay_is_never_dropped(tmp_path):
    replay = Replay.read(FULL_SIZE)
    first = replays.keep_latest(tmp_path, "match", replay)
    renamed = first.rename(first.with_stem(f"{first.stem}-keep"))
    for _ in range(25):
        replays.keep_latest(tmp_path, "match", replay)
    assert renamed.exists()
    assert len(list(renamed.parent.iterdir())) == 21
