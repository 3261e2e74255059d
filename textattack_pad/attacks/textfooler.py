"""TextFooler: Jin et al., "Is BERT Really Robust?", AAAI 2020, with WordNet's synonyms as in the PAD paper."""

from collections.abc import Iterable

from textattack_pad.attacks.parts.edited_text import EditedText
from textattack_pad.attacks.parts.greedy import GreedySearch
from textattack_pad.attacks.parts.recipe import Recipe
from textattack_pad.attacks.parts.substitution import Substitution
from textattack_pad.lexicon.synonym_lists import read_synonyms
from textattack_pad.lexicon.synonyms import load_thesaurus, load_vectors
from textattack_pad.settings.attacks import AttackSettings
from textattack_pad.text import with_case_of


class SynonymSwap(Substitution):
    """A synonym with the word's part of speech, or one from the user's lists, which are taken as they are."""

    default_candidates = 50

    def __init__(self, settings: AttackSettings) -> None:
        super().__init__(settings)
        self.listed = read_synonyms(settings.synonyms)
        if not settings.synonyms:
            load_thesaurus(settings.wordnet)
        if settings.vectors:
            load_vectors(settings.vectors)

    def propose(self, original: EditedText, index: int) -> Iterable[str]:
        word = original.words[index]
        if self.settings.synonyms:
            return (with_case_of(word, synonym) for synonym in self.listed.get(word.lower(), ()))
        thesaurus = load_thesaurus(self.settings.wordnet)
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
    threat = "synonyms"
