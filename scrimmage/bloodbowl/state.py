"""The state of a game: what both coaches see (`Position`) and what only the engine knows (`Game`)."""

from collections.abc import Sequence
from enum import IntEnum, auto
from typing import Annotated, NamedTuple

import numpy as np

from scrimmage.compiled.jit import I8, I16, I32, Array, Flag, Record

HOME, AWAY = 0, 1
NOBODY = -1  # no player, or no side
ROUNDS = 8

# A square is one number, (y + 1) * ROW + x, so that a direction is an offset and every square has eight neighbours.
ROW = 32
SQUARES = 20 * ROW
NOWHERE = 0

MAX_PLAYERS = 24
MAX_ROUTES = 336  # the squares within ten steps, and the players beside them
MAX_LEGAL = 728  # those, a pass to any square of the largest pitch, standing up and stopping
MAX_STEPS = 48  # a chain push of every player, on top of what a turn leaves pending
MAX_DRAWS = 96
MAX_EVENTS = 32
MAX_LOGGED = 128


class Role(IntEnum):
    BLITZER = 0
    THROWER = auto()
    CATCHER = auto()
    LINEMAN = auto()


class Skill(IntEnum):
    BLOCK = 0
    DODGE = auto()
    SURE_HANDS = auto()
    CATCH = auto()
    PASS = auto()


# By role.
MOVEMENT = np.array([7, 6, 8, 6])
STRENGTH = np.array([3, 3, 2, 3])
ARMOUR = np.array([8, 8, 7, 8])
_SKILLS = [{Skill.BLOCK}, {Skill.PASS, Skill.SURE_HANDS}, {Skill.CATCH, Skill.DODGE}, set()]
SKILLS = np.array([[skill in skills for skill in Skill] for skills in _SKILLS])
AGILITY = 3


class Board(NamedTuple):
    """One size of the game. Width and height include a border of crowd."""

    width: int
    height: int
    roster: str  # the initials of the roles
    rerolls: int
    formations: int


BOARDS = {
    1: Board(6, 5, "BT", 3, 4),
    3: Board(14, 7, "BTCL", 1, 2),
    5: Board(18, 11, "BTCLLL", 2, 2),
    7: Board(22, 11, "BBTCCLLL", 3, 2),
    11: Board(28, 17, "BBTCCLLLLLLL", 3, 4),
}


class Place(IntEnum):
    NONE = 0  # before the game starts
    PITCH = auto()
    RESERVES = auto()
    KO = auto()
    CASUALTY = auto()
    EJECTED = auto()


class Weather(IntEnum):
    SWELTERING_HEAT = 0
    VERY_SUNNY = auto()
    NICE = auto()
    POURING_RAIN = auto()
    BLIZZARD = auto()


class Turn(IntEnum):
    NONE = 0
    REGULAR = auto()
    BLITZ = auto()  # the kick-off result, not the action
    QUICK_SNAP = auto()


class Declared(IntEnum):
    """The action that the active player has declared, in the order of the START_ actions."""

    NONE = -1
    MOVE = auto()
    BLOCK = auto()
    BLITZ = auto()
    PASS = auto()
    FOUL = auto()
    HANDOFF = auto()


class Prompt(IntEnum):
    """The question put to the side to act."""

    NONE = 0  # the game is over
    START_GAME = auto()
    COIN_TOSS = auto()
    KICK_OR_RECEIVE = auto()
    SETUP = auto()
    PLACE_BALL = auto()
    HIGH_KICK = auto()
    TOUCHBACK = auto()
    TURN = auto()
    ACTION = auto()
    REROLL = auto()
    BLOCK_REROLL = auto()
    BLOCK_DIE = auto()
    PUSH = auto()
    FOLLOW_UP = auto()
    INTERCEPTION = auto()
    BRIBE = auto()


class Task(IntEnum):
    """A piece of the rules that is still to run."""

    START_HALF = 0
    NEXT_TURN = auto()
    SET_UP = auto()
    KICK_OFF = auto()
    LAND_KICK = auto()
    TOUCHBACK = auto()
    CONTINUE_TURN = auto()
    CONTINUE_ACTION = auto()
    END_ACTION = auto()
    TURNOVER = auto()
    TOUCHDOWN = auto()
    GO_FOR_IT = auto()
    DODGE = auto()
    ARRIVE = auto()
    PICK_UP = auto()
    BLOCK = auto()
    CHOOSE_PUSH = auto()
    PUSH_BACK = auto()
    KNOCK_DOWN = auto()
    EJECT = auto()
    INTERCEPT = auto()
    THROW = auto()
    CATCH = auto()
    BOUNCE = auto()
    THROW_IN = auto()
    CHECK_POSSESSION = auto()
    FOLLOW_PATH = auto()


class Stage(IntEnum):
    """How far a roll that may be repeated has come."""

    FIRST = 0
    REROLLED = auto()
    FAILED = auto()  # the coach let the failure stand


class Event(IntEnum):
    TOUCHDOWN = 0
    SUCCESSFUL_CATCH = auto()
    INTERCEPTION = auto()
    SUCCESSFUL_PICKUP = auto()
    FUMBLE = auto()
    KNOCKED_DOWN = auto()
    KNOCKED_OUT = auto()
    CASUALTY = auto()


