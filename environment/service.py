"""The environment's side of a trial."""

import contextlib
import time
from collections.abc import Sequence

import grpc

from scrimmage.errors import GameError, InputError
from scrimmage.games.match import Match, Outcome
from scrimmage.games.registry import KINDS, TUTORIAL, find
from scrimmage.protocol.pb import cogment_pb2 as pb
from scrimmage.protocol.pb.campaign_pb2_grpc import add_ResultsServicer_to_server
from scrimmage.protocol.pb.cogment_pb2_grpc import EnvironmentSPServicer, add_EnvironmentSPServicer_to_server
from scrimmage.protocol.serving import Host
from scrimmage.protocol.streams import CURRENT_TICK, Participant, Stream, unknown

from .results import Feed, Results


async def _send(stream: Stream, outcome: Outcome, actors: Sequence[str], announce_end: bool) -> None:
    for actor, value in zip(actors, outcome.rewards, strict=False):
        if value:
            source = pb.RewardSource(value=value, confidence=1)
            reward = pb.Reward(tick_id=CURRENT_TICK, receiver_name=actor, sources=[source])
            await stream.write(pb.EnvRunTrialOutput(state=pb.NORMAL, reward=reward))
    if announce_end:
        await stream.write(pb.EnvRunTrialOutput(state=pb.LAST))
    observations = pb.ObservationSet(
        tick_id=CURRENT_TICK, timestamp=time.time_ns(), observations=outcome.observations, actors_map=range(len(actors))
    )
    await stream.write(pb.EnvRunTrialOutput(state=pb.NORMAL, observation_set=observations))


class EnvironmentService(Participant, EnvironmentSPServicer):  # type: ignore[misc]
    def __init__(self, host: Host, results: Results) -> None:
        super().__init__(host.registry)
        self._results = results

    async def play(self, stream: Stream, trial: str) -> None:
        first = await stream.read()
        if first is grpc.aio.EOF or not first.HasField("init_input"):
            return
        game = first.init_input.impl_name or TUTORIAL
        actors = [actor.name for actor in first.init_input.actors_in_trial]
        if game not in KINDS:
            raise unknown("environment implementation", game, KINDS)
        with contextlib.closing(find(game).match(first.init_input.config.content)) as match:
            if len(actors) != match.seats:
                raise InputError(f"{game} needs {'two actors' if match.seats > 1 else 'one actor'}, not {len(actors)}")
            feed = self._results.feed(match.campaign)
            try:
                await self._host(game, match, actors, stream, trial, feed)
            except GameError as error:
                if feed:
                    feed.fail(trial, str(error))
                raise

    async def _host(
        self, game: str, match: Match, actors: Sequence[str], stream: Stream, trial: str, feed: Feed | None
    ) -> None:
        await stream.write(pb.EnvRunTrialOutput(state=pb.NORMAL, init_output=pb.EnvInitialOutput()))
        await _send(stream, match.begin(), actors, False)
        told_to_end = False
        while (message := await stream.read()) is not grpc.aio.EOF and message.state != pb.END:
            told_to_end |= message.state == pb.LAST
            if not message.HasField("action_set"):
                continue
            if message.action_set.unavailable_actors or len(message.action_set.actions) != len(actors):
                raise InputError(f"{game} needs an action from each actor in every tick")
            began = time.perf_counter()
            outcome = match.step(message.action_set.actions)
            self.latency.observe(time.perf_counter() - began)
            self._results.count(game, outcome.results, match.seats > 1)
            if feed:
                feed.post(trial, outcome.results)
                await feed.room()
            ending = outcome.over or (feed is not None and not feed.open)  # a campaign ends with its client
            await _send(stream, outcome, actors, ending and not told_to_end)
            if ending or told_to_end:
                await stream.write(pb.EnvRunTrialOutput(state=pb.LAST_ACK))


def install(host: Host) -> None:
    for game in host.games:
        find(game).warm_up()
    results = Results(host.registry, list(KINDS))
    add_ResultsServicer_to_server(results, host.server)
    service = EnvironmentService(host, results)
    add_EnvironmentSPServicer_to_server(service, host.server)
    service.offer_trunk(host, "Environments", pb.EnvRunTrialInput)
