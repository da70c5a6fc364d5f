"""The commands as Python functions. Each works on a thread of its own, so its caller may have an event loop."""

import asyncio
import contextlib
import contextvars
import json
import os
import threading
import time
from collections.abc import Callable, Coroutine, Iterable, Iterator, Mapping
from concurrent.futures import Future, wait
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import uvloop
from pydantic import Field

from scrimmage import plugins as registry
from scrimmage.errors import InputError
from scrimmage.settings.campaign import Campaign
from scrimmage.settings.validation import Settings, validate

from .console import note
from .data import imitation
from .experiments import comparison, comparison_files, comparison_tables, contest
from .experiments import sweep as sweeping
from .experiments.plan import SweepPlan, parse_seeds
from .experiments.tournament import play as play_tournament
from .runs import campaigns
from .runs.folder import RunFolder
from .tasks import before, together
from .training import runner

T = TypeVar("T")
PathName = str | os.PathLike[str]
POLL_SECONDS = 0.1  # Python sees an interrupt only between waits


class Figures(dict[str, Any]):
    """What a command prints with `--json`, whose keys are attributes too."""

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(f"this result has no {name!r}; it has {', '.join(self)}") from None

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self]


@dataclass(frozen=True)
class TrainedRun:
    """A run that `train` has ended. It stands for its folder wherever a path or a player is wanted."""

    path: Path
    steps: int
    games: int
    seconds: float
    evaluation: Figures | None  # of its last policy
    campaign: Campaign = field(repr=False)

    def __fspath__(self) -> str:
        return str(self.path)

    @property
    def metrics(self) -> list[dict[str, Any]]:
        """The rows of metrics.csv."""
        return [dict(row) for row in RunFolder(self.path, self.campaign).metrics.rows()]

    @property
    def evaluations(self) -> list[dict[str, Any]]:
        """The rows of evaluations.csv."""
        return [dict(row) for row in RunFolder(self.path, self.campaign).evaluations.rows()]


class _Limits(Settings):
    seed: int | None = Field(default=None, ge=0, lt=2**63)
    steps: int | None = Field(default=None, ge=1)
    minutes: float | None = Field(default=None, gt=0)
    games: int | None = Field(default=None, ge=1, le=1_000_000)
    concurrency: int | None = Field(default=None, ge=1, le=4096)
    candidates: int | None = Field(default=None, ge=1)
    jobs: int | None = Field(default=None, ge=1, le=256)
    temperature: float | None = None
    timeout: float | None = None


def _run(work: Callable[[asyncio.Event], Coroutine[Any, Any, T]]) -> T:
    """An interrupt asks the work to stop, and is raised once it has. A second one cancels it."""
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")  # its log lines would only repeat the errors raised here
    loop, stop, outcome = uvloop.new_event_loop(), asyncio.Event(), Future[T]()

    def serve() -> None:
        try:
            with asyncio.Runner(loop_factory=lambda: loop) as own:
                result = own.run(work(stop))
            outcome.set_result(result)
        except BaseException as error:
            outcome.set_exception(error)

    def cancel() -> None:
        for task in asyncio.all_tasks():
            task.cancel()

    threading.Thread(target=contextvars.copy_context().run, args=[serve], daemon=True).start()
    interrupts = 0
    while not outcome.done():
        try:
            wait([outcome], POLL_SECONDS)
        except KeyboardInterrupt:
            if (interrupts := interrupts + 1) > 2 or loop.is_closed():
                raise
            loop.call_soon_threadsafe(stop.set if interrupts == 1 else cancel)
            note("Stopping; another interrupt ends at once.")
    if interrupts:
        raise KeyboardInterrupt from outcome.exception()
    return outcome.result()


def _until_stopped(work: Coroutine[Any, Any, T]) -> T:
    return (_run(lambda stop: before(stop.wait(), together([work]))) or [])[0]


def _path(place: PathName | None) -> Path | None:
    return None if place is None else Path(place).expanduser()


def _paths(places: PathName | Iterable[PathName]) -> list[Path]:
    return [Path(one).expanduser() for one in ([places] if isinstance(places, str | os.PathLike) else places)]


def _begin(caller: str, files: PathName | Iterable[PathName], **limits: Any) -> _Limits:
    if registry.is_loading():
        raise InputError(
            f"{caller}() was called while a plug-in was being loaded. Put the call under "
            '`if __name__ == "__main__":`, or in a notebook cell that registers nothing'
        )
    registry.renew(*_paths(files))
    whole = {key: int(value) for key, value in limits.items() if isinstance(value, float) and value.is_integer()}
    return validate(_Limits, limits | whole, caller)


