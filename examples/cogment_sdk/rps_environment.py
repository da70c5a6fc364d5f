"""A rock-paper-scissors environment, "rps": the first to win `target_score` rounds earns 1, and the other -1."""

import cogment
from loopback import serve
from rps_pb2 import Observation, PlayerState

DEFAULT_TARGET_SCORE = 3
MAX_ROUNDS = 100  # two copycats would draw for ever


async def rps(session: cogment.environment.EnvironmentSession) -> None:
    target = (session.config and session.config.target_score) or DEFAULT_TARGET_SCORE
    names = [actor.actor_name for actor in session.get_active_actors()]
    players = [PlayerState(), PlayerState()]

    def observations() -> list[tuple[str, Observation]]:
        return [(name, Observation(me=players[seat], them=players[1 - seat])) for seat, name in enumerate(names)]

    session.start(observations())
    rounds = 0
    async for event in session.all_events():
        if not event.actions:
            continue
        rounds += 1
        moves = [received.action.move for received in event.actions]
        for seat, player in enumerate(players):
            player.last_move = moves[seat]
            player.won_last = (moves[seat] - moves[1 - seat]) % 3 == 1  # each move beats the one numbered before it
            player.score += player.won_last
        decided = any(player.score == target for player in players)
        if decided:
            for name, player in zip(names, players, strict=True):
                session.add_reward(value=1 if player.won_last else -1, confidence=1, to=[name])
        if decided or rounds == MAX_ROUNDS or event.type == cogment.EventType.ENDING:
            session.end(observations())
        else:
            session.produce_observations(observations())


if __name__ == "__main__":
    serve(lambda context: context.register_environment(rps, "rps"), default_port=9012)
