"""What travels on a trial's streams, and in which order."""

import grpc
import pytest

from scrimmage.errors import InputError
from scrimmage.orchestrator.params import read_defaults
from scrimmage.protocol.pb import cogment_pb2 as pb
from scrimmage.protocol.pb import cogment_pb2_grpc as rpc

CLIENT = {"endpoint": "cogment://client"}


def test_a_whole_trial(orchestrator):
    watch = orchestrator.watch()
    trial = orchestrator.start(
        a={"implementation": "clever", "config": {"content": b""}}, env={"config": {"content": b"rules"}}
    )
    a, b, env = trial.join("a", "b", "env")
    assert a.first.init_input == pb.ActorInitialInput(
        actor_name="a", actor_class="player", impl_name="clever", env_name="env", config={}
    )
    assert not b.first.init_input.HasField("config")
    assert env.first.init_input.config.content == b"rules"
    assert [actor.name for actor in env.first.init_input.actors_in_trial] == ["a", "b"]

    env.observe(b"for b", b"for a", tick=0, places=(1, 0))
    assert a.expect("observation") == pb.Observation(tick_id=0, content=b"for a")
    assert b.expect("observation").content == b"for b"
    a.act(b"wrong tick", tick=7)
    a.act(b"first", tick=0)
    a.act(b"second", tick=0)
    b.act(b"")
    actions = env.expect("action_set")
    assert (actions.tick_id, actions.actions, actions.unavailable_actors) == (0, [b"first", b""], [])

    env.reward("a", 1)
    env.send(pb.LAST)
    env.observe(b"final", tick=1)
    env.send(pb.LAST_ACK)
    assert a.expect("reward").tick_id == 0
    for actor in (a, b):
        actor.expect(pb.LAST)
        assert actor.expect("observation") == pb.Observation(tick_id=1, content=b"final")
    a.send(message={"tick_id": -1, "receiver_name": "b"})
    b.expect("message")
    for actor in (a, b):
        actor.send(pb.LAST_ACK)
    for puppet in (env, a, b):
        puppet.expect(pb.END)
        assert puppet.read() is None
    assert trial.ends("completed").tick_id == 1
    states = (entry.state for entry in watch if entry.trial_id == trial.id)
    assert [next(states) for _ in range(5)] == [pb.INITIALIZING, pb.PENDING, pb.RUNNING, pb.TERMINATING, pb.ENDED]


def test_rewards_are_averaged_by_confidence_and_only_the_current_tick_counts(orchestrator):
    env, a, b = orchestrator.start().run()
    b.reward("a", 1)
    a.act()
    b.act()
    env.expect("action_set")
    env.reward("player.a", 4, confidence=3, tick=0)
    env.reward("*", 100, confidence=0)
    env.reward("a", 50, tick=1)
    env.observe()
    reward = a.expect("reward")
    assert (reward.tick_id, reward.receiver_name, reward.value) == (0, "a", 3.25)
    assert [source.sender_name for source in reward.sources] == ["b", "env", "env"]
    assert b.expect("reward").value == 0
    for actor in (a, b):
        actor.expect("observation")
        actor.act()
    env.expect("action_set")
    env.reward("a", 50, tick=0)
    env.observe()
    assert a.expect("observation").tick_id == 2


@pytest.mark.parametrize(
    ("receiver", "reached"),
    [("b", "b"), ("*", "ab"), ("player.*", "a"), ("judge.b", "b"), ("player.b", ""), ("*.*", ""), ("env", "e")],
)
def test_messages_reach_their_receivers(orchestrator, receiver, reached):
    env, a, b = orchestrator.start(b={"actor_class": "judge"}).run()
    a.send(message={"tick_id": 3, "receiver_name": receiver})
    a.send(message={"tick_id": -1, "receiver_name": receiver, "payload": {"value": b"hello"}})
    a.send(pb.END)
    for name, puppet in (("env", env), ("a", a), ("b", b)):
        if name[0] in reached:
            assert puppet.expect("message") == pb.Message(
                sender_name="a", receiver_name=name, payload={"value": b"hello"}
            )
        puppet.expect(pb.END)


def test_messages_wait_for_init_output_and_only_early_heartbeats_are_echoed(orchestrator):
    trial = orchestrator.start()
    (a,), b = trial.join("a"), trial.stream("b")
    a.send(pb.HEARTBEAT)
    a.send(message={"tick_id": -1, "receiver_name": "*"})
    a.expect("message")
    b.send(pb.HEARTBEAT)
    b.expect(pb.HEARTBEAT)
    b.send(init_output={})
    assert b.expect("message").sender_name == "a"


def test_client_actors_join_by_name_or_class(orchestrator):
    trial = orchestrator.start(a=CLIENT, b={"endpoint": "client"})
    b = trial.client()
    b.send(pb.HEARTBEAT)
    b.expect(pb.HEARTBEAT)
    b.send(init_output={"actor_name": "b"})
    assert b.expect("init_input").actor_name == "b"
    assert trial.client(actor_name="b").call.code() == grpc.StatusCode.FAILED_PRECONDITION
    a = trial.client(actor_class="player")
    assert a.expect("init_input").actor_name == "a"
    (env,) = trial.join("env")
    env.observe()
    for actor in (a, b):
        actor.expect("observation")
        actor.act(b"move")
    assert env.expect("action_set").actions == [b"move", b"move"]
    b.call.cancel()
    assert "actor 'b'" in a.expect(pb.END).details
    assert a.call.code() == grpc.StatusCode.OK
    trial.ends("disconnected", "actor 'b' at client")
    assert trial.client(actor_name="a").call.code() == grpc.StatusCode.NOT_FOUND


