"""Short names that tell players apart in a table."""

from collections.abc import Sequence
from pathlib import PurePosixPath

from scrimmage import searching

MAX_LENGTH = 44  # room for a run's default name and a step
_GAP = "..."
_WITHIN_A_RUN = ("checkpoints", "policies", "snapshots")


def _candidates(name: str) -> list[str]:
    """Ever longer tails of a player's name. A file that is named by its step, or `best`, goes with its run's name."""
    plain, simulations = searching.split(name)
    if simulations:
        return [searching.joined(text, simulations) for text in _candidates(plain)]
    if not name.startswith("/"):
        return [name.removeprefix("grpc://")]
    *folders, last = PurePosixPath(name.removesuffix(".safetensors")).parts
    numbered = last.isdecimal() and name.endswith(".safetensors")
    if numbered and folders[-1] in _WITHIN_A_RUN:
        folders.pop()
    parts = [*folders[1:], (last.lstrip("0") or "0") if numbered else last]
    shortest = 2 if numbered or name.endswith("/best.safetensors") else 1
    return ["/".join(parts[-depth:]) for depth in range(shortest, max(shortest, len(parts)) + 1)]


def _fitted(text: str, length: int = MAX_LENGTH) -> str:
    text = "".join(character if character.isprintable() else "?" for character in text)
    if len(text) <= length:
        return text
    head = (length - len(_GAP)) // 3
    return text[:head] + _GAP + text[head + len(_GAP) - length :]


def labels(names: Sequence[str]) -> list[str]:
    """Distinct, printable and short. Where shortening makes any two alike, all end in their place in `names`."""
    options = [_candidates(name) for name in names]
    chosen = []
    for own in options:
        others = {text for other in options if other is not own for text in other}
        chosen.append(next((text for text in own if text not in others), own[0]))
    fitted = [_fitted(text) for text in chosen]
    if len(set(fitted)) == len(fitted):
        return fitted
    return [f"{_fitted(text, MAX_LENGTH - len(f' #{place}'))} #{place}" for place, text in enumerate(chosen, 1)]
