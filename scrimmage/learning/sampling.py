"""Random choices that depend on a seed, an episode and a turn alone, and so not on how episodes are batched."""

import numpy as np

from . import Array

_GAMMA = np.uint64(0x9E3779B97F4A7C15)
_MIXING = tuple(map(np.uint64, (30, 0xBF58476D1CE4E5B9, 27, 0x94D049BB133111EB, 31)))


def _scramble(z: Array) -> Array:
    """The output function of SplitMix64 (Steele, Lea and Flood, 2014)."""
    first_shift, first_factor, second_shift, second_factor, last_shift = _MIXING
    z = (z ^ (z >> first_shift)) * first_factor
    z = (z ^ (z >> second_shift)) * second_factor
    scrambled: Array = z ^ (z >> last_shift)
    return scrambled


def derive(seeds: Array, numbers: Array) -> Array:
    """uint64: for each seed, one for the so-manyth thing that follows from it."""
    return _scramble(_scramble(seeds + _GAMMA) + numbers.astype(np.uint64) * _GAMMA)


def uniform(seed: int | Array, numbers: Array, turns: Array, count: int = 1) -> Array:
    """float64 [decisions, count], from 0 and below 1."""
    bits = derive(derive(~np.array(seed, np.uint64, ndmin=1), numbers), turns)[:, None]
    if count > 1:
        bits = derive(bits, np.arange(count))
    drawn: Array = (bits >> np.uint64(11)) * 2.0**-53
    return drawn


def normal(uniform_pairs: Array) -> Array:
    """Standard normal [decisions, n] from uniform [decisions, 2n] (Box and Muller, 1958)."""
    drawn: Array = np.sqrt(-2 * np.log1p(-uniform_pairs[:, ::2])) * np.cos(2 * np.pi * uniform_pairs[:, 1::2])
    return drawn


def categorical(logits: Array, counts: Array, uniform_t: Array) -> tuple[Array, Array]:
    """A place among each decision's flat float64 logits, drawn from their softmax, and its log-probability."""
    ends = counts.cumsum()
    starts = ends - counts
    shifted = logits - np.maximum.reduceat(logits, starts).repeat(counts)
    weights = np.exp(shifted)
    totals, running = np.add.reduceat(weights, starts), weights.cumsum()
    upper = running[ends - 1]
    lower = np.concatenate(([0.0], upper[:-1]))
    chosen = running.searchsorted(np.minimum(lower + uniform_t * totals, np.nextafter(upper, 0)), "right")
    chosen = np.clip(chosen, starts, ends - 1)  # only logits that are not finite lead outside
    return chosen - starts, shifted[chosen] - np.log(totals)


def epsilon_greedy(values: Array, counts: Array, epsilon: Array | float, uniform_pairs: Array) -> Array:
    """A place among each decision's flat values: the best or, by a chance of epsilon, any that is not -inf."""
    best = values == np.maximum.reduceat(values, counts.cumsum() - counts).repeat(counts)
    explored = (uniform_pairs[:, 0] < epsilon).repeat(counts) & (values > -np.inf)
    return categorical(np.where(best | explored, 0.0, -np.inf), counts, uniform_pairs[:, 1])[0]
