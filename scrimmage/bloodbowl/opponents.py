"""The scripted coaches, by name."""

from collections.abc import Mapping
from types import MappingProxyType

from .bots import Bot, heuristic, random

SCRIPTED: Mapping[str, Bot] = MappingProxyType({"random": random.choose, "heuristic": heuristic.choose})