def test_a_client_actor_must_name_a_place(orchestrator):
    actor = orchestrator.start(a=CLIENT).client()
    actor.act()
    assert actor.call.code() == grpc.StatusCode.INVALID_ARGUMENT


def test_inspection(orchestrator):
    trial = orchestrator.start(properties={"league": "minor"})
    trial.run()
    brief, full = trial.info(), trial.info(get_latest_observation=True, get_actor_list=True)
    assert (brief.state, brief.env_name, brief.properties) == (pb.RUNNING, "env", {"league": "minor"})
    assert not any([brief.actors_in_trial, brief.HasField("latest_observation"), brief.HasField("ending")])
    assert (len(full.actors_in_trial), full.latest_observation.actors_map) == (2, [0, 0])
    assert trial.id in [info.trial_id for info in orchestrator.stub.GetTrialInfo(pb.TrialInfoRequest()).trial]
    assert not orchestrator.stub.GetTrialInfo(pb.TrialInfoRequest(), metadata=[("trial-id", "nobody")]).trial
    entry = next(entry for entry in orchestrator.watch(pb.RUNNING, full_info=True) if entry.info.trial_id == trial.id)
    assert (entry.trial_id, entry.info.env_name) == ("", "env")
    with pytest.raises(grpc.RpcError, match="trial-id"):
        orchestrator.stub.TerminateTrial(pb.TerminateTrialRequest())


@pytest.mark.parametrize("stub", [rpc.TrialLifecycleSPStub, rpc.ClientActorSPStub])
def test_version_and_status(orchestrator, stub):
    stub = stub(orchestrator.channel)
    assert "cogment" in [version.name for version in stub.Version(pb.VersionRequest()).versions]
    assert "overall_load" in stub.Status(pb.StatusRequest(names=["*"])).statuses
    assert not stub.Status(pb.StatusRequest()).statuses


def test_the_datalog(orchestrator, stage):
    absent = {"optional": True, "default_action": {}, "initial_connection_timeout": 0.01} | CLIENT
    trial = orchestrator.start(b=absent, datalog={"endpoint": stage.endpoint, "exclude_fields": ["messages"]})
    datalog = trial.stream("datalog")
    assert (datalog.metadata["user-id"], len(datalog.first.trial_params.actors)) == ("tester", 2)
    env, a = trial.run("a")
    a.send(message={"tick_id": -1, "receiver_name": "nobody"})
    a.act(b"move")
    env.expect("action_set")
    env.reward("*", 2)
    env.observe(b"next")
    sample = datalog.read().sample
    assert (sample.info.tick_id, sample.info.state, sample.default_actors, sample.messages) == (0, pb.RUNNING, [1], [])
    assert [(action.tick_id, action.content) for action in sample.actions] == [(0, b"move"), (-2, b"")]
    assert [(reward.tick_id, reward.receiver_name) for reward in sample.rewards] == [(-1, "*")]
    env.reward("a", 3, tick=0)
    late = datalog.read().sample
    assert (late.info.tick_id, late.info.out_of_sync, late.rewards[0].sources[0].value) == (0, True, 3)
    trial.terminate(hard=True)
    last = datalog.read().sample
    assert (last.info.tick_id, last.info.state, last.observations.observations) == (1, pb.ENDED, [b"next"])
    assert datalog.read() is None


def test_default_parameters_pass_through_each_hook(new_orchestrator, stage, tmp_path):
    (tmp_path / "params.yaml").write_text(f"""
        trial_params:
          datalog:
          properties: {{round: 1}}
          environment: {{endpoint: "{stage.endpoint}", config: {{content: CAU=}}}}
          actors:
            - {{name: a, actor_class: player, endpoint: "{stage.endpoint}", response_timeout: 2.5,
               config: {{content: +/8}}}}
    """)
    seen = []

    def hook(request, context):
        seen.append((request.params.max_inactivity, dict(context.invocation_metadata())["user-id"]))
        request.params.environment.config.content += request.params.trial_config.content
        return request

    stage.hook = hook
    hooks = f"{stage.endpoint}, {stage.endpoint}"
    with new_orchestrator(ORCHESTRATOR_PARAMS_FILE=tmp_path / "params.yaml", ORCHESTRATOR_PRE_TRIAL_HOOKS=hooks) as own:
        trial = own.request(config={"content": b"x"}, user_id="me")
        actor, env = trial.join("a", "env")
        assert (len(trial.id), env.first.init_input.config.content, seen) == (36, b"\x08\x05xx", [(30, "me")] * 2)
        assert actor.first.init_input.config.content == b"\xfb\xff"
        assert trial.info().properties == {"round": "1"}
        stage.hook = lambda request, context: context.abort(grpc.StatusCode.INTERNAL, "no luck")
        with pytest.raises(grpc.RpcError, match=r"pre-trial hook at .* failed: no luck"):
            own.request()


@pytest.mark.parametrize("config", ["{target_score: 5}", "{content: not base64!}", "{content: 1234}", "CAU="])
def test_a_config_that_is_not_a_serialized_message_is_refused(tmp_path, config):
    (tmp_path / "params.yaml").write_text(f"trial_params: {{actors: [{{config: {config}}}]}}")
    with pytest.raises(InputError, match="config must be a serialized message"):
        read_defaults(tmp_path / "params.yaml")


@pytest.mark.parametrize("text", ["", "trial_params: {max_stepz: 3}", "trial_params: {actors: [3]}", "{"])
def test_a_bad_parameter_file_stops_the_service_with_one_message(new_orchestrator, tmp_path, text):
    (tmp_path / "params.yaml").write_text(text)
    own = new_orchestrator(ORCHESTRATOR_PARAMS_FILE=tmp_path / "params.yaml")
    assert own.process.wait(20) == 2
    own.process.communicate()
    (line,) = own.log.read_text().splitlines()
    assert "params.yaml" in line
