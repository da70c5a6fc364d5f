"""What `eval --stats` counts, against scripted scenes and against the event log of whole games."""

from collections import Counter

import numpy as np
import pytest
from bloodbowl.playing import mixed, replays_of
from bloodbowl.scenes import HOLDS, ONLY, POW, PUSH, SKULL, E, N, S, Scene, home_turn
from hypothesis import given, settings
from hypothesis import strategies as st

from scrimmage.bloodbowl import counts, log
from scrimmage.bloodbowl.actions import Action
from scrimmage.bloodbowl.campaign import BloodBowlCampaign
from scrimmage.bloodbowl.log import Incident, Injury
from scrimmage.bloodbowl.presentation.playback import decisions
from scrimmage.bloodbowl.recordings import coordinates
from scrimmage.bloodbowl.state import AWAY, HOME, NOBODY, Prompt, Turn
from scrimmage.bloodbowl.statistics import BloodBowlStatistics
from scrimmage.errors import InputError


class Script:
    """A scene, and the log of all that is played in it."""

    def __init__(self, **options):
        self._scene, self._entries = home_turn(**options), []

    def play(self, *action, dice=()):
        Scene.play(self._scene, *action, dice=dice)
        self._entries.append(counts.entries_of(self._scene.games, ONLY))
        return self

    def fetch(self, kind, player="L"):
        return self.play(kind, player).play(Action.MOVE, (20, 8), dice=[6])

    def counted(self, side=HOME):
        entries = np.concatenate(self._entries)
        found = counts.counts(entries, counts.ball_events(entries), 1)
        return {name: pair[0, side] for name, pair in found.items() if pair[0, side] and name != "turns"}

    def lost_at(self):
        events = counts.ball_events(np.concatenate(self._entries))
        return [(event.side, *coordinates(event.square)) for event in events if event.name == counts.BALL_LOST]


def passing(dice, **others):
    script = Script(ball=(20, 8), L=(21, 8), B=(15, 8), **others).fetch(Action.START_PASS)
    return script.play(Action.PASS, (15, 8), dice=dice)


THROWN = {"pick_up_tried": 1, "passes": 1}
LOST = {"turnovers": 1, "ball_lost": 1}


def test_a_completed_pass():
    script = passing([6, 6])
    assert script.counted() == THROWN | {"throw_tried": 1, "catch_tried": 1, "passes_completed": 1}
    assert (script.counted(AWAY), script.lost_at()) == ({}, [])


def test_a_dropped_pass_is_lost_where_it_was_aimed_unless_a_team_mate_catches_it():
    script, dropped = passing([6, 1, S]), {"throw_tried": 1, "catch_tried": 1, "catch_failed": 1}
    assert script.counted() == THROWN | dropped | LOST | {"turnovers_incomplete": 1}
    assert script.lost_at() == [(HOME, 15, 8)]
    saved = passing([6, 1, S, 4], L2=(15, 9))
    assert saved.counted() == THROWN | dropped | {"catch_tried": 2, "passes_completed": 1}


def test_a_fumble_is_lost_where_it_was_thrown_even_if_a_team_mate_catches_it():
    script, fumbled = passing([1, S, 6], L2=(20, 9)), {"throw_tried": 1, "throw_failed": 1, "turnovers_fumble": 1}
    assert script.counted() == THROWN | fumbled | LOST | {"catch_tried": 1}
    assert script.lost_at() == [(HOME, 20, 8)]


def test_a_fumble_that_is_rolled_again_loses_nothing():
    script = passing([1], rerolls=1).play(Action.USE_REROLL, dice=[6, 6])
    rolls = {"throw_tried": 2, "throw_failed": 1, "catch_tried": 1}
    assert script.counted() == THROWN | rolls | {"team_rerolls": 1, "passes_completed": 1}


def test_an_interception_is_lost_where_it_is_caught():
    script = passing([], l=(17, 8)).play(Action.SELECT_PLAYER, "l", dice=[6])
    assert script.counted() == THROWN | LOST | {"turnovers_interception": 1}
    assert (script.counted(AWAY), script.lost_at()) == ({"interception_tried": 1}, [(HOME, 17, 8)])


