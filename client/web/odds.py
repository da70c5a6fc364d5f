"""Questions to the engine's rules: what a step needs."""

from scrimmage.bloodbowl.rules.odds import (
    GO_FOR_IT_TARGET,
    dodge_target,
    pick_up_target,
)
from scrimmage.bloodbowl.rules.pitch import ball_lies_on, is_marked, steps_left
from scrimmage.bloodbowl.state import Turn
from scrimmage.compiled.jit import Array, kernel


@kernel
def step_targets(games: Array, square: int) -> tuple[int, int, int]:
    """What the active player must roll to go for it, to dodge and to pick up the ball there; 0 for no roll."""
    g = games[0]
    sprint = GO_FOR_IT_TARGET if steps_left(g, g.active) < 1 else 0
    dodge = dodge_target(g, g.active, square) if is_marked(g, g.active) and g.turn != Turn.QUICK_SNAP else 0
    return sprint, dodge, pick_up_target(g, g.active, square) if ball_lies_on(g, square) and not g.carried else 0
