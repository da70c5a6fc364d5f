"""Each end of a trunk against one that is driven by hand, and both together under faults."""

import queue
import signal
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import Stack, wait_until

from scrimmage.protocol.pb import cogment_pb2 as pb
from scrimmage.protocol.pb import trunk_pb2_grpc as rpc
from scrimmage.protocol.pb.trunk_pb2 import Bundle
from scrimmage.protocol.transport import MAX_BACKLOG, MAX_MESSAGE_BYTES

WAIT = 20
OK, CANCELLED, INVALID_ARGUMENT, RESOURCE_EXHAUSTED = 0, 1, 3, 8
JOINED = pb.ActorRunTrialOutput(state=pb.NORMAL, init_output={}).SerializeToString()


def to_actor(state=pb.NORMAL, **data):
    return pb.ActorRunTrialInput(state=state, **data).SerializeToString()


class Relay(rpc.TrunkServicer):
    """An actor service that has only a trunk."""

    def __init__(self):
        self.inbox, self.outbox, self.calls = queue.Queue(), queue.Queue(), 0
        self.server = grpc.server(ThreadPoolExecutor(4), options=[("grpc.max_receive_message_length", -1)])
        rpc.add_TrunkServicer_to_server(self, self.server)
        self.there = {"endpoint": f"grpc://127.0.0.1:{self.server.add_insecure_port('127.0.0.1:0')}"}
        self.server.start()

    def Actors(self, bundles, context):
        self.calls += 1
        ThreadPoolExecutor(1).submit(self._sort, bundles)
        yield Bundle()
        yield from iter(self.outbox.get, None)

    def _sort(self, bundles):
        for bundle in bundles:
            for entry in (*bundle.openings, *map(pb.ActorRunTrialInput.FromString, bundle.messages), *bundle.closings):
                self.inbox.put(entry)

    def read(self):
        return self.inbox.get(timeout=WAIT)

    def trial(self, orchestrator):
        """A trial whose actor "a" has been asked to join on the trunk, and its line."""

        def attempt():
            trial = orchestrator.start(a=self.there)
            wait_until(lambda: trial.info().state == pb.ENDED or not self.inbox.empty())
            return None if self.inbox.empty() else trial

        trial, opening = wait_until(attempt), self.read()
        assert (opening.trial_id, self.read().init_input.actor_name) == (trial.id, "a")
        return trial, opening.line


@pytest.fixture
def relay():
    yield (service := Relay())
    service.outbox.put(None)
    service.server.stop(0).wait()


def test_trials_share_one_call_and_fail_alone(orchestrator, relay):
    (first, one), (second, two) = relay.trial(orchestrator), relay.trial(orchestrator)
    refusal = {"line": one, "code": INVALID_ARGUMENT, "details": "no such player"}
    relay.outbox.put(Bundle(lines=[two, two + 99], messages=[JOINED, JOINED], closings=[refusal]))
    first.ends("rejected", "actor 'a'", "no such player")
    _, env = second.join("b", "env")
    env.observe(bytes(MAX_MESSAGE_BYTES))
    assert len(relay.read().observation.content) == MAX_MESSAGE_BYTES
    assert relay.calls == 1


def test_a_line_that_outstays_its_end_is_cancelled(orchestrator, relay):
    trial, line = relay.trial(orchestrator)
    trial.terminate(hard=True)
    assert relay.read().state == pb.END
    closing = relay.read()
    assert (closing.line, closing.code) == (line, CANCELLED)


def test_the_end_of_a_trunk_ends_its_trials_and_another_is_opened(orchestrator, relay):
    trials = [relay.trial(orchestrator)[0] for _ in range(3)]
    relay.outbox.put(None)
    for trial in trials:
        trial.ends("unreachable", "actor 'a'")
    relay.trial(orchestrator)
    assert relay.calls == 2


@pytest.fixture(scope="module")
def services(tmp_path_factory):
    with Stack(tmp_path_factory.mktemp("trunk"), ["environment", "random_agent"]) as running:
        yield running
    assert "Traceback" not in (running.folder / "random_agent.log").read_text()


