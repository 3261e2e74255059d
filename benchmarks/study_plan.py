"""Which models the PAD paper's study trains and attacks, at full size and at a size for two cores."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from workspace import IMDB_TINY, SNLI_SMALL, SST2, TWO_ATTACKS, Task

PAPER_ATTACKS = ("viper", "deepwordbug", "textfooler", "bert-attack", "scpn")
ENCODERS = {"bert": "google-bert/bert-base-uncased", "roberta": "FacebookAI/roberta-base"}
PAPER_TASKS = {
    f"{data}-{family}": Task(f"{data}-{family}", data, encoder)
    for family, encoder in ENCODERS.items()
    for data in ("mr", "imdb", "snli")
}
SMALL_RATE = {"learning_rate": 1e-4}
SST2_SMALL = Task("sst2-minilm-l3", "sst2", "sentence-transformers/paraphrase-MiniLM-L3-v2", SMALL_RATE)
# ADV's attacks on the training rows are slow where they paraphrase.
SST2_SMALL_BRIEF = replace(SST2_SMALL, name="sst2-minilm-l3-brief", hardening={"num_examples": 1200})
# These two train on fewer rows, so that two cores without bfloat16 can make them.
SST2_BRIEF = replace(SST2, name="sst2-distilbert-brief", hardening={"num_examples": 2000})
MR_ROBERTA_BRIEF = Task(
    "mr-roberta-brief",
    "mr",
    ENCODERS["roberta"],
    {"num_examples": 3000, "epochs": 1, "batch_size": 16},
    {"num_examples": 2000},
)

Methods = dict[str, dict[str, Any]]
"""Training options by name."""

OURS: Methods = {"pad": {}, "pad-plus": {}}
ALL_METHODS: Methods = {"adv": {}, "ascc": {}, "dne": {}, "shield": {}} | OURS
PAD_ON_ALL_ROWS: Methods = {"pad": {"num_examples": None}}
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
TABLE_3 = "Table 3: what ADV trains on"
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
        ("members", "Five members against three", "members", (3, 5)),
        ("layer", "Figure 4: the plugin layer", "layer", layers),
        ("weight", "Figure 5: the diversity weight", "diversity_weight", weights),
    ):
        methods: Methods = {
            "pad" if value == _PAD_DEFAULTS[option] else f"{name}-{value}": {"defense": "pad", option: value}
            for value in values
        }
        groups[f"{prefix}-{name}"] = Group(title, task, methods, attacks, rows, option)
    return groups


PLANS = {
    "reduced": {
        "small": Group("SST-2, three-layer MiniLM", SST2_SMALL, _at_small_rate(ALL_METHODS), PAPER_ATTACKS, 100),
        "small-adv": Group(TABLE_3, SST2_SMALL_BRIEF, _at_small_rate(ADV_VARIANTS), TWO_ATTACKS, 100),
        **_ablations("small", SST2_SMALL, TWO_ATTACKS, 100, (0, 1, 2), (0, 0.1, 1)),
        "small-epochs": Group("Longer training", SST2_SMALL, {"pad": {}} | LONG_PAD, TWO_ATTACKS, 100),
        "sst2": Group("SST-2, DistilBERT", SST2_BRIEF, ALL_METHODS | PAD_ON_ALL_ROWS, PAPER_ATTACKS, 150),
        "sst2-adv": Group(TABLE_3, SST2_BRIEF, ADV_VARIANTS | PAD_ON_ALL_ROWS, TWO_ATTACKS, 150),
        **_ablations("sst2", SST2, TWO_ATTACKS, 150, (0, 2, 5), (0, 0.1, 1)),
        "mr-bert": Group("MR, BERT", PAPER_TASKS["mr-bert"], LONG_PAD | {"pad-plus": {}}, PAPER_ATTACKS, 100),
        "mr-roberta": Group("MR, RoBERTa", MR_ROBERTA_BRIEF, OURS, TWO_ATTACKS, 100),
        "snli": Group("SNLI, MiniLM", SNLI_SMALL, OURS, TWO_ATTACKS, 150),
        "imdb": Group("IMDB, BERT-Tiny", IMDB_TINY, OURS, TWO_ATTACKS, 100),
    },
    "full": {
        **{name: Group(name, task, ALL_METHODS | LONG_PAD, PAPER_ATTACKS, 500) for name, task in PAPER_TASKS.items()},
        "mr-bert-adv": Group(TABLE_3, PAPER_TASKS["mr-bert"], ADV_VARIANTS, PAPER_ATTACKS, 500),
        **_ablations("mr-bert", PAPER_TASKS["mr-bert"], PAPER_ATTACKS, 500, range(12), (0, 0.1, 0.3, 0.5, 0.7, 1)),
    },
}
