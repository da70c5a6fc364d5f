"""The metrics again, as TensorBoard events."""

import time
from collections.abc import Iterable, Mapping
from pathlib import Path

from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter


def _event(row: Mapping[str, float]) -> Event:
    values = [Summary.Value(tag=name, simple_value=value) for name, value in row.items() if name != "steps"]
    return Event(wall_time=time.time(), step=int(row["steps"]), summary=Summary(value=values))


class EventLog:
    """Writes at once, not from a thread as `SummaryWriter` does, so that a full disk is an error of the caller's."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / "events.out.tfevents"

    def restart(self, rows: Iterable[Mapping[str, float]]) -> None:
        """Begin a file with these rows in place of any earlier one, so that no step shows twice."""
        self._path.parent.mkdir(exist_ok=True)
        for old in self._path.parent.glob("events.out.tfevents*"):
            old.unlink()
        self._path = self._path.with_name(f"events.out.tfevents.{time.time_ns()}.scrimmage")
        self._write([Event(wall_time=time.time(), file_version="brain.Event:2"), *map(_event, rows)])

    def append(self, row: Mapping[str, float]) -> None:
        self._write([_event(row)])

    def _write(self, events: Iterable[Event]) -> None:
        with self._path.open("ab") as file:
            for event in events:
                RecordWriter(file).write(event.SerializeToString())
