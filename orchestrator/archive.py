"""What is remembered of ended trials."""

import itertools
import time
from collections import OrderedDict, deque
from collections.abc import Iterator
from dataclasses import dataclass

from scrimmage.protocol.pb import cogment_pb2 as pb

MAX_RECORDS = 1000
MAX_OBSERVATIONS = 32  # only the newest records keep their last observation set
MAX_OBSERVATION_BYTES = 1 << 20
RECENT_STARTS = 10
RECENT_WATCHES = 10
RECENT_SECONDS = 5.0


@dataclass(slots=True)
class Record:
    info: pb.TrialInfo
    observations: pb.ObservationSet | None
    ended_at: float
    starts: int  # how many trials had been started by then
    watches: int  # and how many watches opened


class Archive:
    def __init__(self) -> None:
        self.records: OrderedDict[str, Record] = OrderedDict()
        self._starts = self._watches = 0
        self._with_observations: deque[Record] = deque()

    def add(self, info: pb.TrialInfo, observations: pb.ObservationSet | None) -> None:
        if observations and observations.ByteSize() > MAX_OBSERVATION_BYTES:
            observations = None
        record = Record(info, observations, time.monotonic(), self._starts, self._watches)
        self.records[info.trial_id] = record
        self._with_observations.append(record)
        if len(self._with_observations) > MAX_OBSERVATIONS:
            self._with_observations.popleft().observations = None
        if len(self.records) > MAX_RECORDS:
            self.records.popitem(last=False)

    def note_start(self, trial_id: str) -> None:
        self._starts += 1
        self.records.pop(trial_id, None)

    def reserves(self, trial_id: str) -> bool:
        return trial_id in self.records and self._is_recent(self.records[trial_id])

    def for_new_watch(self) -> Iterator[Record]:
        """Newest first. Controllers that open a watch for each trial would be slowed by hearing of all the rest."""
        self._watches += 1
        return itertools.takewhile(self._is_recent, reversed(self.records.values()))

    def _is_recent(self, record: Record) -> bool:
        unheard = self._watches - record.watches <= RECENT_WATCHES
        fresh = time.monotonic() - record.ended_at < RECENT_SECONDS
        return self._starts - record.starts < RECENT_STARTS or (fresh and unheard)
