"""The second engine: real botbowl games behind the records of the first."""

import functools
import importlib.util

import numpy as np

from scrimmage.bloodbowl.botbowl_bridge import Foreign, import_botbowl, number_of, to_actions, to_position
from scrimmage.bloodbowl.state import MAX_EVENTS, Event, blank_game
from scrimmage.compiled.jit import Array
from scrimmage.errors import InputError


def _shift_turns(teams: list[Foreign], change: int) -> None:
    """A Riot. botbowl's own crashes when it lowers a turn counter of 0."""
    for team in teams:
        team.state.turn = max(0, team.state.turn + change)


def _events(game: Foreign, reports: list[Foreign]) -> list[tuple[Event, int]]:
    events = []
    for report in reports:
        if report.outcome_type.name in Event.__members__:
            event = (Event[report.outcome_type.name], number_of(game, report.player))
            if event[0] != Event.CASUALTY or event not in events:  # botbowl reports each casualty twice
                events.append(event)
    return events[:MAX_EVENTS]


class BotbowlEngine:
    """Fulfils `table.Engine`. Both sides are played by action index, as in `BotBowlEnv`."""

    def __init__(self, size: int, slots: int, raw_mask: bool, pathfinding: bool = False) -> None:
        self.games = np.repeat(blank_game(size, raw_mask, pathfinding), slots)
        self.matches: list[Foreign] = [None] * slots  # botbowl's games
        botbowl = import_botbowl()
        if pathfinding and not importlib.util.find_spec("botbowl.core.pathfinding.cython_pathfinding"):
            raise InputError(
                "pathfinding needs botbowl's compiled pathfinder, as its pure Python one takes other paths; "
                "run `python setup.py build` in its checkout, with Cython installed"
            )
        self._raw_mask, self._config = raw_mask, botbowl.EnvConf(size=size, pathfinding=pathfinding).config
        self._arena = botbowl.load_arena(self._config.arena)
        self._rules = botbowl.load_rule_set(self._config.ruleset, all_rules=False)
        self._teams = [botbowl.load_team_by_filename("human", self._rules, board_size=size) for _ in range(2)]

    def start(self, slots: Array, seed: int, numbers: Array) -> None:
        botbowl = import_botbowl()
        for slot, number in zip(slots.tolist(), numbers.tolist(), strict=True):
            coaches = [botbowl.Agent(name, human=True) for name in ("home", "away")]
            dice = np.random.SeedSequence(seed, spawn_key=(number,)).generate_state(4)
            game = botbowl.Game(str(number), *self._teams, *coaches, self._config, self._arena, self._rules, seed=dice)
            game.add_or_skip_turn = functools.partial(_shift_turns, game.state.teams)
            game.init()
            self.matches[slot] = game
            self._store(slot, 0, [])

    def play(self, slots: Array, actions: Array) -> int:
        moves = list(zip(slots.tolist(), actions.tolist(), strict=True))
        legal, counts, decisions = self.games["legal"], self.games["legal_count"], self.games["decisions"]
        for place, (slot, index) in enumerate(moves):
            if index not in legal[slot, : counts[slot]].tolist():
                return place
        for slot, index in moves:
            game = self.matches[slot]
            reported = len(game.state.reports)
            for action in to_actions(game, index):
                game.step(action)
            self._store(slot, int(decisions[slot]) + 1, _events(game, game.state.reports[reported:]))
        return -1

    def _store(self, slot: int, decisions: int, events: list[tuple[Event, int]]) -> None:
        position = to_position(self.matches[slot], decisions, self._raw_mask, self._config.pathfinding_enabled)
        if events:
            position["event_count"], position["events"][0, : len(events)] = len(events), events
        rows = f"V{position.itemsize}"  # NumPy copies plain bytes far faster than records
        self.games.view(rows)[slot : slot + 1] = position.view(rows)
