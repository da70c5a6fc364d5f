"""docker-compose.yml, as far as it can be run without a Docker engine."""

import contextlib
import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import yaml
from support import ROOT, finish, isolated, rows
from web_support import Site

from scrimmage.settings.deployment import LOOPBACK, Deployment, Service

COMPOSE = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]
DOCKERFILE = ROOT / "docker/Dockerfile"


def tool(name, *arguments, env=None):
    if not shutil.which(name):
        pytest.skip(f"{name} is not on PATH")
    done = subprocess.run([name, *arguments], cwd=ROOT, env=isolated(env), capture_output=True, text=True, timeout=60)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def outside_docker(name, command, folder, addresses):
    """A command with its container's variables, but for `addresses`, on loopback and in an empty folder."""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    env = isolated(COMPOSE[name]["environment"] | addresses | {"SCRIMMAGE_BIND": LOOPBACK, "PATH": path})
    return subprocess.Popen(command, cwd=folder, env=env, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


@pytest.mark.slow
def test_each_command_and_health_check_works_outside_docker(tmp_path):
    def check_health(name):
        form, *command = COMPOSE[name]["healthcheck"]["test"]
        assert form == "CMD"
        return outside_docker(name, command, tmp_path, {f"{name.upper()}_PORT": ports[name]})

    with contextlib.ExitStack() as cleanup:
        services, ports = {}, {}
        for name in Service:
            services[name] = cleanup.enter_context(outside_docker(name, COMPOSE[name]["command"], tmp_path, {}))
            cleanup.callback(services[name].kill)
        for name, process in services.items():
            announced = re.match(rf"{name} serves on port (\d+)", process.stdout.readline())
            assert announced, process.stderr.read()
            ports[name] = announced[1]
        for check in [check_health(name) for name in Service]:
            finish(check)

        client = COMPOSE["client"]
        hosts = {variable: f"{LOOPBACK}:{ports[host]}" for variable, host in client["environment"].items()}
        command = [*client["entrypoint"], *client["command"], "--steps", "50", "--set", "evaluation.games=4"]
        _, progress = finish(outside_docker("client", command, tmp_path, hosts))
        for name in ("orchestrator", "environment", "dqn_agent", "heuristic_agent"):
            assert f"{name} ({LOOPBACK}:{ports[name]})" in progress
        (run,) = (tmp_path / "runs").glob("rps-tutorial*")
        assert rows(run)[-1]["steps"] >= 50

        web = COMPOSE["web"]
        command = [{"0.0.0.0": LOOPBACK, "8080": "0"}.get(word, word) for word in web["command"]]
        services["web"] = cleanup.enter_context(outside_docker("web", command, tmp_path, hosts))
        cleanup.callback(services["web"].kill)
        site = Site(services["web"])
        check = [word.replace("8080", str(site.port)) for word in web["healthcheck"]["test"][1:]]
        finish(outside_docker("web", check, tmp_path, {}))
        assert [listed["name"] for listed in site.json("runs")["runs"]] == [run.name]

        for process in services.values():
            process.terminate()  # as `docker compose stop` does
        for process in services.values():
            finish(process)
        finish(check_health(Service.ORCHESTRATOR), 1)


def test_compose_accepts_the_file_and_dot_env_stays_outside():
    arguments = ("--profile", "cogment", "config", "--format", "json")
    services = json.loads(tool("docker-compose", *arguments, env={"GRAFANA_PORT": "3333"}))["services"]
    ports = [(name, p["host_ip"], p["published"]) for name, entry in services.items() for p in entry.get("ports", [])]
    assert sorted(ports) == [("grafana", LOOPBACK, "3333"), ("prometheus", LOOPBACK, "9090"), ("web", LOOPBACK, "8080")]
    for name, entry in services.items():
        assert entry.get("environment") == COMPOSE[name].get("environment")
        assert all(Path(volume["source"]).exists() for volume in entry.get("volumes", []) if volume["type"] == "bind")


def test_our_services_share_one_image_which_is_built_once_and_never_pulled():
    ours = [COMPOSE[name] for name in (*Service, "client", "cogment_client", "web")]
    assert {(entry["image"], entry["pull_policy"]) for entry in ours} == {("scrimmage", "never")}
    assert [name for name, entry in COMPOSE.items() if "build" in entry] == ["environment"]


def test_the_entry_s_command_runs_outside_docker(tmp_path):
    stage = DOCKERFILE.read_text().partition("AS entry")[2]
    *shell, script = json.loads(re.search(r"^CMD (.+)", stage, re.MULTILINE)[1])
    assert "EXPOSE 5100" in stage
    assert script.endswith(" --bind 0.0.0.0")
    command = [*shell, script.replace("0.0.0.0", f"{LOOPBACK} --port 0")]
    process = outside_docker("web", command, tmp_path, {"PLAYER": "random"})
    assert process.stderr.readline() == "random is ready to play.\n"
    process.terminate()
    finish(process)


def test_the_dockerfile_passes_hadolint():
    assert tool("hadolint", DOCKERFILE) == ""


def test_the_build_context_is_the_wheel_s_sources_alone():
    first, *patterns = [line for line in (ROOT / ".dockerignore").read_text().splitlines() if not line.startswith("#")]
    packages = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["package-dir"].values()
    assert first == "*"
    admitted = {pattern[1:] for pattern in patterns if pattern.startswith("!")}
    assert admitted == {*packages, "pyproject.toml", "constraints.txt", "README.md", "LICENSE"}


@pytest.mark.parametrize(("client", "orchestrator"), [("client", "orchestrator"), ("cogment_client", "cogment")])
def test_a_client_waits_for_the_services_it_names_and_keeps_its_runs(client, orchestrator):
    hosts = {f"{service.upper()}_HOST": service for service in Service} | {"ORCHESTRATOR_HOST": orchestrator}
    assert COMPOSE[client]["environment"] == hosts
    assert COMPOSE[client]["depends_on"] == {host: {"condition": "service_healthy"} for host in hosts.values()}
    folder = re.findall(r"^WORKDIR (.+)", DOCKERFILE.read_text(), re.MULTILINE)[-1]
    assert COMPOSE[client]["volumes"] == [f"runs:{folder}/runs"]


def test_the_web_page_has_the_client_s_services_and_runs():
    web, client = COMPOSE["web"], COMPOSE["client"]
    assert web["environment"] == client["environment"] | {"SCRIMMAGE_TRUSTED_NETWORK": "true"}
    assert (web["volumes"], web["depends_on"]) == (client["volumes"], client["depends_on"])


@pytest.mark.parametrize("service", Service)
def test_prometheus_can_reach_every_replica(service):
    deployment = Deployment(**{key.lower(): value for key, value in COMPOSE[service]["environment"].items()})
    assert deployment.scrimmage_bind.is_unspecified
    assert deployment.scrimmage_trusted_network
    assert not {"ports", "container_name"} & COMPOSE[service].keys(), "either would forbid a second replica"
    jobs = yaml.safe_load((ROOT / "monitoring/prometheus.yml").read_text())["scrape_configs"]
    ((lookup,),) = [job["dns_sd_configs"] for job in jobs if job["job_name"] == service]
    page = deployment.metrics_port(service, deployment.port(service))
    assert (lookup["names"], lookup["type"], lookup["port"]) == ([service], "A", page)
