"""Every way in which a trial goes wrong or is cut short, and the reason that it reports."""

import signal
import socket

import grpc
import psutil
import pytest
from support import wait_until

from scrimmage.protocol.pb import cogment_pb2 as pb

MB = 1 << 20


def finish(env, *actors):
    """Everything of an orderly end but the acknowledgements."""
    for actor in actors:
        actor.act()
    env.expect("action_set")
    env.send(pb.LAST)
    env.observe()
    for actor in actors:
        actor.expect(pb.LAST)
        actor.expect("observation")


@pytest.fixture(scope="module")
def nowhere():
    """A port that refuses connections."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield {"endpoint": f"grpc://127.0.0.1:{reserved.getsockname()[1]}"}


@pytest.fixture(scope="module", autouse=True)
def slow(orchestrator):
    """Trials that wait out a default limit, begun together so that they pass while the other tests run."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        mute = {"endpoint": f"grpc://127.0.0.1:{listener.getsockname()[1]}"}
        trials = {
            "mute actor": orchestrator.start(a=mute),
            "mute environment": orchestrator.start(env=mute),
            "silent optional": orchestrator.start(b={"optional": True}),
            "patient": orchestrator.start(max_inactivity=60),
            "person": orchestrator.start(b={"endpoint": "cogment://client"}),
        }
        for name in ("silent actor", "silent environment", "actor's ack", "environment's ack"):
            trials[name] = orchestrator.start()
        trials["mute environment"].join("a", "b")
        trials["person"].join("a")
        for name in trials.keys() - {"mute actor", "mute environment", "person"}:
            env, a, b = trials[name].puppets = trials[name].run()
            if name.endswith("ack"):
                finish(env, a, b)
                for puppet in (a, env if name == "actor's ack" else b):
                    puppet.send(pb.LAST_ACK)
            else:
                a.act()
        trials["silent environment"].puppets[2].act()
        trials["silent actor"].terminate(hard=False)
        yield trials


@pytest.mark.parametrize(("victim", "label"), [("b", "actor 'b'"), ("env", "environment 'env'")])
def test_a_required_participant_is_killed(orchestrator, new_bots, victim, label):
    bots, bystander = new_bots(), orchestrator.start()
    trial = orchestrator.start(**{victim: bots.there})
    a = trial.run("a")[1] if victim == "b" else trial.join("a", "b")[0]
    wait_until(lambda: trial.info().state == pb.RUNNING)
    bots.kill()
    trial.ends("disconnected", label, bots.there["endpoint"], "UNAVAILABLE")
    assert label in next(message for message in iter(a.read, None) if message.state == pb.END).details
    bystander.run()
    bystander.terminate(hard=True)


@pytest.mark.parametrize(("index", "label"), [(0, "environment 'env'"), (1, "actor 'a'")])
@pytest.mark.parametrize(
    ("code", "cause"), [(grpc.StatusCode.UNKNOWN, "failed"), (grpc.StatusCode.INVALID_ARGUMENT, "rejected")]
)
def test_a_participant_raises(orchestrator, stage, index, label, code, cause):
    trial = orchestrator.start()
    trial.run()[index].abort(code, "its own words")
    trial.ends(cause, label, stage.endpoint, "its own words")


@pytest.mark.parametrize("index", [0, 1])
@pytest.mark.parametrize("says_end", [False, True])
def test_a_participant_leaves(orchestrator, index, says_end):
    trial = orchestrator.start()
    puppet = trial.run()[index]
    puppet.outbox.put(puppet.kind(state=pb.END, details="bored") if says_end else None)
    trial.ends("disconnected", "bored" if says_end else "closed its stream")


def test_an_optional_actor_is_unreachable_or_dies(orchestrator, nowhere):
    trial = orchestrator.start(
        a={"optional": True, "default_action": {"content": b"pass"}}, b=nowhere | {"optional": True}
    )
    env, a = trial.run("a")
    a.abort(grpc.StatusCode.UNAVAILABLE, "gone")
    for tick in range(2):
        actions = env.expect("action_set")
        assert (actions.tick_id, actions.actions, actions.unavailable_actors) == (tick, [b"pass", b""], [1])
        env.observe()
    assert orchestrator.metric("scrimmage_participants_dropped_total", cause="unreachable") >= 1
    assert f"trial {trial.id} goes on, but actor 'b'" in orchestrator.log.read_text()


def test_a_trial_goes_on_without_its_datalog(orchestrator, nowhere):
    trial = orchestrator.start(datalog=nowhere)
    wait_until(lambda: f"trial {trial.id} goes on, but the datalog" in orchestrator.log.read_text())
    trial.run()
    assert trial.info().state == pb.RUNNING


def test_a_required_actor_misses_its_response_timeout(orchestrator):
    trial = orchestrator.start(b={"response_timeout": 0.1})
    trial.run()[1].act()
    trial.ends("timeout", "actor 'b'", "did not answer at tick 0 within 0.1 s")


