"""What the rules write in a game's log, if it keeps one. `scrimmage.bloodbowl.log` reads it."""

from enum import IntEnum, auto

from scrimmage.compiled.jit import rule

from ..state import MAX_LOGGED, NOBODY, NOWHERE, Game


class Incident(IntEnum):
    # Rolls with a target number.
    GO_FOR_IT = 0
    DODGE = auto()
    PICK_UP = auto()
    THROW = auto()
    CATCH = auto()
    INTERCEPTION = auto()
    ARMOUR = auto()
    RECOVERY = auto()
    BRIBE = auto()
    INVASION = auto()
    # The other rolls.
    BLOCK = auto()
    INJURY = auto()
    CASUALTY = auto()
    BOUNCE = auto()
    SCATTER = auto()
    THROW_IN = auto()
    WEATHER = auto()
    FANS = auto()
    COIN_TOSS = auto()
    KICK = auto()
    KICK_OFF = auto()
    RIOT = auto()
    CONTEST = auto()
    GUST = auto()
    ROCK = auto()
    HEAT = auto()
    STRAY_TOUCHBACK = auto()
    # What takes no dice.
    CALL = auto()
    TOSS_CHOICE = auto()
    SET_UP = auto()
    HIGH_KICK = auto()
    TOUCHBACK = auto()
    EXTRA_REROLL = auto()
    TURN = auto()
    DECLARATION = auto()
    STAND_UP = auto()
    STEP = auto()
    PASS = auto()
    HAND_OFF = auto()
    FOUL = auto()
    TEAM_REROLL = auto()
    SKILL_REROLL = auto()
    BLOCK_RESULT = auto()
    PUSH = auto()
    FOLLOW_UP = auto()
    KNOCK_DOWN = auto()
    FUMBLE = auto()
    BALL_OUT = auto()
    BALL_LOOSE = auto()
    SENT_OFF = auto()
    TOUCHDOWN = auto()
    TURNOVER = auto()
    END_TURN = auto()
    HALF_TIME = auto()
    FULL_TIME = auto()


class Cause(IntEnum):
    """Of a turnover."""

    KNOCKED_DOWN = 0  # in his own block
    FAILED_GO_FOR_IT = auto()
    FAILED_DODGE = auto()
    FAILED_PICK_UP = auto()
    FUMBLE = auto()
    INTERCEPTION = auto()
    INCOMPLETE = auto()  # a pass or hand-off that no team-mate ends up holding
    SENT_OFF = auto()


class Injury(IntEnum):
    STUNNED = 0
    KNOCKED_OUT = auto()
    CASUALTY = auto()
    RESERVES = auto()  # stunned in the crowd


class KickOff(IntEnum):
    """The kick-off table, by the total of 2D6."""

    GET_THE_REF = 2
    RIOT = auto()
    PERFECT_DEFENCE = auto()
    HIGH_KICK = auto()
    CHEERING_FANS = auto()
    CHANGING_WEATHER = auto()
    BRILLIANT_COACHING = auto()
    QUICK_SNAP = auto()
    BLITZ = auto()
    THROW_A_ROCK = auto()
    PITCH_INVASION = auto()


@rule
def _write(g: Game, incident: int, side: int, p: int, other: int, square: int, target: int, outcome: int) -> None:
    """An entry owns the dice drawn since the one before, so a roll is logged before anything that it leads to."""
    if g.log_count < MAX_LOGGED:
        entry = g.log[g.log_count]
        entry.incident, entry.side, entry.player, entry.other = incident, side, p, other
        entry.square, entry.target, entry.outcome, entry.drawn = square, target, outcome, g.draw_count
        g.log_count += 1


@rule
def log(g: Game, incident: int, p: int, square: int = NOWHERE, other: int = NOBODY, outcome: int = 0) -> None:
    """Something that a player does or suffers."""
    if g.logging:
        _write(g, incident, g.players[p].side, p, other, square, 0, outcome)


@rule
def log_team(g: Game, incident: int, side: int, outcome: int = 0, square: int = NOWHERE) -> None:
    """Something that concerns a whole side, or neither."""
    if g.logging:
        _write(g, incident, side, NOBODY, NOBODY, square, 0, outcome)


@rule
def reaches(g: Game, incident: int, p: int, rolled: int, target: int) -> bool:
    """Does a player's roll reach its target number?"""
    if g.logging:
        _write(g, incident, g.players[p].side, p, NOBODY, g.players[p].square, target, rolled >= target)
    return rolled >= target
