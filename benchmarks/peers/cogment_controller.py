"""Drive the Cogment tutorial's services with its SDK, from its client folder: `rate AT_ONCE TRIALS`, or `dqn`."""

import asyncio
import collections
import importlib
import os
import sys
import time
from typing import Any

WINDOW = 100
MOST_DQN_TRIALS = 5000


def endpoint(service: str) -> str:
    return f"grpc://127.0.0.1:{os.environ[service + '_PORT']}"


async def main(mode: str, at_once: int = 1, trials: int = MOST_DQN_TRIALS) -> float:
    cogment, settings, data = map(importlib.import_module, ("cogment", "cog_settings", "data_pb2"))
    controller = cogment.Context(cog_settings=settings, user_id="bench").get_controller(
        cogment.Endpoint(endpoint("ORCHESTRATOR"))
    )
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
    numbers, wins = iter(range(trials)), collections.deque[bool](maxlen=WINDOW)

    async def watch() -> None:  # one watch for all trials, which is faster than the tutorial's one for each
        async for trial in controller.watch_trials(trial_state_filters=[cogment.TrialState.ENDED]):
            ended[trial.trial_id].set()

    async def first_player_won(trial: str) -> bool:
        api: Any = importlib.import_module("cogment.api.orchestrator_pb2")
        request = api.TrialInfoRequest(get_latest_observation=True)
        last = (
            (await controller._lifecycle_stub.GetTrialInfo(request, metadata=[("trial-id", trial)]))
            .trial[0]
            .latest_observation
        )
        return bool(data.Observation.FromString(last.observations[last.actors_map[0]]).me.won_last)

    async def lane() -> None:
        for number in numbers:
            trial = await controller.start_trial(trial_id_requested=f"{os.getpid()}-{number}", trial_params=params)
            await ended[trial].wait()
            if mode == "dqn":
                wins.append(await first_player_won(trial))
                if sum(wins) >= 0.95 * WINDOW:
                    return

    watcher, began = asyncio.create_task(watch()), time.perf_counter()
    await asyncio.gather(*(lane() for _ in range(at_once)))
    watcher.cancel()
    seconds = time.perf_counter() - began
    return seconds if mode == "dqn" else trials / seconds


if __name__ == "__main__":
    print(asyncio.run(main(sys.argv[1], *map(int, sys.argv[2:]))))
