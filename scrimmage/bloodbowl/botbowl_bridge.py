"""Between a real botbowl game and this package: its state as our record, and our action indices as its actions.

A game is read through its attributes alone, so the stand-ins of `interop.pickles` serve as well.
"""

import contextlib
import functools
import importlib
import io
import warnings
from typing import Any, NamedTuple

from scrimmage.compiled.jit import Array
from scrimmage.errors import InputError

from .actions import Action, simple_count
from .pending import infer_all
from .rules import engine
from .state import (
    AGILITY,
    ARMOUR,
    AWAY,
    BOARDS,
    HOME,
    MOVEMENT,
    NOBODY,
    NOWHERE,
    ROW,
    SKILLS,
    STRENGTH,
    Declared,
    Place,
    Prompt,
    Role,
    Skill,
    Task,
    Turn,
    Weather,
    blank_game,
)

Foreign = Any  # one of botbowl's objects

# By the class of the procedure that asks.
_PROMPTS = {
    "StartGame": Prompt.START_GAME,
    "CoinTossFlip": Prompt.COIN_TOSS,
    "CoinTossKickReceive": Prompt.KICK_OR_RECEIVE,
    "Setup": Prompt.SETUP,
    "PlaceBall": Prompt.PLACE_BALL,
    "HighKick": Prompt.HIGH_KICK,
    "Touchback": Prompt.TOUCHBACK,
    "Turn": Prompt.TURN,
    **{f"{kind}Action": Prompt.ACTION for kind in ("Move", "Block", "Blitz", "Pass", "Foul", "Handoff")},
    "Reroll": Prompt.REROLL,
    "Block": Prompt.BLOCK_DIE,
    "Push": Prompt.PUSH,
    "FollowUp": Prompt.FOLLOW_UP,
    "Interception": Prompt.INTERCEPTION,
    "Ejection": Prompt.BRIBE,
}
_ROLLS = {
    "GFI": Task.GO_FOR_IT,
    "Dodge": Task.DODGE,
    "Pickup": Task.PICK_UP,
    "Catch": Task.CATCH,
    "PassAttempt": Task.THROW,
}
_TARGETS = {"Block": "defender", "Foul": "defender", "PassAttempt": "catcher", "Handoff": "catcher"}
_OPEN = {"blocking": "Block", "pushing": "Push", "passing": "PassAttempt", "ejecting": "Ejection"}
_ROLES = {role.name.title(): role for role in Role}
_SIZES = {(board.width, board.height): size for size, board in BOARDS.items()}


class Order(NamedTuple):
    """One of botbowl's actions, in plain values."""

    kind: str  # the name of its `ActionType`
    square: tuple[int, int] | None = None  # (x, y)
    player_id: str | None = None


@functools.cache
def import_botbowl() -> Foreign:
    """The package, without the notices that its dependencies print."""
    try:
        with contextlib.redirect_stderr(io.StringIO()), warnings.catch_warnings(action="ignore"):
            importlib.import_module("botbowl.ai.env")  # a mere folder named botbowl would pass for the top package
    except ImportError as error:
        raise InputError(
            f"botbowl cannot be imported ({error}). Install it from https://github.com/njustesen/botbowl, "
            "or put a checkout on PYTHONPATH"
        ) from None
    return importlib.import_module("botbowl")


@functools.cache
def _formations(size: int) -> list[Foreign]:
    return list(import_botbowl().EnvConf(size=size).formations)


def size_of(game: Foreign) -> int:
    shape = (game.arena.width, game.arena.height)
    if shape not in _SIZES:
        raise InputError(f"a pitch of {shape[0]} x {shape[1]} is none of botbowl's sizes 1, 3, 5, 7 and 11")
    return _SIZES[shape]


def _is_stock(player: Foreign) -> bool:
    role = _ROLES.get(player.role.name)
    if role is None or player.extra_ma or player.extra_st or player.extra_ag or player.extra_av:
        return False
    profile = (player.role.ma, player.role.st, player.role.ag, player.role.av)
    skills = {skill.name for skill in (*player.role.skills, *player.extra_skills)}
    expected = {skill.name for skill in Skill if SKILLS[role, skill]}
    return profile == (MOVEMENT[role], STRENGTH[role], AGILITY, ARMOUR[role]) and skills == expected


