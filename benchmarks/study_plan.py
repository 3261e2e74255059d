"""Which models the PAD paper's study trains and attacks, at full size and at a size for a CPU."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from workspace import SST2_TINY, TWO_ATTACKS, Task

PAPER_ATTACKS = ("viper", "deepwordbug", "textfooler", "bert-attack", "scpn")
ENCODERS = {"bert": "google-bert/bert-base-uncased", "roberta": "FacebookAI/roberta-base"}
PAPER_TASKS = {
    f"{data}-{family}": Task(f"{data}-{family}", data, encoder, {"max_length": 256 if data == "imdb" else 128})
    for family, encoder in ENCODERS.items()
    for data in ("mr", "imdb", "snli")
}
SMALL_RATE = {"learning_rate": 3e-4}
SMALL_ATTACKS = ("viper", "deepwordbug", "textfooler", "hard-label")

Methods = dict[str, dict[str, Any]]
"""Training options by name."""

OURS: Methods = {"pad": {}, "pad-plus": {}}
ALL_METHODS: Methods = {"adv": {}, "ascc": {}, "dne": {}, "shield": {}} | OURS
LONG_PAD: Methods = {
    f"pad-{measure}-4-epochs": {"defense": "pad", "diversity_measure": measure, "epochs": 4}
    for measure in ("det", "logdet")
}
ADV_VARIANTS: Methods = {
    "adv-character": {"defense": "adv", "attacks": ["deepwordbug"]},
    "adv": {},
    "adv-sentence": {"defense": "adv", "attacks": ["scpn"]},
    "adv-all": {"defense": "adv", "attacks": ["deepwordbug", "textfooler", "scpn"]},
    "pad": {},
}
TABLE_3 = "What ADV trains on"
_PAD_DEFAULTS = {"members": 3, "layer": 0, "diversity_weight": 0.1}


@dataclass(frozen=True)
class Group:
    title: str
    task: Task
    methods: Methods
    attacks: Sequence[str]
    rows: int
    varied: str | None = None
    """The training option that an ablation varies."""

    def value(self, method: str) -> float:
        assert self.varied
        return (_PAD_DEFAULTS | self.methods[method])[self.varied]


def _at_small_rate(methods: Methods) -> Methods:
    """Defences that retrain every weight get the small base's own learning rate, since their default suits BERT."""
    return {
        name: options | SMALL_RATE if options.get("defense", name) in ("adv", "ascc", "dne") else options
        for name, options in methods.items()
    }


def _ablations(
    prefix: str, task: Task, attacks: Sequence[str], rows: int, layers: Sequence[int], weights: Sequence[float]
) -> dict[str, Group]:
    groups = {}
    for name, title, option, values in (
        ("members", "The number of members", "members", (3, 5)),
        ("layer", "The plugin layer", "layer", layers),
        ("weight", "The diversity weight", "diversity_weight", weights),
    ):
        methods: Methods = {
            "pad" if value == _PAD_DEFAULTS[option] else f"{name}-{value}": {"defense": "pad", option: value}
            for value in values
        }
        groups[f"{prefix}-{name}"] = Group(title, task, methods, attacks, rows, option)
    return groups


PLANS = {
    "reduced": {
        "small": Group("All methods on BERT-Tiny", SST2_TINY, _at_small_rate(ALL_METHODS), SMALL_ATTACKS, 200),
        **_ablations("small", SST2_TINY, TWO_ATTACKS, 200, (0, 1), (0, 0.1, 1)),
        "paper": Group("MR with BERT-base", PAPER_TASKS["mr-bert"], OURS, TWO_ATTACKS, 100),
    },
    "full": {
        **{name: Group(name, task, ALL_METHODS | LONG_PAD, PAPER_ATTACKS, 500) for name, task in PAPER_TASKS.items()},
        "mr-bert-adv": Group(TABLE_3, PAPER_TASKS["mr-bert"], ADV_VARIANTS, PAPER_ATTACKS, 500),
        **_ablations("mr-bert", PAPER_TASKS["mr-bert"], PAPER_ATTACKS, 500, range(12), (0, 0.1, 0.3, 0.5, 0.7, 1)),
    },
}
