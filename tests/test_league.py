"""Leagues and curricula."""

import dataclasses
import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import rows

from scrimmage import champion, checkpoint
from scrimmage.bloodbowl.campaign import BloodBowlCampaign, BloodBowlCurriculum
from scrimmage.bloodbowl.kind import BLOOD_BOWL
from scrimmage.client.runs.campaigns import load
from scrimmage.client.runs.folder import least_missed
from scrimmage.client.training import league
from scrimmage.settings.campaign import League


def test_the_free_share_goes_to_whoever_the_policy_loses_to():
    # Squared chances of losing: 0, 1/4 and 1/16.
    shares = league.shares(League(self_share=0.25, opponent_share=0.25), 1.0, [0.5, 0.75])
    assert shares == pytest.approx([0.25, 0.25, 0.4, 0.1], abs=1e-4)


@given(st.floats(0, 1), st.lists(st.floats(0, 1), max_size=8))
def test_shares_add_up_and_keep_the_opponent_in(score, scores):
    shares = league.shares(League(), score, scores)
    assert sum(shares) == pytest.approx(1)
    assert shares[1] >= League().opponent_share


@pytest.mark.parametrize("first", [0, 7, 100])
def test_a_few_trials_already_follow_the_shares(tmp_path, first):
    rivals = league.League(BloodBowlCampaign(league=League(snapshot_steps=1)), tmp_path, 0)
    drawn = [rivals.draw(trial, 0, league.Form(1)) for trial in range(first, first + 20)]
    assert drawn.count(league.ITSELF) == pytest.approx(4, abs=1)
    assert set(drawn) == {league.ITSELF, league.OPPONENT}


def test_a_trial_meets_no_snapshot_from_after_its_start_however_late_it_is_drawn(tmp_path):
    settings = League(snapshot_steps=1, snapshots=1, self_share=0, opponent_share=0)
    rivals = league.League(BloodBowlCampaign(league=settings), tmp_path, 0)
    saved = checkpoint.Checkpoint.read(champion.path("bloodbowl", 1))
    for steps in (100, 200):
        rivals.keep(dataclasses.replace(saved, counters=checkpoint.Counters(steps)))

    def met(steps):
        drawn = (rivals.draw(trial, steps, league.Form(1)).snapshot for trial in range(10))
        return {player.saved.counters.steps for player in drawn if player}

    assert [met(steps) for steps in (99, 100, 199, 200)] == [set(), {100}, {100}, {200}]


def test_only_the_leagues_own_files_are_snapshots(tmp_path):
    (tmp_path / "snapshots").mkdir()
    saved, rivals = checkpoint.Checkpoint.read(champion.path("bloodbowl", 1)), League(snapshot_steps=1, snapshots=1)
    copy = shutil.copy(champion.path("bloodbowl", 1), tmp_path / "snapshots/000000000000005-keep.safetensors")
    league.League(BloodBowlCampaign(league=rivals), tmp_path, 10**9).keep(saved)
    assert {path.stem for path in copy.parent.iterdir()} == {copy.stem, f"{saved.counters.steps:015}"}


def test_a_start_on_another_board_is_announced_and_must_suit_the_opponent(stack, tmp_path):
    quick = ("--steps", 160, "--set", "evaluation.games=0")
    stack.json("train", "botbowl-1-tutorial", "--out", tmp_path / "cnn", *quick)
    staged = ("train", "botbowl-1", "--set", "curriculum.first_steps=1000", *quick)
    err = stack.run(*staged, "--out", tmp_path / "staged")[1]
    assert "before step 1,000 are played at size 3. So it will never train at size 1" in err
    assert "ended before any trial at size 1" in err
    assert {row["size"] for row in rows(tmp_path / "staged")} == {3}
    assert "curriculum.first_steps=0" in stack.run(*staged, "--set", f"opponent={tmp_path / 'cnn'}", status=2)[1]


def test_thinning_keeps_snapshots_spread_over_the_run():
    kept = [0]
    for steps in range(1, 101):
        kept.append(steps)
        if len(kept) > 6:
            del kept[least_missed(kept)]
    assert kept[-1] == 100
    assert max(np.diff(kept)) <= 40


def test_the_curriculum_changes_the_size_and_fades_all_rewards_but_winning():
    campaign = BloodBowlCampaign(curriculum=BloodBowlCurriculum(first_steps=100, anneal_steps=200, shaping=0.2))
    stages = [BLOOD_BOWL.rules_at(campaign, steps) for steps in (0, 100, 200, 10**6)]
    assert [rules.size for rules in stages] == [3, 11, 11, 11]
    assert [rules.rewards.touchdown for rules in stages] == pytest.approx([1, 0.6, 0.2, 0.2])
    assert {rules.rewards.win for rules in stages} == {1}


def snapshots(run):
    return sorted(int(path.stem) for path in (run / "snapshots").iterdir())


def test_a_league_keeps_a_bounded_set_of_snapshots_through_a_resume(stack, tmp_path):
    run = tmp_path / "run"
    settings = ["games_per_trial=16", "league.snapshot_steps=3000", "league.snapshots=3", "league.self_share=0.2"]
    settings += ["league.opponent_share=0", "evaluation.games=0"]
    options = [part for setting in settings for part in ("--set", setting)]
    stack.json("train", "botbowl-1-league", "--steps", 20_000, "--out", run, *options)
    before = snapshots(run)
    done = stack.json("train", "--resume", run, "--steps", 27_000)

    assert len(before) == len(snapshots(run)) == 3
    assert set(before) & set(snapshots(run))
    assert snapshots(run)[-1] > 20_000
    assert 0 < sum(row["wins"] + row["draws"] + row["losses"] for row in rows(run)) <= done["games"]


def test_only_rewards_that_one_side_loses_as_the_other_earns_are_zero_sum():
    assert load("botbowl-3-league").is_zero_sum
    assert not any(load("botbowl-3-league", [f"rewards.{key}=0.1"]).is_zero_sum for key in ("progress", "potential"))


def test_a_run_starts_from_the_weights_of_another_size(stack, tmp_path):
    source = tmp_path / "1 a side"
    quick = ("--set", "evaluation.games=0", "--set", "games_per_trial=4")
    stack.json("train", "botbowl-1", "--steps", 500, "--out", source, "--seed", 1, *quick)
    start = ("--set", f"curriculum.start_from={source}", *quick)
    stack.json(
        "train", "botbowl-5", "--steps", 50, "--out", tmp_path / "5", "--set", "learner.learning_rate=1e-9", *start
    )

    first, second = checkpoint.load(source)[0].policy_only(), checkpoint.load(tmp_path / "5")[0]
    assert second.counters.steps < 500
    for name, tensor in first.tensors.items():
        np.testing.assert_allclose(second.tensors[name], tensor, atol=1e-6)
    assert "learner.network to be 'scorer'" in stack.run("train", "botbowl-5-league", *start, status=2)[1]
