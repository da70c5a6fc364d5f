"""A Blood Bowl actor, "uniform": in each game that awaits it, it takes any legal action with equal chance."""

import itertools
import random
import struct

import cogment
from bloodbowl_pb2 import Action, Observation
from loopback import serve


def uint16s(data: bytes) -> tuple[int, ...]:
    return struct.unpack(f"<{len(data) // 2}H", data)


def legal_actions(observation: Observation) -> list[list[int]]:
    """One list for each game. There may be no game, and the empty answer must still be sent."""
    legal = iter(uint16s(observation.legal))
    return [list(itertools.islice(legal, count)) for count in uint16s(observation.legal_counts)]


async def uniform(session: cogment.actor.ActorSession) -> None:
    session.start()
    async for event in session.all_events():
        if event.observation and event.type == cogment.EventType.ACTIVE:
            games = legal_actions(event.observation.observation)
            session.do_action(Action(actions=[random.choice(legal) for legal in games]))


if __name__ == "__main__":
    serve(lambda context: context.register_actor(uniform, "uniform", ["coach"]), default_port=9011)
