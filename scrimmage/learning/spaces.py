"""Observation and action spaces as plain data, so that a learner needs nothing of the environment but this."""

import math
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from scrimmage.settings.validation import Settings

MAX_VECTOR, MAX_PIXELS, MAX_CHOICES = 1 << 16, 1 << 21, 1 << 16
BOARD_SIDE, KERNELS = 19, 32

Length = Annotated[int, Field(ge=1, le=1 << 16)]
Bound = float | None  # None where there is none


class Image(Settings):
    height: Length
    width: Length
    channels: Length
    scale: float = 1.0
    """Brings its values within -1 and 1."""

    @property
    def pixels(self) -> int:
        return self.height * self.width * self.channels

    def convolutions(self, layers: int) -> tuple[list[tuple[int, int, int, int]], int]:
        """The kernels, side, stride and padding of each, and the pixels that are left.

        Strided ones first shrink a large image to a board, as in Mnih et al. (2015). So many 3x3 ones follow.
        """
        shapes, height, width = [], self.height, self.width
        while (side := min(height, width)) > BOARD_SIDE:
            stride = 4 if side > 3 * BOARD_SIDE else 2
            shapes.append((KERNELS, 2 * stride, stride, 0))
            height, width = height // stride - 1, width // stride - 1
        return shapes + [(KERNELS, 3, 1, 1)] * layers, height * width


class Spaces(Settings):
    """An observation is a vector and any number of images. An action is either discrete or continuous."""

    vector: int = Field(ge=0, le=MAX_VECTOR)
    measured: int = Field(default=0, ge=0)
    """The vector's first so many entries are measurements, which a learner may scale. The rest are 0 or 1."""
    images: list[Image] = Field(default=[], max_length=16)
    pixel_type: Literal["uint8", "float32"] = "uint8"
    choices: list[Length] = Field(default=[], max_length=1024)
    """For each dimension of a discrete action, how many values it has."""
    bounds: list[Annotated[list[Bound], Field(min_length=2, max_length=2)]] = Field(default=[], max_length=1024)
    """For each dimension of a continuous action, its lowest and highest value."""
    agents: Length = 1

    @property
    def pixels(self) -> int:
        return sum(image.pixels for image in self.images)

    @property
    def dimensions(self) -> int:
        """Of an action."""
        return len(self.choices or self.bounds)

    @property
    def outputs(self) -> int:
        """Of a policy: a logit for each value of each dimension of the action, or a mean for each dimension."""
        return sum(self.choices) or len(self.bounds)

    @property
    def action_type(self) -> str:
        return "<i4" if self.choices else "<f4"

    @property
    def row(self) -> np.dtype[np.void]:
        """One observation as it travels."""
        fields = [("vector", "<f4", (self.vector,)), ("pixels", self.pixel_type, (self.pixels,))]
        return np.dtype([*fields, ("mask", "?", (sum(self.choices),))], align=True)

    def limits(self) -> tuple[list[float], list[float]]:
        """The lowest and the highest continuous action."""
        lows = [-math.inf if low is None else low for low, _ in self.bounds]
        return lows, [math.inf if high is None else high for _, high in self.bounds]
