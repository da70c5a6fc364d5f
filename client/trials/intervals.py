"""95% intervals."""

import math

Z_95 = 1.959964
_T_95 = {1: 12.706205, 2: 4.302653, 3: 3.182446, 4: 2.776445, 5: 2.570582}  # by degrees of freedom


def wilson_interval(successes: float, count: int) -> tuple[float, float]:
    """Of a proportion (Wilson, 1927). It holds up at 0% and 100%."""
    centre, scale = successes + Z_95**2 / 2, count + Z_95**2
    spread = Z_95 * math.sqrt(successes * (count - successes) / count + Z_95**2 / 4)
    return max(0.0, (centre - spread) / scale), min(1.0, (centre + spread) / scale)


def student_interval(mean: float, variance: float, count: int) -> tuple[float, float]:
    """Of the mean of two or more samples. Past the table, Student's quantile is Fisher's (1925) expansion."""
    z, freedom = Z_95, count - 1
    terms = (z, (z**3 + z) / 4, (5 * z**5 + 16 * z**3 + 3 * z) / 96, (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384)
    quantile = _T_95.get(freedom) or sum(term / freedom**power for power, term in enumerate(terms))
    spread = quantile * math.sqrt(variance / count)
    return mean - spread, mean + spread
