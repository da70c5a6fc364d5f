"""The orchestrator's Prometheus metrics."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram

from scrimmage.protocol.streams import LATENCY_BUCKETS

from .endings import ORDINARY, Cause

TRIAL_BUCKETS = (0.005, 0.025, 0.1, 0.5, 2.5, 10, 60, 300, 1800, 7200)
REFUSALS = ("invalid", "duplicate", "too_many", "hook")


class Metrics:
    def __init__(self, registry: CollectorRegistry) -> None:
        def by_cause(name: str, meaning: str, causes: list[str]) -> dict[str, Counter]:
            counter = Counter(name, meaning, ["cause"], registry=registry)
            return {cause: counter.labels(cause) for cause in causes}

        self.started = Counter("scrimmage_trials_started_total", "Trials started.", registry=registry)
        self.ended = by_cause("scrimmage_trials_ended_total", "Trials ended.", list(Cause))
        self.refused = by_cause("scrimmage_trials_refused_total", "Requests to start, refused.", list(REFUSALS))
        self.dropped = by_cause(
            "scrimmage_participants_dropped_total",
            "Optional actors and datalogs that a trial went on without.",
            [cause for cause in Cause if cause not in ORDINARY],
        )
        self.active = Gauge("scrimmage_trials_active", "Trials in progress.", registry=registry)
        self.watches = Gauge("scrimmage_watches_active", "Open WatchTrials calls.", registry=registry)
        self.ticks = Counter("scrimmage_ticks_total", "Ticks completed.", registry=registry)
        self.tick_duration = Histogram(
            "scrimmage_tick_duration_seconds",
            "Time from one observation set to the next.",
            buckets=LATENCY_BUCKETS,
            registry=registry,
        )
        self.trial_duration = Histogram(
            "scrimmage_trial_duration_seconds", "Time from start to end.", buckets=TRIAL_BUCKETS, registry=registry
        )
