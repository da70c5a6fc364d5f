"""Learning from a few of each decision's options: a sampled softmax (Bengio and Senécal, 2008).

A thinned batch gives each option one more fact, the logarithm of the chance that it had to be kept. Among those that
are, a logit less that logarithm gives the probability of having been the chosen one.
"""

import numpy as np

from . import Array
from .batches import OptionBatch


def _log_softmax(logits: Array, batch: OptionBatch) -> Array:
    starts = batch.starts
    shifted = logits - np.maximum.reduceat(logits, starts).repeat(batch.counts)
    result: Array = shifted - np.log(np.add.reduceat(np.exp(shifted), starts)).repeat(batch.counts)
    return result


def thin(
    batch: OptionBatch, logits: Array, choices: Array, wanted: int, uniform: Array
) -> tuple[OptionBatch, Array, Array]:
    """The thinned batch, and each choice's place and log-probability in it. `uniform` has a draw for each option."""
    log_probs, chosen = _log_softmax(logits, batch), batch.starts + choices
    log_kept = np.minimum(0, log_probs + np.float32(np.log(wanted)))
    is_kept = uniform < np.exp(log_kept)
    is_kept[chosen] = True
    kept = np.flatnonzero(is_kept)
    options = np.column_stack([batch.options.take(kept, 0), log_kept[kept]])
    thinned = OptionBatch(batch.seen, np.add.reduceat(is_kept, batch.starts, dtype=np.int64), options)
    chosen = kept.searchsorted(chosen)
    return thinned, chosen - thinned.starts, _log_softmax((log_probs - log_kept)[kept], thinned)[chosen]


def split(thinned: OptionBatch) -> tuple[OptionBatch, Array]:
    """The batch as a network takes it, and the logarithm of the chance that each option had to be kept."""
    return thinned._replace(options=thinned.options[:, :-1]), thinned.options[:, -1]
