"""Running the files and the entry points that the operator has named, and finding what they register."""

import contextlib
import importlib.util
import itertools
import os
import sys
import threading
from collections.abc import Container, Iterator
from pathlib import Path

from scrimmage.errors import InputError
from scrimmage.games.registry import environment_ids

from . import sources
from .registry import ENTRIES, Offer, PluginError, Registration, add, describe
from .sources import Source

VARIABLE = "SCRIMMAGE_PLUGINS"
ENTRY_POINTS = "scrimmage.plugins"
HOW = f"--plugin FILE.py or {VARIABLE}"

_lock = threading.RLock()
_files: dict[Path, Source] = {}  # as they were when they ran
_running: list[str] = []  # the plug-ins that are being loaded
_installed: set[Path | None] = set()  # the files of entry points, which every process finds for itself
_loaded = threading.Event()


def is_loading() -> bool:
    return bool(_running)


@contextlib.contextmanager
def _running_code(name: str, path: Path | None) -> Iterator[None]:
    """Environments are registered with their own libraries, so the new ids are found by comparing."""
    known = environment_ids()
    _running.append(name)
    try:
        with contextlib.redirect_stdout(sys.stderr):  # which may be for JSON
            yield
    except PluginError:
        raise
    except (Exception, SystemExit) as error:
        raise PluginError(f"the plug-in {name} failed: {describe(error, str(path))}") from error
    finally:
        _running.pop()
    for game, spec in environment_ids().items():
        if path and known.get(game) is not spec and ("environment", game, "") not in ENTRIES:
            add(Registration("environment", game, None, sources.of_file(path)))


def _run_file(path: Path) -> None:
    """As a module of its package, if it is in one. It can import what is beside it, as a script can."""
    packages = list(itertools.takewhile(lambda folder: (folder / "__init__.py").is_file(), path.parents))
    root = Path.cwd() if path.name.startswith(sources.CELL) else (packages[-1] if packages else path).parent
    if str(root) not in sys.path:
        sys.path.append(str(root))
    package = ".".join(folder.name for folder in reversed(packages))
    name = f"{package}.{path.stem}" if package else f"_scrimmage_plugin_{path.stem}"  # so random.py hides no module
    spec = importlib.util.spec_from_file_location(name, path)
    if not spec:
        raise InputError(f"the plug-in {path} is not a Python file: its name must end in .py")
    with _running_code(str(path), path):
        if package:
            importlib.import_module(package)
        sys.modules[name] = module = importlib.util.module_from_spec(spec)
        exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))  # bytecode could be stale


def _take_out(paths: Container[Path | None]) -> dict[tuple[str, str, str], Registration]:
    return {place: ENTRIES.pop(place) for place, one in [*ENTRIES.items()] if one.source and one.source.path in paths}


def use(*paths: str | os.PathLike[str]) -> None:
    """Load these files, here and in the services that this process starts. One that has been edited is loaded anew."""
    with _lock:
        for path in (Path(os.path.expanduser(path)).resolve() for path in paths):  # noqa: PTH111
            try:
                source = sources.of_file(path)
            except OSError as error:
                raise InputError(f"cannot read the plug-in {path}: {error.strerror}") from None
            if _files.get(path) != source:
                _take_out([path])
                _run_file(path)
                _files[path] = source


def _run_entry_points() -> None:
    from importlib.metadata import entry_points

    for point in entry_points(group=ENTRY_POINTS):
        before = {entry.source for entry in ENTRIES.values()}
        with _running_code(point.value, None):
            spec = importlib.util.find_spec(point.module)
        with _running_code(point.value, Path(spec.origin) if spec and spec.origin else None):
            if callable(register := point.load()):
                register()
        _installed.update(one.path for entry in ENTRIES.values() if (one := entry.source) and one not in before)


def _named_files() -> list[str]:
    from scrimmage.settings.deployment import load_deployment

    return [path.strip() for path in load_deployment().scrimmage_plugins.split(os.pathsep) if path.strip()]


def load() -> None:
    """The entry points, and the files of SCRIMMAGE_PLUGINS. Only the first call does anything."""
    with _lock:
        if not _loaded.is_set() and not is_loading():
            _run_entry_points()
            use(*_named_files())
            _loaded.set()


def _sources() -> dict[Path, Source]:
    """Of all that this process has to pass on to its services, in order."""
    registered = {one.path: one for entry in ENTRIES.values() if (one := entry.source) and one.path}
    return {path: source for path, source in (_files | registered).items() if path not in _installed}


def files() -> list[str]:
    return [*map(str, _sources()), *map(str, _installed)]


def _edited() -> list[Path]:
    return [path for path, source in _sources().items() if path.exists() and sources.of_file(path) != source]


def renew(*paths: str | os.PathLike[str]) -> None:
    """Load anew what has been edited, and then these files, which replace any earlier one that they clash with."""
    with _lock:
        use(*_edited())
        named = {Path(os.path.expanduser(path)).resolve() for path in paths}  # noqa: PTH111
        earlier = _take_out(_sources().keys() - named)
        try:
            use(*paths)
        finally:
            outdone = {entry.source for place, entry in earlier.items() if place in ENTRIES}
            ENTRIES.update({place: entry for place, entry in earlier.items() if entry.source not in outdone})
            for path in [path for path, source in _files.items() if source in outdone]:
                del _files[path]


def offers() -> dict[str, Offer]:
    """All that plug-ins have registered, as "KIND NAME"."""
    load()
    return {entry.key: entry.offer for entry in ENTRIES.values() if entry.source}


def find(kind: str, name: str, only: str = "") -> Registration:
    if (kind, name, only) not in ENTRIES:
        load()
    if entry := ENTRIES.get((kind, name, only)) or ENTRIES.get((kind, name, "")):
        return entry
    from scrimmage.settings.validation import nearest  # `import scrimmage.register` does without pydantic

    known = sorted({entry.name for entry in ENTRIES.values() if entry.kind == kind and entry.only in (only, "")})
    has = f" It has {', '.join(known)}." if known else ""
    if near := nearest(name, known):
        has = f" The nearest is {near!r}."
    raise InputError(f"this process has no {kind} {name!r}.{has} Start it with the plug-in that registers that: {HOW}")


def variables() -> dict[str, str]:
    """With which a service that this process starts has the same plug-ins."""
    if edited := _edited():
        raise InputError(f"the plug-in {edited[0]} has been edited since this command loaded it")
    return (
        {VARIABLE: os.pathsep.join(dict.fromkeys([*_named_files(), *own]))} if (own := [*map(str, _sources())]) else {}
    )
