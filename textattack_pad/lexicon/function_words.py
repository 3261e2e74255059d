"""English function words, which attacks on words skip."""

_GROUPS = (
    "a an the this that these those each any some all both few more most other such own same no nor not only very too",
    "i me my myself we us our ours ourselves you your yours yourself yourselves he him his himself she her",
    "hers herself it its itself they them their theirs themselves who whom which what when where why how here there",
    "be am is are was were been being have has had having do does did doing can will should",
    "and but or if because as until while than so then once again further just now",
    "of at by for with about against between into through during before after above below to from up down in out",
    "on off over under s t d m ll re ve n't it's that's she's you're you've you'll you'd",
    "isn't aren't wasn't weren't hasn't haven't hadn't don't doesn't didn't won't wouldn't couldn't shouldn't mustn't",
)
STOPWORDS = frozenset(word for group in _GROUPS for word in group.split())
NEUTRAL_WORDS = STOPWORDS - {word for word in STOPWORDS if word.endswith("n't")} - {"no", "nor", "not", "but", "too"}
"""The stop words whose misspelling can't hide a negation or a contrast."""
