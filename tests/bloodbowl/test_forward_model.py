"""Playing, cloning and reading a game, alone and in batches."""

import copy
import pickle
import random
import re
import runpy
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from bloodbowl.playing import dealt, mixed, unfinished
from bloodbowl.scenes import ONLY, PUSH, home_turn

from scrimmage.bloodbowl import games_in, new_game, pending, positions
from scrimmage.bloodbowl.actions import Action
from scrimmage.bloodbowl.game import BloodBowlGame
from scrimmage.bloodbowl.log import Incident
from scrimmage.bloodbowl.match import BloodBowlMatch
from scrimmage.bloodbowl.rules import engine
from scrimmage.bloodbowl.state import BOARDS, Declared, Prompt, Role
from scrimmage.bloodbowl.table import IllegalActionError
from scrimmage.errors import InputError
from scrimmage.protocol.pb import bloodbowl_pb2 as pb

ROOT = Path(__file__).parents[2]


def finish(game, seed=0):
    rng, seen = random.Random(seed), []
    while not game.over:
        game.play(rng.choice(game.legal()))
        seen.append(game.position)
    return seen


def joined(records):
    return np.concatenate([record.view(np.uint8) for record in records]).view(records[0].dtype)


def at_a_turn(**options):
    game = new_game(size=3, **options)
    while game.prompt.kind != Prompt.TURN:
        game.play(game.legal()[0])
    return game


@pytest.mark.parametrize("pathfinding", [False, True])
def test_a_game_plays_as_the_environments_engine_does(pathfinding):
    game, table, rng = new_game(3, 5, pathfinding), dealt(3, 1, 5, pathfinding=pathfinding), np.random.default_rng(0)
    for slots in unfinished(table):
        assert (game.side, game.position) == (table.sides[0], positions.pack(table.games, slots).tobytes())
        table.play(slots, actions := mixed(table.games, slots, rng))
        game.play(actions[0])
    assert (game.over, game.side, game.prompt, game.legal()) == (True, None, None, [])
    assert game.score == tuple(table.scores[0]) != (0, 0)
    with pytest.raises(IllegalActionError, match="the game is over"):
        game.play(0)


def test_a_clone_has_dice_of_its_own_and_leaves_its_original_alone():
    game = at_a_turn()
    futures = [finish(each) for each in (game.clone(), game.clone(), game.clone(seed=0), game.clone().clone())]
    assert finish(game.clone(seed=np.int64(0))) == futures[2]
    assert finish(at_a_turn().clone()) == futures[0]
    futures.append(finish(game))
    assert futures[-1] == finish(at_a_turn())
    assert len(set(map(tuple, futures))) == len(futures)
    assert finish(new_game(3, 0).clone(seed=0)) != finish(new_game(3, 0))
    assert not at_a_turn().record["generator"]


@pytest.mark.parametrize("copier", [copy.copy, copy.deepcopy, lambda game: pickle.loads(pickle.dumps(game))])
def test_a_copy_rolls_the_same_dice(copier):
    game = at_a_turn()
    assert finish(copier(game)) == finish(game)


@pytest.mark.parametrize("action", [int(Action.USE_SKILL), -1, 2**70, 10.0, "10", None, [10]])
def test_a_refused_action_changes_nothing(action):
    game = at_a_turn()
    with pytest.raises(InputError, match=re.escape(str(action))):
        game.play(action)
    with pytest.raises(InputError):
        game.branch([action])
    assert finish(game) == finish(at_a_turn())


def test_wrong_options_are_explained():
    for make, message in [
        (lambda: new_game(size=4), "1, 3, 5, 7 and 11"),
        (lambda: new_game(seed=-1), "seed"),
        (lambda: new_game().clone(seed=0.5), "seed"),
        (lambda: new_game().clones(-1), "clones"),
        (lambda: new_game().clones(2).clones([2]), "from 0 to 1"),
        (lambda: new_game().clones(2).play([0]), "2 integers"),
        (lambda: at_a_turn().moves(Action.END_TURN), "not a declaration"),
        (lambda: at_a_turn().action(Action.MOVE, (1, 1)), r"MOVE at \(1, 1\) is not legal at this TURN"),
        (lambda: BloodBowlGame.from_position(bytes(352)), "impossible"),
        (lambda: BloodBowlGame.from_position(bytes(3)), "352 bytes"),
    ]:
        with pytest.raises(InputError, match=message):
            make()


