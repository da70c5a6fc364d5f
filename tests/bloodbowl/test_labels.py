"""From recorded games back to each side's observations, rewards and choices."""

import numpy as np
import pytest
from bloodbowl.playing import mixed, replays_of
from hypothesis import given, settings
from hypothesis import strategies as st

from scrimmage.bloodbowl import new_game
from scrimmage.bloodbowl.campaign import BloodBowlCampaign
from scrimmage.bloodbowl.encoders.networks import PlannerEncoder, ScorerEncoder
from scrimmage.bloodbowl.episodes import episodes
from scrimmage.bloodbowl.kind import BLOOD_BOWL
from scrimmage.bloodbowl.positions import as_tick, pack
from scrimmage.games.kind import Games
from scrimmage.replays import Contestant, replay_of

REWARDS = BloodBowlCampaign().rewards


@pytest.mark.parametrize("pathfinding", [False, True])
def test_episodes_are_what_the_actors_were_sent(pathfinding):
    rules, rng = BloodBowlCampaign(size=3, pathfinding=pathfinding), np.random.default_rng(0)
    match = BLOOD_BOWL.match(BLOOD_BOWL.config(rules, Games(7, 3, 5, 2, recorded=2), "").SerializeToString())
    outcome, codec, results, sent, numbers = match.begin(), BLOOD_BOWL.codec(), [], {}, {}
    while True:
        answers = []
        for seat, observation in enumerate(outcome.observations):
            tick = codec.read(observation, 0, False)
            for slot, reward in zip(*tick.endings[:2], strict=True):
                sent[numbers[seat, slot], seat].append((None, None, reward))
            encoded = ScorerEncoder().encode(tick.observations) if len(tick.slots) else None
            actions = (
                encoded.meanings[encoded.batch.starts + rng.integers(encoded.batch.counts)] if encoded else tick.slots
            )
            for slot, number, *decision in zip(
                tick.slots, tick.numbers, tick.observations, actions, tick.rewards, strict=True
            ):
                numbers[seat, slot] = number
                sent.setdefault((number, seat), []).append(decision)
            answers.append(codec.write(actions))
        if outcome.over:
            break
        results += (outcome := match.step(answers)).results
    rebuilt = list(episodes(REWARDS, [replay_of(result, rules, [Contestant(name="x")] * 2) for result in results]))
    assert sorted((episode.game, episode.player) for episode in rebuilt) == sorted(sent)
    assert len(sent) == 10
    for episode in rebuilt:
        positions, actions, rewards = zip(*sent[episode.game, episode.player], strict=True)
        assert np.array_equal(episode.decisions()[0], positions[:-1])
        assert episode.actions.tolist() == list(actions[:-1])
        assert episode.rewards == pytest.approx(rewards[1:], abs=1e-6)


def test_steps_are_the_observations_of_the_forward_model():
    rng = np.random.default_rng(0)
    (replay,) = replays_of(3, 1, 5, lambda games, slots: mixed(games, slots, rng))
    steps, game = [iter(episode) for episode in episodes(REWARDS, [replay])], new_game(size=3, seed=5)
    while not game.over:
        action = game.legal()[0]
        if len(game.legal()) > 1:
            observation, mask, action, _ = next(steps[game.side])
            assert all(np.array_equal(observation[part], game.observe()[part]) for part in ("spatial", "vector"))
            assert np.flatnonzero(mask).tolist() == sorted(game.legal())
        game.play(action)
    assert [list(rest) for rest in steps] == [[], []]


@settings(max_examples=8)
@given(st.sampled_from([1, 3, 7]), st.integers(0, 2**32), st.booleans())
def test_a_planners_own_choices_are_found_again(size, seed, pathfinding):
    encoder, rng, made = PlannerEncoder(), np.random.default_rng(seed), {}
    play = encoder.start()

    def act(games, slots):
        tick = as_tick(pack(games, slots), slots, slots)

        def choose(batch, places):
            choices = rng.integers(batch.counts)
            made.update(zip(zip(slots[places], tick.turns[places], strict=True), choices, strict=True))
            return choices

        return play(tick, choose)

    found, counts = {}, []
    for episode in episodes(REWARDS, replays_of(size, 2, seed, act, pathfinding)):
        positions, actions = episode.decisions()
        labels, turns = encoder.labels(positions, actions), as_tick(positions, actions, actions).turns
        assert labels.explained == len(actions)
        for place, own in zip(labels.places, np.split(labels.choices, labels.counts.cumsum()[:-1]), strict=True):
            found[episode.game, turns[place]] = own
        counts += labels.counts.tolist()
    assert found.keys() == made.keys()
    assert all(choice in found[decision] for decision, choice in made.items())
    assert counts.count(1) > 0.8 * len(counts)


def test_another_coachs_moves_are_labelled_by_where_they_end():
    rng, planner, explained, total = np.random.default_rng(0), PlannerEncoder(), 0, 0
    for episode in episodes(REWARDS, replays_of(5, 4, 0, lambda games, slots: mixed(games, slots, rng, 1))):
        positions, actions = episode.decisions()
        labels, plain = planner.labels(positions, actions), ScorerEncoder().labels(positions, actions)
        batch, legal = ScorerEncoder().encode(positions)
        assert legal[batch.starts + plain.choices].tolist() == actions.tolist()
        explained, total = explained + labels.explained, total + len(actions)
    assert 0.8 * total < explained <= total
