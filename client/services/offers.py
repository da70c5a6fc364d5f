"""Which plug-ins this process and the running services have, and whether those are the ones that a run recorded."""

import asyncio
import json
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor

import grpc

from scrimmage import plugins
from scrimmage.errors import InputError
from scrimmage.games.registry import parse_campaign
from scrimmage.plugins import Offer
from scrimmage.plugins.registry import ENTRIES, RESERVED, changes, is_same
from scrimmage.protocol.pb import cogment_pb2 as pb
from scrimmage.protocol.pb.cogment_pb2_grpc import EnvironmentSPStub, ServiceActorSPStub
from scrimmage.protocol.streams import PLUGIN
from scrimmage.protocol.transport import dial
from scrimmage.settings.campaign import Campaign
from scrimmage.settings.deployment import Address, Deployment, Service, load_deployment
from scrimmage.settings.validation import keys, nearest

from ..console import note

ANSWER_SECONDS = 15
_HOSTS = {  # the services that run each kind
    "bot": [Service.HEURISTIC_AGENT],
    "reward": [Service.ENVIRONMENT],
    "environment": [Service.ENVIRONMENT],
    "network": [Service.A2C_AGENT, Service.DQN_AGENT],
}


def _hosts(key: str) -> list[Service]:
    return _HOSTS.get(key.partition(" ")[0], [])


async def _ask(service: Service, address: Address, deployment: Deployment) -> dict[str, Offer]:
    async with dial(address, deployment) as channel:
        stub = EnvironmentSPStub(channel) if service == Service.ENVIRONMENT else ServiceActorSPStub(channel)
        try:
            info = await stub.Version(pb.VersionRequest(), timeout=ANSWER_SECONDS)
        except grpc.aio.AioRpcError:  # it is not running, which is for others to judge
            return {}
    own = (one for one in info.versions if one.name.startswith(PLUGIN))
    return {one.name.removeprefix(PLUGIN): Offer(*json.loads(one.version)) for one in own}


def find(key: str) -> Offer | None:
    """This process's own, or else that of a running service. `key` is "KIND NAME"."""
    if offer := plugins.offers().get(key):
        return offer
    deployment = load_deployment()
    with ThreadPoolExecutor(1) as apart:  # as this thread may have an event loop of its own
        for service in _hosts(key):
            asking = _ask(service, deployment.addresses(service)[0], deployment)
            if offer := apart.submit(asyncio.run, asking).result().get(key):
                return offer
    return None


async def check_versions(deployment: Deployment, running: Mapping[Service, Sequence[Address]]) -> None:
    """A run records this process's digests, so no service may run other code under the same name."""
    own = plugins.offers() if any(running.values()) else {}
    for service, addresses in running.items():
        for address in addresses if any(service in _hosts(key) for key in own) else ():
            for key, theirs in (await _ask(service, address, deployment)).items():
                if key in own and service in _hosts(key) and not is_same(theirs.record, own[key].record):
                    raise InputError(
                        f"{service} at {address} has the {key} of {theirs.record}, and this command that of "
                        f"{own[key].record}. Restart the service with the same file"
                    )


def compare(campaign: Campaign, run: str) -> None:
    """Say how the plug-ins at hand differ from those that a run recorded."""
    for change in changes(campaign.plugins, {key: offer for key in campaign.plugins if (offer := find(key))}):
        note(f"{run}: {change}" + (f". Load it with {plugins.HOW}" if "is not loaded" in change else ""))


def _lacking(key: str, setting: str, campaign: Campaign) -> str:
    kind, _, name = key.partition(" ")
    if key in campaign.plugins:
        return f"its {key} is not loaded: it was {campaign.plugins[key]}. Load it with {plugins.HOW}"
    names = [*RESERVED.get(kind, ()), *(entry.name for entry in ENTRIES.values() if entry.kind == kind)]
    near, problem = nearest(name, names), f"{setting} cannot be {name!r}"
    if setting.endswith(f".{name}"):  # the name is itself a key, which may be in the wrong table
        near = setting.removesuffix(name) + near if near else nearest(name, keys(type(campaign)))
        problem = f"unknown key {setting!r}"
    if near:
        return f"{problem}; the nearest valid one is {near!r}"
    return f"{problem}. If it is a plug-in's {kind}, load that with {plugins.HOW}"


def recorded(campaign: Campaign, source: str) -> Campaign:
    """With the plug-ins that it will train on, all of which must be at hand. Says which have changed."""
    needed, bot = campaign.plugin_keys(), f"bot {campaign.opponent.lower()}"
    offers = {key: offer for key in needed if (offer := find(key))}
    if lacking := [key for key in needed if key not in offers]:
        raise InputError(f"{source}: {_lacking(lacking[0], needed[lacking[0]], campaign)}")
    if campaign.opponent.lower() not in RESERVED["bot"] and (offer := find(bot)):
        offers[bot] = offer
    if ("environment", campaign.game, "") in ENTRIES:  # examining the game has loaded it
        offers[f"environment {campaign.game}"] = ENTRIES["environment", campaign.game, ""].offer
    for change in changes({key: record for key, record in campaign.plugins.items() if key in offers}, offers):
        note(f"{source}: {change}")
    values, network = campaign.model_dump(), offers.get(f"network {campaign.learner.network}")
    values["learner"]["encoder"] = network.encoder if network else ""
    return parse_campaign(values | {"plugins": {key: offer.record for key, offer in offers.items()}}, source)