def test_an_optional_actor_misses_one_tick_and_plays_the_next(orchestrator):
    env, a, b = orchestrator.start(b={"optional": True, "response_timeout": 1}).run()
    a.act()
    assert env.expect("action_set").unavailable_actors == [1]
    env.observe()
    for actor in (a, b):
        actor.expect("observation")
        actor.act(b"stale", tick=0)
        actor.act(b"fresh", tick=1)
    assert env.expect("action_set").actions == [b"fresh", b"fresh"]


@pytest.mark.parametrize("endpoint", [{}, {"endpoint": "cogment://client"}])
def test_an_actor_misses_its_initial_connection_timeout(orchestrator, endpoint):
    orchestrator.start(b=endpoint | {"initial_connection_timeout": 0.1}).ends("timeout", "'b'", "join within 0.1 s")


def test_a_required_actor_is_unreachable(orchestrator, nowhere):
    orchestrator.start(a=nowhere).ends("unreachable", "actor 'a'", nowhere["endpoint"])


def test_the_environment_is_unreachable(orchestrator, nowhere):
    trial = orchestrator.start(env=nowhere)
    trial.join("a", "b")
    trial.ends("unreachable", "environment 'env'", nowhere["endpoint"])


def test_a_restarted_service_is_reached_at_once(orchestrator, new_stage):
    own = new_stage()
    own.stop()
    for _ in range(3):
        orchestrator.start(a={"endpoint": own.endpoint}).ends("unreachable")
    trial = orchestrator.start(a={"endpoint": (own := new_stage(own.port)).endpoint})
    trial.stage = own
    assert trial.stream("a").first.HasField("init_input")


@pytest.mark.parametrize("name", ["a", "env"])
def test_an_unknown_implementation(orchestrator, name):
    trial = orchestrator.start()
    trial.join(*{"a", "b"} - {name})
    trial.stream(name).abort(grpc.StatusCode.INVALID_ARGUMENT, "unknown implementation 'chess'")
    trial.ends("rejected", repr(name), "unknown implementation 'chess'")


def test_a_duplicate_id_is_refused_while_running_and_just_after(orchestrator):
    trial = orchestrator.start("twin")
    assert orchestrator.start("twin").id == ""
    trial.terminate(hard=True)
    assert orchestrator.start("twin").id == ""
    assert orchestrator.metric("scrimmage_trials_refused_total", cause="duplicate") == 2


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"a": {"endpoint": "127.0.0.1:9"}}, "actor 'a' has the endpoint '127.0.0.1:9'; expected grpc://host:port"),
        ({"env": {"endpoint": "grpc://no port"}}, "expected grpc://host:port"),
        ({"env": {"endpoint": ""}}, "directory discovery"),
        ({"a": {"endpoint": "cogment://discover/actor"}}, "directory discovery"),
        ({"b": {"name": "a"}}, "two participants are named 'a'"),
        ({"b": {"name": "env"}}, "two participants are named 'env'"),
        ({"b": {"actor_class": ""}}, "a name and a class"),
        ({"b": {"response_timeout": float("nan")}}, "0 or more seconds"),
        ({"properties": {"essay": "x" * 70_000}}, "characters in all"),
        ({"actors": []}, "from 1 to"),
        ({"trial_id": "épreuve"}, "printable ASCII"),
    ],
)
def test_bad_parameters_are_refused_and_keep_no_id(orchestrator, fields, words):
    with pytest.raises(grpc.RpcError) as refusal:
        orchestrator.start(**{"trial_id": "refused"} | fields)
    assert refusal.value.code() == grpc.StatusCode.INVALID_ARGUMENT
    assert words in refusal.value.details()
    assert not orchestrator.stub.GetTrialInfo(pb.TrialInfoRequest(), metadata=[("trial-id", "refused")]).trial


@pytest.mark.parametrize("cause", ["terminated", "max_steps"])
def test_a_soft_end_takes_one_more_step(orchestrator, cause):
    trial = orchestrator.start(max_steps=1 if cause == "max_steps" else 0)
    env, a, b = trial.run()
    a.act()
    b.act()
    env.expect("action_set")
    env.observe()
    if cause == "terminated":
        trial.terminate(hard=False)
    for actor in (a, b):
        actor.expect("observation")
        actor.act()
    env.expect(pb.LAST)
    assert env.expect("action_set").tick_id == 1
    env.observe()
    env.send(pb.LAST_ACK)
    for actor in (a, b):
        actor.expect(pb.LAST)
        assert actor.expect("observation").tick_id == 2
        actor.send(pb.LAST_ACK)
    trial.ends(cause)