class Draw(IntEnum):
    DIE = 0
    BLOCK = auto()
    COIN = auto()
    PICK = auto()


class PlayerRecord(Record):
    square: I16
    arrived: I16  # orders the queues of the dugout
    side: I8
    role: I8
    place: I8
    moves: I8
    up: Flag
    stunned: Flag
    used: Flag


class Team(Record):
    score: I8
    turn: I8
    rerolls: I8
    bribes: I8
    fame: I8
    reroll_used: Flag


class Position(Record):
    """All that the coaches can see. Actors receive these bytes."""

    decisions: I32  # made so far, by both sides
    ball: I16
    square: I16  # that the prompt is about: where a player is pushed from, a follow-up leads or a pass is aimed
    size: I8
    width: I8
    height: I8
    roster: I8  # players a team: home's are numbered from 0, then away's
    formations: I8
    starting_rerolls: I8
    raw_mask: Flag  # botbowl's two cheats are legal
    half: I8
    round: I8
    weather: I8
    first_kicker: I8
    kicker: I8
    carried: Flag
    in_air: Flag
    prompt: I8
    side: I8  # to act
    subject: I8  # the player whom the prompt is about
    rolling: I8  # the Task that a REROLL prompt offers to repeat
    current: I8  # the side that is taking its turn or setting up
    turn: I8
    turns_waiting: I8  # of this round
    spent: Annotated[Array, (np.uint8, (len(Declared) - 1,))]  # by Declared: not available again in this turn
    active: I8
    declared: I8
    just_declared: Flag
    has_blocked: Flag
    has_dodge_rerolled: Flag
    target: I8  # of the block, pass, hand-off or foul under way
    blocking: Flag
    pushing: Flag
    passing: Flag
    ejecting: Flag
    block_dice: I8  # how many; negative when the defender chooses
    faces: Annotated[Array, (np.int8, (3,))]  # the SELECT_ actions that they show
    teams: Annotated[Sequence[Team], (Team.dtype, (2,))]
    pathfinding: Flag  # an action may name any square in reach
    players: Annotated[Sequence[PlayerRecord], (PlayerRecord.dtype, (MAX_PLAYERS,))]


class Pending(Record):
    square: I16
    task: I8
    player: I8
    detail: I8
    stage: I8


class Step(NamedTuple):
    """A `Pending` record taken off the stack."""

    task: int
    player: int
    square: int
    detail: int
    stage: int


class Drawn(Record):
    value: I16
    sides: I16
    kind: I8


class Happened(Record):
    event: I8
    player: I8


class Logged(Record):
    square: I16
    drawn: I16  # the decision's count of draws by then
    incident: I8
    side: I8
    player: I8
    other: I8
    target: I8
    outcome: I8


class Route(Record):
    """The path that an action takes to its square."""

    steps: I32
    chance: Annotated[float, np.float32]


class Game(Position):
    """A position with its look-up tables, the rules still to run, the dice, and the log of the last decision."""

    generator: Annotated[np.uint64, np.uint64]
    at: Annotated[Array, (np.int8, (SQUARES,))]  # the player on each square
    zones: Annotated[Array, (np.int8, (2, SQUARES))]  # each side's tackle zones on each square
    arrivals: I16
    depth: I16
    turn_depth: I16  # where the stack stood when the turn began
    stack: Annotated[Sequence[Pending], (Pending.dtype, (MAX_STEPS,))]
    scripted: I16  # so many of `draws` hold the values that the next decision is to draw
    draw_count: I16
    draws: Annotated[Sequence[Drawn], (Drawn.dtype, (MAX_DRAWS,))]
    event_count: I16
    events: Annotated[Sequence[Happened], (Happened.dtype, (MAX_EVENTS,))]
    logging: Flag
    log_count: I16
    legal_count: I16
    legal: Annotated[Array, (np.uint16, (MAX_LEGAL,))]
    # The rest is touched only with pathfinding or logging.
    route_dice: Annotated[Array, (np.int8, (MAX_PLAYERS,))]  # of a block on each player at the end of its route
    routes: Annotated[Sequence[Route], (Route.dtype, (SQUARES,))]  # known for the squares of legal actions
    log: Annotated[Sequence[Logged], (Logged.dtype, (MAX_LOGGED,))]


def blank_game(size: int, raw_mask: bool = False, pathfinding: bool = False) -> Array:
    """A game that is yet to be started, as an array of one."""
    if size not in BOARDS:
        raise ValueError(f"size must be one of {', '.join(map(str, BOARDS))}, not {size!r}")
    board, game = BOARDS[size], np.zeros(1, Game.dtype)
    roles = ["BTCL".index(initial) for initial in board.roster]
    for name in ("first_kicker", "kicker", "side", "subject", "current", "active", "target", "at"):
        game[name] = NOBODY
    game["size"], game["width"], game["height"], game["roster"] = size, board.width, board.height, len(roles)
    game["formations"], game["raw_mask"], game["pathfinding"] = board.formations, raw_mask, pathfinding
    game["starting_rerolls"] = game["teams"]["rerolls"] = board.rerolls
    game["half"], game["weather"], game["declared"] = 1, Weather.NICE, Declared.NONE
    players = game["players"][0, : 2 * len(roles)]
    players["role"], players["side"], players["up"] = roles * 2, np.repeat([HOME, AWAY], len(roles)), True
    return game
