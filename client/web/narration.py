"""What a decision led to, as sentences and dice."""

from collections.abc import Iterator
from typing import Any

from scrimmage.bloodbowl.actions import Action
from scrimmage.bloodbowl.presentation.playback import Decision, decoded
from scrimmage.bloodbowl.rules.blocking import FACES
from scrimmage.bloodbowl.state import (
    AWAY,
    HOME,
    NOBODY,
    NOWHERE,
    Declared,
    Draw,
    Event,
    Place,
    Prompt,
    Task,
    Turn,
    Weather,
)

from . import Json
from .odds import step_targets
from .words import BUTTONS, KICK_OFF_EVENTS, ROLLS, SIDES, WEATHER, formation, who

_DECLARES = {
    Declared.MOVE: "moves",
    Declared.BLOCK: "gets ready to block",
    Declared.BLITZ: "starts a blitz",
    Declared.PASS: "moves, and may pass",
    Declared.FOUL: "moves, and may foul",
    Declared.HANDOFF: "moves, and may hand off",
}
_EVENTS = {
    Event.TOUCHDOWN: "Touchdown! {} scores.",
    Event.SUCCESSFUL_CATCH: "{} catches the ball.",
    Event.INTERCEPTION: "{} intercepts the pass!",
    Event.SUCCESSFUL_PICKUP: "{} picks up the ball.",
    Event.FUMBLE: "{} fumbles the ball.",
    Event.KNOCKED_DOWN: "{} goes down, and rolls to see if he is hurt.",
    Event.KNOCKED_OUT: "{} is knocked out, and carried off.",
    Event.CASUALTY: "{} is injured, and out of the game.",
}
# `team` decided, `player` is active, `subject` is whom the prompt was about, and `other` is on the action's square.
_DEEDS = {
    Action.HEADS: "{team} calls heads.",
    Action.TAILS: "{team} calls tails.",
    Action.KICK: "{team} wins the toss, and will kick.",
    Action.RECEIVE: "{team} wins the toss, and will receive.",
    Action.USE_REROLL: "{team} spends a re-roll.",
    Action.END_TURN: "{team} ends its turn.",
    Action.STAND_UP: "{player} stands up.",
    Action.USE_BRIBE: "{team} bribes the referee.",
    Action.PLACE_BALL: "{team} kicks off.",
    Action.PUSH: "{subject} is pushed back.",
    Action.BLOCK: "{player} blocks {other}.",
    Action.PASS: "{player} throws the ball.",
    Action.FOUL: "{player} fouls {other}.",
    Action.HANDOFF: "{player} hands the ball to {other}.",
}
_ROLLING = (Action.START_GAME, Action.USE_REROLL, Action.USE_BRIBE, Action.SELECT_PLAYER)  # and those from MOVE on
_FOOTWORK = (Task.GO_FOR_IT, Task.DODGE)
_CHOSEN = {
    Prompt.HIGH_KICK: "{other} runs under the ball.",
    Prompt.TOUCHBACK: "Touchback: {other} is given the ball.",
    Prompt.INTERCEPTION: "{other} tries to intercept (needs 6).",
}


def _line(text: str, side: int = NOBODY, kind: str = "") -> Json:
    return {"text": text, "side": int(side), "kind": kind, "dice": []}


def _dice(g: Any) -> list[Json]:
    """Those that the last decision rolled, in order."""
    return [
        {"face": BUTTONS[Action(FACES[value - 1])][0]} if kind == Draw.BLOCK else {"sides": sides, "value": value}
        for value, sides, kind in g["draws"][: g["draw_count"]].tolist()
        if kind in (Draw.DIE, Draw.BLOCK)
    ]


def _deed(decision: Decision, kind: int, square: int) -> str:
    """Empty for a step that needs no roll, and for the like."""
    g = decision.before[0]
    players = {"player": g["active"], "subject": g["subject"], "other": g["at"][square]}
    names = {"team": SIDES[g["side"]]} | {key: who(g, p) for key, p in players.items() if p != NOBODY}
    if kind == Action.MOVE:
        rolls = zip(("sprint", "dodge away", "pick up the ball"), step_targets(decision.before, square), strict=True)
        tries = " and ".join(f"{deed} (needs {target}+)" for deed, target in rolls if target)
        return tries and f"{names['player']} tries to {tries}."
    if kind >= Action.START_MOVE:
        return f"{names['other']} {_DECLARES[Declared(kind - Action.START_MOVE)]}."
    if kind == Action.SELECT_PLAYER:
        return _CHOSEN[Prompt(g["prompt"])].format(**names)
    if kind == Action.FOLLOW_UP:
        return f"{names['player']} follows up." if square == g["square"] else ""
    if kind == Action.START_GAME:
        return f"The game begins. The weather is {WEATHER[Weather(decision.after[0]['weather'])]}."
    if g["prompt"] == Prompt.SETUP:
        return f"{names['team']} lines up: {formation(g, kind)[0]}."
    if Action.SELECT_ATTACKER_DOWN <= kind <= Action.SELECT_DEFENDER_DOWN:
        return f"The block's result: {BUTTONS[Action(kind)][0]}."
    return _DEEDS.get(Action(kind), "").format(**names)


