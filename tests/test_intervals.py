import math
import statistics

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scrimmage.client.trials.intervals import student_interval
from scrimmage.client.trials.tally import ReturnTally
from scrimmage.protocol.pb.campaign_pb2 import Result


@pytest.mark.parametrize("freedom", [*range(1, 9), 19, 99, 10_000])
def test_students_interval_holds_95_percent_of_his_density(freedom):
    t = np.linspace(*student_interval(0, freedom + 1, freedom + 1), 20_001)
    peak = math.exp(math.lgamma((freedom + 1) / 2) - math.lgamma(freedom / 2)) / math.sqrt(freedom * math.pi)
    density = peak * (1 + t**2 / freedom) ** (-(freedom + 1) / 2)
    assert density.mean() * np.ptp(t) == pytest.approx(0.95, abs=2e-4)


@given(st.lists(st.integers(-1000, 1000), min_size=1, max_size=30), st.sampled_from([0, 10**6]))
def test_a_tally_of_returns_has_their_mean_and_its_interval(returns, offset):
    tally, returns = ReturnTally(), [one + offset for one in returns]
    for one in returns:
        tally.add(Result(reward=one, length=3))
    mean, count = statistics.mean(returns), len(returns)
    assert tally.figures() == pytest.approx(
        {"episodes": count, "mean_return": mean, "mean_length": 3}, abs=1e-9, rel=1e-6
    )
    expected = None if count < 2 else student_interval(mean, statistics.variance(returns), count)
    assert tally.interval() == pytest.approx(expected, abs=1e-4)
