"""Drive the Cogment tutorial's services with its SDK, from its client folder: `rate AT_ONCE TRIALS`, or `dqn`.

It prints the seconds that it took, and the share of the last trials that the DQN actor won.
"""

import asyncio
import collections
import importlib
import os
import sys
import time
from typing import Any

WINDOW = 100
MOST_DQN_TRIALS = 1000  # the tutorial's campaign


def endpoint(service: str) -> str:
    return f"grpc://127.0.0.1:{os.environ[service + '_PORT']}"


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
    numbers, wins = iter(range(trials)), collections.deque[bool](maxlen=WINDOW)

    async def watch() -> None:  # one watch for all trials, which is faster than the tutorial's one for each
        async for trial in controller.watch_trials(trial_state_filters=[cogment.TrialState.ENDED]):
            ended[trial.trial_id].set()

    async def log(session: Any) -> None:  # the orchestrator forgets an ended trial's observations
        session.start()
        samples = [sample async for sample in session.all_samples()]
        wins.append(samples[-1].get_observation("dqn_agent").observation.me.won_last)

    async def lane() -> None:
        for number in numbers:
            trial = await controller.start_trial(trial_id_requested=f"{os.getpid()}-{number}", trial_params=params)
            await ended[trial].wait()
            if sum(wins) >= 0.95 * WINDOW:
                return

    tasks = [asyncio.create_task(watch())]
    if mode == "dqn":
        params.datalog_endpoint = endpoint("DATALOG")
        context.register_datalog(log)
        served = cogment.ServedEndpoint(port=int(os.environ["DATALOG_PORT"]))
        tasks.append(asyncio.create_task(context.serve_all_registered(served)))
        await asyncio.sleep(1)
    began = time.perf_counter()
    await asyncio.gather(*(lane() for _ in range(at_once)))
    print([time.perf_counter() - began, sum(wins) / WINDOW], flush=True)
    os._exit(0)  # the SDK's server does not stop when it is cancelled


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1], *map(int, sys.argv[2:])))
