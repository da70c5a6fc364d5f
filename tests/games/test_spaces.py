"""Observations, actions and masks of every supported space, between an environment and an actor."""

import functools

import gymnasium
import numpy as np
import pytest
from games.episodes import Trial, registered
from gymnasium import spaces as gym
from gymnasium.vector import SyncVectorEnv
from hypothesis import given, settings
from hypothesis import strategies as st

from scrimmage.errors import InputError
from scrimmage.learning.encoders import FlatEncoder

SMALL, STARTS, SHAPES = st.integers(1, 4), st.integers(-3, 3), st.lists(st.integers(1, 3), max_size=2).map(tuple)
DISCRETE = (
    st.builds(gym.Discrete, SMALL, start=STARTS)
    | st.lists(st.tuples(SMALL, STARTS), min_size=1, max_size=3)
    .map(np.transpose)
    .map(lambda pair: gym.MultiDiscrete(pair[0], start=pair[1]))
    | st.just(gym.MultiDiscrete([[2, 3], [4, 2]]))
    | st.builds(gym.MultiBinary, SMALL | st.just((2, 3)))
)
BOXES = st.builds(
    gym.Box, st.just(-3), st.just(5), SHAPES, st.sampled_from([np.float32, np.float64, np.int8, np.int64])
)
OBSERVATIONS = st.recursive(
    DISCRETE | BOXES,
    lambda inner: (
        st.lists(inner, min_size=1, max_size=3).map(gym.Tuple)
        | st.dictionaries(st.sampled_from("abc"), inner, min_size=1).map(gym.Dict)
    ),
    max_leaves=5,
)
VERSIONS = pytest.mark.parametrize("vector", [False, True], ids=["single", "vector"])


class Noting(gymnasium.Env):
    """Shows samples of its space, and notes them and its actions."""

    def __init__(self, observation_space, action_space, shown, taken):
        self.observation_space, self.action_space, self.shown, self.taken = (
            observation_space,
            action_space,
            shown,
            taken,
        )

    def _show(self):
        self.shown.append(self.observation_space.sample())
        return self.shown[-1]

    def reset(self, *, seed=None, options=None):
        self.observation_space.seed(seed)
        return self._show(), {}

    def step(self, action):
        self.taken.append(action)
        return self._show(), 0.0, False, False, {}


def training(make, vector, vector_class=SyncVectorEnv):
    """Three at once."""
    made = []

    def make_vector(num_envs, **keywords):
        made.append(vector_class([make] * num_envs))
        return made[0]

    with registered(make, vector_entry_point=make_vector if vector else None, max_episode_steps=50) as game:
        trial = Trial(game, total=0, at_once=3)
    assert bool(made) == vector
    return trial


def noting(observation, action, vector=False):
    shown, taken = [], []
    return training(lambda: Noting(observation, action, shown, taken), vector), shown, taken


def leaves(space, value):
    if not isinstance(space, gym.Dict | gym.Tuple):
        return [(space, value)]
    keys = space.spaces if isinstance(space, gym.Dict) else range(len(space))
    return [leaf for key in keys for leaf in leaves(space[key], value[key])]


@VERSIONS
@settings(max_examples=40)
@given(OBSERVATIONS)
def test_an_observation_is_gymnasiums_flattening_with_the_measurements_first(vector, space):
    trial, shown, _ = noting(space, gym.Discrete(2), vector)
    trial.step()
    batch = FlatEncoder(trial.spaces).encode(trial.tick.observations).batch
    for row, observation in zip(batch.vector, shown[-3:], strict=True):
        parts = sorted(leaves(space, observation), key=lambda leaf: not isinstance(leaf[0], gym.Box))
        assert row == pytest.approx(np.concatenate([gym.flatten(*leaf) for leaf in parts]))
        assert trial.spaces.measured == sum(gym.flatdim(own) for own, _ in parts if isinstance(own, gym.Box))


@VERSIONS
@pytest.mark.parametrize(
    ("space", "upright", "reach"),
    [
        (gym.Box(0, 255, (12, 16, 3), np.uint8), np.asarray, 255),
        (gym.Box(0, 255, (3, 12, 12), np.uint8), functools.partial(np.moveaxis, source=0, destination=2), 255),
        (gym.Box(0, 255, (4, 32, 40), np.uint8), functools.partial(np.moveaxis, source=0, destination=2), 255),
        (gym.Box(0, 255, (8, 10), np.uint8), np.atleast_3d, 255),
        (gym.Box(0, 1, (6, 7, 2), np.int8), np.asarray, 1),
        (gym.Box(0, 1, (10, 10, 4), bool), np.asarray, 1),
        (gym.Box(0, 1, (8, 8, 20), bool), np.asarray, 1),
        (gym.Box(-4, 2, (5, 5, 2), np.float32), np.asarray, 4),
    ],
    ids=lambda value: "" if callable(value) else str(value),
)
def test_an_image_arrives_with_its_channels_last_beside_the_rest(vector, space, upright, reach):
    trial, shown, _ = noting(gym.Tuple([space, gym.Box(-1, 1, (2,)), space]), gym.Discrete(2), vector)
    (image, again), rows = trial.spaces.images, trial.rows(trial.tick)
    assert (image, image.scale) == (again, 1 / reach)
    assert (trial.spaces.pixel_type == "float32") == (space.dtype == np.float32)
    for row, (first, measurements, second) in zip(rows, shown[-3:], strict=True):
        pixels = row["pixels"].reshape(2, image.height, image.width, image.channels)
        np.testing.assert_array_equal(pixels, [upright(first), upright(second)])
        np.testing.assert_array_equal(row["vector"], measurements)


