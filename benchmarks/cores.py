"""What a command makes of the machine's cores, beside release 0.1.0 and beside itself on fewer of them."""

import dataclasses
import os
import statistics
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from scrimmage.client.runs.campaigns import load
from scrimmage.client.services import sizing

from .harness import NO_EVALUATION, SCRIMMAGE, Bench, Figure, Finished, against_peer, at_most, read_rows

SEED = 101
CAMPAIGNS = {  # with the steps to time, and how many times as fast as the release that should be
    "botbowl-11": (("botbowl-11",), 1_200_000, 2),
    "The planner's league at size 11": ((str(Path(__file__).with_name("planner_league.toml")),), 400_000, 3),
}
STEADY_MINUTES = 0.3
MODELLED = (2, 4, 16, 64)  # cores
LEAGUE_SCORE, LEAGUE_GAMES, LEAGUE_MINUTES = 0.6, 1000, 20


class Steady(NamedTuple):
    rate: float  # steps/s, without start-up
    done: Finished


def _train(bench: Bench, command: object, *arguments: object, cpus: Sequence[int] = ()) -> Finished:
    return bench.run([command, "train", *arguments, "--seed", SEED, *NO_EVALUATION, "--json"], cpus=cpus)


def steady(bench: Bench, cpus: Sequence[int], *arguments: object) -> Steady:
    done = _train(bench, SCRIMMAGE, *arguments, "--set", "steps=0", "--minutes", STEADY_MINUTES, cpus=cpus)
    _, first, *_, last, _ = read_rows(Path(done.json["run"]))
    return Steady((last["steps"] - first["steps"]) / (last["seconds"] - first["seconds"]), done)


def _first_step(bench: Bench, command: object) -> float:
    runs = (_train(bench, command, "botbowl-11", "--steps", 20_000).json["run"] for _ in range(3))
    rows = (read_rows(Path(run))[0] for run in runs)
    return statistics.median(row["seconds"] - row["steps"] / row["steps_per_second"] for row in rows)


def release(bench: Bench) -> Iterator[Figure]:
    """Whole commands."""
    if peer := bench.release:
        bench.run([peer, "compile"])
    for name, (campaign, steps, ratio) in CAMPAIGNS.items():
        ours, theirs = (one and _train(bench, one, *campaign, "--steps", steps) for one in (SCRIMMAGE, peer))
        assert ours
        rate, other = ours.json["steps"] / ours.seconds, theirs.json["steps"] / theirs.seconds if theirs else None
        yield against_peer(name, rate, "steps/s", other, ratio, megabytes=ours.megabytes)
    duel = ("eval", "champion", "--against", "heuristic", "--games", 1000, "--json")
    seconds, other = bench.run([SCRIMMAGE, *duel]).seconds, bench.run([peer, *duel]).seconds if peer else None
    met = None if other is None else other >= 3 * seconds
    yield Figure("eval champion --against heuristic, 1,000 games", seconds, "s", other, "3x", met)
    yield at_most(
        "Command to first step", _first_step(bench, SCRIMMAGE), "s", 3, peer=peer and _first_step(bench, peer)
    )


def _league_seconds(bench: Bench, command: object, run: Path) -> float | None:
    """Until its latest training games against the heuristic, on the full pitch, have the score."""

    def reached() -> float | None:
        rows = [row for row in read_rows(run) if row["steps"] > 1_200_000]  # it has left its first board by then
        points = games = 0.0
        for row in reversed(rows):
            points, games = points + row["wins"] + row["draws"] / 2, games + row["wins"] + row["draws"] + row["losses"]
            if games >= LEAGUE_GAMES:
                return rows[-1]["seconds"] if points >= LEAGUE_SCORE * games else None
        return None

    found: list[float] = []
    arguments = ("botbowl-11-league", "--seed", SEED, "--minutes", LEAGUE_MINUTES, "--out", run, *NO_EVALUATION)
    bench.run([command, "train", *arguments], until=lambda: found.extend(filter(None, [reached()])) or found)  # type: ignore[func-returns-value]
    return found[0] if found else None


def league(bench: Bench) -> Iterator[Figure]:
    ours = _league_seconds(bench, SCRIMMAGE, bench.folder / "league") or float("inf")
    peer = _league_seconds(bench, bench.release, bench.folder / "released") if bench.release else None
    met = None if peer is None else peer >= 4 * ours
    yield Figure(f"League to a score of {LEAGUE_SCORE} against the heuristic", ours, "s", peer, "4x", met)


def _apart(bench: Bench, name: str, campaign: Sequence[str], alone: float) -> Iterator[Figure]:
    """What the machine's second core is worth: two commands that exchange nothing."""
    benches = [dataclasses.replace(bench, folder=Path(tempfile.mkdtemp(dir=bench.folder))) for _ in range(2)]
    if len(cpus := sorted(os.sched_getaffinity(0))) > 1:
        with ThreadPoolExecutor() as pool:
            both = pool.map(lambda own, cpu: steady(own, [cpu], *campaign).rate, benches, cpus)
            yield Figure(f"{name}, two commands on a core each", sum(both), "steps/s", alone)


def scaling(bench: Bench) -> Iterator[Figure]:
    """On 1, 2, 4 and more cores, as far as there are any. The peer is the same command on one."""
    cpus = sorted(os.sched_getaffinity(0))
    counts = [1 << power for power in range(len(cpus).bit_length())]
    for name, (campaign, _, _) in CAMPAIGNS.items():
        one = steady(bench, cpus[:1], *campaign)
        yield Figure(f"{name}, 1 core", one.rate, "steps/s", megabytes=one.done.megabytes, remark=one.done.shares)
        yield from _apart(bench, name, campaign, one.rate)
        for cores in counts[1:]:
            rate, done = steady(bench, cpus[:cores], *campaign)
            work, more = f"{name}, {cores} cores", {"megabytes": done.megabytes, "remark": done.shares}
            target = {2: 1.85, 16: 10}.get(cores)
            figure = against_peer(work, rate, "steps/s", one.rate, target or 0, **more)
            yield figure if target else figure._replace(target="", met=None)


def costs(bench: Bench) -> Iterator[Figure]:
    """One worker's time for an update, as a fixed part and a part for each game, and what that gives on more cores.

    It is timed on one core with the share of the games that it would have among so many workers. Workers wait for the
    slowest and add up their gradients, which this leaves out, so the model is an upper bound.
    """
    cpu = sorted(os.sched_getaffinity(0))[:1]
    for name, (arguments, _, _) in CAMPAIGNS.items():
        campaign, games, seconds = load(arguments[0]), list[int](), list[float]()
        for workers in MODELLED[:3]:
            games.append(campaign.trials * campaign.games_per_trial // workers)
            share = ("--set", "trials=1", "--set", f"games_per_trial={games[-1]}")
            seconds.append(games[-1] * campaign.learner.steps_per_update / steady(bench, cpu, *arguments, *share).rate)
        each, fixed = statistics.linear_regression(games, seconds)
        measured = ", ".join(f"{1e3 * one:.1f}" for one in seconds)
        remark = f"{1e3 * fixed:.1f} ms + {1e6 * each:.0f} us a game, from {measured} ms"
        for cores in MODELLED:
            workers = min(cores, sizing.for_training(campaign))
            rate = campaign.batch / (fixed + each * campaign.trials * campaign.games_per_trial / workers)
            yield Figure(f"{name}, modelled on {cores} cores", rate, "steps/s", remark=remark)
