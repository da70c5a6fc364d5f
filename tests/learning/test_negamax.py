import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scrimmage.learning import negamax
from scrimmage.learning.tick import NO_ENDINGS, Endings, Tick

SLOT = np.zeros(1, np.int64)
games = st.lists(
    st.lists(st.tuples(st.integers(0, 1), st.integers(-9, 9)), min_size=1, max_size=8), min_size=1, max_size=4
)


@given(games)
def test_each_decision_is_paid_what_the_first_seat_earned_until_the_next_of_either(games):
    """A game is its decisions: who makes each, and what the first seat earns by it."""
    accounts, paid, endings = negamax.Accounts(1), [], [NO_ENDINGS, NO_ENDINGS]

    def play(asked, reward):
        for seat in (0, 1):
            slots = SLOT[: seat == asked]
            tick = accounts.joined(seat, Tick(slots, slots, slots, slots + reward, slots, endings[seat]))
            paid.extend([*tick.endings.rewards, *tick.rewards])
            endings[seat] = NO_ENDINGS

    for game in games:
        unpaid = np.zeros(2)
        for seat, earned in game:
            play(seat, unpaid[seat])
            unpaid[seat] = 0
            unpaid += [earned, -earned]
        endings[:] = [Endings(SLOT, SLOT + last, SLOT > 0) for last in unpaid]
    play(None, 0)
    assert paid == pytest.approx([earned for game in games for _, earned in [(0, 0), *game]])