def test_a_hand_off():
    script = Script(ball=(20, 8), L=(21, 8), B=(19, 8)).fetch(Action.START_HANDOFF).play(Action.HANDOFF, "B", dice=[6])
    assert script.counted() == {"pick_up_tried": 1, "hand_offs": 1, "catch_tried": 1, "hand_offs_completed": 1}


def test_a_carrier_who_fails_a_dodge_twice_loses_the_ball_where_he_falls():
    script = Script(ball=(20, 8), C=(21, 8), l=(19, 8)).fetch(Action.START_MOVE, "C")
    script.play(Action.MOVE, (20, 7), dice=[1, 1, *HOLDS, N])
    dodges = {"dodge_tried": 2, "dodge_failed": 2, "skill_rerolls": 1, "turnovers_failed_dodge": 1}
    assert script.counted() == {"pick_up_tried": 1, "knocked_down": 1} | dodges | LOST
    assert script.lost_at() == [(HOME, 20, 7)]


def test_a_failed_pick_up_is_a_turnover_but_no_ball_lost():
    script = Script(ball=(20, 8), L=(21, 8)).play(Action.START_MOVE, "L").play(Action.MOVE, (20, 8), dice=[1, E])
    assert script.counted() == {"pick_up_tried": 1, "pick_up_failed": 1, "turnovers": 1, "turnovers_failed_pick_up": 1}


def test_a_sack_is_the_other_sides_loss_and_no_turnover():
    script = Script(ball=(20, 8), L=(21, 8), l=(19, 8)).fetch(Action.START_MOVE).play(Action.END_PLAYER_TURN)
    script.play(Action.END_TURN).play(Action.START_BLOCK, "l").play(Action.BLOCK, "L", dice=[POW])
    script.play(Action.SELECT_DEFENDER_DOWN).play(Action.PUSH, (21, 8))
    script.play(Action.FOLLOW_UP, (19, 8), dice=[6, 6, 4, 4, N])
    assert script.counted() == {"pick_up_tried": 1, "knocked_down": 1, "knocked_out": 1, "ball_lost": 1}
    assert (script.counted(AWAY), script.lost_at()) == ({"blocks": 1, "blocks_1_die": 1}, [(HOME, 21, 8)])


@pytest.mark.parametrize(
    ("attacker", "defender", "dice", "name"),
    [("L", "l", 1, "1_die"), ("L", "c", 2, "2_dice"), ("C", "l", 2, "2_dice_uphill")],
)
def test_a_block_counts_once_by_its_dice_though_it_is_rolled_again(attacker, defender, dice, name):
    script = Script(**{attacker: (14, 8), defender: (13, 8)}, rerolls=1).play(Action.START_BLOCK, attacker)
    script.play(Action.BLOCK, defender, dice=[PUSH] * dice).play(Action.USE_REROLL, dice=[SKULL] * dice)
    script.play(Action.SELECT_ATTACKER_DOWN, dice=HOLDS)
    fell = {"knocked_down": 1, "turnovers": 1, "turnovers_knocked_down": 1}
    assert script.counted() == {"blocks": 1, f"blocks_{name}": 1, "team_rerolls": 1} | fell


