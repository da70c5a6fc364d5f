"""The kinds of game, by name. Each is imported when it is first asked for."""

import pkgutil
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from scrimmage.errors import InputError

if TYPE_CHECKING:
    from scrimmage.settings.campaign import Campaign

    from .kind import GameKind

KINDS = {
    "bloodbowl": "scrimmage.bloodbowl.kind:BLOOD_BOWL",
    "rps": "scrimmage.rps.kind:RPS",
    "gymnasium": "scrimmage.games.adapters.kinds:GYMNASIUM",
    "pettingzoo": "scrimmage.games.adapters.kinds:PETTINGZOO",
}
CHOICES = '"bloodbowl", "rps", "gymnasium:ID" or "pettingzoo:ID"'
ACTOR_CLASSES = {"coach": "bloodbowl", "player": "rps", "agent": "gymnasium"}  # a kind that speaks each
SHOWPIECE = "bloodbowl"  # played by an evaluation that names no game and no run
TUTORIAL = "rps"  # played by a trial that names no game, as Cogment's tutorial does
RULE_OPTIONS: dict[str, tuple[tuple[object, ...], str]] = {  # of `eval`, for keys of a game: their values, and help
    "size": ((1, 3, 5, 7, 11), "Blood Bowl's players a side.  [default: the first run's, or 11]"),
    "engine": (("native", "botbowl"), "Blood Bowl's engine.  [default: native]"),
    "pathfinding": ((), "Blood Bowl's whole moves as actions.  [default: the first run's, or off]"),
}
COMMANDS = {  # of `scrimmage`, that belong to one game: where each is, and what it does
    "entry": ("scrimmage.bloodbowl.commands:entry", "Serve a Bot Bowl entry until Ctrl-C."),
    "verify": ("scrimmage.bloodbowl.commands:verify", "Replay botbowl recordings on the native engine."),
}


def is_game(name: str) -> bool:
    return name.partition(":")[0].strip().lower() in KINDS


def find(game: str) -> "GameKind[Any]":
    if not is_game(game):
        raise InputError(f"unknown game {game!r}; it should be {CHOICES}")
    kind: GameKind[Any] = pkgutil.resolve_name(KINDS[game.partition(":")[0].strip().lower()])
    return kind


def environment_ids() -> dict[str, object]:
    """The specification of each game that another library's registry has now."""
    import gymnasium
    import pettingzoo

    for game in KINDS:  # which may register some of their own
        find(game)
    zoo = {**pettingzoo.aec_registry, **pettingzoo.parallel_registry}
    libraries = {"gymnasium": gymnasium.registry, "pettingzoo": zoo}
    return {f"{library}:{name}": spec for library, specs in libraries.items() for name, spec in specs.items()}


def kind_of(campaign: "Campaign") -> "GameKind[Any]":
    return find(campaign.game)


def overlay(defaults: Mapping[str, Any], values: Mapping[str, Any]) -> dict[str, Any]:
    """The values, and the defaults for the keys that they lack, within tables too."""
    merged = {**defaults, **values}
    for key, table in defaults.items():
        if isinstance(table, dict) and isinstance(values.get(key), dict):
            merged[key] = overlay(table, values[key])
    return merged


def parse_campaign(values: Mapping[str, Any], source: str, *, examine: bool = False) -> "Campaign":
    """Fills in the defaults for its game and algorithm. Only with `examine` is any code of the game's run."""
    from scrimmage.settings.learners import ALGORITHMS
    from scrimmage.settings.validation import lower, validate

    if not isinstance(game := values.get("game"), str) or not is_game(game):
        found = f"cannot be {game!r}" if "game" in values else "is missing"
        raise InputError(f"{source}: the key game {found}; it should be {CHOICES}")
    kind, values = find(game), dict(values)
    learner = values["learner"] if isinstance(values.get("learner"), dict) else {}
    algorithm = lower(learner.get("algorithm", "ppo" if learner.get("clip") else None))
    if algorithm is not None and (not isinstance(algorithm, str) or algorithm not in ALGORITHMS):
        raise InputError(f"{source}: learner.algorithm cannot be {algorithm!r}; it should be a2c, ppo or dqn")
    if "algorithm" in learner:
        values["learner"] = learner | {"algorithm": algorithm}
    if examine:
        values |= kind.examine(values)
    campaign: Campaign = validate(kind.campaign, overlay(kind.defaults(values, algorithm), values), source)
    return campaign
