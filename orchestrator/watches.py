"""Controllers' subscriptions to changes of state."""

import asyncio
from collections import deque
from collections.abc import Callable, Iterable
from typing import Any

import grpc

from scrimmage.protocol.pb import cogment_pb2 as pb
from scrimmage.protocol.transport import Context

MAX_WATCHES = 1024
CROWD = 24  # a connection with this many watches probably opens one for each trial and abandons it
SPARE_TRIALS = 8
MAX_UNREAD_BYTES = 16 << 20  # waiting for one watcher, beyond its opening report
ENTRY_OVERHEAD_BYTES = 512


class _Watch:
    def __init__(self, request: pb.TrialListRequest, peer: str, trial_number: int) -> None:
        self.peer = peer
        self.trial_number = trial_number  # if it waits for a single trial, no later one than this
        self.states = frozenset(request.filter or pb.TrialState.values())
        self.full_info = request.full_info
        self.unread: deque[tuple[pb.TrialListEntry, int]] = deque()  # each with the bytes that it counts for
        self.unread_bytes = 0
        self.news = asyncio.Event()
        self.task: asyncio.Task[Any] | None = asyncio.current_task()
        self.dropped = ""  # why


def _entry(info: pb.TrialInfo, full_info: bool) -> pb.TrialListEntry:
    ending = info.ending if info.HasField("ending") else None
    if full_info:
        return pb.TrialListEntry(info=info, ending=ending)
    return pb.TrialListEntry(trial_id=info.trial_id, state=info.state, ending=ending)


class Watches:
    def __init__(self) -> None:
        self._watches: list[_Watch] = []  # oldest first
        self._starts = 0
        self._in_progress: dict[str, int] = {}  # trials' numbers, oldest first

    def __len__(self) -> int:
        return len(self._watches)

    def publish(self, trial_id: str, state: pb.TrialState.ValueType, describe: Callable[[], pb.TrialInfo]) -> None:
        if state == pb.INITIALIZING:
            self._in_progress[trial_id] = self._starts
            self._starts += 1
        elif state == pb.ENDED:
            del self._in_progress[trial_id]
        if interested := [watch for watch in self._watches if state in watch.states]:
            info = describe()
            entries = {full: _entry(info, full) for full in {watch.full_info for watch in interested}}
            sizes = {full: entry.ByteSize() + ENTRY_OVERHEAD_BYTES for full, entry in entries.items()}
            for watch in reversed(interested):
                watch.unread.append((entries[watch.full_info], sizes[watch.full_info]))
                watch.unread_bytes += sizes[watch.full_info]
                watch.news.set()
                if watch.unread_bytes > MAX_UNREAD_BYTES:
                    self._drop(watch, f"this watch fell {len(watch.unread)} entries behind")

    async def serve(self, request: pb.TrialListRequest, present: Iterable[pb.TrialInfo], context: Context) -> None:
        watch = self._open(request, context.peer())
        watch.unread.extend((_entry(info, watch.full_info), 0) for info in present if info.state in watch.states)
        try:
            await context.send_initial_metadata(())  # lets a controller wait until its watch is in place
            while True:
                while watch.unread:
                    entry, size = watch.unread.popleft()
                    watch.unread_bytes -= size
                    await context.write(entry)
                watch.news.clear()
                await watch.news.wait()
        except asyncio.CancelledError:
            if not watch.dropped:
                raise
            await context.abort(grpc.StatusCode.RESOURCE_EXHAUSTED, watch.dropped)
        except grpc.aio.InternalError:
            pass  # the controller hung up during a write
        finally:
            if not watch.dropped:
                self._watches.remove(watch)

    def _open(self, request: pb.TrialListRequest, peer: str) -> _Watch:
        """Cogment's tutorial leaves a watch open after each trial, unread, and nothing on the wire shows that. So on a
        crowded connection a new watch replaces one that has outlived the trials that were begun around it."""
        siblings = [watch for watch in self._watches if watch.peer == peer]
        if len(siblings) >= CROWD:
            over = next(iter(self._in_progress.values()), self._starts) - SPARE_TRIALS
            if spent := [watch for watch in siblings if watch.trial_number < over]:
                self._drop(spent[-1], f"this connection has {CROWD} watches, and this one looks abandoned")
        if len(self._watches) >= MAX_WATCHES:
            self._drop(self._watches[0], f"this is the oldest of {MAX_WATCHES} watches")
        watch = _Watch(request, peer, max(self._starts, siblings[-1].trial_number + 1 if siblings else 0))
        self._watches.append(watch)
        return watch

    def _drop(self, watch: _Watch, reason: str) -> None:
        self._watches.remove(watch)
        watch.unread.clear()
        watch.dropped = reason
        if watch.task:
            watch.task.cancel()
