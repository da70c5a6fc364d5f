"""A trial's parameters: their checks, the file of defaults and the pre-trial hooks."""

import functools
import re
from pathlib import Path

import grpc
import yaml
from google.protobuf import json_format

from scrimmage.errors import InputError, ScrimmageError
from scrimmage.protocol.pb import cogment_pb2 as pb
from scrimmage.protocol.pb.cogment_pb2_grpc import TrialHooksSPStub
from scrimmage.settings.deployment import Address, Deployment
from scrimmage.settings.validation import read_text

from .channels import Channels, Metadata
from .endings import status_fault

BASE64 = r"(?a)([\w+/-]{4})*([\w+/-]{2}(==)?|[\w+/-]{3}=?)?"  # either alphabet, padded or not
CLIENT_ENDPOINTS = ("cogment://client", "client")
DEFAULT_ENVIRONMENT_NAME = "env"
FILE_MAX_INACTIVITY = 30  # as in Cogment, only for parameters that come from a file
HOOK_SECONDS = 12.0
MAX_ACTORS = 1024
MAX_BUFFERED_TICKS = 1000
MAX_ID_LENGTH = 256
MAX_LABEL_CHARACTERS = 1 << 16  # of names, classes and properties together, since these outlive the trial
SAMPLE_FIELDS = ("observations", "actions", "rewards", "messages", "default_actors", "unavailable_actors", "info")
SERIALIZED_FIELDS = {"config", "trial_config", "default_action"}

_parse_address = functools.lru_cache(256)(Address.parse)


def address_of(endpoint: str, owner: str) -> Address:
    if not endpoint or endpoint.startswith("cogment://discover"):
        raise InputError(
            f"{owner} has the endpoint {endpoint!r}, which asks for directory discovery. This orchestrator has no "
            "directory: give grpc://host:port"
        )
    try:
        if endpoint.startswith("grpc://"):
            return _parse_address(endpoint.removeprefix("grpc://"))
    except ValueError:
        pass
    raise InputError(f"{owner} has the endpoint {endpoint[:MAX_ID_LENGTH]!r}; expected grpc://host:port")


def check_id(kind: str, value: str) -> None:
    """Ids travel as gRPC metadata."""
    if len(value) > MAX_ID_LENGTH or not re.fullmatch(r"[ -~]*", value):
        raise InputError(
            f"the {kind} {value[:MAX_ID_LENGTH]!r} must be at most {MAX_ID_LENGTH} printable ASCII characters"
        )


def check(params: pb.TrialParams) -> None:
    address_of(params.environment.endpoint, "the environment")
    if not 0 < len(params.actors) <= MAX_ACTORS:
        raise InputError(f"a trial needs from 1 to {MAX_ACTORS} actors, not {len(params.actors)}")
    names = {params.environment.name or DEFAULT_ENVIRONMENT_NAME}
    for actor in params.actors:
        if not (actor.name and actor.actor_class):
            raise InputError("every actor needs a name and a class")
        if actor.name in names:
            raise InputError(f"two participants are named {actor.name!r}")
        names.add(actor.name)
        if not (actor.initial_connection_timeout >= 0 and actor.response_timeout >= 0):
            raise InputError(f"the timeouts of actor {actor.name!r} must be 0 or more seconds")
        if actor.endpoint not in CLIENT_ENDPOINTS:
            address_of(actor.endpoint, f"actor {actor.name!r}")
    labels = [*names, *(actor.actor_class for actor in params.actors), *params.properties, *params.properties.values()]
    if sum(map(len, labels)) > MAX_LABEL_CHARACTERS:
        raise InputError(f"a trial's names, classes and properties may have {MAX_LABEL_CHARACTERS} characters in all")
    if params.nb_buffered_ticks > MAX_BUFFERED_TICKS:
        raise InputError(f"nb_buffered_ticks is {params.nb_buffered_ticks}; the limit is {MAX_BUFFERED_TICKS}")
    if params.datalog.endpoint:
        address_of(params.datalog.endpoint, "the datalog")
        for field in params.datalog.exclude_fields:
            if field.lower() not in SAMPLE_FIELDS:
                raise InputError(f"the datalog cannot exclude {field!r}; a sample has {', '.join(SAMPLE_FIELDS)}")


def _without_nulls(value: object) -> object:
    """In YAML, a key with nothing after it is a key that is not set."""
    if isinstance(value, dict):
        return {key: _without_nulls(inner) for key, inner in value.items() if inner is not None}
    return [_without_nulls(inner) for inner in value] if isinstance(value, list) else value


def _check_serialized(path: Path, holder: dict[str, object]) -> None:
    """The orchestrator does not know a project's types. Protobuf's own parser would skip what is not base64."""
    for key in SERIALIZED_FIELDS & holder.keys():
        message = holder[key]
        content = message.get("content", "") if isinstance(message, dict) and message.keys() <= {"content"} else None
        if not (isinstance(content, str) and re.fullmatch(BASE64, content)):
            raise InputError(f'in {path}, {key} must be a serialized message, as {{content: "BASE64"}}, not {message}')


def read_defaults(path: Path) -> pb.TrialParams:
    """Cogment's parameter file: `TrialParams` in protobuf's JSON form, written as YAML."""
    try:
        document = _without_nulls(yaml.safe_load(read_text(path)))
        values = document.get("trial_params") if isinstance(document, dict) else None
        if not isinstance(values, dict):
            raise InputError(f"{path} has no trial_params section")
        for holder in (values, values.get("environment", {}), *values.get("actors", ())):
            _check_serialized(path, holder)
        values["properties"] = {str(key): str(value) for key, value in values.get("properties", {}).items()}
        return json_format.ParseDict(values, pb.TrialParams(max_inactivity=FILE_MAX_INACTIVITY))
    except (yaml.YAMLError, json_format.ParseError, AttributeError, TypeError, RecursionError) as error:
        raise InputError(f"{path} is not a file of trial parameters: {' '.join(str(error).split())}") from None


class Defaults:
    """Makes the parameters of a trial that is started without any."""

    def __init__(self, deployment: Deployment, channels: Channels) -> None:
        path, hooks = deployment.orchestrator_params_file, deployment.orchestrator_pre_trial_hooks.split(",")
        self._params = read_defaults(path) if path else None
        self._hooks = [address_of(hook.strip(), "ORCHESTRATOR_PRE_TRIAL_HOOKS") for hook in hooks if hook.strip()]
        self._channels = channels

    async def resolve(self, request: pb.TrialStartRequest, metadata: Metadata) -> pb.TrialParams:
        if self._params is None and not self._hooks:
            raise InputError(
                "the trial has no parameters, and the orchestrator has neither ORCHESTRATOR_PARAMS_FILE nor "
                "ORCHESTRATOR_PRE_TRIAL_HOOKS"
            )
        message = pb.PreTrialParams(params=self._params or pb.TrialParams())
        if request.HasField("config"):
            message.params.trial_config.CopyFrom(request.config)
        for address in self._hooks:
            with self._channels.use(address) as channel:
                try:
                    hook = TrialHooksSPStub(channel.grpc)
                    message = await hook.OnPreTrial(message, metadata=metadata, timeout=HOOK_SECONDS)
                except grpc.aio.AioRpcError as error:
                    channel.suspect = True
                    raise ScrimmageError(f"the pre-trial hook at {address} {status_fault(error, False)}") from None
        return message.params
