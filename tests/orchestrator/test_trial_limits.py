"""Many trials and many watches: nothing grows without bound."""

import grpc
import psutil
import pytest

from scrimmage.orchestrator.archive import MAX_RECORDS
from scrimmage.orchestrator.service import MAX_TRIALS
from scrimmage.protocol.pb import cogment_pb2 as pb

AT_ONCE = 32


def test_memory_and_tasks_stay_flat_over_2000_trials(orchestrator, new_bots):
    there, process = new_bots().there, psutil.Process(orchestrator.process.pid)
    params = orchestrator.params(env=there, actors=[{"name": "a", "actor_class": "player"} | there], max_steps=1)
    first, resident = orchestrator.request(params=params), []
    assert orchestrator.note_ending().trial_id == first.id
    for _ in range(64):
        for _ in range(AT_ONCE):
            last = orchestrator.request(params=params)
        assert {orchestrator.note_ending().ending.cause for _ in range(AT_ONCE)} == {"max_steps"}
        resident.append(process.memory_info().rss)
    assert resident[-1] - resident[32] < 8 << 20
    assert orchestrator.metric("scrimmage_asyncio_tasks") < 200
    assert orchestrator.metric("scrimmage_trials_active") == 0
    assert orchestrator.metric("scrimmage_ticks_total") == 2 * orchestrator.metric("scrimmage_trials_started_total")
    assert len(orchestrator.stub.GetTrialInfo(pb.TrialInfoRequest()).trial) == MAX_RECORDS
    assert last.id in (entry.trial_id for entry in orchestrator.watch(pb.ENDED))
    assert orchestrator.request(params=params, trial_id_requested=first.id).id == first.id


def test_cancelled_watches_are_forgotten(new_orchestrator):
    with new_orchestrator() as own:
        for _ in range(100):
            own.watch().cancel()
        assert any(own.metric("scrimmage_watches_active") == 1 for _ in range(200))


def test_one_trial_too_many_is_refused(new_orchestrator):
    with new_orchestrator() as own:
        waiting = own.params(a={"endpoint": "cogment://client"}, b={"endpoint": "cogment://client"})
        for _ in range(MAX_TRIALS):
            trial = own.request(params=waiting)
        with pytest.raises(grpc.RpcError, match=f"limit of {MAX_TRIALS} trials") as refusal:
            own.request(params=waiting)
        assert refusal.value.code() == grpc.StatusCode.RESOURCE_EXHAUSTED
        trial.terminate(hard=False)
        assert own.request(params=waiting).id
