"""An environment's match in this process, read and answered as an actor does."""

import contextlib

import gymnasium

from scrimmage.client.runs import campaigns
from scrimmage.games.adapters.messages import EpisodeCodec, random_actions
from scrimmage.games.kind import Games
from scrimmage.games.registry import kind_of


class Trial:
    """With a `total` of 0 it has no end, as in training."""

    def __init__(self, game, *changes, total=1, at_once=1, first=0, seed=0, transcribed=False):
        self.rules = campaigns.load(game, changes)
        kind, self.spaces, self.results = kind_of(self.rules), self.rules.spaces, []
        games = Games(seed, first, total, at_once, transcribed=transcribed)
        self._match = kind.match(kind.config(self.rules, games, "").SerializeToString())
        self._codecs = [EpisodeCodec() for _ in range(self.rules.seats)]
        self._read(self._match.begin())

    def _read(self, outcome):
        self.ticks = [
            codec.read(seen, 0, False) for codec, seen in zip(self._codecs, outcome.observations, strict=True)
        ]
        self.tick, self.over = self.ticks[0], outcome.over
        self.results += outcome.results

    def rows(self, holder):
        """Of a tick or its endings."""
        return holder.observations.view(self.spaces.row)[:, 0]

    def step(self, *actions):
        """For each seat; by default at random."""
        actions = actions or [
            random_actions(self.spaces, self.rows(tick)["mask"], 0, tick.numbers, tick.turns)
            if len(tick.slots)
            else tick.slots
            for tick in self.ticks
        ]
        self._read(self._match.step([codec.write(own) for codec, own in zip(self._codecs, actions, strict=True)]))

    def play(self):
        """The ticks of all seats, at random to the end."""
        yield self.ticks
        while not self.over:
            self.step()
            yield self.ticks


@contextlib.contextmanager
def registered(make, **keywords):
    gymnasium.register("Passing-v0", make, **keywords)
    try:
        yield "gymnasium:Passing-v0"
    finally:
        del gymnasium.registry["Passing-v0"]
