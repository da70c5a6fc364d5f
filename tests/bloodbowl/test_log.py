"""The log that the rules keep, against scripted scenes and against whole games."""

import numpy as np
import pytest
from bloodbowl.playing import dealt, mixed, unfinished
from bloodbowl.scenes import HOLDS, SKULL, E, home_turn

from scrimmage.bloodbowl import log
from scrimmage.bloodbowl.actions import Action
from scrimmage.bloodbowl.log import Cause, Entry, Incident, Injury
from scrimmage.bloodbowl.positions import pack
from scrimmage.bloodbowl.recordings import coordinates
from scrimmage.bloodbowl.state import BOARDS, HOME, MAX_LOGGED, NOBODY, Event, Place, Skill, Turn

EVENTS = {
    Event.TOUCHDOWN: (Incident.TOUCHDOWN, None),
    Event.SUCCESSFUL_CATCH: (Incident.CATCH, True),
    Event.INTERCEPTION: (Incident.INTERCEPTION, True),
    Event.SUCCESSFUL_PICKUP: (Incident.PICK_UP, True),
    Event.KNOCKED_DOWN: (Incident.KNOCK_DOWN, None),
    Event.KNOCKED_OUT: (Incident.INJURY, Injury.KNOCKED_OUT),
    Event.CASUALTY: (Incident.INJURY, Injury.CASUALTY),
}
MOVING = (Incident.STEP, Incident.PUSH, Incident.FOLLOW_UP, Incident.HIGH_KICK, Incident.KNOCK_DOWN)
ENDING = (Incident.TURNOVER, Incident.END_TURN, Incident.TOUCHDOWN)
# What comes last before each kind of turnover.
FAILURES = {
    Cause.FAILED_GO_FOR_IT: Incident.GO_FOR_IT,
    Cause.FAILED_DODGE: Incident.DODGE,
    Cause.FAILED_PICK_UP: Incident.PICK_UP,
    Cause.KNOCKED_DOWN: Incident.BLOCK_RESULT,
    Cause.FUMBLE: Incident.FUMBLE,
    Cause.INTERCEPTION: Incident.INTERCEPTION,
    Cause.SENT_OFF: Incident.SENT_OFF,
}


def told(scene):
    return [(entry.incident, entry.dice, entry.target, entry.outcome) for entry in scene.log]


def test_a_dodge_gives_its_rolls_the_skills_reroll_and_the_cause_of_the_turnover():
    scene = home_turn(C=(14, 8), l=(13, 8)).play(Action.START_MOVE, "C").play(Action.MOVE, (13, 9), dice=[3, 1, *HOLDS])
    assert scene.log[0] == Entry(Incident.DODGE, HOME, scene.names.index("C"), None, (14, 8), (3,), (6,), 4, False)
    assert told(scene)[1:] == [
        (Incident.SKILL_REROLL, (), None, Skill.DODGE),
        (Incident.DODGE, (1,), 4, False),
        (Incident.KNOCK_DOWN, (), None, None),
        (Incident.ARMOUR, (1, 2), 8, False),
        (Incident.TURNOVER, (), None, Cause.FAILED_DODGE),
        (Incident.TURN, (), None, Turn.REGULAR),
    ]


def test_a_block_gives_its_faces_and_the_teams_reroll():
    scene = home_turn(L=(14, 8), l=(13, 8), rerolls=1).play(Action.START_BLOCK, "L")
    scene.play(Action.BLOCK, "l", dice=[3]).play(Action.USE_REROLL, dice=[SKULL])
    assert told(scene) == [
        (Incident.TEAM_REROLL, (), None, None),
        (Incident.BLOCK, (SKULL,), None, (Action.SELECT_ATTACKER_DOWN,)),
    ]


