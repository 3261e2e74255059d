"""The options of a likelihood analysis. The command line reads these before torch is imported."""

from dataclasses import dataclass

from textattack_pad.settings.common import require_choice, require_range

BANDS = ("lowest", "bottom", "middle", "top")
DEFAULT_BAND = "lowest"
DEFAULT_MODEL = "distilbert/distilbert-base-uncased"
PRECISIONS = ("fp32", "bf16")


@dataclass(frozen=True)
class Settings:
    bands: tuple[str, ...] = (DEFAULT_BAND,)
    masked: bool = False
    precision: str = "fp32"
    seed: int = 0

    def __post_init__(self) -> None:
        for band in self.bands or [None]:
            require_choice("band", band, BANDS)
        require_choice("precision", self.precision, PRECISIONS)
        require_range("seed", self.seed, 0)
