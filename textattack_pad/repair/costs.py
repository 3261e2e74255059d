"""The noisy channel's settings, in nats. They were tuned on training rows; benchmarks/repair.py measures them."""

# Explaining a word as a damaged form of another
FURTHER_EDIT = 4.5  # each edit after the first; every edit also pays for the choice of its position
NEW_LETTER = 2.5  # an edit that brought in a letter could have brought in any other
FUNCTION_WORD = -7.5  # attackers seldom bother with words of a higher log share,
FUNCTION_WORD_DISCOUNT = 0.3  # so this much of the excess doesn't count
PIVOT_WORD = 1.5  # but they do aim at a negation or a contrast, which gets this bonus
OUTSIDE_DOMAIN = 2.5  # proposing a word that a large set of training texts lacks
GREEK_LETTER = 0.3  # a lone α that stands for "a"
LOST_SPACE = 7.0
STRAY_SPACE = 7.0
STRAY_PUNCTUATION = 4.0
STRAY_CAPITAL = 5.0  # a capital inside a word that no edit explains

# Leaving a word as it is
REAL_WORD_BONUS = 5.5
UNKNOWN_WORD = 3.5  # on top of how unlike English its spelling is
DERIVED_WORD = 6.5  # a known word with an affix, or a compound of two
FOREIGN_WORD = 13.0
TOKENIZER_WORD = 16.0  # a word that only the tokenizer knows
THESAURUS_WORD = 18.0  # a word that only the thesaurus knows

# Changing a capitalised word, which may be a name
NAME_INSIDE_SENTENCE = 12.0
NAME_OPENING_SENTENCE = 4.5
NAME_BESIDE_NAME = 5.0
CAPITAL_IS_THE_EDIT = 2.0  # in place of NAME_INSIDE_SENTENCE, where the capital itself would be the damage
CAPITAL_AMID_LOWER_CASE = -4.0  # the same, in a text that doesn't even open with a capital

# Context
GENERAL_CONTEXT_WEIGHT = 0.9
DOMAIN_CONTEXT_WEIGHT = 0.8
DOMAIN_PAIR_SMOOTHING = 0.5
BEAM = 6.0  # context can't save an option this far behind the best
