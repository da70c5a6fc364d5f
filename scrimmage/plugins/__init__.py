"""Bots, reward terms, networks and environments by name: the built-in ones, and those that plug-ins register.

Only a file or a package that this process's operator has named is ever run. A run or a message gives names alone.
"""

from .loading import HOW, files, find, is_loading, load, offers, renew, use, variables
from .registry import Offer, PluginError, Registration

__all__ = [
    "HOW",
    "Offer",
    "PluginError",
    "Registration",
    "files",
    "find",
    "is_loading",
    "load",
    "offers",
    "renew",
    "use",
    "variables",
]
