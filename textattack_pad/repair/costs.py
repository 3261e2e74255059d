"""The noisy channel's settings, in nats. They were tuned on training rows; benchmarks/repair.py measures them."""

# Explaining a word as a damaged form of another
EDIT = 1.0  # each edit, on top of the choice of its position
FURTHER_EDIT = 1.0  # each edit after the first
NEW_LETTER = 2.0  # an edit that brought in a letter could have brought in any other
DIGIT_AS_LETTER = 2.0
LOST_SPACE = 7.0
STRAY_SPACE = 7.0
STRAY_PUNCTUATION = 4.0
STRAY_CAPITAL = 3.0  # a capital inside a word that no edit explains

# Leaving a word as it is
REAL_WORD_BONUS = 5.0
UNKNOWN_WORD = 6.0  # on top of how unlike English its spelling is
DERIVED_WORD = 8.0  # an affix on a known word
TOKENIZER_WORD = 15.0  # a word that only the tokenizer knows

# Changing a capitalised word, which may be a name
NAME_INSIDE_SENTENCE = 9.0
NAME_OPENING_SENTENCE = 3.0
NAME_BESIDE_NAME = 5.0
CAPITAL_IS_THE_EDIT = 3.0  # replaces NAME_INSIDE_SENTENCE in text that uses capitals; free in text that doesn't

# Context
GENERAL_CONTEXT_WEIGHT = 0.8
DOMAIN_CONTEXT_WEIGHT = 0.6
DOMAIN_PAIR_SMOOTHING = 1.0
BEAM = 7.0  # context can't save an option this far behind the best
