"""Sharing a job between the processes that `torchrun` or `accelerate launch` started."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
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
    def join(cls) -> "Processes":
        """Connect to the launcher's other processes, if there are any, and take this one's GPU."""
        if int(os.environ.get("WORLD_SIZE", 1)) == 1:
            return cls()
        if not distributed.is_initialized():
            if torch.cuda.is_available():
                torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
            distributed.init_process_group(
                "cpu:gloo,cuda:nccl" if torch.cuda.is_available() else "gloo", timeout=_PATIENCE
            )
        return cls(distributed.get_rank(), distributed.get_world_size())

    def wait_for_all(self) -> None:
        if self.count > 1:
            distributed.barrier()

    @contextmanager
    def first_goes_first(self) -> Iterator[None]:
        """The other processes enter the block once the first has left it."""
        if self.rank > 0:
            self.wait_for_all()
        yield
        if self.rank == 0:
            self.wait_for_all()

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
