"""The base of every settings model, and error messages that name the source, the key and the nearest valid name."""

import difflib
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import pydantic
from pydantic_core import ErrorDetails

from scrimmage.errors import InputError

MAX_FILE_BYTES = 1 << 20
NEAR_NAME, NEAR_WORD = 0.85, 0.75  # difflib's ratio


class Settings(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(
        extra="forbid", frozen=True, strict=True, allow_inf_nan=False, use_attribute_docstrings=True
    )

    @pydantic.field_validator("*", mode="before")
    @classmethod
    def _plain(cls, value: Any) -> Any:
        """A NumPy scalar counts as the Python value that it holds."""
        return value.item() if getattr(value, "ndim", None) == 0 else value

    @staticmethod
    def spell(key: str) -> str:
        """A key as users write it."""
        return key


Model = TypeVar("Model", bound=Settings)


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", name)


def nearest(name: str, valid: Iterable[str]) -> str | None:
    """The most alike of the names that are near: nearly the same, or with nearly each of this one's words."""
    name = name.lower()
    words = _words(name)

    def is_near(other: str) -> bool:
        has_words = words and all(difflib.get_close_matches(word, _words(other), cutoff=NEAR_WORD) for word in words)
        return bool(has_words or difflib.get_close_matches(name, [other], cutoff=NEAR_NAME))

    return next(iter(difflib.get_close_matches(name, list(filter(is_near, valid)), n=1, cutoff=0)), None)


def keys(model: type[pydantic.BaseModel]) -> list[str]:
    """Every key of a model, dotted where it is in a table."""
    found = []
    for name, field in model.model_fields.items():
        found.append(name)
        if isinstance(field.annotation, type) and issubclass(field.annotation, pydantic.BaseModel):
            found += [f"{name}.{inner}" for inner in keys(field.annotation)]
    return found


def _explain(model: type[Settings], error: ErrorDetails) -> str:
    key = ".".join(part for part in error["loc"] if isinstance(part, str))
    if error["type"] == "extra_forbidden":
        near = nearest(key, keys(model)) or nearest(key.rpartition(".")[2], keys(model))  # or in the wrong table
        return f"unknown key {key!r}" + (f"; the nearest valid one is {near!r}" if near else "")
    problem = error["msg"].removeprefix("Value error, ").replace("Input should", "it should")
    if error["type"] == "model_type":
        problem = "it should be a table"
    return f"{model.spell(key)} cannot be {error['input']!r}: {problem}" if key else problem


def validate(model: type[Model], values: Mapping[str, Any], source: str) -> Model:
    try:
        return model.model_validate(values)
    except pydantic.ValidationError as failure:
        raise InputError(f"{source}: " + "; ".join(_explain(model, error) for error in failure.errors())) from None


def read_text(path: Path) -> str:
    """A small UTF-8 file, with or without a BOM, with any line ends."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(MAX_FILE_BYTES + 1)
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save it with that encoding") from None
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    if len(text) > MAX_FILE_BYTES:
        raise InputError(f"{path} is over the limit of 1 MB for a settings file")
    return text
