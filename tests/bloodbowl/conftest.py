import importlib.util

import pytest

from scrimmage.bloodbowl.botbowl_bridge import import_botbowl


@pytest.fixture
def botbowl():
    found = importlib.util.find_spec("botbowl")
    if not found or not found.origin:
        pytest.skip("botbowl is not importable")
    return import_botbowl()