class Caller:
    """An orchestrator's end of a trunk to the random actor."""

    def __init__(self, services):
        self.actor, self.outbox = services["random_agent"], queue.Queue()
        self.channel = grpc.insecure_channel(f"127.0.0.1:{self.actor.port}", [("grpc.enable_http_proxy", 0)])
        self.call = rpc.TrunkStub(self.channel).Actors(iter(self.outbox.get, None), timeout=WAIT)
        assert next(self.call) == Bundle()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.outbox.put(None)
        self.channel.close()

    def open(self, *lines, actor_class="player"):
        init = to_actor(init_input={"actor_class": actor_class})
        self.outbox.put(Bundle(openings=[{"line": n} for n in lines], lines=lines, messages=[init] * len(lines)))

    def hear_out(self, *lines):
        """By line: the ticks that it answered, and its closing."""
        ticks, closings = {line: [] for line in lines}, {}
        while len(closings) < len(lines):
            bundle = next(self.call)
            for line, data in zip(bundle.lines, bundle.messages, strict=True):
                if (output := pb.ActorRunTrialOutput.FromString(data)).HasField("action"):
                    ticks[line].append(output.action.tick_id)
            closings |= {closing.line: closing for closing in bundle.closings}
        return ticks, closings


@settings(max_examples=25)
@given(st.lists(st.lists(st.integers(0, 3), max_size=200), max_size=6))
def test_each_line_keeps_its_order_however_it_is_bundled(services, bundles):
    asked, tick = {line: [] for line in range(4)}, 0
    with Caller(services) as caller:
        caller.open(*asked)
        for lines in bundles:
            bundle = Bundle(lines=lines)
            for line in lines:
                asked[line].append(tick := tick + 1)
                bundle.messages.append(to_actor(observation={"tick_id": tick}))
            caller.outbox.put(bundle)
        caller.outbox.put(Bundle(lines=asked, messages=[to_actor(pb.END)] * 4))
        answered, closings = caller.hear_out(*asked)
    assert answered == asked
    assert {closing.code for closing in closings.values()} == {OK}


def test_a_service_closes_only_the_line_at_fault(services):
    with Caller(services) as caller:
        caller.open(0, actor_class="referee")
        caller.open(1, 2, 3)
        caller.outbox.put(Bundle(lines=[1], messages=[b"\xff"]))
        caller.outbox.put(Bundle(lines=[2] * 2 * MAX_BACKLOG, messages=[to_actor(pb.HEARTBEAT)] * 2 * MAX_BACKLOG))
        caller.outbox.put(Bundle(lines=[3, 3], messages=[to_actor(observation={"tick_id": 7}), to_actor(pb.END)]))
        answered, closings = caller.hear_out(0, 1, 2, 3)
    assert [closings[line].code for line in range(4)] == [INVALID_ARGUMENT, INVALID_ARGUMENT, RESOURCE_EXHAUSTED, OK]
    assert "'referee'" in closings[0].details
    assert answered[3] == [7]


def test_a_service_forgets_a_cancelled_line_and_those_of_a_lost_trunk(services):
    with Caller(services) as caller:
        caller.open(0, 1, 2)
        wait_until(lambda: caller.actor.metric("scrimmage_sessions_active") == 3)
        caller.outbox.put(Bundle(closings=[{"line": 1, "code": CANCELLED}]))
        wait_until(lambda: caller.actor.metric("scrimmage_sessions_active") == 2)
    wait_until(lambda: caller.actor.metric("scrimmage_sessions_active") == 0)


def test_a_frozen_or_killed_service_ends_its_trials_and_is_used_again(orchestrator, services):
    actor, env = services["random_agent"], {"endpoint": f"grpc://127.0.0.1:{services['environment'].port}"}
    there = {"endpoint": f"grpc://127.0.0.1:{actor.port}"}

    def play_some():
        for _ in range(3):
            orchestrator.start(a=there, b=there, env=env).ends("completed")

    play_some()
    actor.signal(signal.SIGSTOP)
    orchestrator.start(a=there | {"initial_connection_timeout": 0.5}).ends("timeout", "actor 'a'")
    actor.signal(signal.SIGCONT)
    play_some()
    trial = orchestrator.start(a=there)
    trial.join("b", "env")
    actor.kill()
    trial.ends("disconnected", "actor 'a'")
    actor.start()
    actor.ready()
    play_some()
