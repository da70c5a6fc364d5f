"""Running the files and the entry points that the operator has named, and finding what they register."""

import contextlib
import importlib.util
import itertools
import os
import sys
import threading
from collections.abc import Iterator
from pathlib import Path

from scrimmage.errors import InputError
from scrimmage.games.registry import environment_ids

from . import sources
from .registry import ENTRIES, Entry, Offer, PluginError, add, describe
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
            add(Entry("environment", game, None, sources.of_file(path)))


def _run_file(path: Path) -> None:
    """As a module of its package, if it is in one. It can import what is beside it, as a script can."""
    packages = list(itertools.takewhile(lambda folder: (folder / "__init__.py").is_file(), path.parents))
    if (root := str((packages[-1] if packages else path).parent)) not in sys.path:
        sys.path.append(root)
    name = ".".join([*(package.name for package in reversed(packages)), path.stem])
    name = name if packages else f"_scrimmage_plugin_{path.stem}"  # so that random.py hides no module
    spec = importlib.util.spec_from_file_location(name, path)
    if not spec:
        raise InputError(f"the plug-in {path} is not a Python file: its name must end in .py")
    sys.modules[name] = module = importlib.util.module_from_spec(spec)
    with _running_code(str(path), path):  # the bytecode cache would miss an edit made within a second
        exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))


def use(*paths: str | os.PathLike[str]) -> None:
    """Load these files, here and in the services that this process starts. One that has been edited is loaded anew."""
    with _lock:
        for path in (Path(os.path.expanduser(path)).resolve() for path in paths):  # noqa: PTH111
            try:
                source = sources.of_file(path)
            except OSError as error:
                raise InputError(f"cannot read the plug-in {path}: {error.strerror}") from None
            if _files.get(path) != source:
                for place, entry in [*ENTRIES.items()]:
                    if entry.source and entry.source.path == path:
                        del ENTRIES[place]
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


def refresh() -> None:
    """Load anew each file that has been edited."""
    use(*[path for path in _files if path.exists()])


def offers() -> dict[str, Offer]:
    """All that plug-ins have registered, as "KIND NAME"."""
    load()
    return {entry.key: entry.offer for entry in ENTRIES.values() if entry.source}


def find(kind: str, name: str, only: str = "") -> Entry:
    if (kind, name, only) not in ENTRIES:
        load()
    if entry := ENTRIES.get((kind, name, only)) or ENTRIES.get((kind, name, "")):
        return entry
    known = sorted({entry.name for entry in ENTRIES.values() if entry.kind == kind and entry.only in (only, "")})
    has = f" It has {', '.join(known)}." if known else ""
    raise InputError(f"this process has no {kind} {name!r}.{has} Start it with the plug-in that registers that: {HOW}")


def variables() -> dict[str, str]:
    """With which a service that this process starts has the same plug-ins."""
    registered = [entry.source.path for entry in ENTRIES.values() if entry.source]
    own = [str(path) for path in [*_files, *registered] if path and path not in _installed]
    return {VARIABLE: os.pathsep.join(dict.fromkeys([*_named_files(), *own]))} if own else {}
