"""A replay as an animated GIF."""

import io
from collections.abc import Sequence
from typing import Any

import numpy as np
from PIL import Image, ImageColor, ImageDraw

from scrimmage.bloodbowl.campaign import BloodBowlReplay
from scrimmage.errors import InputError

from .presentation.drawing import ACTIVE, CROWD, FALLEN_KITS, GRASS, HEADER, KITS, LINES, USED, as_image, font
from .presentation.playback import decisions
from .state import AWAY, HOME, NOBODY, ROUNDS, Event

MAX_PICTURES = 400
STEP_MILLISECONDS, PAUSE_MILLISECONDS = 130, 1300
COLOURS = 96
NAME_CHARACTERS = 12
NAME_INKS = ("#7fb0ff", "#ff8a7a")


def _scored(game: Any) -> bool:
    return Event.TOUCHDOWN in game["events"]["event"][: game["event_count"]]


def _looks(game: Any) -> tuple[object, ...]:
    players = game["players"]
    return players["square"].tobytes(), players["up"].tobytes(), game["ball"], game["carried"], _scored(game)


def _draw(game: Any, names: Sequence[str]) -> Image.Image:
    image = as_image(game)
    pen, middle, score = ImageDraw.Draw(image), image.width / 2, game["teams"]["score"]
    pen.text((middle, 22), f"{score[HOME]} : {score[AWAY]}", LINES, font(26), anchor="mm")
    for side, offset, anchor in ((HOME, -48, "rm"), (AWAY, 48, "lm")):
        pen.text((middle + offset, 22), names[side], NAME_INKS[side], font(20), anchor=anchor)
    clock = f"Half {game['half']}, turn {max(1, game['round'])} of {ROUNDS}"
    status, ink = ("Touchdown!", ACTIVE) if _scored(game) else ("Full time" if game["side"] == NOBODY else clock, USED)
    pen.text((middle, HEADER + 8), status, ink, font(17), anchor="mm")
    return image


def _palette(sample: Sequence[Image.Image]) -> Image.Image:
    """One palette for all pictures lets each be stored as its difference from the last."""
    palette = Image.fromarray(np.concatenate([np.array(image) for image in sample])).quantize(
        COLOURS, Image.Quantize.MAXCOVERAGE
    )
    exact = (CROWD, ACTIVE, *GRASS, *KITS, *FALLEN_KITS)
    palette.putpalette(
        [*(part for colour in exact for part in ImageColor.getrgb(colour)), *(palette.getpalette() or ())]
    )
    return palette


def gif(replay: BloodBowlReplay, start: int = 0, end: int | None = None) -> bytes:
    """From the position after `start` moves to that after `end`. A stretch of over 400 pictures is thinned evenly."""
    made = decisions(replay)
    end = len(made) if end is None else end
    if not 0 <= start <= end <= len(made):
        raise InputError(f"the replay has moves 0 to {len(made)}, so it cannot be shown from {start} to {end}")
    games = [made[0].before[0], *(decision.scene() for decision in made)][start : end + 1]
    games = [game for i, game in enumerate(games) if i in (0, len(games) - 1) or _looks(game) != _looks(games[i - 1])]
    even = set(np.linspace(0, len(games) - 1, MAX_PICTURES).round().astype(int).tolist())
    games = [game for i, game in enumerate(games) if i in even or _scored(game)]
    names = [
        p.name if len(p.name) <= NAME_CHARACTERS else p.name[: NAME_CHARACTERS - 2] + "..." for p in replay.players
    ]
    names = [" ".join(name.encode(errors="replace").decode().split()) for name in names]

    palette = _palette([_draw(game, names) for game in games[:: max(1, len(games) // 6)]])
    first, *rest = (_draw(game, names).quantize(palette=palette, dither=Image.Dither.NONE) for game in games)
    durations = [PAUSE_MILLISECONDS if _scored(game) else STEP_MILLISECONDS for game in games[:-1]]
    file = io.BytesIO()
    first.save(file, "GIF", save_all=True, append_images=rest, duration=[*durations, PAUSE_MILLISECONDS], loop=0)
    return file.getvalue()
