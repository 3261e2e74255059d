"""The limits on an attack, as TextAttack constraints."""

import math

from textattack.constraints import Constraint, PreTransformationConstraint

from textattack_pad.attacks.parts.edited_text import EditedText
from textattack_pad.attacks.parts.insight import Insight
from textattack_pad.attacks.parts.meaning import embedding, entailment, is_similar, says_the_same
from textattack_pad.settings.attacks import AttackSettings


def edited_field(text: EditedText, settings: AttackSettings) -> int:
    """The one field that may change, whatever the columns are called."""
    return 0 if settings.edit_field == "first" else len(text.fields) - 1


class EditableWords(PreTransformationConstraint):
    """Words of the edited field that are unchanged, within the victim's length limit, and not to be skipped."""

    def __init__(self, settings: AttackSettings, insight: Insight, skip: frozenset[str]) -> None:
        self.settings, self.insight, self.skip = settings, insight, skip

    def _get_modifiable_indices(self, current_text: EditedText) -> set[int]:
        original = current_text.original
        field = edited_field(original, self.settings)
        first, last = self.insight.classifier.visible_spans(original.tokenizer_input)[field]
        return {
            index
            for index, (word, span) in enumerate(zip(original.words, original.spans, strict=True))
            if span.field == field and span.end > first and span.start < last and word.lower() not in self.skip
        } - current_text.changes.keys()


class Limit(Constraint):
    """A constraint that compares a text with its original."""

    def __init__(self, settings: AttackSettings) -> None:
        super().__init__(compare_against_original=True)
        self.settings = settings


class WordLimit(Limit):
    """At most a share of the edited field's words change, rounded down."""

    def __init__(self, settings: AttackSettings, at_least: int = 0) -> None:
        super().__init__(settings)
        self.max_words, self.at_least = settings.max_words, at_least if settings.max_words else 0

    def allowance(self, original: EditedText) -> int:
        field = edited_field(original, self.settings)
        words = sum(span.field == field for span in original.spans)
        return max(self.at_least, math.floor(self.max_words * words + 1e-9))

    def _check_constraint(self, transformed_text: EditedText, reference_text: EditedText) -> bool:
        pairs = zip(transformed_text.words, reference_text.words, strict=True)
        return sum(new != old for new, old in pairs) <= self.allowance(reference_text)

    def extra_repr_keys(self) -> list[str]:
        return ["max_words"]


class SentenceSimilarity(Limit):
    """The edited field stays close to its original in sentence-embedding space."""

    def __init__(self, settings: AttackSettings) -> None:
        super().__init__(settings)
        self.min_similarity, self.model = settings.min_similarity, settings.similarity_model
        embedding(self.model, "A missing model fails now.", "bf16")

    def _check_constraint(self, transformed_text: EditedText, reference_text: EditedText) -> bool:
        field = edited_field(reference_text, self.settings)
        return is_similar(self.model, reference_text.fields[field], transformed_text.fields[field], self.min_similarity)

    def extra_repr_keys(self) -> list[str]:
        return ["min_similarity", "model"]


class MeaningKept(Limit):
    """Each rewritten sentence and its original entail each other."""

    def __init__(self, settings: AttackSettings) -> None:
        super().__init__(settings)
        self.model = settings.nli_model
        entailment(self.model, "A missing model fails now.", "It fails.")

    def _check_constraint(self, transformed_text: EditedText, reference_text: EditedText) -> bool:
        return all(says_the_same(self.model, before, after) for before, after in transformed_text.rewrites)

    def extra_repr_keys(self) -> list[str]:
        return ["model"]
