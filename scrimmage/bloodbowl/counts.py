"""Counting in event logs. Each function takes the entries of whole games, game after game and in order."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from scrimmage.compiled.jit import Array

from .actions import Action
from .campaign import BloodBowlReplay, Rewards
from .log import Cause, Incident, Injury
from .reruns import Rerun
from .state import NOBODY, NOWHERE, Logged, Turn
from .table import NativeEngine

ENTRY = np.dtype([("game", np.int32), ("block_dice", np.int8), ("log", Logged.dtype)])
ROLLS = tuple(incident for incident in Incident if incident <= Incident.INTERCEPTION)
BLOCKS = {3: "3_dice", 2: "2_dice", 1: "1_die", -2: "2_dice_uphill", -3: "3_dice_uphill"}
_PLAIN = {
    "passes": Incident.PASS,
    "hand_offs": Incident.HAND_OFF,
    "fouls": Incident.FOUL,
    "team_rerolls": Incident.TEAM_REROLL,
    "skill_rerolls": Incident.SKILL_REROLL,
    "knocked_down": Incident.KNOCK_DOWN,
}
_GAINS = (Incident.PICK_UP, Incident.CATCH, Incident.INTERCEPTION)
_DELIVERIES = {Incident.PASS: "passes_completed", Incident.HAND_OFF: "hand_offs_completed"}
_FALLS = (Incident.KNOCK_DOWN, Incident.SENT_OFF)
_ABOUT_THE_BALL = (
    *(*_GAINS, *_DELIVERIES, *_FALLS, Incident.THROW, Incident.FUMBLE, Incident.FOUL, Incident.TURNOVER),
    *(Incident.TOUCHBACK, Incident.TOUCHDOWN, Incident.SET_UP),
)
BALL_LOST = "ball_lost"


def entries_of(games: Array, slots: Array) -> Array:
    """Those of each game's last decision. A block's roll ends a decision, so the position still has its dice."""
    counts = games["log_count"][slots]
    entries = np.empty(counts.sum(), ENTRY)
    entries["game"] = owners = slots.repeat(counts)
    entries["block_dice"] = games["block_dice"][owners]
    entries["log"] = games["log"][owners, np.arange(len(owners)) - (counts.cumsum() - counts).repeat(counts)]
    return entries


class _LoggingEngine(NativeEngine):
    def __init__(self, size: int, slots: int, raw_mask: bool, pathfinding: bool = False) -> None:
        super().__init__(size, slots, raw_mask, pathfinding)
        self.logged: list[bytes] = []

    def play(self, slots: Array, actions: Array) -> int:
        self.games["logging"][slots] = True
        wrong = super().play(slots, actions)
        self.logged.append(entries_of(self.games, slots).tobytes())
        return wrong


def logs(replays: Sequence[BloodBowlReplay]) -> Array:
    """Of replays by the same rules. An entry's `game` is its replay's place."""
    rerun = Rerun(replays, Rewards(), _LoggingEngine)
    for _ in rerun.steps():
        pass
    assert isinstance(rerun.engine, _LoggingEngine)
    entries = np.frombuffer(b"".join(rerun.engine.logged), ENTRY)
    return entries.take(entries["game"].argsort(kind="stable"))


def first_kickers(entries: Array) -> Array:
    """The side, for each game."""
    choices = entries["log"][entries["log"]["incident"] == Incident.TOSS_CHOICE]
    kickers: Array = choices["side"] ^ (choices["outcome"] == Action.RECEIVE)
    return kickers


class BallEvent(NamedTuple):
    game: int
    side: int
    name: str  # BALL_LOST, or what was completed
    square: int


def ball_events(entries: Array) -> list[BallEvent]:
    """The ball is lost when its carrier falls or is sent off, and when no team-mate catches a pass or a hand-off."""
    events: list[BallEvent] = []
    holder = dropper = NOBODY
    flight: BallEvent | None = None  # as it will be if it is caught
    fumbled, rolled_at = False, NOWHERE
    entries = entries[np.isin(entries["log"]["incident"], _ABOUT_THE_BALL)]
    for game, _, (square, _, incident, side, player, _, _, outcome) in entries.tolist():
        gained = incident == Incident.TOUCHBACK or (incident in _GAINS and outcome)
        if flight and (gained or incident == Incident.TURNOVER):
            where = rolled_at if fumbled else square if incident == Incident.INTERCEPTION else flight.square
            is_caught = gained and side == flight.side and not fumbled
            events.append(flight if is_caught else flight._replace(name=BALL_LOST, square=where))
            flight = None
        if gained:
            holder, dropper = player, NOBODY
        elif incident in _DELIVERIES:
            holder, fumbled, flight = NOBODY, False, BallEvent(game, side, _DELIVERIES[incident], square)
        elif incident in (Incident.THROW, Incident.FOUL):
            fumbled, rolled_at = False, square
        elif incident == Incident.FUMBLE:
            fumbled = True
        elif incident in _FALLS and player == holder:
            events.append(BallEvent(game, side, BALL_LOST, square or rolled_at))
            holder, dropper = NOBODY, player
        elif incident in (Incident.TOUCHDOWN, Incident.SET_UP):
            if incident == Incident.TOUCHDOWN and player == dropper:  # pushed over the line, he scores as he falls
                events.pop()
            holder, dropper, flight = NOBODY, NOBODY, None
    return events


def _counted(entries: Array) -> Iterator[tuple[str, Array]]:
    """Each count's name, and which entries it counts."""
    incident, outcome = entries["log"]["incident"].copy(), entries["log"]["outcome"].copy()
    yield "turns", (incident == Incident.TURN) & (outcome == Turn.REGULAR)
    yield "turnovers", incident == Incident.TURNOVER
    for cause in Cause:
        yield f"turnovers_{cause.name.lower()}", (incident == Incident.TURNOVER) & (outcome == cause)
    for roll in ROLLS:
        yield f"{roll.name.lower()}_tried", incident == roll
        yield f"{roll.name.lower()}_failed", (incident == roll) & (outcome == 0)
    thrown = (incident == Incident.BLOCK) & (np.roll(incident, 1) != Incident.TEAM_REROLL)
    yield "blocks", thrown
    for dice, name in BLOCKS.items():
        yield f"blocks_{name}", thrown & (entries["block_dice"] == dice)
    for name, plain in _PLAIN.items():
        yield name, incident == plain
    yield "knocked_out", (incident == Incident.INJURY) & (outcome == Injury.KNOCKED_OUT)
    yield "casualties", (incident == Incident.INJURY) & (outcome == Injury.CASUALTY)


def counts(entries: Array, events: Sequence[BallEvent], games: int) -> dict[str, Array]:
    """By name: [games, 2], home's and then away's."""
    cells = 2 * entries["game"] + entries["log"]["side"]
    found = {name: cells[chosen] for name, chosen in _counted(entries)}
    for name in (*_DELIVERIES.values(), BALL_LOST):
        found[name] = np.array([2 * event.game + event.side for event in events if event.name == name], np.int64)
    return {name: np.bincount(own, minlength=2 * games).reshape(games, 2) for name, own in found.items()}
