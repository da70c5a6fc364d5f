"""What a person may do now in Blood Bowl. Each choice carries its plan: the actions that the page sends back for it."""

from collections.abc import Iterator
from typing import Any

from scrimmage.bloodbowl.actions import Action
from scrimmage.bloodbowl.analysis.moves import Move, moves
from scrimmage.bloodbowl.presentation.playback import ONLY, copied
from scrimmage.bloodbowl.recordings import coordinates
from scrimmage.bloodbowl.rules import engine
from scrimmage.bloodbowl.state import HOME, NOBODY, ROW, Declared, Prompt, Task, Turn
from scrimmage.bloodbowl.views import decoded
from scrimmage.compiled.jit import Array
from scrimmage.errors import InputError

from . import Json
from .narration import may_fumble
from .words import BUTTONS, DECLARATIONS, ONCE_A_TURN, ROLLS, SIDES, formation, label, percent, who

# A question, and help with it. `subject` is the player whom it is about.
_PROMPTS = {
    Prompt.COIN_TOSS: ("Call the coin toss", "The winner chooses who gets the ball first."),
    Prompt.KICK_OR_RECEIVE: ("You won the toss. Who gets the ball first?", ""),
    Prompt.SETUP: ("Line up your team", "A formation places all your players."),
    Prompt.PLACE_BALL: (
        "Kick off: choose a square to aim at",
        "The ball drifts, so aim away from the edges. If it leaves that half, your opponent is simply handed it.",
    ),
    Prompt.HIGH_KICK: ("High kick: who runs under the ball?", "Choose a player to try to catch it."),
    Prompt.TOUCHBACK: ("The kick went out. Who gets the ball?", "Choose one of your players."),
    Prompt.BLOCK_REROLL: ("You blocked {subject}. Take a result?", "Or spend a re-roll on new dice."),
    Prompt.BLOCK_DIE: ("Choose the result of the block on {subject}", ""),
    Prompt.PUSH: ("Choose where {subject} is pushed", "A player who is pushed into the crowd leaves the pitch."),
    Prompt.FOLLOW_UP: ("Does {subject} follow?", "He may step into the square that his opponent left, for free."),
    Prompt.INTERCEPTION: ("A pass is in the air. Who tries to intercept it?", "It takes a 6, and failing is free."),
    Prompt.BRIBE: ("The referee saw {subject} foul", ""),
}
_SPECIAL_TURNS = {
    Turn.QUICK_SNAP: ("Quick snap: each of your players may take one free step", "Choose a player, or end the turn."),
    Turn.BLITZ: ("Blitz! You get a free turn before the ball lands", "Players next to an opponent cannot act."),
}


def _legal(games: Array) -> list[tuple[int, int, int]]:
    """Each action with its kind and square."""
    g = games[0]
    return [(action, *decoded(games, action)) for action in g["legal"][: g["legal_count"]].tolist()]


def _button(kind: int, plan: list[int]) -> Json:
    text, about = BUTTONS[Action(kind)]
    return {"label": text, "about": about, "plan": plan, "final": kind == Action.END_TURN}


def _square(square: int, text: str, plan: list[int], kind: str = "choice", **more: object) -> Json:
    return {"at": coordinates(square), "label": text, "plan": plan, "kind": kind, **more}


def _buttons(games: Array) -> Iterator[Json]:
    g, legal = games[0], _legal(games)
    kinds = {kind for _, kind, _ in legal}
    yield from (_button(kind, [int(kind)]) for kind in BUTTONS if kind in kinds)
    if g["prompt"] == Prompt.ACTION:
        yield _button(Action.END_TURN, [int(Action.END_PLAYER_TURN), int(Action.END_TURN)])
    if g["prompt"] == Prompt.FOLLOW_UP:
        yield from ({"label": label(g, kind, at), "about": "", "plan": [action]} for action, kind, at in legal[::-1])
    if g["prompt"] == Prompt.SETUP:
        kicking = g["side"] == g["kicker"]
        for action, kind, _ in legal if kicking else legal[::-1]:
            name, defends = formation(g, kind)
            about = ("For defending" if defends else "For attacking") + (", as you are now." * int(defends == kicking))
            yield {"label": name, "about": about, "plan": [action]}