def _consequences(before: Any, after: Any, events: list[tuple[int, int]]) -> Iterator[Json]:
    was, now = before["players"], after["players"]
    for event, p in events:
        yield _line(_EVENTS[Event(event)].format(who(after, p)), now[p]["side"], "score" * (event == Event.TOUCHDOWN))
    for p in ((now["stunned"] > was["stunned"]) & (now["place"] == Place.PITCH)).nonzero()[0]:
        yield _line(f"{who(after, p)} is stunned, and misses a turn.", now[p]["side"])
    for p in (now["place"] != was["place"]).nonzero()[0]:
        if now[p]["place"] == Place.EJECTED:
            yield _line(f"{who(after, p)} is sent off.", now[p]["side"])
        elif was[p]["place"] == Place.KO:
            yield _line(f"{who(after, p)} wakes up.", now[p]["side"])
    if after["prompt"] == Prompt.REROLL:
        yield _line(f"The {ROLLS[after['rolling']]} fails.", after["side"])
    moved = (before["ball"], before["carried"], before["in_air"]) != (after["ball"], False, False)
    in_play = after["ball"] != NOWHERE and not after["in_air"] and after["prompt"] != Prompt.TOUCHBACK
    if moved and in_play and after["at"][after["ball"]] == NOBODY:
        yield _line("The ball is loose.")


def _turn(g: Any) -> tuple[int, ...]:
    return tuple(int(g[name]) for name in ("half", "round", "current", "turn"))


def is_same_turn(before: Any, after: Any) -> bool:
    return _turn(before) == _turn(after)


def _clock(before: Any, after: Any, chose_to_end: bool) -> Iterator[Json]:
    changed = not is_same_turn(before, after) or after["side"] == NOBODY
    if changed and before["turn"] != Turn.NONE and not chose_to_end:
        yield _line(f"Turnover: that ends {SIDES[before['current']]}'s turn.", before["current"])
    score = f"{SIDES[HOME]} {after['teams'][HOME]['score']}, {SIDES[AWAY]} {after['teams'][AWAY]['score']}"
    if after["side"] == NOBODY:
        yield _line(f"Full time: {score}.", kind="heading")
    elif after["half"] != before["half"]:
        yield _line(f"Half time: {score}.", kind="heading")
    elif changed and after["turn"] == Turn.REGULAR:
        yield _line(f"{SIDES[after['current']]}'s turn {after['round']}", after["current"], "heading")


def _misses_ball(decision: Decision, kind: int, square: int, events: list[tuple[int, int]]) -> bool:
    before, after = decision.before[0], decision.after[0]
    again = before["prompt"] == Prompt.REROLL and before["rolling"] == Task.PICK_UP
    tried = again or (kind == Action.MOVE and step_targets(decision.before, square)[2] > 0)
    otherwise = {(event, before["active"]) for event in (Event.SUCCESSFUL_PICKUP, Event.KNOCKED_DOWN)}
    is_retried = after["prompt"] == Prompt.REROLL and after["rolling"] != Task.CATCH
    return bool(tried and not is_retried and otherwise.isdisjoint(events))


def narrate(decision: Decision) -> list[Json]:
    before, after = decision.before[0], decision.after[0]
    kind, square = decoded(decision.before, decision.action)
    events = after["events"][: after["event_count"]].tolist()
    lines = [_line(deed, before["side"])] if (deed := _deed(decision, kind, square)) else []
    dice = _dice(after)
    if kind == Action.PLACE_BALL:  # the first two dice take the ball off course, and the next two choose an event
        lines[0]["dice"], dice = dice[:2], dice[2:]
        lines.append(_line(KICK_OFF_EVENTS[int(after["draws"]["value"][2:4].sum())]))
        if after["weather"] != before["weather"]:
            lines.append(_line(f"The weather is now {WEATHER[Weather(after['weather'])]}."))
    scored = any(event == Event.TOUCHDOWN for event, _ in events)
    if _misses_ball(decision, kind, square, events):
        lines.append(_line(f"{who(before, before['active'])} fails to pick up the ball.", before["side"]))
    stepping = kind == Action.USE_REROLL and before["prompt"] == Prompt.REROLL and before["rolling"] in _FOOTWORK
    if stepping and (Event.KNOCKED_DOWN, before["active"]) not in events:
        lines.append(_line(f"This time the {ROLLS[before['rolling']]} works.", before["side"]))
    told, rolls = len(lines), kind in _ROLLING or kind >= Action.MOVE
    lines += _consequences(before, after, events)
    if dice and lines:  # they go with the deed if it takes a roll, and otherwise with what came of it
        lines[0 if rolls else 1 if kind == Action.PLACE_BALL else min(told, len(lines) - 1)]["dice"] = dice
    return [*lines, *_clock(before, after, scored or kind == Action.END_TURN)]
