import os
import signal

import pytest
from hypothesis import settings

# Compiled code checks every index, here and in the services that the tests start. Numba reads this as it is imported.
os.environ["NUMBA_BOUNDSCHECK"] = "1"
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as the command has it
os.environ.setdefault("OMP_NUM_THREADS", "1")  # threads that spin for a busy core make a test ten times as long

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# A background job has Ctrl-C ignored, and under nohup SIGHUP, and the commands under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGHUP, signal.SIG_DFL)


@pytest.fixture(scope="session")
def stack(tmp_path_factory):
    """All six services on free ports, shared by the tests that do them no harm."""
    from support import Stack

    with Stack(tmp_path_factory.mktemp("stack")) as services:
        yield services


@pytest.fixture(scope="module")
def browser():
    from web_support import chromium

    with chromium() as browser:
        yield browser
