"""The trained policies that come with Scrimmage."""

from pathlib import Path

from scrimmage.games.registry import find

NAME = "champion"


def path(game: str, size: int | None = 11) -> Path:
    """The champion's checkpoint. `size` matters only in a game that comes in sizes."""
    return Path(__file__).with_name(f"{find(game).champion(size)}.safetensors")
