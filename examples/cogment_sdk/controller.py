"""A controller: it starts games of rock-paper-scissors between two actors, and prints how long each one lasted."""

import argparse
import asyncio
import logging
import sys

import cog_settings
import cogment
import grpc
from rps_pb2 import EnvironmentConfig


def actor(name: str, player: str) -> cogment.ActorParameters:
    endpoint, _, implementation = player.rpartition("/")
    return cogment.ActorParameters(
        cog_settings, name=name, class_name="player", endpoint=endpoint, implementation=implementation
    )


async def main(options: argparse.Namespace) -> None:
    context = cogment.Context(user_id="example", cog_settings=cog_settings)
    controller = context.get_controller(cogment.Endpoint(options.orchestrator))
    params = cogment.TrialParameters(
        cog_settings,
        environment_endpoint=options.environment,
        environment_implementation="rps",
        environment_config=EnvironmentConfig(target_score=5),
        actors=[actor("first", options.first), actor("second", options.second)],
    )
    running = {await controller.start_trial(trial_params=params) for _ in range(options.games)}
    # A watch begins with the trials that ended lately, so none is missed.
    async for trial in controller.watch_trials([cogment.TrialState.ENDED], full_info=True):
        if trial.trial_id in running:
            running.remove(trial.trial_id)
            print(f"Trial {trial.trial_id} ended after {trial.tick_id} rounds")
        if not running:
            return
    sys.exit("Error: the orchestrator went away")


if __name__ == "__main__":
    logging.basicConfig()
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("--orchestrator", default="grpc://127.0.0.1:9000", help="its endpoint")
    parser.add_argument("--environment", default="grpc://127.0.0.1:9001", help="its endpoint")
    parser.add_argument("--first", default="grpc://127.0.0.1:9002/random_agent", help="ENDPOINT/IMPLEMENTATION")
    parser.add_argument("--second", default="grpc://127.0.0.1:9004/heuristic_agent", help="ENDPOINT/IMPLEMENTATION")
    parser.add_argument("--games", type=int, choices=range(1, 33), default=5, metavar="1..32", help="played at once")
    try:
        asyncio.run(main(parser.parse_args()))
    except grpc.aio.AioRpcError as error:
        sys.exit(f"Error: the orchestrator answered {error.code().name}: {error.details()}")
