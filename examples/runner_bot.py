"""A bot: scrimmage tournament runner random heuristic --size 3 --plugin examples/runner_bot.py"""

import scrimmage
from scrimmage.bloodbowl.actions import Action


def distance(square, other):
    return max(abs(square[0] - other[0]), abs(square[1] - other[1]))


@scrimmage.register.bot("runner")
def runner(game):
    """Each turn one player goes for the ball, and on to the end zone. The heuristic answers every other question."""
    asked, ball = game.prompt, game.ball
    if asked.kind.name == "TURN":
        starts = [each for each in game.actions() if each.kind == Action.START_MOVE]
        if starts and not any(player.used and player.side == game.side for player in game.players):
            return min(starts, key=lambda each: distance(each.square, ball.square)).action
        return game.action(Action.END_TURN)
    if asked.kind.name == "ACTION":
        goal = (game.teams[game.side].end_zone, asked.active.square[1]) if asked.active.has_ball else ball.square
        moves = [move for move in game.moves() if move.kind == Action.MOVE and move.chance > 0.6]
        best = min(moves, key=lambda move: (distance(move.square, goal), -move.chance), default=None)
        if best and distance(best.square, goal) < distance(asked.active.square, goal):
            return best.actions[0]
        return game.action(Action.END_PLAYER_TURN)
    return game.ask("heuristic")