@VERSIONS
@settings(max_examples=25)
@given(DISCRETE)
def test_discrete_choices_count_from_the_start_of_their_space(vector, space):
    trial, _, taken = noting(gym.Discrete(2), space, vector)
    counts = np.array(trial.spaces.choices)
    choices = np.stack([0 * counts, counts - 1, np.arange(len(counts)) % counts])
    trial.step(choices)
    assert all(action in space for action in taken)
    assert [np.ravel(action - getattr(space, "start", 0)).tolist() for action in taken] == choices.tolist()
    assert counts.sum() == gym.flatdim(space) * (1 + isinstance(space, gym.MultiBinary))
    with pytest.raises(InputError, match="not legal in episode 1"):
        trial.step(choices + 1 * (choices == counts - 1) * (np.arange(3) == 1)[:, None])


@VERSIONS
@pytest.mark.parametrize(
    ("space", "expected"),
    [
        (gym.Box(-2, 4, (2, 1)), [-2, 2.5, 4]),
        (gym.Box(-0.1, 0.3, (1,), np.float64), [-0.1, 0.2, 0.3]),
        (gym.Box(0, 9, (), np.int64), [0, 7, 9]),
        (gym.Box(-np.inf, np.inf, (3,)), [-7, 0.5, 7]),
        (gym.Box(0, np.inf, (1,)), [0, 0.5, 7]),
    ],
    ids=str,
)
def test_a_continuous_choice_spans_the_bounds_and_stays_within_them(vector, space, expected):
    trial, _, taken = noting(gym.Discrete(2), space, vector)
    choices = np.array([[-7], [0.5], [7]], np.float32).repeat(trial.spaces.dimensions, 1)
    trial.step(FlatEncoder(trial.spaces).actions(None, choices))
    np.testing.assert_allclose(taken, [np.full(space.shape, value) for value in expected], 1e-6)
    trial.step()
    assert all(np.asarray(action) in space for action in taken)


class Masked(gymnasium.Env):
    """In each part of its action, it forbids the value that it shows."""

    def __init__(self, source, parts):
        self.source, self.parts = source, parts
        self.action_space = gym.Discrete(3) if parts == 1 else gym.MultiDiscrete([3] * parts)
        mask = gym.MultiBinary(3) if parts == 1 else gym.Tuple([gym.MultiBinary(3)] * parts)
        self.observation_space = gym.Dict(
            {"shown": gym.Discrete(3)} | {"action_mask": mask}
            if source == "observation"
            else {"shown": gym.Discrete(3)}
        )
        if source == "method":
            self.action_masks = lambda: np.tile(np.arange(3) != self.shown, parts)

    def _show(self):
        self.shown = self.np_random.integers(3)
        own = (np.arange(3) != self.shown).astype(np.int8)
        mask = {"action_mask": own if self.parts == 1 else (own,) * self.parts}
        return {"shown": self.shown} | (
            mask if self.source == "observation" else {}
        ), mask if self.source == "info" else {}

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return self._show()

    def step(self, action):
        assert self.shown not in np.ravel(action)
        observation, info = self._show()
        return observation, 0.0, self.shown == 0, False, info


class MaskedVector(SyncVectorEnv):
    def action_masks(self):
        return np.stack(self.call("action_masks"))


@VERSIONS
@pytest.mark.parametrize("parts", [1, 2])
@pytest.mark.parametrize("source", ["observation", "info", "method"])
def test_a_mask_arrives_from_any_source_and_is_enforced(source, parts, vector):
    trial = training(lambda: Masked(source, parts), vector, MaskedVector if source == "method" else SyncVectorEnv)
    while len(trial.results) < 10 or not len(trial.tick.slots):
        trial.step()
        rows = trial.rows(trial.tick)
        assert rows["mask"].tolist() == np.tile(rows["vector"] == 0, parts).tolist()
    with pytest.raises(InputError, match="not legal"):
        trial.step(rows["vector"].argmax(1)[:, None].repeat(parts, 1))


class SometimesMasked(Masked):
    def _show(self):
        observation, info = super()._show()
        return observation, info if self.shown == 1 else {}

    def step(self, action):
        self.shown = None
        return super().step(action)


@VERSIONS
def test_an_info_without_a_mask_allows_every_action(vector):
    trial = training(lambda: SometimesMasked("info", 1), vector)
    for _ in range(30):
        trial.step()
        rows = trial.rows(trial.tick)
        assert rows["mask"].tolist() == (rows["vector"] * [0, 1, 0] == 0).tolist()


@pytest.mark.parametrize(
    ("observation", "action", "complaint"),
    [
        (gym.Dict(chat=gym.Tuple([gym.Text(5)])), gym.Discrete(2), "observation has a Text space at chat.0"),
        (gym.Sequence(gym.Discrete(2)), gym.Discrete(2), "observation has a Sequence space; the supported"),
        (gym.Discrete(2), gym.Tuple([gym.Discrete(2)]), "action is a Tuple space; the supported"),
        (gym.Discrete(10**6), gym.Discrete(2), "1,000,000 values in an observation; the limit is"),
    ],
)
def test_an_unsupported_space_is_named(observation, action, complaint):
    with pytest.raises(InputError, match=f"^gymnasium:Passing-v0: .*{complaint}"):
        noting(observation, action)