def check_teams(game: Foreign) -> None:
    """Refuse a game that a position cannot describe."""
    size = size_of(game)
    count = len(BOARDS[size].roster)
    for team in game.state.teams:
        if len(team.players) != count or team.apothecaries or not all(map(_is_stock, team.players)):
            raise InputError(
                f"{team.name!r} ({team.race}) cannot be played with or against: both teams must be botbowl's "
                f"'human' team for size {size}, with {count} players, no extra skills or stats, and no apothecary"
            )


def _square(square: Foreign) -> int:
    return NOWHERE if square is None else int((square.y + 1) * ROW + square.x)


def _side(game: Foreign, team: Foreign) -> int:
    return NOBODY if team is None else HOME if team.team_id == game.state.home_team.team_id else AWAY


def _side_to_act(game: Foreign) -> int:
    return next((_side(game, choice.team) for choice in game.state.available_actions), NOBODY)


def number_of(game: Foreign, player: Foreign) -> int:
    """A player's number in our records."""
    if player is None:
        return NOBODY
    mates = player.team.players
    return _side(game, player.team) * len(mates) + next(i for i, mate in enumerate(mates) if mate is player)


def _players(game: Foreign) -> list[tuple[int, ...]]:
    """`PlayerRecord`s."""
    rows: list[tuple[int, ...]] = []
    for side, team in enumerate(game.state.teams):
        box = game.state.dugouts[team.team_id]
        queues = {Place.RESERVES: box.reserves, Place.KO: box.kod, Place.CASUALTY: box.casualties}
        queues[Place.EJECTED] = box.dungeon
        waiting = {p.player_id: (place, i) for place, queue in queues.items() for i, p in enumerate(queue)}
        for p in team.players:
            place, arrived = waiting.get(p.player_id, (Place.NONE, 0)) if p.position is None else (Place.PITCH, 0)
            state, role = p.state, _ROLES[p.role.name]
            rows.append(
                (_square(p.position), arrived, side, role, place, state.moves, state.up, state.stunned, state.used)
            )
    return rows


def _match(game: Foreign) -> dict[str, Any]:
    state, ball = game.state, next(iter(game.state.pitch.balls), None)
    teams = [team.state for team in state.teams]
    fields = {
        "half": state.half,
        "round": state.round,
        "weather": Weather[state.weather.name],
        "first_kicker": _side(game, state.kicking_first_half),
        "kicker": _side(game, state.kicking_this_drive),
        "current": _side(game, state.current_team),
        "active": number_of(game, state.active_player),
        "starting_rerolls": teams[HOME].rerolls_start,
        "teams": [(t.score, t.turn, t.rerolls, t.bribes, t.fame, t.reroll_used) for t in teams],
    }
    if ball is not None:
        fields |= {"ball": _square(ball.position), "carried": ball.is_carried, "in_air": not ball.on_ground}
    return fields


def _turn(game: Foreign, procedures: dict[str, Foreign]) -> dict[str, Any]:
    """The turn, the action and the block or pass under way."""
    state, turn = game.state, procedures.get("Turn")
    fields: dict[str, Any] = {flag: name in procedures for flag, name in _OPEN.items()}
    if turn is not None:
        fields["turns_waiting"] = sum(type(each) is type(turn) and not each.started for each in state.stack.items)
    if turn is not None and turn.started:
        fields["turn"] = Turn.BLITZ if turn.blitz else Turn.QUICK_SNAP if turn.quick_snap else Turn.REGULAR
        available = [True, fields["turn"] == Turn.REGULAR, turn.blitz_available, turn.pass_available]
        fields["spent"] = [not flag for flag in (*available, turn.foul_available, turn.handoff_available)]
    for name in _TARGETS.keys() & procedures.keys():  # at most one
        fields["target"] = number_of(game, getattr(procedures[name], _TARGETS[name]))
    if state.active_player is not None and state.player_action_type is not None:
        player = state.active_player.state
        fields["declared"] = Declared[state.player_action_type.name]
        fields["just_declared"] = not (player.squares_moved or player.has_blocked or "target" in fields)
        fields["has_blocked"] = player.has_blocked or fields["blocking"]
        fields["has_dodge_rerolled"] = any(skill.name == Skill.DODGE.name for skill in player.used_skills)
    if (block := procedures.get("Block")) is not None and block.roll is not None:
        faces = [Action[f"SELECT_{die.value.name}"] for die in block.roll.dice]
        fields["faces"] = [*faces, 0, 0][:3]
        fields["block_dice"] = (
            len(faces) if _side(game, block.favor) == _side(game, block.attacker.team) else -len(faces)
        )
    return fields


