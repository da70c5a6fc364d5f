"""Slow is not frozen, and a client that was stopped has seen no outage. Slow stand-ins block their event loop."""

import asyncio
import contextlib
import signal
import socket
import ssl
import time
import urllib.request

import numpy as np
import pytest
from support import Process, finish, rows, serving, wait_until
from test_machines import issue_certificates

from scrimmage import checkpoint
from scrimmage.client import clock
from scrimmage.client.services.faults import OutageError, Patience
from scrimmage.client.trials.arena import open_arena
from scrimmage.client.trials.evaluation import evaluate
from scrimmage.client.trials.players import Player
from scrimmage.environment import service as environment
from scrimmage.errors import ScrimmageError
from scrimmage.protocol.actor import serve_actor
from scrimmage.protocol.learner import LearnerService
from scrimmage.protocol.runs import Run
from scrimmage.rps import MOVES
from scrimmage.rps.bots import ScriptedActor
from scrimmage.rps.kind import RPS, RpsCampaign
from scrimmage.rps.match import RpsMatch
from scrimmage.settings.deployment import Deployment

SLOW = 3.6  # past timeout_seconds, and the time that the client takes to look
IMPATIENT = ("--set", "timeout_seconds=1", "--set", "patience_seconds=0", "--set", "evaluation.games=0")


def rock():
    return ScriptedActor(lambda *_: MOVES[0], 0)


def slow_once(function, seconds=SLOW):
    pauses = [seconds]

    def slow(*arguments):
        time.sleep(pauses.pop() if pauses else 0)
        return function(*arguments)

    return slow


class CountingRun(Run):
    def actor(self, config):
        self.steps += 1
        return rock()

    def serve(self, questions):
        raise NotImplementedError

    def tensors(self):
        return {"steps": np.array(self.steps)}


def install_learner(host):
    serve_actor(
        host, "dqn_agent", {RPS.actor_class: LearnerService(host, lambda *given: CountingRun(*given[:2])).actor}
    )


def train(stack, run, *options, status=0, **stand_ins):
    """With stand-ins for the learner and for other services, by name. Gives standard error."""

    async def main():
        async with contextlib.AsyncExitStack() as servers:
            env = {
                f"{name.upper()}_PORT": await servers.enter_async_context(serving(install))
                for name, install in {"dqn_agent": install_learner, **stand_ins}.items()
            }
            command = ("train", "rps", "--out", run, "--steps", 2, "--set", "trials=1", *IMPATIENT, *options)
            return await asyncio.to_thread(stack.run, *command, status=status, env=env)

    return asyncio.run(main())[1]


def evaluate_against(stack, address, **settings):
    async def main():
        deployment = Deployment(**{key.lower(): value for key, value in stack.env.items()})
        rules = RpsCampaign(timeout_seconds=1, patience_seconds=0, **settings)
        players = [Player.parse(f"grpc://{address}"), Player.parse("random")]
        async with asyncio.timeout(30), open_arena(deployment, rules, [players[1].service]) as arena:
            return await evaluate(arena, rules, players, 2, 0)

    return main()


def test_a_learner_may_be_slow_to_answer_halt_and_save(stack, tmp_path, monkeypatch):
    monkeypatch.setattr(CountingRun, "actor", slow_once(CountingRun.actor))
    monkeypatch.setattr(CountingRun, "settle", slow_once(CountingRun.settle, 1.5))
    monkeypatch.setattr(CountingRun, "tensors", slow_once(CountingRun.tensors, 1.5))
    err = train(stack, tmp_path)
    assert "Its services are alive" in err
    assert checkpoint.load(tmp_path)[0].counters.steps >= 2


def test_a_save_that_never_ends_is_given_up(stack, tmp_path, monkeypatch):
    monkeypatch.setattr(CountingRun, "tensors", slow_once(CountingRun.tensors))
    err = train(stack, tmp_path, "--set", "stall_seconds=1", status=1)
    assert "did not answer within 1 s (stall_seconds)" in err


