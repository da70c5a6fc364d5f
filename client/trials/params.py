"""The parameters of a trial, from a campaign's rules."""

import hashlib
import math
from collections.abc import Sequence
from typing import NamedTuple

from google.protobuf.message import Message

from scrimmage.protocol.actor import BLOOD_BOWL_CLASS, EVALUATION, RPS_CLASS
from scrimmage.protocol.pb import bloodbowl_pb2, rps_pb2
from scrimmage.protocol.pb import cogment_pb2 as pb
from scrimmage.protocol.pb.campaign_pb2 import PlayerConfig
from scrimmage.settings.campaign import BloodBowlCampaign, Campaign
from scrimmage.settings.deployment import Address

from ..services.liveness import Timeouts
from .players import Seat


class Games(NamedTuple):
    """The games of one trial."""

    seed: int
    first: int
    total: int  # 0 for no end
    at_once: int = 1
    recorded: int = 0  # of those at once, so many send their actions with their results
    told: bool = False  # each actor is told the other's actions
    evaluation: bool = False  # no actor is to learn from them


def derive_seed(*parts: object) -> int:
    """Seeds for different purposes never coincide, so no evaluation replays a training game."""
    return int.from_bytes(hashlib.blake2b(repr(parts).encode(), digest_size=8).digest())


def _wrapped(config: Message) -> pb.SerializedMessage:
    return pb.SerializedMessage(content=config.SerializeToString())


def _config(rules: Campaign, games: Games, campaign: str) -> Message:
    if not isinstance(rules, BloodBowlCampaign):
        return rps_pb2.EnvironmentConfig(
            target_score=rules.target_score,
            round_reward=rules.round_reward,
            game=games.first,
            campaign=campaign,
            recorded=games.recorded > 0,
        )
    return bloodbowl_pb2.EnvironmentConfig(
        size=rules.size,
        slots=games.at_once,
        first_game=games.first,
        games=games.total,
        seed=games.seed,
        rewards=rules.rewards.model_dump(),
        engine=rules.engine,
        raw_mask=rules.raw_mask,
        ask_forced=rules.ask_forced,
        step_limit=rules.step_limit,
        campaign=campaign,
        recorded_slots=games.recorded,
        tell_actions=games.told,
    )


def trial_params(
    rules: Campaign, games: Games, seats: Sequence[Seat], environment: Address, campaign: str
) -> pb.TrialParams:
    blood_bowl = isinstance(rules, BloodBowlCampaign)  # whose actors mix each game's number into the seed themselves
    actors, stall = [], Timeouts.of(rules).stall  # the client finds a frozen service sooner, as no orchestrator can
    for number, seat in enumerate(seats, 1):
        config = PlayerConfig(
            seed=derive_seed(games.seed, number, 0 if blood_bowl else games.first), run=seat.run or ""
        )
        actors.append(
            pb.ActorParams(
                name=f"player_{number}",
                actor_class=BLOOD_BOWL_CLASS if blood_bowl else RPS_CLASS,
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
            implementation=rules.game,
            config=_wrapped(_config(rules, games, campaign)),
        ),
        actors=actors,
        max_inactivity=math.ceil(stall) + 1,
    )
