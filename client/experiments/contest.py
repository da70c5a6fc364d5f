"""One player's evaluation, from assembling its services to its result."""

import contextlib
import importlib.metadata
import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from scrimmage.errors import InputError
from scrimmage.games.registry import kind_of, parse_campaign
from scrimmage.protocol.pb.campaign_pb2 import Result
from scrimmage.settings.campaign import Campaign
from scrimmage.settings.deployment import load_deployment

from ..console import Gauge
from ..data.folders import new_folder
from ..data.recording import DatasetWriter
from ..data.statistics import Breakdown, StatisticsReport
from ..runs.labels import labels
from ..runs.replays import keep_evaluation
from ..trials import evaluation
from ..trials.arena import open_arena
from ..trials.params import derive_seed
from ..trials.players import Player
from ..trials.tally import Tally

STATS = Path("stats")

Folder = str | os.PathLike[str]


def _temperature(player: Player) -> float | None:
    return player.saved.campaign.learner.temperature if player.saved else None


def _heading(names: Sequence[str], players: Sequence[Player], rules: Campaign) -> str:
    """Who played what. A temperature of 0 is that of a learner that has none to set."""
    tempered = (f" (temperature {t:g})" if (t := _temperature(player)) else "" for player in players)
    return f"{' against '.join(map(str.__add__, names, tempered))} {evaluation.setting(rules)}"


class Contest(NamedTuple):
    player: str
    against: str | None
    rules: Campaign
    seed: int
    tally: Tally
    players: Sequence[Player] = ()
    stats: StatisticsReport | None = None
    dataset: Path | None = None

    def summary(self) -> dict[str, object]:
        """For JSON."""
        figures = {key: value for key, value in self.tally.summary().items() if key != "reward"}
        setting = evaluation.rule_values(self.rules) | {"seed": self.seed}
        for player, suffix in zip(self.players, ("", "_against"), strict=False):
            setting[f"temperature{suffix}"] = _temperature(player)
            setting[f"digest{suffix}"] = player.digest or None
        setting["version"] = importlib.metadata.version("scrimmage")
        figures |= {"stats": self.stats.summary()} if self.stats else {}
        figures |= {"dataset": str(self.dataset.absolute())} if self.dataset else {}
        return {"player": self.player, "against": self.against, **setting, **figures}

    def text(self) -> str:
        heading = _heading([self.player, self.against or ""], self.players, self.rules)
        stats = f"\n\n{self.stats.text()}" if self.stats else ""
        return f"{heading}: {self.tally.sentence()}.{stats}" + (f"\nDataset: {self.dataset}" if self.dataset else "")


def _with_timeout(rules: Campaign, seconds: float) -> Campaign:
    """No wait is longer: for a tick, for a sign of life, or for a service to come back."""
    shorter = {key: min(seconds, getattr(rules, key)) for key in ("timeout_seconds", "patience_seconds")}
    if not 1 <= seconds <= 86_400:
        raise InputError(f"timeout cannot be {seconds!r}: it should be from 1 to 86,400 seconds")
    return parse_campaign(rules.model_dump() | shorter | {"stall_seconds": seconds}, "the options")


def _line_up(
    named: Sequence[Player], chosen: evaluation.Choices, against: str | None, temperature: float | None
) -> tuple[Campaign, list[Player]]:
    rules, (player, opponent) = evaluation.line_up(named, chosen)
    player = player if temperature is None else evaluation.tempered(player, temperature)
    if kind_of(rules).seats(rules) > 1:
        return rules, [player, opponent]
    if against:
        raise InputError(f"{rules.game} has one seat, so there is nobody to play --against")
    return rules, [player]


async def evaluate(
    player: str,
    against: str | None,
    chosen: evaluation.Choices,
    games: int,
    seed: int,
    at_once: int | None = None,
    *,
    temperature: float | None = None,
    timeout: float | None = None,
    stats: bool = False,
    out: Folder | None = None,
    keep_lost: bool = False,
    record: Folder | None = None,
) -> Contest:
    """The keywords are the options of `scrimmage eval`. `out` and `keep_lost` imply `stats`."""
    deployment, named = load_deployment(), [Player.parse(player), Player.parse(against or "random")]
    rules, players = _line_up(named, chosen, against, temperature)
    rules, kind = rules if timeout is None else _with_timeout(rules, timeout), kind_of(rules)
    if (record or keep_lost) and (reason := kind.unreplayable(rules)):
        raise InputError(f"no games can be kept: {reason}")
    if keep_lost and not kind.scoring(rules).winners:
        raise InputError(f"{rules.game} has one seat, so no game of it is lost; --record keeps them all")
    dice, recorded = derive_seed("eval", seed), list[Result]()

    with contextlib.ExitStack() as stack:
        writer = breakdown = report = None
        if record:
            folder = stack.enter_context(new_folder(record, "--record"))
            writer = stack.enter_context(contextlib.closing(DatasetWriter(folder, rules, players, seed, dice)))
        if stats or out or keep_lost:
            folder = stack.enter_context(new_folder(out or STATS, "--out" if out else None))
            if writer and folder.samefile(writer.folder):
                raise InputError("--record and --out need a folder each")
            breakdown = stack.enter_context(contextlib.closing(Breakdown(folder, rules, players, games, keep_lost)))

        def keep(result: Result) -> None:
            if writer:
                writer.add(result)
            if breakdown:
                breakdown.add(result)

        def show(tally: Tally) -> None:
            gauge.show(tally.games / games, f"{tally.games:,} of {games:,} games  {tally.brief()}")

        transcribed = bool(writer) and kind.transcribes
        replayed = bool((writer and not transcribed) or (breakdown and breakdown.needs_replays))
        with evaluation.suggesting_game(named, chosen):
            needs = evaluation.needs(rules, players, min(games, at_once or games))
            async with open_arena(deployment, rules, [player.service for player in players], needs) as arena:
                with Gauge() as gauge:
                    tally = await evaluation.evaluate(
                        *(arena, rules, players, games, dice, at_once, show, recorded),
                        on_result=keep,
                        replayed=replayed,
                        transcribed=transcribed,
                    )
        keep_evaluation(recorded, rules, players)
        if breakdown:
            title = f"{_heading(labels([one.name for one in players]), players, rules)}, {games:,} games"
            with Gauge() as gauge:
                report = await breakdown.finish(
                    title, lambda done: gauge.show(done / games, f"counted {done:,} of {games:,} games")
                )
    against = (against or "random") if len(players) > 1 else None
    return Contest(player, against, rules, seed, tally, players, report, writer.folder if writer else None)
