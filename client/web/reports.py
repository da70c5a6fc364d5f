"""What a run's files say: each figure with what it was measured against, and whatever is wrong with them."""

import json
import math
from pathlib import Path
from typing import NamedTuple

import safetensors

from scrimmage import searching
from scrimmage.checkpoint import Checkpoint, DamagedError
from scrimmage.errors import InputError
from scrimmage.games.adapters.campaign import TaskCampaign
from scrimmage.games.registry import kind_of, parse_campaign
from scrimmage.settings.campaign import Campaign

from ..experiments.groups import Run
from ..runs import campaigns
from ..runs.campaigns import CAMPAIGN_FILE
from ..runs.curves import smooth
from ..runs.folder import EPOCHS_FILE, RunFolder
from ..runs.results import Ground, Series, series
from ..runs.sheets import Row, Sheet
from ..trials.evaluation import Conditions, rule_values
from . import Json
from .episode_board import unfit
from .library import Library, passed_over, stamp

MAX_SHEET_BYTES = 32 << 20
MAX_CHECKED_BYTES = 8 << 20  # of a larger checkpoint, only the header is read until it plays
MAX_FIGURE = 1e30  # so that sums stay finite, as JSON needs
UNRECORDED = "an unrecorded opponent"

Curves = dict[str, tuple[list[float], list[float]]]  # steps and means, by column


class Stretch(NamedTuple):
    """Training games on the same terms."""

    caption: str
    terms: str  # equal only where such games compare
    curves: Curves


class Report(NamedTuple):
    run: Run  # with only the evaluations that are sound
    captions: dict[Ground, str]
    training: list[Stretch]
    summary: Json


class _Saved(NamedTuple):
    steps: int
    format: str
    campaign: Campaign


def _open(file: Path) -> _Saved | None:
    """None if it is damaged."""
    try:
        with safetensors.safe_open(file, "numpy") as opened:
            header = opened.metadata() or {}
        if stamp(file)[1] <= MAX_CHECKED_BYTES:
            Checkpoint.read(file)
        written_as, values = header["scrimmage_format"], dict(json.loads(header["campaign"]))
    except (safetensors.SafetensorError, DamagedError, KeyError, TypeError, json.JSONDecodeError):
        return None
    return _Saved(int(file.stem), written_as, parse_campaign(values, str(file)))


def _checkpoints(library: Library, run: Path) -> tuple[list[_Saved], list[str]]:
    """Those that open, newest first, and a warning."""
    files = library.checkpoints(run)
    sound = [saved for file in files if (saved := _open(file))]
    if files and not sound:
        raise InputError(f"{run} has no checkpoint that opens")
    return sound, [passed_over(files[0], sound[0].steps)] if files and sound[0].steps != int(files[0].stem) else []


def _finite(row: Row) -> Row:
    return {key: value for key, value in row.items() if abs(value) < MAX_FIGURE}


def _rows(library: Library, sheet: Sheet) -> list[tuple[Row, dict[str, str]]]:
    if stamp(library.inside(sheet.path))[1] > MAX_SHEET_BYTES:
        raise InputError(f"{sheet.path} is over the limit of 32 MB")
    rows = [(_finite(row), texts) for row, texts in sheet.rows_with_texts()]
    if not all("steps" in row for row, _ in rows):
        raise InputError(f"{sheet.path} is damaged (a number of steps is not finite)")
    return rows


def _is_whole(row: Row, winners: bool) -> bool:
    if not (games := row.get("games", 0)) > 0:
        return False
    if not winners:
        return "mean_return" in row
    adds_up = sum(row.get(result, math.nan) for result in ("wins", "draws", "losses")) == games
    return adds_up and abs(row.get("win_rate", math.nan) - row["wins"] / games) < 0.005


def _sound_series(folder: RunFolder, winners: bool) -> dict[Ground, Series]:
    """A spreadsheet may have rounded the win rate, so it is taken from the counts."""
    found = {}
    for ground, own in series(folder.evaluations).items():
        whole = [row for row in map(_finite, own.curve) if _is_whole(row, winners)]
        if curve := [{**row, "win_rate": row["wins"] / row["games"]} if winners else row for row in whole]:
            found[ground] = own._replace(curve=curve)
    return found


def against(library: Library, campaign: Campaign, opponent: str) -> str:
    """With a space after it. Empty in a game with one seat."""
    has_opponent = kind_of(campaign).seats(campaign) > 1
    return f"against {library.label(opponent) or UNRECORDED} " if has_opponent or opponent else ""


def _caption(library: Library, campaign: Campaign, ground: Ground, own: Series) -> str:
    """The rules may have been edited since, and are then given as they were recorded."""
    now = Ground.of(Conditions.of(campaign, None)._asdict()).rules.split()
    changed = [rule for rule in ground.rules.split() if rule not in now]
    setting = f"with {' '.join(changed)}" if changed else kind_of(campaign).setting(campaign)
    return against(library, campaign, own.opponent) + setting


