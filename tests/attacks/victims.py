"""Victims whose weak points are known."""

import numpy as np

from textattack_pad.host import textattack


class KeywordModel(textattack.models.wrappers.ModelWrapper):
    """Positive while `needed` of the keywords stand in the first `reach` words. It has no `model`, and logs queries."""

    def __init__(self, keywords=("wonderful",), needed=1, reach=None):
        self.keywords, self.needed, self.reach, self.seen = keywords, needed, reach, []

    def __call__(self, texts):
        self.seen += texts
        words = [(text if isinstance(text, str) else " ".join(text)).lower().split()[: self.reach] for text in texts]
        return np.array([[self.needed - 0.5, sum(key in row for key in self.keywords)] for row in words])


def queries_of(attack, text):
    """Everything that an attack on a `KeywordModel` has asked, once it has attacked a positive text."""
    attack.attack(text, 1)
    return attack.goal_function.model.seen
