"""A tournament: every pair of players meets in the same seeded games, on one set of services."""

import functools
import itertools
import math
import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from scrimmage.errors import InputError, ScrimmageError
from scrimmage.games.registry import kind_of
from scrimmage.settings.campaign import Campaign
from scrimmage.settings.deployment import Deployment, load_deployment

from ..console import Gauge, note
from ..runs.files import store_output
from ..runs.labels import labels
from ..trials import evaluation
from ..trials.arena import open_arena
from ..trials.params import derive_seed
from ..trials.players import Player
from ..trials.tally import Tally, WinTally
from .standings import Pairings, Standing, cross_table, rank, ranking_table

MIN_PLAYERS, MAX_PLAYERS = 2, 32
PICTURE = Path("tournament.png")


def _enter(texts: Sequence[str]) -> list[Player]:
    if not MIN_PLAYERS <= len(texts) <= MAX_PLAYERS:
        raise InputError(f"a tournament takes {MIN_PLAYERS} to {MAX_PLAYERS} players, not {len(texts)}")
    players = [Player.parse(text) for text in texts]
    for (earlier, one), (later, other) in itertools.combinations(zip(texts, players, strict=True), 2):
        if one.name == other.name or (one.foreign and one.foreign == other.foreign):
            raise InputError(f"{earlier!r} and {later!r} are the same player; name each once")
    return players


def _check_picture(path: Path) -> None:
    """Before the games, which may take long."""
    if path.suffix.lower() != ".png":
        raise InputError(f"--out {path}: the picture is a PNG file, so its name must end in .png")
    if not path.parent.is_dir():
        raise InputError(f"--out {path}: there is no folder {path.parent}")
    if not os.access(path if path is not PICTURE and path.exists() else path.parent, os.W_OK):
        raise InputError(f"cannot write {path}; choose another place with --out")


async def _round_robin(
    deployment: Deployment, rules: Campaign, players: Sequence[Player], names: Sequence[str], games: int, seed: int
) -> Pairings:
    pairs = math.comb(len(players), 2)
    pairings: dict[tuple[int, int], WinTally] = {}

    def show(gauge: Gauge, match: str, tally: Tally) -> None:
        gauge.show((len(pairings) + tally.games / games) / pairs, f"pair {len(pairings) + 1} of {pairs}  {match}")

    needs = evaluation.needs(rules, players, games)
    async with open_arena(deployment, rules, [player.service for player in players], needs) as arena:
        with Gauge() as gauge:
            for one, other in itertools.combinations(range(len(players)), 2):
                match, pair = f"{names[one]} against {names[other]}", (players[one], players[other])
                try:
                    tally = await evaluation.evaluate(
                        arena, rules, pair, games, seed, on_progress=functools.partial(show, gauge, match)
                    )
                except ScrimmageError as error:
                    error.args = (f"{match}: {error}",)
                    raise
                assert isinstance(tally, WinTally)
                pairings[one, other] = tally
                note(f"{match}: {tally.sentence()}")  # should a later pair fail
    return pairings


class Tournament(NamedTuple):
    rules: Campaign
    games: int  # for each pair
    seed: int
    standings: list[Standing]

    @property
    def title(self) -> str:
        games = f"{self.games:,} game{'s' * (self.games > 1)}"
        return f"{len(self.standings)} players {evaluation.setting(self.rules)}, {games} a pair"

    def text(self) -> str:
        ranking, crossed = ranking_table(self.standings), cross_table(self.standings)
        return f"{self.title}\n\n{ranking}\nEach row's score against each column:\n\n{crossed}"

    def summary(self, picture: Path | None) -> dict[str, object]:
        """For JSON."""
        options = {"games_per_pair": self.games, "seed": self.seed, "picture": picture and str(picture.absolute())}
        players = [standing.summary() for standing in self.standings]
        return {**evaluation.rule_values(self.rules), **options, "players": players}

    def draw(self, out: Path | None) -> Path:
        from .standings_picture import draw  # Matplotlib is slow to import

        return store_output(out, PICTURE, draw(self.standings, self.title))


async def play(
    texts: Sequence[str], chosen: evaluation.Choices, games: int, seed: int, picture: Path | None
) -> Tournament:
    """`picture` is where one is to be drawn afterwards."""
    deployment, entered = load_deployment(), _enter(texts)
    rules, players = evaluation.line_up(entered, chosen)
    if kind_of(rules).seats(rules) < 2:
        raise InputError(f"{rules.game} has one seat, so its players cannot meet; compare them with `scrimmage eval`")
    if picture:
        _check_picture(picture)
    names = labels([player.name for player in players])
    with evaluation.suggesting_game(entered, chosen):
        pairings = await _round_robin(deployment, rules, players, names, games, derive_seed("eval", seed))
    return Tournament(rules, games, seed, rank(texts, names, pairings))
