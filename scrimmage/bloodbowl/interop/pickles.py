"""The pickles of botbowl's competition protocol, read and written without botbowl.

`pickle.loads` would call what a message names. Here nothing is imported or called: each of botbowl's objects becomes a
`StandIn` with the same attributes. So the organiser's build of botbowl, its pathfinder and its NumPy do not matter.
"""

import pickle
import pickletools
import re
from typing import Any, NamedTuple

from scrimmage.errors import InputError

MAX_CLASSES = 512  # a game names about 70
PROTOCOL_MODULE = "botbowl.ai.competition.python_socket"

_ALLOWED = re.compile(
    r"botbowl\.core\.(model|table|procedure|util|forward_model|pathfinding\.[pc]ython_pathfinding):[A-Z]\w*"
    r"|botbowl\.core\.game:Game"
    r"|botbowl\.core\.pathfinding\.cython_pathfinding:recreate_path"
    rf"|{re.escape(PROTOCOL_MODULE)}:(Request|AgentCommand)"
    r"|numpy:(dtype|ndarray)"
    r"|numpy\._?core\.(multiarray:(_reconstruct|scalar)|numeric:_frombuffer)"
    r"|numpy\.random\.(_pickle|_mt19937|bit_generator|mtrand):\w+"
    r"|builtins:getattr"  # how early releases of Python 3.11 write an enum's member
)


def _numbered(text: str) -> dict[int, str]:
    return {int(value): name for name, value in (member.split("=") for member in text.split())}


# A pickle gives an enum's member by its value. These are the members of botbowl 1.1.0 that the bridge reads or writes.
MEMBERS: dict[str, dict[Any, str]] = {
    "ActionType": _numbered(
        "START_GAME=1 HEADS=3 TAILS=4 KICK=5 RECEIVE=6 PLACE_PLAYER=7 END_SETUP=8 PLACE_BALL=9 START_MOVE=10 "
        "START_BLOCK=11 START_BLITZ=12 START_PASS=13 START_FOUL=14 START_HANDOFF=15 END_PLAYER_TURN=16 MOVE=17 "
        "BLOCK=18 PASS=20 FOUL=21 HANDOFF=22 USE_REROLL=24 END_TURN=25 USE_SKILL=28 DONT_USE_SKILL=29 "
        "SELECT_PLAYER=37 SELECT_NONE=38 DONT_USE_REROLL=42 STAND_UP=43 PUSH=44 SELECT_ATTACKER_DOWN=46 "
        "SELECT_BOTH_DOWN=47 SELECT_PUSH=48 SELECT_DEFENDER_STUMBLES=49 SELECT_DEFENDER_DOWN=50 FOLLOW_UP=55 LEAP=56 "
        "STAB=57 USE_BRIBE=58 DONT_USE_BRIBE=59"
    ),
    "BBDieResult": _numbered("ATTACKER_DOWN=1 BOTH_DOWN=2 PUSH=3 DEFENDER_STUMBLES=4 DEFENDER_DOWN=5"),
    "PlayerActionType": _numbered("MOVE=1 BLOCK=2 BLITZ=3 PASS=4 HANDOFF=5 FOUL=6"),
    "Skill": _numbered("DODGE=9 BLOCK=18 CATCH=25 SURE_HANDS=26 PASS=33"),
    "WeatherType": _numbered("SWELTERING_HEAT=1 VERY_SUNNY=2 NICE=3 POURING_RAIN=4 BLIZZARD=5"),
    "AgentCommand": {"act": "ACT", "end": "END_GAME", "new_game": "NEW_GAME", "state_name": "STATE_NAME"},
}

_CONSTANTS = {"NONE": None, "NEWTRUE": True, "NEWFALSE": False}
_TUPLE_SIZES = {"EMPTY_TUPLE": 0, "TUPLE1": 1, "TUPLE2": 2, "TUPLE3": 3}
_LITERALS = {
    *("BININT", "BININT1", "BININT2", "LONG1", "BINFLOAT"),
    *("SHORT_BINUNICODE", "BINUNICODE", "SHORT_BINBYTES", "BINBYTES", "BYTEARRAY8"),
}


class StandIn:
    """An object's attributes, under its class's name. That of an enum's member has a `name`."""

    arguments: list[Any]  # of the call that was to make it