def _chances(g: Any, move: Move, square: int) -> str:
    if move.kind == Action.BLOCK:
        rolled = "1 die" if move.dice == 1 else f"{abs(move.dice)} dice, {'your' if move.dice > 0 else 'his'} choice"
        return f"{percent(move.chance)} to knock him down ({rolled})"
    if move.kind == Action.FOUL:
        return f"{percent(move.chance)} to hurt him"
    if move.kind == Action.PASS and not _is_team_mate(g, square):
        return f"{percent(move.chance)} to be accurate"
    return "no roll needed" if move.chance == 1 else f"{percent(move.chance)} to succeed"


def _is_team_mate(g: Any, square: int) -> bool:
    p = g["at"][square]
    return bool(p != NOBODY and g["players"][p]["side"] == g["side"] and g["players"][p]["up"])


def _has_ball(g: Any) -> bool:
    return bool(g["carried"] and g["ball"] == g["players"][g["active"]]["square"])


def _errand(g: Any, square: int) -> str:
    if _has_ball(g) and coordinates(square)[0] == (1 if g["side"] == HOME else g["width"] - 2):
        return "Score a touchdown"
    return "Pick up the ball" if square == g["ball"] and not g["in_air"] else "Move here"


def _reachable(games: Array, first: tuple[int, ...]) -> Json:
    """Where the active player can go and whom he can act on, by plans that begin with `first`."""
    g, shown, throws = games[0], [], []
    for move in moves(games, first):
        square, walks = (move.square[1] + 1) * ROW + move.square[0], move.kind == Action.MOVE
        text = f"{_errand(g, square) if walks else label(g, move.kind, square)}: {_chances(g, move, square)}"
        more = {"chance": round(move.chance, 4), "trail": list(map(list, move.path))}
        choice = _square(square, text, list(move.actions), "move" if walks else "target", **more)
        if move.kind == Action.PASS:
            throws.append(choice | {"kind": "move"})
        if move.kind != Action.PASS or _is_team_mate(g, square):
            shown.append(choice)
    return {"title": who(g, g["active"]), "squares": shown, "throws": throws}


def _why_not(g: Any, is_up: bool, has_begun: bool) -> str:
    """Why the active player cannot act on an opponent, standing or not."""
    needed = Declared.BLITZ if is_up else Declared.FOUL
    name, deed = DECLARATIONS[needed][0], "hit" if is_up else "foul"
    if g["declared"] == needed:
        return "a blitz has only one block" if is_up and g["has_blocked"] else "he is out of reach"
    if g["spent"][needed]:
        return f"that takes a {ONCE_A_TURN[needed]}, and the team has none left this turn"
    if has_begun:
        return f"to {deed} him, {name} had to be chosen before the first step"
    return f"to {deed} him, choose {name} first"


def _refusals(g: Any, offered: list[Json], has_begun: bool) -> list[Json]:
    """Something to say for each opponent who is no target."""
    taken = [choice["at"] for choice in offered]
    return [
        _square(square, f"{who(g, p)}: {_why_not(g, up, has_begun)}", [], "refusal")
        for p, (square, side, up) in enumerate(g["players"][["square", "side", "up"]].tolist())
        if square and side != g["side"] and coordinates(square) not in taken
    ]


def _declared(games: Array, action: int) -> Array:
    games = copied(games)
    engine.play(games, ONLY, ONLY + action)
    return games


def _cost(g: Any) -> str:
    """Of a declaration that the team has once a turn."""
    if not (name := ONCE_A_TURN.get(g["declared"])):
        return ""
    lacks_ball = g["declared"] in (Declared.PASS, Declared.HANDOFF) and not _has_ball(g)
    return "He does not have the ball. " * lacks_ball + f"His first step spends the team's {name} for this turn."


