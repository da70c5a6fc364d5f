"""Bots, reward terms, networks and environments by name: the built-in ones, and those that plug-ins register.

Only a file or a package that this process's operator has named is ever run. A run or a message gives names alone.
"""

from .loading import HOW, find, is_loading, load, offers, refresh, use, variables
from .registry import Entry, Offer, PluginError

__all__ = [
    "HOW",
    "Entry",
    "Offer",
    "PluginError",
    "find",
    "is_loading",
    "load",
    "offers",
    "refresh",
    "use",
    "variables",
]
