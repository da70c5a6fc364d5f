"""Many trials and many watches: nothing grows without bound."""

import grpc
import psutil
import pytest

from scrimmage.orchestrator.archive import MAX_RECORDS, RECENT_WATCHES
from scrimmage.orchestrator.service import MAX_TRIALS
from scrimmage.orchestrator.watches import CROWD, MAX_UNREAD_BYTES
from scrimmage.protocol.pb import cogment_pb2 as pb

AT_ONCE = 32


@pytest.mark.slow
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
    for _ in range(RECENT_WATCHES):
        orchestrator.watch(pb.RUNNING).cancel()
    assert orchestrator.request(params=params, trial_id_requested=first.id).id == first.id


def test_cancelled_watches_are_forgotten(new_orchestrator):
    with new_orchestrator() as own:
        for _ in range(100):
            own.watch().cancel()
        assert any(own.metric("scrimmage_watches_active") == 1 for _ in range(200))


def test_abandoned_watches_make_way_and_those_in_use_stay(new_orchestrator):
    with new_orchestrator() as own:
        waiting = own.params(a={"endpoint": "cogment://client"}, b={"endpoint": "cogment://client"})
        abandoned = []
        for _ in range(100):
            abandoned.append(own.watch(pb.ENDED))
            own.request(params=waiting).terminate(hard=True)
        assert own.metric("scrimmage_watches_active") == CROWD
        with pytest.raises(grpc.RpcError, match="looks abandoned"):
            list(abandoned[50])
        assert len([own.note_ending() for _ in range(100)]) == 100

        in_use = [own.watch(pb.ENDED) for _ in range(2 * CROWD)]
        for watch, trial in [(watch, own.request(params=waiting)) for watch in in_use]:
            trial.terminate(hard=True)
            abandoned.append(own.watch(pb.ENDED))
            assert trial.id in (entry.trial_id for entry in watch)


def test_a_watcher_that_stops_reading_is_dropped(new_orchestrator):
    with new_orchestrator() as own:
        waiting = own.params(a={"endpoint": "cogment://client"}, b={"endpoint": "cogment://client"})
        waiting.properties["ballast"] = "x" * 60_000
        stalled = own.watch(full_info=True)
        for _ in range(MAX_UNREAD_BYTES // 60_000):
            own.request(params=waiting).terminate(hard=True)
        assert own.metric("scrimmage_watches_active") == 1
        with pytest.raises(grpc.RpcError, match="entries behind"):
            list(stalled)


@pytest.mark.slow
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
