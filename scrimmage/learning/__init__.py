"""What every learner needs, whatever the game: ticks, batches, encoders, sampling, rollouts and returns. NumPy only."""

from typing import Any

import numpy as np

Array = np.ndarray[Any, np.dtype[Any]]
