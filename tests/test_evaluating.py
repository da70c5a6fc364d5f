"""`eval` with statistics, lost games, a temperature and a timeout."""

import asyncio
import csv
import time

import pytest
from PIL import Image
from support import ROOT, serving

from scrimmage.bloodbowl.presentation.playback import decisions
from scrimmage.client.experiments import contest
from scrimmage.errors import InputError
from scrimmage.games.registry import find
from scrimmage.protocol.actor import Actor, serve_actor
from scrimmage.replays import Replay

STORED = ROOT / "tests/stored/format-2"
DUEL = ("eval", "random", "--against", "champion", "--size", 3, "--games", 30)


def table(folder):
    with (folder / "games.csv").open() as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def duel(stack, tmp_path_factory):
    folder = tmp_path_factory.mktemp("duel")
    return stack.json(*DUEL, "--keep-lost", "--out", folder, "--concurrency", 8), folder


def test_the_parts_add_up_to_the_result(duel):
    result, rows = duel[0], table(duel[1])
    assert [int(row["game"]) for row in rows] == list(range(30))
    assert sum(int(row["touchdowns_against"]) for row in rows) == round(30 * result["touchdowns_against"])
    for column, values in {"side": ["away", "home"], "first_kick": ["kicked", "received"]}.items():
        parts = result["stats"][f"by_{column}"]
        assert list(parts) == values
        for count, word in {"wins": "win", "draws": "draw", "losses": "loss"}.items():
            assert sum(part[count] for part in parts.values()) == result[count]
            for value, part in parts.items():
                assert part[count] == sum((row[column], row["result"]) == (value, word) for row in rows)
    assert result["stats"]["totals_against"]["turnovers"] == sum(int(row["turnovers_against"]) for row in rows) > 0
    assert Image.open(duel[1] / "ball-lost.png").width > 1000


def test_every_lost_game_and_no_other_is_kept(duel):
    replays = [Replay.read(path) for path in sorted((duel[1] / "replays").iterdir())]
    lost = [row for row in table(duel[1]) if row["result"] == "loss"]
    assert len(replays) == duel[0]["losses"] == duel[0]["stats"]["lost_replays"] > 4
    for replay, row in zip(replays, lost, strict=True):
        side = ["home", "away"].index(row["side"])
        assert (replay.number, replay.players[side].name) == (int(row["game"]), "random")
        assert decisions(replay)[-1].after[0]["teams"]["score"][side] == int(row["touchdowns"])


def test_statistics_change_no_result_and_replace_no_folder(stack, duel):
    (stack.folder / "stats").mkdir()
    out = stack.run(*DUEL, "--stats")[0]
    assert table(stack.folder / "stats-2") == table(duel[1])
    assert all(
        words in out for words in ("champion (temperature ", "Side: away", "failed dodge", "In stats-2: games.csv")
    )


def test_the_lost_games_of_an_environment_can_be_drawn(stack, tmp_path):
    command = ("eval", "random", "--game", "pettingzoo:toys/nim-v0", "--games", 40, "--concurrency", 4)
    result, paths = stack.json(*command, "--keep-lost", "--out", tmp_path), sorted(tmp_path.glob("replays/*"))
    assert (list(result["stats"]["by_side"]), len(paths)) == (["agent 0", "agent 1"], result["losses"])
    assert find("pettingzoo").gif(Replay.read(paths[-1]), 0, None).startswith(b"GIF")


def test_a_game_with_one_seat_has_the_spread_of_its_returns(stack, tmp_path):
    result = stack.json("eval", STORED / "pendulum/best.safetensors", "--games", 5, "--out", tmp_path)
    returns = sorted(float(row["return"]) for row in table(tmp_path))
    assert list(result["stats"]["returns"].values()) == pytest.approx(returns)
    assert result["mean_return"] == pytest.approx(sum(returns) / 5)


def test_the_temperature_changes_play_and_is_reported(stack):
    policy = STORED / "tictactoe/best.safetensors"
    command = ("eval", policy, "--against", policy, "--games", 200)
    usual, hot = stack.json(*command), stack.json(*command, "--temperature", 1)
    assert (usual["temperature"], hot["temperature"], hot["temperature_against"]) == (0.2, 1, 0.2)
    assert hot["score"] < usual["score"] - 0.05
    assert hot["digest"] == hot["digest_against"]


@pytest.mark.parametrize(
    ("player", "rules", "options", "problem"),
    [
        ("random", {}, {"temperature": 1}, "random has no temperature"),
        (STORED / "rps", {}, {"temperature": 1}, "has no temperature"),
        ("champion", {}, {"temperature": float("nan")}, "temperature cannot be nan"),
        ("random", {}, {"timeout": 0}, "timeout cannot be 0"),
        (STORED / "pendulum", {}, {"keep_lost": True}, "no game of it is lost"),
        ("random", {"engine": "botbowl"}, {"record": "games"}, "cannot be played again"),
        ("random", {}, {"record": "games", "out": ROOT / "docs"}, "exists; choose another --out"),
        ("random", {}, {"record": "games", "out": "games"}, "need a folder each"),
    ],
)
def test_options_that_cannot_apply_are_refused(tmp_path, monkeypatch, player, rules, options, problem):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=problem):
        asyncio.run(contest.evaluate(str(player), None, rules, 2, 0, **options))
    assert not list(tmp_path.iterdir())


def test_a_player_who_never_answers_is_given_up_after_the_timeout(stack, tmp_path):
    class Sleeper(Actor):
        async def act(self, observation, reward):
            await asyncio.sleep(600)

    async def main():
        async with serving(lambda host: serve_actor(host, "sleeper", {"player": lambda _: Sleeper()})) as port:
            command = ("eval", f"grpc://127.0.0.1:{port}/sleeper", "--game", "rps", "--games", 2, "--timeout", 1)
            return await asyncio.to_thread(stack.run, *command, "--record", tmp_path / "none", status=1)

    began = time.monotonic()
    assert "within 1 s" in asyncio.run(main())[1]
    assert time.monotonic() - began < 60  # the usual patience
    assert not (tmp_path / "none").exists()
