"""A `BloodBowlGame` for a player that is asked directly."""

from typing import Any

import numpy as np

from scrimmage.compiled.jit import Array
from scrimmage.errors import InputError
from scrimmage.games.translator import Translator

from . import opponents
from .campaign import BloodBowlCampaign
from .game import BloodBowlGame
from .state import Position


class BloodBowlTranslator(Translator):
    def __init__(self, rules: BloodBowlCampaign) -> None:
        self._only_size = rules.size if rules.encoder == "layers" else None

    def row(self, seen: Any) -> Array:
        if not isinstance(seen, BloodBowlGame):
            raise InputError(f"a Blood Bowl player takes a game from new_game(), not a {type(seen).__name__}")
        if seen.over:
            raise InputError("the game is over")
        if self._only_size not in (None, seen.size):
            raise InputError(f"the policy is a convolutional network for size {self._only_size}, not {seen.size}")
        return np.frombuffer(bytearray(seen.position), np.uint8)[None]

    def ask(self, bot: str, seen: Any, seed: int) -> int:
        self.row(seen)
        return int(opponents.start(bot, seen.size)(seen.record, np.arange(1), seed, np.zeros(1, np.uint64))[0])

    def legal(self, seen: BloodBowlGame) -> list[int]:
        return seen.legal()

    def turn(self, seen: Any) -> int:
        return int(self.row(seen).view(Position.dtype)["decisions"].item())
