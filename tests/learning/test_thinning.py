import numpy as np
import pytest
import torch

from scrimmage.a2c_agent.distributions import evaluate_options
from scrimmage.learning import sampling, thinning
from scrimmage.learning.batches import OptionBatch

LOGITS = np.linspace(2, -3, 40, dtype=np.float32)
CHANCES = np.exp(LOGITS) / np.exp(LOGITS).sum()


def thinned(decisions, wanted):
    """Copies of one decision, whose options' only fact is their place."""
    rng, counts, logits = np.random.default_rng(0), np.full(decisions, len(LOGITS)), np.tile(LOGITS, decisions)
    places = np.tile(np.arange(len(LOGITS), dtype=np.float32), decisions)[:, None]
    choices = sampling.categorical(logits.astype(np.float64), counts, rng.random(decisions))[0]
    uniform = rng.random(len(logits), np.float32)
    return choices, *thinning.thin(OptionBatch(counts, counts, places), logits, choices, wanted, uniform)


def test_the_choice_is_kept_with_about_so_many_others():
    chosen, batch, choices, _ = thinned(2000, 4)
    assert (batch.options[batch.starts + choices, 0] == chosen).all()
    assert 4 < batch.counts.mean() < 5


def test_unchanged_weights_give_the_probability_that_was_noted():
    _, batch, choices, log_probs = thinned(50, 4)
    plain, log_kept = thinning.split(batch)
    logits = torch.from_numpy(LOGITS[plain.options[:, 0].astype(int)])
    assert evaluate_options(logits, plain, choices, log_kept)[0].numpy() == pytest.approx(log_probs, abs=1e-5)


def test_the_gradient_and_the_entropy_are_close_to_those_of_all_options():
    chosen, batch, choices, _ = thinned(40_000, 8)
    (plain, log_kept), logits = thinning.split(batch), torch.tensor(LOGITS, requires_grad=True)
    log_probs, entropy = evaluate_options(logits[plain.options[:, 0].astype(int)], plain, choices, log_kept)
    advantages = np.cos(np.arange(len(LOGITS)))
    (log_probs * torch.from_numpy(advantages[chosen])).mean().backward()
    exact = CHANCES * (advantages - CHANCES @ advantages)
    assert np.linalg.norm(logits.grad.numpy() - exact) < 0.15 * np.linalg.norm(exact)
    assert entropy.mean().item() == pytest.approx(-CHANCES @ np.log(CHANCES), rel=0.05)


def test_with_room_for_all_nothing_changes():
    chosen, batch, choices, log_probs = thinned(20, 100_000)
    assert (batch.counts == len(LOGITS)).all()
    assert (choices == chosen).all()
    assert np.exp(log_probs) == pytest.approx(CHANCES[chosen], rel=1e-5)
