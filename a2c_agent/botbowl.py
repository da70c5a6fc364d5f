"""A trained policy or a scripted coach as an agent in botbowl's own games. No service is involved."""

import functools
import importlib
import os
from collections import deque
from collections.abc import Callable

import numpy as np

from scrimmage import champion
from scrimmage.bloodbowl import opponents
from scrimmage.bloodbowl.actions import Action
from scrimmage.bloodbowl.botbowl_bridge import Foreign, check_teams, import_botbowl, size_of, to_actions, to_position
from scrimmage.bloodbowl.bots import Bot
from scrimmage.bloodbowl.rules import engine
from scrimmage.bloodbowl.state import AWAY, Prompt, blank_game
from scrimmage.compiled.jit import Array
from scrimmage.errors import InputError

_REROLL_ANSWERS = (Action.USE_REROLL, Action.DONT_USE_REROLL)


def _is_offered(game: Foreign, index: int) -> bool:
    (action,) = to_actions(game, index)
    return any(
        choice.action_type == action.action_type and (action.position is None or action.position in choice.positions)
        for choice in game.state.available_actions
    )


def _opening(size: int) -> Array:
    games = blank_game(size)
    games["prompt"], games["side"] = Prompt.COIN_TOSS, AWAY
    engine.refresh(games)
    return games


class _Coach:
    """botbowl's `Agent` methods. It keeps nothing of a game object, so it may be handed a new copy at every call."""

    _bot: Bot  # from the first game on

    def __init__(self, bot_for: Callable[[int], Bot], seed: int) -> None:
        self._bot_for, self._seed = bot_for, seed
        self._games = self._decisions = 0
        self._game_id: object = None
        self._planned: deque[Foreign] = deque()  # the rest of a decision that botbowl takes in several calls
        self._planned_for = Prompt.NONE

    def new_game(self, game: Foreign, team: Foreign) -> None:
        check_teams(game)
        self._bot = self._bot_for(size_of(game))
        self._game_id, self._games, self._decisions = game.game_id, self._games + 1, 0
        self._planned.clear()
        self._choose(_opening(size_of(game)))  # loads the bot's compiled code before a short clock runs

    def act(self, game: Foreign) -> Foreign:
        if game.game_id != self._game_id:
            self.new_game(game, game.active_team)
        position = to_position(game, self._decisions)
        if position["prompt"][0] != self._planned_for:  # a clock may have run out and moved the game on
            self._planned.clear()
        if not self._planned:
            self._planned.extend(self._decide(game, position))
            self._decisions += 1
        return self._planned.popleft()

    def end_game(self, game: Foreign) -> None:
        self._game_id = None

    def _decide(self, game: Foreign, position: Array) -> list[Foreign]:
        prompt = self._planned_for = Prompt(position["prompt"][0])
        index = int(position["legal"][0, 0]) if position["legal_count"][0] == 1 else self._choose(position)
        if prompt == Prompt.ACTION and game.config.pathfinding_enabled and not _is_offered(game, index):
            index = Action.END_PLAYER_TURN  # the pathfinder offers no step to a carrier left in the end zone
        if prompt == Prompt.BLOCK_REROLL and index not in _REROLL_ANSWERS and not _is_offered(game, index):
            self._planned_for = Prompt.BLOCK_DIE  # a bot must decline the re-roll before it may pick a face
            return to_actions(game, Action.DONT_USE_REROLL) + to_actions(game, index)
        return to_actions(game, index)

    def _choose(self, position: Array) -> int:
        return int(self._bot(position, np.zeros(1, np.int64), self._seed, np.array([self._games], np.uint64))[0])


def _bot_by_size(player: str | os.PathLike[str]) -> Callable[[int], Bot]:
    if player == champion.NAME:
        importlib.import_module(".policy", __package__)  # PyTorch takes seconds, which a game's clock may not allow
        return functools.partial(opponents.start, player)
    return functools.partial(opponents.start, opponents.load(player))


def botbowl_agent(player: str | os.PathLike[str], name: str = "Scrimmage", seed: int = 0) -> Foreign:
    """A botbowl `Agent` for one side of one game at a time.

    `player` is a run folder, a checkpoint file, "champion", "heuristic" or "random". `seed` fixes its choices.
    """
    if not isinstance(seed, int | np.integer) or not 0 <= seed < 2**63:
        raise InputError(f"seed cannot be {seed!r}: it should be a whole number from 0 to 2**63 - 1")
    botbowl, bot_for = import_botbowl(), _bot_by_size(player)

    class ScrimmageAgent(_Coach, botbowl.Agent):  # type: ignore[misc, name-defined]
        def __init__(self) -> None:
            botbowl.Agent.__init__(self, name)
            _Coach.__init__(self, bot_for, int(seed))

    return ScrimmageAgent()
