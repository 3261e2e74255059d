"""Everything around a network that decides its answers. Model folders and exported folders both save it."""

import json
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import xxhash

from textattack_pad.repair import Repairer
from textattack_pad.scorer.files import SCORER_FILE, read_scorer, scorer_bytes, scorer_record
from textattack_pad.scorer.word_scorer import WordScorer

REPAIR_FILE = "repair.json"


@dataclass(frozen=True)
class Calibration:
    """Turns logits into calibrated ones: `scale * logits + bias`."""

    scale: float = 1.0
    bias: tuple[float, ...] = ()
    """One for each class, or none."""

    def __call__(self, logits: np.ndarray) -> np.ndarray:
        return self.scale * logits + np.array(self.bias or 0.0)


@dataclass(frozen=True)
class Serving:
    FILES: ClassVar = (REPAIR_FILE, SCORER_FILE)
    """Every file that `save` may write."""

    repairer: Repairer | None = None
    """Mends each text before anything reads it."""
    scorer: WordScorer | None = None
    """A word scorer whose scores are mixed with the network's."""
    catch: str | None = None
    """The label that attackers want to escape."""
    threshold: Mapping[str, float] = field(default_factory=dict)
    """By label."""
    calibration: Calibration = Calibration()
    windows: bool = False
    """Whether a text past the length limit is read in windows. Otherwise it is cut."""

    def record(self) -> dict[str, Any]:
        """The settings as JSON values, with the names of the files that `save` writes."""
        return {
            "catch": self.catch,
            "threshold": dict(self.threshold),
            "calibration": asdict(self.calibration),
            "windows": self.windows,
            "scorer": self.scorer and scorer_record(self.scorer),
            "files": [name for name, part in zip(self.FILES, (self.repairer, self.scorer), strict=True) if part],
        }

    def contents(self) -> list[Any]:
        """JSON values that change whenever the answers might. Empty where nothing changes the network's answers."""
        if self == Serving(catch=self.catch):
            return []
        scorer = self.scorer and xxhash.xxh3_64_hexdigest(scorer_bytes(self.scorer))
        return [self.record(), self.repairer and self.repairer.to_json(), scorer]

    def save(self, folder: Path) -> dict[str, Any]:
        """Write the parts that have files, and return the record that `read` takes."""
        if self.repairer:
            (folder / REPAIR_FILE).write_text(json.dumps(self.repairer.to_json()), encoding="utf-8")
        if self.scorer:
            (folder / SCORER_FILE).write_bytes(scorer_bytes(self.scorer))
        return self.record()

    @classmethod
    def read(cls, record: Mapping[str, Any], path_of: Callable[[str], Path]) -> Serving:
        """`path_of` finds a saved file by name. Damage raises `ValueError`, `KeyError` or `TypeError`."""
        repairer = None
        if REPAIR_FILE in record["files"]:
            repairer = Repairer.from_json(json.loads(path_of(REPAIR_FILE).read_text(encoding="utf-8")))
        scorer = record["scorer"] and read_scorer(record["scorer"], path_of(SCORER_FILE).read_bytes(), repairer)
        calibration = Calibration(record["calibration"]["scale"], tuple(record["calibration"]["bias"]))
        return cls(repairer, scorer, record["catch"], record["threshold"], calibration, record["windows"])
