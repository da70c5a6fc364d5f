"""The page's account of whole games, against the log that it reads."""

import itertools

import numpy as np
import pytest
from bloodbowl.playing import dealt, mixed, unfinished
from hypothesis import given, settings
from hypothesis import strategies as st

from scrimmage.bloodbowl import log
from scrimmage.bloodbowl.log import Incident
from scrimmage.bloodbowl.presentation.playback import Decision, copied
from scrimmage.bloodbowl.recordings import coordinates
from scrimmage.bloodbowl.state import BOARDS, HOME, Draw
from scrimmage.client.web import narration
from scrimmage.client.web.words import who

UNTOLD_ROLLS = {Incident.CASUALTY, Incident.HEAT, Incident.RIOT}  # they change nothing that the page shows
REROLLS = {Incident.SKILL_REROLL, Incident.TEAM_REROLL}
# Words that a game's account has once for each such event, in a line that names its player.
WORDS = {
    "Touchdown!": (Incident.TOUCHDOWN, None),
    "gives him a second try": (Incident.SKILL_REROLL, None),
    "fails to catch": (Incident.CATCH, False),
    "catches the ball": (Incident.CATCH, True),
    "fails to dodge": (Incident.DODGE, False),
    "fails to sprint": (Incident.GO_FOR_IT, False),
    "fails to pick up": (Incident.PICK_UP, False),
    "armour holds": (Incident.ARMOUR, False),
    "armour breaks": (Incident.ARMOUR, True),
    " fouls ": (Incident.FOUL, None),
    "is sent off": (Incident.SENT_OFF, None),
}


def test_every_incident_has_its_words():
    assert set(narration._SENTENCES) == set(Incident)


def check_decision(decision, lines, entries):
    before, after = decision.before[0], decision.after[0]
    assert not any(word in line["text"] for line in lines for word in ("None", "False", "{"))
    rolls = [e for e in entries if e.target is not None and (e.incident != Incident.INVASION or e.outcome)]
    with_targets = [line for line in lines if "+)" in line["text"]]
    for roll, line in zip(rolls, with_targets, strict=True):
        assert f" {roll.target}+)" in line["text"]
        assert tuple(die["value"] for die in line["dice"]) == roll.dice
    if not any(e.incident in UNTOLD_ROLLS or e.incident == Incident.INVASION for e in entries):
        kinds = after["draws"]["kind"][: after["draw_count"]]
        assert sum(len(line["dice"]) for line in lines) == np.isin(kinds, [Draw.DIE, Draw.BLOCK]).sum()
    assert not any(line["dice"] for line in lines if line["kind"] in ("score", "turnover", "order", "heading"))
    turnovers = [entry.side for entry in entries if entry.incident == Incident.TURNOVER]
    assert [line["side"] for line in lines if line["kind"] == "turnover"] == turnovers
    scorers = np.flatnonzero(after["teams"]["score"] - before["teams"]["score"]).tolist()
    assert [line["side"] for line in lines if line["kind"] == "score"] == scorers
    for side in scorers:
        assert coordinates(int(decision.scene()["ball"]))[0] == (1 if side == HOME else after["width"] - 2)


def check_game(g, texts, entries):
    def check(words, events):
        for text, event in zip((text for text in texts if words in text), events, strict=True):
            assert who(g, event.player) in text

    for words, (incident, outcome) in WORDS.items():
        check(words, [e for e in entries if e.incident == incident and outcome in (None, e.outcome)])
    pairs = list(itertools.pairwise(entries))
    check("fumbles", [e for e, then in pairs if e.incident == Incident.FUMBLE and then.incident not in REROLLS])
    check("does no harm", [then for e, then in pairs if e.incident == Incident.FOUL and not then.outcome])
    pitch = set(itertools.product(range(1, g["width"] - 1), range(1, g["height"] - 1)))
    check("pushed into the crowd", [e for e in entries if e.incident == Incident.PUSH and e.square not in pitch])
    assert sum(text.startswith("Half time") for text in texts) == 1
    assert texts[-1] == "Full time: Blue {}, Red {}.".format(*g["teams"]["score"])


@pytest.mark.parametrize("size", BOARDS)
@settings(max_examples=6)
@given(seed=st.integers(0, 2**32), pathfinding=st.booleans(), purpose=st.sampled_from([0.8, 0.5, 0.2]))
def test_whole_games_are_told_as_their_events_happened(size, seed, pathfinding, purpose):
    table, rng = dealt(size, 1, seed, pathfinding=pathfinding), np.random.default_rng(seed)
    table.games["logging"], texts, events = True, [], []
    for slots in unfinished(table):
        before, actions = copied(table.games), mixed(table.games, slots, rng, purpose)
        table.play(slots, actions)
        decision = Decision(before, actions[0], table.games)
        lines, entries = narration.narrate(decision), log.read(table.games[0])
        check_decision(decision, lines, entries)
        texts += [line["text"] for line in lines]
        events += entries
    check_game(table.games[0], texts, events)
