"""The page's account of whole games, against the log that it reads."""

import numpy as np
import pytest
from bloodbowl.playing import dealt, mixed, unfinished

from scrimmage.bloodbowl import log
from scrimmage.bloodbowl.log import Incident
from scrimmage.bloodbowl.presentation.playback import Decision, copied
from scrimmage.bloodbowl.recordings import coordinates
from scrimmage.bloodbowl.state import BOARDS, HOME, Draw
from scrimmage.client.web import narration

UNTOLD_ROLLS = {Incident.CASUALTY, Incident.HEAT, Incident.RIOT}  # they change nothing that the page shows


def test_every_incident_has_its_words():
    assert set(narration._SENTENCES) == set(Incident)


def check(decision):
    before, after = decision.before[0], decision.after[0]
    lines, entries = narration.narrate(decision), log.read(after)
    texts = [line["text"] for line in lines]
    assert not any(word in text for text in texts for word in ("None", "False", "{"))
    rolls = [e for e in entries if e.target is not None and (e.incident != Incident.INVASION or e.outcome)]
    with_targets = [line for line in lines if "+)" in line["text"]]
    for roll, line in zip(rolls, with_targets, strict=True):
        assert f" {roll.target}+)" in line["text"]
        assert tuple(die["value"] for die in line["dice"]) == roll.dice
    if not any(e.incident in UNTOLD_ROLLS or e.incident == Incident.INVASION for e in entries):
        kinds = after["draws"]["kind"][: after["draw_count"]]
        assert sum(len(line["dice"]) for line in lines) == np.isin(kinds, [Draw.DIE, Draw.BLOCK]).sum()
    assert sum(text.startswith("Turnover") for text in texts) == sum(e.incident == Incident.TURNOVER for e in entries)
    scorers = np.flatnonzero(after["teams"]["score"] - before["teams"]["score"]).tolist()
    assert [line["side"] for line in lines if line["kind"] == "score"] == scorers
    for side in scorers:
        assert coordinates(int(decision.scene()["ball"]))[0] == (1 if side == HOME else after["width"] - 2)
    return texts


@pytest.mark.parametrize("pathfinding", [False, True])
@pytest.mark.parametrize("size", BOARDS)
def test_whole_games_are_told_with_every_roll_turnover_and_touchdown(size, pathfinding):
    table, rng, told = dealt(size, 1, size, pathfinding=pathfinding), np.random.default_rng(size), []
    table.games["logging"] = True
    for slots in unfinished(table):
        before, actions = copied(table.games), mixed(table.games, slots, rng, 0.8)
        table.play(slots, actions)
        told += check(Decision(before, actions[0], table.games))
    assert sum(text.startswith("Half time") for text in told) == 1
    assert told[-1] == "Full time: Blue {}, Red {}.".format(*table.scores[0])
