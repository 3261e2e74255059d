"""The options of the attacks."""

from dataclasses import dataclass
from os import PathLike

from textattack_pad.errors import SettingError
from textattack_pad.registry import ATTACKS
from textattack_pad.settings.common import require_choice, require_range

PAIR_FIELDS = ("first", "second")
BORROWED_PREFIX = "textattack:"


def require_attack(name: str) -> None:
    """Refuse an unknown name. TextAttack's own names are checked later, since that takes seconds to import."""
    if not name.startswith(BORROWED_PREFIX):
        require_choice("attack", name, [*ATTACKS, f"{BORROWED_PREFIX}NAME"])


@dataclass(frozen=True)
class AttackSettings:
    """Options of the attack recipes. Each recipe reads the ones that concern it."""

    seed: int | None = 0
    """None follows the `random_seed` of the TextAttack `Attacker` that runs the recipe."""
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
    max_edits: int = 2
    """The most characters that `charmer` may insert, replace or delete."""
    candidates: int | None = None
    """Replacements tried for each word. None leaves it to the recipe."""
    wordnet: str | None = None
    vectors: str | None = None
    """A text file of counter-fitted word vectors, to take synonyms from in place of WordNet."""
    synonyms: tuple[str, ...] = ()
    """JSON files from each word to a list of words, to take synonyms from in place of WordNet."""
    masked_lm: str = "google-bert/bert-base-uncased"
    paraphraser: str = "google/flan-t5-base"
    nli_model: str = "facebook/bart-large-mnli"

    def __post_init__(self) -> None:
        files = [self.synonyms] if isinstance(self.synonyms, str | PathLike) else self.synonyms or ()
        object.__setattr__(self, "synonyms", tuple(map(str, files)))
        if self.synonyms and self.vectors:
            raise SettingError("synonyms and vectors each replace WordNet's synonyms. Give one of them.")
        require_range("max_edits", self.max_edits, 1, 100)
        require_range("max_words", self.max_words, 0, 1)
        require_range("min_similarity", self.min_similarity, -1, 1)
        require_range("query_budget", self.query_budget, 1)
        require_range("edits_per_word", self.edits_per_word, 1, 10)
        require_range("candidates", self.candidates, 1, 1000)
        require_choice("edit_field", self.edit_field, PAIR_FIELDS)
