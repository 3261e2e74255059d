"""The options of `train`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from textattack_pad.errors import SettingError
from textattack_pad.settings.attacks import require_attack
from textattack_pad.settings.common import PADConfig, require_choice, require_range

DIVERSITY_MEASURES = ("det", "logdet")


@dataclass(frozen=True)
class TrainSettings:
    """Options of `train`. None leaves the choice to the defence."""

    defense: str = "pad-plus"
    members: int = 3
    layer: int | None = None
    diversity_weight: float = 0.1
    diversity_measure: str = "det"
    epochs: int | None = None
    learning_rate: float | None = None
    batch_size: int = 32
    max_length: int | None = None
    num_examples: int | None = None
    seed: int = 0
    device: str | None = None
    attacks: Sequence[str] = ()
    """What `adv` trains on."""
    catch: str | None = None
    """The label that attackers want to escape."""
    threshold: float | str | Mapping[str, float] | None = None
    """As `load` takes it."""
    max_clean_loss: float = 1.0
    """Points of accuracy, and of each class's recall and precision, that `pad-plus` may give up."""
    synonyms: Sequence[str | Path] = ()
    """JSON files of further word swaps for `pad-plus` to withstand."""
    protect: Sequence[str] = ()
    """Words that the repair must leave as they are."""
    fold: bool = True
    """Whether the repair reads look-alike and invisible characters as plain letters."""
    spelling: bool = True
    """Whether the repair mends misspelt and disguised words."""
    scorer: bool = True
    """Whether `pad-plus` mixes in a word scorer, which certificates need."""

    def __post_init__(self) -> None:
        PADConfig(self.members, self.layer or 0, self.max_length)
        for name in ("attacks", "synonyms", "protect"):
            if isinstance(value := getattr(self, name), str | Path):
                raise SettingError(f"{name} takes a list. Pass {name}=[{str(value)!r}].")
            object.__setattr__(self, name, tuple(value))
        for attack in self.attacks:
            require_attack(attack)
        require_choice("diversity measure", self.diversity_measure, DIVERSITY_MEASURES)
        require_range("diversity_weight", self.diversity_weight, 0, 1000)
        require_range("epochs", self.epochs, 1)
        require_range("learning_rate", self.learning_rate, 1e-12, 1)
        require_range("batch_size", self.batch_size, 1)
        require_range("num_examples", self.num_examples, 1)
        require_range("seed", self.seed, 0, 2**32 - 1)
        require_range("max_clean_loss", self.max_clean_loss, 0, 100)
