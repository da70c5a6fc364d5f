"""Rock-paper-scissors, beside Cogment's orchestrator with its tutorial's services on its SDK."""

import contextlib
import os
import shlex
import socket
import statistics
import subprocess
import time
from collections.abc import Iterator

from .harness import NO_EVALUATION, PEERS, Bench, Figure, against_peer, at_most, first_winning, read_rows

SEEDS = range(101, 106)
TRIALS = {64: 3000, 1: 1000}
START_SECONDS = 60


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def _await_port(port: str) -> None:
    deadline = time.monotonic() + START_SECONDS
    while time.monotonic() < deadline:
        with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", int(port))):
            return
        time.sleep(0.1)
    raise RuntimeError(f"no peer came up on port {port}")


def _cogment(bench: Bench, mode: str, *arguments: int, seed: int | None = None) -> list[float] | None:
    """Start the peers afresh and run the controller. With a seed, they also report who wins."""
    if not (bench.cogment and bench.tutorial and bench.tutorial_python):
        return None
    folders = ["environment", "random_agent", *(["dqn_agent"] if mode == "dqn" else [])]
    ports = {f"{name.upper()}_PORT": str(_free_port()) for name in ["orchestrator", *folders]}
    commands = [shlex.split(bench.cogment.format(port=ports["ORCHESTRATOR_PORT"]))]
    for folder in (bench.tutorial / name for name in folders):
        script = [folder / "main.py"] if seed is None else [PEERS / "cogment_seeded.py", seed, folder]
        commands.append([str(bench.tutorial_python), *map(str, script)])
    outcomes = bench.folder / "outcomes"
    outcomes.write_bytes(b"")
    env = ports | {"OUTCOMES": str(outcomes)}
    with contextlib.ExitStack() as stack:
        for command in commands:
            quiet = subprocess.DEVNULL
            process = stack.enter_context(subprocess.Popen(command, env=os.environ | env, stdout=quiet, stderr=quiet))
            stack.callback(process.kill)
        for port in ports.values():
            _await_port(port)
        env |= {"PYTHONPATH": str(bench.tutorial / "client")}
        return list(bench.run([bench.tutorial_python, PEERS / "cogment_controller.py", mode, *arguments], env).json)


def trials(bench: Bench) -> Iterator[Figure]:
    for at_once, ratio in ((64, 2), (1, 1.25)):
        with bench.services("orchestrator", "environment", "random_agent", "heuristic_agent") as env:
            command = ("eval", "random", "--against", "heuristic", "--game", "rps", "--concurrency", at_once, "--games")
            start_up = bench.scrimmage(*command, 1, env=env).seconds
            ours = TRIALS[at_once] / (bench.scrimmage(*command, 1 + TRIALS[at_once], env=env).seconds - start_up)
        peer = _cogment(bench, "rate", at_once, TRIALS[at_once])
        yield against_peer(
            f"RPS, {at_once} at once", ours, "trials/s", TRIALS[at_once] / peer[0] if peer else None, ratio
        )


def _peer_dqn(bench: Bench) -> tuple[float | None, str]:
    """The peer's median, in which a run that stopped short counts as the time it had, and how each seed went."""
    runs = {seed: run for seed in SEEDS if (run := _cogment(bench, "dqn", seed=seed))}
    if not runs:
        return None, ""
    median = statistics.median(seconds for seconds, *_ in runs.values())
    each = ", ".join(
        f"{seed} took {seconds:.1f} s" if reached else f"{seed} stopped at {share:.0%} ({games} games, {seconds:.0f} s)"
        for seed, (seconds, games, share, reached) in runs.items()
    )
    exact = all(reached or seconds > median for seconds, _, _, reached in runs.values())
    return median, f"; the peer's seeds: {each}" + ("" if exact else "; its median is a lower bound")


def dqn(bench: Bench) -> Iterator[Figure]:
    ours = list[float]()
    for seed in SEEDS:
        run = bench.folder / f"dqn-{seed}"
        bench.scrimmage("train", "rps", "--seed", seed, "--out", run, *NO_EVALUATION)
        rows = read_rows(run)
        first_trial = rows[0]["seconds"] - rows[0]["steps"] / rows[0]["steps_per_second"]
        ours.append((first_winning(rows, 0.95, 100) or {"seconds": float("inf")})["seconds"] - first_trial)
    peer, peer_seeds = _peer_dqn(bench)
    remark = f"{min(ours):.1f} to {max(ours):.1f}{peer_seeds}"
    yield at_most("DQN, first trial to 95% wins, median", statistics.median(ours), "s", 3, peer=peer, remark=remark)
