"""What `train` returns, and how it is shown."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tabulate import tabulate

from textattack_pad.defenses.figures import Figures
from textattack_pad.text import printable


@dataclass(frozen=True)
class Comparison:
    """The base's figures and the trained model's, on the same rows."""

    before: Figures | None
    """None when a plain model was fine-tuned."""
    after: Figures

    def table(self) -> str:
        """Each class's precision and recall in percent."""
        stages = {"": self.after} if self.before is None else {" before": self.before, " after": self.after}
        columns = {
            f"{name}{stage}": (name, figures) for name in ("precision", "recall") for stage, figures in stages.items()
        }
        rows = [
            [printable(label), own.rows, *(_percent(getattr(f.classes[label], name)) for name, f in columns.values())]
            for label, own in self.after.classes.items()
        ]
        alignment = ["left", *["right"] * (1 + len(columns))]
        return tabulate(rows, ["class", "rows", *columns], "plain", colalign=alignment, disable_numparse=True)


@dataclass(frozen=True)
class TrainResult:
    output: Path
    train_rows: int
    validation_rows: int
    accuracy: float
    """On the validation rows, for the model as it was saved."""
    base_accuracy: float | None
    """None when a plain model was fine-tuned."""
    diversity: float | None
    """The mean determinant of PAD Eq. 13 on validation rows, from 0 to 1."""
    validation: Comparison
    stand_ins: Comparison | None
    """On the validation rows with altered copies, where they were split from rows that the base may have memorised."""
    findings: dict[str, Any]
    """What the defence has to add, such as the `budgets` of `pad-plus`."""


def _percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.1%}"
