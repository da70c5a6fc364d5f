"""Fitting a network to a dataset's decisions, with some games held out to judge it by."""

import itertools
import math
import operator
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from scrimmage.errors import InputError
from scrimmage.learning.encoders import Encoder
from scrimmage.learning.episodes import Episode
from scrimmage.learning.examples import Examples, Imitator

HELD_OUT_EVERY = 10  # games
MAX_BYTES = 2 << 30  # of examples. Joining them takes as much again, for a moment.
MINIBATCH, LEAST_MINIBATCH = 256, 16
LEAST_STEPS = 200  # of an epoch, where there are examples enough
CALIBRATING_STEPS = 100


class ExampleSplit:
    """A dataset's examples. Whole games are held out, as the decisions of one game are much alike."""

    def __init__(self, encoder: Encoder, gamma: float) -> None:
        self._encoder, self._gamma, self._bytes = encoder, gamma, 0
        self._parts: tuple[list[Examples], list[Examples]] = [], []
        self.games = self.held_out_games = self.actions = self.explained = 0

    def read(self, episodes: Iterable[Episode], most: int | None) -> Iterator[None]:
        """Pauses after each game."""
        for _, own in itertools.islice(itertools.groupby(episodes, operator.attrgetter("game")), most):
            is_held_out = self.games % HELD_OUT_EVERY == 1
            for episode in own:
                examples, explained = Examples.of(episode, self._encoder, self._gamma)
                self._parts[is_held_out].append(examples)
                self.actions, self.explained = self.actions + len(episode), self.explained + explained
                self._bytes += examples.nbytes
            if self._bytes > MAX_BYTES:
                raise InputError(
                    f"the examples take over {MAX_BYTES >> 30} GiB of memory, which is the limit; "
                    f"take the first games with --games {self.games}"
                )
            self.games, self.held_out_games = self.games + 1, self.held_out_games + is_held_out
            yield

    def take(self) -> tuple[Examples, Examples]:
        """Those to learn from, and those held out."""
        parts, self._parts = self._parts, ([], [])
        if not all(any(examples.size for examples in own) for own in parts):
            found = f"{self.games} game{'s' * (self.games != 1)}"
            raise InputError(f"the dataset has {found} of that player; it takes one to learn from and one to hold out")
        return Examples.joined(parts[0]), Examples.joined(parts[1])


class Agreement(NamedTuple):
    """Of a network with examples."""

    loss: float
    accuracy: float | None  # the share of the decisions in which its likeliest choice is the recorded one
    r_squared: float | None  # instead, for continuous actions: the share of their variance that it explains


def agreement(imitator: Imitator, examples: Examples) -> Agreement:
    loss = right = squares = 0.0
    for minibatch in examples.minibatches(np.arange(examples.size), MINIBATCH):
        fit = imitator.fit(minibatch)
        loss += float(fit.loss.sum())
        right += 0 if fit.right is None else int(fit.right.sum())
        squares += 0 if fit.errors is None else float(np.square(fit.errors).sum())
    if fit.errors is None:
        return Agreement(loss / examples.size, right / examples.size, None)
    spread = float(examples.labelled.options.var(0, np.float64).sum()) * examples.size
    return Agreement(loss / examples.size, None, 1 - squares / spread if spread else None)


class Schedule:
    """Shuffled passes over the examples, at a rate that falls to 0 along a cosine."""

    def __init__(self, imitator: Imitator, examples: Examples, epochs: int, rate: float, seed: int) -> None:
        self._imitator, self._examples, self._rate = imitator, examples, rate
        self._size = min(MINIBATCH, max(LEAST_MINIBATCH, examples.size // LEAST_STEPS))
        self._generator, self._seen, self._total = np.random.default_rng(seed), 0, epochs * examples.size
        self.loss = 0.0  # the mean of the latest epoch

    @property
    def done(self) -> float:
        return self._seen / self._total

    def _shuffled(self, size: int) -> Iterator[Examples]:
        return self._examples.minibatches(self._generator.permutation(self._examples.size), size)

    def calibrate(self) -> None:
        for minibatch in itertools.islice(self._shuffled(MINIBATCH), CALIBRATING_STEPS):
            if minibatch.size == min(MINIBATCH, self._examples.size):  # each counts the same
                self._imitator.calibrate(minibatch)

    def epoch(self) -> Iterator[None]:
        """Pauses after each step."""
        self.loss = 0.0
        for minibatch in self._shuffled(self._size):
            loss = self._imitator.learn(minibatch, self._rate * (1 + math.cos(math.pi * self.done)) / 2)
            self.loss, self._seen = self.loss + loss * minibatch.size / self._examples.size, self._seen + minibatch.size
            yield
