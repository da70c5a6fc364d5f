"""What the champion would do in a person's place. Like any player, it is shown no dice."""

import asyncio

from scrimmage import champion
from scrimmage.bloodbowl.actions import Action
from scrimmage.bloodbowl.presentation.playback import ONLY, copied
from scrimmage.bloodbowl.rules import engine
from scrimmage.bloodbowl.views import decoded
from scrimmage.compiled.jit import Array
from scrimmage.games.kind import Games
from scrimmage.settings.campaign import Campaign

from ..services.liveness import Timeouts
from ..trials.params import trial_params
from ..trials.players import Player
from . import Json
from .boards import BloodBowlBoard, Board
from .games import LiveGame
from .insights import likeliest, opinions
from .seat import consulting
from .services import Services


async def _on_the_pitch(services: Services, player: Player, games: Array, timeouts: Timeouts) -> list[Json]:
    """Its likeliest action and, after a declaration, the one that would follow."""
    (opinion,) = await opinions(services, player, [games], timeouts)
    action, step = likeliest(games, opinion)[0]
    if decoded(games, action)[0] < Action.START_MOVE:
        return [step]
    declared = copied(games)
    engine.play(declared, ONLY, ONLY + action)
    return [step, *await _on_the_pitch(services, player, declared, timeouts)]


async def _by_asking(
    services: Services, player: Player, rules: Campaign, board: Board, seen: list[bytes]
) -> list[Json]:
    buttons, fleet, timeouts = board.prompt()["buttons"], await services.having(player.service), Timeouts.of(rules)
    with player.seated(fleet, timeouts) as seating:
        seat = await seating(0)
        (actor,) = trial_params(rules, Games(0, 0, 1), [seat], seat.address, "").actors
        async with consulting(fleet, seat.address, actor, timeouts) as agent:
            *_, answer = [await agent.act(observation) for observation in seen]
    return [{"label": button["label"], "at": None} for button in buttons if button["plan"] == board.read(answer)]


async def hint(services: Services, game: LiveGame, move: int) -> list[Json]:
    """Its steps, each with a label and perhaps a square."""
    player = await asyncio.to_thread(Player.parse(champion.NAME).for_rules, game.rules)
    game.check_asked(move)
    if isinstance(board := game.board, BloodBowlBoard):
        return await _on_the_pitch(services, player, board.game, Timeouts.of(game.rules))
    return await _by_asking(services, player, game.rules, board, list(game.seen))
