"""Each game's heuristic player, and the plug-ins' bots."""

import functools

from scrimmage.games.scripted import serve_scripted

install = functools.partial(serve_scripted, name="heuristic", plugged=True)
