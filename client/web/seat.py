"""A trial with a client actor in its first seat, and that actor's stream."""

import asyncio
import contextlib
import secrets
from collections.abc import AsyncIterator, Callable

import grpc

from scrimmage.errors import ScrimmageError
from scrimmage.protocol.pb import cogment_pb2 as pb
from scrimmage.protocol.pb.cogment_pb2_grpc import ClientActorSPStub, TrialLifecycleSPStub
from scrimmage.settings.deployment import Service

from .. import clock
from ..services.faults import calling
from ..services.fleet import Fleet
from ..trials.arena import TERMINATE_SECONDS

CALL_SECONDS = 15
THINKING_SECONDS = 24 * 3600  # for one decision, with the page open
MAX_UNSENT = 4  # a tick takes one answer


class ClientActor:
    def __init__(self) -> None:
        self._outbox: asyncio.Queue[pb.ActorRunTrialOutput] = asyncio.Queue(MAX_UNSENT)
        self._tick = 0

    def answer(self, content: bytes) -> None:
        """To the latest observation."""
        action = pb.Action(tick_id=self._tick, content=content)
        self._outbox.put_nowait(pb.ActorRunTrialOutput(state=pb.NORMAL, action=action))

    async def _outputs(self, name: str) -> AsyncIterator[pb.ActorRunTrialOutput]:
        yield pb.ActorRunTrialOutput(state=pb.NORMAL, init_output=pb.ActorInitialOutput(actor_name=name))
        while True:
            yield await self._outbox.get()

    async def play(self, fleet: Fleet, params: pb.TrialParams, observe: Callable[[bytes, bool], None]) -> None:
        """`observe` gets each observation, and whether it is the last. All but that one need an `answer`."""
        seat = params.actors[0]
        seat.endpoint, seat.response_timeout = "cogment://client", THINKING_SECONDS
        params.max_inactivity = THINKING_SECONDS
        address, name = fleet.addresses[Service.ORCHESTRATOR][0], f"scrimmage-web-{secrets.token_hex(8)}"
        channel, metadata = fleet.channel(address), [("trial-id", name)]
        trials = TrialLifecycleSPStub(channel)
        try:
            with calling(f"orchestrator at {address}"):
                request = pb.TrialStartRequest(params=params, user_id="scrimmage", trial_id_requested=name)
                async with clock.timeout(CALL_SECONDS):
                    await trials.StartTrial(request)
                call = ClientActorSPStub(channel).RunTrial(self._outputs(seat.name), metadata=metadata)
                try:
                    await self._listen(aiter(call), observe)
                finally:
                    call.cancel()
        except BaseException:
            with contextlib.suppress(grpc.aio.AioRpcError):
                ending = pb.TerminateTrialRequest(hard_termination=True)
                await trials.TerminateTrial(ending, metadata=metadata, timeout=TERMINATE_SECONDS)
            raise

    async def _listen(
        self, inputs: AsyncIterator[pb.ActorRunTrialInput], observe: Callable[[bytes, bool], None]
    ) -> None:
        last, finished, reason = False, False, ""
        async for message in inputs:
            last |= message.state == pb.LAST
            if message.state == pb.END:
                reason = message.details
                break
            if message.HasField("observation"):
                self._tick, finished = message.observation.tick_id, last
                observe(message.observation.content, last)
                if last:
                    self._outbox.put_nowait(pb.ActorRunTrialOutput(state=pb.LAST_ACK))
        if not finished:
            raise ScrimmageError(f"the trial ended early: {reason or 'the orchestrator gave no reason'}")
