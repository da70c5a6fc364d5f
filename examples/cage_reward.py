"""Two reward terms.

scrimmage train botbowl-3 --plugin examples/cage_reward.py --set rewards.cage=0.05 --set rewards.turnover=-0.1
"""

import scrimmage


@scrimmage.register.reward("cage", potential=True)
def cage(game, side):
    """How many team-mates stand at the corners of the side's carrier."""
    carrier = game.ball and game.ball.carrier
    if not carrier or carrier.side != side:
        return 0
    x, y = carrier.square
    corners = {(x + dx, y + dy) for dx in (-1, 1) for dy in (-1, 1)}
    return sum(player.side == side and player.up and player.square in corners for player in game.players)


@scrimmage.register.reward("turnover")
def turnover(before, after, side):
    """1 for a decision that cost the side its turn."""
    return any(event.incident.name == "TURNOVER" and event.side == side for event in after.events)
