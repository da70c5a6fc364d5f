"""What every kind of game does, through the real commands and services."""

import itertools
import json

import pytest
from PIL import Image
from support import rows, wait_until

from scrimmage import checkpoint
from scrimmage.client.web import frames
from scrimmage.games.kind import GameKind
from scrimmage.games.registry import KINDS, find
from scrimmage.replays import Replay

CAMPAIGNS = {
    "bloodbowl": ["botbowl-1"],
    "rps": ["rps"],
    "gymnasium": ["gymnasium:toys/Guess-v0"],
    "pettingzoo": ["pettingzoo:toys/nim-v0", "pettingzoo:toys/crowd-v0"],
}


@pytest.mark.parametrize(("game", "campaign"), [(game, campaign) for game in KINDS for campaign in CAMPAIGNS[game]])
def test_a_game_trains_is_killed_resumes_is_evaluated_and_replays(game, campaign, stack, tmp_path):
    run, kind = tmp_path / "run", find(game)
    quick = ("--set", "checkpoint_seconds=0.2", "--set", "evaluation.games=4", "--set", "evaluation.curve_points=0")
    process = stack.launch("train", campaign, "--minutes", 5, "--out", run, *quick)
    try:
        wait_until(lambda: process.poll() is not None or (rows(run) and checkpoint.checkpoints_of(run)[1:]))
        assert process.poll() is None, process.stderr.read()
    finally:
        process.kill()
        process.communicate()

    killed = checkpoint.load(run)[0]
    resumed = stack.json("train", "--resume", run, "--steps", killed.counters.steps + 500)
    saved, steps = checkpoint.load(run)[0], [row["steps"] for row in rows(run)]
    assert 500 < killed.counters.steps + 500 <= resumed["steps"] == saved.counters.steps == steps[-1]
    assert all(before < after for before, after in itertools.pairwise(steps))
    assert saved.digest() != killed.digest()
    assert resumed["evaluation"]["games"] == 4

    result, winners = stack.json("eval", run, "--games", 6), kind.scoring(saved.campaign).winners
    figure = "win_rate" if winners else "mean_return"
    assert (result["game"], result["games"]) == (saved.campaign.game, 6)
    assert result["copies"] == 5 or result[f"{figure}_interval"][0] <= result[figure] <= result[f"{figure}_interval"][1]

    *_, file = sorted((run / "replays").glob("eval-*.json"))
    replay = Replay.read(file)
    assert (replay.number, len(replay.players)) == (3, kind.seats(saved.campaign))
    if type(kind).gif is GameKind.gif:
        assert frames.show(replay)["frames"][-1]["score"] == replay.score
        return
    stack.run("gif", file, "--out", tmp_path / "game.gif")
    assert Image.open(tmp_path / "game.gif").n_frames > 1
    file.write_text(json.dumps(json.loads(file.read_text()) | {"score": [99] * len(replay.score)}))
    assert "damaged" in stack.run("gif", file, status=2)[1]
