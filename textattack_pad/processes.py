"""Sharing a job between the processes that `torchrun` or `accelerate launch` started."""

import os
from dataclasses import dataclass
from datetime import timedelta

import torch
from torch import distributed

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
            distributed.init_process_group("gloo", timeout=_PATIENCE)
        return cls(distributed.get_rank(), distributed.get_world_size())

    def wait_for_all(self) -> None:
        if self.count > 1:
            distributed.barrier()
