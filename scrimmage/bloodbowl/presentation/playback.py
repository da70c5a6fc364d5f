"""One game on the native engine, decision by decision: a replay played again, or a live game followed."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from scrimmage.bloodbowl.campaign import BloodBowlReplay
from scrimmage.bloodbowl.log import Incident
from scrimmage.bloodbowl.state import NOBODY
from scrimmage.bloodbowl.table import NativeEngine
from scrimmage.compiled.jit import Array
from scrimmage.errors import InputError

ONLY = np.zeros(1, np.int64)  # the slot


def copied(games: Array) -> Array:
    return games.view(np.uint8).copy().view(games.dtype)  # NumPy copies plain bytes far faster than records


class Decision(NamedTuple):
    """The games are arrays of one."""

    before: Array
    action: int
    after: Array

    def scene(self) -> Any:
        """The game to draw. A touchdown clears the pitch at once, so this puts its players back."""
        before, after = self.before[0], self.after[0]
        if (after["teams"]["score"] == before["teams"]["score"]).all():
            return after
        scene = copied(self.after)[0]
        for name in ("players", "half", "round", "turn"):
            scene[name] = before[name]
        for entry in after["log"][: after["log_count"]]:
            if entry["incident"] in (Incident.STEP, Incident.PUSH, Incident.FOLLOW_UP, Incident.TOUCHDOWN):
                scene["players"][entry["player"]]["square"] = entry["square"]
            if entry["incident"] == Incident.TOUCHDOWN:
                scene["ball"], scene["carried"], scene["at"][entry["square"]] = entry["square"], True, entry["player"]
        return scene


class Playback:
    """Unless `ask_forced` is set, decisions with one legal action are in no list of actions, and are made here."""

    def __init__(
        self,
        size: int,
        seed: int,
        number: int,
        raw_mask: bool = False,
        ask_forced: bool = False,
        pathfinding: bool = False,
    ) -> None:
        self._engine, self._ask_forced = NativeEngine(size, 1, raw_mask, pathfinding), ask_forced
        self._engine.start(ONLY, seed, np.array([number], np.uint64))
        self._engine.games["logging"] = True
        self.game = copied(self._engine.games)

    def _decide(self, action: int) -> Decision:
        if self._engine.play(ONLY, np.array([action], np.int64)) >= 0:
            raise InputError(f"action {action} is not legal at move {self.game[0]['decisions'] + 1}")
        before, self.game = self.game, copied(self._engine.games)
        return Decision(before, action, self.game)

    def play_forced(self) -> Iterator[Decision]:
        while not self._ask_forced and self.game[0]["legal_count"] == 1:
            yield self._decide(int(self.game[0]["legal"][0]))

    def play(self, action: int) -> list[Decision]:
        """The action, and the forced ones that follow it."""
        return [self._decide(action), *self.play_forced()]


def decisions(replay: BloodBowlReplay) -> list[Decision]:
    """Every move of a replay, once it is known to reach its recorded end."""
    if replay.game != "bloodbowl" or replay.size is None:
        raise InputError("the replay is not of Blood Bowl")
    playback = Playback(replay.size, replay.seed, replay.number, replay.raw_mask, replay.ask_forced, replay.pathfinding)
    try:
        made = [*playback.play_forced(), *(made for action in replay.actions for made in playback.play(action))]
    except InputError as error:
        raise InputError(f"the replay is damaged: {error}") from None
    end = playback.game[0]
    if not made or (end["side"] != NOBODY and not replay.truncated):
        raise InputError("the replay is damaged: its actions stop before the game ends")
    if (score := end["teams"]["score"].tolist()) != replay.score:
        raise InputError(f"the replay is damaged: its actions lead to the score {score}, not {replay.score}")
    return made
