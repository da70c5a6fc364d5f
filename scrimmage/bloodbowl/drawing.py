"""A game record as text or as a picture. Nothing is mirrored: home attacks towards the left."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from .jit import Array
from .recordings import coordinates
from .state import AWAY, HOME, NOBODY, NOWHERE, Place, Prompt, Role, Weather

SIDE_NAMES = ("home", "away")
CELL = 32  # pixels
HEADER = 48
NARROWEST = 12 * CELL  # that the heading fits into
CROWD, GRASS, LINES = "#23272e", ("#3f7d45", "#45864b"), "#e8efe6"
KITS, FALLEN_KITS, END_ZONES = ("#2f6fde", "#d6402f"), ("#24406f", "#6e2b24"), ("#3b6a86", "#86603f")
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


def _heading(game: Any) -> list[str]:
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
    return "".join(line.rstrip() + "\n" for line in [*_heading(game), columns, *rows])


def as_picture(game: Any) -> Array:
    """uint8 [height, width, 3]. Home is blue. Fallen players lie flat, and used ones have a grey rim."""
    width, height = int(game["width"]), int(game["height"])
    image = Image.new("RGB", (max(NARROWEST, width * CELL), HEADER + height * CELL), CROWD)
    pen, font = ImageDraw.Draw(image), ImageFont.load_default(15)
    left = (image.width - width * CELL) // 2

    def box(x: float, y: float, across: float, down: float) -> tuple[float, float, float, float]:
        """Around the middle of a square, with half-sizes in squares."""
        middle_x, middle_y = left + (x + 0.5) * CELL, HEADER + (y + 0.5) * CELL
        return middle_x - across * CELL, middle_y - down * CELL, middle_x + across * CELL, middle_y + down * CELL

    pen.multiline_text((8, 6), "\n".join(_heading(game)), LINES, font)
    defended = {1: END_ZONES[AWAY], width - 2: END_ZONES[HOME]}
    for y in range(1, height - 1):
        for x in range(1, width - 1):
            pen.rectangle(box(x, y, 0.5, 0.5), defended.get(x, GRASS[(x + y) % 2]), GRASS[0])
    for across in (0, width / 2 - 2, width / 2 - 1):  # the halfway line, the goal lines and the edge
        pen.rectangle(box((width - 1) / 2, (height - 1) / 2, across, height / 2 - 1), outline=LINES)
    for figure in _figures(game):
        rim = ACTIVE if figure.active else USED if figure.used else LINES
        body = box(figure.x, figure.y, 0.42, 0.42 if figure.up else 0.27)
        pen.ellipse(body, (KITS if figure.up else FALLEN_KITS)[figure.side], rim, 3 if figure.active else 2)
        label = figure.initial + "z" * figure.stunned
        pen.text(box(figure.x, figure.y, 0, 0)[:2], label, USED if figure.used else "white", font, anchor="mm")
    if game["ball"] != NOWHERE:
        x, y = coordinates(int(game["ball"]))
        aside = 0.27 if game["at"][game["ball"]] != NOBODY else 0.0
        pen.ellipse(box(x + aside, y + aside, 0.24, 0.16), None if game["in_air"] else LEATHER, "black", 2)
    return np.array(image)