def from_the_log(replay):
    """Counted one entry at a time, by side. Blocks go by who chose the die, and the ball by who holds it."""
    found, blocker, dice = (Counter(), Counter()), None, 0
    for made in decisions(replay):
        for entry in log.read(made.after[0]):
            own, name = found[entry.side or 0], entry.incident.name.lower()
            if entry.incident in counts.ROLLS:
                own.update({f"{name}_tried": 1, f"{name}_failed": not entry.outcome})
            elif entry.incident == Incident.TURNOVER:
                own.update(["turnovers", f"turnovers_{entry.outcome.name.lower()}"])
            elif entry.incident == Incident.BLOCK:
                blocker, dice = entry.side, len(entry.dice)
            elif entry.incident == Incident.BLOCK_RESULT:
                kind = "1_die" if dice == 1 else f"{dice}_dice" + "_uphill" * (entry.side != blocker)
                found[blocker].update(["blocks", f"blocks_{kind}"])
            elif entry.incident == Incident.INJURY:
                own.update(knocked_out=entry.outcome == Injury.KNOCKED_OUT, casualties=entry.outcome == Injury.CASUALTY)
            elif entry.incident == Incident.TURN:
                own["turns"] += entry.outcome == Turn.REGULAR
            else:
                own[{"pass": "passes", "knock_down": "knocked_down"}.get(name, f"{name}s")] += 1
    return found


@settings(max_examples=6)
@given(st.sampled_from([1, 3, 5]), st.integers(0, 2**32), st.booleans())
def test_whole_games_agree_with_their_logs(size, seed, pathfinding):
    rng = np.random.default_rng(seed)
    replays = replays_of(size, 4, seed, lambda games, slots: mixed(games, slots, rng, 0.7), pathfinding=pathfinding)
    statistics = BloodBowlStatistics(BloodBowlCampaign(size=size))
    rows = statistics.add(replays[:1]) + statistics.add(replays[1:])
    for replay, row in zip(replays, rows, strict=True):
        side, logged = replay.number % 2, from_the_log(replay)
        assert row["first_kick"] == ("kicked" if decisions(replay)[-1].after[0]["first_kicker"] == side else "received")
        for name in statistics.summary()["totals"].keys() - {"ball_lost", "passes_completed", "hand_offs_completed"}:
            assert (row[name], row[f"{name}_against"]) == (logged[side][name], logged[1 - side][name]), name
    for suffix in ("", "_against"):
        totals, grid = (statistics.summary()[key + suffix] for key in ("totals", "ball_lost_map"))
        assert totals == {name: sum(row[name + suffix] for row in rows) for name in totals}
        assert np.sum(grid) == totals["ball_lost"]


def test_the_ball_is_lost_where_a_carrier_is_seen_to_be_parted_from_it():
    """In games without passes, with the carrier taken from each position. On his map, a player attacks rightwards."""
    rng = np.random.default_rng(0)

    def choose(games, slots):
        actions = mixed(games, slots, rng, 0.9)
        asked = games["prompt"][slots] == Prompt.ACTION
        return np.where(asked & (games["declared"][slots] > 2), Action.END_PLAYER_TURN, actions)

    replays, expected = replays_of(3, 30, 0, choose), np.zeros((2, 7, 14), int)
    for replay in replays:
        for before, _, after in decisions(replay):
            g, entries = before[0], log.read(after[0])
            holder = g["at"][g["ball"]] if g["carried"] else NOBODY
            scorers = [one.player for one in entries if one.incident == Incident.TOUCHDOWN]
            for one in entries:
                if one.incident == Incident.CATCH and one.outcome:  # when both go down, he may fall in his turn
                    holder = one.player
                elif one.incident == Incident.KNOCK_DOWN and one.player == holder and holder not in scorers:
                    x, y = one.square
                    expected[one.side ^ replay.number % 2, y, 13 - x if one.side == HOME else x] += 1
    (statistics := BloodBowlStatistics(BloodBowlCampaign(size=3))).add(replays)
    assert expected.sum() > 20
    assert [statistics.summary()[f"ball_lost_map{suffix}"] for suffix in ("", "_against")] == expected.tolist()


def test_a_replay_that_does_not_reach_its_end_is_refused():
    (replay,) = replays_of(1, 1, 0, lambda games, slots: mixed(games, slots, np.random.default_rng(0), 1))
    for change in ({"actions": replay.actions[:-5]}, {"actions": [*replay.actions, 0]}, {"score": [99, 0]}):
        with pytest.raises(InputError, match="is damaged"):
            BloodBowlStatistics(BloodBowlCampaign(size=1)).add([replay.model_copy(update=change)])
