"""The base of every settings model, and error messages that name the source, the key and the nearest valid name."""

import difflib
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, TypeVar, get_args

import pydantic
from pydantic_core import ErrorDetails

from scrimmage.errors import InputError

MAX_FILE_BYTES = 1 << 20
NEAR_NAME, NEAR_WORD = 0.85, 0.75  # difflib's ratio


def _whole(value: object) -> object:
    return int(value) if isinstance(value, float) and value.is_integer() else value


def lower(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


Count = Annotated[int, pydantic.BeforeValidator(_whole), pydantic.Field(ge=0, le=10**15)]  # also as 2e6
Fraction = Annotated[float, pydantic.Field(ge=0, le=1)]
AnyCase = pydantic.BeforeValidator(lower)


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


def _tables(annotation: Any) -> list[type[pydantic.BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, pydantic.BaseModel):
        return [annotation]
    return [table for part in get_args(annotation) for table in _tables(part)]


def keys(model: type[pydantic.BaseModel], chosen: Sequence[object] = ()) -> list[str]:
    """Every key of a model, dotted where it is in a table. Of a table with several forms, those `chosen` by name."""
    found = []
    for name, field in model.model_fields.items():
        forms = _tables(field.annotation)
        for form in [form for form in forms if form.__name__ in chosen] or forms:
            found += [f"{name}.{inner}" for inner in keys(form)]
        found.append(name)
    return found


def _explain(model: type[Settings], error: ErrorDetails) -> str:
    forms = {form.__name__ for field in model.model_fields.values() for form in _tables(field.annotation)}
    key = ".".join(part for part in error["loc"] if isinstance(part, str) and part not in forms)
    if error["type"] == "extra_forbidden":
        valid = keys(model, error["loc"])
        near = nearest(key, valid) or nearest(key.rpartition(".")[2], valid)  # or in the wrong table
        return f"unknown key {key!r}" + (f"; the nearest valid one is {near!r}" if near else "")
    problem = error["msg"].removeprefix("Value error, ").replace("Input should", "it should")
    if error["type"] == "model_type":
        problem = "it should be a table"
    if error["type"] == "missing":
        return f"the key {key} is missing"
    if isinstance(error["input"], dict) and error["type"] == "value_error":  # of a whole table
        return f"{key}: {problem}" if key else problem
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
