"""A bot that tries every move on clones of the game, and plays the one that turns out best on average."""

from scrimmage.bloodbowl import new_game

SAMPLES = 3


def worth(game, side):
    """Touchdowns count most; then carrying the ball forward, or else being near it."""
    value, ball = 100 * (game.score[side] - game.score[1 - side]), game.ball
    if ball and ball.carrier and ball.carrier.side == side:
        return value + 30 - abs(ball.square[0] - game.teams[side].end_zone)
    squares = [player.square for player in game.players if ball and player.side == side and player.square]
    return value - min((max(abs(x - ball.square[0]), abs(y - ball.square[1])) for x, y in squares), default=0)


def outcome(game, action):
    """Naming a player changes nothing by itself, so it is worth as much as his best move."""
    if action.kind.name == "START_MOVE":
        game = game.clone()
        game.play(action.action)
        return max(outcome(game, move) for move in game.actions())
    ends_turn = action.kind.name == "END_TURN"
    return sum(worth(after, game.side) for after in game.branch([action.action] * SAMPLES)) / SAMPLES + ends_turn / 10


def choose(game):
    return max(game.actions(), key=lambda action: outcome(game, action)).action


if __name__ == "__main__":
    for seed in range(10):
        game, side = new_game(size=3, seed=seed, pathfinding=True), seed % 2
        while not game.over:
            game.play(choose(game) if game.side == side else game.ask("random", seed))
        print(f"search {game.score[side]} - {game.score[1 - side]} random")