def _player(player: PathName) -> str:
    if not isinstance(player, str | os.PathLike):
        raise InputError(f"a player is a name, a run or a path, not {player!r:.60}; register a function as a bot")
    return os.fspath(player)


@contextlib.contextmanager
def _hinting() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        if registry.HOW in str(error):
            how = "plugins=FILE, or a decorator of scrimmage.register at the top level of a script or a cell"
            error.args = (f"{error}. From Python, use {how}",)
        raise


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _plain(inner) for key, inner in value.items()}
    return os.fspath(value) if isinstance(value, os.PathLike) else value.tolist() if hasattr(value, "tolist") else value


def _literal(value: Any) -> str:
    return json.dumps(_plain(value), ensure_ascii=False, default=repr)


def _changes(values: Mapping[str, Any], prefix: str = "") -> list[str]:
    """As `--set` takes them."""
    changes = []
    for key, value in _plain(values).items():
        if isinstance(value, dict):
            changes += _changes(value, f"{prefix}{key}.")
        else:
            changes.append(f"{prefix}{key}={_literal(value)}")
    return changes


def _alternatives(values: Mapping[str, Any] | None) -> list[str]:
    """As `--vary` and `--tune` take them. Text stands as it is, so that it may be a range."""
    texts = []
    for key, own in _plain(values or {}).items():
        if not isinstance(own, Iterable):
            raise InputError(f"{key} needs a list of values, not {own!r}")
        words = [own] if isinstance(own, str) else [_word(value) for value in own]
        texts.append(f"{key}={','.join(words)}")
    return texts


def _word(value: Any) -> str:
    """A plain name goes unquoted, so that its runs' folders are those of the command."""
    is_name = isinstance(value, str) and value.isidentifier() and value not in ("true", "false")
    return value if is_name else _literal(value)


def _rules(rules: Mapping[str, Any], changes: Mapping[str, Any] | None) -> dict[str, Any]:
    given = {key: _plain(value) for key, value in rules.items() if value is not None}
    return campaigns.with_changes(given, _changes(changes or {}))


@_hinting()
def train(
    campaign: PathName | None = None,
    *,
    resume: PathName | None = None,
    out: PathName | None = None,
    seed: int | None = None,
    steps: int | None = None,
    minutes: float | None = None,
    set: Mapping[str, Any] | None = None,
    plugins: PathName | Iterable[PathName] = (),
) -> TrainedRun:
    """As `scrimmage train`. `set` changes the campaign's keys, as in {"learner.hidden": 64}.

    An interrupt saves the run, and is then raised.
    """
    began, given = time.monotonic(), _begin("train", plugins, seed=seed, steps=steps, minutes=minutes)
    if (campaign is None) == (resume is None):
        raise InputError("train() takes either a campaign, or a run to resume")
    if resume is not None and (out or set or seed is not None):
        raise InputError("with resume, train() takes only steps, minutes and plugins")
    name, path = os.fspath(campaign or ""), _path(resume or out)
    chosen = campaigns.of_run(path, True) if resume and path else campaigns.load(name, _changes(set or {}), given.seed)
    chosen = campaigns.with_stopping_rule(chosen, given.steps, given.minutes)
    outcome = _run(lambda stop: runner.train(chosen, campaigns.stem(name), path, bool(resume), began, stop))
    assert outcome  # as only an interrupt stops it
    done = Figures(outcome.summary())
    evaluation = done.evaluation and Figures(done.evaluation)
    return TrainedRun(Path(done.run), done.steps, done.games, done.seconds, evaluation, outcome.campaign)


@_hinting()
def evaluate(
    player: PathName,
    against: PathName | None = None,
    *,
    games: int = 400,
    seed: int = 0,
    temperature: float | None = None,
    stats: bool = False,
    keep_lost: bool = False,
    out: PathName | None = None,
    record: PathName | None = None,
    concurrency: int | None = None,
    timeout: float | None = None,
    set: Mapping[str, Any] | None = None,
    plugins: PathName | Iterable[PathName] = (),
    **rules: Any,
) -> Figures:
    """As `scrimmage eval`. `rules` are `game` and that game's own options, such as `size`."""
    limits = {"concurrency": concurrency, "temperature": temperature, "timeout": timeout}
    given = _begin("evaluate", plugins, games=games, seed=seed, **limits)
    work = contest.evaluate(
        _player(player),
        None if against is None else _player(against),
        _rules(rules, set),
        given.games or 400,
        given.seed or 0,
        given.concurrency,
        temperature=given.temperature,
        timeout=given.timeout,
        stats=stats,
        keep_lost=keep_lost,
        out=_path(out),
        record=_path(record),
    )
    return Figures(_until_stopped(work).summary())


