"""A checkpoint: one safetensors file whose metadata holds a format version, the campaign and the counters."""

import json
import os
import zlib
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import safetensors
import safetensors.numpy

from .errors import InputError
from .settings.campaign import Campaign, parse_campaign

FORMAT = 1
POLICY = "policy/"
CHECKPOINTS = "checkpoints"  # the folder within a run
NAMED_BY_STEP = "[0-9]" * 15 + ".safetensors"  # exactly, as such files are pruned and a user's copies must not be

Tensors = dict[str, np.ndarray[Any, Any]]


class DamagedError(InputError):
    """The file is not the checkpoint that was written."""


@dataclass(frozen=True)
class Counters:
    """How far a run had come."""

    steps: int = 0
    games: int = 0
    seconds: float = 0.0
    next_game: int = 0  # no game of the run has had this number or a higher one


def _checksum(tensors: Tensors, metadata: dict[str, str]) -> str:
    """Each format starts from its own value, which tells a damaged version number from a newer file."""
    total = zlib.crc32((metadata.get("campaign", "") + metadata.get("counters", "")).encode(), FORMAT - 1)
    for name, tensor in sorted(tensors.items()):
        total = zlib.crc32(tensor.tobytes(), zlib.crc32(f"{name}{tensor.dtype}{tensor.shape}".encode(), total))
    return f"{total:08x}"


@dataclass(frozen=True)
class Checkpoint:
    campaign: Campaign
    counters: Counters
    tensors: Tensors

    def policy_only(self) -> Self:
        return replace(self, tensors={name: t for name, t in self.tensors.items() if name.startswith(POLICY)})

    def encode(self) -> bytes:
        metadata = {"campaign": self.campaign.model_dump_json(), "counters": json.dumps(asdict(self.counters))}
        metadata |= {"scrimmage_format": str(FORMAT), "crc32": _checksum(self.tensors, metadata)}
        return safetensors.numpy.save(self.tensors, metadata)

    @classmethod
    def read(cls, path: str | os.PathLike[str]) -> Self:
        try:
            with safetensors.safe_open(path, "numpy") as file:
                metadata, tensors = file.metadata() or {}, {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
            written_as = int(metadata["scrimmage_format"])
            matches = _checksum(tensors, metadata) == metadata.get("crc32")
        except (safetensors.SafetensorError, OSError, KeyError, TypeError, ValueError) as error:
            raise DamagedError(f"{path} is damaged or not a Scrimmage checkpoint ({error})") from None
        if written_as > FORMAT and not matches:
            raise InputError(f"{path} has format {written_as}, from a newer Scrimmage; this one reads up to {FORMAT}")
        if written_as != FORMAT or not matches:
            raise DamagedError(f"{path} is damaged (its checksum does not match)")
        campaign = parse_campaign(json.loads(metadata["campaign"]), str(path))
        return cls(campaign, Counters(**json.loads(metadata["counters"])), tensors)


def checkpoints_of(run: str | os.PathLike[str]) -> list[Path]:
    """Newest first."""
    return sorted(Path(run, CHECKPOINTS).glob(NAMED_BY_STEP), reverse=True)


def load(path: str | os.PathLike[str]) -> tuple[Checkpoint, list[str]]:
    """A checkpoint file, or the newest sound checkpoint of a run folder, with a note on each that was passed over."""
    path = os.path.expanduser(path)  # noqa: PTH111 (pathlib raises for an unknown user)
    if os.path.isfile(path):  # noqa: PTH113 (and for too long a name)
        return Checkpoint.read(path), []
    notes: list[str] = []
    for candidate in checkpoints_of(path):
        try:
            return Checkpoint.read(candidate), notes
        except DamagedError as error:
            notes.append(str(error))
    raise InputError("; ".join([f"{path} has no checkpoint that opens", *notes]))
