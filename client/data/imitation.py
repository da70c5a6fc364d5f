"""Behaviour cloning, from a dataset to a run folder."""

import asyncio
import csv
import io
import json
import os
import pkgutil
import shlex
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from scrimmage import datasets
from scrimmage.checkpoint import Checkpoint, Counters
from scrimmage.datasets import Dataset
from scrimmage.errors import InputError, ScrimmageError
from scrimmage.games.registry import kind_of, overlay, parse_campaign
from scrimmage.learning.examples import Imitator
from scrimmage.settings.campaign import Campaign
from scrimmage.settings.deployment import load_deployment
from scrimmage.settings.learners import ActorCritic

from ..console import Gauge
from ..runs import campaigns, references
from ..runs.campaigns import CAMPAIGN_FILE
from ..runs.files import replace
from ..runs.folder import EPOCHS_FILE, RunFolder, claim
from ..runs.replays import TrainingSample
from ..services import offers
from ..training import runner
from ..training.evaluator import Cadence, Evaluator
from ..trials.arena import open_arena
from ..trials.players import Player
from ..trials.tally import Tally
from .cloning import Agreement, ExampleSplit, Schedule, agreement

PLAYERS = {"first": 0, "second": 1, "both": None}
EPOCHS = 8

PathName = str | os.PathLike[str]


class Clone(NamedTuple):
    path: Path
    campaign: Campaign
    figures: dict[str, Any]
    held_out: Agreement
    evaluation: Tally | None

    def summary(self) -> dict[str, object]:
        """For JSON."""
        held_out = {f"held_out_{key}": value for key, value in _rounded(self.held_out).items()}
        measured = self.evaluation and self.evaluation.summary()
        return {"run": str(self.path.absolute()), **self.figures, **held_out, "evaluation": measured}

    def text(self) -> str:
        figures, (_, accuracy, r_squared), campaign = self.figures, self.held_out, self.campaign
        fit = f"R squared {r_squared:.3f}" if r_squared is not None else "the actions never vary"
        lines = [
            f"Learned from {figures['decisions']:,} decisions in {figures['games']:,} games. "
            f"On {figures['held_out_decisions']:,} in {figures['held_out_games']:,} held out: "
            f"{fit if accuracy is None else f'accuracy {accuracy:.1%}'}."
        ]
        if figures["explained"] < 0.9995:
            lines.append(f"Its choices can give {figures['explained']:.1%} of the actions; the rest were left out.")
        if self.evaluation:
            heading = f"Against {campaign.opponent}" if kind_of(campaign).seats(campaign) > 1 else "Evaluation"
            lines.append(f"{heading}: {self.evaluation.sentence()}.")
        start = shlex.join([str(self.path / CAMPAIGN_FILE), "--set", f"curriculum.start_from={self.path.absolute()}"])
        return "\n".join([*lines, f"Run: {self.path}. Train on from it with: scrimmage train {start}"])


def _rounded(measured: Agreement) -> dict[str, float | None]:
    return {key: None if value is None else round(value, 6) for key, value in measured._asdict().items()}


def _campaign(dataset: Dataset, player: int | None, name: str | None, changes: Sequence[str], seed: int) -> Campaign:
    """Unless one is named: the dataset's rules, and the network of its player if that was an actor-critic."""
    rules, kind = dataset.rules, kind_of(dataset.rules)
    if name:
        campaign = campaigns.load(name, changes, seed)
    else:
        teacher = next((source.learner for source in dataset.players[player or 0 :]), {})
        keys = ActorCritic.shaping_keys if teacher.get("algorithm") != "dqn" else ()
        learner = {key: teacher[key] for key in keys if key in teacher}
        learner |= {} if isinstance(rules.learner, ActorCritic) else {"algorithm": "ppo"}
        own = rules.model_dump(include=set(kind.rule_keys) & rules.model_fields_set)
        values = overlay(own | {"learner": learner, "seed": seed}, campaigns.with_changes({}, changes))
        source = "--set" if changes else "the dataset"
        campaign = offers.recorded(parse_campaign(values, source, examine=True), source)
    if campaign.game.lower() != rules.game.lower():
        raise InputError(f"the campaign plays {campaign.game}, and the dataset has games of {rules.game}")
    for key in sorted(rules.model_fields_set & set(kind.inherited_keys) - {"game"}):
        if (recorded := getattr(rules, key)) != (asked := getattr(campaign, key)):
            raise InputError(
                f"the campaign has {key} = {json.dumps(asked)}, and the dataset's games {json.dumps(recorded)}; "
                "a clone plays by the rules of its games"
            )
    if not isinstance(campaign.learner, ActorCritic):
        raise InputError("a clone is an actor and a critic, and DQN has neither; use --set learner.algorithm=ppo")
    return references.anchored(campaign)


