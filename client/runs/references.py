"""The runs and checkpoints that a campaign names, and finding them again when a run has moved with them."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from scrimmage import searching
from scrimmage.games.registry import parse_campaign
from scrimmage.settings.campaign import Campaign

from ..console import note
from ..trials.players import named_path

LOCATION = ".location"  # within a run: where the run was when its campaign was stored
_KEYS, _TABLES = ("opponent", "start_from"), ("curriculum", "evaluation")


def _with_paths(campaign: Campaign, change: Callable[[Path], Path]) -> Campaign:
    def moved(player: str) -> str:
        plain, simulations = searching.split(player)
        return searching.joined(str(change(path)), simulations) if (path := named_path(plain)) else player

    def changed(table: dict[str, Any]) -> dict[str, Any]:
        players: dict[str, Any] = {key: moved(table[key]) for key in _KEYS if key in table}
        players |= {"opponents": list(map(moved, table["opponents"]))} if "opponents" in table else {}
        return {key: changed(value) if key in _TABLES else value for key, value in table.items()} | players

    return parse_campaign(changed(campaign.model_dump()), "the campaign")


def anchored(campaign: Campaign) -> Campaign:
    """With paths that do not depend on the current folder."""
    return _with_paths(campaign, lambda path: path.resolve() if os.path.exists(path) else path)  # noqa: PTH110


def _places(path: Path, run: Path) -> Iterator[Path]:
    """Where a path would be, had it moved with the run."""
    if (run / LOCATION).is_file():
        yield Path(os.path.normpath(run / os.path.relpath(path, os.fsdecode((run / LOCATION).read_bytes()))))
    else:  # format 1 kept no location, so look around the run for the longest end of the path
        yield from (folder.joinpath(*path.parts[cut:]) for cut in range(1, len(path.parts)) for folder in run.parents)


def followed(campaign: Campaign, run: Path) -> Campaign:
    """With each path that is gone replaced by its new place, if it has moved with the run."""
    run = run.resolve()

    def follow(path: Path) -> Path:
        if path.is_absolute() and not os.path.exists(path):  # noqa: PTH110 (pathlib raises for too long a name)
            for place in _places(path, run):
                if place != run and os.path.exists(place):  # noqa: PTH110
                    note(f"{path} is gone; taking {place}, which moved with the run")
                    return place
        return path

    return _with_paths(campaign, follow)
