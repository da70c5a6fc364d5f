"""Several learners keeping one policy: they average their gradients over gloo, so their weights stay equal."""

import struct
import threading
from collections.abc import Mapping, Sequence
from datetime import timedelta
from typing import Any

import torch
import torch.distributed as dist
from torch import Tensor

from scrimmage.errors import InputError, ScrimmageError
from scrimmage.protocol.pb.campaign_pb2 import Meeting, RunSettings
from scrimmage.protocol.runs import ReplicaLostError
from scrimmage.settings.deployment import Deployment, is_loopback, resolve


def _advertised(settings: RunSettings, deployment: Deployment) -> str:
    """The one address on which gloo listens, and which it gives the others. Debian maps a host's name to 127.0.1.1."""
    if not deployment.scrimmage_bind.is_unspecified:
        return str(deployment.scrimmage_bind)
    return next((ip for ip in resolve(settings.host) if not is_loopback(ip)), settings.ip)


class Replicas:
    """This learner's place in the group.

    PyTorch's CPU builds have no TLS in gloo or in its rendezvous store. So the client carries the rendezvous over its
    own calls, and under TLS also a fresh key, with which every gradient is sealed.
    """

    def __init__(self, settings: RunSettings, deployment: Deployment, timeout_seconds: float) -> None:
        options = dist.ProcessGroupGloo._Options()  # type: ignore[attr-defined]
        options._devices = [dist.ProcessGroupGloo.create_device(_advertised(settings, deployment))]
        options._timeout = timedelta(seconds=timeout_seconds)
        self.count, self._rank = settings.replicas, settings.rank
        self._key, self._round = settings.key, 0
        if deployment.scrimmage_tls_cert and not self._key:
            raise InputError("under TLS, replicas need a key")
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

    def _sealed_sum(self, own: Tensor) -> Tensor:
        """Everyone adds in the order of rank, and so gets the same bits."""
        from cryptography.exceptions import InvalidTag
        from cryptography.hazmat.primitives.ciphers.aead import AESGCM

        self._round, cipher = self._round + 1, AESGCM(self._key)
        sealed = cipher.encrypt(self._nonce(self._rank), own.numpy().tobytes(), None)
        sent = torch.frombuffer(bytearray(sealed), dtype=torch.uint8)
        received, total = [torch.empty_like(sent) for _ in range(self.count)], torch.zeros_like(own)
        self._group.allgather([received], [sent]).wait()
        for rank, part in enumerate(received):
            try:
                opened = cipher.decrypt(self._nonce(rank), part.numpy().tobytes(), None)
            except InvalidTag:
                raise ScrimmageError("a gradient was altered on its way from another replica") from None
            total += torch.frombuffer(bytearray(opened), dtype=own.dtype)
        return total

    def _sum(self, own: Tensor) -> Tensor:
        try:
            if self._key:
                return self._sealed_sum(own)
            self._group.allreduce([own]).wait()
        except RuntimeError:
            raise ReplicaLostError("another replica of the learner was lost") from None
        return own

    def add_up(self, figures: Sequence[float]) -> list[float]:
        return self._sum(torch.tensor(figures, dtype=torch.float64)).tolist()

    def average(self, gradients: Sequence[Tensor], decisions: int) -> int:
        """Average in place, and return everyone's decisions together.

        A replica that has halted joins with no decisions. Then all get 0 back, and stop at the same weights.
        """
        parts = [gradient.flatten().cpu() for gradient in gradients]
        parts.append(torch.tensor([decisions, decisions == 0], dtype=torch.float32))
        total = self._sum(torch.cat(parts))
        everyones, halted = total[-2:].tolist()
        if halted:
            return 0
        means = torch.split(total[:-2].div_(self.count), [len(part) for part in parts[:-1]])
        for gradient, mean in zip(gradients, means, strict=True):
            gradient.copy_(mean.view(gradient.shape))
        return int(everyones)