def test_a_fouls_assists_count_in_the_armours_target():
    scene = home_turn(L=(14, 8), B=(12, 8), l=(13, 8), prone=("l",)).play(Action.START_FOUL, "L")
    assert told(scene.play(Action.FOUL, "l", dice=[4, 4, 2, 3]))[1:5] == [
        (Incident.ARMOUR, (4, 4), 8, True),
        (Incident.INJURY, (2, 3), None, Injury.STUNNED),
        (Incident.SENT_OFF, (), None, None),
        (Incident.TURNOVER, (), None, Cause.SENT_OFF),
    ]


def test_a_dropped_hand_off_is_incomplete():
    scene = home_turn(L=(14, 8), B=(14, 9), ball="L").play(Action.START_HANDOFF, "L")
    assert told(scene.play(Action.HANDOFF, "B", dice=[2, E]))[1:5] == [
        (Incident.CATCH, (2,), 3, False),
        (Incident.BOUNCE, (E,), None, None),
        (Incident.BALL_LOOSE, (), None, None),
        (Incident.TURNOVER, (), None, Cause.INCOMPLETE),
    ]


def check_decision(before, after, entries):
    kinds = [entry.incident for entry in entries]
    assert len(entries) < MAX_LOGGED
    assert [die for entry in entries for die in entry.dice] == after["draws"]["value"][: after["draw_count"]].tolist()
    for entry in entries:
        assert bool(entry.dice) == (entry.incident < Incident.CALL) or entry.incident == Incident.RIOT
        assert entry.target is None or entry.outcome == (sum(entry.dice) >= entry.target)
    events = [(*EVENTS[event], p) for event, p in after["events"][: after["event_count"]].tolist() if event in EVENTS]
    assert events == [(e.incident, e.outcome, e.player) for e in entries if (e.incident, e.outcome) in EVENTS.values()]
    if before["turn"] != Turn.NONE:
        clock = ["half", "round", "current", "turn"]
        assert sum(map(kinds.count, ENDING)) >= (before[clock].tolist() != after[clock].tolist())
    if Incident.HALF_TIME not in kinds:
        rerolls = before["teams"]["rerolls"].copy()
        for entry in entries:
            if entry.incident in (Incident.TEAM_REROLL, Incident.EXTRA_REROLL):
                rerolls[entry.side] += 1 if entry.incident == Incident.EXTRA_REROLL else -1
        assert (rerolls == after["teams"]["rerolls"]).all()
    moved = {entry.player: list(entry.square) for entry in entries if entry.incident in MOVING}
    for p in np.flatnonzero(after["players"]["place"] == Place.PITCH) if Incident.SET_UP not in kinds else ():
        was, now = (coordinates(int(game["players"]["square"][p])) for game in (before, after))
        assert moved.get(p, was) == now
    assert (Incident.FULL_TIME in kinds) == (after["side"] == NOBODY)


def check_turnovers(entries):
    for i, entry in enumerate(entries):
        if entry.incident == Incident.TURNOVER and entry.outcome != Cause.INCOMPLETE:
            tries = (e for e in entries[i::-1] if e.incident in FAILURES.values())
            last = next(e for e in tries if e.incident != Incident.INTERCEPTION or e.outcome)
            assert last.incident == FAILURES[entry.outcome]


@pytest.mark.parametrize("pathfinding", [False, True])
@pytest.mark.parametrize("size", BOARDS)
def test_the_log_accounts_for_whole_games_and_changes_nothing(size, pathfinding):
    table, silent = (dealt(size, 4, size, raw_mask=True, pathfinding=pathfinding) for _ in range(2))
    table.games["logging"], rng, logs = True, np.random.default_rng(size), [[] for _ in range(4)]
    for slots in unfinished(table):
        before, actions = table.games[slots], mixed(table.games, slots, rng, 0.7)
        table.play(slots, actions)
        silent.play(slots, actions)
        assert (pack(table.games, slots) == pack(silent.games, slots)).all()
        for slot, game in zip(slots, before, strict=True):
            entries = log.read(table.games[slot])
            check_decision(game, table.games[slot], entries)
            logs[slot] += entries
    assert not silent.games["log"].tobytes().strip(b"\0")
    for entries in logs:
        check_turnovers(entries)
