"""A real Prometheus, started as `./run.sh prometheus_start` starts it, on real services."""

import contextlib
import json
import math
import re
import shutil
import socket
import subprocess
import sys
import urllib.error
import urllib.parse
import urllib.request

import pytest
from support import ROOT, Stack, finish, isolated, wait_until

from scrimmage.orchestrator.endings import ORDINARY
from scrimmage.settings.deployment import METRICS_OFFSET, Service

MONITORING = ROOT / "monitoring"
DASHBOARD = MONITORING / "grafana/dashboards/scrimmage.json"
INTERRUPTED = 130

needs_prometheus = pytest.mark.skipif(not shutil.which("prometheus"), reason="prometheus is not on PATH")
needs_promtool = pytest.mark.skipif(not shutil.which("promtool"), reason="promtool is not on PATH")


def get(url):
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, timeout=30) as page:
        return page.read().decode()


def promtool(*arguments, page=None):
    done = subprocess.run(["promtool", *arguments], input=page, capture_output=True, text=True, timeout=60)
    assert done.returncode == 0, done.stdout + done.stderr


def start(folder, env, *arguments):
    return subprocess.Popen(
        [sys.executable, "-P", MONITORING / "start_prometheus.py", *arguments],
        cwd=folder,
        env=isolated({"PROMETHEUS_PORT": "0"} | env),
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


@contextlib.contextmanager
def prometheus(folder, env):
    """A function from a query to its finite samples, as (labels, value)."""
    process = start(folder, env, "--interval", "1")
    try:
        url = re.search(r"http://127\.0\.0\.1:\d+", process.stdout.readline())
        assert url, process.stderr.read()

        def ready():
            assert process.poll() is None, process.stderr.read()
            with contextlib.suppress(urllib.error.URLError):
                return get(f"{url[0]}/-/ready")

        def query(expression):
            reply = json.loads(get(f"{url[0]}/api/v1/query?{urllib.parse.urlencode({'query': expression})}"))
            samples = [(entry["metric"], float(entry["value"][1])) for entry in reply["data"]["result"]]
            return [(labels, value) for labels, value in samples if math.isfinite(value)]

        wait_until(ready, what="Prometheus")
        yield query
    finally:
        process.kill()
        process.communicate()


@needs_promtool
def test_promtool_passes_the_config_and_the_rule_tests():
    promtool("check", "config", MONITORING / "prometheus.yml")
    promtool("test", "rules", MONITORING / "alerts.test.yml")


@pytest.mark.parametrize("file", [MONITORING / "alerts.yml", DASHBOARD], ids=lambda file: file.name)
def test_a_fault_is_any_ending_that_the_orchestrator_calls_one(file):
    (causes,) = re.findall(r'cause!~\\?"([\w|]+)', file.read_text())
    assert set(causes.split("|")) == ORDINARY


@needs_prometheus
@needs_promtool
def test_every_dashboard_query_has_data_during_campaigns(stack, tmp_path):
    panels = json.loads(DASHBOARD.read_text())["panels"]
    drawn = [
        target["expr"].replace("$__rate_interval", "1m") for panel in panels for target in panel.get("targets", [])
    ]
    alerted = set(re.findall(r"scrimmage_\w+", (MONITORING / "alerts.yml").read_text()))
    assert drawn
    assert alerted
    pending = {
        *drawn,
        *alerted,
        *(f'up{{job="{service}"}} == 1' for service in Service),
        *(f'rate(scrimmage_learner_steps_total{{job="{job}"}}[1m]) > 0' for job in ("dqn_agent", "a2c_agent")),
        *(f'rate(scrimmage_games_total{{game="{game}"}}[1m]) > 0' for game in ("rps", "bloodbowl")),
    }
    with prometheus(tmp_path, stack.env) as query, contextlib.ExitStack() as cleanup:
        wait_until(lambda: query("up"), what="the first scrape")
        campaigns = [
            stack.launch("train", name, "--minutes", 4, "--out", tmp_path / name) for name in ("rps", "botbowl-1")
        ]
        for campaign in campaigns:
            cleanup.callback(campaign.kill)

        def answered():
            for campaign in campaigns:
                assert campaign.poll() is None, campaign.stderr.read()
            while pending and query(expression := min(pending)):
                pending.remove(expression)
            return not pending

        wait_until(answered, 180, what=pending)
        pages = [get(f"http://127.0.0.1:{process.metrics_port}/metrics") for process in stack.values()]
        for campaign in campaigns:
            campaign.terminate()
        for campaign in campaigns:
            finish(campaign, INTERRUPTED)

    for page in pages:  # taken while the learners' statistics were on them
        promtool("check", "metrics", page=page)
    promtool("check", "config", tmp_path / "prometheus-data/prometheus.yml")


@needs_prometheus
@pytest.mark.skipif(not shutil.which("openssl"), reason="openssl is not on PATH")
def test_targets_follow_the_address_lists_and_certificates_of_dot_env(tmp_path):
    request = "req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=scrimmage -keyout key.pem -out cert.pem -addext"
    names = "subjectAltName=IP:127.0.0.1,DNS:localhost"
    subprocess.run(["openssl", *request.split(), names], cwd=tmp_path, check=True, capture_output=True, timeout=60)
    tls = "SCRIMMAGE_TLS_CERT=cert.pem\nSCRIMMAGE_TLS_KEY=key.pem\nSCRIMMAGE_TLS_CA=cert.pem\n"
    (tmp_path / ".env").write_text(tls)
    with Stack(tmp_path, [Service.ORCHESTRATOR]) as services:
        page = services[Service.ORCHESTRATOR].metrics_port  # stands in for every service's
        port = page - METRICS_OFFSET
        hosts = "".join(f"{service.upper()}_HOST=127.0.0.1:{port},localhost:{port}\n" for service in Service)
        (tmp_path / ".env").write_text(tls + hosts)
        with prometheus(tmp_path, {}) as query:
            expected = {(service, f"{host}:{page}") for service in Service for host in ("127.0.0.1", "localhost")}
            wait_until(lambda: {(at["job"], at["instance"]) for at, _ in query("up == 1")} == expected, what="targets")


def test_a_missing_prometheus_is_one_message(tmp_path):
    _, error = finish(start(tmp_path, {"PATH": str(tmp_path)}), 1)
    assert error.startswith("Error: prometheus is not on PATH. Install it")
    assert error.count("\n") == 1
    assert not list(tmp_path.iterdir())


@needs_prometheus
def test_unusable_ports_name_their_variable(tmp_path):
    assert "set ORCHESTRATOR_METRICS_PORT" in finish(start(tmp_path, {}), 2)[1]
    with socket.create_server(("127.0.0.1", 0)) as taken:
        variables = ["PROMETHEUS_PORT", *(f"{service.upper()}_METRICS_PORT" for service in Service)]
        env = dict.fromkeys(variables, str(taken.getsockname()[1]))
        assert "set PROMETHEUS_PORT" in finish(start(tmp_path, env), 1)[1]