def test_the_views_name_everything_and_mirror_nothing():
    scene = home_turn(ball="c", L=(11, 8), c=(10, 8), L2=(20, 3), prone=["L2"]).play(Action.END_TURN)
    game = BloodBowlGame.from_record(scene.games)
    carrier = game.ball.carrier
    assert (game.side, carrier.role, carrier.square, carrier.has_ball) == (1, Role.CATCHER, (10, 8), True)
    assert [player.up for player in game.players if player.square == (20, 3)] == [False]
    assert [team.end_zone for team in game.teams] == [1, 26]
    assert "start_block catcher (10, 8)" in map(str, game.actions())
    game.play(game.action(Action.START_BLOCK, (10, 8)))
    assert game.action(Action.BLOCK, (11, 8)) == scene.index(Action.BLOCK, "L")
    game.play(game.action(Action.BLOCK, (11, 8)))
    asked, (rolled,) = game.prompt, game.events
    assert (asked.kind, asked.declared, asked.active.number) == (Prompt.BLOCK_DIE, Declared.BLOCK, carrier.number)
    assert (rolled.incident, rolled.outcome, asked.player.square) == (Incident.BLOCK, asked.faces, (11, 8))
    assert ">c*" in str(game)
    assert game.picture().size == (896, 592)


def test_a_game_is_observed_as_in_the_environment():
    seen, info = gymnasium.make("scrimmage.bloodbowl:BloodBowl-v0", size=3, side="away", ask_forced=True).reset(seed=0)
    game = new_game(size=3)
    assert all((game.observe()[key] == seen[key]).all() for key in seen)
    assert (game.action_mask() == info["action_mask"]).all()


@pytest.mark.parametrize("pathfinding", [False, True])
def test_a_safe_move_ends_where_it_says(pathfinding):
    game = at_a_turn(pathfinding=pathfinding)
    declaration = next(each for each in game.actions() if each.kind == Action.START_MOVE)
    safe = [move for move in game.moves(declaration.action) if move.chance == 1]
    for move in safe:
        clone, walked = game.clone(), [declaration.square]
        for action in move.actions:
            clone.play(action)
            walked += [event.square for event in clone.events if event.incident == Incident.STEP]
        assert tuple(walked) == move.path
        assert len(move.actions) == (2 if pathfinding else len(move.path))
    assert len(safe) > 5
    assert game.moves() == []


@pytest.mark.parametrize("pathfinding", [False, True])
def test_a_batch_plays_as_whole_copies_of_its_games_would(pathfinding):
    batch, rng = at_a_turn(pathfinding=pathfinding).clones(6), np.random.default_rng(0)
    while not batch.over.all():
        actions = [rng.choice(legal or [0]) for legal in batch.legal()]
        stepped, whole = batch.clones(range(6), seed=1), joined([game.record for game in batch])
        whole["generator"], slots = stepped._games["generator"], np.flatnonzero(~batch.over)
        engine.refresh(whole)
        assert engine.play(whole, slots, np.array(actions)[slots]) == -1
        stepped.play(actions)
        batch = batch.branch(range(6), actions, seed=1)
        expected = [row.tobytes() for row in positions.pack(whole, np.arange(6))]
        assert [game.position for game in batch] == [game.position for game in stepped] == expected
        assert batch.observe()["action_mask"].sum(axis=1).tolist() == list(map(len, batch.legal()))
    assert len(set(expected)) == 6
    assert (batch.side == -1).all()


