"""Where a learner computes."""

import logging

import torch

from scrimmage.errors import InputError

log = logging.getLogger(__name__)


def choose_device(wanted: str) -> torch.device:
    """The device for a `learner.device` of "auto", "cpu" or "cuda"."""
    if wanted == "cpu":
        return torch.device("cpu")
    if not torch.cuda.is_available():
        if wanted == "cuda":
            raise InputError('learner.device is "cuda", but the learner has no CUDA device')
        return torch.device("cpu")
    try:
        torch.ones(1, device="cuda").add(1).item()  # a GPU is "available" even if this build has no kernels for it
    except RuntimeError as error:
        cause = str(error).partition("\n")[0]
        if wanted == "cuda":
            raise InputError(f'learner.device is "cuda", but PyTorch cannot use the learner\'s GPU: {cause}') from None
        log.warning("learning on the CPU, as PyTorch cannot use this GPU: %s", cause)
        return torch.device("cpu")
    return torch.device("cuda")
