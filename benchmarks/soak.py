"""Long campaigns on one set of services, whose memory, sockets, tasks and metric series must stay flat."""

import collections
import http.client
import time
from collections.abc import Iterator, Mapping, Sequence

from prometheus_client.parser import text_string_to_metric_families

from .harness import NO_EVALUATION, Bench, Figure, at_most

SAMPLE_SECONDS = 5
WARM_UP = 0.25  # of the run
GAUGES = {"memory": "process_resident_memory_bytes", "sockets": "process_open_fds", "tasks": "scrimmage_asyncio_tasks"}


def _sample(port: str) -> dict[str, float]:
    connection = http.client.HTTPConnection("127.0.0.1", int(port), timeout=30)
    connection.request("GET", "/metrics")
    families = text_string_to_metric_families(connection.getresponse().read().decode())
    samples = [sample for family in families for sample in family.samples]
    connection.close()
    values = {sample.name: sample.value for sample in samples}
    return {name: values[metric] for name, metric in GAUGES.items()} | {"series": len(samples)}


def _judge(work: str, samples: Sequence[Mapping[str, float]]) -> Figure:
    """The highest readings after the warm-up, against the highest within it."""
    cut = int(len(samples) * WARM_UP)
    warm, late = ({name: max(s[name] for s in part) for name in samples[0]} for part in (samples[:cut], samples[cut:]))
    counts = ", ".join(f"{name} {warm[name]:g} to {late[name]:g}" for name in ("sockets", "tasks", "series"))
    figure = at_most(work, 100 * (late["memory"] / warm["memory"] - 1), "% more memory", 10)
    flat = all(late[name] <= 1.25 * warm[name] + 4 for name in ("sockets", "tasks", "series"))
    return figure._replace(met=figure.met and flat, megabytes=late["memory"] / 1e6, remark=counts)


def _soak(bench: Bench, work: str, actors: Sequence[str], *arguments: object) -> Iterator[Figure]:
    names, samples = (
        ["orchestrator", "environment", *actors],
        collections.defaultdict[str, list[dict[str, float]]](list),
    )
    with bench.services(*names) as env:
        due = time.monotonic() + SAMPLE_SECONDS

        def watch() -> None:
            nonlocal due
            if time.monotonic() > due:
                due += SAMPLE_SECONDS
                for name in names:
                    samples[name].append(_sample(env[f"{name.upper()}_METRICS_PORT"]))

        bench.scrimmage("train", *arguments, env=env, until=watch)
    for name in names:
        yield _judge(f"{work}: {name}", samples[name])


def soak_rps(bench: Bench) -> Iterator[Figure]:
    limits = ("--set", "steps=0", "--set", "games=50000", *NO_EVALUATION)
    return _soak(bench, "50,000 RPS trials", ["dqn_agent", "heuristic_agent"], "rps", *limits)


def soak_blood_bowl(bench: Bench) -> Iterator[Figure]:
    evaluations = ("--set", "evaluation.every_seconds=120")  # so that the warm-up includes some
    return _soak(
        bench, "20 minutes of size 11", ["a2c_agent", "random_agent"], "botbowl-11", "--minutes", 20, *evaluations
    )
