"""A trained policy or a scripted coach as an agent in botbowl's own games. No service is involved."""

import functools
import math
import os
import time
from collections import deque

import numpy as np

from scrimmage import champion, searching
from scrimmage.compiled.jit import Array, kernel
from scrimmage.errors import InputError

from .. import opponents, positions
from ..actions import Action
from ..botbowl_bridge import (
    Foreign,
    Order,
    check_teams,
    import_botbowl,
    is_offered,
    size_of,
    to_action,
    to_order,
    to_record,
)
from ..bots import Bot
from ..rules.formations import set_up
from ..state import AWAY, NOWHERE, ROW, Prompt, blank_game

_ONLY = np.zeros(1, np.int64)
_REROLL_ANSWERS = (Action.USE_REROLL, Action.DONT_USE_REROLL)
CLOCK_SHARE, CLOCK_RESERVE = 0.1, 2.0  # a search may take this share of what is left beyond so many seconds


def _checked(games: Array) -> Array:
    """As an actor gets a position. One that would lead compiled code out of bounds is refused."""
    return positions.unpack(positions.pack(games, _ONLY))


@kernel
def _set_up(games: Array, formation: int) -> None:
    set_up(games[0], games[0].side, formation)


def _placements(game: Foreign, position: Array, formation: int) -> list[Order]:
    """botbowl's own actions for formations will not do, as they offer each side only half of them."""
    side, roster = int(position["side"][0]), int(position["roster"][0])
    players = game.state.teams[side].players
    if position["ball"][0] == NOWHERE and (fielded := [each for each in players if each.position is not None]):
        return [Order("PLACE_PLAYER", None, each.player_id) for each in fielded]  # a set-up that another began
    _set_up(after := position.copy(), formation)
    squares = after["players"]["square"][0, side * roster : (side + 1) * roster].tolist()
    placements = [
        Order("PLACE_PLAYER", (square % ROW, square // ROW - 1), each.player_id)
        for square, each in zip(squares, players, strict=True)
        if square != NOWHERE
    ]
    return [*placements, Order("END_SETUP")]


def seconds_to_search(game: Foreign) -> float:
    """In a competition, by the running clock that has least left. The organiser's time of day is taken to be ours."""
    running = [clock for clock in game.state.clocks if clock.paused_at is None and game.config.competition_mode]
    left = (clock.seconds - max(0.0, time.time() - clock.started_at - clock.paused_seconds) for clock in running)
    return float(CLOCK_SHARE * (min(left, default=math.inf) - CLOCK_RESERVE))


class Competitor:
    """Plays one side of one botbowl game at a time.

    It reads only a game's attributes and keeps none of its objects, so it may be handed a new copy at every call.
    """

    _bot: Bot  # from the first game on

    def __init__(self, player: str | os.PathLike[str], seed: int) -> None:
        if not isinstance(seed, int | np.integer) or not 0 <= seed < 2**63:
            raise InputError(f"seed cannot be {seed!r}: it should be a whole number from 0 to 2**63 - 1")
        loaded = opponents.load(player)  # now, as PyTorch takes seconds to import, which a game's clock may not allow
        is_champion = isinstance(player, str) and searching.split(player).player.lower() == champion.NAME
        self._player = player if is_champion else loaded
        self._seed, self._takes_paths = int(seed), isinstance(loaded, opponents.TrainedCoach) and loaded.pathfinding
        self._games = self._decisions = 0
        self._game_id: object = None
        self._planned: deque[Order] = deque()  # the rest of a decision that botbowl takes in several calls
        self._planned_for = Prompt.NONE

    def prepare(self, size: int) -> None:
        """Start a session, and load its compiled code before a short clock runs."""
        self._bot, games = opponents.start(self._player, size), blank_game(size)
        games["prompt"], games["side"] = Prompt.COIN_TOSS, AWAY
        self._choose(position := _checked(games))
        _set_up(position, 0)

    def new_game(self, game: Foreign) -> None:
        check_teams(game)
        self.prepare(size_of(game))
        self._game_id, self._games, self._decisions = game.game_id, self._games + 1, 0
        self._planned.clear()

    def act(self, game: Foreign) -> Order:
        if game.game_id != self._game_id:
            self.new_game(game)
        if game.state.game_over:
            raise InputError("the game is over")
        pathfinding = self._takes_paths and game.config.pathfinding_enabled  # the others go step by step in any game
        position = _checked(to_record(game, self._decisions, pathfinding=pathfinding))
        if position["prompt"][0] != self._planned_for:  # a clock may have run out and moved the game on
            self._planned.clear()
        if not self._planned:
            self._planned.extend(self._decide(game, position))
            self._decisions += 1
        return self._planned.popleft()

    def end_game(self) -> None:
        self._game_id = None

    def _decide(self, game: Foreign, position: Array) -> list[Order]:
        prompt = self._planned_for = Prompt(position["prompt"][0])
        with searching.within(seconds_to_search(game)):
            index = int(position["legal"][0, 0]) if position["legal_count"][0] == 1 else self._choose(position)
        if prompt == Prompt.SETUP:
            return _placements(game, position, index - Action.FORMATION_1)
        order = to_order(game, index)
        if prompt == Prompt.ACTION and game.config.pathfinding_enabled and not is_offered(game, order):
            return [Order("END_PLAYER_TURN")]  # the pathfinder offers no step to a carrier left in the end zone
        if prompt == Prompt.BLOCK_REROLL and index not in _REROLL_ANSWERS and not is_offered(game, order):
            self._planned_for = Prompt.BLOCK_DIE  # a bot must decline the re-roll before it may pick a face
            return [Order("DONT_USE_REROLL"), order]
        return [order]

    def _choose(self, position: Array) -> int:
        return int(self._bot(position, _ONLY.copy(), self._seed, np.array([self._games], np.uint64))[0])


@functools.cache
def _agent_class(base: type) -> Foreign:
    class ScrimmageAgent(base):  # type: ignore[misc]
        competitor: Competitor

        def new_game(self, game: Foreign, team: Foreign) -> None:
            self.competitor.new_game(game)

        def act(self, game: Foreign) -> Foreign:
            return to_action(game, self.competitor.act(game))

        def end_game(self, game: Foreign) -> None:
            self.competitor.end_game()

        def __reduce__(self) -> tuple[object, ...]:
            return _blank_agent, (self.name,), vars(self)  # pickle cannot find a class that a function defines

    return ScrimmageAgent


def _blank_agent(name: str) -> Foreign:
    return _agent_class(import_botbowl().Agent)(name)


def botbowl_agent(player: str | os.PathLike[str], name: str, seed: int) -> Foreign:
    agent = _blank_agent(name)
    agent.competitor = Competitor(player, seed)
    return agent
