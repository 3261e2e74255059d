"""The scorer's table of word scores, as a function of a few thousand weights."""

from collections.abc import Container

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from textattack_pad.defenses.pad_plus.word_features import Vocabulary

_HIDDEN = 32


class WordTable(nn.Module):
    """A word's scores are a small network's reading of its features, blended with those of the words it stands in for.

    A rare word is far likelier to be an attacker's swap for a common one than to be meant, so it mostly inherits.
    Only `widespread` words, and their synonyms in the role of swaps, also have scores that are free to fit the rows.
    """

    def __init__(self, vocabulary: Vocabulary, widespread: Container[str], classes: int) -> None:
        super().__init__()
        frequencies, common = vocabulary.frequencies, len(vocabulary.features)
        self._features = torch.cat([vocabulary.features, (frequencies[:common, None] - 4) / 2], dim=1)
        self._sources, self._heirs = sources, heirs = vocabulary.swaps[:, vocabulary.swaps[0] < common]
        flows = 10 ** frequencies[sources] / sources.bincount()[sources]
        inflows = torch.zeros_like(frequencies).index_add(0, heirs, flows)
        self._shares = (flows / inflows[heirs])[:, None]
        self._odds_of_being_meant = (frequencies - inflows.clamp_min(1e-9).log10())[:common, None]
        self._is_widespread = torch.tensor([word in widespread for word in vocabulary.words])[:, None]
        self._is_their_synonym = torch.zeros_like(self._is_widespread)
        self._is_their_synonym[heirs[self._is_widespread[sources, 0]]] = True

        self.hidden, self.output = nn.Linear(self._features.shape[1], _HIDDEN), nn.Linear(_HIDDEN, classes, bias=False)
        self.output.weight.data *= 0.1
        self.gate = nn.Parameter(torch.ones(2))
        self.free = nn.Parameter(torch.zeros(2, len(frequencies), classes))

    def forward(self) -> tuple[Tensor, Tensor]:
        """The scores `[words, classes]` twice: for words that a row holds, and for words that are swapped in.

        They are equal, but the first passes no gradient to a rare word's free score, so no single row shapes it.
        """
        passed_on, final = self.free
        common, rare = len(self._features), len(final) - len(self._features)
        own = self.output(self.hidden(self._features).relu()) + (passed_on * self._is_widespread)[:common]
        inherited = torch.zeros_like(final).index_add(0, self._heirs, self._shares * own.index_select(0, self._sources))
        meant = F.pad(torch.sigmoid(self.gate[0] * self._odds_of_being_meant + self.gate[1]), (0, 0, 0, rare))
        blend = torch.lerp(inherited, F.pad(own, (0, 0, 0, rare)), meant)
        held = blend + torch.where(self._is_widespread, final, final.detach())
        return held, blend + final * (self._is_widespread | self._is_their_synonym)
