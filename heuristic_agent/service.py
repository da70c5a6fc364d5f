"""The Cogment tutorial's rock-paper-scissors player, and the scripted Blood Bowl coach."""

from random import Random

from scrimmage.bloodbowl.bots.heuristic import choose
from scrimmage.bloodbowl.messages import BotPlayer, warm_up
from scrimmage.protocol.actor import BLOOD_BOWL_CLASS, RPS_CLASS, Players, serve_actor
from scrimmage.protocol.pb.rps_pb2 import Move, Observation
from scrimmage.protocol.serving import Host
from scrimmage.rps import BEATEN_BY, MOVES, ScriptedPlayer


def win_stay_lose_shift(observation: Observation, random: Random) -> Move.ValueType:
    if observation.me.won_last:
        return observation.me.last_move
    if observation.them.won_last:
        return BEATEN_BY[observation.them.last_move]
    return random.choice(MOVES)


def install(host: Host) -> None:
    warm_up(choose)
    players: Players = {
        RPS_CLASS: lambda config: ScriptedPlayer(win_stay_lose_shift, config.seed),
        BLOOD_BOWL_CLASS: lambda config: BotPlayer(choose, config.seed),
    }
    serve_actor(host, "heuristic_agent", players)
