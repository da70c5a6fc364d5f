import pytest
import torch

from scrimmage.a2c_agent.devices import choose_device, wanted_device
from scrimmage.errors import InputError
from scrimmage.settings.learners import ActorCritic


@pytest.fixture
def gpu_without_kernels(monkeypatch):
    def launch(*args, **kwargs):
        raise torch.AcceleratorError("CUDA error: no kernel image is available for execution on the device\nAdvice.")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", launch)


def test_a_gpu_that_the_build_has_no_kernels_for_means_the_cpu(gpu_without_kernels, caplog):
    assert choose_device("auto").type == "cpu"
    assert "no kernel image" in caplog.text


def test_asking_for_such_a_gpu_names_the_cause(gpu_without_kernels):
    with pytest.raises(InputError, match=r"cannot use the learner's GPU: CUDA error: no kernel image .* device$"):
        choose_device("cuda")


@pytest.mark.parametrize(
    ("settings", "wanted"),
    [
        ({"network": "planner", "hidden": 48}, "cpu"),
        ({"network": "planner", "hidden": 512}, "auto"),
        ({"network": "cnn"}, "auto"),
        ({"network": "mlp", "device": "cuda"}, "cuda"),
    ],
)
def test_a_narrow_dense_network_stays_on_the_cpu_unless_told(settings, wanted):
    assert wanted_device(ActorCritic(**settings)) == wanted
