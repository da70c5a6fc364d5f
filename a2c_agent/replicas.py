"""Several learners keeping one policy: they average their gradients over gloo, so their weights stay equal."""

import struct
import threading
from collections.abc import Mapping, Sequence
from datetime import timedelta
from typing import Any

import torch
import torch.distributed as dist
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from torch import Tensor

from scrimmage.errors import ScrimmageError
from scrimmage.protocol.pb.campaign_pb2 import Meeting, RunSettings
from scrimmage.settings.deployment import Deployment, is_loopback, resolve


def _advertised(settings: RunSettings, deployment: Deployment) -> str:
    """The one address on which gloo listens, and which it gives the others. Debian maps a host's name to 127.0.1.1."""
    if not deployment.scrimmage_bind.is_unspecified:
        return str(deployment.scrimmage_bind)
    return next((ip for ip in resolve(settings.host) if not is_loopback(ip)), settings.ip)


class Replicas:
    """This learner's place in the group.

    PyTorch's CPU builds have no TLS in gloo or in its rendezvous store. So the client carries the rendezvous and a
    fresh key over its own secured calls, and every gradient travels sealed with that key.
    """

    def __init__(self, settings: RunSettings, deployment: Deployment, timeout_seconds: float) -> None:
        options = dist.ProcessGroupGloo._Options()  # type: ignore[attr-defined]
        options._devices = [dist.ProcessGroupGloo.create_device(_advertised(settings, deployment))]
        options._timeout = timedelta(seconds=timeout_seconds)
        self.count, self._rank = settings.replicas, settings.rank
        self._cipher, self._round = AESGCM(settings.key), 0
        self._store = dist.HashStore()  # type: ignore[attr-defined]
        self._group: Any = None
        self._failure = ""
        threading.Thread(target=self._connect, args=(options,), daemon=True).start()

    def _connect(self, options: Any) -> None:
        try:
            self._group = dist.ProcessGroupGloo(self._store, self._rank, self.count, options)
        except RuntimeError as error:
            self._failure = str(error)

    def meet(self, entries: Mapping[str, bytes]) -> Meeting:
        if self._failure:
            raise ScrimmageError(f"the replicas could not connect to each other: {self._failure}")
        for key, value in entries.items():
            self._store.set(key, value)  # type: ignore[arg-type]
        return Meeting(entries={key: self._store.get(key) for key in self._store.list_keys()}, met=bool(self._group))

    def _nonce(self, rank: int) -> bytes:
        return struct.pack("<IQ", rank, self._round)

    def _sum(self, own: Tensor) -> Tensor:
        """Everyone adds in the order of rank, and so gets the same bits."""
        self._round += 1
        sealed = self._cipher.encrypt(self._nonce(self._rank), own.numpy().tobytes(), None)
        sent = torch.frombuffer(bytearray(sealed), dtype=torch.uint8)
        received, total = [torch.empty_like(sent) for _ in range(self.count)], torch.zeros_like(own)
        try:
            self._group.allgather([received], [sent]).wait()
            for rank, part in enumerate(received):
                opened = self._cipher.decrypt(self._nonce(rank), part.numpy().tobytes(), None)
                total += torch.frombuffer(bytearray(opened), dtype=own.dtype)
        except RuntimeError as error:
            raise ScrimmageError(f"another replica of the learner was lost ({error})") from None
        except InvalidTag:
            raise ScrimmageError("a gradient was altered on its way from another replica") from None
        return total

    def average(self, gradients: Sequence[Tensor], decisions: int) -> int:
        """Average in place, and return everyone's decisions together.

        A replica that has halted joins with no decisions. Then all get 0 back, and stop at the same weights.
        """
        parts = [gradient.flatten().cpu() for gradient in gradients]
        parts.append(torch.tensor([decisions, decisions == 0], dtype=torch.float32))
        *sums, (everyones, halted) = torch.split(self._sum(torch.cat(parts)), [len(part) for part in parts])
        for gradient, total in zip(gradients, sums, strict=True):
            gradient.copy_(total.view(gradient.shape) / self.count)
        return 0 if halted else int(everyones)
