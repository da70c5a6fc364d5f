"""Learning Blood Bowl through the services."""

import functools
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from scrimmage import checkpoint
from scrimmage.bloodbowl.campaign import SIZES, BloodBowlCampaign
from scrimmage.client.runs.campaigns import load, with_changes
from scrimmage.games.registry import parse_campaign

from .engine import rate
from .harness import NO_EVALUATION, Bench, Figure, against_peer, at_most, first_winning, read_rows

SEEDS = range(101, 106)
MOVES_TO_MIDGAME = 40
WINDOW = 300  # training games
STOP_AT = 0.985  # of them won; the first window to reach 95% is too often a lucky one
SECONDS_TO_95 = {1: 15, 3: 15, 5: 15, 11: 12}
TUTORIAL_RATIOS = {1: 2, 3: 2, 5: 3, 7: 2, 11: 3}
TOUCHDOWNS_TO_BEAT = {1: 7.5, 3: 5.2, 5: 4.7, 11: 3.85}  # the tutorial's best; at size 11, botbowl's scripted bot


@functools.cache
def _example_rate(bench: Bench, size: int) -> float | None:
    """botbowl's A2C example, on the better of one and two threads."""
    return max((done.json for threads in (1, 2) if (done := bench.botbowl_rate("a2c", size, threads))), default=None)


def throughput(bench: Bench) -> Iterator[Figure]:
    done = bench.scrimmage("train", "botbowl-11", "--seed", SEEDS[0], *NO_EVALUATION)
    ours, peer = done.json["steps"] / done.seconds, _example_rate(bench, 11)
    yield against_peer("botbowl-11, whole command", ours, "steps/s", peer, 200, megabytes=done.megabytes)
    yield at_most("Memory of all processes, size 11", done.megabytes, "MB", 1000)

    wider = ("--set", f"trials={10 * load('botbowl-11').trials}", "--steps", 400_000, *NO_EVALUATION)
    growth = bench.scrimmage("train", "botbowl-11", *wider).megabytes / done.megabytes
    yield at_most("The same at ten times the games", growth, "times", 10)

    done = bench.scrimmage("eval", done.json["run"], "--games", 1000)
    yield at_most("eval, 1,000 games at size 11", done.seconds, "s", 15, megabytes=done.megabytes)


def _network_alone(run: Path) -> float:
    """20 batches of 8 and an update, on positions at hand, with no service and no engine.

    The speed depends on the weights, so they are the run's, and are kept as they are.
    """
    import torch

    from scrimmage.a2c_agent import threads
    from scrimmage.a2c_agent.learner import ActorCriticLearner
    from scrimmage.a2c_agent.policy import Sampler
    from scrimmage.bloodbowl.bots.random import choose
    from scrimmage.bloodbowl.positions import as_tick, pack
    from scrimmage.bloodbowl.table import NativeEngine, Table
    from scrimmage.learning.rollout import Rollout

    saved, _ = checkpoint.load(run)
    campaign = parse_campaign(with_changes(saved.campaign.model_dump(), ["learner.learning_rate=1e-12"]), str(run))
    assert isinstance(campaign, BloodBowlCampaign)
    torch.set_num_threads(threads.acting_count(campaign))
    learner, rollout, slots = (
        ActorCriticLearner(campaign, saved.tensors),
        Rollout(),
        np.arange(campaign.games_per_trial),
    )
    table = Table(NativeEngine(campaign.size, len(slots), campaign.raw_mask), campaign.rewards, ask_forced=True)
    table.deal(slots, 0, slots.astype(np.uint64))
    for _ in range(MOVES_TO_MIDGAME):
        table.play(slots, choose(table.games, slots, 0, table.numbers))
    tick = as_tick(pack(table.games, slots), slots, slots.astype(np.uint64), np.linspace(0, 1, len(slots)))
    sampler = Sampler(learner.network, learner.encoder)

    def update() -> int:
        while rollout.known < campaign.batch:
            rollout.pay(0, slots, tick.rewards)
            rollout.add(0, slots, learner.valued(sampler.decide(tick, 0)[1][0]))
        with threads.updating(campaign):
            learner.backward(*learner.minibatches(rollout))
            learner.step()
        rollout.restart()
        return campaign.batch

    return rate(update, 2)


def tutorials(bench: Bench) -> Iterator[Figure]:
    for size in SIZES:
        run = bench.folder / f"tutorial-{size}"
        done = bench.scrimmage("train", f"botbowl-{size}-tutorial", "--minutes", 0.2, "--out", run, *NO_EVALUATION)
        _, first, *_, last, _ = read_rows(run)  # like the peer's figure, without start-up
        ours, alone = (last["steps"] - first["steps"]) / (last["seconds"] - first["seconds"]), _network_alone(run)
        more = {"megabytes": done.megabytes, "remark": f"network alone {alone:,.0f}"}
        yield against_peer(
            f"botbowl-{size}-tutorial", ours, "steps/s", _example_rate(bench, size), TUTORIAL_RATIOS[size], **more
        )


def _time_to_95(bench: Bench, size: int, seed: int, run: Path) -> tuple[float, float]:
    """The whole command's time when it is stopped on winning nearly always, and the win rate of what it then saved."""
    arguments = ("train", f"botbowl-{size}", "--seed", seed, "--minutes", 2, "--out", run)
    bench.scrimmage(*arguments, until=lambda: first_winning(read_rows(run), STOP_AT, WINDOW))
    return read_rows(run)[-1]["seconds"], bench.scrimmage("eval", run, "--seed", seed).json["win_rate"]


def skill(bench: Bench) -> Iterator[Figure]:
    for size, limit in SECONDS_TO_95.items():
        seconds, rates = zip(
            *(_time_to_95(bench, size, s, bench.folder / f"skill-{size}-{s}") for s in SEEDS), strict=True
        )
        remark = f"fastest {min(seconds):.1f}; then {min(rates):.1%} to {max(rates):.1%} of 400 fresh games"
        figure = at_most(f"To 95% wins, size {size}, slowest of five", max(seconds), "s", limit, remark=remark)
        yield figure._replace(met=figure.met and min(rates) >= 0.95)


def touchdowns(bench: Bench) -> Iterator[Figure]:
    for size, best in TOUCHDOWNS_TO_BEAT.items():
        done = bench.scrimmage("train", f"botbowl-{size}", "--seed", SEEDS[0], "--minutes", 5, *NO_EVALUATION)
        result = bench.scrimmage("eval", done.json["run"], "--games", 1000).json
        ours, remark = result["touchdowns"], f"{result['win_rate']:.1%} wins, {done.json['steps']:,} steps"
        yield Figure(
            f"After 5 minutes, size {size}", ours, "TD a game", None, f"> {best}", ours > best, done.megabytes, remark
        )
