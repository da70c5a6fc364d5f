import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scrimmage.client.experiments.ratings import rate


def elos(scores):
    return np.array([rating.elo for rating in rate(scores)])


def expected_scores(ratings):
    return 1 / (1 + 10 ** ((ratings[None, :] - ratings[:, None]) / 400))


@st.composite
def round_robins(draw):
    count, games = draw(st.integers(2, 8)), draw(st.sampled_from([1, 2, 100, 1_000_000]))
    halves = st.sampled_from([0, 2 * games]) | st.integers(0, 2 * games)
    upper = np.triu(np.reshape(draw(st.lists(halves, min_size=count**2, max_size=count**2)), (count, count)) / 2, 1)
    return upper + np.tril(games - upper.T, -1)


def test_two_players_by_hand():
    # With the prior's draw it is 75 to 25: a gap of 400 log10(3), and a variance of 1 / (100 x 0.75 x 0.25) in logits.
    winner, loser = rate([[0, 74.5], [24.5, 0]])
    assert winner == pytest.approx((95.42, 95.42 - 39.32, 95.42 + 39.32), abs=0.02)
    assert loser == pytest.approx((-winner.elo, -winner.high, -winner.low))


def test_three_players_by_hand():
    # With the prior's quarter points, the odds are 2:1, 2:1 and 4:1.
    scores = np.array([[0, 20, 24], [10, 0, 20], [6, 10, 0]]) - 0.25
    assert elos(scores) == pytest.approx([120.41, 0, -120.41], abs=0.01)


def test_players_who_beat_each_other_in_a_circle_are_equal():
    assert elos([[0, 9, 1], [1, 0, 9], [9, 1, 0]]) == pytest.approx([0, 0, 0])


def test_a_perfect_score_has_a_finite_rating():
    assert elos([[0, 100], [0, 0]]) == pytest.approx([200 * math.log10(201), -200 * math.log10(201)])


def test_the_longest_ladder_of_perfect_scores_converges():
    scores = np.triu(np.full((32, 32), 1e6), 1)
    ratings = elos(scores)
    assert (np.diff(ratings) < -2000).all()
    assert ratings == pytest.approx(-ratings[::-1], abs=1e-3)
    upsets = (1e6 + 1 / 31) / (1 + 10 ** ((ratings[0] - ratings[1]) / 400))
    assert upsets == pytest.approx(0.5, rel=1e-3)  # the leader's half of the prior's draw


@given(round_robins())
def test_the_ratings_predict_each_players_points_to_within_the_prior(scores):
    ratings = rate(scores)
    predicted = ((scores + scores.T) * expected_scores(elos(scores))).sum(1)
    assert predicted == pytest.approx(scores.sum(1), abs=0.5001)
    assert sum(rating.elo for rating in ratings) == pytest.approx(0, abs=1e-4)
    assert all(-math.inf < rating.low < rating.elo < rating.high < math.inf for rating in ratings)


@given(round_robins())
def test_more_points_mean_a_higher_rating(scores):
    ratings, points = elos(scores), scores.sum(1)
    assert (ratings[:, None] > ratings)[points[:, None] > points].all()


@given(round_robins(), st.data())
def test_order_does_not_matter_and_reversed_results_reverse_the_ratings(scores, data):
    order = data.draw(st.permutations(range(len(scores))))
    assert np.array(rate(scores[order][:, order])) == pytest.approx(np.array(rate(scores))[order], abs=1e-3)
    assert elos(scores.T) == pytest.approx(-elos(scores), abs=1e-3)


def test_the_intervals_hold_the_true_ratings_95_times_in_100():
    true, generator, held = np.array([250.0, 50, -100, -200]), np.random.default_rng(0), []
    for _ in range(300):
        wins = np.triu(generator.binomial(100, expected_scores(true)), 1)
        ratings = rate(wins + np.tril(100 - wins.T, -1))
        held += [rating.low < elo < rating.high for rating, elo in zip(ratings, true, strict=True)]
    assert np.mean(held) == pytest.approx(0.95, abs=0.02)
