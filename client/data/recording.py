"""Keeping every game of an evaluation as a dataset."""

import importlib.metadata
from collections.abc import Sequence
from pathlib import Path

from scrimmage import datasets
from scrimmage.datasets import DESCRIPTION, DatasetPlayer, Description
from scrimmage.errors import ScrimmageError
from scrimmage.games.registry import kind_of
from scrimmage.protocol.pb.campaign_pb2 import Result
from scrimmage.settings.campaign import Campaign

from ..console import note
from ..runs.files import replace, writing
from ..runs.replays import contestant
from ..trials.evaluation import rule_values
from ..trials.players import Player


def _source(player: Player, name: str) -> DatasetPlayer:
    learner = player.saved.campaign.learner.model_dump() if player.saved else {}
    return DatasetPlayer(name=name, digest=player.digest or None, learner=learner)


class DatasetWriter:
    """It begins with the first game, and whatever ends the evaluation, the games so far are a dataset."""

    def __init__(self, folder: Path, rules: Campaign, players: Sequence[Player], seed: int, dice: int) -> None:
        self.folder, self.games, self._dice, self._transcribed = folder, 0, dice, kind_of(rules).transcribes
        contestants = [contestant(player, folder) for player in players]
        self._archive = datasets.archive(rules, folder, contestants)
        self._description = Description(
            version=importlib.metadata.version("scrimmage"),
            rules=rule_values(rules) | rules.model_dump(include={"spaces"}),
            players=[_source(player, named.name) for player, named in zip(players, contestants, strict=True)],
            seed=seed,
        )

    def _describe(self, games: int | None) -> None:
        text = self._description.model_copy(update={"games": games}).model_dump_json(indent=2)
        replace(self.folder / DESCRIPTION, text.encode() + b"\n")

    def add(self, result: Result) -> None:
        if self._transcribed and not result.transcript:
            raise ScrimmageError("the environment service sends no transcripts; upgrade it to record")
        if not self._transcribed and not result.HasField("recording"):
            note(f"Game {result.game} has too many actions for a replay, and is left out of the dataset.")
            return
        with writing(self.folder):
            if not self.games:
                self._archive.create(self._dice, " against ".join(one.name for one in self._description.players))
                self._describe(None)
            self.games += 1
            self._archive.add(result)

    def close(self) -> None:
        if self.games:
            with writing(self.folder):
                self._archive.close()
            self._describe(self.games)