def test_a_batch_is_played_out_to_the_end_or_for_some_turns():
    game = BloodBowlGame.from_record(home_turn(ball="C", C=(5, 8), l=(20, 3)).games)
    batch = game.clones(8)
    batch.play_out("heuristic", turns=1)
    assert (batch.score == [1, 0]).all()
    batch = game.branch([Action.END_TURN] * 8)
    batch.play_out(turns=2)
    assert {(each.round, each.side) for each in batch if each.score == (0, 0)} == {(2, 1)}
    batch.play_out()
    assert batch.over.all()


@pytest.mark.parametrize("pathfinding", [False, True])
@pytest.mark.parametrize("size", BOARDS)
def test_what_an_actor_is_sent_plays_on_exactly_like_the_game(size, pathfinding):
    table, rng, prompts = dealt(size, 4, size, pathfinding=pathfinding), np.random.default_rng(size), set()
    for slots in unfinished(table):
        counts, steps = pending.gather(table.games, slots)
        sent = {"positions": positions.pack(table.games, slots), "pending_counts": counts, "pending": steps}
        rebuilt = games_in(pb.Observation(**{name: array.tobytes() for name, array in sent.items()}))
        for game, g in zip(rebuilt, table.games[slots], strict=True):
            (own,), depth = game.record, g["depth"]
            assert (own["depth"], own["stack"][:depth].tolist()) == (depth, g["stack"][:depth].tolist()), game
            game._dice = g["generator"].astype(np.int64).item()
            prompts.add(game.prompt.kind)
        table.play(slots, actions := mixed(table.games, slots, rng))
        for game, action, position in zip(rebuilt, actions, positions.pack(table.games, slots), strict=True):
            game.play(action)
            assert game.position == position.tobytes()
    assert prompts > {Prompt.REROLL, Prompt.PUSH, Prompt.FOLLOW_UP, Prompt.SETUP}


def test_an_actor_can_play_on_from_each_observation_of_a_trial():
    match = BloodBowlMatch(pb.EnvironmentConfig(size=3, slots=2, games=2).SerializeToString())
    outcome, prompts = match.begin(), set()
    while not outcome.over:
        answers = [pb.Action(), pb.Action()]
        for answer, observation in zip(answers, outcome.observations, strict=True):
            for game in games_in(pb.Observation.FromString(observation)):
                prompts.add(game.prompt.kind)
                answer.actions.append(game.ask("heuristic"))
                game.play(answer.actions[-1])
        outcome = match.step([answer.SerializeToString() for answer in answers])
    assert prompts > {Prompt.REROLL, Prompt.PUSH, Prompt.FOLLOW_UP}


def test_the_examples_in_the_docs_run():
    _, moves, batches, _ = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "forward-model.md").read_text(), re.S)
    names = {"game": at_a_turn()}
    exec(moves, names)
    assert names["best"].kind == Action.BLOCK
    exec(batches, names)
    assert names["best"] in names["game"].legal()


def test_a_position_that_does_not_tell_what_is_pending_is_refused():
    scene = home_turn(B=(11, 8), l=(10, 8)).play(Action.START_BLOCK, "B").play(Action.BLOCK, "l", dice=[PUSH])
    assert engine.play(positions.unpack(positions.pack(scene.games, ONLY)), ONLY, ONLY + Action.SELECT_PUSH) == -1
    position = positions.pack(scene.play(Action.SELECT_PUSH).games, ONLY)
    game = BloodBowlGame.from_position(position.tobytes())
    assert engine.play(positions.unpack(position), ONLY, ONLY + game.legal()[0]) == 0
    with pytest.raises(InputError, match="pending steps"):
        game.play(game.legal()[0])
    with pytest.raises(InputError, match="do not belong"):
        BloodBowlGame.from_position(position.tobytes(), b"\x7f" * 6)


@pytest.mark.slow
def test_the_example_search_bot_beats_the_random_one(capsys):
    example = ROOT / "examples" / "search_bot.py"
    runpy.run_path(str(example), run_name="__main__")
    scores = re.findall(r"search (\d+) - (\d+) random", capsys.readouterr().out)
    assert sum(int(ours) > int(theirs) for ours, theirs in scores) >= 9
    assert len(example.read_text().splitlines()) <= 40
