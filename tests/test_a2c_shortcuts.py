"""The CNN's sparse layers and the fused optimizers against PyTorch's own, and each run's own thread count."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from scrimmage.a2c_agent import threads
from scrimmage.a2c_agent.networks import build, sparse
from scrimmage.a2c_agent.optimizer import Optimizer
from scrimmage.bloodbowl.encoders.networks import LayersEncoder
from scrimmage.bloodbowl.positions import opening_position
from scrimmage.client.runs.campaigns import load

SEEDS, SIDES = st.integers(0, 2**32 - 1), st.integers(1, 6)


def assert_same(ours, theirs, leaves):
    """In value, and in the gradient of any loss."""
    weights = torch.randn_like(theirs)
    results = [(y, *torch.autograd.grad((y * weights).sum(), leaves, retain_graph=True)) for y in (ours, theirs)]
    torch.testing.assert_close(*results, atol=1e-4, rtol=1e-4)


@given(SEEDS, st.tuples(SIDES, SIDES, SIDES, SIDES), SIDES, st.floats(0, 1))
def test_convolve_is_conv2d(seed, shape, depth, share):
    torch.manual_seed(seed)
    boards, layer = torch.randn(shape) * (torch.rand(shape) < share), torch.nn.Conv2d(shape[1], depth, 3, padding=1)
    ours = sparse.convolve(boards.numpy(), sparse.stamps(layer.weight)) + layer.bias.view(-1, 1, 1)
    assert_same(ours, layer(boards), list(layer.parameters()))


@given(SEEDS, SIDES, st.floats(0, 6))
def test_rectified_product_is_the_product(seed, count, threshold):
    torch.manual_seed(seed)
    before, weight = torch.randn(count, 40, requires_grad=True), torch.randn(40, 3, requires_grad=True)
    inputs = (before - threshold).relu()
    assert_same(sparse.rectified_product(inputs, weight), inputs @ weight, [before, weight])


def test_an_input_that_is_not_a_number_is_not_skipped():
    inputs = torch.zeros(2, 40)
    inputs[0, 7] = np.nan
    assert sparse.rectified_product(inputs, torch.ones(40, 1)).isnan().flatten().tolist() == [True, False]


@pytest.mark.parametrize("size", [1, 5])
def test_a_frozen_cnn_computes_what_the_learning_one_does(size):
    encoder = LayersEncoder(size)
    network, (batch, _) = (
        build(load(f"botbowl-{size}-tutorial"), encoder.inputs),
        encoder.encode(opening_position(size)),
    )
    learning, frozen = network(batch), network.double()(batch)
    torch.testing.assert_close(learning, frozen, check_dtype=False, atol=1e-5, rtol=1e-5)


def test_bfloat16_changes_only_the_rounding():
    campaign, encoder = load("botbowl-1-tutorial"), LayersEncoder(1)
    exact, rounded = build(campaign, encoder.inputs), build(campaign, encoder.inputs, torch.bfloat16)
    batch, _ = encoder.encode(opening_position(1))
    for network in (exact, rounded):
        network(batch)[1].sum().backward()
    torch.testing.assert_close(rounded(batch), exact(batch), atol=0.01, rtol=0.05)
    assert torch.cosine_similarity(rounded.first.weight.grad.flatten(), exact.first.weight.grad.flatten(), 0) > 0.98


@pytest.mark.parametrize(("name", "reference"), [("rmsprop", torch.optim.RMSprop), ("adam", torch.optim.Adam)])
@given(SEEDS, st.sampled_from([1e-9, 1e-4, 1.0]), st.sampled_from([1.0, 4.0]))
def test_a_fused_optimizer_is_torchs_own_even_across_a_save(name, reference, seed, scale, divisor):
    torch.manual_seed(seed)
    ours, theirs = (torch.nn.Parameter(torch.zeros(37)) for _ in range(2))
    saved, other = {}, reference([theirs], lr=1e-3)
    for _ in range(5):
        theirs.grad = scale * torch.randn(37) * (torch.rand(37) < 0.7)
        (optimizer := Optimizer([ours], name)).restore(saved)
        optimizer.step([theirs.grad * divisor], 1e-3, torch.tensor(divisor))
        saved = optimizer.tensors()
        other.step()
    torch.testing.assert_close(ours, theirs, atol=1e-7, rtol=1e-5)


def test_a_run_keeps_its_thread_count_when_another_opens():
    with ThreadPoolExecutor(1) as first, ThreadPoolExecutor(1) as second:
        first.submit(threads.use, 3).result()
        second.submit(threads.use, 1).result()
        assert first.submit(torch.get_num_threads).result() == 3
