"""Reading the log that the rules keep of each decision, in a game whose `logging` is set."""

from collections.abc import Callable
from typing import Any, NamedTuple

from .actions import Action
from .rules.blocking import FACES
from .rules.incidents import Cause, Incident, Injury, KickOff
from .state import NOBODY, NOWHERE, ROW, Declared, Skill, Turn, Weather

__all__ = ["Cause", "Entry", "Incident", "Injury", "KickOff", "read"]

_OUTCOMES: dict[Incident, Callable[[int], object]] = {
    **{incident: bool for incident in Incident if incident < Incident.BLOCK},
    **dict.fromkeys((Incident.CALL, Incident.TOSS_CHOICE, Incident.SET_UP, Incident.BLOCK_RESULT), Action),
    **dict.fromkeys((Incident.RIOT, Incident.CONTEST, Incident.FANS), int),
    Incident.INJURY: Injury,
    Incident.WEATHER: Weather,
    Incident.KICK_OFF: KickOff,
    Incident.TURN: Turn,
    Incident.DECLARATION: Declared,
    Incident.SKILL_REROLL: Skill,
    Incident.TURNOVER: Cause,
}


class Entry(NamedTuple):
    """One thing that happened. A field that does not apply to it is None, or has no dice."""

    incident: Incident
    side: int | None
    player: int | None
    other: int | None  # a second player: the one blocked, fouled or passed to
    square: tuple[int, int] | None  # (x, y), not mirrored
    dice: tuple[int, ...]
    sides: tuple[int, ...]  # of each die
    target: int | None  # that the dice had to reach, with every modifier counted in
    outcome: Any


def read(game: Any) -> list[Entry]:
    """What the last decision of one `Game` record led to, in order."""
    draws, entries, first = game["draws"][: game["draw_count"]].tolist(), [], 0
    for square, drawn, number, *who, target, code in game["log"][: game["log_count"]].tolist():
        incident, rolled, first = Incident(number), draws[first:drawn], drawn
        side, player, other = (None if each == NOBODY else each for each in who)
        dice, sides = tuple(draw[0] for draw in rolled), tuple(draw[1] for draw in rolled)
        outcome = _OUTCOMES[incident](code) if incident in _OUTCOMES else None
        if incident == Incident.BLOCK:
            outcome = tuple(Action(FACES[die - 1]) for die in dice)
        place = None if square == NOWHERE else (square % ROW, square // ROW - 1)
        needed = target if incident < Incident.BLOCK else None
        entries.append(Entry(incident, side, player, other, place, dice, sides, needed, outcome))
    return entries
