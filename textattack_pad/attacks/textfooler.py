"""TextFooler: Jin et al., "Is BERT Really Robust?", AAAI 2020, with WordNet's synonyms as in the PAD paper."""

from collections.abc import Iterable

from textattack_pad.attacks.parts.edited_text import EditedText
from textattack_pad.attacks.parts.greedy import GreedySearch
from textattack_pad.attacks.parts.recipe import Recipe
from textattack_pad.attacks.parts.substitution import Substitution
from textattack_pad.lexicon.synonyms import load_thesaurus, load_vectors
from textattack_pad.settings.attacks import AttackSettings
from textattack_pad.text import with_case_of


class SynonymSwap(Substitution):
    """A synonym with the word's part of speech."""

    default_candidates = 50

    def __init__(self, settings: AttackSettings) -> None:
        super().__init__(settings)
        load_thesaurus(settings.wordnet)
        if settings.vectors:
            load_vectors(settings.vectors)

    def propose(self, original: EditedText, index: int) -> Iterable[str]:
        thesaurus, word = load_thesaurus(self.settings.wordnet), original.words[index]
        pos = thesaurus.part_of_speech(word.lower(), original.words[index - 1].lower() if index else "")
        if pos is None:
            return ()
        synonyms: Iterable[str]
        if self.settings.vectors:
            near = load_vectors(self.settings.vectors).neighbours(word.lower())
            synonyms = (other for other in near if other.isalpha() and pos in thesaurus.lemmas(other))
        else:
            synonyms = thesaurus.synonyms(word.lower(), pos)
        return (with_case_of(word, synonym) for synonym in synonyms)


class TextFooler(Recipe):
    """Synonyms of the most important words."""

    transformation_class = SynonymSwap
    search_class = GreedySearch
