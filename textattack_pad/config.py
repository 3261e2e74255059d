"""Settings of an ensemble and of a training run."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from textattack_pad.errors import SettingError

MAX_MEMBERS = 32
MIN_LENGTH = 8
EVALUATION_ROWS = 100
ATTACK_NAMES = ("viper", "deepwordbug", "textfooler", "bert-attack", "scpn", "hard-label")
PAIR_FIELDS = ("first", "second")
DEFENSE_NAMES = ("pad-plus", "pad", "adv", "ascc", "dne", "shield", "none")
DIVERSITY_MEASURES = ("det", "logdet")
PRECISIONS = ("auto", "fp32", "int8")
SCORES = ("smooth", "votes", "labels")


def require_range(name: str, value: float | None, low: float, high: float = float("inf")) -> None:
    """Refuse a number outside `[low, high]`. None stands for a default, and passes."""
    if value is not None and not low <= value <= high:
        allowed = f"at least {low}" if high == float("inf") else f"from {low} to {high}"
        raise SettingError(f"{name} is {value}; it must be {allowed}.")


def require_choice(name: str, value: Any, choices: Any) -> None:
    if value not in choices:
        raise SettingError(f"Unknown {name} {value!r}. Choose from: {', '.join(choices)}.")


@dataclass(frozen=True)
class PADConfig:
    """The shape of an ensemble."""

    members: int = 3
    layer: int = 0
    """The layer whose query and key get the plugins, counted from 0."""
    max_length: int | None = None
    """Tokens read from each text. None means as many as the base can take."""
    adapter_rank: int = 0
    """Rank of the deltas that all members share in every layer. The paper has none."""

    def __post_init__(self) -> None:
        require_range("members", self.members, 1, MAX_MEMBERS)
        require_range("layer", self.layer, 0)
        require_range("max_length", self.max_length, MIN_LENGTH)
        require_range("adapter_rank", self.adapter_rank, 0, 256)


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
            require_choice("attack", attack, ATTACK_NAMES)
        require_choice("diversity measure", self.diversity_measure, DIVERSITY_MEASURES)
        require_range("diversity_weight", self.diversity_weight, 0, 1000)
        require_range("epochs", self.epochs, 1)
        require_range("learning_rate", self.learning_rate, 1e-12, 1)
        require_range("batch_size", self.batch_size, 1)
        require_range("num_examples", self.num_examples, 1)
        require_range("seed", self.seed, 0, 2**32 - 1)


@dataclass(frozen=True)
class AttackSettings:
    """Options of the attack recipes. Each recipe reads the ones that concern it."""

    seed: int = 0
    max_words: float = 0.25
    """The largest share of words that may change. It doesn't apply to paraphrases."""
    min_similarity: float = 0.5
    """The lowest cosine between the sentence embeddings before and after. -1 turns the check off."""
    similarity_model: str = "sentence-transformers/all-MiniLM-L6-v2"
    """A mean-pooled Hugging Face encoder, "use" for the Universal Sentence Encoder, or "tfhub:HANDLE"."""
    query_budget: int | None = None
    edit_field: str = "second"
    """Which text of a pair may change."""
    edits_per_word: int = 1
    candidates: int | None = None
    """Replacements tried for each word. None leaves it to the recipe."""
    wordnet: str | None = None
    vectors: str | None = None
    """A text file of counter-fitted word vectors, to take synonyms from in place of WordNet."""
    masked_lm: str = "google-bert/bert-base-uncased"
    paraphraser: str = "google/flan-t5-base"
    nli_model: str = "facebook/bart-large-mnli"

    def __post_init__(self) -> None:
        require_range("max_words", self.max_words, 0, 1)
        require_range("min_similarity", self.min_similarity, -1, 1)
        require_range("query_budget", self.query_budget, 1)
        require_range("edits_per_word", self.edits_per_word, 1, 10)
        require_range("candidates", self.candidates, 1, 1000)
        require_choice("edit_field", self.edit_field, PAIR_FIELDS)
