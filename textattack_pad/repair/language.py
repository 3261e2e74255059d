"""Telling English, damaged or not, from other languages.

Each word votes. The weights are such that damage to a quarter of an English text's words can't outvote the rest.
"""

from collections.abc import Iterable

from textattack_pad.repair import english

ENGLISH, UNKNOWN, FOREIGN = 1.0, -0.75, -1.5
_OUTSIDE_INFLUENCE = 3.0  # the most that the rest of a text counts in judging one sentence
_COMMON_SHARE = 2e-7

# Frequent words, without accents, of languages written in Latin letters. Common English words are left out.
_FUNCTION_WORDS = {
    "Spanish": "el la los las un una es de del que y en por para con pero muy se su lo al mas como esta este fue mi",
    "French": "le les des du une et est je il elle nous vous ce cette qui ne pas dans sur avec mais tres au sont tout",
    "Portuguese": "os um uma nao da dos das em com muito foi ao mais eu isso bem",
    "Italian": "di che della gli ma molto sono questo questa era nel anche piu ho",
    "German": "der und ist nicht ein eine einen ich sie wir zu mit von den dem auf sehr aber auch im sich wie",
    "Dutch": "het een ik niet zijn dat voor maar ook erg zeer deze naar wel echt",
    "Nordic": "och og att det som ikke inte jag jeg er av har pa mycket meget ja ei oli se mutta",
    "Slavic": "nie jest sie na ze jak bardzo ale od je jsem byl bylo velmi nije sam vrlo",
    "Turkish": "bir ve bu cok icin ama degil ile",
    "Malay": "yang dan ini itu tidak sangat saya untuk dengan",
    "Romanian": "si nu cu foarte fost din",
    "Hungarian": "az egy nem hogy nagyon",
    "Tagalog and Swahili": "ang ng mga ko ay ito ni ya wa kwa sana",
    "Vietnamese": "va khong nay cua rat toi",
    "Romanised Hindi": "hai nahi ka ki ke bahut yeh aur tha",
}
FOREIGN_WORDS = frozenset(" ".join(_FUNCTION_WORDS.values()).split())


def vote_of(word: str) -> float:
    """A lower-case word's evidence that its text is English."""
    if word in FOREIGN_WORDS:
        return FOREIGN
    if english.word_shares().get(word, 0) < _COMMON_SHARE:
        return UNKNOWN
    return ENGLISH if len(word) > 1 or word in "ai" else 0.0


def is_foreign(words: Iterable[str]) -> bool:
    """Whether clean words are plainly another language's. English that is dense with jargon is not."""
    votes = [vote_of(word) for word in words if word.isalpha()]
    return sum(votes) < 0 and FOREIGN in votes


def is_english(sentence_votes: float, text_votes: float) -> bool:
    outside = max(-_OUTSIDE_INFLUENCE, min(_OUTSIDE_INFLUENCE, text_votes - sentence_votes))
    return sentence_votes + outside >= 0
