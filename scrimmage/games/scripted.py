"""Serving one scripted player, in every kind of game that has it."""

import functools
from collections.abc import Callable

from scrimmage.protocol.actor import Actor, serve_actor
from scrimmage.protocol.pb.campaign_pb2 import PlayerConfig
from scrimmage.protocol.serving import Host

from .registry import ACTOR_CLASSES, find


def serve_scripted(host: Host, name: str) -> None:
    @functools.cache
    def maker(game: str) -> Callable[[int], Actor]:
        return find(game).scripted(name)

    def actor(game: str, config: PlayerConfig) -> Actor:
        return maker(game)(config.seed)

    games = {actor_class: game for actor_class, game in ACTOR_CLASSES.items() if name in find(game).scripted_names}
    for game in set(games.values()).intersection(host.games):
        maker(game)
    serve_actor(host, f"{name}_agent", {kind: functools.partial(actor, game) for kind, game in games.items()})
