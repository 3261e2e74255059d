"""TextAttack, made importable. Import this module before any of TextAttack's."""

from textattack_pad.lexicon.stopwords import ensure_nltk_stopwords

ensure_nltk_stopwords()

import textattack as textattack  # noqa: E402