def _question(game: Foreign, procedures: dict[str, Foreign]) -> dict[str, Any]:
    """Who is asked what. A bot's re-roll question at a block reads as the one that also offers the faces."""
    asking = game.state.stack.items[-1]
    name = type(asking).__name__
    if name not in _PROMPTS:
        raise InputError(f"botbowl asks about {name}, which does not come up between its human teams")
    prompt, subject, square, rolling = _PROMPTS[name], None, None, 0
    if prompt == Prompt.REROLL and asking.context is procedures.get("Block"):
        prompt, subject = Prompt.BLOCK_REROLL, procedures["Block"].defender
    elif prompt == Prompt.REROLL:
        subject, rolling = asking.player, _ROLLS[type(asking.context).__name__]
    elif prompt in (Prompt.ACTION, Prompt.BRIBE):
        subject = asking.player
    elif prompt == Prompt.BLOCK_DIE:
        subject = asking.defender
    elif prompt == Prompt.PUSH:
        subject, square = asking.player, asking.pusher.position
    elif prompt == Prompt.FOLLOW_UP:
        subject, square = asking.attacker, asking.pos_to
    elif prompt == Prompt.INTERCEPTION:
        subject, square = asking.passer, procedures["PassAttempt"].position
    return {
        "prompt": prompt,
        "side": _side_to_act(game),
        "subject": number_of(game, subject),
        "square": _square(square),
        "rolling": rolling,
    }


def to_record(game: Foreign, decisions: int, raw_mask: bool = False, pathfinding: bool = False) -> Array:
    """An array of one `Game` with its `Position` filled in, unchecked, and nothing derived from that."""
    games, fields = blank_game(size_of(game), raw_mask, pathfinding), _match(game)
    if not game.state.game_over:
        procedures = {type(each).__name__: each for each in game.state.stack.items}  # the topmost of each class
        fields |= _turn(game, procedures) | _question(game, procedures)
    record, players = games[0], _players(game)
    record["decisions"], record["players"][: len(players)] = decisions, players
    for name, value in fields.items():
        record[name] = value
    return games


def to_position(game: Foreign, decisions: int, raw_mask: bool = False, pathfinding: bool = False) -> Array:
    """A game that waits for a decision or is over, as an array of one `Game` like those of `unpack`."""
    engine.refresh(games := to_record(game, decisions, raw_mask, pathfinding))
    infer_all(games)
    return games


def is_offered(game: Foreign, order: Order) -> bool:
    return any(
        choice.action_type.name == order.kind
        and (order.square is None or order.square in [(square.x, square.y) for square in choice.positions if square])
        for choice in game.state.available_actions
    )


def to_order(game: Foreign, index: int) -> Order:
    """What an action index that is no formation means for the side to act."""
    if index < Action.FORMATION_1:
        return Order(Action(index).name)
    row, x = divmod(index - simple_count(size_of(game)), game.arena.width)
    layer, y = divmod(row, game.arena.height)
    kind, x = Action(Action.PLACE_BALL + layer), game.arena.width - 1 - x if _side_to_act(game) == AWAY else x
    if kind >= Action.SELECT_PLAYER:
        return Order(kind.name, player_id=game.state.pitch.board[y][x].player_id)
    return Order(kind.name, (x, y))


def to_action(game: Foreign, order: Order) -> Foreign:
    botbowl = import_botbowl()
    square = None if order.square is None else game.get_square(*order.square)
    player = None if order.player_id is None else game.get_player(order.player_id)
    return botbowl.Action(botbowl.ActionType[order.kind], position=square, player=player)


def to_actions(game: Foreign, index: int) -> list[Foreign]:
    """What an index means to botbowl's own environment. A formation is many placements and the end of the set-up."""
    if Action.FORMATION_1 <= index < simple_count(size := size_of(game)):
        placements = _formations(size)[index - Action.FORMATION_1].actions(game, game.active_team)
        return [*placements, to_action(game, Order("END_SETUP"))]
    return [to_action(game, to_order(game, index))]
