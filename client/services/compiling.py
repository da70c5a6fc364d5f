"""Compiling the services' kernels before they start: side by side, once, and only those that a command needs."""

import asyncio
import contextlib
import hashlib
import importlib.util
import subprocess
import tempfile
import time
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from scrimmage.compiled import cache_folder
from scrimmage.errors import InputError, ScrimmageError
from scrimmage.settings.deployment import Service

from .. import clock
from ..console import note
from ..tasks import background
from .processes import command

COMPILE_SECONDS = 900
COMPILED = (Service.ENVIRONMENT, Service.A2C_AGENT, Service.HEURISTIC_AGENT, Service.RANDOM_AGENT)

Job = tuple[Service, str]  # with the one encoder to compile, or "" for all


def _stamp() -> str:
    """Of the kernels' sources as they now stand."""
    specs = map(importlib.util.find_spec, ("scrimmage", *(f"scrimmage.{service}" for service in COMPILED)))
    folders = [Path(spec.origin).parent for spec in specs if spec and spec.origin]
    sources = {path.read_bytes() for folder in folders for path in folder.rglob("*.py")}
    digest = hashlib.sha256(b"".join(sorted(source for source in sources if b"scrimmage.compiled" in source)))
    return digest.hexdigest()[:16]


def _marker(stamp: str, service: Service, encoder: str) -> Path:
    """Says that a job has been done. It only spares the check."""
    return cache_folder() / f"compiled-{stamp}-{service}-{encoder or 'all'}"


async def _compile(service: Service, encoder: str) -> None:
    process = await asyncio.create_subprocess_exec(
        *command(service, "--compile", "--supervised", "--encoder", encoder),
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,  # Ctrl-C is for the client, which ends it
    )
    assert process.stderr
    try:
        errors = await process.stderr.read()
        if await process.wait():
            raise ScrimmageError(f"compiling failed: {errors.decode(errors='replace').strip()[-2000:]}")
    finally:
        with contextlib.suppress(ProcessLookupError):
            process.kill()
        await process.wait()


def _check_writable(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(
            f"compiled code cannot be kept in {folder} ({error.strerror}); set NUMBA_CACHE_DIR to a writable folder"
        ) from None


async def _do(jobs: Sequence[Job], stamp: str) -> None:
    _check_writable(cache_folder())
    if not all(_marker(stamp, *job).exists() for job in jobs):
        note("Compiling the engine. This happens once, and takes a minute or two.")
    try:
        async with background(_compile(*job) for job in jobs) as compilers, clock.timeout(COMPILE_SECONDS):
            for compiler in compilers:
                await compiler
    except TimeoutError:
        raise ScrimmageError(f"compiling took more than {COMPILE_SECONDS} s") from None
    for job in jobs:
        _marker(stamp, *job).touch()


async def compile_all() -> None:
    """Compile whichever of the services' kernels are missing from the cache, or damaged."""
    await _do([(service, "") for service in COMPILED], _stamp())


async def compile_once(services: Collection[Service] = COMPILED, encoders: Iterable[str] = ("",)) -> float:
    """Compile what these need, unless that has been done. Returns the seconds it took."""
    began, stamp = time.monotonic(), _stamp()
    wanted = [one for one in COMPILED if one in services and not _marker(stamp, one, "").exists()]
    jobs = [(one, encoder) for one in wanted for encoder in (encoders if one == Service.A2C_AGENT else [""])]
    if not (jobs := [job for job in dict.fromkeys(jobs) if not _marker(stamp, *job).exists()]):
        return 0.0
    try:
        await _do(jobs, stamp)
    except InputError as error:
        note(f"Each service compiles as it starts, because {error}.")
    return time.monotonic() - began
