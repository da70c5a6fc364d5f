import textwrap

import pytest
from support import ROOT, Stack

from scrimmage.plugins import loading, registry

EXAMPLES = ROOT / "examples"


@pytest.fixture(autouse=True)
def own_registry():
    """A test leaves no plug-in behind for the next."""
    yield
    for place in [place for place, entry in registry.ENTRIES.items() if entry.source]:
        del registry.ENTRIES[place]
    loading._files.clear()


@pytest.fixture
def plugin(tmp_path):
    def write(code, name="mine.py"):
        (tmp_path / name).write_text("import scrimmage\n" + textwrap.dedent(code).lstrip("\n"))
        return tmp_path / name

    return write


@pytest.fixture(scope="session")
def plugged(tmp_path_factory):
    """Shared services whose operator has named the examples and the faulty plug-ins."""
    files = [*(EXAMPLES / name for name in ("runner_bot.py", "cage_reward.py")), ROOT / "tests/plugins/faulty.py"]
    folder, names = tmp_path_factory.mktemp("plugged"), ":".join(map(str, files))
    services = ("orchestrator", "environment", "random_agent", "heuristic_agent", "a2c_agent")
    with Stack(folder, services, {"SCRIMMAGE_PLUGINS": names}) as stack:
        stack.extra = {}  # the commands have none of their own
        yield stack
