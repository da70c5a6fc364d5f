"""Running commands and services for a measurement, and the shape of its result."""

import collections
import contextlib
import csv
import itertools
import json
import os
import re
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from scrimmage.settings.deployment import Service

SCRIMMAGE = str(Path(sys.executable).with_name("scrimmage"))
PEERS = Path(__file__).parent / "peers"
PRIVATE = {f"{service.upper()}_PORT": "0" for service in Service}  # no running service answers there
NO_EVALUATION = ("--set", "evaluation.games=0")
POLL_SECONDS = 0.1
MEMORY_POLL_SECONDS = 2.0
LONGEST_SECONDS = 3600

Rows = list[dict[str, float]]


class Figure(NamedTuple):
    work: str
    ours: float
    unit: str
    peer: float | None = None
    target: str = ""
    met: bool | None = None
    megabytes: float | None = None
    remark: str = ""


def against_peer(work: str, ours: float, unit: str, peer: float | None, ratio: float, **more: Any) -> Figure:
    return Figure(work, ours, unit, peer, f"{ratio:g}x", None if peer is None else ours >= ratio * peer, **more)


def at_most(work: str, ours: float, unit: str, limit: float, **more: Any) -> Figure:
    return Figure(work, ours, unit, target=f"<= {limit:g}", met=ours <= limit, **more)


class Finished(NamedTuple):
    output: str
    seconds: float
    megabytes: float  # the peak over all its processes, with each shared page counted once
    cpu_seconds: Mapping[str, float]  # by the processes' names, at the last reading

    @property
    def shares(self) -> str:
        """Of the processor time."""
        total = sum(self.cpu_seconds.values())
        return ", ".join(f"{name} {seconds / total:.1%}" for name, seconds in sorted(self.cpu_seconds.items()))

    @property
    def json(self) -> Any:
        return json.loads(self.output.splitlines()[-1])


def _megabytes(process: psutil.Process) -> float:
    total = 0
    with contextlib.suppress(psutil.Error):
        for member in [process, *process.children(recursive=True)]:
            memory = member.memory_full_info()
            total += getattr(memory, "pss", memory.rss)
    return total / 1e6


def _cpu_seconds(process: psutil.Process) -> dict[str, float]:
    seconds = collections.defaultdict[str, float](float)
    with contextlib.suppress(psutil.Error):
        for member in [process, *process.children(recursive=True)]:
            seconds[member.name()] += sum(member.cpu_times()[:2])
    return seconds


def read_rows(run: Path) -> Rows:
    with contextlib.suppress(FileNotFoundError), (run / "metrics.csv").open() as file:
        rows = list(csv.DictReader(file))
        return [
            {k: float(cell) for k, cell in row.items() if cell and k not in ("opponent", "version")} for row in rows
        ]
    return []


def first_winning(rows: Rows, share: float, games: int) -> dict[str, float] | None:
    """The first row by which this share of the latest so many training games, or a few more, were won."""
    for end, row in enumerate(rows):
        wins = played = 0.0
        for earlier in reversed(rows[: end + 1]):
            wins, played = wins + earlier["wins"], played + earlier["wins"] + earlier["draws"] + earlier["losses"]
            if played >= games:
                if wins >= share * played:
                    return row
                break
    return None


@dataclass(frozen=True)
class Bench:
    """Where to work, and the peers that the user has."""

    folder: Path
    botbowl: Path | None = None
    cogment: str | None = None
    tutorial: Path | None = None
    tutorial_python: Path | None = None
    sb3: Path | None = None
    release: Path | None = None

    def run(
        self,
        command: Sequence[object],
        env: Mapping[str, str] | None = None,
        until: Callable[[], object] = lambda: False,
        cpus: Sequence[int] = (),
    ) -> Finished:
        """Run a command to its end, or interrupt it once `until` holds."""
        with (self.folder / "out").open("w+") as out, (self.folder / "err").open("w+") as err:
            began, peak, sampled, interrupted = time.perf_counter(), 0.0, time.perf_counter(), False
            variables = {**os.environ, **PRIVATE, **(env or {})}
            process = psutil.Popen(list(map(str, command)), cwd=self.folder, env=variables, stdout=out, stderr=err)
            used: dict[str, float] = {}
            if cpus:
                process.cpu_affinity([*cpus])
            while (status := process.poll()) is None:
                if not interrupted and (until() or time.perf_counter() - began > LONGEST_SECONDS):
                    interrupted = True
                    process.send_signal(signal.SIGINT)
                if time.perf_counter() - sampled > MEMORY_POLL_SECONDS:
                    peak, sampled = max(peak, _megabytes(process)), time.perf_counter()
                    used |= _cpu_seconds(process)
                time.sleep(min(POLL_SECONDS, (time.perf_counter() - began) / 50))
            seconds = time.perf_counter() - began
        if status and not interrupted:
            raise RuntimeError(f"{command} failed:\n{(self.folder / 'err').read_text()}")
        return Finished((self.folder / "out").read_text(), seconds, peak, used)

    def scrimmage(self, *arguments: object, **options: Any) -> Finished:
        return self.run([SCRIMMAGE, *arguments, "--json"], **options)

    def botbowl_rate(self, *arguments: object) -> Finished | None:
        if not self.botbowl:
            return None
        path = os.pathsep.join([str(self.botbowl), os.environ.get("PYTHONPATH", "")])
        return self.run([sys.executable, PEERS / "botbowl_rates.py", *arguments], {"PYTHONPATH": path})

    def services(self, *names: str) -> contextlib.AbstractContextManager[dict[str, str]]:
        return self.serving([SCRIMMAGE, "services", *names], self.folder, len(names) or len(Service))

    @contextlib.contextmanager
    def serving(self, command: Sequence[str], folder: Path, count: int = 1) -> Iterator[dict[str, str]]:
        """So many services on free ports. Gives the variables that lead to them."""
        with subprocess.Popen(
            command, cwd=folder, env=os.environ | PRIVATE, stdout=subprocess.PIPE, text=True
        ) as process:
            try:
                ports: dict[str, str] = {}
                for line in itertools.islice(process.stdout or (), count):
                    name, port, metrics = re.findall(r"^\w+|\d+", line)
                    ports |= {f"{name.upper()}_PORT": port, f"{name.upper()}_METRICS_PORT": metrics}
                yield ports
            finally:
                process.terminate()
