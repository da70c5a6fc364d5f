"""Grouping and comparing runs that are made up, so that the right answers are known."""

import csv
import io
import json
import shutil

import pytest
import uvloop
from PIL import Image
from support import ROOT, scrimmage

from scrimmage.checkpoint import Checkpoint, Counters, Measurement
from scrimmage.client.experiments import comparison, comparison_picture, comparison_tables, groups
from scrimmage.client.runs import campaigns
from scrimmage.client.runs.folder import RunFolder
from scrimmage.client.trials.evaluation import Conditions
from scrimmage.client.trials.players import Player
from scrimmage.errors import InputError

STORED = ROOT / "tests" / "stored"


def make_run(folder, seed, win_rate, *changes, steps=1000, against=None):
    """At half its steps it won half as often."""
    campaign = campaigns.load("botbowl-3", ["steps=1000", *changes], seed)
    (path := folder / f"run-{len(list(folder.glob('run-*'))):02}").mkdir(parents=True)
    run = RunFolder(path, campaign)
    run.store_campaign()
    run.save(last := Checkpoint(campaign, Counters(steps + seed), {}))
    for opponent in against or [campaign.opponent]:
        conditions = Conditions.of(campaign, Player.parse(opponent))._asdict()
        early = Checkpoint(campaign, Counters(490), {})
        run.record_point(500, early, Measurement(conditions, {"games": 40, "win_rate": win_rate / 2}, []))
        run.record_point(steps, last, Measurement(conditions, {"games": 400, "win_rate": win_rate}, []))
    return path


def compare(*paths, **options):
    return uvloop.run(comparison.compare(paths, **options))


