"""botbowl's recorded games, replayed frame by frame."""

import json
from pathlib import Path

import pytest

from scrimmage.bloodbowl import recordings
from scrimmage.bloodbowl.state import BOARDS, NOBODY
from scrimmage.errors import InputError

RECORDED = Path(__file__).parent / "recorded"  # from botbowl 1.1.0, at every size: with single steps, and with paths
FOLDER = Path(__file__).resolve().parents[3] / "shared" / "botbowl"
needs_recordings = pytest.mark.skipif(not FOLDER.is_dir(), reason="../shared/botbowl, with the recordings, is absent")


@pytest.mark.parametrize(("name", "pathfinding"), [("steps", False), ("paths", True)])
def test_the_suites_own_games_replay(name, pathfinding):
    ends = [recordings.replay(game)[0] for game in recordings.read(RECORDED / f"{name}.jsonl.xz")]
    assert {(end["size"], end["pathfinding"]) for end in ends} == {(size, pathfinding) for size in BOARDS}


@needs_recordings
@pytest.mark.parametrize("kind", ["public", "pathfinding"])
@pytest.mark.parametrize("size", BOARDS)
def test_every_shared_game_replays(size, kind):
    games, decisions = recordings.verify(FOLDER / kind / f"size-{size}.jsonl.xz")
    assert decisions > 50 * games > 0


@needs_recordings
def test_the_engine_plays_on_where_a_riot_crashes_botbowl():
    recording = next(recordings.read(FOLDER / "crash-riot.jsonl.xz"))
    assert recording["crash"]
    game = recordings.replay(recording)[0]
    assert game["side"] != NOBODY
    assert game["decisions"] == len(recording["frames"])


@pytest.mark.parametrize(
    ("key", "field"), [("score", r"score"), ("legal", r"legal"), ("crc", r"crc\[spatial\]"), ("rerolls", "rerolls")]
)
def test_a_tampered_recording_names_the_game_the_frame_and_the_field(tmp_path, key, field):
    games = recordings.read(RECORDED / "steps.jsonl.xz")
    intact, tampered = next(games), next(games)
    tampered["frames"][9][key][0] += 1
    path = tmp_path / "games.jsonl"
    path.write_text(f"{json.dumps(intact)}\n{json.dumps(tampered)}\n")
    with pytest.raises(recordings.DifferenceError, match=rf"game 2 .*frame 9, field {field}:"):
        recordings.verify(path)


def test_a_paths_chance_is_compared():
    recording = next(recordings.read(RECORDED / "paths.jsonl.xz"))
    recording["frames"][25]["obs"]["chances"][8] += 0.001
    with pytest.raises(recordings.DifferenceError, match=r"frame 25, field obs.chances\[8\]"):
        recordings.replay(recording)
    recording["frames"][9]["chances"] += 0.001
    with pytest.raises(recordings.DifferenceError, match="frame 9, field chances"):
        recordings.replay(recording)


@pytest.mark.parametrize(
    ("name", "text"), [("empty.jsonl", ""), ("text.jsonl", "hello"), ("other.jsonl", "{}"), ("plain.jsonl.xz", "{}")]
)
def test_a_file_that_is_no_recording_is_named(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=name):
        recordings.verify(tmp_path / name)
