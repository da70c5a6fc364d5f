"""Results go straight to the client that follows a campaign, so they reach it under any orchestrator."""

import asyncio
import collections
import contextlib
import time
from collections.abc import Sequence

import grpc
from prometheus_client import CollectorRegistry, Counter

from scrimmage.protocol.pb import campaign_pb2 as pb
from scrimmage.protocol.pb.campaign_pb2_grpc import ResultsServicer
from scrimmage.protocol.streams import GoneError
from scrimmage.protocol.transport import Context

HEARTBEAT_SECONDS = 1.0
MAX_UNSENT_RESULTS = 100_000
BATCH_BYTES = 1 << 20  # a batch ends with the result that takes it past this
BACKLOG_BYTES = 16 << 20  # of unsent results, past which their trials wait
OUTCOMES = ("win", "draw", "loss", "truncated", "finished")


class Feed:
    """What one campaign's client has yet to be told."""

    def __init__(self) -> None:
        self.open = True
        self.results: collections.deque[pb.Result] = collections.deque()
        self._unsent_bytes, self._sent = 0, asyncio.Event()
        self.advancing: set[str] = set()
        self.failures: dict[str, str] = {}
        self.news = asyncio.Event()

    def fail(self, trial: str, cause: str) -> None:
        self.failures[trial] = cause
        self.news.set()

    def post(self, trial: str, results: Sequence[pb.Result]) -> None:
        self.advancing.add(trial)
        for result in results:
            result.trial = trial
            self.results.append(result)
            self._unsent_bytes += result.ByteSize()
            self.news.set()
        if len(self.results) > MAX_UNSENT_RESULTS:
            self.close()

    def take(self) -> pb.ResultBatch:
        batch, limit = pb.ResultBatch(failures=self.failures), self._unsent_bytes - BATCH_BYTES
        while self.results and self._unsent_bytes > limit:
            batch.results.append(result := self.results.popleft())
            self._unsent_bytes -= result.ByteSize()
        self.failures = {}
        self._sent.set()
        if not self.results:
            self.news.clear()
        return batch

    async def room(self) -> None:
        """Wait while the client is far behind. Its call ends if it stops answering pings."""
        while self.open and self._unsent_bytes > BACKLOG_BYTES:
            self._sent.clear()
            await self._sent.wait()

    def close(self) -> None:
        self.open = False
        self._sent.set()


def outcome(result: pb.Result) -> str:
    lead = result.points - result.points_against
    return "truncated" if result.truncated else "win" if lead > 0 else "loss" if lead < 0 else "draw"


class Results(ResultsServicer):
    def __init__(self, registry: CollectorRegistry, games: Sequence[str]) -> None:
        self._feeds: dict[str, Feed] = {}
        self._games = Counter(
            "scrimmage_games_total", "Games ended, as the first actor saw them.", ["game", "outcome"], registry=registry
        )
        self._points = Counter(
            "scrimmage_points_total", "Points scored, by actor.", ["game", "actor"], registry=registry
        )
        for game in games:
            for name in OUTCOMES:
                self._games.labels(game, name)
            for actor in ("first", "second"):
                self._points.labels(game, actor)

    def feed(self, campaign: str) -> Feed | None:
        if campaign and campaign not in self._feeds:
            raise GoneError(f"nobody follows campaign {campaign!r} here")
        return self._feeds.get(campaign)

    def count(self, game: str, results: Sequence[pb.Result], winners: bool) -> None:
        for result in results:
            self._games.labels(game, outcome(result) if winners else "finished").inc()
            self._points.labels(game, "first").inc(result.points)
            self._points.labels(game, "second").inc(result.points_against)

    async def Follow(self, request: pb.FollowRequest, context: Context) -> None:  # type: ignore[override]
        if not request.campaign or request.campaign in self._feeds:
            await context.abort(grpc.StatusCode.INVALID_ARGUMENT, "a campaign needs a name that is not in use")
        feed = self._feeds[request.campaign] = Feed()
        heartbeat = 0.0
        try:
            while feed.open:
                batch = feed.take()
                if time.monotonic() >= heartbeat and not feed.results:  # a heartbeat also says that none is missing
                    batch.advancing.extend(feed.advancing)
                    feed.advancing.clear()
                    heartbeat = time.monotonic() + HEARTBEAT_SECONDS
                await context.write(batch)
                with contextlib.suppress(TimeoutError):
                    async with asyncio.timeout(heartbeat - time.monotonic()):
                        await feed.news.wait()
            await context.abort(grpc.StatusCode.RESOURCE_EXHAUSTED, "the results were not read")
        finally:
            feed.close()
            del self._feeds[request.campaign]
