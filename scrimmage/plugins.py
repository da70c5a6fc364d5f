"""Plug-ins."""

import os

VARIABLE = "SCRIMMAGE_PLUGINS"


def use(*paths: str | os.PathLike[str]) -> None:
    """Name these files for this process, and for the services that it starts."""
    os.environ[VARIABLE] = os.pathsep.join(filter(None, [os.environ.get(VARIABLE), *map(os.path.abspath, paths)]))
