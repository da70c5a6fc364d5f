"""Measuring runs against one opponent under one set of rules, whatever each was trained and evaluated on."""

from collections.abc import Sequence
from typing import NamedTuple

from scrimmage import checkpoint
from scrimmage.checkpoint import Checkpoint, DamagedError
from scrimmage.errors import InputError
from scrimmage.games.registry import kind_of
from scrimmage.settings.campaign import Campaign, Evaluation
from scrimmage.settings.deployment import Service, load_deployment

from ..console import Show, note
from ..runs.folder import RunFolder
from ..runs.results import Ground, Series
from ..runs.sheets import Row
from ..tasks import together
from ..training.evaluator import closing_step, measurement, place
from ..trials import evaluation, relay
from ..trials.arena import Arena, open_arena
from ..trials.params import derive_seed
from ..trials.players import Player
from ..trials.tally import Tally
from .groups import Run, worded

GAMES = 400
RUNS_AT_ONCE = 2


class CommonGround(NamedTuple):
    """Where some runs can all be measured."""

    rules: Campaign
    opponent: Player | None
    services: list[Service | None]  # the actors that it needs

    @property
    def ground(self) -> Ground:
        return Ground.of(evaluation.Conditions.of(self.rules, self.opponent)._asdict())


def _check_agreed(runs: Sequence[Run], key: str, advice: str) -> None:
    values = {worded(getattr(run.campaign, key)): run.path for run in reversed(runs)}
    if len(values) > 1:
        found = " and ".join(f"{value} in {path}" for value, path in list(values.items())[:2])
        raise InputError(f"these runs have no common ground, as {key} is {found}; {advice}")


def find_ground(runs: Sequence[Run], against: str | None, chosen: evaluation.Choices) -> CommonGround:
    """What the user has not chosen is that of the runs, which must agree on it."""
    _check_agreed(runs, "game", "compare the runs of one game")
    first = runs[0].campaign
    for key in kind_of(first).inherited_keys:
        if key not in chosen:
            _check_agreed(runs, key, f"choose the one to measure them all on, with --set {key}=...")
    if not against:
        _check_agreed(runs, "opponent", "name one to measure them all against, with --against")
    players = [Player.of(str(run.path), checkpoint.load(run.path)[0]) for run in runs]
    rules, (*players, opponent) = evaluation.line_up([*players, Player.parse(against or first.opponent)], chosen)
    if kind_of(rules).seats(rules) > 1:
        return CommonGround(rules, opponent, [player.service for player in (*players, opponent)])
    if against:
        raise InputError(f"{rules.game} has one seat, so there is nobody to play --against")
    return CommonGround(rules, None, [player.service for player in players])


def _kept(run: Run) -> dict[int, tuple[int, Checkpoint]]:
    """The policies of its curve, each after its step, by place. Those from before a resume may have to give way."""
    kept = {}
    for steps, path in RunFolder(run.path, run.campaign).policies().items():
        try:
            saved = Checkpoint.read(path)
        except DamagedError as damage:
            note(f"{damage}; the curve does without it")
            continue
        kept[place(steps, saved)] = steps, saved
    return kept


async def measure(arena: Arena, at: CommonGround, run: Run, games: int = GAMES) -> Run:
    """The run, with a curve on that ground. Nothing is written.

    Its newest policy plays the games of `scrimmage eval --seed` with the run's seed, and each kept policy a few others.
    """
    rules, opponent, last = at.rules, at.opponent, checkpoint.load(run.path)[0]
    few, kept, seed = Evaluation(games=games).games_per_point, _kept(run), run.campaign.seed
    players = [Player.of(str(run.path), last), *filter(None, [opponent])]
    policies = {number: saved for number, (_, saved) in kept.items()}

    def row(steps: int, saved: Checkpoint, tally: Tally) -> Row:
        figures = measurement(rules, opponent, tally.games, tally).figures
        return {"steps": steps, "learned_steps": saved.counters.steps, **figures}

    tallies = await relay.evaluate_each(arena, rules, policies, opponent, few, derive_seed("eval curve", seed))
    final = await evaluation.evaluate(arena, rules, players, games, derive_seed("eval", seed))
    end = closing_step(run.campaign, last.counters.steps)
    curve = [row(*kept[number], tally) for number, tally in tallies.items() if kept[number][0] < end]
    curve = [*sorted(curve, key=lambda row: row["steps"]), row(end, last, final)]
    measured = Series(opponent.name if opponent else "", f"{last.campaign.learner.temperature:g}", curve)
    return run._replace(steps=last.counters.steps, series=run.series | {at.ground: measured})


async def measure_all(at: CommonGround, runs: Sequence[Run], games: int = GAMES, show: Show | None = None) -> list[Run]:
    """As `measure`, on services that are started if need be."""
    waiting, measured = iter(enumerate(runs)), dict[int, Run]()

    async def work(arena: Arena) -> None:
        for number, run in waiting:
            if show:
                show(len(measured) / len(runs), f"{len(measured)} of {len(runs)} runs measured on common ground")
            measured[number] = await measure(arena, at, run, games)

    async with open_arena(load_deployment(), at.rules, at.services) as arena:
        await together(work(arena) for _ in range(RUNS_AT_ONCE))
    return [measured[number] for number in range(len(runs))]
