"""Blood Bowl's terms in plain words. Home is Blue and away is Red."""

from typing import Any

from scrimmage.bloodbowl.actions import Action
from scrimmage.bloodbowl.state import NOBODY, Declared, Role, Task, Weather

SIDES = ("Blue", "Red")

ROLES = {
    Role.BLITZER: "Runs 7 squares. Good in a fight: he stays up on “Both down”.",
    Role.THROWER: "Runs 6 squares. Gets a second try at picking up and throwing the ball.",
    Role.CATCHER: "Runs 8 squares. Gets a second try at catching and dodging, but is weak in a fight.",
    Role.LINEMAN: "Runs 6 squares. Has no special skill.",
}
WEATHER = {
    Weather.SWELTERING_HEAT: "sweltering heat",
    Weather.VERY_SUNNY: "very sunny (passing is harder)",
    Weather.NICE: "nice",
    Weather.POURING_RAIN: "pouring rain (the ball is slippery)",
    Weather.BLIZZARD: "a blizzard (short passes only)",
}
KICK_OFF_EVENTS = {
    2: "Get the ref: each team gains a bribe for the referee.",
    3: "A riot holds up the game.",
    4: "Perfect defence: the kicking team may line up again.",
    5: "High kick: a free receiver may run under the ball.",
    6: "Cheering fans: the louder side gains a re-roll.",
    7: "The weather is rolled again.",
    8: "Brilliant coaching: the better coached side gains a re-roll.",
    9: "Quick snap: each receiving player may take one step.",
    10: "Blitz! The kicking team gets a free turn.",
    11: "A fan throws a rock.",
    12: "Fans invade the pitch.",
}
ROLLS = {
    Task.GO_FOR_IT: "sprint",
    Task.DODGE: "dodge",
    Task.PICK_UP: "pick-up",
    Task.THROW: "throw",
    Task.CATCH: "catch",
    Task.INTERCEPT: "interception",
}
DECLARATIONS = {
    Declared.MOVE: ("Move", "Choose a square to run to. A number is his chance of getting there."),
    Declared.BLOCK: ("Block", "Choose an opponent next to him to hit. A number is the chance of a knock-down."),
    Declared.BLITZ: ("Blitz", "Choose an opponent to run at and hit, or a square to run to. Once a turn."),
    Declared.PASS: ("Pass", "Run, then choose a team-mate to throw to, if he has the ball. Once a turn."),
    Declared.FOUL: ("Foul", "Choose a fallen opponent to kick, at the risk of being sent off. Once a turn."),
    Declared.HANDOFF: ("Hand off", "Choose a team-mate to run to and give the ball, if he has it. Once a turn."),
}
ONCE_A_TURN = {Declared.BLITZ: "blitz", Declared.PASS: "pass", Declared.FOUL: "foul", Declared.HANDOFF: "hand-off"}
# A label and an explanation.
BUTTONS = {
    Action.START_GAME: ("Start the game", ""),
    Action.HEADS: ("Heads", ""),
    Action.TAILS: ("Tails", ""),
    Action.RECEIVE: ("Receive", "You get the ball first."),
    Action.KICK: ("Kick", "You defend first, and get the ball in the second half."),
    Action.END_PLAYER_TURN: ("Finish with this player", ""),
    Action.USE_REROLL: ("Roll again", "Spends one of the team's re-rolls."),
    Action.DONT_USE_REROLL: ("Accept it", "Keeps the re-roll."),
    Action.END_TURN: ("End turn", ""),
    Action.STAND_UP: ("Stand up", "Costs 3 squares of his run."),
    Action.SELECT_DEFENDER_DOWN: ("Defender down", "The defender is pushed back and falls."),
    Action.SELECT_DEFENDER_STUMBLES: ("Stumble", "The defender is pushed back, and falls unless he is a Catcher."),
    Action.SELECT_PUSH: ("Push", "The defender is pushed back. Nobody falls."),
    Action.SELECT_BOTH_DOWN: ("Both down", "Each falls unless he is a Blitzer. If the attacker does, the turn ends."),
    Action.SELECT_ATTACKER_DOWN: ("Attacker down", "The attacker falls, and his team's turn ends."),
    Action.SELECT_NONE: ("Nobody", ""),
    Action.USE_BRIBE: ("Bribe the referee", "He stays on the pitch, unless a 1 is rolled."),
    Action.DONT_USE_BRIBE: ("Accept it", "He is sent off, and the turn ends."),
}
_FORMATIONS = {2: ("Spread", "Wedge"), 4: ("Spread", "Zone", "Line", "Wedge")}
_AT_A_SQUARE = {
    Action.PLACE_BALL: "Kick the ball here",
    Action.PUSH: "Push him here",
    Action.MOVE: "Move here",
    Action.BLOCK: "Block {}",
    Action.PASS: "Throw the ball here",
    Action.FOUL: "Foul {}",
    Action.HANDOFF: "Hand off to {}",
    Action.SELECT_PLAYER: "Choose {}",
}


def percent(chance: float) -> str:
    """Only a certainty is 0% or 100%."""
    return "under 1%" if 0 < chance < 0.005 else "over 99%" if 0.995 <= chance < 1 else f"{chance:.0%}"


def number(g: Any, p: int) -> int:
    return int(p % g["roster"]) + 1


def who(g: Any, p: int) -> str:
    player = g["players"][p]
    return f"{SIDES[player['side']]} {Role(player['role']).name.title()} {number(g, p)}"


def formation(g: Any, kind: int) -> tuple[str, bool]:
    """Its name, and whether it is one for the kicking team."""
    place, count = kind - Action.FORMATION_1, int(g["formations"])
    return _FORMATIONS[count][place], place < count // 2


def label(g: Any, kind: int, square: int) -> str:
    """An action as an order."""
    if kind in BUTTONS:
        return BUTTONS[Action(kind)][0]
    if kind < Action.PLACE_BALL:
        return f"Line up: {formation(g, kind)[0]}"
    if kind == Action.FOLLOW_UP:
        return "Follow him" if square == g["square"] else "Stay"
    if kind == Action.MOVE and g["at"][square] != NOBODY:  # a policy that weighs whole walks also weighs none
        return "Stay here"
    there = "nobody" if g["at"][square] == NOBODY else who(g, g["at"][square])
    if kind >= Action.START_MOVE:
        return f"{DECLARATIONS[Declared(kind - Action.START_MOVE)][0]} with {there}"
    return _AT_A_SQUARE[Action(kind)].format(there)
