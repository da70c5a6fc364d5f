"""A person's side of each game: observations come in, frames and a prompt build up, and actions go out."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterable

from scrimmage.bloodbowl.positions import pack
from scrimmage.bloodbowl.presentation.playback import ONLY, Decision, Playback
from scrimmage.bloodbowl.state import NOBODY
from scrimmage.errors import InputError, ScrimmageError
from scrimmage.protocol.pb import bloodbowl_pb2, rps_pb2
from scrimmage.rps import MOVES

from . import Json, choices, frames
from .narration import is_same_turn


class Board(ABC):
    def __init__(self) -> None:
        self.frames: list[Json] = []
        self.actions: list[int] = []  # as a replay holds them

    @abstractmethod
    def observe(self, observation: bytes) -> bytes | None:
        """The answer, unless it takes the person."""

    @abstractmethod
    def prompt(self) -> Json: ...

    @abstractmethod
    def order(self, plan: list[int]) -> bytes:
        """The answer that begins the person's plan."""

    def preview(self, action: int) -> Json:
        raise InputError("only Blood Bowl has previews")


class RpsBoard(Board):
    def __init__(self) -> None:
        super().__init__()
        self.frames = frames.rps_frames([])

    def observe(self, observation: bytes) -> None:
        seen = rps_pb2.Observation.FromString(observation)
        if seen.me.HasField("last_move"):
            self.actions += (seen.me.last_move, seen.them.last_move)
            self.frames = frames.rps_frames(self.actions)

    def prompt(self) -> Json:
        return {
            "title": f"Round {len(self.frames)}: choose your move",
            "help": "Rock beats scissors, scissors beat paper, and paper beats rock.",
            "squares": [],
            "buttons": [{"label": rps_pb2.Move.Name(move).title(), "about": "", "plan": [move]} for move in MOVES],
        }

    def order(self, plan: list[int]) -> bytes:
        if plan[0] not in MOVES:
            raise InputError(f"the move {plan[0]} is not rock (0), paper (1) or scissors (2)")
        return rps_pb2.PlayerAction(move=MOVES[plan[0]]).SerializeToString()


class BloodBowlBoard(Board):
    """An actor is sent no dice, so this plays the trial's actions on a copy of the game with the same seed."""

    def __init__(self, size: int, seed: int, number: int, pathfinding: bool) -> None:
        super().__init__()
        self._copy = Playback(size, seed, number, pathfinding=pathfinding)
        self._plan: deque[int] = deque()
        self.frames.append(frames.position(self._copy.game[0]))
        self._follow(self._copy.play_forced())

    def _follow(self, decisions: Iterable[Decision]) -> None:
        for decision in decisions:
            self.frames.append(frames.frame(decision))
            before, after = decision.before[0], decision.after[0]
            if after["side"] in (NOBODY, 1 - before["side"]) or not is_same_turn(before, after):
                self._plan.clear()

    def _is_legal(self, action: int) -> bool:
        g = self._copy.game[0]
        return action in g["legal"][: g["legal_count"]].tolist()

    def _next(self) -> bytes | None:
        """A plan is dropped once anything has come between."""
        if self._plan and self._is_legal(self._plan[0]):
            return bloodbowl_pb2.Action(actions=[self._plan.popleft()]).SerializeToString()
        self._plan.clear()
        return None

    def observe(self, observation: bytes) -> bytes | None:
        seen = bloodbowl_pb2.Observation.FromString(observation)
        for played in seen.played:
            self.actions.append(played.action)
            self._follow(self._copy.play(played.action))
        if not seen.positions:
            return b""
        if seen.positions != pack(self._copy.game, ONLY).tobytes():
            raise ScrimmageError(
                "the environment service plays by other rules; run the same version of Scrimmage there"
            )
        return self._next()

    def prompt(self) -> Json:
        return choices.prompt(self._copy.game)

    def preview(self, action: int) -> Json:
        return choices.preview(self._copy.game, action)

    def order(self, plan: list[int]) -> bytes:
        self._plan = deque(plan)
        if (answer := self._next()) is None:
            raise InputError(f"action {plan[0]} is not legal now")
        return answer
