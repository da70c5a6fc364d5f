"""Games put into a chosen position and played with scripted dice. Home attacks towards x = 1."""

import numpy as np

from scrimmage.bloodbowl import log, recordings
from scrimmage.bloodbowl.actions import Action, simple_count
from scrimmage.bloodbowl.rules import engine
from scrimmage.bloodbowl.state import AWAY, BOARDS, NOWHERE, ROW, Place, Prompt, Weather, blank_game

ONLY = np.zeros(1, np.int64)
NW, N, NE, W, E, SW, S, SE = range(1, 9)  # on the D8
SKULL, BOTH_DOWN, PUSH, STUMBLES, POW = range(1, 6)  # on the block die
HOLDS = [1, 2]  # an armour roll


def square(x, y):
    return (y + 1) * ROW + x


class Scene:
    """Players are named by a role's initial, a capital for home, and a count from the second on: "L", "L2", "b"."""

    def __init__(self, size=11, raw_mask=False):
        self.size, self.board = size, BOARDS[size]
        self.games = blank_game(size, raw_mask)
        self.g = self.games[0]
        engine.start(self.games, ONLY, np.uint64(0), np.zeros(1, np.uint64))
        self.g["logging"] = True
        roster = self.board.roster
        names = [f"{role}{roster[: i + 1].count(role)}".removesuffix("1") for i, role in enumerate(roster)]
        self.names = names + [name.lower() for name in names]

    def index(self, kind, at=None):
        if at is None:
            return int(kind)
        x, y = self.where(at) if isinstance(at, str) else at
        x = self.board.width - 1 - x if self.g["side"] == AWAY else x
        return simple_count(self.size) + ((kind - Action.PLACE_BALL) * self.board.height + y) * self.board.width + x

    def play(self, kind, at=None, dice=()):
        """The action must be legal, and must draw exactly these dice."""
        recordings.script_dice(self.games, list(dice))
        assert engine.play(self.games, ONLY, np.array([self.index(kind, at)])) == -1, f"{kind!r} {at} is illegal"
        assert [value for _, _, value in self.seen["draws"]] == list(dice)
        return self

    def allows(self, kind, at=None):
        return self.index(kind, at) in self.seen["legal"]

    def squares(self, kind):
        cells = [(x, y) for x in range(self.board.width) for y in range(self.board.height)]
        legal = self.seen["legal"]
        return {cell for cell in cells if self.index(kind, cell) in legal}

    def player(self, name):
        return self.g["players"][self.names.index(name)]

    def where(self, name):
        return tuple(recordings.coordinates(int(self.player(name)["square"])))

    def condition(self, name):
        player = self.player(name)
        if player["place"] != Place.PITCH:
            return Place(player["place"]).name.lower()
        return "stunned" if player["stunned"] else "standing" if player["up"] else "prone"

    @property
    def seen(self):
        return recordings.describe(self.games)

    @property
    def asks(self):
        return int(self.g["side"]), Prompt(self.g["prompt"])

    @property
    def ball(self):
        """The name of its carrier, or else its square."""
        if self.g["carried"]:
            return self.names[self.g["at"][self.g["ball"]]]
        return tuple(recordings.coordinates(int(self.g["ball"])))

    @property
    def log(self):
        return log.read(self.g)

    @property
    def events(self):
        return [(name, self.names[p]) for name, _, p in self.seen["events"]]


def before_setup(size=11, weather=(3, 4), fans=(3, 3, 3, 3), raw_mask=False):
    """Home has chosen to receive."""
    scene = Scene(size, raw_mask).play(Action.START_GAME, dice=[*weather, *fans])
    return scene.play(Action.HEADS, dice=[0]).play(Action.RECEIVE)


def before_kick(**options):
    """At size 11, in the spread against the wedge."""
    return before_setup(**options).play(Action.FORMATION_1).play(Action.FORMATION_4)


def home_turn(
    ball=(26, 15), prone=(), rerolls=0, bribes=0, weather=Weather.NICE, raw_mask=False, pathfinding=False, **squares
):
    """Home's first turn at size 11, with only the named players on the pitch. `ball` is a square or a name."""
    scene = before_kick(raw_mask=raw_mask).play(Action.PLACE_BALL, (24, 3), dice=[S, 1, 1, 1, S])
    for name in scene.names:
        player = scene.player(name)
        player["place"] = Place.PITCH if name in squares else Place.RESERVES
        player["square"] = square(*squares[name]) if name in squares else NOWHERE
        player["up"] = name not in prone
    g = scene.g
    g["ball"], g["carried"] = square(*squares.get(ball, ball)), ball in squares
    g["teams"]["rerolls"], g["teams"]["bribes"], g["weather"] = rerolls, bribes, weather
    g["pathfinding"] = pathfinding
    engine.refresh(scene.games)
    return scene
