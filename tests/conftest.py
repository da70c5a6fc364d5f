import os
import signal

import pytest
from hypothesis import settings

# Compiled code checks every index, here and in the services that the tests start. Numba reads this as it is imported.
os.environ["NUMBA_BOUNDSCHECK"] = "1"

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# A shell starts a background job with Ctrl-C ignored, and the commands under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def stack(tmp_path_factory):
    """All six services on free ports, shared by the tests that do them no harm."""
    from support import Stack

    with Stack(tmp_path_factory.mktemp("stack")) as services:
        yield services
