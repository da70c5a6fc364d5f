"""A replay played again, and drawn by the environment's own renderer."""

import contextlib
import io
import math
import os
import threading
from collections.abc import Callable, Iterator

import numpy as np
from PIL import Image

from scrimmage.errors import InputError

from .bank import Bank, EpisodeError, cause_of
from .campaign import TaskReplay
from .match import episode_seeds, seat_returns

MAX_PICTURES = 400
MAX_SIDE, MIN_SIDE = 480, 240  # pixels
MIN_MILLISECONDS, PAUSE_MILLISECONDS = 20, 1300

_drawing = threading.Lock()


@contextlib.contextmanager
def drawing() -> Iterator[None]:
    """Held while an environment is made, drawn or closed, as pygame has one state for the whole process."""
    os.environ.setdefault("SDL_VIDEODRIVER", "dummy")
    with _drawing:
        yield


def _play(replay: TaskReplay, bank: Bank) -> Iterator[int]:
    """The number of steps so far, after the reset and after each step."""
    values, steps = np.array(replay.actions).astype(bank.spaces.action_type), 0
    bank.reset(np.arange(1), episode_seeds(replay.seed, np.array([replay.number], np.uint64)))
    yield steps
    while len(values):
        slots = bank.asked.nonzero()[0]
        if not 0 < (count := len(slots) * bank.spaces.dimensions) <= len(values):
            break
        bank.endings[:] = 0
        bank.step(slots, values[:count].reshape(len(slots), -1))
        values, steps = values[count:], steps + 1
        yield steps
    returns = seat_returns(bank.rewards, replay.seats, replay.number)
    if len(values) or not np.allclose(sorted(returns), sorted(replay.score), 1e-3, 1e-3):
        raise InputError(
            f"its actions lead to the return {returns}, not {replay.score}: the replay is damaged, or the "
            "environment has changed, or its seed does not fix all that happens in it"
        )


def picture(bank: Bank) -> Image.Image:
    try:
        pixels = np.asarray(bank.envs[0].render())
        image = Image.fromarray(
            (pixels * 255 if pixels.dtype.kind == "f" and pixels.max() <= 1 else pixels).astype(np.uint8)
        )
    except Exception as error:
        raise InputError(f"the environment draws no picture: {cause_of(error)}") from None
    if (factor := MIN_SIDE // max(image.size)) > 1:
        image = image.resize((image.width * factor, image.height * factor), Image.Resampling.NEAREST)
    image.thumbnail((MAX_SIDE, MAX_SIDE))
    return image.convert("RGB")


def gif(replay: TaskReplay, open_bank: Callable[..., Bank], start: int, end: int | None) -> bytes:
    """A stretch of over 400 pictures is thinned evenly."""
    try:
        with drawing():
            with contextlib.closing(open_bank(replay, 1, False)) as bank:
                *_, steps = _play(replay, bank)
            end = steps if end is None else end
            if not 0 <= start <= end <= steps:
                raise InputError(f"the replay has moves 0 to {steps}, so it cannot be shown from {start} to {end}")
            every = math.ceil((end - start + 1) / MAX_PICTURES)
            shown = {*range(start, end, every), end}
            with contextlib.closing(open_bank(replay, 1, False, render_mode="rgb_array")) as bank:
                pictures = (picture(bank) for step in _play(replay, bank) if step in shown)
                first, *rest = [one.quantize(128, Image.Quantize.FASTOCTREE) for one in pictures]
                rate = bank.envs[0].metadata.get("render_fps") or 10
    except EpisodeError as error:
        raise InputError(f"{replay.game} cannot play the replay again: {error}") from None
    file, durations = io.BytesIO(), [max(MIN_MILLISECONDS, 1000 * every // rate)] * len(rest)
    first.save(file, "GIF", save_all=True, append_images=rest, duration=[*durations, PAUSE_MILLISECONDS], loop=0)
    return file.getvalue()
