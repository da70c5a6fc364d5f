"""Play an agent inside botbowl against one of its bots, on each side in turn. Needs an importable botbowl."""

import argparse
import itertools
import pkgutil
import traceback
from collections import Counter
from typing import Any

from scrimmage.a2c_agent import botbowl_agent
from scrimmage.bloodbowl.botbowl_bridge import import_botbowl
from scrimmage.errors import InputError

RESULTS = (
    "wins",
    "draws",
    "losses",
    "illegal actions",
    "late actions",
    "Riot crashes",
    "touchdowns",
    "touchdowns against",
)


def play(
    player: str, against: str | None, size: int, games: int, seed: int, pathfinding: bool, bot_bowl: bool
) -> Counter[str]:
    """A game that botbowl itself crashes in is replaced by the next seed's."""
    botbowl, agent = import_botbowl(), botbowl_agent(player, seed=seed)
    config = botbowl.load_config("bot-bowl" if bot_bowl else f"gym-{size}")
    config.pathfinding_enabled, config.competition_mode = pathfinding or bot_bowl, True
    rules = botbowl.load_rule_set(config.ruleset)
    teams = [botbowl.load_team_by_filename("human", rules, board_size=size) for _ in range(2)]
    tally: Counter[str] = Counter()
    act = agent.act

    def timed(game: Any) -> Any:
        action, left = act(game), game.get_seconds_left()
        tally["late actions"] += left is not None and left < 0
        return action

    agent.act = timed
    for number in itertools.count(seed):
        if (played := sum(tally[result] for result in RESULTS[:4])) == games:
            break
        rival = pkgutil.resolve_name(against)("Rival") if against else botbowl.RandomBot("Rival", seed=games + number)
        side, agents = played % 2, [rival]
        agents.insert(side, agent)
        game = botbowl.Game(str(number), *teams, *agents, config, ruleset=rules, seed=number)
        try:
            game.init()  # between two bots, this plays the whole game
        except botbowl.InvalidActionError:
            tally["illegal actions"] += 1
            continue
        except AssertionError as error:  # botbowl's own fault, when a Riot lowers a turn counter of 0
            if traceback.extract_tb(error.__traceback__)[-1].name != "add_or_skip_turn":
                raise
            tally["Riot crashes"] += 1
            continue
        ours, theirs = game.state.teams[side].state.score, game.state.teams[1 - side].state.score
        tally["wins" if ours > theirs else "draws" if ours == theirs else "losses"] += 1
        tally.update({"touchdowns": ours, "touchdowns against": theirs})
    return tally


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("player", help='a run folder, a checkpoint file, "champion", "heuristic" or "random"')
    parser.add_argument("--against", metavar="MODULE:CLASS", help="a botbowl bot (default: its RandomBot)")
    parser.add_argument("--size", type=int, choices=[1, 3, 5, 7, 11], default=11)
    parser.add_argument("--games", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0, help="of the first game")
    parser.add_argument("--pathfinding", action="store_true")
    parser.add_argument("--bot-bowl", action="store_true", help="the competition's clocks and pathfinding")
    options = parser.parse_args()
    if options.bot_bowl and options.size != 11:
        parser.error("Bot Bowl is played at size 11")
    try:
        tally = play(**vars(options))
    except InputError as error:
        parser.error(str(error))
    print(", ".join(f"{tally[result]} {result}" for result in RESULTS))


if __name__ == "__main__":
    main()
