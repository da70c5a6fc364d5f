"""Scrimmage: a reinforcement-learning platform of Cogment-compatible services. See docs/python-api.md.

Everything here is imported when it is first used.
"""

import importlib.util
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from scrimmage import register as register
    from scrimmage.agents import load as load
    from scrimmage.client.api import compare as compare  # noqa: TID251
    from scrimmage.client.api import evaluate as evaluate  # noqa: TID251
    from scrimmage.client.api import export as export  # noqa: TID251
    from scrimmage.client.api import imitate as imitate  # noqa: TID251
    from scrimmage.client.api import sweep as sweep  # noqa: TID251
    from scrimmage.client.api import tournament as tournament  # noqa: TID251
    from scrimmage.client.api import train as train  # noqa: TID251

__all__ = ["compare", "evaluate", "export", "imitate", "load", "register", "sweep", "tournament", "train"]
_FUNCTIONS = {name: "client.api" for name in __all__ if name != "register"} | {"load": "agents"}


def __getattr__(name: str) -> Any:
    if name in _FUNCTIONS:
        return getattr(importlib.import_module(f"{__name__}.{_FUNCTIONS[name]}"), name)
    if not name.startswith("_") and importlib.util.find_spec(f"{__name__}.{name}"):
        return importlib.import_module(f"{__name__}.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
