"""A training run's state on disk, so that the same command resumes it."""

import json
import math
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor

from textattack_pad.errors import OutputError
from textattack_pad.writing import staged

PROGRESS_FILE = "progress.safetensors"
ATTACKED_FILES = "attacked-*.jsonl"


@dataclass
class Progress:
    step: int = 0
    best_merit: float = -math.inf
    best_step: int = 0
    best_weights: dict[str, Tensor] = field(default_factory=dict)


@dataclass(frozen=True)
class ProgressFile:
    path: Path
    run: str
    """Identifies the model, data and settings, so that another run's state is never taken up."""

    def save(self, progress: Progress, weights: dict[str, Tensor], optimizer: torch.optim.Optimizer) -> None:
        rates = [group["lr"] for group in optimizer.param_groups]
        tensors = {f"now/{name}": weight for name, weight in weights.items()}
        tensors |= {f"best/{name}": weight for name, weight in progress.best_weights.items()}
        for index, state in optimizer.state_dict()["state"].items():
            tensors |= {f"{index}/{name}": value for name, value in state.items()}
        facts = {"step": progress.step, "best_step": progress.best_step, "merit": progress.best_merit, "rates": rates}
        with staged(self.path) as draft:
            save_file(tensors, draft, metadata={"run": self.run, "progress": json.dumps(facts)})

    def restore(self, weights: dict[str, Tensor], optimizer: torch.optim.Optimizer) -> Progress:
        """Load the saved state into `weights` and `optimizer`, if there is one."""
        if not self.path.exists():
            return Progress()
        with safe_open(self.path, "pt") as file:
            metadata = file.metadata()
        if metadata["run"] != self.run:
            raise OutputError(
                f"{self.path} holds an unfinished run with another model, data or settings. "
                "Repeat that command to finish it, or delete the file to start afresh."
            )
        groups: dict[str, dict[str, Tensor]] = {}
        for key, tensor in load_file(self.path).items():
            group, name = key.split("/")
            groups.setdefault(group, {})[name] = tensor.clone()
        for name, weight in groups.pop("now").items():
            weights[name].copy_(weight)
        best_weights = groups.pop("best")
        optimizer.load_state_dict(optimizer.state_dict() | {"state": {int(i): state for i, state in groups.items()}})
        facts = json.loads(metadata["progress"])
        for parameter_group, rate in zip(optimizer.param_groups, facts["rates"], strict=True):
            parameter_group["lr"] = rate
        return Progress(facts["step"], facts["merit"], facts["best_step"], best_weights)


def remove_unfinished(folder: Path) -> None:
    """Delete a finished run's own state, and the folder unless it holds anything else."""
    for file in (folder / PROGRESS_FILE, *folder.glob(ATTACKED_FILES)):
        file.unlink(missing_ok=True)
    with suppress(OSError):
        folder.rmdir()
