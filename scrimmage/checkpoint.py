"""A checkpoint: one safetensors file whose metadata holds a format version, the campaign and the counters."""

import hashlib
import json
import os
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import safetensors
import safetensors.numpy

from .errors import InputError
from .games.registry import kind_of, parse_campaign
from .settings.campaign import Campaign

FORMAT = 2
POLICY = "policy/"
CHECKPOINTS = "checkpoints"  # the folder within a run
BUNDLED = "bundled/"  # between a client and a learner, and never in a file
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


@dataclass(frozen=True)
class Measurement:
    """An evaluation of a policy."""

    conditions: dict[str, str]  # what it was measured against
    figures: dict[str, float]
    merit: list[float]  # more is better, and the first figure that differs decides

    def matches(self, other: "Measurement | None") -> bool:
        """Whether this one is known to be at least as good."""
        return other is not None and self.conditions == other.conditions and self.merit >= other.merit


def bundle(policies: Mapping[int, Tensors]) -> Tensors:
    """Several policies, each under a number, as one set of tensors."""
    return {f"{BUNDLED}{number}/{name}": t for number, tensors in policies.items() for name, t in tensors.items()}


def unbundle(tensors: Tensors) -> tuple[Tensors, dict[int, Tensors]]:
    """The tensors that are in no bundle, and the bundled policies in the order of their numbers."""
    policies: dict[int, Tensors] = {}
    for key, tensor in tensors.items():
        if key.startswith(BUNDLED):
            _, number, name = key.split("/", 2)
            policies.setdefault(int(number), {})[name] = tensor
    return {key: t for key, t in tensors.items() if not key.startswith(BUNDLED)}, dict(sorted(policies.items()))


def _bytes_of(tensors: Tensors) -> Iterator[bytes]:
    for name, tensor in sorted(tensors.items()):
        yield f"{name}{tensor.dtype}{tensor.shape}".encode()
        yield tensor.tobytes()


def _checksum(tensors: Tensors, metadata: dict[str, str], version: int) -> str:
    """Each format starts from its own value, which tells a damaged version number from a newer file."""
    covered = sorted(item for item in metadata.items() if item[0] not in ("scrimmage_format", "crc32"))
    total = zlib.crc32("".join(key * (version > 1) + value for key, value in covered).encode(), version - 1)
    for part in _bytes_of(tensors):
        total = zlib.crc32(part, total)
    return f"{total:08x}"


def _from_format_1(tensors: Tensors) -> Tensors:
    """Its replay buffer had other names, and no links from one transition to the next."""
    names = {"replay/state": "observation", "replay/move": "choice", "replay/successor": "next_observation"}
    renamed = {f"replay/{names[name]}" if name in names else name: tensor for name, tensor in tensors.items()}
    return renamed | (
        {"replay/successor": np.full(len(tensors["replay/move"]), -1)} if "replay/move" in tensors else {}
    )


@dataclass(frozen=True)
class Checkpoint:
    campaign: Campaign
    counters: Counters
    tensors: Tensors
    evaluation: Measurement | None = None  # of a run's best policy

    def policy_only(self) -> Self:
        return replace(self, tensors={name: t for name, t in self.tensors.items() if name.startswith(POLICY)})

    def dated(self) -> Tensors:
        """Its tensors, with its steps among them."""
        return self.tensors | {"steps": np.array(self.counters.steps)}

    def digest(self) -> str:
        """Of the policy's weights."""
        return "sha256:" + hashlib.sha256(b"".join(_bytes_of(self.policy_only().tensors))).hexdigest()[:16]

    def encode(self) -> bytes:
        metadata = {"campaign": self.campaign.model_dump_json(), "counters": json.dumps(asdict(self.counters))}
        metadata["encoder"] = kind_of(self.campaign).encoder_name(self.campaign)
        if self.evaluation:
            metadata["evaluation"] = json.dumps(asdict(self.evaluation))
        metadata |= {"scrimmage_format": str(FORMAT), "crc32": _checksum(self.tensors, metadata, FORMAT)}
        return safetensors.numpy.save(self.tensors, metadata)

    @classmethod
    def read(cls, path: str | os.PathLike[str]) -> Self:
        try:
            with safetensors.safe_open(path, "numpy") as file:
                metadata, tensors = file.metadata() or {}, {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
            written_as = int(metadata["scrimmage_format"])
            summed_as = next(
                (v for v in range(FORMAT, 0, -1) if _checksum(tensors, metadata, v) == metadata.get("crc32")), None
            )
        except (safetensors.SafetensorError, OSError, KeyError, TypeError, ValueError) as error:
            raise DamagedError(f"{path} is damaged or not a Scrimmage checkpoint ({error})") from None
        if written_as > FORMAT and not summed_as:
            raise InputError(f"{path} has format {written_as}, from a newer Scrimmage; this one reads up to {FORMAT}")
        if written_as != summed_as:
            raise DamagedError(f"{path} is damaged (its checksum does not match)")
        campaign = parse_campaign(json.loads(metadata["campaign"]), str(path))
        encoder = kind_of(campaign).encoder_name(campaign)
        if written_as == 1:
            metadata["encoder"], tensors = encoder.rpartition("-v")[0] + "-v1", _from_format_1(tensors)
        if metadata["encoder"] != encoder:
            raise InputError(f"{path} was trained on the encoder {metadata['encoder']}; this Scrimmage has {encoder}")
        evaluation = Measurement(**json.loads(metadata["evaluation"])) if "evaluation" in metadata else None
        return cls(campaign, Counters(**json.loads(metadata["counters"])), tensors, evaluation)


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
