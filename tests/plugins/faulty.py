"""Plug-ins that break their contracts, each in one way."""

import scrimmage


@scrimmage.register.bot("raises")
def raises(game):
    return game.legal()[0] if game.round < 2 else {}["plan"]


@scrimmage.register.bot("cheats")
def cheats(game):
    return 9999


@scrimmage.register.bot("silent")
def silent(game):
    return None


@scrimmage.register.bot("first")
def first(seen):
    """Sound in connect four."""
    return seen.mask.argmax()


@scrimmage.register.bot("paper")
def paper(observation):
    """Sound in rock-paper-scissors."""
    return 1


@scrimmage.register.bot("peeks")
def peeks(game):
    """Sound: it plays on from every prompt, and finds no dice."""
    assert not game.record["generator"].any()
    game.clone().play(game.legal()[0])
    return game.ask("heuristic")


@scrimmage.register.reward("nan")
def nan(before, after, side):
    return float("nan") if after.round > 1 else 0.0


def _module(forward):
    from torch import nn

    return type("Module", (nn.Linear,), {"forward": forward})(1, 1)


@scrimmage.register.network("wide")
def wide(inputs, settings):
    return _module(lambda self, batch: (batch.options, batch.situation[:, 0]))


@scrimmage.register.network("infinite")
def infinite(inputs, settings):
    return _module(lambda self, batch: (batch.options[:, 0] / 0, batch.situation[:, 0]))


@scrimmage.register.network("mismatched")
def mismatched(inputs, settings):
    return _module(lambda self, batch: self.weight @ batch.options.T)