def test_a_frozen_actor_times_out_and_does_not_delay_a_hard_end(orchestrator, new_bots):
    bots = new_bots()
    timed, ended = orchestrator.start(b=bots.there | {"response_timeout": 1}), orchestrator.start(b=bots.there)
    envs = []
    for trial in (timed, ended):
        env, a = trial.run("a")
        a.act()
        env.expect("action_set")
        envs.append(env)
    bots.send_signal(signal.SIGSTOP)
    for env in envs:
        env.observe(b"", bytes(3 * MB), places=(0, 1))
    a.expect("observation")
    ended.terminate(hard=True)
    assert ended.info().state == pb.ENDED
    assert "controller" in a.expect(pb.END).details
    ended.ends("terminated")
    timed.ends("timeout", "actor 'b'")


def test_max_inactivity(orchestrator):
    trial = orchestrator.start(max_inactivity=1)
    trial.run()[1].act()
    assert trial.ends("inactive", "actor 'b'", "max_inactivity = 1").trial_duration >= 1e9


@pytest.mark.parametrize("size", [5 * MB, 64 * MB])
def test_large_observations_pass(orchestrator, size):
    trial = orchestrator.start()
    a, _, env = trial.join("a", "b", "env")
    env.observe(bytes(size), b"", places=(0, 1))
    assert len(a.expect("observation").content) == size
    trial.terminate(hard=True)
    assert not trial.info(get_latest_observation=True).HasField("latest_observation")


def test_an_observation_over_the_limit(orchestrator):
    trial = orchestrator.start()
    trial.join("a", "b", "env")[2].observe(bytes(65 * MB))
    trial.ends("too_large", "environment 'env'", "larger than max")


@pytest.mark.parametrize(
    ("misdeed", "words"),
    [
        (lambda env: env.observe(tick=0), "for tick 0; expected 1 or -1"),
        (lambda env: env.observe(places=(0, 1)), "actors_map [0, 1] for 1 observations"),
        (lambda env: env.observe(places=(0, -1)), "actors_map [0, -1]"),
        (lambda env: env.observe(places=(0,)), "actors_map of 1 for 2 actors"),
        (lambda env: env.send(pb.LAST_ACK), "LAST_ACK out of turn"),
        (lambda env: env.outbox.put(b"\xff"), "not a message"),
    ],
)
def test_the_environment_breaks_the_protocol(orchestrator, misdeed, words):
    trial = orchestrator.start()
    misdeed(trial.run()[0])
    trial.ends("protocol", "environment 'env'", words)


def test_messages_do_not_pile_up_without_bound(orchestrator):
    trial = orchestrator.start()
    (a,) = trial.join("a")
    for _ in range(10_001):
        a.send(message={"tick_id": -1, "receiver_name": "b"})
    trial.ends("backlog", "actor 'b'", "10000 messages behind", within=12)


def test_participants_and_watchers_notice_when_the_orchestrator_is_killed(new_orchestrator):
    with new_orchestrator() as own:
        puppets, watch = own.start().run(), own.watch(pb.ENDED)
        own.process.kill()
        assert [puppet.read() for puppet in puppets] == [None] * 3
        assert watch.code() == grpc.StatusCode.UNAVAILABLE


def test_only_loopback_is_served(orchestrator):
    sockets = psutil.Process(orchestrator.process.pid).net_connections()
    assert {s.laddr.ip.removeprefix("::ffff:") for s in sockets if s.status == "LISTEN"} == {"127.0.0.1"}


@pytest.mark.parametrize(
    ("name", "cause", "words", "within"),
    [
        ("actor's ack", "unacknowledged", ("actor 'b'", "LAST_ACK within 4 s"), 6),
        ("environment's ack", "unacknowledged", ("environment 'env'", "LAST_ACK within 4 s"), 6),
        ("silent actor", "timeout", ("actor 'b'", "did not answer at tick 0 within 12 s"), 15),
        ("silent environment", "timeout", ("environment 'env'", "did not answer at tick 0 within 12 s"), 15),
        ("mute actor", "timeout", ("actor 'a'", "did not join within 12 s"), 15),
        ("mute environment", "timeout", ("environment 'env'", "did not join within 12 s"), 15),
    ],
)
def test_silence_ends_a_trial_that_sets_no_limit(slow, name, cause, words, within):
    slow[name].ends(cause, *words, within=within)


def test_a_silent_optional_actor_without_a_timeout_is_dropped_for_good(slow):
    env, _, b = slow["silent optional"].puppets
    assert env.expect("action_set").unavailable_actors == [1]
    assert "within 12 s" in b.expect(pb.END).details


@pytest.mark.parametrize(("name", "state"), [("patient", pb.RUNNING), ("person", pb.PENDING)])
def test_max_inactivity_and_client_actors_outlast_the_default_limit(slow, name, state):
    wait_until(lambda: slow[name].info().trial_duration > 12.5e9)
    assert slow[name].info().state == state
