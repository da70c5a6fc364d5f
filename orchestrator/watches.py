"""Controllers' subscriptions to changes of state."""

import asyncio
from collections import deque
from collections.abc import Callable, Iterable
from typing import Any

import grpc

from scrimmage.protocol.pb import cogment_pb2 as pb
from scrimmage.protocol.transport import Context

MAX_WATCHES = 1024
MAX_UNREAD = 20_000  # entries waiting for one watcher


class _Watch:
    def __init__(self, request: pb.TrialListRequest) -> None:
        self.states = frozenset(request.filter or pb.TrialState.values())
        self.full_info = request.full_info
        self.unread: deque[pb.TrialListEntry] = deque()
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

    def __len__(self) -> int:
        return len(self._watches)

    def publish(self, state: pb.TrialState.ValueType, describe: Callable[[], pb.TrialInfo]) -> None:
        if interested := [watch for watch in self._watches if state in watch.states]:
            info = describe()
            entries = {full: _entry(info, full) for full in {watch.full_info for watch in interested}}
            for watch in reversed(interested):
                watch.unread.append(entries[watch.full_info])
                watch.news.set()
                if len(watch.unread) > MAX_UNREAD:
                    self._drop(watch, f"this watch fell {MAX_UNREAD} entries behind")

    async def serve(self, request: pb.TrialListRequest, present: Iterable[pb.TrialInfo], context: Context) -> None:
        watch = _Watch(request)
        watch.unread.extend(_entry(info, watch.full_info) for info in present if info.state in watch.states)
        self._watches.append(watch)
        if len(self._watches) > MAX_WATCHES:
            self._drop(self._watches[0], f"this is the oldest of more than {MAX_WATCHES} watches")
        try:
            await context.send_initial_metadata(())  # lets a controller wait until its watch is in place
            while True:
                while watch.unread:
                    await context.write(watch.unread.popleft())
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

    def _drop(self, watch: _Watch, reason: str) -> None:
        self._watches.remove(watch)
        watch.unread.clear()
        watch.dropped = reason
        if watch.task:
            watch.task.cancel()
