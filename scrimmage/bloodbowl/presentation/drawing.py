"""A game record as text or as a picture. Nothing is mirrored: home attacks towards the left."""

import functools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from scrimmage.bloodbowl.recordings import coordinates
from scrimmage.bloodbowl.state import AWAY, HOME, NOBODY, NOWHERE, Place, Prompt, Role, Weather
from scrimmage.compiled.jit import Array

SIDE_NAMES = ("home", "away")
CELL = 32  # pixels
HEADER = 48
SMOOTHING = 4  # pieces are drawn so many times larger, and reduced
NARROWEST = 12 * CELL  # that the heading fits into
CROWD, GRASS, LINES = "#23272e", ("#3f7d45", "#45864b"), "#e8efe6"
KITS, FALLEN_KITS, END_ZONES = ("#2f6fde", "#d6402f"), ("#24406f", "#6e2b24"), ("#3b6a96", "#96503f")
ACTIVE, LEATHER, USED = "#ffe14d", "#f2a33c", "#9aa0a6"


class _Figure(NamedTuple):
    x: int
    y: int
    side: int
    initial: str
    up: bool
    stunned: bool
    used: bool
    active: bool


def _figures(game: Any) -> Iterator[_Figure]:
    for p, player in enumerate(game["players"][: 2 * game["roster"]]):
        if player["place"] == Place.PITCH:
            x, y = coordinates(int(player["square"]))
            up, stunned, used = (bool(player[flag]) for flag in ("up", "stunned", "used"))
            yield _Figure(
                x, y, int(player["side"]), Role(player["role"]).name[0], up, stunned, used, p == game["active"]
            )


def _words(name: str) -> str:
    return name.lower().replace("_", " ")


def heading(game: Any) -> list[str]:
    (home, away), rerolls, side = game["teams"]["score"], game["teams"]["rerolls"], game["side"]
    waiting = "game over" if side == NOBODY else f"{SIDE_NAMES[side]} to decide: {_words(Prompt(game['prompt']).name)}"
    weather = _words(Weather(game["weather"]).name)
    return [
        f"home {home} - {away} away, half {game['half']}, round {game['round']}, {weather}",
        f"re-rolls {rerolls[HOME]} - {rerolls[AWAY]}, {waiting}",
    ]


def as_text(game: Any) -> str:
    """Home's players are capitals. Before a player, > is active, _ prone and ~ stunned. The ball is *."""
    width, height = int(game["width"]), int(game["height"])
    cells = [[[" ", " ", " "] for _ in range(width)] for _ in range(height)]
    for row in cells[1:-1]:
        for x in range(1, width - 1):
            row[x][1] = ":" if x in (1, width - 2) else "."
    for figure in _figures(game):
        mark = "~" if figure.stunned else "_" if not figure.up else ">" if figure.active else " "
        cells[figure.y][figure.x][:2] = mark, figure.initial if figure.side == HOME else figure.initial.lower()
    if game["ball"] != NOWHERE:
        x, y = coordinates(int(game["ball"]))
        cells[y][x][2] = "*"
    columns = "  " + "".join(f"{x:2} " for x in range(width))
    rows = [f"{y:2}" + "".join(map("".join, row)) for y, row in enumerate(cells)]
    return "".join(line.rstrip() + "\n" for line in [*heading(game), columns, *rows])


@functools.cache
def font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)


def _left(width: int) -> int:
    return max(0, NARROWEST - width * CELL) // 2


@functools.cache
def _field(width: int, height: int) -> Image.Image:
    """Each end zone has the colour of the side that scores in it."""
    image = Image.new("RGB", (max(NARROWEST, width * CELL), HEADER + height * CELL), CROWD)
    pen = ImageDraw.Draw(image)

    def box(x: int, y: int, across: int, down: int) -> tuple[int, int, int, int]:
        left, top = _left(width) + x * CELL, HEADER + y * CELL
        return left, top, left + across * CELL, top + down * CELL

    attacked = {1: END_ZONES[HOME], width - 2: END_ZONES[AWAY]}
    for y in range(1, height - 1):
        for x in range(1, width - 1):
            pen.rectangle(box(x, y, 1, 1), attacked.get(x, GRASS[(x + y) % 2]))
    for across in (1, width // 2 - 1, width - 3, width - 2):  # the goal lines, the halfway line and the edge
        pen.rectangle(box(1, 1, across, height - 2), outline=LINES)
    return image


@functools.cache
def _piece(across: float, down: float, fill: str | None, rim: str, label: str = "", ink: str = "") -> Image.Image:
    """An ellipse in the middle of a square, with half-sizes in squares."""
    side = CELL * SMOOTHING
    image = Image.new("RGBA", (side, side))
    pen, box = ImageDraw.Draw(image), [side * (0.5 + half) for half in (-across, -down, across, down)]
    pen.ellipse(box, fill, rim, SMOOTHING * (3 if rim == ACTIVE else 2))
    if label:
        pen.text((side / 2, side / 2), label, ink, font(15 * SMOOTHING), anchor="mm", stroke_width=1)
    return image.reduce(SMOOTHING)


def as_image(game: Any, lines: Sequence[str] = ()) -> Image.Image:
    """Home is blue. Fallen players lie flat, and used ones have a grey rim."""
    width = int(game["width"])
    image = _field(width, int(game["height"])).copy()

    def place(piece: Image.Image, x: float, y: float) -> None:
        image.paste(piece, (_left(width) + round(x * CELL), HEADER + round(y * CELL)), piece)

    ImageDraw.Draw(image).multiline_text((8, 6), "\n".join(lines), LINES, font(15))
    for figure in _figures(game):
        rim = ACTIVE if figure.active else USED if figure.used else LINES
        kit, label = (KITS if figure.up else FALLEN_KITS)[figure.side], figure.initial + "z" * figure.stunned
        piece = _piece(0.45, 0.45 if figure.up else 0.3, kit, rim, label, USED if figure.used else "white")
        place(piece, figure.x, figure.y)
    if game["ball"] != NOWHERE:
        x, y = coordinates(int(game["ball"]))
        aside = 0.27 if game["at"][game["ball"]] != NOBODY else 0.0
        fill, rim = (None, LEATHER) if game["in_air"] else (LEATHER, "black")
        place(_piece(0.3, 0.21, fill, rim), x + aside, y + aside)
    return image


def as_picture(game: Any) -> Array:
    """uint8 [height, width, 3]."""
    return np.array(as_image(game, heading(game)))
