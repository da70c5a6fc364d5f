"""Hold a Bot Bowl series, with its clocks, against a running `scrimmage entry`. Needs botbowl, and not Scrimmage."""

import argparse
import pkgutil
import time

import botbowl
from botbowl.ai.competition.python_socket import DEFAULT_PORT, DEFAULT_TOKEN, PythonSocketClient


class Watched(PythonSocketClient):
    """botbowl forgives an illegal action and forces a late one, but counts neither."""

    calls = illegal = late = 0
    slowest = 0.0

    def _send_command(self, command, *, game, **options):
        limits, began = game.config.time_limits, time.monotonic()
        allowed = {"new_game": limits.init, "end": limits.end}.get(command.value) or game.get_seconds_left()
        answer = super()._send_command(command, game=game, **options)
        taken = time.monotonic() - began
        self.calls, self.slowest = self.calls + 1, max(self.slowest, taken)
        self.late += allowed is not None and taken > allowed
        self.illegal += not game._is_action_allowed(answer)
        return answer


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, default=DEFAULT_PORT)
    parser.add_argument("--against", metavar="MODULE:CLASS", default="botbowl:RandomBot", help="a botbowl bot")
    parser.add_argument("--games", type=int, default=10, help="an even number")
    options = parser.parse_args()
    config = botbowl.load_config("bot-bowl")
    rules = botbowl.load_rule_set(config.ruleset)
    teams = [botbowl.load_team_by_filename("human", rules) for _ in range(2)]
    entry = Watched("Entry", "127.0.0.1", options.port, DEFAULT_TOKEN)
    rival = pkgutil.resolve_name(options.against)("Rival")
    results = botbowl.Competition(entry, rival, *teams, config, rules, None, options.games).run()
    print(f"{results.wins['Entry']} wins, {results.undecided} draws, {results.wins['Rival']} losses")
    print(f"{entry.calls} calls: {entry.illegal} illegal, {entry.late} late; the slowest took {entry.slowest:.1f} s")


if __name__ == "__main__":
    main()
