"""Who can play, and how each is seated in a trial."""

import asyncio
import contextlib
import os
import re
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from scrimmage import champion, checkpoint, plugins, searching
from scrimmage.checkpoint import Checkpoint
from scrimmage.errors import InputError
from scrimmage.games.registry import kind_of
from scrimmage.plugins.registry import NAME
from scrimmage.protocol.pb.campaign_pb2 import Lane
from scrimmage.settings.campaign import Campaign
from scrimmage.settings.deployment import Address, Service

from ..console import note
from ..services import offers
from ..services.fleet import Fleet
from ..services.liveness import Timeouts
from ..services.remote import RemoteRun

SCRIPTED = {"random": Service.RANDOM_AGENT, "heuristic": Service.HEURISTIC_AGENT}


class Seat(NamedTuple):
    """An actor as a trial's parameters name it."""

    address: Address
    implementation: str
    run: str | None = ""  # None for another project's actor, which is sent no config
    lane: Lane | None = None  # of a learning one. Its trial is filled in.


Seating = Callable[[int], Awaitable[Seat]]  # successive numbers spread over a service's instances


def named_path(text: str) -> Path | None:
    """The path that a player's name stands for, unless it is a built-in player, a bot or an address."""
    if not text or text.lower() in (*SCRIPTED, champion.NAME) or text.startswith("grpc://"):
        return None
    if re.fullmatch(NAME, text, re.IGNORECASE) and not (Path(text).is_file() or checkpoint.checkpoints_of(text)):
        return None
    return Path(os.path.expanduser(text))  # noqa: PTH111 (pathlib raises for an unknown user)


@dataclass(frozen=True)
class Player:
    """Exactly one of: a scripted player or bot, a checkpoint on its learner's service, or someone else's actor.

    The champion is none of them until `for_rules` has chosen its checkpoint.
    """

    name: str
    service: Service | None = None
    saved: Checkpoint | None = None
    foreign: Seat | None = None
    plugin: str = ""  # the record of a bot's
    simulations: int = 0  # of its search, which its name says too

    @property
    def plain_name(self) -> str:
        """Without its search."""
        return searching.split(self.name).player if self.simulations else self.name

    @property
    def digest(self) -> str:
        """Of its weights, with its search, or of its code."""
        digest = self.saved.digest() if self.saved else self.plugin.rpartition(" ")[2]
        return searching.joined(digest, self.simulations)

    @classmethod
    def of(cls, name: str, saved: Checkpoint) -> "Player":
        return cls(name, saved.campaign.learner.service, saved.policy_only())

    def with_search(self, simulations: int) -> "Player":
        if simulations and (self.saved or self.name != champion.NAME):  # that one is checked once it has weights
            searching.check(self.name, self.saved.campaign if self.saved else None)
        return replace(self, name=searching.joined(self.name, simulations), simulations=simulations)

    @classmethod
    def parse(cls, text: str) -> "Player":
        player, simulations = searching.split(text)
        return cls._parse_plain(player).with_search(simulations)

    @classmethod
    def _parse_plain(cls, text: str) -> "Player":
        if text.lower() in (*SCRIPTED, champion.NAME) and checkpoint.checkpoints_of(Path(text)):
            note(f"{text!r} is the built-in player; write ./{text} for the run of that name")
        if text.lower() in SCRIPTED:
            return cls(text.lower(), SCRIPTED[text.lower()])
        if text.lower() == champion.NAME:
            return cls(champion.NAME)
        if found := re.fullmatch(r"grpc://([^/]*)/?(.*)", text):
            try:
                return cls(text, foreign=Seat(Address.parse(found[1]), found[2], None))
            except ValueError as error:
                raise InputError(f"{text}: {error}") from None
        if re.fullmatch(NAME, name := text.lower()) and (offer := offers.find(f"bot {name}")):
            if named_path(text):
                raise InputError(f"{text!r} is both a plug-in's bot and a path; write ./{text}, or rename one of them")
            return cls(name, Service.HEURISTIC_AGENT, plugin=offer.record)
        if not (text and os.path.exists(path := named_path(text) or Path(text))):  # noqa: PTH110 (pathlib raises for a long name)
            raise InputError(
                f"unknown player {text!r}: it is not random, heuristic, champion, a run folder, a checkpoint file "
                f"or a grpc:// address. If it is a plug-in's bot, load that with {plugins.HOW}"
            )
        saved, passed_over = checkpoint.load(path)
        for damage in passed_over:
            note(f"{damage}; using an earlier checkpoint")
        offers.compare(saved.campaign, text)
        return cls.of(str(path.resolve()), saved)

    def for_rules(self, rules: Campaign) -> "Player":
        """The player to seat under these rules, if it can play by them."""
        kind = kind_of(rules)
        if self.plain_name == champion.NAME:
            saved = Checkpoint.read(champion.path(rules.game, kind.size(rules)))
            return self.of(champion.NAME, saved).with_search(self.simulations)
        if self.name in SCRIPTED and self.name not in kind.scripted_names:
            raise InputError(f"{rules.game} has no {self.name} player")
        trained = self.saved.campaign if self.saved else None
        if trained and trained.game != rules.game:
            raise InputError(f"{self.name} plays {trained.game}, not {rules.game}")
        if trained and (misfit := kind.misfit(trained, rules)):
            raise InputError(f"{self.name} {misfit}")
        return self

    @contextlib.contextmanager
    def seated(self, fleet: Fleet, timeouts: Timeouts) -> Iterator[Seating]:
        """A checkpoint is loaded on each instance when first needed, and again if the instance has lost it."""
        addresses = fleet.addresses[self.service] if self.service else []
        runs = [RemoteRun(fleet, address, self.saved.campaign, timeouts) for address in addresses if self.saved]
        opening = asyncio.Lock()

        async def seat(number: int) -> Seat:
            if self.foreign:
                return self.foreign
            if not self.saved:
                return Seat(addresses[number % len(addresses)], self.name if self.plugin else str(self.service))
            run = runs[number % len(runs)]
            async with opening:
                if not run.is_open:
                    tensors = self.saved.dated() if self.simulations else self.saved.tensors
                    await run.open(tensors, frozen=True, simulations=self.simulations)
            return Seat(run.address, str(self.service), run.name)

        try:
            yield seat
        finally:
            for run in runs:
                run.close()
