import numpy as np
import torch

from scrimmage.a2c_agent.optimizer import Optimizer, Soap


def problem():
    """Least squares over inputs that are strongly correlated."""
    generator = torch.Generator().manual_seed(0)
    turn = torch.linalg.qr(torch.randn(12, 12, generator=generator)).Q
    inputs = torch.randn(256, 12, generator=generator) * torch.logspace(0, -2, 12) @ turn
    return inputs, inputs @ torch.randn(12, 3, generator=generator) + 1


def fresh():
    return [torch.zeros(3, 12, requires_grad=True), torch.zeros(3, requires_grad=True)]


def fit(optimizer, parameters, steps):
    inputs, targets = problem()
    for step in steps:
        own = slice(step % 8, None, 8)
        loss = (torch.nn.functional.linear(inputs[own], *parameters) - targets[own]).square().mean()
        optimizer.step([*torch.autograd.grad(loss, parameters)], 0.05 * (1 - step / 1000), torch.ones(()))
    return loss.item()


def test_correlated_inputs_slow_it_far_less_than_adam():
    plain, turned = fresh(), fresh()
    assert 4 * fit(Soap(turned), turned, range(1000)) < fit(Optimizer(plain, "adam"), plain, range(1000))


def test_it_goes_on_from_its_tensors_as_if_it_had_never_stopped():
    whole, parts = fresh(), fresh()
    fit(Soap(whole), whole, range(60))
    fit(first := Soap(parts), parts, range(30))
    (second := Soap(parts)).restore(first.tensors())
    fit(second, parts, range(30, 60))
    np.testing.assert_array_equal(whole[0].detach(), parts[0].detach())


def test_a_gradient_of_zeros_moves_nothing():
    optimizer = Soap(parameters := fresh())
    for _ in range(25):
        optimizer.step([torch.zeros_like(one) for one in parameters], 0.1, torch.ones(()))
    assert not any(one.any() for one in parameters)
