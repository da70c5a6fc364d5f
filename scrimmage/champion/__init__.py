"""The trained policies that come with Scrimmage: one for each size of Blood Bowl, and one for rock-paper-scissors."""

from pathlib import Path

from scrimmage.errors import InputError
from scrimmage.settings.campaign import SIZES

NAME = "champion"


def path(game: str, size: int | None = 11) -> Path:
    """The champion's checkpoint. `size` matters only in Blood Bowl."""
    if game == "rps":
        return Path(__file__).with_name("rps.safetensors")
    if game != "bloodbowl":
        raise InputError(f'there is no champion of {game!r}; the games are "bloodbowl" and "rps"')
    if size not in SIZES:
        raise InputError(f"there is no champion of size {size!r}; the sizes are 1, 3, 5, 7 and 11")
    return Path(__file__).with_name(f"botbowl-{size}.safetensors")
