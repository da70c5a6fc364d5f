"""Rock-paper-scissors, as in Cogment's tutorial: one game to a trial."""

from scrimmage.protocol.pb.rps_pb2 import PAPER, ROCK, SCISSORS

MOVES = (ROCK, PAPER, SCISSORS)
BEATEN_BY = {ROCK: PAPER, PAPER: SCISSORS, SCISSORS: ROCK}
MAX_ROUNDS = 1000  # two players who always mirror each other would otherwise never finish
