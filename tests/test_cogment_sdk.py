"""The examples on Cogment's own SDK, with Scrimmage's services."""

import json
import os
import re
import subprocess
import sys
import sysconfig
from pathlib import Path

import grpc
import psutil
import pytest

from scrimmage.protocol.pb import cogment_pb2 as pb
from scrimmage.protocol.pb.cogment_pb2_grpc import TrialLifecycleSPStub

ROOT = Path(__file__).parents[1]
SDK_PYTHON = ROOT / ".venv-sdk/bin/python"
EXAMPLES = ROOT / "examples/cogment_sdk"
SERVICES = ("orchestrator", "environment", "random_agent", "heuristic_agent")
SDK_SERVICES = ("rps_actor", "bloodbowl_actor", "rps_environment")

pytestmark = pytest.mark.skipif(not SDK_PYTHON.exists(), reason="Cogment's SDK is not built: run ./run.sh sdk_build")


@pytest.fixture(scope="module")
def processes(tmp_path_factory):
    commands = {name: [sys.executable, "-P", "-m", f"scrimmage.{name}"] for name in SERVICES}
    commands |= {name: [SDK_PYTHON, EXAMPLES / f"{name}.py", "--port", "0"] for name in SDK_SERVICES}
    variables = os.environ | {f"{name.upper()}_PORT": "0" for name in SERVICES}
    folder = tmp_path_factory.mktemp("sdk")
    started = {
        name: subprocess.Popen(command, env=variables, cwd=folder, stdout=subprocess.PIPE, text=True)
        for name, command in commands.items()
    }
    yield started
    for process in started.values():
        process.kill()
        process.communicate()


@pytest.fixture(scope="module")
def ports(processes):
    return {name: re.search(r"(?:port |1:)(\d+)", process.stdout.readline())[1] for name, process in processes.items()}


@pytest.fixture
def scrimmage(ports, tmp_path):
    def run(*arguments):
        command = [Path(sysconfig.get_path("scripts")) / "scrimmage", *arguments, "--json"]
        variables = os.environ | {f"{name.upper()}_PORT": ports[name] for name in SERVICES} | {"DQN_AGENT_PORT": "0"}
        done = subprocess.run(command, env=variables, cwd=tmp_path, capture_output=True, text=True, timeout=200)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    return run


def at(port):
    return f"grpc://127.0.0.1:{port}"


@pytest.mark.parametrize("environment", ["environment", "rps_environment"])
def test_the_sdk_controller_and_actor_play_ours_in_either_environment(ports, environment):
    command = [SDK_PYTHON, EXAMPLES / "controller.py", "--games=4", f"--orchestrator={at(ports['orchestrator'])}"]
    command += [f"--environment={at(ports[environment])}", f"--first={at(ports['rps_actor'])}/copycat"]
    command += [f"--second={at(ports['random_agent'])}/random_agent"]
    output = subprocess.run(command, stdout=subprocess.PIPE, text=True, timeout=60, check=True).stdout
    games = dict(re.findall(r"Trial (\S+) ended after (\d+) rounds", output))
    assert len(games) == 4
    assert all(int(rounds) >= 5 for rounds in games.values())
    with grpc.insecure_channel(f"127.0.0.1:{ports['orchestrator']}", [("grpc.enable_http_proxy", 0)]) as channel:
        reply = TrialLifecycleSPStub(channel).GetTrialInfo(pb.TrialInfoRequest())
    assert [info.ending.cause for info in reply.trial if info.trial_id in games] == ["completed"] * 4


def test_the_examples_listen_on_loopback_only(processes, ports):
    for name in SDK_SERVICES:
        sockets = psutil.Process(processes[name].pid).net_connections()
        assert {s.laddr.ip.removeprefix("::ffff:") for s in sockets if s.status == "LISTEN"} == {"127.0.0.1"}


def test_eval_of_an_sdk_rps_actor(scrimmage, ports):
    report = scrimmage("eval", f"{at(ports['rps_actor'])}/copycat", "--games", "40")
    assert report["wins"] + report["draws"] + report["losses"] == report["games"] == 40
    assert min(report["wins"], report["losses"]) > 0


def test_eval_of_an_sdk_blood_bowl_actor(scrimmage, ports):
    player = f"{at(ports['bloodbowl_actor'])}/uniform"
    report = scrimmage("eval", player, "--against", "heuristic", "--size", "3", "--games", "16")
    assert report["games"] == 16
    assert report["touchdowns_against"] > report["touchdowns"]


def test_training_against_an_sdk_actor(scrimmage, ports):
    report = scrimmage("train", "rps", "--set", f"opponent={at(ports['rps_actor'])}/copycat", "--steps", "2000")
    assert report["steps"] >= 2000
    assert report["games"] > 0
