"""The metrics again, as TensorBoard events."""

import time
from collections.abc import Iterable, Mapping
from pathlib import Path

from tensorboardX.proto.event_pb2 import Event
from tensorboardX.proto.summary_pb2 import Summary
from tensorboardX.record_writer import RecordWriter


class EventLog:
    """Writes at once, not from a thread as `SummaryWriter` does, so that a full disk is an error of the caller's."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._writer: RecordWriter | None = None

    def restart(self, rows: Iterable[Mapping[str, float]]) -> None:
        """Begin a file with these rows in place of any earlier one, so that no step shows twice."""
        if self._writer:
            self._writer.close()
        self._folder.mkdir(exist_ok=True)
        for old in self._folder.glob("events.out.tfevents.*"):
            old.unlink()
        self._writer = RecordWriter(str(self._folder.absolute() / f"events.out.tfevents.{time.time_ns()}.scrimmage"))
        self._write(Event(wall_time=time.time(), file_version="brain.Event:2"))
        for row in rows:
            self.append(row)

    def append(self, row: Mapping[str, float]) -> None:
        values = [Summary.Value(tag=name, simple_value=value) for name, value in row.items() if name != "steps"]
        self._write(Event(wall_time=time.time(), step=int(row["steps"]), summary=Summary(value=values)))

    def _write(self, event: Event) -> None:
        assert self._writer
        self._writer.write(event.SerializeToString())
        self._writer.flush()
