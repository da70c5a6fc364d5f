"""No background task's error is lost, and no cancellation."""

import asyncio

import pytest

from scrimmage.client.tasks import background, before, first
from scrimmage.errors import ScrimmageError
from scrimmage.protocol.tasks import spawn


async def fail(error):
    raise error


async def fail_when_cancelled(error):
    try:
        await asyncio.sleep(5)
    finally:
        raise error


@pytest.mark.parametrize("error", [KeyError("bug"), ScrimmageError("foreseen"), TimeoutError()])
def test_a_failure_interrupts_the_block(error):
    async def block():
        async with background([fail(error)]):
            await asyncio.sleep(5)
            pytest.fail("the block went on")

    async def main():
        with pytest.raises(type(error)) as raised:
            await block()
        assert raised.value is error
        assert not asyncio.current_task().cancelling()

    asyncio.run(main())


def test_a_bug_in_cleaning_up_is_not_hidden_by_a_foreseen_error():
    with pytest.raises(KeyError):
        asyncio.run(first(fail_when_cancelled(KeyError()), fail(ScrimmageError())))


def test_a_foreseen_error_does_not_undo_a_cancellation():
    async def main():
        task = asyncio.create_task(first(fail_when_cancelled(ScrimmageError())))
        await asyncio.sleep(0.01)
        task.cancel()
        await asyncio.wait([task])
        assert task.cancelled()

    asyncio.run(main())


def test_before_gives_the_result_or_none():
    assert asyncio.run(before(asyncio.sleep(5), asyncio.sleep(0, "done"))) == "done"
    assert asyncio.run(before(asyncio.sleep(0), asyncio.sleep(5, "done"))) is None


def test_a_service_logs_a_task_that_failed_before_it_was_cancelled(caplog):
    async def main():
        task = spawn(fail(KeyError("bug")))
        await asyncio.sleep(0.01)
        task.cancel()

    asyncio.run(main())
    assert "KeyError: 'bug'" in caplog.text
