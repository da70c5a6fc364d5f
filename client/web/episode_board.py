"""A person's side of a PettingZoo game. The environment draws itself, so its actions are known only by number."""

import contextlib
import io
import itertools
from collections.abc import Iterator, Sequence

import numpy as np
from PIL import Image, ImageChops

from scrimmage.errors import GameError, InputError
from scrimmage.games.adapters.animation import drawing, picture
from scrimmage.games.adapters.bank import Bank, EpisodeError
from scrimmage.games.adapters.campaign import TaskCampaign
from scrimmage.games.adapters.kinds import PETTINGZOO
from scrimmage.games.adapters.match import episode_seeds, seat_returns
from scrimmage.learning.spaces import Spaces
from scrimmage.protocol.pb import episodes_pb2 as pb

from . import Json
from .boards import Board

MAX_SPOTS = 24  # legal actions, each of which is drawn to find its place on the picture

Box = tuple[int, int, int, int]  # left, top, right, bottom


def unfit(spaces: Spaces) -> str | None:
    """Why a person cannot play an environment against a policy."""
    if spaces.agents < 2:
        return "has one agent, so there is nobody to play against"
    return None if spaces.choices else "has continuous actions, which the page has no controls for"


def _changed(before: Image.Image, after: Image.Image) -> Box | None:
    return ImageChops.difference(before, after).getbbox() if before.size == after.size else None


def _overlap(a: Box, b: Box) -> bool:
    return a[0] < b[2] and b[0] < a[2] and a[1] < b[3] and b[1] < a[3]


