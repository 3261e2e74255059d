"""An SCPN-style attack, after Iyyer et al., "Adversarial Example Generation with Syntactically Controlled Paraphrase
Networks", NAACL 2018. It keeps SCPN's templates, but a general text generator takes the place of its network."""

import re
from collections.abc import Iterable
from typing import Any

from textattack.transformations import Transformation

from textattack_pad.attacks.parts.constraints import MeaningKept, edited_field
from textattack_pad.attacks.parts.edited_text import EditedText
from textattack_pad.attacks.parts.goal import Result, flipped
from textattack_pad.attacks.parts.meaning import says_the_same
from textattack_pad.attacks.parts.paraphraser import TEMPLATES, load_generator, paraphrases
from textattack_pad.attacks.parts.recipe import Recipe
from textattack_pad.attacks.parts.search import Search
from textattack_pad.settings.attacks import AttackSettings

_BETWEEN_SENTENCES = re.compile(r"((?:\n|<br\s*/?>|(?<=[^\s.A-Z][.!?])\s)(?:\s|<br\s*/?>)*)")
_MAX_SENTENCE_WORDS = 80  # generators lose the thread of anything longer


class Paraphrase(Transformation):
    """One candidate for each template, rewritten sentence by sentence. Sentences with no editable word are kept."""

    def __init__(self, settings: AttackSettings) -> None:
        self.settings, self.generator = settings, settings.paraphraser
        load_generator(self.generator)

    def _get_transformations(self, current_text: EditedText, indices_to_modify: Iterable[int]) -> list[EditedText]:
        field = edited_field(current_text, self.settings)
        editable = {current_text.spans[index].start for index in indices_to_modify}
        pieces, versions, start = _BETWEEN_SENTENCES.split(current_text.fields[field]), [], 0
        for number, piece in enumerate(pieces):
            is_sentence = number % 2 == 0 and not editable.isdisjoint(range(start, start + len(piece)))
            rewrite = is_sentence and len(piece.split()) <= _MAX_SENTENCE_WORDS
            versions.append(paraphrases(self.generator, piece) if rewrite else [piece] * len(TEMPLATES))
            start += len(piece)
        by_template = zip(*versions, strict=True)
        texts = [current_text.with_rewrites(field, zip(pieces, new, strict=True)) for new in by_template]
        for text, template in zip(texts, TEMPLATES, strict=True):
            text.attack_attrs["template"] = template.name
        return texts

    def extra_repr_keys(self) -> list[str]:
        return ["generator"]


class EachTemplate(Search):
    """Try every template. Where one flips the label, put back the sentences that lost their meaning, and ask again."""

    reads_scores = False

    def find(self, start: Result) -> Result | None:
        candidates = self.transformation(self.original, indices_to_modify=self.get_indices_to_order(self.original)[1])
        for result in filter(flipped, self.query(candidates)):
            text = result.attacked_text
            if any(not says_the_same(self.settings.nli_model, *pair) for pair in text.rewrites):
                result = self.query([self._faithful(text)])[0]
            if success := self.first_success([result]):
                return success
        return None

    def _faithful(self, text: EditedText) -> EditedText:
        kept = [(old, new if says_the_same(self.settings.nli_model, old, new) else old) for old, new in text.rewrites]
        faithful = text.with_rewrites(edited_field(text, self.settings), kept)
        faithful.attack_attrs["template"] = text.attack_attrs["template"]
        return faithful


class SCPNStyle(Recipe):
    """Paraphrases with another syntax, found from labels alone."""

    transformation_class = Paraphrase
    search_class = EachTemplate
    skipped_words = frozenset()
    threat = "sentences"

    @classmethod
    def limits(cls, settings: AttackSettings) -> list[Any]:
        return [MeaningKept(settings)]
