"""The options of `train`."""

from collections.abc import Sequence
from dataclasses import dataclass

from textattack_pad.registry import ATTACKS
from textattack_pad.settings.common import PADConfig, require_choice, require_range

DIVERSITY_MEASURES = ("det", "logdet")


@dataclass(frozen=True)
class TrainSettings:
    """Options of `train`. None leaves the choice to the defence."""

    defense: str = "pad-plus"
    members: int = 3
    layer: int = 0
    diversity_weight: float = 0.1
    diversity_measure: str = "det"
    epochs: int | None = None
    learning_rate: float | None = None
    batch_size: int = 32
    max_length: int | None = None
    num_examples: int | None = None
    seed: int = 0
    attacks: Sequence[str] = ()
    """What `adv` trains on."""

    def __post_init__(self) -> None:
        PADConfig(self.members, self.layer, self.max_length)
        for attack in self.attacks:
            require_choice("attack", attack, ATTACKS)
        require_choice("diversity measure", self.diversity_measure, DIVERSITY_MEASURES)
        require_range("diversity_weight", self.diversity_weight, 0, 1000)
        require_range("epochs", self.epochs, 1)
        require_range("learning_rate", self.learning_rate, 1e-12, 1)
        require_range("batch_size", self.batch_size, 1)
        require_range("num_examples", self.num_examples, 1)
        require_range("seed", self.seed, 0, 2**32 - 1)
