"""What a decision led to, as sentences and dice: one line for each entry of the rules' log that is worth telling."""

from typing import Any

from scrimmage.bloodbowl import log
from scrimmage.bloodbowl.actions import Action
from scrimmage.bloodbowl.log import Cause, Entry, Incident, Injury
from scrimmage.bloodbowl.presentation.playback import Decision
from scrimmage.bloodbowl.state import AWAY, HOME, NOBODY, Declared, Prompt, Skill, Turn

from . import Json
from .words import BUTTONS, KICK_OFF_EVENTS, SIDES, WEATHER, formation, who

_DECLARES = {
    Declared.MOVE: "moves",
    Declared.BLOCK: "gets ready to block",
    Declared.BLITZ: "starts a blitz",
    Declared.PASS: "takes the team's pass for this turn",
    Declared.FOUL: "takes the team's foul for this turn",
    Declared.HANDOFF: "takes the team's hand-off for this turn",
}
_CAUSES = {
    Cause.KNOCKED_DOWN: "the blocker fell",
    Cause.FAILED_GO_FOR_IT: "a failed sprint",
    Cause.FAILED_DODGE: "a failed dodge",
    Cause.FAILED_PICK_UP: "a failed pick-up",
    Cause.FUMBLE: "a fumble",
    Cause.INTERCEPTION: "an interception",
    Cause.INCOMPLETE: "no team-mate holds the ball",
    Cause.SENT_OFF: "a player was sent off",
}
_SAVES = {
    Action.SELECT_BOTH_DOWN: " (a Blitzer stays up)",
    Action.SELECT_DEFENDER_STUMBLES: " (a Catcher stays up)",
}
# A sentence, or one for each outcome. An empty one is left out.
_SENTENCES: dict[Incident, str | dict[Any, str]] = {
    Incident.GO_FOR_IT: {True: "{player} sprints {needs}.", False: "{player} fails to sprint {needs}."},
    Incident.DODGE: {True: "{player} dodges away {needs}.", False: "{player} fails to dodge away {needs}."},
    Incident.PICK_UP: {
        True: "{player} picks up the ball {needs}.",
        False: "{player} fails to pick up the ball {needs}.",
    },
    Incident.THROW: {True: "The throw is accurate {needs}.", False: "The throw is not accurate {needs}."},
    Incident.CATCH: {True: "{player} catches the ball {needs}.", False: "{player} fails to catch the ball {needs}."},
    Incident.INTERCEPTION: {
        True: "{player} intercepts the pass {needs}!",
        False: "{player} fails to intercept {needs}.",
    },
    Incident.ARMOUR: {
        True: "{player}'s armour breaks (on {target}+).",
        False: "{player}'s armour holds (it breaks on {target}+).",
    },
    Incident.RECOVERY: {True: "{player} wakes up {needs}.", False: "{player} stays knocked out {needs}."},
    Incident.BRIBE: {True: "The referee takes the bribe {needs}.", False: "The referee is not swayed {needs}."},
    Incident.INVASION: {True: "The fans stun {player} (on {target}+).", False: ""},
    Incident.BLOCK: "{player} blocks {other}.",
    Incident.INJURY: {
        Injury.STUNNED: "{player} is stunned, and misses a turn.",
        Injury.KNOCKED_OUT: "{player} is knocked out, and carried off.",
        Injury.CASUALTY: "{player} is injured, and out of the game.",
        Injury.RESERVES: "{player} comes back from the crowd, to the reserves.",
    },
    Incident.CASUALTY: "",
    Incident.BOUNCE: "The ball bounces.",
    Incident.SCATTER: "The ball goes astray.",
    Incident.THROW_IN: "The crowd throws the ball back in.",
    Incident.WEATHER: {weather: f"The weather is {words}." for weather, words in WEATHER.items()},
    Incident.FANS: "{outcome},000 fans have come for {team}.",
    Incident.COIN_TOSS: "{team} wins the toss.",
    Incident.KICK: "{team} kicks off.",
    Incident.KICK_OFF: KICK_OFF_EVENTS,
    Incident.RIOT: "",
    Incident.CONTEST: "{team} rolls a total of {outcome}.",
    Incident.GUST: "A gust moves the ball.",
    Incident.ROCK: "The rock hits {player}.",
    Incident.HEAT: "",
    Incident.STRAY_TOUCHBACK: "Touchback: nobody stands to take the ball, so it is put on the ground.",
    Incident.CALL: {Action.HEADS: "{team} calls heads.", Action.TAILS: "{team} calls tails."},
    Incident.TOSS_CHOICE: {Action.KICK: "{team} will kick.", Action.RECEIVE: "{team} will receive."},
    Incident.SET_UP: "{team} lines up: {formation}.",
    Incident.HIGH_KICK: "{player} runs under the ball.",
    Incident.TOUCHBACK: "Touchback: {player} is given the ball.",
    Incident.EXTRA_REROLL: "{team} gains a re-roll.",
    Incident.TURN: {Turn.REGULAR: "{team}'s turn {round}", Turn.BLITZ: "", Turn.QUICK_SNAP: ""},
    Incident.DECLARATION: {declared: f"{{player}} {words}." for declared, words in _DECLARES.items()},
    Incident.STAND_UP: "{player} stands up.",
    Incident.STEP: "",
    Incident.PASS: "{player} throws the ball.",
    Incident.HAND_OFF: "{player} hands the ball to {other}.",
    Incident.FOUL: "{player} fouls {other}.",
    Incident.TEAM_REROLL: "{team} spends a re-roll.",
    Incident.SKILL_REROLL: {
        skill: f"{{player}}'s {skill.name.replace('_', ' ').title()} skill gives him a second try." for skill in Skill
    },
    Incident.BLOCK_RESULT: {
        face: f"The block's result: {label}{_SAVES.get(face, '')}." for face, (label, _) in BUTTONS.items()
    },
    Incident.PUSH: "{player} is pushed back.",
    Incident.FOLLOW_UP: "{player} follows up.",
    Incident.KNOCK_DOWN: "{player} goes down.",
    Incident.FUMBLE: "{player} fumbles the ball.",
    Incident.BALL_OUT: "The ball goes into the crowd.",
    Incident.BALL_LOOSE: "The ball is loose.",
    Incident.SENT_OFF: "The referee saw it, as a double was rolled: {player} is sent off.",
    Incident.TOUCHDOWN: "Touchdown! {player} scores.",
    Incident.TURNOVER: {cause: f"Turnover ({why}): that ends {{team}}'s turn." for cause, why in _CAUSES.items()},
    Incident.END_TURN: "{team} ends its turn.",
    Incident.HALF_TIME: "Half time: {score}.",
    Incident.FULL_TIME: "Full time: {score}.",
}
_IN_THE_CROWD = {
    Incident.PUSH: "{player} is pushed into the crowd.",
    Incident.KNOCK_DOWN: "The crowd sets on {player}, and armour is no help.",
}
_HARMLESS_FOUL = "The foul does no harm: {player}'s armour holds (it breaks on {target}+)."
_SLIP = "The throw slips in {player}'s hand {needs}."
_KINDS = {
    Incident.TOUCHDOWN: "score",
    Incident.TURNOVER: "turnover",
    **dict.fromkeys((Incident.TEAM_REROLL, Incident.SKILL_REROLL), "reroll"),
    **dict.fromkeys((Incident.DECLARATION, Incident.END_TURN), "order"),
    **dict.fromkeys((Incident.TURN, Incident.HALF_TIME, Incident.FULL_TIME), "heading"),
}
_TESTS = (Incident.GO_FOR_IT, Incident.DODGE, Incident.PICK_UP, Incident.THROW, Incident.CATCH)
_NOT_DICE = (Incident.COIN_TOSS, Incident.ROCK, Incident.STRAY_TOUCHBACK)  # a coin, or a pick among many


