"""Stable-Baselines3 on RL Zoo's tuned settings, in a Python that has both. Prints one JSON object.

sb3.py ALGORITHM ID SEED TARGET|- EPISODES [SECONDS]: until the last so many training episodes average the target, the
Zoo's steps are used up, or the time is.
"""

import collections
import importlib.util
import json
import math
import re
import sys
import time
from pathlib import Path
from typing import Any

import stable_baselines3
import torch
import yaml
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecNormalize


def tuned(algorithm: str, name: str) -> dict[str, Any]:
    """Read from the Zoo's own files. It may list a task under an earlier version."""
    spec = importlib.util.find_spec("rl_zoo3")
    assert spec
    assert spec.origin
    tasks = yaml.safe_load((Path(spec.origin).parent / "hyperparams" / f"{algorithm}.yml").read_text())
    settings = dict(tasks.get(name) or tasks[max(key for key in tasks if key.startswith(re.sub(r"\d+$", "", name)))])
    for key, value in settings.items():
        if isinstance(value, str) and value.startswith("lin_"):
            settings[key] = lambda remaining, first=float(value[4:]): remaining * first
        elif key == "policy_kwargs":
            settings[key] = eval(value, {"nn": torch.nn})  # the Zoo writes these as Python
    return settings


def main(algorithm: str, name: str, seed: str, target: str, episodes: str, seconds: str = "inf") -> None:
    torch.set_num_threads(1)
    settings, deadline = tuned(algorithm, name), time.time() + float(seconds)
    env, steps = make_vec_env(name, settings.pop("n_envs", 1), int(seed)), int(settings.pop("n_timesteps"))
    if settings.pop("normalize", False):
        env = VecNormalize(env, gamma=settings["gamma"])
    if algorithm == "dqn":  # it may go on past the Zoo's steps, with the same schedule
        steps, settings["exploration_fraction"] = 10 * steps, settings["exploration_fraction"] / 10
    model = getattr(stable_baselines3, algorithm.upper())(env=env, seed=int(seed), device="cpu", **settings)
    recent, goal = collections.deque[float](maxlen=int(episodes)), math.inf if target == "-" else float(target)

    def is_solved() -> bool:
        return len(recent) == recent.maxlen and sum(recent) >= goal * len(recent)

    def goes_on(variables: dict[str, Any], _: object) -> bool:
        recent.extend(float(info["episode"]["r"]) for info in variables["infos"] if "episode" in info)
        return not is_solved() and time.time() < deadline

    model.learn(steps, goes_on)
    mean = sum(recent) / max(1, len(recent))
    print(json.dumps({"at": time.time(), "solved": is_solved(), "steps": model.num_timesteps, "return": mean}))


if __name__ == "__main__":
    main(*sys.argv[1:])
