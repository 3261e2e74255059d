"""An SCPN-style attack, after Iyyer et al., "Adversarial Example Generation with Syntactically Controlled Paraphrase
Networks", NAACL 2018. It keeps SCPN's templates, but rules and a general text generator take its network's place."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from textattack.transformations import Transformation

from textattack_pad.attacks.parts.constraints import MeaningKept, edited_field
from textattack_pad.attacks.parts.edited_text import EditedText
from textattack_pad.attacks.parts.goal import Result, flipped
from textattack_pad.attacks.parts.meaning import says_the_same
from textattack_pad.attacks.parts.paraphraser import TEMPLATES, load_generator, paraphrases
from textattack_pad.attacks.parts.rearranging import RULES, rearranged
from textattack_pad.attacks.parts.recipe import Recipe
from textattack_pad.attacks.parts.search import Search
from textattack_pad.attacks.parts.substitution import seeded
from textattack_pad.lexicon.function_words import STOPWORDS
from textattack_pad.settings.attacks import AttackSettings

_BETWEEN_SENTENCES = re.compile(r"((?:\n|<br\s*/?>|(?<=[^\s.A-Z][.!?])\s)(?:\s|<br\s*/?>)*)")
_PLAIN_WORD = re.compile(r"(?<![\w'’])[A-Za-z]{3,}(?![\w'’])")
_MAX_SENTENCE_WORDS = 80  # generators lose the thread of anything longer
_DRAFTS = 2


class Paraphrase(Transformation):
    """Candidates for each template, rewritten sentence by sentence. Sentences with no editable word are kept."""

    def __init__(self, settings: AttackSettings) -> None:
        self.settings, self.generator = settings, settings.paraphraser
        load_generator(self.generator)

    def rounds(self, text: EditedText, indices: Iterable[int]) -> Iterator[list[EditedText]]:
        """What the rules make, and then each of the generator's drafts, which is written only if it is read."""
        field, editable = edited_field(text, self.settings), {text.spans[index].start for index in indices}
        pieces, sentences, start = _BETWEEN_SENTENCES.split(text.fields[field]), {}, 0
        for number, piece in enumerate(pieces):
            is_sentence = number % 2 == 0 and not editable.isdisjoint(range(start, start + len(piece)))
            if is_sentence and len(piece.split()) <= _MAX_SENTENCE_WORDS:
                sentences[number] = piece
            start += len(piece)

        def rebuilt(template: str, new: dict[int, str]) -> EditedText:
            return _named(text.with_rewrites(field, ((old, new.get(n, old)) for n, old in enumerate(pieces))), template)

        yield [
            rebuilt(template, {number: rearranged(sentence, *rule) for number, sentence in sentences.items()})
            for template, rules in RULES.items()
            for rule in rules
        ]
        for draft in range(self.settings.candidates or _DRAFTS):
            drafts = {number: self._draft(sentence, draft) for number, sentence in sentences.items()}
            yield [rebuilt(t.name, {n: new[row] for n, new in drafts.items()}) for row, t in enumerate(TEMPLATES)]

    def _draft(self, sentence: str, draft: int) -> list[str]:
        """The first draft is free. Each later one forbids each template a random word or two."""
        words = [word for word in _PLAIN_WORD.findall(sentence) if word.lower() not in STOPWORDS] if draft else []
        chance = seeded(self.settings.seed, sentence, draft)
        forbidden = tuple(tuple(chance.choices(words, k=chance.randint(1, 2))) for _ in TEMPLATES) if words else ()
        return paraphrases(self.generator, sentence, forbidden)

    def _get_transformations(self, current_text: EditedText, indices_to_modify: Iterable[int]) -> list[EditedText]:
        return [text for texts in self.rounds(current_text, indices_to_modify) for text in texts]

    def extra_repr_keys(self) -> list[str]:
        return ["generator"]


def _named(text: EditedText, template: str) -> EditedText:
    text.attack_attrs["template"] = template
    return text


class EachTemplate(Search):
    """Try every candidate. Where one flips the label, put back the sentences that lost their meaning, and ask again."""

    reads_scores = False

    def find(self, start: Result) -> Result | None:
        for candidates in self.transformation.rounds(self.original, self.get_indices_to_order(self.original)[1]):
            flips = filter(flipped, self.query(candidates))
            if success := self.first_success(self.query([self._faithful(flip.attacked_text)])[0] for flip in flips):
                return success
        return None

    def _faithful(self, text: EditedText) -> EditedText:
        kept = [(old, new if says_the_same(self.settings.nli_model, old, new) else old) for old, new in text.rewrites]
        return _named(text.with_rewrites(self.field, kept), text.attack_attrs["template"])


class SCPNStyle(Recipe):
    """Paraphrases with another syntax, found from labels alone."""

    transformation_class = Paraphrase
    search_class = EachTemplate
    skipped_words = frozenset()
    threat = "sentences"

    @classmethod
    def limits(cls, settings: AttackSettings) -> list[Any]:
        return [MeaningKept(settings)]