def _evaluations(
    library: Library, folder: RunFolder, campaign: Campaign, saved: list[_Saved]
) -> tuple[dict[Ground, Series], dict[Ground, str]]:
    """And their captions. A row of format 1 names no opponent, but a checkpoint of that format at its step does."""
    found = _sound_series(folder, kind_of(campaign).scoring(campaign).winners)
    placed = {ground: own for ground, own in found.items() if ground.rules}
    captions = {ground: _caption(library, campaign, ground, own) for ground, own in placed.items()}
    known = {one.steps: one.campaign for one in saved if one.format == "1"}
    for row in (row for ground, own in found.items() if not ground.rules for row in own.curve):
        if then := known.get(int(row["steps"])):
            ground = Ground(f"{then.opponent} {rule_values(then)}", "", "")
            captions[ground] = against(library, then, then.opponent) + kind_of(then).setting(then)
        else:
            ground = Ground(library.name(folder.path), "", "")  # which compares with no other run's
            captions[ground] = f"on terms that {library.name(folder.path)} did not record"
        placed.setdefault(ground, Series(then.opponent if then else "", "", [])).curve.append(row)
    return placed, captions


def _training(library: Library, run: Run, rows: list[tuple[Row, dict[str, str]]], saved: list[_Saved]) -> list[Stretch]:
    """Older rows name no opponent. If a run has only those, its checkpoints are taken to name it."""
    campaign, kind, stretches = run.campaign, kind_of(run.campaign), dict[tuple[str, str], list[Row]]()
    named = {one.campaign.opponent for one in saved}
    is_known = len(named) == 1 and kind.seats(campaign) > 1 and not any(texts["version"] for _, texts in rows)
    then = named.pop() if is_known else ""
    for row, texts in rows:
        if not texts["version"]:
            begun_at = kind.size(kind.rules_at(campaign, int(row["steps"])))
            stretches.setdefault((then, str(begun_at or "")), []).append(row)
        elif texts["size"] or not kind.size(campaign):  # or else it mixes two sizes
            stretches.setdefault((texts["opponent"], texts["size"]), []).append(row)
    scoring, found = kind.scoring(campaign), []
    columns = ["win_rate", *filter(None, [scoring.points]), "reward"] if scoring.winners else ["mean_return"]
    for (opponent, size), own in stretches.items():
        rules = campaign.model_copy(update={"size": int(size)}) if size.isdecimal() else campaign
        terms = f"{opponent or (kind.seats(campaign) > 1 and library.name(run.path))} {rule_values(rules)}"
        curves = {column: smooth(own, column) for column in columns}
        found.append(Stretch(against(library, campaign, opponent) + kind.setting(rules), terms, curves))
    return found


def _seats(saved: list[_Saved]) -> int:
    """That a person may choose among, against it. 0 if nobody can play against it."""
    if saved and isinstance(campaign := saved[0].campaign, TaskCampaign):
        return campaign.spaces.agents if campaign.spaces and not unfit(campaign.spaces) else 0
    return 2 if saved else 0


def _latest(run: Run, captions: dict[Ground, str]) -> list[Json]:
    """The last evaluation on each ground. The newest leads and, of those, the one against the run's own opponent."""
    order = sorted(
        run.series.items(), key=lambda it: (-it[1].curve[-1]["steps"], it[1].opponent != run.campaign.opponent)
    )
    return [{**own.curve[-1], "caption": captions[ground], "temperature": own.temperature} for ground, own in order]


def read_report(library: Library, path: Path) -> Report:
    """The checkpoints are read first, as a run that is training writes its metrics before each."""
    library.inside(path / CAMPAIGN_FILE)
    campaign, name = campaigns.of_run(path), library.name(path)
    (saved, warnings), folder, kind = _checkpoints(library, path), RunFolder(path, campaign), kind_of(campaign)
    evaluated, metrics, scoring = (
        _rows(library, folder.evaluations),
        _rows(library, folder.metrics),
        kind.scoring(campaign),
    )
    saved_steps, last = saved[0].steps if saved else 0, metrics[-1][0] if metrics else {}
    has_trained = saved_steps or any(row["steps"] for row, _ in evaluated)  # a clone is evaluated at step 0
    if not metrics and (has_trained or not folder.metrics.path.exists()):
        raise InputError(f"{folder.metrics.path} is {'empty' if folder.metrics.path.exists() else 'missing'}")
    if last.get("steps", 0) < saved_steps:
        warnings.append(
            f"metrics.csv stops at step {last['steps']:,.0f}, short of the checkpoint of step {saved_steps:,}."
        )
    if torn := [row["steps"] for row, _ in evaluated if not _is_whole(row, scoring.winners)]:
        more = f", and {len(torn) - 1:,} more" if len(torn) > 1 else ""
        warnings.append(f"Left out of evaluations.csv, as figures are missing or disagree: step {torn[-1]:,.0f}{more}.")
    found, captions = _evaluations(library, folder, campaign, saved)
    run = Run(path, campaign, saved_steps, found)
    summary = {
        "name": name,
        "game": campaign.game,
        "size": kind.size(campaign),
        "opponent": library.label(campaign.opponent) if kind.seats(campaign) > 1 else None,
        "points": scoring.points,
        "seats": _seats(saved),
        "searches": not searching.obstacle(campaign),
        "cloned": (path / EPOCHS_FILE).exists(),
        "steps": max(saved_steps, last.get("steps", 0)),
        **{key: last.get(key, 0) for key in ("games", "seconds")},
        "evaluations": _latest(run, captions),
        "warnings": warnings,
    }
    return Report(run, captions, _training(library, run, metrics, saved), summary)
