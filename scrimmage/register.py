"""The decorators with which a plug-in names its bots, reward terms, networks and environments. See docs/plugins.md."""

import sys
from collections.abc import Callable
from typing import Any, TypeVar

from .games.registry import KINDS, find
from .plugins import sources
from .plugins.registry import PluginError, Registration, add

T = TypeVar("T", bound=Callable[..., Any])


def _decorator(kind: str, name: str, **traits: Any) -> Callable[[T], T]:
    if callable(name):
        raise PluginError(f'a {kind} needs a name, as in @scrimmage.register.{kind}("NAME")')
    caller = sys._getframe(2)
    source = None if traits.get("only") else sources.of_frame(caller)
    line = caller.f_lineno

    def register(function: T) -> T:
        add(Registration(kind, name, function, source, line=line, **traits))
        return function

    return register


def bot(name: str, *, batched: bool = False, only: str = "") -> Callable[[T], T]:
    """A function from a game to an action, which becomes the player `name`.

    A `batched` one chooses in many games at a call.
    """
    return _decorator("bot", name, batched=batched, only=only)


def reward(name: str, *, potential: bool = False, batched: bool = False) -> Callable[[T], T]:
    """A function of (before, after, side), paid at each decision with the weight `rewards.NAME`.

    A `potential` is a function of (game, side), and is paid so that the best policy stays the same.
    """
    for game in KINDS:
        find(game)  # which registers the built-in terms
    return _decorator("reward", name, potential=potential, batched=batched)


def network(name: str, *, encoder: str = "", only: str = "") -> Callable[[T], T]:
    """A torch module's class, or for DQN a function that returns a Keras model, made from (inputs, settings).

    `encoder` is one of the game's, which by default is its first.
    """
    return _decorator("network", name, encoder=encoder, only=only)


def environment(name: str, **keywords: Any) -> Callable[[T], T]:
    """`gymnasium.register` as a decorator. Unlike that, it reaches the services from a script or a notebook too."""
    import gymnasium

    record: Callable[[T], T] = _decorator("environment", f"gymnasium:{name}")

    def register(make: T) -> T:
        gymnasium.register(name, make, **keywords)
        return record(make)

    return register
