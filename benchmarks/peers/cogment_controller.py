"""Drive the Cogment tutorial's services with its SDK, from its client folder: `rate AT_ONCE TRIALS`, or `dqn`.

It prints the seconds that it took. `dqn` adds the games played, the share of the last ones that the DQN actor won, and
whether that reached the goal. It reads the winners from the file that `cogment_seeded.py` writes.
"""

import asyncio
import collections
import contextlib
import importlib
import json
import os
import sys
import time
from pathlib import Path

WINDOW = 100
GOAL = 0.95
MOST_DQN_TRIALS = 1000  # the tutorial's campaign
MOST_DQN_SECONDS = 60


def endpoint(service: str) -> str:
    return f"grpc://127.0.0.1:{os.environ[service + '_PORT']}"


def standing() -> tuple[int, float, bool]:
    outcomes = Path(os.environ["OUTCOMES"]).read_bytes()
    latest = outcomes[-WINDOW:]
    share = sum(latest) / max(len(latest), 1)
    return len(outcomes), share, len(latest) == WINDOW and share >= GOAL


async def main(mode: str, at_once: int = 1, trials: int = MOST_DQN_TRIALS) -> None:
    cogment, settings, data = map(importlib.import_module, ("cogment", "cog_settings", "data_pb2"))
    context = cogment.Context(cog_settings=settings, user_id="bench")
    controller = context.get_controller(cogment.Endpoint(endpoint("ORCHESTRATOR")))
    players = [
        ("DQN_AGENT", "dqn_agent") if mode == "dqn" else ("RANDOM_AGENT", "random_agent"),
        ("RANDOM_AGENT", "heuristic_agent"),
    ]
    params = cogment.TrialParameters(
        settings,
        environment_endpoint=endpoint("ENVIRONMENT"),
        environment_config=data.EnvironmentConfig(target_score=5),
        actors=[
            cogment.ActorParameters(
                settings, name=name, class_name="player", endpoint=endpoint(service), implementation=name
            )
            for service, name in players
        ],
    )
    ended: dict[str, asyncio.Event] = collections.defaultdict(asyncio.Event)
    numbers = iter(range(trials))

    async def watch() -> None:  # one watch for all trials, which is faster than the tutorial's one for each
        async for trial in controller.watch_trials(trial_state_filters=[cogment.TrialState.ENDED]):
            ended[trial.trial_id].set()

    async def lane() -> None:
        for number in numbers:
            trial = await controller.start_trial(trial_id_requested=f"{os.getpid()}-{number}", trial_params=params)
            await ended[trial].wait()
            if mode == "dqn" and standing()[-1]:
                return

    watching = asyncio.create_task(watch())
    began = time.perf_counter()
    with contextlib.suppress(asyncio.TimeoutError):
        lanes = asyncio.gather(*(lane() for _ in range(at_once)))
        await asyncio.wait_for(lanes, MOST_DQN_SECONDS if mode == "dqn" else None)
    seconds = time.perf_counter() - began
    if watching.done():
        raise RuntimeError("the watch of the trials ended early") from watching.exception()
    print(json.dumps([seconds, *(standing() if mode == "dqn" else ())]), flush=True)
    os._exit(0)  # without waiting for the SDK's open streams


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1], *map(int, sys.argv[2:])))
