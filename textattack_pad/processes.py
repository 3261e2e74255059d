"""Sharing a job between the processes that `torchrun` or `accelerate launch` started."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import torch
from torch import Tensor, distributed

_PATIENCE = timedelta(days=7)  # one process may finish its rows long before another


@dataclass(frozen=True)
class Processes:
    rank: int = 0
    count: int = 1

    @classmethod
    def join(cls) -> Processes:
        """Connect to the launcher's other processes, if there are any, and take this one's GPU."""
        if int(os.environ.get("WORLD_SIZE", 1)) == 1:
            return cls()
        if not distributed.is_initialized():  # a program that has set up its own group keeps it
            if torch.cuda.is_available():
                torch.cuda.set_device(int(os.environ.get("LOCAL_RANK", 0)) % torch.cuda.device_count())
            distributed.init_process_group(_backend(), timeout=_PATIENCE)
        return cls(distributed.get_rank(), distributed.get_world_size())

    def wait_for_all(self) -> None:
        self.gather(None)  # a barrier would start NCCL, even for a job on the CPU

    def gather(self, own: Any) -> list[Any]:
        """Every process's value."""
        values = [own] * self.count
        if self.count > 1:
            distributed.all_gather_object(values, own)
        return values

    def copy_from_first(self, tensors: Iterable[Tensor]) -> None:
        for tensor in tensors if self.count > 1 else ():
            distributed.broadcast(tensor, 0)

    def sum_gradients(self, weights: Iterable[Tensor]) -> None:
        for weight in weights if self.count > 1 else ():
            if weight.requires_grad:
                weight.grad = torch.zeros_like(weight) if weight.grad is None else weight.grad
                distributed.all_reduce(weight.grad)


def _backend() -> str:
    """Gloo works everywhere. NCCL carries CUDA tensors faster, but Windows lacks it, and it needs a GPU per process."""
    own_gpus = torch.cuda.device_count() >= int(os.environ.get("LOCAL_WORLD_SIZE", 1))
    on_cpu = os.environ.get("ACCELERATE_USE_CPU", "").lower() in ("1", "true")  # `accelerate launch --cpu`
    return "cpu:gloo,cuda:nccl" if own_gpus and not on_cpu and distributed.is_nccl_available() else "gloo"
