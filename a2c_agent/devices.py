"""Where a learner computes."""

import logging
import os

import torch

from scrimmage.errors import InputError
from scrimmage.settings.learners import ActorCritic

NARROW = 128

log = logging.getLogger(__name__)


def wanted_device(settings: ActorCritic) -> str:
    """On a narrow dense network, a GPU would spend its time on launches and copies."""
    is_small = settings.network in ("mlp", "scorer", "planner", "tactician") and settings.hidden <= NARROW
    return "cpu" if settings.device == "auto" and is_small else settings.device


def _make_repeatable() -> None:
    """A GPU otherwise adds in whatever order its threads finish. A layer that has no other way is warned of."""
    torch.use_deterministic_algorithms(True, warn_only=True)
    torch.utils.deterministic.fill_uninitialized_memory = False  # type: ignore[attr-defined]


def choose_device(wanted: str) -> torch.device:
    """The device for a `learner.device` of "auto", "cpu" or "cuda"."""
    if wanted == "cpu":
        return torch.device("cpu")
    if not torch.cuda.is_available():
        if wanted == "cuda":
            raise InputError('learner.device is "cuda", but the learner has no CUDA device')
        return torch.device("cpu")
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")  # the setting that makes cuBLAS repeatable
    try:
        torch.ones(1, device="cuda").add(1).item()  # a GPU is "available" even if this build has no kernels for it
    except RuntimeError as error:
        cause = str(error).partition("\n")[0]
        if wanted == "cuda":
            raise InputError(f'learner.device is "cuda", but PyTorch cannot use the learner\'s GPU: {cause}') from None
        log.warning("learning on the CPU, as PyTorch cannot use this GPU: %s", cause)
        return torch.device("cpu")
    _make_repeatable()
    return torch.device("cuda")
