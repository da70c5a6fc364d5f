"""The parameters of a trial, from a campaign's rules."""

import hashlib
import math
from collections.abc import Sequence

from google.protobuf.message import Message

from scrimmage.games.kind import Games
from scrimmage.games.registry import kind_of
from scrimmage.protocol.actor import EVALUATION
from scrimmage.protocol.pb import cogment_pb2 as pb
from scrimmage.protocol.pb.campaign_pb2 import PlayerConfig
from scrimmage.settings.campaign import Campaign
from scrimmage.settings.deployment import Address

from ..services.liveness import Timeouts
from .players import Seat


def derive_seed(*parts: object) -> int:
    """Seeds for different purposes never coincide, so no evaluation replays a training game."""
    return int.from_bytes(hashlib.blake2b(repr(parts).encode(), digest_size=8).digest())


def _wrapped(config: Message) -> pb.SerializedMessage:
    return pb.SerializedMessage(content=config.SerializeToString())


def trial_params(
    rules: Campaign, games: Games, seats: Sequence[Seat], environment: Address, campaign: str
) -> pb.TrialParams:
    kind = kind_of(rules)  # the actors of a batched one mix each game's number into the seed themselves
    actors, stall = [], Timeouts.of(rules).stall  # the client finds a frozen service sooner, as no orchestrator can
    for number, seat in enumerate(seats, 1):
        config = PlayerConfig(
            seed=derive_seed(games.seed, number, 0 if kind.batched else games.first), run=seat.run or "", lane=seat.lane
        )
        if seat.lane:
            config.lane.trial = games.first
        actors.append(
            pb.ActorParams(
                name=f"player_{number}",
                actor_class=kind.actor_class,
                endpoint=f"grpc://{seat.address}",
                implementation=seat.implementation,
                config=None if seat.run is None else _wrapped(config),
                initial_connection_timeout=stall,
                response_timeout=stall,
            )
        )
    return pb.TrialParams(
        environment=pb.EnvironmentParams(
            name=EVALUATION if games.evaluation else "",
            endpoint=f"grpc://{environment}",
            implementation=kind.name,
            config=_wrapped(kind.config(rules, games, campaign)),
        ),
        actors=actors,
        max_inactivity=math.ceil(stall) + 1,
    )
