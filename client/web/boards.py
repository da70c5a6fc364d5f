"""A person's side of each game: actions are played on a copy of it, and frames and a prompt build up.

An action is a list of numbers, as a replay holds it.
"""

import functools
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterable, Sequence

from scrimmage.bloodbowl.campaign import BloodBowlCampaign
from scrimmage.bloodbowl.positions import pack
from scrimmage.bloodbowl.presentation.playback import ONLY, Decision, Playback
from scrimmage.bloodbowl.state import NOBODY, Prompt
from scrimmage.compiled.jit import Array
from scrimmage.errors import InputError, ScrimmageError
from scrimmage.protocol.pb import bloodbowl_pb2, rps_pb2
from scrimmage.rps import MOVES

from . import Json, choices, frames
from .narration import is_same_turn


class Board(ABC):
    dimensions = 1  # the numbers in one action

    def __init__(self) -> None:
        self.frames: list[Json] = []
        self.actions: list[int] = []

    @abstractmethod
    def setting(self, names: Sequence[str]) -> Json: ...

    @abstractmethod
    def slots(self, observation: bytes) -> list[int]:
        """Those for which an actor is to act. A tick's actions are in order of slot, and then of seat."""

    @abstractmethod
    def read(self, answer: bytes) -> list[int]: ...

    @abstractmethod
    def write(self, actions: list[int]) -> bytes: ...

    @abstractmethod
    def _due(self) -> int:
        """The numbers in the next tick's actions."""

    @abstractmethod
    def _play(self, actions: list[int]) -> None: ...

    def play(self, actions: list[int]) -> None:
        """One tick."""
        if not actions or len(actions) != self._due():
            raise InputError(f"the actions {actions} do not fit move {len(self.frames)}")
        self._play(actions)
        self.actions += actions

    def restore(self, actions: list[int]) -> None:
        while len(self.actions) < len(actions):
            self.play(actions[len(self.actions) :][: self._due()])

    def check(self, observation: bytes) -> None:  # noqa: B027
        """That the trial, where the person is to act, is at this copy's position."""

    @abstractmethod
    def prompt(self) -> Json: ...

    @abstractmethod
    def order(self, plan: list[int]) -> list[int]:
        """The action that begins the person's plan."""

    def planned(self) -> list[int]:
        """The next action of that plan, if it goes on."""
        return []

    def close(self) -> None:  # noqa: B027
        pass


class RpsBoard(Board):
    def __init__(self) -> None:
        super().__init__()
        self.frames = frames.rps_frames([])

    def setting(self, names: Sequence[str]) -> Json:
        return frames.setting(None, names)

    def slots(self, observation: bytes) -> list[int]:
        return [0]

    def read(self, answer: bytes) -> list[int]:
        return [rps_pb2.PlayerAction.FromString(answer).move]

    def write(self, actions: list[int]) -> bytes:
        return rps_pb2.PlayerAction(move=MOVES[actions[0]]).SerializeToString()

    def _due(self) -> int:
        return 2

    def _play(self, actions: list[int]) -> None:
        self.frames = frames.rps_frames(self.actions + actions)

    def prompt(self) -> Json:
        return {
            "title": f"Round {len(self.frames)}: choose your move",
            "help": "Rock beats scissors, scissors beat paper, and paper beats rock.",
            "squares": [],
            "buttons": [{"label": rps_pb2.Move.Name(move).title(), "about": "", "plan": [move]} for move in MOVES],
        }

    def order(self, plan: list[int]) -> list[int]:
        if plan[0] not in MOVES:
            raise InputError(f"the move {plan[0]} is not rock (0), paper (1) or scissors (2)")
        return plan[:1]


@functools.cache
def _warm_up() -> None:
    """Load or compile all that a game of Blood Bowl calls, by playing up to the first step of one."""
    playback = Playback(3, 0, 0, ask_forced=True)
    while playback.game[0]["prompt"] != Prompt.ACTION:
        g = playback.game[0]
        playback.play(int(g["legal"][1 if g["prompt"] == Prompt.TURN else 0]))
    frames.frame(playback.play(choices.prompt(playback.game)["squares"][0]["plan"][0])[0])
    pack(playback.game, ONLY)


class BloodBowlBoard(Board):
    """An actor is sent no dice, so they come from this copy, which has the trial's seed."""

    def __init__(self, rules: BloodBowlCampaign, seed: int, number: int) -> None:
        super().__init__()
        _warm_up()
        self._size, self._copy = rules.size, Playback(rules.size, seed, number, pathfinding=rules.pathfinding)
        self._plan: deque[int] = deque()
        self.frames.append(frames.position(self.game[0]))
        self._follow(self._copy.play_forced())

    @property
    def game(self) -> Array:
        return self._copy.game

    def setting(self, names: Sequence[str]) -> Json:
        return frames.setting(self._size, names)

    def slots(self, observation: bytes) -> list[int]:
        return [0] if bloodbowl_pb2.Observation.FromString(observation).positions else []

    def read(self, answer: bytes) -> list[int]:
        return list(bloodbowl_pb2.Action.FromString(answer).actions)

    def write(self, actions: list[int]) -> bytes:
        return bloodbowl_pb2.Action(actions=actions).SerializeToString()

    def _due(self) -> int:
        return 1

    def _play(self, actions: list[int]) -> None:
        self._follow(self._copy.play(actions[0]))

    def _follow(self, decisions: Iterable[Decision]) -> None:
        for decision in decisions:
            self.frames.append(frames.frame(decision))
            before, after = decision.before[0], decision.after[0]
            if after["side"] in (NOBODY, 1 - before["side"]) or not is_same_turn(before, after):
                self._plan.clear()

    def check(self, observation: bytes) -> None:
        if bloodbowl_pb2.Observation.FromString(observation).positions != pack(self.game, ONLY).tobytes():
            raise ScrimmageError(
                "the environment service plays by other rules; run the same version of Scrimmage there"
            )

    def prompt(self) -> Json:
        return choices.prompt(self.game)

    def planned(self) -> list[int]:
        """A plan is dropped once anything has come between."""
        g = self.game[0]
        if self._plan and self._plan[0] in g["legal"][: g["legal_count"]].tolist():
            return [self._plan.popleft()]
        self._plan.clear()
        return []

    def order(self, plan: list[int]) -> list[int]:
        self._plan = deque(plan)
        if not (first := self.planned()):
            raise InputError(f"action {plan[0]} is not legal now")
        return first