def test_an_environment_may_be_slow(stack, tmp_path, monkeypatch):
    monkeypatch.setattr(RpsMatch, "step", slow_once(RpsMatch.step))
    assert "Its services are alive" in train(stack, tmp_path, environment=environment.install)


def test_someone_elses_actor_may_be_slow_but_not_for_ever(stack):
    async def main(seconds, **settings):
        class Thinker(ScriptedActor):
            async def act(self, observation, reward):
                await asyncio.sleep(pauses.pop() if pauses else 0)
                return await super().act(observation, reward)

        pauses, players = [seconds], {RPS.actor_class: lambda config: Thinker(lambda *_: MOVES[0], 0)}
        async with serving(lambda host: serve_actor(host, "thinker", players)) as port:
            return await evaluate_against(stack, f"127.0.0.1:{port}/thinker", **settings)

    assert asyncio.run(main(SLOW)).games == 2
    with pytest.raises(ScrimmageError, match="did not answer at tick 0 within 1 s"):
        asyncio.run(main(60, stall_seconds=1))


def test_a_frozen_actor_is_named_long_before_it_would_stall(stack, tmp_path):
    actor = Process("random_agent", tmp_path).ready()
    try:
        actor.signal(signal.SIGSTOP)
        with pytest.raises(ScrimmageError, match=f"127.0.0.1:{actor.port} gave no sign of life for 1 s"):
            asyncio.run(evaluate_against(stack, f"127.0.0.1:{actor.port}/random_agent"))
    finally:
        actor.kill()


def test_a_stopped_client_goes_on(stack, tmp_path):
    process = stack.launch("train", "botbowl-1", "--minutes", 10, "--out", tmp_path, *IMPATIENT)
    wait_until(lambda: rows(tmp_path))
    process.send_signal(signal.SIGSTOP)
    time.sleep(SLOW)
    count = len(rows(tmp_path))
    process.send_signal(signal.SIGCONT)
    wait_until(lambda: process.poll() is not None or len(rows(tmp_path)) > count + 2)
    process.terminate()
    finish(process, status=130)


def test_a_stop_uses_up_no_timeout_and_no_patience(monkeypatch):
    stop = time.sleep

    async def main():
        patience = Patience(1.4)
        await patience.bear(OutageError("first"))
        async with clock.timeout(1):
            stop(1.5)
            await asyncio.sleep(0.01)
        await patience.bear(OutageError("second"))
        monkeypatch.setattr(clock, "ABSENCE_SECONDS", 0.8)
        monkeypatch.setattr(clock, "RETURN_SECONDS", 0.4)
        stop(0.8)
        await patience.bear(OutageError("dropped while away"))
        with pytest.raises(ScrimmageError, match="real"):
            await patience.bear(OutageError("real"))

    asyncio.run(main())


def test_an_idle_connection_does_not_hold_up_a_metrics_page_under_tls(tmp_path):
    tls = issue_certificates(tmp_path)
    context = ssl.create_default_context(cafile=tls["SCRIMMAGE_TLS_CA"])
    context.check_hostname, context.verify_flags = False, ssl.VERIFY_DEFAULT
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=context))
    service = Process("orchestrator", tmp_path, tls).ready()
    url = f"https://127.0.0.1:{service.metrics_port}/metrics"
    try:
        with socket.create_connection(("127.0.0.1", service.metrics_port)):
            with pytest.raises(OSError, match=r"(?i)certificate|reset|closed|EOF|broken pipe"):
                opener.open(url, timeout=5)
            context.load_cert_chain(tls["SCRIMMAGE_TLS_CERT"], tls["SCRIMMAGE_TLS_KEY"])
            with opener.open(url, timeout=5) as page:
                assert b"scrimmage_trials_active" in page.read()
    finally:
        service.kill()
    assert "Traceback" not in (tmp_path / "orchestrator.log").read_text()
