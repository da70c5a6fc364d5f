"""Serving one scripted player, in every kind of game that has it."""

import functools
from collections.abc import Callable, Mapping

from scrimmage import plugins
from scrimmage.errors import InputError
from scrimmage.protocol.actor import Actor, Actors, serve_actor
from scrimmage.protocol.pb.campaign_pb2 import PlayerConfig
from scrimmage.protocol.serving import Host
from scrimmage.protocol.streams import unknown

from .registry import ACTOR_CLASSES, find


def serve_scripted(host: Host, name: str, plugged: bool = False) -> None:
    """With `plugged`, also each plug-in's bot, as the implementation of its name."""

    @functools.cache
    def maker(bot: str, game: str) -> Callable[[int], Actor]:
        return find(game).scripted(bot)

    def actor(bot: str, game: str, config: PlayerConfig) -> Actor:
        return maker(bot, game)(config.seed)

    def actors(bot: str, games: Mapping[str, str]) -> Actors:
        return {actor_class: functools.partial(actor, bot, game) for actor_class, game in games.items()}

    def others(bot: str) -> Actors:
        if f"bot {bot}" not in plugins.offers():
            lacking = unknown("actor implementation", bot, [f"{name}_agent"])
            raise InputError(f"{lacking}. If that is a plug-in's bot, start {name}_agent with {plugins.HOW}")
        return actors(bot, ACTOR_CLASSES)

    games = {actor_class: game for actor_class, game in ACTOR_CLASSES.items() if name in find(game).scripted_names}
    for game in set(games.values()).intersection(host.games):
        maker(name, game)
    serve_actor(host, f"{name}_agent", actors(name, games), others if plugged else None)
