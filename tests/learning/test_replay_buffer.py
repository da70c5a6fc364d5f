import numpy as np

from scrimmage.learning.replay_buffer import ReplayBuffer, Trail
from scrimmage.learning.tick import NO_ENDINGS, Endings, Tick

OBSERVATION = np.dtype(np.int32)


def follow(trail, buffer, seen, endings=NO_ENDINGS):
    """`seen` is by slot. Its reward is the observation itself, and the choice is its negative."""
    slots, observations = np.array(list(seen), np.int64), np.array(list(seen.values()), np.int32)
    trail.follow(
        buffer, Tick(slots, slots, slots, observations.astype(np.float32), observations, endings), -observations
    )


def ending(slot, reward, truncated, last):
    return Endings(np.array([slot]), np.array([reward]), np.array([truncated]), last and np.array([last]))


def contents(buffer, steps=1):
    sample = buffer.sample(np.random.default_rng(0), 200, 0.5, steps)
    assert (sample.choice_tm1 == -sample.observation_tm1).all()
    after = sample.observation_t * (sample.discount_t > 0)
    return set(zip(sample.observation_tm1, sample.reward_t, sample.discount_t, after, strict=True))


def test_transitions_follow_each_slot_of_each_actor():
    buffer, trail, other = ReplayBuffer(99, OBSERVATION), Trail(OBSERVATION), Trail(OBSERVATION)
    for own, seen in [(trail, {0: 1, 5: 10}), (other, {0: 100}), (trail, {5: 20}), (other, {0: 200})]:
        follow(own, buffer, seen)
    follow(trail, buffer, {0: 2, 5: 40})
    assert contents(buffer, 2) == {(1, 2, 0.5, 2), (10, 40, 0.25, 40), (20, 40, 0.5, 40), (100, 200, 0.5, 200)}


def test_a_cut_bootstraps_from_the_last_observation_and_no_return_crosses_into_the_next_episode():
    buffer, trail = ReplayBuffer(99, OBSERVATION), Trail(OBSERVATION)
    follow(trail, buffer, {0: 1})
    follow(trail, buffer, {0: 2}, ending(0, 7, truncated=True, last=50))
    follow(trail, buffer, {0: 3}, ending(0, 8, truncated=False, last=60))
    follow(trail, buffer, {0: 4}, ending(0, 9, truncated=True, last=None))  # nothing to bootstrap from
    follow(trail, buffer, {}, ending(0, 6, truncated=False, last=None))
    follow(trail, buffer, {0: 5})
    follow(trail, buffer, {0: 6})
    assert contents(buffer, 3) == {(1, 7, 0.5, 50), (2, 8, 0, 0), (4, 6, 0, 0), (5, 6, 0.5, 6)}


def test_the_buffer_keeps_the_latest_transitions_and_their_links_across_a_save():
    buffer, restored, trail = ReplayBuffer(3, OBSERVATION), ReplayBuffer(3, OBSERVATION), Trail(OBSERVATION)
    for seen in range(5):
        follow(trail, buffer, {0: seen})
    restored.restore(buffer.tensors())
    follow(trail, restored, {0: 5})
    assert contents(restored, 2) == {(2, 5, 0.25, 4), (3, 6.5, 0.25, 5), (4, 5, 0.5, 5)}


def test_a_transition_that_was_overwritten_is_not_linked():
    buffer, trail = ReplayBuffer(2, OBSERVATION), Trail(OBSERVATION)
    for seen in [{0: 1, 1: 10}, {0: 2}, {1: 20}, {1: 30}, {0: 3}]:
        follow(trail, buffer, seen)
    assert contents(buffer, 2) == {(20, 30, 0.5, 30), (2, 3, 0.5, 3)}