@_hinting()
def tournament(
    players: Iterable[PathName],
    *,
    games: int = 100,
    seed: int = 0,
    out: PathName | None = None,
    set: Mapping[str, Any] | None = None,
    plugins: PathName | Iterable[PathName] = (),
    **rules: Any,
) -> list[Figures]:
    """As `scrimmage tournament`: a row for each player, best first. The picture is drawn only if `out` names it."""
    given = _begin("tournament", plugins, games=games, seed=seed)
    if isinstance(players, str | os.PathLike):
        raise InputError(f"tournament() takes a list of players, not {players!r}")
    texts, picture = [*map(_player, players)], _path(out)
    played = _until_stopped(play_tournament(texts, _rules(rules, set), given.games or 100, given.seed or 0, picture))
    if picture:
        played.draw(picture)
    return [Figures(standing.summary()) for standing in played.standings]


@_hinting()
def sweep(
    campaign: PathName,
    *,
    out: PathName,
    seeds: Iterable[int] | str = range(1, 6),
    vary: Mapping[str, Iterable[Any]] | None = None,
    tune: Mapping[str, Iterable[Any]] | None = None,
    candidates: int | None = None,
    steps: int | None = None,
    minutes: float | None = None,
    jobs: int | None = None,
    set: Mapping[str, Any] | None = None,
    plugins: PathName | Iterable[PathName] = (),
) -> Figures:
    """As `scrimmage sweep`, with vary={"learner.hidden": [32, 64]} or tune={"learner.learning_rate": (1e-4, 1e-2)}.

    In `tune` a tuple is a range, and a list the values to choose from.
    A run that fails raises nothing: its `state` and `error` are in the result.
    """
    given = _begin("sweep", plugins, steps=steps, minutes=minutes, candidates=candidates, jobs=jobs)
    listed = parse_seeds(",".join(map(str, seeds)) if not isinstance(seeds, str | int) else str(seeds))
    ranges = {key: ":".join(map(str, own)) if isinstance(own, tuple) else own for key, own in (tune or {}).items()}
    grid = _alternatives(vary), _alternatives(ranges), _changes(set or {})
    plan = SweepPlan(os.fspath(campaign), listed, *grid, given.steps, given.minutes, given.candidates)
    return Figures(_run(lambda stop: sweeping.sweep(plan, Path(out).expanduser(), stop, given.jobs)).summary())


@_hinting()
def compare(
    runs: PathName | Iterable[PathName],
    against: PathName | None = None,
    *,
    games: int | None = None,
    metric: str | None = None,
    out: PathName | None = None,
    set: Mapping[str, Any] | None = None,
    plugins: PathName | Iterable[PathName] = (),
    **rules: Any,
) -> Figures:
    """As `scrimmage compare`, of runs or sweeps. The picture is drawn only if `out` names it."""
    given, opponent = _begin("compare", plugins, games=games), None if against is None else _player(against)
    if picture := _path(out):
        comparison_files.check_output("out", picture, comparison_files.PICTURE_FORMS)
    compared = _until_stopped(comparison.compare(_paths(runs), opponent, _rules(rules, set), given.games, metric))
    drawn = picture and str(comparison_files.store_picture(compared, picture).absolute())
    return Figures(comparison_tables.summary(compared), picture=drawn)


@_hinting()
def imitate(
    dataset: PathName | Iterable[PathName],
    *,
    out: PathName | None = None,
    player: str = "first",
    game: str | None = None,
    games: int | None = None,
    epochs: int = imitation.EPOCHS,
    campaign: PathName | None = None,
    seed: int = 0,
    set: Mapping[str, Any] | None = None,
    plugins: PathName | Iterable[PathName] = (),
) -> Figures:
    """As `scrimmage imitate`. The result's `run` is the clone's folder."""
    given = _begin("imitate", plugins, games=games, seed=seed)
    work = imitation.imitate(
        _paths(dataset),
        _path(out),
        player=player,
        game=game,
        games=given.games,
        epochs=_plain(epochs),
        campaign=None if campaign is None else os.fspath(campaign),
        changes=_changes(set or {}),
        seed=given.seed or 0,
    )
    return Figures(_until_stopped(work).summary())


@_hinting()
def export(
    player: PathName,
    out: PathName | None = None,
    *,
    agent: int | None = None,
    temperature: float | None = None,
    plugins: PathName | Iterable[PathName] = (),
) -> Figures:
    """As `scrimmage export`."""
    from .data import exporting  # ONNX is slow to import

    given = _begin("export", plugins, temperature=temperature)
    exported = exporting.export(_player(player), _path(out), agent=_plain(agent), temperature=given.temperature)
    return Figures(exported.summary())
