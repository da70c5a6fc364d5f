"""The player that chooses at random."""

import functools

from scrimmage.games.scripted import serve_scripted

install = functools.partial(serve_scripted, name="random")