def preview(games: Array, action: int) -> Json:
    """What a player could do after a declaration, which rolls no dice. One who may move may block instead."""
    legal = {(kind, square): one for one, kind, square in _legal(games) if kind >= Action.START_MOVE}
    if action not in legal.values():
        raise InputError(f"action {action} is not a legal declaration now")
    (kind, square), after = decoded(games, action), _declared(games, action)
    g, view = after[0], _reachable(after, (action,))
    if kind == Action.START_MOVE and (block := legal.get((Action.START_BLOCK, square))):
        view["squares"] += _reachable(_declared(games, block), (block,))["squares"]
    for choice in view["squares"] if (name := ONCE_A_TURN.get(g["declared"])) else ():
        choice["label"] += f", and spends the team's {name}" * (choice["kind"] == "move")
    can_stand = any(kind == Action.STAND_UP for _, kind, _ in _legal(after))
    return view | {
        "stand": [action, int(Action.STAND_UP)] if can_stand else None,
        "warning": _cost(g),
        "refusals": _refusals(g, view["squares"], False),
    }


def _declarations(games: Array) -> list[Json]:
    g, players = games[0], dict[int, list[Json]]()
    for action, kind, square in _legal(games):
        if kind >= Action.START_MOVE:
            text, about = DECLARATIONS[Declared(kind - Action.START_MOVE)]
            players.setdefault(square, []).append({"label": text, "about": about, "action": action})
    return [
        _square(square, f"Choose {who(g, g['at'][square])}", [], "player", modes=modes, piece=int(g["at"][square]))
        for square, modes in players.items()
    ]


def _going_on(games: Array) -> Json:
    """With the active player or, finishing with him, with another."""
    g, view = games[0], _reachable(games, ())
    taken = [choice["at"] for choice in view["squares"]]
    aims = any(choice["kind"] == "target" for choice in view["squares"])
    guide = DECLARATIONS[Declared(g["declared"])][1].removesuffix(" Once a turn.") if aims else "He may run on."
    for p, (square, side, used) in enumerate(g["players"][["square", "side", "used"]].tolist()):
        if square and side == g["side"] and not used and p != g["active"] and coordinates(square) not in taken:
            text = f"Finish, and choose {who(g, p)}"
            view["squares"].append(_square(square, text, [int(Action.END_PLAYER_TURN)], "player", piece=p))
    return view | {
        "help": f"{guide if taken else 'He can do no more.'} When he is done, finish or choose another.",
        "refusals": _refusals(g, view["squares"], True),
    }


def _aim(g: Any) -> str:
    holder = g["at"][g["ball"]] if g["carried"] else NOBODY
    if holder == NOBODY:
        return "The ball is loose: run a player onto it."
    if g["players"][holder]["side"] == g["side"]:
        return f"{who(g, holder)} has the ball: get him to the {SIDES[g['side']].lower()} end zone."
    return f"{who(g, holder)} has the ball: knock him down, or stand in his way."


def _question(g: Any) -> tuple[str, str]:
    subject = "" if g["subject"] == NOBODY else who(g, g["subject"])
    if g["prompt"] == Prompt.REROLL:
        falls = g["rolling"] in (Task.GO_FOR_IT, Task.DODGE)
        stake = "he falls and your turn ends" if falls else "the ball goes astray, which may end your turn"
        if may_fumble(g) or g["rolling"] == Task.PICK_UP:
            stake = f"he {'fumbles' if may_fumble(g) else 'drops'} the ball and your turn ends"
        return f"{subject} failed his {ROLLS[g['rolling']]}. Roll again?", f"If you accept it, {stake}."
    if g["prompt"] == Prompt.TURN:
        guide = f"{_aim(g)} Each player may act once, and a failed roll ends the turn."
        return _SPECIAL_TURNS.get(g["turn"], ("Your turn: choose a player", guide))
    if g["prompt"] == Prompt.BLOCK_REROLL and g["block_dice"] < 0:
        faces = ", ".join(BUTTONS[face][0] for face in g["faces"][: -g["block_dice"]])
        return f"You blocked {subject}. Roll again?", f"He is stronger, so your opponent picks among: {faces}."
    title, guide = _PROMPTS[g["prompt"]]
    return title.format(subject=subject), guide


def prompt(games: Array) -> Json:
    g, buttons = games[0], list(_buttons(games))
    if g["prompt"] == Prompt.ACTION:
        return _going_on(games) | {"buttons": buttons}
    if g["prompt"] == Prompt.TURN:
        squares = _declarations(games)
    else:
        squares = [_square(at, label(g, kind, at), [action]) for action, kind, at in _legal(games) if at]
    title, guide = _question(g)
    return {"title": title, "help": guide, "squares": squares, "buttons": buttons}
