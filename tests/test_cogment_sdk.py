"""The examples on Cogment's own SDK, with Scrimmage's services."""

import re
import subprocess

import grpc
import psutil
import pytest
from support import ROOT

from scrimmage.protocol.pb import cogment_pb2 as pb
from scrimmage.protocol.pb.cogment_pb2_grpc import TrialLifecycleSPStub

SDK_PYTHON = ROOT / ".venv-sdk/bin/python"
EXAMPLES = ROOT / "examples/cogment_sdk"
SDK_SERVICES = ("rps_actor", "bloodbowl_actor", "rps_environment")

pytestmark = pytest.mark.skipif(not SDK_PYTHON.exists(), reason="Cogment's SDK is not built: run ./run.sh sdk_build")


@pytest.fixture(scope="module")
def processes():
    started = {
        name: subprocess.Popen([SDK_PYTHON, EXAMPLES / f"{name}.py", "--port=0"], stdout=subprocess.PIPE, text=True)
        for name in SDK_SERVICES
    }
    yield started
    for process in started.values():
        process.kill()
        process.communicate()


@pytest.fixture(scope="module")
def ports(processes, stack):
    theirs = {name: int(process.stdout.readline().rpartition(":")[2]) for name, process in processes.items()}
    return theirs | {name: service.port for name, service in stack.items()}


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


def test_eval_of_an_sdk_rps_actor(stack, ports):
    report = stack.json("eval", f"{at(ports['rps_actor'])}/copycat", "--game", "rps", "--games", "40")
    assert report["wins"] + report["draws"] + report["losses"] == report["games"] == 40
    assert min(report["wins"], report["losses"]) > 0


def test_an_sdk_actor_refuses_an_implementation_that_it_lacks(stack, ports):
    _, message = stack.run("eval", f"{at(ports['rps_actor'])}/copycta", "--game", "rps", "--games", "4", status=2)
    assert "no implementation is named 'copycta'; this actor has copycat" in message


def test_eval_of_an_sdk_blood_bowl_actor(stack, ports):
    player = f"{at(ports['bloodbowl_actor'])}/uniform"
    report = stack.json("eval", player, "--against", "heuristic", "--size", "3", "--games", "16")
    assert report["games"] == 16
    assert report["touchdowns_against"] > report["touchdowns"]


def test_training_against_an_sdk_actor(stack, ports):
    report = stack.json("train", "rps", "--set", f"opponent={at(ports['rps_actor'])}/copycat", "--steps", "1000")
    assert report["steps"] >= 1000
    assert report["games"] > 0
