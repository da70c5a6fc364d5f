"""Print botbowl's steps a second: `botbowl_rates.py engine|gym|pathfinding|forward|a2c SIZE [NUMBER]`."""

import importlib
import multiprocessing
import sys
import time

import numpy as np
from botbowl.ai.env import BotBowlEnv, EnvConf

SECONDS = 4
A2C_SECONDS = 8
A2C_ROLLOUT = 20


def engine(size: int) -> float:
    """Its RandomBot on both sides. Only the time spent playing counts, not the setting up of each game."""
    from botbowl import RandomBot

    env, bot, steps, elapsed = BotBowlEnv(EnvConf(size=size), 0, away_agent="human"), RandomBot("random", 0), 0, 0.0
    while elapsed < SECONDS:
        env.reset(skip_observation=True)
        began = time.perf_counter()
        while not env.game.state.game_over:
            env.game.step(bot.act(env.game))
            steps += 1
        elapsed += time.perf_counter() - began
    return steps / elapsed


def gym(size: int, pathfinding: bool = False) -> float:
    """Random legal actions against its RandomBot."""
    env, generator = BotBowlEnv(EnvConf(size=size, pathfinding=pathfinding), 0), np.random.default_rng(0)
    mask, steps, began = env.reset()[2], 0, time.perf_counter()
    while time.perf_counter() - began < SECONDS:
        legal = np.flatnonzero(mask)
        (_, _, mask), _, done, _ = env.step(int(legal[int(generator.random() * len(legal))]))
        mask, steps = env.reset()[2] if done else mask, steps + 1
    return steps / (time.perf_counter() - began)


def pathfinding(size: int) -> float:
    importlib.import_module("botbowl.core.pathfinding.cython_pathfinding")  # it would fall back on plain Python
    return gym(size, pathfinding=True)


def forward(size: int, tried: int) -> float:
    """Its forward model: a step and its revert, for so many of RandomBot's actions at each position of random play."""
    from botbowl import RandomBot

    env, bot, steps, elapsed = BotBowlEnv(EnvConf(size=size), 0, away_agent="human"), RandomBot("random", 0), 0, 0.0
    while elapsed < SECONDS:
        env.reset(skip_observation=True)
        (game := env.game).enable_forward_model()
        while not game.state.game_over:
            actions, root = [bot.act(game) for _ in range(tried)], game.get_step()
            began = time.perf_counter()
            for action in actions:
                game.step(action)
                game.revert(root)
            steps, elapsed = steps + tried, elapsed + time.perf_counter() - began
            game.step(actions[0])
    return steps / elapsed


def a2c(size: int, threads: int) -> float:
    """Its A2C example with the tutorial's 256 hidden units, over whole updates after the first."""
    importlib.import_module("torch").set_num_threads(threads)
    example = vars(importlib.import_module("examples.a2c.a2c_example"))
    example.update(env_size=size, env_conf=EnvConf(size=size), num_hidden_nodes=256, log_interval=10**9)
    step, times = example["VecEnv"].step, []

    def timed_step(*arguments: object, **options: object) -> object:
        times.append(time.perf_counter())
        if (
            len(times) % A2C_ROLLOUT == 1
            and len(times) > 2 * A2C_ROLLOUT
            and times[-1] - times[A2C_ROLLOUT] > A2C_SECONDS
        ):
            raise StopIteration
        return step(*arguments, **options)

    example["VecEnv"].step = timed_step
    try:
        example["main"]()
    except StopIteration:
        for worker in multiprocessing.active_children():
            worker.kill()
    return float(example["num_processes"] * (len(times) - 1 - A2C_ROLLOUT) / (times[-1] - times[A2C_ROLLOUT]))


if __name__ == "__main__":
    print(globals()[sys.argv[1]](*map(int, sys.argv[2:])))