class EpisodeBoard(Board):
    """The person is the agent whose place is the episode's number."""

    def __init__(self, rules: TaskCampaign, seed: int, number: int) -> None:
        super().__init__()
        self._rules, self._seed, self._own, self._ticks = rules, seed, number, list[list[int]]()
        with drawing(), self._blaming():
            self._bank = self._open()
        self.dimensions, env = self._bank.spaces.dimensions, self._bank.envs[0]
        self._agents = list(env.possible_agents)
        self._starts = [np.ravel(getattr(env.action_space(agent), "start", 0)) for agent in self._agents]
        self._add_frame([])

    @contextlib.contextmanager
    def _blaming(self) -> Iterator[None]:
        try:
            yield
        except EpisodeError as error:
            raise GameError(f"{self._rules.game} failed: {error}") from None

    def _open(self, **keywords: str) -> Bank:
        bank = PETTINGZOO.open(self._rules, 1, False, **keywords)
        bank.reset(np.arange(1), episode_seeds(self._seed, np.array([self._own], np.uint64)))
        return bank

    def _step(self, bank: Bank, actions: list[int]) -> None:
        bank.endings[:] = 0
        bank.step(bank.asked.nonzero()[0], np.reshape(actions, (-1, self.dimensions)))

    def _side(self, agent: int) -> int:
        """As in a replay, the person is named first only as the first agent."""
        return int((agent == self._own) == bool(self._own))

    def _add_frame(self, lines: list[Json]) -> None:
        asked, returns = self._bank.asked.nonzero()[0].tolist(), seat_returns(self._bank.rewards, 2, self._own)
        side = -1 if not asked else self._side(self._own if self._own in asked else asked[0])
        clock = f"After move {len(self._ticks)}" if self._ticks else "Before move 1"
        self.frames.append({"score": returns[:: -1 if self._own else 1], "side": side, "clock": clock, "lines": lines})

    def _label(self, agent: int, action: Sequence[int]) -> str:
        return ", ".join(map(str, self._starts[agent] + action))

    def _legal(self, agent: int) -> list[list[int]]:
        """For each dimension."""
        masks = np.split(self._bank.rows["mask"][agent], np.cumsum(self._bank.spaces.choices)[:-1])
        return [mask.nonzero()[0].tolist() for mask in masks]

    def _require_legal(self, agent: int, action: list[int]) -> None:
        allowed = self._legal(agent)
        if len(action) != len(allowed) or not all(value in own for value, own in zip(action, allowed, strict=True)):
            raise InputError(f"action {action} is not legal at move {len(self.frames)}")

    def setting(self, names: Sequence[str]) -> Json:
        return {"game": self._rules.game, "names": names}

    def slots(self, observation: bytes) -> list[int]:
        return list(np.frombuffer(pb.Observation.FromString(observation).slots, "<u4").tolist())

    def read(self, answer: bytes) -> list[int]:
        return list(np.frombuffer(pb.Action.FromString(answer).actions, "<i4").tolist())

    def write(self, actions: list[int]) -> bytes:
        return pb.Action(actions=np.array(actions, "<i4").tobytes()).SerializeToString()

    def _due(self) -> int:
        return int(self._bank.asked.sum()) * self.dimensions

    def _play(self, actions: list[int]) -> None:
        lines = []
        each = np.reshape(actions, (-1, self.dimensions)).tolist()
        for agent, action in zip(self._bank.asked.nonzero()[0].tolist(), each, strict=True):
            self._require_legal(agent, action)
            who = f"You ({self._agents[agent]}) play" if agent == self._own else f"{self._agents[agent]} plays"
            text = f"{who} action {self._label(agent, action)}."
            lines.append({"text": text, "side": self._side(agent), "kind": "", "dice": []})
        with self._blaming():
            self._step(self._bank, actions)
        self._ticks.append(actions)
        self._add_frame(lines)

    def check(self, observation: bytes) -> None:
        if (
            pb.Observation.FromString(observation).rows
            != self._bank.rows.view(np.uint8).reshape(self._bank.agents, -1)[self._own].tobytes()
        ):
            raise GameError(
                f"{self._rules.game} cannot be shown: its seed does not fix all that happens in it, "
                "or the environment service has another version of it"
            )

    def prompt(self) -> Json:
        starts = np.broadcast_to(self._starts[self._own], self.dimensions).tolist()
        parts = [
            [[value, str(value + start)] for value in allowed]
            for allowed, start in zip(self._legal(self._own), starts, strict=True)
        ]
        asked = {
            "title": f"Your move, as {self._agents[self._own]}",
            "help": "These are the legal actions, as the environment numbers them.",
            "squares": [],
        }
        if self.dimensions > 1:
            return asked | {"buttons": [], "parts": parts}
        return asked | {"buttons": [{"label": label, "about": "", "plan": [value]} for value, label in parts[0]]}

    def order(self, plan: list[int]) -> list[int]:
        self._require_legal(self._own, plan)
        return plan

    def _drawn(self, ticks: list[list[int]]) -> Image.Image:
        """In an environment of its own, since closing any other may shut down what it draws with."""
        with drawing(), self._blaming(), contextlib.closing(self._open(render_mode="rgb_array")) as bank:
            for actions in ticks:
                self._step(bank, actions)
            return picture(bank)

    def png(self, move: int) -> bytes:
        file = io.BytesIO()
        self._drawn(self._ticks[:move]).save(file, "PNG")
        return file.getvalue()

    def options(self) -> list[Json]:
        """The person's choices, if they are few and he acts alone."""
        buttons: list[Json] = self.prompt()["buttons"]
        return buttons if len(buttons) <= MAX_SPOTS and self._due() == 1 else []

    def spots(self, move: int, options: list[Json]) -> list[Json]:
        """Each option with the part of the picture that it changes, unless any two share one."""
        ticks = self._ticks[:move]
        before = self._drawn(ticks)
        boxes = [_changed(before, self._drawn([*ticks, option["plan"]])) for option in options]
        placed = [(option, box) for option, box in zip(options, boxes, strict=True) if box]
        if any(_overlap(a, b) for (_, a), (_, b) in itertools.combinations(placed, 2)):
            return []
        return [option | {"box": (np.array(box) / (before.size * 2)).round(4).tolist()} for option, box in placed]

    def close(self) -> None:
        with drawing():
            self._bank.close()