def _turn(g: Any) -> tuple[int, ...]:
    return tuple(int(g[name]) for name in ("half", "round", "current", "turn"))


def is_same_turn(before: Any, after: Any) -> bool:
    return _turn(before) == _turn(after)


def _dice(entry: Entry) -> list[Json]:
    if entry.incident == Incident.BLOCK:
        return [{"face": BUTTONS[face][0]} for face in entry.outcome]
    rolled = () if entry.incident in _NOT_DICE else zip(entry.sides, entry.dice, strict=True)
    return [{"sides": sides, "value": value} for sides, value in rolled]


def _is_in_the_crowd(g: Any, entry: Entry) -> bool:
    return entry.square is not None and not (
        0 < entry.square[0] < g["width"] - 1 and 0 < entry.square[1] < g["height"] - 1
    )


def _sentence(g: Any, entry: Entry, previous: Incident | None, following: Incident | None) -> str:
    """`g` is the game after the decision."""
    incident, sentence = entry.incident, _SENTENCES[entry.incident]
    if incident in _IN_THE_CROWD and _is_in_the_crowd(g, entry):
        return _IN_THE_CROWD[incident]
    if incident == Incident.ARMOUR and previous == Incident.FOUL and not entry.outcome:
        return _HARMLESS_FOUL
    if incident == Incident.THROW and following == Incident.FUMBLE:
        return _SLIP
    if incident == Incident.FUMBLE and (following == Incident.SKILL_REROLL or (following is None and may_fumble(g))):
        return ""
    return sentence if isinstance(sentence, str) else sentence[entry.outcome]


def may_fumble(g: Any) -> bool:
    """Is a re-roll on offer for a throw that is otherwise a fumble?"""
    return bool(g["prompt"] == Prompt.REROLL and g["log"][g["log_count"] - 1]["incident"] == Incident.FUMBLE)


def _line(g: Any, entry: Entry, sentence: str) -> Json:
    text = sentence.format(
        team=entry.side is not None and SIDES[entry.side],
        player=entry.player is not None and who(g, entry.player),
        other=entry.other is not None and who(g, entry.other),
        formation=entry.incident == Incident.SET_UP and formation(g, entry.outcome)[0],
        needs=f"(needs {entry.target}+)",
        target=entry.target,
        outcome=entry.outcome,
        round=g["round"],
        score=", ".join(f"{SIDES[side]} {g['teams'][side]['score']}" for side in (HOME, AWAY)),
    )
    kind = "failure" if entry.incident in _TESTS and not entry.outcome else _KINDS.get(entry.incident, "")
    return {"text": text, "side": NOBODY if entry.side is None else entry.side, "kind": kind, "dice": _dice(entry)}


def narrate(decision: Decision) -> list[Json]:
    """The rules log a fumble as it is rolled. It is told only once it stands, which may be a decision later."""
    before, g = decision.before[0], decision.after[0]
    entries = log.read(g)
    if may_fumble(before) and decision.action == Action.DONT_USE_REROLL:
        entries.insert(0, log.read(before)[-1])
    around = [None, *(entry.incident for entry in entries), None]
    sentences = (_sentence(g, entry, around[i], around[i + 2]) for i, entry in enumerate(entries))
    return [_line(g, entry, sentence) for entry, sentence in zip(entries, sentences, strict=True) if sentence]
