"""What a learned Blood Bowl player makes of each position of a replay."""

import asyncio
import contextlib
import heapq
from collections.abc import Sequence

from scrimmage.bloodbowl.actions import Action
from scrimmage.bloodbowl.campaign import BloodBowlCampaign, BloodBowlReplay
from scrimmage.bloodbowl.positions import pack
from scrimmage.bloodbowl.presentation.playback import ONLY, Decision, decisions
from scrimmage.bloodbowl.recordings import coordinates
from scrimmage.bloodbowl.state import Declared, Prompt
from scrimmage.bloodbowl.views import decoded
from scrimmage.compiled.jit import Array
from scrimmage.errors import InputError
from scrimmage.games.registry import parse_campaign
from scrimmage.protocol.pb.campaign_pb2 import Opinion
from scrimmage.replays import Replay
from scrimmage.settings.deployment import Service

from ..services.liveness import Timeouts
from ..services.remote import RemoteRun
from ..trials.players import Player
from . import Json
from .library import Library
from .services import Services
from .words import label

POSITIONS_PER_CALL = 256
SHOWN_ACTIONS = 5


def _walks_on(made: Sequence[Decision], move: int) -> bool:
    """Is this the next step of a walk? Then a planner follows its plan, and decides nothing."""
    if not 0 < move < len(made):
        return False
    last, g = made[move - 1], made[move].before[0]
    stepped = decoded(last.before, last.action)[0] in (Action.MOVE, Action.STAND_UP)
    return bool(stepped and g["prompt"] == Prompt.ACTION and g["carried"] <= last.before[0]["carried"])


def _aim(made: Sequence[Decision], move: int) -> tuple[int, int] | None:
    """The kind and the square at which a planner's choice ends, unless a roll may have cut its walk short."""
    while _walks_on(made, move + 1):
        move += 1
    g, after = made[move].before[0], made[move].after[0]
    kind, square = decoded(made[move].before, made[move].action)
    if kind == Action.END_PLAYER_TURN and g["declared"] != Declared.BLOCK:
        return Action.MOVE, g["players"][g["active"]]["square"]
    cut_short = kind == Action.MOVE and square != g["ball"] and after["prompt"] != Prompt.ACTION and after["draw_count"]
    return None if cut_short else (kind, square)


def likeliest(games: Array, opinion: Opinion) -> list[tuple[int, Json]]:
    """Some actions, each in words."""
    options = []
    for chance, action in heapq.nlargest(SHOWN_ACTIONS, zip(opinion.probabilities, opinion.actions, strict=True)):
        kind, square = decoded(games, action)
        text, at = label(games[0], kind, square), coordinates(square) if square else None
        options.append((action, {"label": text, "at": at, "chance": round(chance, 4)}))
    return options


def _worded(made: Sequence[Decision], move: int, opinion: Opinion, plans: bool) -> Json:
    games = made[move].before
    played = _aim(made, move) if plans else decoded(games, made[move].action)
    options = [shown | {"played": bool(decoded(games, one) == played)} for one, shown in likeliest(games, opinion)]
    return {"value": round(opinion.value, 3), "options": options}


async def opinions(services: Services, player: Player, games: Sequence[Array], timeouts: Timeouts) -> list[Opinion]:
    """Of the side to act in each game, which is an array of one."""
    assert player.saved
    fleet, found = await services.having(Service.A2C_AGENT), list[Opinion]()
    run = RemoteRun(fleet, fleet.addresses[Service.A2C_AGENT][0], player.saved.campaign, timeouts)
    with contextlib.closing(run):
        await run.open(player.saved.tensors, frozen=True)
        for start in range(0, len(games), POSITIONS_PER_CALL):
            batch = games[start : start + POSITIONS_PER_CALL]
            found += await run.inspect(b"".join(pack(one, ONLY).tobytes() for one in batch))
    return found


def _source(replay: Replay, side: int, player: Player) -> str:
    then, now = replay.players[side].steps, player.saved.counters.steps if player.saved else 0
    if then is None or then == now:
        return ""
    return (
        f"These figures are from the run's current checkpoint, at step {now:,}. It played this game at step {then:,}."
    )


async def insights(library: Library, services: Services, name: str) -> Json:
    """For each side a note, and by move the opinion of the side that is to act, if it has one."""
    replay = library.replay(name)
    if not isinstance(replay, BloodBowlReplay):
        raise InputError("only a replay of Blood Bowl has figures")
    made = await asyncio.to_thread(decisions, replay)
    rules = parse_campaign({"game": replay.game, "size": replay.size}, name)
    notes, by_move = ["", ""], dict[int, Json]()
    for side, entrant in enumerate(replay.players):
        if entrant.policy:
            moves = [i for i, one in enumerate(made) if one.before[0]["side"] == side]
            moves = [i for i in moves if made[i].before[0]["legal_count"] > 1]
            try:
                player = (await asyncio.to_thread(library.policy, name, entrant)).for_rules(rules)
                trained = player.saved and player.saved.campaign
                plans = isinstance(trained, BloodBowlCampaign) and trained.plans
                moves = [i for i in moves if not (plans and _walks_on(made, i))]
                found = await opinions(services, player, [made[i].before for i in moves], Timeouts.of(rules))
            except InputError as error:
                notes[side] = f"No figures: {library.worded(error)}."
            else:
                searched = " The player searched, and these are its policy's figures without that."
                notes[side] = (_source(replay, side, player) + searched * entrant.name.startswith("search:")).strip()
                for move, opinion in zip(moves, found, strict=True):
                    by_move[move] = _worded(made, move, opinion, plans)
                    while plans and _walks_on(made, move := move + 1):
                        by_move[move] = by_move[move - 1]
    return {"notes": notes, "opinions": by_move}
