"""Work for the agents: a game between two of them, and what a learned one makes of each position of a replay."""

import asyncio
import contextlib
import heapq
import secrets
from collections.abc import Sequence

from scrimmage.bloodbowl.actions import Action
from scrimmage.bloodbowl.campaign import BloodBowlCampaign, BloodBowlReplay
from scrimmage.bloodbowl.positions import pack
from scrimmage.bloodbowl.presentation.playback import ONLY, Decision, decisions
from scrimmage.bloodbowl.recordings import coordinates
from scrimmage.bloodbowl.state import Declared, Prompt
from scrimmage.bloodbowl.views import decoded
from scrimmage.errors import InputError, ScrimmageError
from scrimmage.games.registry import parse_campaign
from scrimmage.protocol.pb.campaign_pb2 import Opinion, Result
from scrimmage.replays import Replay
from scrimmage.settings.campaign import Campaign
from scrimmage.settings.deployment import Service

from .. import clock
from ..runs.replays import contestant, keep_latest, replay_of
from ..services.faults import Patience
from ..services.liveness import Timeouts
from ..services.remote import RemoteRun
from ..trials.arena import Arena
from ..trials.evaluation import evaluate
from ..trials.players import Player
from . import Json
from .library import Library
from .services import Services
from .words import label

MATCH_SECONDS = 120
POSITIONS_PER_CALL = 256
SHOWN_ACTIONS = 5


async def play_match(library: Library, services: Services, rules: Campaign, players: Sequence[Player]) -> str:
    """The name of its replay. The first player is home."""
    rules = rules.model_copy(update={"patience_seconds": 0.0})
    fleet = await services.having(*(player.service for player in players))
    arena, results = Arena(fleet, Timeouts.of(rules), Patience(0)), list[Result]()
    with contextlib.suppress(TimeoutError):
        async with clock.timeout(MATCH_SECONDS), arena.attended():
            await evaluate(arena, rules, players, 1, secrets.randbits(64), recorded=results)
    if not results:
        raise ScrimmageError(f"the game took over {MATCH_SECONDS} s, or too many moves for a replay")
    replay = replay_of(results[0], rules, [contestant(player, library.root) for player in players])
    return library.name(keep_latest(library.root, "match", replay))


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


def _worded(made: Sequence[Decision], move: int, opinion: Opinion, plans: bool) -> Json:
    games, options = made[move].before, []
    played = _aim(made, move) if plans else decoded(games, made[move].action)
    for chance, action in heapq.nlargest(SHOWN_ACTIONS, zip(opinion.probabilities, opinion.actions, strict=True)):
        kind, square = decoded(games, action)
        text, at = label(games[0], kind, square), coordinates(square) if square else None
        options.append({"label": text, "at": at, "chance": round(chance, 4), "played": bool((kind, square) == played)})
    return {"value": round(opinion.value, 3), "options": options}


async def _opinions(services: Services, player: Player, made: Sequence[Decision], timeouts: Timeouts) -> list[Opinion]:
    assert player.saved
    fleet, opinions = await services.having(Service.A2C_AGENT), list[Opinion]()
    run = RemoteRun(fleet, fleet.addresses[Service.A2C_AGENT][0], player.saved.campaign, timeouts)
    with contextlib.closing(run):
        await run.open(player.saved.tensors, frozen=True)
        for start in range(0, len(made), POSITIONS_PER_CALL):
            batch = made[start : start + POSITIONS_PER_CALL]
            opinions += await run.inspect(b"".join(pack(one.before, ONLY).tobytes() for one in batch))
    return opinions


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
    notes, opinions = ["", ""], dict[int, Json]()
    for side, entrant in enumerate(replay.players):
        if entrant.policy:
            moves = [i for i, one in enumerate(made) if one.before[0]["side"] == side]
            moves = [i for i in moves if made[i].before[0]["legal_count"] > 1]
            try:
                player = (await asyncio.to_thread(library.policy, name, entrant)).for_rules(rules)
                trained = player.saved and player.saved.campaign
                plans = isinstance(trained, BloodBowlCampaign) and trained.learner.network == "planner"
                moves = [i for i in moves if not (plans and _walks_on(made, i))]
                found = await _opinions(services, player, [made[i] for i in moves], Timeouts.of(rules))
            except InputError as error:
                notes[side] = f"No figures: {library.worded(error)}."
            else:
                notes[side] = _source(replay, side, player)
                for move, opinion in zip(moves, found, strict=True):
                    opinions[move] = _worded(made, move, opinion, plans)
                    while plans and _walks_on(made, move := move + 1):
                        opinions[move] = opinions[move - 1]
    return {"notes": notes, "opinions": opinions}