async def _fit(
    folder: RunFolder, campaign: Campaign, dataset: Dataset, player: int | None, games: int | None, epochs: int
) -> tuple[Checkpoint, dict[str, Any], Agreement]:
    """It gives way to the event loop after each piece of work, so that it can be stopped."""
    began, rows = time.monotonic(), []
    imitator: Imitator = pkgutil.resolve_name(f"scrimmage.{campaign.learner.service}.imitation:NetworkImitator")(
        campaign
    )
    split = ExampleSplit(imitator.encoder, campaign.learner.gamma)
    expected = min(filter(None, [games, dataset.games]), default=None)
    with Gauge() as gauge:
        for _ in split.read(dataset.episodes(player, campaign), games):
            gauge.show(expected and split.games / expected, f"read {split.games:,} games")
            await asyncio.sleep(0)
        examples, held_out = split.take()
        schedule, latest = Schedule(imitator, examples, epochs, campaign.learner.learning_rate, campaign.seed), ""
        schedule.calibrate()
        for epoch in range(1, epochs + 1):
            for _ in schedule.epoch():
                gauge.show(schedule.done, f"epoch {epoch} of {epochs}{latest}")
                await asyncio.sleep(0)
            measured = agreement(imitator, held_out)
            latest = f"  held-out loss {measured.loss:.3f}"
            found = {f"held_out_{key}": value for key, value in _rounded(measured).items() if value is not None}
            rows.append({"epoch": epoch, "loss": round(schedule.loss, 6), **found})
    saved = Checkpoint(campaign, Counters(seconds=round(time.monotonic() - began, 3)), imitator.tensors())
    folder.save(saved)
    (writer := csv.DictWriter(text := io.StringIO(), list(rows[0]), lineterminator="\n")).writeheader()
    writer.writerows(rows)
    replace(folder.path / EPOCHS_FILE, text.getvalue().encode())
    figures = {
        "games": split.games - split.held_out_games,
        "decisions": examples.size,
        "explained": round(split.explained / split.actions, 6),
        "epochs": epochs,
        "held_out_games": split.held_out_games,
        "held_out_decisions": held_out.size,
    }
    return saved, figures, measured


async def _evaluate(folder: RunFolder, saved: Checkpoint, opponents: Sequence[Player]) -> Tally:
    """As at the end of training. Returns the result against the campaign's own opponent."""
    campaign = saved.campaign
    async with open_arena(load_deployment(), campaign, runner.services(campaign, opponents)) as arena:
        with Gauge() as gauge:
            gauge.show(1, f"evaluating over {campaign.evaluation.games:,} games")
            evaluator = Evaluator(campaign, opponents, folder, arena, TrainingSample(folder.path), Cadence())
            return next(iter((await evaluator.close(saved)).values()))


async def imitate(
    paths: PathName | Sequence[PathName],
    out: PathName | None = None,
    *,
    player: str = "first",
    game: str | None = None,
    games: int | None = None,
    epochs: int = EPOCHS,
    campaign: str | None = None,
    changes: Sequence[str] = (),
    seed: int = 0,
) -> Clone:
    """The keywords are the options of `scrimmage imitate`. This imports PyTorch."""
    if player not in PLAYERS:
        raise InputError(f"player cannot be {player!r}: it should be first, second or both")
    for key, value, least in (("epochs", epochs, 1), ("games", games or 2, 2)):
        if not isinstance(value, int) or value < least:
            raise InputError(f"{key} cannot be {value!r}: it should be a whole number from {least} up")
    dataset = datasets.load(*([paths] if isinstance(paths, str | os.PathLike) else paths), game=game)
    if PLAYERS[player] == 1 and kind_of(dataset.rules).seats(dataset.rules) < 2:
        raise InputError(f"{dataset.rules.game} has one seat, so there is no second player")
    chosen, opponents = runner.line_up(_campaign(dataset, PLAYERS[player], campaign, changes, seed))
    with claim(Path(out) if out else None, "clone", chosen, False) as folder:
        saved, figures, held_out = await _fit(folder, chosen, dataset, PLAYERS[player], games, epochs)
        try:
            tally = await _evaluate(folder, saved, opponents) if chosen.evaluation.games else None
        except ScrimmageError as error:
            error.args = (f"{error}. The clone is saved in {folder.path}, and could not be evaluated",)
            raise
    return Clone(folder.path, chosen, figures, held_out, tally)
