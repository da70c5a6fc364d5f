"""A real orchestrator process, and participants on real sockets whose every message a test sends by hand."""

import collections
import contextlib
import itertools
import queue
import re
import subprocess
import sys
import threading
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
import pytest
from prometheus_client.parser import text_string_to_metric_families
from support import isolated

from scrimmage.protocol.pb import cogment_pb2 as pb
from scrimmage.protocol.pb import cogment_pb2_grpc as rpc

WAIT = 20
UNLIMITED = [("grpc.max_receive_message_length", -1), ("grpc.enable_http_proxy", 0)]
IDS = (f"trial#{number}" for number in itertools.count())


class Puppet:
    """One end of a stream. None stands for its end."""

    def __init__(self, kind=None):
        self.kind, self.inbox, self.outbox = kind, queue.Queue(), queue.Queue()

    def listen(self, messages):
        def pump():
            with contextlib.suppress(grpc.RpcError):
                for message in messages:
                    self.inbox.put(message)
            self.inbox.put(None)

        threading.Thread(target=pump, daemon=True).start()

    def read(self):
        return self.inbox.get(timeout=WAIT)

    def expect(self, part):
        """The next message must have this data, or be in this state."""
        message = self.read()
        if isinstance(part, int):
            assert message.state == part, message
            return message
        assert (message.state, message.WhichOneof("data")) == (pb.NORMAL, part), message
        return getattr(message, part)

    def send(self, state=pb.NORMAL, **data):
        self.outbox.put(self.kind(state=state, **data))

    def abort(self, code, text):
        self.outbox.put((code, text))

    def act(self, content=b"", tick=-1):
        self.send(action={"tick_id": tick, "content": content})

    def observe(self, *observations, tick=-1, places=(0, 0)):
        self.send(observation_set={"tick_id": tick, "observations": observations or [b""], "actors_map": places})

    def reward(self, receiver, value, confidence=1, tick=-1):
        sources = [{"value": value, "confidence": confidence}]
        self.send(reward={"tick_id": tick, "receiver_name": receiver, "sources": sources})


def name_of(first):
    if isinstance(first, pb.RunTrialDatalogInput):
        return "datalog"
    return first.init_input.name if isinstance(first, pb.EnvRunTrialInput) else first.init_input.actor_name


class Stage:
    """Serves actors, an environment, a datalog and a hook, and hands each new stream to the test."""

    def __init__(self, port=0):
        self.arrivals, self.lock, self.hook = collections.defaultdict(queue.Queue), threading.Lock(), None
        self.server = grpc.server(ThreadPoolExecutor(200), options=UNLIMITED)
        streams = [
            ("ServiceActorSP", "RunTrial", pb.ActorRunTrialInput, pb.ActorRunTrialOutput),
            ("EnvironmentSP", "RunTrial", pb.EnvRunTrialInput, pb.EnvRunTrialOutput),
            ("DatalogSP", "RunTrialDatalog", pb.RunTrialDatalogInput, pb.RunTrialDatalogOutput),
        ]
        for service, method, incoming, outgoing in streams:
            handler = grpc.stream_stream_rpc_method_handler(self._handler(outgoing), incoming.FromString)
            self.server.add_generic_rpc_handlers(
                [grpc.method_handlers_generic_handler(f"cogmentAPI.{service}", {method: handler})]
            )
        hooks = rpc.TrialHooksSPServicer()
        hooks.OnPreTrial = lambda request, context: self.hook(request, context)
        rpc.add_TrialHooksSPServicer_to_server(hooks, self.server)
        self.port = self.server.add_insecure_port(f"127.0.0.1:{port}")
        self.endpoint = f"grpc://127.0.0.1:{self.port}"
        self.server.start()

    def _handler(self, outgoing):
        def handle(requests, context):
            puppet = Puppet(outgoing)
            puppet.first, puppet.metadata = next(requests), dict(context.invocation_metadata())
            puppet.listen(requests)
            if not context.add_callback(lambda: puppet.outbox.put(None)):
                puppet.outbox.put(None)
            self._arrivals(puppet.metadata["trial-id"], name_of(puppet.first)).put(puppet)
            for item in iter(puppet.outbox.get, None):
                if isinstance(item, tuple):
                    context.abort(*item)
                yield item if isinstance(item, bytes) else item.SerializeToString()

        return handle

    def _arrivals(self, trial, name):
        with self.lock:
            return self.arrivals[trial, name]

    def stop(self):
        self.server.stop(0).wait()


