"""A game as the page draws it: what never changes, and a frame after each move."""

from collections.abc import Sequence
from typing import Any

from scrimmage.bloodbowl.campaign import BloodBowlReplay
from scrimmage.bloodbowl.presentation.playback import Decision, decisions
from scrimmage.bloodbowl.recordings import coordinates
from scrimmage.bloodbowl.state import BOARDS, NOBODY, NOWHERE, ROUNDS, Place, Role, Turn, blank_game
from scrimmage.errors import InputError
from scrimmage.protocol.pb.rps_pb2 import Move
from scrimmage.replays import Replay
from scrimmage.rps import BEATEN_BY, MOVES

from . import Json
from .narration import narrate
from .words import ROLES, WEATHER, number, who

_PLACES = {Place.KO: "knocked out", Place.CASUALTY: "injured", Place.EJECTED: "sent off"}


def setting(size: int | None, names: Sequence[str]) -> Json:
    """`size` is None in rock-paper-scissors."""
    if size is None:
        return {"game": "rps", "names": names}
    g = blank_game(size)[0]
    pieces = [
        {"side": side, "label": f"{Role(role).name[0]}{number(g, p)}", "name": who(g, p), "about": ROLES[role]}
        for p, (side, role) in enumerate(g["players"][["side", "role"]][: 2 * g["roster"]].tolist())
    ]
    board = BOARDS[size]
    return {"game": "bloodbowl", "names": names, "width": board.width, "height": board.height, "pieces": pieces}


def _players(g: Any) -> list[list[object]]:
    """For each: x, y, how or where he is, and whether he has acted."""
    rows = g["players"][["square", "place", "up", "stunned", "used"]][: 2 * g["roster"]].tolist()
    return [
        [*coordinates(square), "up" if up else "stunned" if stunned else "down", used]
        if place == Place.PITCH
        else [-1, -1, _PLACES.get(place, "in reserve"), 0]
        for square, place, up, stunned, used in rows
    ]


def position(g: Any) -> Json:
    held = g["carried"] and g["at"][g["ball"]] != NOBODY
    ball = [*coordinates(int(g["ball"])), "in the air" if g["in_air"] else "held" if held else "loose"]
    stage = f"turn {g['round']} of {ROUNDS}" if g["turn"] == Turn.REGULAR else "kick-off"
    return {
        "players": _players(g),
        "ball": None if g["ball"] == NOWHERE else ball,
        "active": int(g["active"]) if g["turn"] != Turn.NONE else NOBODY,
        "side": int(g["side"]),
        "score": g["teams"]["score"].tolist(),
        "rerolls": g["teams"]["rerolls"].tolist(),
        "clock": "Full time" if g["side"] == NOBODY else f"Half {g['half']}, {stage}",
        "weather": WEATHER[g["weather"]],
        "lines": [],
    }


def frame(decision: Decision) -> Json:
    return position(decision.scene()) | {"lines": narrate(decision)}


def rps_frames(actions: Sequence[int]) -> list[Json]:
    if len(actions) % 2 or not set(actions) <= set(MOVES):
        raise InputError("the replay is damaged: its actions are not pairs of rock (0), paper (1) and scissors (2)")
    frames: list[Json] = [{"moves": None, "winner": NOBODY, "score": [0, 0]}]
    for first, second in zip(map(Move.ValueType, actions[::2]), map(Move.ValueType, actions[1::2]), strict=True):
        winner = NOBODY if first == second else int(second == BEATEN_BY[first])
        score = [points + (side == winner) for side, points in enumerate(frames[-1]["score"])]
        frames.append(
            {"moves": [Move.Name(move).lower() for move in (first, second)], "winner": winner, "score": score}
        )
    return frames


def show(replay: Replay) -> Json:
    """A game that the page has no view of comes without frames, and is shown as its GIF."""
    names, shown = [player.name for player in replay.players], {"learned": False, "truncated": replay.truncated}
    if isinstance(replay, BloodBowlReplay):
        made, learned = decisions(replay), any(player.policy for player in replay.players)
        frames = [position(made[0].before[0]), *map(frame, made)]
        return shown | {"setting": setting(replay.size, names), "learned": learned, "frames": frames}
    if replay.game != "rps":
        return shown | {"setting": {"game": replay.game, "names": names}, "score": replay.score}
    frames = rps_frames(replay.actions)
    if (score := frames[-1]["score"]) != replay.score:
        raise InputError(f"the replay is damaged: its actions lead to the score {score}, not {replay.score}")
    return shown | {"setting": setting(None, names), "frames": frames}
