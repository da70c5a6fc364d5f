import numpy as np

from scrimmage.learning import returns
from scrimmage.learning.batches import OptionBatch
from scrimmage.learning.rollout import Decisions, Rollout, is_known
from scrimmage.learning.tick import Endings


def ending(slot, reward, truncated=False):
    return Endings(np.array([slot]), np.array([reward], np.float32), np.array([truncated]))


def decisions(slots, value=0):
    """A decision in slot n has n + 1 options, which are all n."""
    slots = np.array(slots, np.int64)
    return Decisions(OptionBatch(slots, slots + 1, slots.repeat(slots + 1)), slots, 0, value)


def pay(rollout, seat, slots, rewards):
    rollout.pay(seat, np.array(slots, np.int64), np.array(rewards, np.float32))


def add(rollout, seat, slots, rewards, endings=None):
    if endings:
        rollout.end(seat, endings, None)
    pay(rollout, seat, slots, rewards)
    rollout.add(seat, np.array(slots, np.int64), decisions(slots))


def links(rollout):
    return rollout.rows[["successor", "reward", "terminal"]].tolist()


def test_a_reward_goes_to_the_last_decision_of_its_own_game_and_seat():
    rollout = Rollout()
    add(rollout, 0, [0, 1], [9, 9])  # earned before any decision
    add(rollout, 1, [0], [9])
    add(rollout, 0, [1], [2])
    add(rollout, 0, [0], [9], ending(0, 5))  # the slot's next game starts in the same tick
    assert links(rollout) == [(-1, 5, True), (3, 2, False), (-1, 0, False), (-1, 0, False), (-1, 0, False)]
    assert rollout.known == 2


def test_a_decision_earns_all_that_its_plan_does():
    rollout = Rollout()
    add(rollout, 0, [0, 1], [0, 0])
    pay(rollout, 0, [0, 1], [1, 10])
    add(rollout, 0, [0], [2], ending(1, 20))
    assert links(rollout) == [(2, 3, False), (-1, 30, True), (-1, 0, False)]


def test_a_truncated_game_is_neither_terminal_nor_linked_to_the_next():
    rollout = Rollout()
    add(rollout, 0, [0], [0])
    add(rollout, 0, [0], [1], ending(0, 5, truncated=True))
    assert links(rollout) == [(-1, 5, False), (-1, 0, False)]
    assert is_known(rollout.rows).tolist() == [False, False]
    assert rollout.known == 0


def test_open_decisions_outlast_an_update():
    rollout = Rollout()
    add(rollout, 0, [3, 4], [0, 0])
    add(rollout, 1, [7], [0])
    add(rollout, 0, [3], [1])
    rollout.leave(1)
    rollout.restart()
    add(rollout, 0, [4], [2], ending(3, -1))
    assert rollout.choices.tolist() == rollout.batch.seen.tolist() == [3, 4, 4]
    assert rollout.batch.options.tolist() == [3] * 4 + [4] * 10
    assert rollout.batch.part(1, 2).options.tolist() == [4] * 5
    assert links(rollout) == [(-1, -1, True), (2, 2, False), (-1, 0, False)]


def test_a_cut_bootstraps_from_the_last_observation_and_not_from_the_next_episode():
    rollout = Rollout()
    add(rollout, 0, [0, 1], [0, 0])
    both = Endings(np.arange(2), np.array([3, 5], np.float32), np.array([False, True]))
    rollout.end(0, both, decisions([1], value=10))
    rollout.add(0, np.arange(2), decisions([0, 1], value=1000))
    rows = rollout.rows
    found = returns.advantages(rows["reward"], rows["value"], rows["successor"], rows["terminal"], 0.5, 1)
    assert found.tolist() == [3, 5 + 0.5 * 10, 0, 0, 0]
    assert rollout.known == np.count_nonzero(is_known(rows)) == 2
    rollout.restart()
    assert rollout.rows["value"].tolist() == [1000, 1000]