@pytest.fixture(scope="module")
def shaping(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shaping")
    for seed, (shaped, bare) in enumerate([(0.9, 0.5), (0.8, 0.1), (0.85, 0.4), (0.95, 0.6), (0.7, 0.45)]):
        make_run(folder, seed, shaped, f"patience_seconds={seed}")
        make_run(folder, seed, bare, "rewards.potential=0")
    return folder


def test_the_command_gives_json_a_sheet_and_a_picture(shaping, tmp_path):
    out, _ = scrimmage("compare", shaping, shaping / "run-00", "--csv", "all.csv", "--json", cwd=tmp_path)
    found = json.loads(out)
    bare, shaped = found["groups"]
    assert (found["metric"], found["against"], found["remarks"]) == ("win_rate", "random", [])
    assert (bare["label"], shaped["label"]) == ("rewards.potential=0", "rewards.potential=0.06")
    assert (bare["seeds"], len(bare["runs"])) == ([0, 1, 2, 3, 4], 5)
    assert (bare["mean"], bare["iqm"], shaped["mean"], shaped["iqm"]) == pytest.approx((0.41, 0.45, 0.84, 0.85))
    assert bare["curve"]["steps"] == [500, 1000]
    assert bare["curve"]["mean"] == pytest.approx([0.205, 0.41])
    assert [bare["curve"]["low"][-1], bare["curve"]["high"][-1]] == bare["interval"]
    (pair,) = found["pairs"]
    assert (pair["label"], pair["probability"], pair["verdict"]) == (shaped["label"], 1, "higher")
    assert 0.5 < pair["interval"][0] < 0.75
    assert Image.open(tmp_path / "compare.png").width == 1680
    rows = list(csv.DictReader(io.StringIO((tmp_path / "all.csv").read_text())))
    assert [row["figure"] for row in rows] == ["mean", "iqm"] * 2 + ["probability"] + ["curve"] * 4
    assert [float(rows[0][key]) for key in ("value", "low", "high")] == pytest.approx([0.41, *bare["interval"]])


def test_the_text_says_what_was_measured(shaping):
    text = comparison_tables.text(compare(shaping))
    assert "Win rate against random at size 3. Each run's last policy played 400 games at temperature 0.5" in text
    assert "rewards.potential=0.06 over rewards.potential=0: 1.00 (95% interval 0.6" in text


@pytest.mark.parametrize("seeds", [1, 3])
def test_few_seeds_tell_nothing_however_far_apart(shaping, seeds):
    found = compare(*sorted(shaping.iterdir())[: 2 * seeds])
    assert [pair.verdict for pair in found.pairs] == ["too few seeds to tell"]
    assert sum("too few seeds" in remark for remark in found.remarks) == 2
    assert (found.standings[0].mean.interval is None) == (seeds == 1)
    assert comparison_picture.draw(found, "pdf").startswith(b"%PDF")
    assert comparison_tables.as_csv(found).count("\n") == 10


def test_a_repeated_seed_and_a_run_cut_short_are_left_out(tmp_path):
    first, again, short = make_run(tmp_path, 1, 0.5), make_run(tmp_path, 1, 1), make_run(tmp_path, 2, 0, steps=600)
    found = compare(tmp_path)
    assert [(one.group.label, one.scores) for one in found.standings] == [("A2C at size 3", [0.5])]
    assert found.remarks[0].startswith(f"{short} is left out: at step 602")
    assert found.remarks[1] == f"{again} is left out: it has the settings and the seed of {first}."
    with pytest.raises(InputError, match="no run has ended"):
        compare(short)


@pytest.mark.parametrize("other_limit", ["minutes=10", "target_games=100", "games=5000"])
def test_a_run_that_was_stopped_short_of_any_limit_is_left_out(tmp_path, other_limit):
    make_run(tmp_path, 1, 0.5, other_limit)
    (make_run(tmp_path, 2, 0, other_limit, steps=600) / "evaluations.csv").unlink()
    assert "at step 602, it has not reached its limit" in compare(tmp_path).remarks[0]


def test_an_earlier_policy_does_not_stand_in_for_a_damaged_last_one(tmp_path):
    make_run(tmp_path, 1, 0.5)
    (make_run(tmp_path, 2, 0) / "checkpoints/000000000002000.safetensors").write_bytes(b"cut")
    found = compare(tmp_path)
    assert found.standings[0].scores == [0.5]
    assert "000000000002000.safetensors is damaged" in found.remarks[0]


def test_equal_settings_have_no_clear_difference_and_names_are_no_formulas(tmp_path):
    for seed in range(10):
        make_run(tmp_path, seed, 1, f"learner.hidden={8 + seed % 2}")
    found = compare(tmp_path)
    assert [pair.verdict for pair in found.pairs] == ["no clear difference"]
    assert ",'=1+1," in comparison_tables.as_csv(found._replace(opponent="=1+1"))


def test_a_label_is_short_when_one_choice_changes_many_keys(tmp_path):
    for algorithm in ("a2c", "dqn"):
        make_run(tmp_path, 0, 0.5, f"learner.algorithm={algorithm}")
    found = compare(tmp_path)
    assert [one.group.label for one in found.standings] == ["learner.algorithm=a2c", "learner.algorithm=dqn"]
    assert found.standings[1].group.settings["learner.entropy_coef"] is None
    assert "also differ in learner.layers" in found.remarks[2]
    assert "own temperature: 0.5 for learner.algorithm=a2c; 0 for" in found.remarks[3]


def test_a_plugins_digest_is_a_setting(tmp_path):
    run = groups.Run.read(make_run(tmp_path, 0, 0.5))
    versions = [run.campaign.model_copy(update={"plugins": {"reward cage": f"cage.py {digest}"}}) for digest in "ab"]
    found = groups.group([run._replace(campaign=campaign) for campaign in versions])
    assert [one.label for one in found] == [f"plugins.reward cage=cage.py {digest}" for digest in "ab"]


def test_many_settings_are_in_numerical_order_and_paired_with_the_leader(tmp_path):
    for hidden in range(4, 14):
        make_run(tmp_path, 0, 1 - abs(hidden - 9) / 10, f"learner.hidden={hidden}")
    found = compare(tmp_path)
    assert [one.group.settings for one in found.standings] == [{"learner.hidden": n} for n in range(4, 14)]
    assert [pair.one for pair in found.pairs] == [5] * 9
    assert b"the highest 8 of 10" in comparison_picture.draw(found, "svg")


@pytest.mark.parametrize(
    ("change", "advice"), [("opponent=heuristic", "with --against"), ("size=5", "with --set size=")]
)
def test_runs_that_were_measured_against_different_things_are_refused(tmp_path, change, advice):
    make_run(tmp_path, 0, 1), make_run(tmp_path, 0, 0, change)
    with pytest.raises(InputError, match=f"no common ground.*{advice}"):
        compare(tmp_path)


def test_an_opponent_that_all_were_measured_against_is_common_ground(tmp_path):
    make_run(tmp_path, 0, 1, against=["random", "heuristic"]), make_run(tmp_path, 0, 0, "opponent=heuristic")
    assert compare(tmp_path).opponent == compare(tmp_path, against="heuristic").opponent == "heuristic"


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["nowhere"], "nowhere is not a folder"),
        (["."], "has none in it"),
        ([STORED / "format-1"], "as game is"),
        ([STORED / "format-1/rps", "--metric", "reward"], "it can be win_rate, score, rounds"),
        ([STORED / "format-1/rps", "--out", "figure.jpg"], "must end in .png or .pdf or .svg"),
        ([STORED / "format-2/pendulum", "--against", "random"], "one seat"),
    ],
)
def test_bad_input_is_named(tmp_path, arguments, complaint):
    assert complaint in scrimmage("compare", *arguments, cwd=tmp_path, status=2)[1]
    assert not list(tmp_path.iterdir())


def test_runs_of_the_release_and_of_today_are_measured_on_common_ground(stack, tmp_path):
    old = shutil.copytree(STORED / "format-1/bloodbowl", tmp_path / "old")
    changes = ("--set", "opponent=heuristic", "--set", "evaluation.games=2", "--set", "evaluation.curve_points=3")
    stack.json("train", "botbowl-3", "--steps", 300, "--seed", 7, "--out", tmp_path / "new", *changes)
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    rules = ("--against", "random", "--size", 1, "--games", 12)
    found = stack.json("compare", tmp_path, *rules, "--metric", "touchdowns")
    assert {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()} == before
    assert "size=1 " in found["rules"]
    assert [one["curve"]["steps"] for one in found["groups"]] == [[100, 200, 300], [60_000]]
    played = stack.json("eval", old, *rules, "--seed", campaigns.of_run(old).seed)
    assert found["groups"][1]["scores"] == [played["touchdowns"]]
