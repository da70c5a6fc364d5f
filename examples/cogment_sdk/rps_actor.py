"""A rock-paper-scissors actor, "copycat": it opens with rock, then plays its opponent's last move."""

import cogment
from loopback import serve
from rps_pb2 import ROCK, PlayerAction


async def copycat(session: cogment.actor.ActorSession) -> None:
    session.start()
    async for event in session.all_events():
        if event.observation and event.type == cogment.EventType.ACTIVE:
            them = event.observation.observation.them
            session.do_action(PlayerAction(move=them.last_move if them.HasField("last_move") else ROCK))


if __name__ == "__main__":
    serve(lambda context: context.register_actor(copycat, "copycat", ["player"]), default_port=9010)
