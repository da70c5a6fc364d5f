"""Real services and the real command, as processes on loopback."""

import contextlib
import csv
import json
import os
import re
import signal
import subprocess
import sys
import time
import urllib.request
from pathlib import Path

import forked
from prometheus_client import CollectorRegistry
from prometheus_client.parser import text_string_to_metric_families

from scrimmage.protocol.serving import Host
from scrimmage.protocol.transport import new_server
from scrimmage.settings.deployment import Deployment, Service

ROOT = Path(__file__).parent.parent
COMMAND = [str(Path(sys.executable).with_name("scrimmage"))]
COMMAND_SECONDS = 200
TEXTS = ("opponent", "opponent_digest", "rules", "version")  # among the columns of a run's tables


def isolated(variables=None):
    """This process's variables, with no address at which a developer's own services could answer."""
    kept = {key: value for key, value in os.environ.items() if key.lower() not in Deployment.model_fields}
    kept.pop("SCRIMMAGE_ENV_FILE", None)
    kept["PYTHONPATH"] = os.pathsep.join(filter(None, [str(ROOT / "tests" / "toys"), kept.get("PYTHONPATH")]))
    return kept | {f"{service.upper()}_PORT": "0" for service in Service} | dict(variables or {})


def wait_until(condition, seconds=90, what="the condition"):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)
    return value


def launch(*arguments, cwd, env=None, prefix=()):
    command = [*prefix, *COMMAND, *map(str, arguments)]
    return subprocess.Popen(
        command, cwd=cwd, env=isolated(env), stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    )


def _checked(ended_with, out, err, status):
    assert ended_with == status, err
    assert "Traceback" not in err, err
    return out, err


def finish(process, status=0, seconds=COMMAND_SECONDS):
    """Its standard output and error, once it has ended with `status` and without a traceback."""
    try:
        out, err = process.communicate(timeout=seconds)
    finally:
        process.kill()
    return _checked(process.returncode, out, err, status)


def scrimmage(*arguments, cwd, env=None, status=0):
    return finish(launch(*arguments, cwd=cwd, env=env), status)


def rows(run, name="metrics.csv"):
    if not (run / name).exists():
        return []
    with (run / name).open() as file:
        table = list(csv.DictReader(file))
    return [{key: float(value) for key, value in row.items() if value and key not in TEXTS} for row in table]


@contextlib.asynccontextmanager
async def serving(install):
    """A stand-in for a service, in this process. Gives its port."""
    host = Host(new_server(), CollectorRegistry(), Deployment())
    port = host.server.add_insecure_port("127.0.0.1:0")
    install(host)
    await host.server.start()
    try:
        yield str(port)
    finally:
        await host.server.stop(0)


class Process:
    """One service on free ports, which it keeps when it is restarted. `prefix` goes before its command."""

    def __init__(self, service, folder, env=None, prefix=()):
        self.service, self.folder, self.extra, self.prefix = Service(service), folder, dict(env or {}), prefix
        self.port = self.metrics_port = 0
        self.start()

    def start(self):
        name = self.service.upper()
        ports = {f"{name}_PORT": str(self.port), f"{name}_METRICS_PORT": str(self.metrics_port)}
        with (self.folder / f"{self.service}.log").open("a") as log:
            self.process = subprocess.Popen(
                [*self.prefix, sys.executable, "-P", "-m", f"scrimmage.{self.service}", "--supervised"],
                cwd=self.folder,
                env=isolated(ports | self.extra),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
            )

    def ready(self):
        line = self.process.stdout.readline()
        assert line, (self.folder / f"{self.service}.log").read_text()
        self.port, self.metrics_port = map(int, re.findall(r"port (\d+)", line))
        return self

    def signal(self, number):
        self.process.send_signal(number)

    def kill(self):
        self.signal(signal.SIGKILL)
        self.process.communicate()

    def metric(self, name, **labels):
        """The sum of a metric's samples that have these labels."""
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(f"http://127.0.0.1:{self.metrics_port}/metrics", timeout=30) as page:
            families = list(text_string_to_metric_families(page.read().decode()))
        samples = [s for f in families for s in f.samples if s.name == name and labels.items() <= s.labels.items()]
        assert samples, f"{self.service} has no metric {name}"
        return sum(sample.value for sample in samples)


class Stack(dict):
    """Services by name, and commands that use them."""

    def __init__(self, folder, services=tuple(Service), env=None):
        super().__init__({service: Process(service, folder, env) for service in services})
        self.folder, self.extra = folder, dict(env or {})

    def __enter__(self):
        for process in self.values():
            process.ready()
        return self

    def __exit__(self, *_):
        for process in self.values():
            process.kill()

    @property
    def env(self):
        ports = {f"{name.upper()}_PORT": str(process.port) for name, process in self.items()}
        metrics = {f"{name.upper()}_METRICS_PORT": str(process.metrics_port) for name, process in self.items()}
        return ports | metrics | self.extra

    def launch(self, *arguments, env=None):
        return launch(*arguments, cwd=self.folder, env=self.env | (env or {}))

    def run(self, *arguments, status=0, env=None):
        if env or self.extra:  # which may have to be there from the first import
            return finish(self.launch(*arguments, env=env), status)
        return _checked(*forked.run(arguments, self.folder, isolated(self.env), COMMAND_SECONDS), status)

    def json(self, *arguments, env=None):
        return json.loads(self.run(*arguments, "--json", env=env)[0])