def _call(kind: type[StandIn], arguments: list[Any]) -> object:
    name = kind.__name__
    if name == "scalar" and arguments[0].arguments[0][0] in "biu":  # another bot's NumPy integer, as in a square
        return int.from_bytes(arguments[1][:8], "little", signed=arguments[0].arguments[0][0] == "i")
    made: Any = StandIn.__new__(kind)
    made.arguments = arguments
    if name == "getattr":
        made.name = arguments[1]
    elif name in MEMBERS:
        made.name = MEMBERS[name].get(arguments[0], "OTHER")
    return made


def _stand_in_for(module: str, name: str) -> type[StandIn]:
    if not _ALLOWED.fullmatch(named := ":".join([module, name])):
        raise InputError(f"the message names {named[:200]!r}, which is none of botbowl's or NumPy's data classes")
    return type(name, (StandIn,), {})


def _assemble(message: bytes) -> Any:
    """Tuples and sets become lists, and dicts keep only string keys: hashing a crafted tuple can take for ever."""
    stack: list[Any] = []
    below: list[list[Any]] = []  # the stacks under each open mark
    memo: list[Any] = []
    classes = 0
    value: Any
    for opcode, value, _ in pickletools.genops(message):
        match opcode.name:
            case "BINGET" | "LONG_BINGET":
                stack.append(memo[value])
            case "MEMOIZE":
                memo.append(stack[-1])
            case name if name in _LITERALS:
                stack.append(value)
            case name if name in _CONSTANTS:
                stack.append(_CONSTANTS[name])
            case "MARK":
                below.append(stack)
                stack = []
            case "EMPTY_LIST" | "EMPTY_SET":
                stack.append([])
            case "EMPTY_DICT":
                stack.append({})
            case name if name in _TUPLE_SIZES:
                stack.append([stack.pop() for _ in range(_TUPLE_SIZES[name])][::-1])
            case "TUPLE" | "FROZENSET":
                items, stack = stack, below.pop()
                stack.append(items)
            case "APPEND":
                stack[-2].append(stack.pop())
            case "APPENDS" | "ADDITEMS":
                items, stack = stack, below.pop()
                stack[-1].extend(items)
            case "SETITEM" | "SETITEMS" as name:
                items, stack = (stack, below.pop()) if name == "SETITEMS" else ([stack.pop(-2), stack.pop()], stack)
                stack[-1].update(pair for pair in zip(items[::2], items[1::2], strict=True) if type(pair[0]) is str)
            case "STACK_GLOBAL":
                if (classes := classes + 1) > MAX_CLASSES:
                    raise InputError(f"the message names more than {MAX_CLASSES} classes")
                stack.append(_stand_in_for(stack.pop(-2), stack.pop()))
            case "NEWOBJ" | "REDUCE":
                stack.append(_call(stack.pop(-2), stack.pop()))
            case "BUILD":
                if isinstance(state := stack.pop(), dict) and isinstance(stack[-1], StandIn):
                    stack[-1].__dict__ = state
            case "POP":
                stack.pop()
            case "POP_MARK":
                stack = below.pop()
            case "PROTO" | "FRAME" | "STOP":
                pass
            case name:
                raise InputError(f"the message is no pickle of protocol 4 or 5: it has the opcode {name}")
    return stack.pop()


def read(message: bytes) -> Any:
    """Its time and memory are linear in the message's length."""
    try:
        return _assemble(message)
    except InputError:
        raise
    except (ValueError, LookupError, AttributeError, TypeError) as error:
        raise InputError(f"the message is a damaged pickle ({type(error).__name__}: {str(error)[:200]})") from None


class Instance(NamedTuple):
    """What becomes one of botbowl's objects on the organiser's side. `state` is a member's value, or attributes."""

    module: str
    name: str
    state: int | dict[str, object]


def _opcodes(value: object) -> bytes:
    if not isinstance(value, Instance):
        return pickle.dumps(value, protocol=2)[2:-1]  # less its opening and its STOP
    kind = pickle.GLOBAL + f"{value.module}\n{value.name}\n".encode()
    if isinstance(value.state, int):
        return kind + _opcodes((value.state,)) + pickle.REDUCE
    attributes = b"".join(_opcodes(key) + _opcodes(each) + pickle.SETITEM for key, each in value.state.items())
    return kind + pickle.EMPTY_TUPLE + pickle.NEWOBJ + pickle.EMPTY_DICT + attributes + pickle.BUILD


def write(value: Instance) -> bytes:
    """`pickle.dumps` would need the classes themselves."""
    return pickle.PROTO + b"\x02" + _opcodes(value) + pickle.STOP
