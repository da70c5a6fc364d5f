import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scrimmage.learning import returns


def advantages(rewards, values, successors, terminals, gamma, gae_lambda):
    floats = (np.array(rewards, np.float32), np.array(values, np.float32))
    return returns.advantages(*floats, np.array(successors), np.array(terminals, bool), gamma, gae_lambda).tolist()


def test_lambda_one_gives_the_discounted_return_less_the_value():
    # returns: 1 + 0.5 * (2 + 0.5 * 4) = 3, then 4, then 4
    assert advantages([1, 2, 4], [1, 1, 1], [1, 2, -1], [0, 0, 1], 0.5, 1.0) == [2, 3, 3]


def test_lambda_zero_gives_the_one_step_error():
    assert advantages([1, 2, 4], [1, 2, 8], [1, 2, -1], [0, 0, 1], 0.5, 0.0) == [1, 4, -4]


def test_lambda_between_discounts_later_errors():
    # errors 1, 4, -4, each weighed by a further 0.25
    assert advantages([1, 2, 4], [1, 2, 8], [1, 2, -1], [0, 0, 1], 0.5, 0.5) == [1.75, 3, -4]


def test_a_cut_bootstraps_and_an_ending_does_not():
    assert advantages([1, 0], [0, 10], [1, -1], [0, 0], 0.5, 1.0) == [6, 0]
    assert advantages([1, 0], [0, 10], [1, -1], [0, 1], 0.5, 1.0) == [1, -10]


def test_interleaved_games_do_not_mix():
    assert advantages([1, 100, 2, 200], [0, 0, 0, 0], [2, 3, -1, -1], [0, 0, 1, 1], 0.5, 1.0) == [2, 200, 2, 200]


def interleaved(seed):
    """Rewards, values, successors and terminals of some episodes, a few of them cut."""
    generator = np.random.default_rng(seed)
    episodes = generator.integers(generator.integers(1, 6), size=generator.integers(1, 70)).tolist()
    later = [[row for row in range(t + 1, len(episodes)) if episodes[row] == own] for t, own in enumerate(episodes)]
    successors = np.array([rows[0] if rows else -1 for rows in later])
    rewards, values = generator.normal(size=(2, len(episodes)))
    return rewards, values, successors, (successors < 0) & (generator.random(len(episodes)) < 0.5)


@given(st.integers(0, 2**32), st.floats(0, 1), st.floats(0, 1))
def test_advantages_are_those_of_the_backward_recursion(seed, gamma, gae_lambda):
    rewards, values, successors, terminals = interleaved(seed)
    expected = np.zeros(len(rewards))
    for t in reversed(range(len(rewards))):
        if terminals[t]:
            expected[t] = rewards[t] - values[t]
        elif (ahead := successors[t]) >= 0:
            expected[t] = rewards[t] + gamma * (values[ahead] + gae_lambda * expected[ahead]) - values[t]
    assert returns.advantages(rewards, values, successors, terminals, gamma, gae_lambda) == pytest.approx(expected)


def test_n_steps_stop_at_a_termination_and_bootstrap_at_a_cut():
    rewards, successors = np.array([1, 2, 4, 8, 16, 32], np.float32), np.array([1, 2, 3, -1, 5, -1])
    total, discount, last = returns.n_step(np.array([0, 2, 4]), rewards, successors, np.arange(6) == 3, 0.5, 3)
    assert (total.tolist(), discount.tolist(), last.tolist()) == ([3, 8, 32], [0.125, 0, 0.25], [2, 3, 5])


@given(st.integers(0, 2**32), st.floats(0, 1), st.integers(1, 9))
def test_n_steps_are_those_of_a_walk(seed, gamma, steps):
    rewards, _, successors, terminals = interleaved(seed)
    found = returns.n_step(np.arange(len(rewards)), rewards, successors, terminals, gamma, steps)
    for row, own in enumerate(zip(*found, strict=True)):
        walk = [row]
        while len(walk) < steps and successors[walk[-1]] >= 0:
            walk.append(successors[walk[-1]])
        total = sum(gamma**t * rewards[one] for t, one in enumerate(walk))
        assert own == pytest.approx((total, 0 if terminals[walk[-1]] else gamma ** len(walk), walk[-1]), abs=1e-5)
