"""The orchestrator's two gRPC services: one for controllers and one for client actors."""

import asyncio
import itertools
import logging
import uuid
from typing import Any, NoReturn

import grpc
from google.protobuf.message import DecodeError

from scrimmage.errors import InputError, ScrimmageError
from scrimmage.protocol.pb import cogment_pb2 as pb
from scrimmage.protocol.pb.cogment_pb2_grpc import TrialLifecycleSPServicer, add_TrialLifecycleSPServicer_to_server
from scrimmage.protocol.serving import Host, Introspection
from scrimmage.protocol.streams import trial_id
from scrimmage.protocol.transport import Context

from .actors import SERVICE_SECONDS
from .archive import Archive
from .channels import Channels
from .metrics import Metrics
from .params import Defaults, check, check_id
from .trial import HEARTBEAT, Trial
from .watches import Watches

COGMENT_VERSION = "2.22.0"  # the release whose protocol this is
MAX_TRIALS = 4096

log = logging.getLogger(__name__)


def _trial_ids(context: Context) -> list[str]:
    return list(dict.fromkeys(str(value) for key, value in context.invocation_metadata() or () if key == "trial-id"))


class Orchestrator(Introspection, TrialLifecycleSPServicer):
    def __init__(self, host: Host) -> None:
        self._channels = Channels(host.deployment)
        self._defaults = Defaults(host.deployment, self._channels)
        self._trials: dict[str, Trial] = {}
        self._starting: set[str] = set()  # ids of trials whose hooks are running
        self._archive = Archive()
        self._watches = Watches()
        self._metrics = Metrics(host.registry)
        self._metrics.active.set_function(lambda: len(self._trials))
        self._metrics.watches.set_function(lambda: len(self._watches))

    async def Version(self, request: pb.VersionRequest, context: Context) -> pb.VersionInfo:
        reply = await super().Version(request, context)
        reply.versions.add(name="cogment", version=COGMENT_VERSION)
        return reply

    async def StartTrial(self, request: pb.TrialStartRequest, context: Context) -> pb.TrialStartReply:
        name = request.trial_id_requested or str(uuid.uuid4())
        if name in self._trials or name in self._starting or self._archive.reserves(name):
            self._note_refusal("duplicate", f"the trial id {name!r} is in use")
            return pb.TrialStartReply()  # an empty id is how Cogment's controllers expect to hear of it
        if len(self._trials) + len(self._starting) >= MAX_TRIALS:
            problem = f"the orchestrator already runs its limit of {MAX_TRIALS} trials"
            await self._refuse(context, "too_many", grpc.StatusCode.RESOURCE_EXHAUSTED, problem)
        metadata = (("trial-id", name), ("user-id", request.user_id))
        self._starting.add(name)
        try:
            check_id("trial id", name)
            check_id("user id", request.user_id)
            params = request.params if request.HasField("params") else await self._defaults.resolve(request, metadata)
            check(params)
        except InputError as error:
            await self._refuse(context, "invalid", grpc.StatusCode.INVALID_ARGUMENT, str(error))
        except ScrimmageError as error:
            await self._refuse(context, "hook", grpc.StatusCode.FAILED_PRECONDITION, str(error))
        finally:
            self._starting.remove(name)
        self._archive.note_start(name)
        self._metrics.started.inc()
        self._trials[name] = Trial(name, params, self._channels, self._metrics, self._changed)
        self._trials[name].start(metadata)
        return pb.TrialStartReply(trial_id=name)

    async def TerminateTrial(self, request: pb.TerminateTrialRequest, context: Context) -> pb.TerminateTrialReply:
        names = _trial_ids(context)
        if not names:
            await context.abort(grpc.StatusCode.INVALID_ARGUMENT, "TerminateTrial needs trial-id metadata")
        for name in names:
            if trial := self._trials.get(name):
                trial.terminate(request.hard_termination)
        return pb.TerminateTrialReply()

    async def GetTrialInfo(self, request: pb.TrialInfoRequest, context: Context) -> pb.TrialInfoReply:
        reply = pb.TrialInfoReply()
        for name in _trial_ids(context) or [*self._archive.records, *self._trials]:
            if known := self._trials.get(name) or self._archive.records.get(name):
                info = reply.trial.add()
                info.CopyFrom(known.info() if isinstance(known, Trial) else known.info)
                if not request.get_actor_list:
                    info.ClearField("actors_in_trial")
                if request.get_latest_observation and known.observations:
                    info.latest_observation.CopyFrom(known.observations)
        return reply

    async def WatchTrials(self, request: pb.TrialListRequest, context: Context) -> None:  # type: ignore[override]
        present = itertools.chain(
            (trial.info() for trial in self._trials.values()), (record.info for record in self._archive.for_new_watch())
        )
        await self._watches.serve(request, present, context)

    async def run_client_actor(self, request_iterator: object, context: Context) -> None:
        """ClientActorSP.RunTrial, on unparsed messages."""
        try:
            async with asyncio.timeout(SERVICE_SECONDS):
                while (data := await context.read()) == HEARTBEAT:
                    await context.write(HEARTBEAT)
            first = pb.ActorRunTrialOutput.FromString(b"" if data is grpc.aio.EOF else data)
        except (TimeoutError, DecodeError):
            first = pb.ActorRunTrialOutput()
        if not (slot := first.init_output.WhichOneof("slot_selection")):
            problem = "a client actor must begin with an init_output that names an actor or a class"
            await context.abort(grpc.StatusCode.INVALID_ARGUMENT, problem)
        name = trial_id(context)
        if name not in self._trials:
            await context.abort(grpc.StatusCode.NOT_FOUND, f"no trial {name!r} is in progress")
        if not (actor := self._trials[name].seat(first.init_output)):
            wanted = f"{slot} {getattr(first.init_output, slot)[:100]!r}"
            await context.abort(grpc.StatusCode.FAILED_PRECONDITION, f"trial {name!r} has no free place for {wanted}")
        await actor.serve(context)

    def _changed(self, trial: Trial) -> None:
        if trial.state == pb.ENDED:
            del self._trials[trial.id]
            info = trial.info()
            self._archive.add(info, trial.observations)
            self._watches.publish(trial.id, trial.state, lambda: info)
        else:
            self._watches.publish(trial.id, trial.state, trial.info)
        self.sessions = len(self._trials)

    def _note_refusal(self, cause: str, problem: str) -> None:
        log.warning("refused a trial: %s", problem)
        self._metrics.refused[cause].inc()

    async def _refuse(self, context: Context, cause: str, code: grpc.StatusCode, problem: str) -> NoReturn:
        self._note_refusal(cause, problem)
        await context.abort(code, problem)


def install(host: Host) -> None:
    orchestrator = Orchestrator(host)
    add_TrialLifecycleSPServicer_to_server(orchestrator, host.server)
    for_actors: dict[str, grpc.RpcMethodHandler[Any, Any]] = {
        "RunTrial": grpc.stream_stream_rpc_method_handler(orchestrator.run_client_actor),
        "Version": grpc.unary_unary_rpc_method_handler(
            orchestrator.Version, pb.VersionRequest.FromString, pb.VersionInfo.SerializeToString
        ),
        "Status": grpc.unary_unary_rpc_method_handler(
            orchestrator.Status, pb.StatusRequest.FromString, pb.StatusReply.SerializeToString
        ),
    }
    host.server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler("cogmentAPI.ClientActorSP", for_actors)])
