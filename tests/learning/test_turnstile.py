import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scrimmage.learning.goals import Goals
from scrimmage.learning.turnstile import Ticket, Turnstile

TRIALS = st.lists(st.tuples(st.integers(1, 4), st.integers(1, 2)), min_size=1, max_size=3)  # ticks and seats


def script(lane, trials):
    """Tick after tick, an offer for each seat."""
    for trial, (ticks, seats) in enumerate(trials):
        for tick in range(ticks):
            tickets = [Ticket(lane, trial, seat, seats, trial == len(trials) - 1) for seat in range(seats)]
            yield [(ticket, (lane, trial, tick, ticket.seat), tick == ticks - 1) for ticket in tickets]


def admitted(lanes, whole_rounds, pick):
    """As actors do, a lane offers its next tick only once the last has been answered."""
    groups, scripts = [], [script(lane, trials) for lane, trials in enumerate(lanes)]
    ready = [offer for own in scripts for offer in next(own)]

    def admit(ticks):
        groups.append(ticks)
        for lane in dict.fromkeys(tick[0] for tick in ticks):
            ready.extend(next(scripts[lane], []))

    turnstile = Turnstile(len(lanes), admit, whole_rounds)
    while ready:
        turnstile.offer(*ready.pop(pick(len(ready))))
    assert not turnstile.clear()
    return groups


@given(st.lists(TRIALS, min_size=1, max_size=11), st.booleans(), st.randoms())
def test_every_tick_passes_and_in_an_order_that_owes_nothing_to_their_arrival(lanes, whole_rounds, random):
    groups = admitted(lanes, whole_rounds, random.randrange)
    assert groups == admitted(lanes, whole_rounds, lambda count: 0)
    assert len(set(itertools.chain(*groups))) == sum(ticks * seats for trials in lanes for ticks, seats in trials)


def test_a_trial_that_was_given_up_holds_up_nobody():
    passed = []
    turnstile = Turnstile(2, passed.extend)
    turnstile.offer(Ticket(1, 5), "stranded", False)
    turnstile.offer(Ticket(1, 6), "its successor", False)
    turnstile.offer(Ticket(1, 5), "a straggler", False)
    assert passed == ["stranded", "a straggler"]
    turnstile.offer(Ticket(0, 0), "first", False)
    assert passed[2:] == ["first", "its successor"]


@pytest.mark.parametrize(
    ("updates", "reached"),
    [
        ([[9, 9], [9]], ["", "target"]),
        ([[0, 9, 9], [9], [9, 9]], ["", "", "target"]),  # the first update's games count for as long as any is needed
        ([[], [5, 5, 5]], ["", ""]),
    ],
)
def test_a_target_is_judged_on_the_latest_games(updates, reached):
    goals, found = Goals(0, 3, 8.0), []
    for returns in updates:
        goals.note(returns, rated=True)
        goals.note([100], rated=False)
        found.append(goals.reached(goals.take()))
    assert found == reached


def test_unrated_games_count_as_played():
    goals = Goals(3, 0, 0.0)
    goals.note([1, 1], rated=False)
    assert not goals.reached(goals.take())
    goals.note([1], rated=True)
    assert goals.reached(goals.take()) == "games"