class Trial:
    """Actors "a" and "b" of class "player", and an environment, all on the stage unless told otherwise."""

    def __init__(self, orchestrator, stage, trial_id):
        self.orchestrator, self.stage, self.id = orchestrator, stage, trial_id
        self.metadata = [("trial-id", trial_id)]

    def stream(self, name):
        return self.stage._arrivals(self.id, name).get(timeout=WAIT)

    def join(self, *names):
        puppets = []
        for name in names:
            puppets.append(self.stream(name))
            puppets[-1].send(init_output={})
        return puppets

    def run(self, actors="ab"):
        """Up to the moment when the actors have observation 0. Returns the environment, then them."""
        *players, env = self.join(*actors, "env")
        env.observe()
        for player in players:
            player.expect("observation")
        return env, *players

    def client(self, **slot):
        puppet = Puppet(pb.ActorRunTrialOutput)
        stub = rpc.ClientActorSPStub(self.orchestrator.channel)
        puppet.call = stub.RunTrial(iter(puppet.outbox.get, None), metadata=self.metadata)
        puppet.call.add_done_callback(lambda _: puppet.outbox.put(None))
        puppet.listen(puppet.call)
        if slot:
            puppet.send(init_output=slot)
        return puppet

    def info(self, **fields):
        (info,) = self.orchestrator.stub.GetTrialInfo(pb.TrialInfoRequest(**fields), metadata=self.metadata).trial
        return info

    def terminate(self, hard):
        self.orchestrator.stub.TerminateTrial(pb.TerminateTrialRequest(hard_termination=hard), metadata=self.metadata)

    def ends(self, cause, *words, within=5):
        """The reason must reach a watcher, GetTrialInfo and a metric, and the log if it is a fault."""
        while self.id not in self.orchestrator.ended:
            self.orchestrator.note_ending()
        entry, info = self.orchestrator.ended[self.id], self.info()
        assert entry.ending.cause == cause, entry
        assert all(word in entry.ending.details for word in words), entry
        assert info.ending == entry.ending
        assert info.trial_duration < within * 1e9
        assert self.orchestrator.metric("scrimmage_trials_ended_total", cause=cause) >= 1
        logged = f"trial {self.id} ended, {cause}: {entry.ending.details}" in self.orchestrator.log.read_text()
        assert logged == (cause not in ("completed", "terminated", "max_steps"))
        return info


class Orchestrator:
    def __init__(self, folder, stage, **variables):
        self.stage, self.log = stage, folder / "orchestrator.log"
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", "scrimmage.orchestrator", "--supervised"],
                env=isolated(variables),
                cwd=folder,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
            )

    def __enter__(self):
        port, self.metrics_port = re.findall(r"\d+", self.process.stdout.readline())
        self.address = f"127.0.0.1:{port}"
        self.channel = grpc.insecure_channel(self.address, UNLIMITED)
        self.stub = rpc.TrialLifecycleSPStub(self.channel)
        self.ended, self._endings = {}, self.watch(pb.ENDED)
        return self

    def note_ending(self):
        entry = next(self._endings)
        self.ended[entry.trial_id] = entry
        return entry

    def __exit__(self, *error):
        self.channel.close()
        self.process.communicate(timeout=WAIT)
        assert "Traceback" not in self.log.read_text(), self.log.read_text()

    def params(self, a=(), b=(), env=(), **fields):
        here = {"endpoint": self.stage.endpoint}
        actors = [{"name": name, "actor_class": "player"} | here | dict(own) for name, own in (("a", a), ("b", b))]
        return pb.TrialParams(**{"environment": here | dict(env), "actors": actors} | fields)

    def request(self, **fields):
        reply = self.stub.StartTrial(pb.TrialStartRequest(**fields), timeout=WAIT)
        return Trial(self, self.stage, reply.trial_id)

    def start(self, trial_id=None, **fields):
        return self.request(params=self.params(**fields), trial_id_requested=trial_id or next(IDS), user_id="tester")

    def watch(self, *states, full_info=False):
        watch = self.stub.WatchTrials(pb.TrialListRequest(filter=states, full_info=full_info), timeout=6 * WAIT)
        watch.initial_metadata()
        return watch

    def metric(self, name, **labels):
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(f"http://127.0.0.1:{self.metrics_port}/metrics", timeout=WAIT) as page:
            families = text_string_to_metric_families(page.read().decode())
        return next(s.value for family in families for s in family.samples if (s.name, s.labels) == (name, labels))


@pytest.fixture(scope="session")
def new_stage():
    stages = []

    def make(*args, **kwargs):
        stages.append(Stage(*args, **kwargs))
        return stages[-1]

    yield make
    for stage in stages:
        stage.stop()


@pytest.fixture(scope="session")
def stage(new_stage):
    return new_stage()


@pytest.fixture(scope="session")
def new_orchestrator(tmp_path_factory, stage):
    return lambda **variables: Orchestrator(tmp_path_factory.mktemp("orchestrator"), stage, **variables)


@pytest.fixture(scope="module")
def orchestrator(new_orchestrator):
    with new_orchestrator() as running:
        yield running


@pytest.fixture(scope="module")
def new_bots():
    """Starts a process that plays by itself, for tests that kill or freeze one or need many trials."""
    processes = []

    def make():
        script = Path(__file__).with_name("bots.py")
        process = subprocess.Popen([sys.executable, "-P", script], stdout=subprocess.PIPE, text=True)
        processes.append(process)
        process.there = {"endpoint": f"grpc://127.0.0.1:{int(process.stdout.readline())}"}
        return process

    yield make
    for process in processes:
        process.kill()
        process.communicate()
