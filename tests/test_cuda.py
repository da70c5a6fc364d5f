import numpy as np
import pytest
import torch
from test_learner_resume import CAMPAIGNS, minibatches

from scrimmage.a2c_agent.learner import ActorCriticLearner
from scrimmage.errors import InputError


def on(device, name, tensors):
    campaign = CAMPAIGNS[name]
    learner = campaign.learner.model_copy(update={"device": device, "precision": "float32"})
    return ActorCriticLearner(campaign.model_copy(update={"learner": learner}), tensors)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
@pytest.mark.parametrize("name", ["scorer", "planner", "cnn"])
def test_a_gpu_is_taken_learns_as_the_cpu_does_and_hands_its_run_back(name):
    gpu, cpu = on("auto" if name == "cnn" else "cuda", name, {}), on("cpu", name, {})
    minibatch = minibatches(gpu, CAMPAIGNS[name].size, 0)[0]
    assert gpu.device.type == "cuda"
    losses = ([one.item() for one in learner.backward(minibatch)] for learner in (gpu, cpu))
    assert next(losses) == pytest.approx(next(losses), rel=1e-2, abs=1e-3)
    for ours, theirs in zip(gpu.shared(), cpu.shared(), strict=True):
        torch.testing.assert_close(ours.cpu(), theirs, rtol=1e-2, atol=1e-3)
    gpu.step()
    gpu.conclude(60)
    np.testing.assert_equal(on("cuda", name, on("cpu", name, gpu.tensors()).tensors()).tensors(), gpu.tensors())


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without a CUDA device")
def test_asking_for_a_gpu_that_is_not_there_is_an_error():
    with pytest.raises(InputError, match="no CUDA device"):
        on("cuda", "scorer", {})
