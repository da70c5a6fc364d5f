"""A metric and its values, as people read them."""

from .estimates import Estimate
from .groups import SHARES

_WORDS = {"win_rate": "Win rate", "score": "Score", "mean_return": "Return", "mean_length": "Steps an episode"}


def in_words(metric: str) -> str:
    return _WORDS.get(metric) or f"{metric.replace('_against', ' conceded').capitalize()} a game"


def value_text(value: float, metric: str) -> str:
    if metric in SHARES:
        return f"{value:.1%}"
    return f"{value:,.1f}" if abs(value) >= 10 else f"{value:#.3g}"


def interval_text(estimate: Estimate, metric: str) -> str:
    return " to ".join(value_text(bound, metric) for bound in estimate.interval) if estimate.interval else "-"
