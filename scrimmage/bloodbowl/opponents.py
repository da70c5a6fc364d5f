"""The coaches that play in the user's own process: by name, by path, or as objects."""

import hashlib
import os
from collections.abc import Mapping
from types import MappingProxyType

import numpy as np

from scrimmage import champion, plugins, register, searching
from scrimmage.compiled.jit import Array
from scrimmage.errors import InputError
from scrimmage.learning import policies

from .bots import Bot, TrainedPlayer, heuristic, random
from .campaign import BloodBowlCampaign
from .positions import as_tick, pack
from .state import Game

SCRIPTED: Mapping[str, Bot] = MappingProxyType({"random": random.choose, "heuristic": heuristic.choose})
for _name, _bot in SCRIPTED.items():
    register.bot(_name, batched=True, only="bloodbowl")(_bot)

Coach = str | os.PathLike[str] | TrainedPlayer | Bot


class TrainedCoach:
    """A checkpoint's `Policy`."""

    def __init__(self, campaign: BloodBowlCampaign, policy: policies.Policy) -> None:
        self._policy, self._only_size = policy, campaign.size if campaign.encoder == "layers" else None
        self.pathfinding = campaign.pathfinding  # it learned with it

    def session(self) -> Bot:
        return _TrainedBot(self._policy.session())

    def check_size(self, size: int) -> None:
        if self._only_size not in (None, size):
            raise InputError(f"the policy is a convolutional network for size {self._only_size}, not {size}")


class _TrainedBot:
    def __init__(self, session: policies.Session) -> None:
        self._session = session

    def __call__(self, games: Array, slots: Array, seed: int, numbers: Array) -> Array:
        return self._session.act(as_tick(pack(games, slots), slots, numbers), seed)


def load(coach: Coach, size: int = 11) -> TrainedPlayer | Bot:
    """What a name or a path stands for. `size` chooses among the champions."""
    if isinstance(coach, TrainedPlayer) or callable(coach):
        return coach
    coach, simulations = searching.split(coach) if isinstance(coach, str) else (coach, 0)
    name = coach.lower() if isinstance(coach, str) else ""
    if simulations and name != champion.NAME and (name in SCRIPTED or f"bot {name}" in plugins.offers()):
        searching.check(name, None)
    if name in SCRIPTED:
        return SCRIPTED[name]
    if name != champion.NAME and name and not os.path.exists(coach) and f"bot {name}" in plugins.offers():  # noqa: PTH110
        from .plugged import as_bot

        return as_bot(plugins.find("bot", name))
    if name == champion.NAME:
        coach = champion.path("bloodbowl", size)
    if not isinstance(coach, str | os.PathLike) or not os.path.exists(os.path.expanduser(coach)):  # noqa: PTH110, PTH111
        raise InputError(
            f"unknown player {coach!r}: it is not 'random', 'heuristic', 'champion', a run folder, a checkpoint file, "
            "a policy, a bot or a registered bot's name"
        )
    campaign, policy = policies.load(coach, simulations=simulations)
    if not isinstance(campaign, BloodBowlCampaign):
        raise InputError(f"{coach} plays {campaign.game}, not Blood Bowl")
    return TrainedCoach(campaign, policy)


def start(coach: Coach, size: int) -> Bot:
    """A bot for one set of slots."""
    if isinstance(found := load(coach, size), TrainedPlayer):
        found.check_size(size)
        return found.session()
    return found


def _digest(*parts: object) -> int:
    return int.from_bytes(hashlib.blake2b(repr(parts).encode(), digest_size=8).digest())


class _Blindfolded:
    """Shows a bot copies of the games, with other dice, and other numbers, since a game's own fixes its dice."""

    def __init__(self, bot: Bot, slots: int) -> None:
        self._bot, self._copies = bot, np.zeros(slots, Game.dtype)

    def __call__(self, games: Array, slots: Array, seed: int, numbers: Array) -> Array:
        rows = f"V{games.itemsize}"  # NumPy copies plain bytes far faster than records
        self._copies.view(rows)[slots] = games.view(rows)[slots]
        aliases = np.array([_digest(seed, number) for number in numbers.tolist()], np.uint64)
        self._copies["generator"][slots] = aliases * (2 * games["decisions"][slots].astype(np.uint64) + 3)
        actions = np.asarray(self._bot(self._copies, slots.copy(), seed, aliases))
        if actions.shape != slots.shape or actions.dtype.kind not in "iu":
            raise InputError(f"the opponent should return {len(slots)} integers, not {actions.dtype} {actions.shape}")
        return actions.astype(np.int64)


def seat(coach: Coach, size: int, slots: int) -> Bot:
    """A bot that may be handed a table's own games. Only the scripted ones, which never read the dice, see those."""
    bot = start(coach, size)
    return bot if bot in SCRIPTED.values() else _Blindfolded(bot, slots)
