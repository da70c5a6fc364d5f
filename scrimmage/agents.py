"""Any player, in the user's own process: `scrimmage.load`."""

import itertools
import os
import weakref
from typing import Any, NamedTuple

import numpy as np

from . import champion, plugins, searching
from .errors import InputError
from .games.registry import SHOWPIECE, find, kind_of, parse_campaign
from .learning import Array, policies
from .learning.batches import FlatBatch
from .learning.spaces import Spaces
from .learning.tick import Tick
from .settings.campaign import Campaign


class Agent:
    """A scripted player or a plug-in's bot, and the base of a trained one.

    `seen` is a game of the forward model, or an environment's observation. An environment's agent also takes `mask`,
    if the observation does not hold it, and `agent`, its place among `possible_agents`, if there are several.
    """

    def __init__(self, name: str, campaign: Campaign, seed: int) -> None:
        self.name, self.campaign, self._seed = name, campaign, seed
        self._translator, self._calls = kind_of(campaign).translator(campaign), itertools.count()

    def __repr__(self) -> str:
        return f"<{self.name}, playing {self.campaign.game}>"

    def act(self, seen: Any, **context: Any) -> Any:
        """A legal action. The seed, and the calls so far, fix it."""
        seed = int(np.random.SeedSequence([self._seed, next(self._calls)]).generate_state(1)[0])
        return self._translator.ask(self.name, seen, seed, **context)

    def probabilities(self, seen: Any, **context: Any) -> dict[int, float] | list[dict[int, float]]:
        """With which `act` takes each legal action; for an action of several parts, a list of such."""
        raise InputError(f"{self.name} is no trained policy, so it has no probabilities")

    def value(self, seen: Any, **context: Any) -> float:
        """The discounted reward that the side to act expects, in the rewards that it was trained on."""
        raise InputError(f"{self.name} is no trained policy, so it has no value")


class _Course(NamedTuple):
    """What a policy remembers of one game."""

    session: policies.Session
    number: int
    row: bytes = b""  # the latest position, and its answer
    actions: Array | None = None


class TrainedAgent(Agent):
    def __init__(self, name: str, campaign: Campaign, policy: policies.Policy, seed: int) -> None:
        super().__init__(name, campaign, seed)
        self._policy, self._shared = policy, policy.session()
        self._searches = bool(searching.split(name).simulations)
        self._courses = weakref.WeakKeyDictionary[Any, _Course]()

    def _decide(self, session: policies.Session, row: Array, number: int, turn: int) -> Array:
        one = np.arange(1)
        return session.act(Tick(one, np.array([number], np.uint64), np.array([turn]), one * 0.0, row), self._seed)

    def act(self, seen: Any, **context: Any) -> Any:
        row = self._translator.row(seen, **context)
        if (turn := self._translator.turn(seen)) is None:
            return self._translator.action(self._decide(self._shared, row, next(self._calls), 0), **context)
        course = self._courses.get(seen) or _Course(self._policy.session(), next(self._calls))
        if course.row != row.tobytes() or course.actions is None:  # asking twice must not use up two steps of a plan
            actions = self._decide(course.session, row, course.number, turn)
            self._courses[seen] = course._replace(row=row.tobytes(), actions=actions)
            return self._translator.action(actions)
        return self._translator.action(course.actions)

    def probabilities(self, seen: Any, **context: Any) -> dict[int, float] | list[dict[int, float]]:
        """Of a policy that plans whole moves, they are those of choosing anew here."""
        if self._searches:
            raise InputError(f"{self.name} chooses by simulations, so only the policy without search has probabilities")
        row, encoder = self._translator.row(seen, **context), self._policy.encoder
        batch = encoder.encode(row).batch
        if (chances := self._policy.weigh(batch)[0]) is None:
            raise InputError(f"the actions of {self.campaign.game} are continuous, so none has a probability")
        if (legal := self._translator.legal(seen)) is not None:
            totals = np.bincount(np.asarray(encoder.first_actions(row)), chances, max(legal) + 1)
            return {action: float(totals[action]) for action in legal}
        assert isinstance(encoder.inputs, Spaces)
        assert isinstance(batch, FlatBatch)
        ends, zeros = np.cumsum(encoder.inputs.choices)[:-1], np.zeros((1, encoder.inputs.dimensions), np.int64)
        firsts = np.ravel(self._translator.action(zeros, **context))  # a space may count from elsewhere than 0
        parts = zip(np.split(chances, ends), np.split(batch.mask[0], ends), firsts, strict=True)
        tables = [{int(first + i): float(own[i]) for i in mask.nonzero()[0]} for own, mask, first in parts]
        return tables if len(tables) > 1 else tables[0]

    def value(self, seen: Any, **context: Any) -> float:
        return self._policy.weigh(self._policy.encoder.encode(self._translator.row(seen, **context)).batch)[1]


def load(
    player: str | os.PathLike[str],
    *,
    game: str = SHOWPIECE,
    size: int | None = None,
    seed: int = 0,
    temperature: float | None = None,
) -> Agent:
    """A run folder, a checkpoint, "champion", "heuristic", "random" or a plug-in's bot, to ask with no service.

    `game` and `size` say which player a name stands for. `temperature` replaces the one that a policy samples at.
    """
    full_name, simulations = os.fspath(player), 0
    if isinstance(player, str):
        player, simulations = searching.split(player)
    name, kind = player.lower() if isinstance(player, str) else "", find(game)
    if not isinstance(seed, int | np.integer) or not 0 <= seed < 2**63:
        raise InputError(f"seed cannot be {seed!r}: it should be a whole number from 0 to 2**63 - 1")
    if name.startswith("grpc://"):
        raise InputError(f"{player} is a service; only evaluate() and tournament() can seat it")
    path = os.path.expanduser(player)  # noqa: PTH111 (pathlib raises for an unknown user)
    if name == champion.NAME:
        path = str(champion.path(game, size or kind.size(parse_campaign({"game": game}, "load"))))
    elif name in kind.scripted_names or (not os.path.exists(path) and f"bot {name}" in plugins.offers()):  # noqa: PTH110
        if simulations:
            searching.check(name, None)
        return Agent(name, parse_campaign({"game": game}, "load", examine=True), int(seed))
    elif not os.path.exists(path):  # noqa: PTH110
        built_in = ", ".join([*kind.scripted_names, champion.NAME])
        raise InputError(f"unknown player {path!r}: it is not {built_in}, a registered bot, a run or a checkpoint")
    return TrainedAgent(full_name, *policies.load(path, temperature, simulations), int(seed))
