"""Any move in rock-paper-scissors; in Blood Bowl, the draws of botbowl's RandomBot."""

from random import Random

from scrimmage.bloodbowl.bots.random import choose
from scrimmage.bloodbowl.messages import BotPlayer, warm_up
from scrimmage.protocol.actor import BLOOD_BOWL_CLASS, RPS_CLASS, Players, serve_actor
from scrimmage.protocol.pb.rps_pb2 import Move, Observation
from scrimmage.protocol.serving import Host
from scrimmage.rps import MOVES, ScriptedPlayer


def any_move(observation: Observation, random: Random) -> Move.ValueType:
    return random.choice(MOVES)


def install(host: Host) -> None:
    warm_up(choose)
    players: Players = {
        RPS_CLASS: lambda config: ScriptedPlayer(any_move, config.seed),
        BLOOD_BOWL_CLASS: lambda config: BotPlayer(choose, config.seed),
    }
    serve_actor(host, "random_agent", players)
