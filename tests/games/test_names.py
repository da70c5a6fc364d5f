import re

import pytest
from support import ROOT

from scrimmage.settings.deployment import Service

NAMES = {"bloodbowl": r"blood.?bowl|bot.?bowl|touchdown", "rps": r"(?<![a-z])rps|rock.paper"}
MAY_NAME_ANY = ("scrimmage/games/registry.py", "client/runs/built_in.py", "client/web/", "scrimmage/protocol/pb/")


@pytest.mark.parametrize("game", NAMES)
def test_a_game_is_named_only_in_its_own_folder(game):
    files = [file for folder in ("scrimmage", "client", *Service) for file in (ROOT / folder).rglob("*.py")]
    naming = {file.relative_to(ROOT).as_posix() for file in files if re.search(NAMES[game], file.read_text(), re.I)}
    assert f"scrimmage/{game}/kind.py" in naming
    documented = {"a2c_agent/__init__.py"} if game == "bloodbowl" else set()  # for `botbowl_agent`
    assert {name for name in naming if not name.startswith((f"scrimmage/{game}/", *MAY_NAME_ANY))} == documented
