"""Several learners keeping one policy: they average their gradients over gloo, so their weights stay equal."""

import os
import threading
from collections.abc import Mapping, Sequence
from datetime import timedelta

import torch
import torch.distributed as dist
from torch import Tensor

from scrimmage.errors import ScrimmageError
from scrimmage.protocol.pb.campaign_pb2 import Meeting, RunSettings
from scrimmage.settings.deployment import Deployment


class Replicas:
    """This learner's place in the group. The client carries the rendezvous, so no unsecured store has to listen."""

    def __init__(self, settings: RunSettings, deployment: Deployment, timeout_seconds: float) -> None:
        if deployment.scrimmage_tls_cert:
            os.environ["GLOO_DEVICE_TRANSPORT"] = "TCP_TLS"
            os.environ["GLOO_DEVICE_TRANSPORT_TCP_TLS_CERT"] = str(deployment.scrimmage_tls_cert)
            os.environ["GLOO_DEVICE_TRANSPORT_TCP_TLS_PKEY"] = str(deployment.scrimmage_tls_key)
            os.environ["GLOO_DEVICE_TRANSPORT_TCP_TLS_CA_FILE"] = str(deployment.scrimmage_tls_ca)
        bind = deployment.scrimmage_bind
        options = dist.ProcessGroupGloo._Options()  # type: ignore[attr-defined]
        options._devices = [dist.ProcessGroupGloo.create_device(settings.host if bind.is_unspecified else str(bind))]
        options._timeout = timedelta(seconds=timeout_seconds)
        self.count = settings.replicas
        self._store = dist.HashStore()  # type: ignore[attr-defined]
        self._group: dist.ProcessGroupGloo | None = None
        self._failure = ""
        threading.Thread(target=self._connect, args=(settings.rank, options), daemon=True).start()

    def _connect(self, rank: int, options: object) -> None:
        try:
            self._group = dist.ProcessGroupGloo(self._store, rank, self.count, options)  # type: ignore[arg-type]
        except RuntimeError as error:
            self._failure = str(error)

    def meet(self, entries: Mapping[str, bytes]) -> Meeting:
        if self._failure:
            raise ScrimmageError(f"the replicas could not connect to each other: {self._failure}")
        for key, value in entries.items():
            self._store.set(key, value)  # type: ignore[arg-type]
        return Meeting(entries={key: self._store.get(key) for key in self._store.list_keys()}, met=bool(self._group))

    def average(self, gradients: Sequence[Tensor], decisions: int) -> int:
        """Average in place, and return everyone's decisions together.

        A replica that has halted joins with no decisions. Then all get 0 back, and stop at the same weights.
        """
        tally = torch.tensor([decisions, decisions == 0], dtype=torch.float32)
        flat = torch.cat([*(gradient.flatten().cpu() for gradient in gradients), tally])
        if self._group is None:
            raise ScrimmageError("the replicas have not met")
        try:
            self._group.allreduce([flat]).wait()  # type: ignore[attr-defined]
        except RuntimeError as error:
            raise ScrimmageError(f"another replica of the learner was lost ({error})") from None
        *sums, tally = torch.split(flat, [*(gradient.numel() for gradient in gradients), len(tally)])
        for gradient, total in zip(gradients, sums, strict=True):
            gradient.copy_(total.view(gradient.shape) / self.count)
        return 0 if tally[1] else int(tally[0])
