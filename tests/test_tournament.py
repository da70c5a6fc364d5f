import asyncio
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from scrimmage import champion
from scrimmage.client.experiments import tournament
from scrimmage.client.experiments.standings import cross_table, rank, ranking_table
from scrimmage.client.runs.labels import MAX_LENGTH, labels
from scrimmage.client.trials.tally import WinTally
from scrimmage.errors import InputError

AWKWARD = r"$\no{$ [bold] 棋"  # bad mathtext, markup, and a letter that the font lacks


def test_a_tournament_ranks_its_players_by_the_games_that_eval_plays(stack):
    policy = shutil.copy(champion.path("bloodbowl", 1), stack.folder / f"{AWKWARD}.safetensors")
    (earlier := stack.folder / "tournament.png").write_text("an earlier picture")
    options = ("--size", 1, "--games", 20, "--seed", 4)
    report = stack.json("tournament", "random", policy, "heuristic", *options)
    order = [player["label"] for player in report["players"]]
    assert (sorted(order[:2]), order[2]) == ([AWKWARD, "heuristic"], "random")
    ours, last = report["players"][order.index(AWKWARD)], report["players"][2]
    alone = stack.json("eval", policy, "--against", "heuristic", *options)
    assert ours["against"][order.index("heuristic")] == {
        key: alone[key] for key in ("wins", "draws", "losses", "score")
    }
    assert (ours["player"], ours["wins"] + ours["draws"] + ours["losses"]) == (str(policy), 40)
    assert last["rating_interval"][1] < 0 < ours["rating"]
    assert earlier.read_text() == "an earlier picture"
    assert report["picture"] == str(stack.folder / "tournament-2.png")
    assert Image.open(report["picture"]).format == "PNG"


def test_a_tournament_of_rps_prints_its_tables_and_replaces_a_named_picture(stack, tmp_path):
    (picture := tmp_path / "mine.png").write_text("an earlier picture")
    out, _ = stack.run("tournament", "heuristic", "champion", "--game", "rps", "--games", 10, "--out", picture)
    assert out.splitlines()[0] == "2 players at rock-paper-scissors, 10 games a pair"
    assert out.splitlines()[3].split() == ["1", "champion", "+264", "+18", "to", "+511", "10/0/0", "100.0%"]
    assert Image.open(picture).format == "PNG"


def test_the_tables_are_in_ranking_order_and_count_a_draw_as_half():
    standings = rank(["a", "b"], ["[red]a", ":smile:"], {(0, 1): WinTally(wins=20, draws=9, losses=70)})
    assert ranking_table(standings).splitlines() == [
        "#  Player   Rating  95% interval    W/D/L  Score",
        "1  :smile:     +95   +56 to +135  70/9/20  75.3%",
        "2  [red]a      -95   -135 to -56  20/9/70  24.7%",
    ]
    assert cross_table(standings).splitlines() == [
        "#  Player     1    2",
        "1  :smile:    -  75%",
        "2  [red]a   25%    -",
    ]


@pytest.mark.parametrize(
    ("players", "out", "complaint"),
    [
        (["random"], None, "2 to 32 players, not 1"),
        (["random"] * 33, None, "2 to 32 players, not 33"),
        (["random", "heuristic", "Random"], None, "'random' and 'Random' are the same player"),
        (["random", "nobody"], None, "unknown player 'nobody'"),
        ([str(champion.path("bloodbowl", 1)), str(champion.path("rps"))], None, "plays rps, not bloodbowl"),
        (["random", "heuristic"], "results.pdf", "must end in .png"),
        (["random", "heuristic"], "nowhere/results.png", "there is no folder"),
    ],
)
def test_a_bad_tournament_is_refused_before_any_game(players, out, complaint, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delattr(tournament, "open_arena")
    with pytest.raises(InputError, match=complaint):
        asyncio.run(tournament.play(players, {}, 2, 0, out and tmp_path / out))


def test_labels_keep_what_tells_players_apart():
    expected = {
        "random": "random",
        "/home/me/random": "me/random",
        "/home/me/runs/league": "league",
        "/home/me/runs/league/best.safetensors": "league/best",
        "/home/me/runs/league/snapshots/000000001000000.safetensors": "league/1000000",
        "/home/me/old/run/checkpoints/000000000000000.safetensors": "old/run/0",
        "/home/me/new/run/checkpoints/000000000000000.safetensors": "new/run/0",
        f"/{'long' * 20}/snapshots/000000002000000.safetensors": "longlonglongl...longlonglonglonglong/2000000",
        "/home/me/two\nlines.safetensors": "two?lines",
        "grpc://127.0.0.1:9010/paper": "127.0.0.1:9010/paper",
    }
    assert labels(list(expected)) == list(expected.values())


PARTS = st.sampled_from(
    ["a", "0", "00.safetensors", "best.safetensors", ".safetensors", "snapshots", "x" * 50, "\n", "?"]
)


@given(st.lists(st.lists(PARTS, min_size=1, max_size=4).map(lambda parts: "/" + "/".join(parts)), unique=True))
def test_labels_are_always_short_printable_and_distinct(names):
    short = labels(names)
    assert len(set(short)) == len(names)
    assert all(0 < len(label) <= MAX_LENGTH and label.isprintable() for label in short)
