"""A person's trial. Both of its actors are client actors, whose streams the server holds.

It asks the opponent's service itself, as an orchestrator would. So it knows every action of any game, and can play a
game's recorded actions for both seats before the opponent and the person take over.
"""

import asyncio
import contextlib
import secrets
from collections.abc import AsyncIterator, Callable
from typing import Any

import grpc

from scrimmage.errors import ScrimmageError
from scrimmage.protocol.pb import cogment_pb2 as pb
from scrimmage.protocol.pb.cogment_pb2_grpc import ClientActorSPStub, ServiceActorSPStub, TrialLifecycleSPStub
from scrimmage.settings.deployment import Address, Service

from .. import clock
from ..services.faults import OutageError, calling
from ..services.fleet import Fleet
from ..services.liveness import Timeouts
from ..tasks import background
from ..trials.arena import TERMINATE_SECONDS

CALL_SECONDS = 15
THINKING_SECONDS = 24 * 3600  # for one decision, with the page open
MAX_WAITING = 4  # messages in each direction; a tick takes one


def _name() -> str:
    return f"scrimmage-web-{secrets.token_hex(8)}"


class _Stream:
    def __init__(self, who: str) -> None:
        self._who = who
        self._outbox: asyncio.Queue[Any] = asyncio.Queue(MAX_WAITING)
        self._inbox: asyncio.Queue[Any] = asyncio.Queue(MAX_WAITING)

    async def _outputs(self) -> AsyncIterator[Any]:
        while True:
            yield await self._outbox.get()

    async def _take(self, messages: AsyncIterator[Any]) -> None:
        raise NotImplementedError

    async def carry(self, method: Callable[..., Any], trial: str) -> None:
        """Until the stream ends. That raises an error, unless it is the end of the game."""
        call = method(self._outputs(), metadata=[("trial-id", trial)])
        try:
            with calling(self._who):
                await self._take(aiter(call))
        finally:
            call.cancel()


class ClientActor(_Stream):
    def __init__(self, who: str, name: str) -> None:
        super().__init__(who)
        self._tick = 0
        joining = pb.ActorInitialOutput(actor_name=name)
        self._outbox.put_nowait(pb.ActorRunTrialOutput(state=pb.NORMAL, init_output=joining))

    async def observe(self) -> bytes | None:
        """The next observation that needs an answer, or None once the game is over."""
        observation: bytes | None = await self._inbox.get()
        return observation

    def answer(self, content: bytes) -> None:
        action = pb.Action(tick_id=self._tick, content=content)
        self._outbox.put_nowait(pb.ActorRunTrialOutput(state=pb.NORMAL, action=action))

    async def _take(self, messages: AsyncIterator[pb.ActorRunTrialInput]) -> None:
        last, finished, reason = False, False, ""
        async for message in messages:
            last |= message.state == pb.LAST
            if message.state == pb.END:
                reason = message.details
                break
            if message.HasField("observation") and last:
                finished = True
                self._outbox.put_nowait(pb.ActorRunTrialOutput(state=pb.LAST_ACK))
            elif message.HasField("observation"):
                self._tick = message.observation.tick_id
                await self._inbox.put(message.observation.content)
        if not finished:
            raise ScrimmageError(f"the trial ended early: {reason or 'the orchestrator gave no reason'}")
        await self._inbox.put(None)


class Agent(_Stream):
    """An actor on a service, asked directly. It learns nothing, so it is sent no rewards and no ending."""

    def __init__(self, who: str, actor: pb.ActorParams, seconds: float) -> None:
        super().__init__(who)
        self._seconds, self._tick = seconds, 0
        joining = pb.ActorInitialInput(
            actor_name=actor.name, actor_class=actor.actor_class, impl_name=actor.implementation, config=actor.config
        )
        self._outbox.put_nowait(pb.ActorRunTrialInput(state=pb.NORMAL, init_input=joining))

    async def act(self, observation: bytes) -> bytes:
        seen = pb.Observation(tick_id=self._tick, content=observation)
        self._outbox.put_nowait(pb.ActorRunTrialInput(state=pb.NORMAL, observation=seen))
        self._tick += 1
        with calling(self._who):
            async with clock.timeout(self._seconds):
                answer: bytes = await self._inbox.get()
        return answer

    async def _take(self, messages: AsyncIterator[pb.ActorRunTrialOutput]) -> None:
        async for message in messages:
            if message.HasField("action"):
                await self._inbox.put(message.action.content)
        raise OutageError(f"{self._who} left the game")


@contextlib.asynccontextmanager
async def consulting(fleet: Fleet, address: Address, actor: pb.ActorParams, timeouts: Timeouts) -> AsyncIterator[Agent]:
    agent = Agent(fleet.peer(address).who, actor, timeouts.stall)
    async with background([agent.carry(ServiceActorSPStub(fleet.channel(address)).RunTrial, _name())]):
        yield agent


@contextlib.asynccontextmanager
async def holding(fleet: Fleet, params: pb.TrialParams) -> AsyncIterator[list[ClientActor]]:
    """Start the trial with a client actor in each seat. Its early end interrupts the block."""
    held = pb.TrialParams(environment=params.environment, max_inactivity=THINKING_SECONDS)
    for seat in params.actors:
        held.actors.add(
            name=seat.name,
            actor_class=seat.actor_class,
            endpoint="cogment://client",
            initial_connection_timeout=seat.initial_connection_timeout,
            response_timeout=THINKING_SECONDS,
        )
    address, name = fleet.addresses[Service.ORCHESTRATOR][0], _name()
    channel, who = fleet.channel(address), fleet.peer(address).who
    trials, actors = TrialLifecycleSPStub(channel), [ClientActor(who, seat.name) for seat in held.actors]
    try:
        with calling(who):
            async with clock.timeout(CALL_SECONDS):
                await trials.StartTrial(pb.TrialStartRequest(params=held, user_id="scrimmage", trial_id_requested=name))
        async with background(actor.carry(ClientActorSPStub(channel).RunTrial, name) for actor in actors):
            yield actors
    except BaseException:
        with contextlib.suppress(grpc.aio.AioRpcError):
            ending = pb.TerminateTrialRequest(hard_termination=True)
            await trials.TerminateTrial(ending, metadata=[("trial-id", name)], timeout=TERMINATE_SECONDS)
        raise
