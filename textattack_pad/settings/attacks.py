"""The options of the attacks."""

from dataclasses import dataclass

from textattack_pad.settings.common import require_choice, require_range

PAIR_FIELDS = ("first", "second")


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
