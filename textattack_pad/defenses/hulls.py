"""Each token's single-token synonyms, whose embeddings span the hulls that ASCC and DNE train in."""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor

from textattack_pad.defenses.dne.model import ABSENT, HULL_SIZE, mixed_embeddings
from textattack_pad.lexicon.function_words import STOPWORDS
from textattack_pad.lexicon.synonyms import load_thesaurus
from textattack_pad.networks.families import family_of
from textattack_pad.networks.tokens import preferring_embeddings, whole_words
from textattack_pad.runtime.backprop import head_only_view
from textattack_pad.runtime.classifier import TorchClassifier


def synonym_hulls(classifier: TorchClassifier) -> Tensor:
    """`[vocabulary, HULL_SIZE]`: the token, its WordNet synonyms with the commonest first, and then `ABSENT`."""
    family_of(classifier.model.base)  # other families can't be fed mixed embeddings
    thesaurus, tokenizer = load_thesaurus(), classifier.tokenizer
    words = [word for word in whole_words(tokenizer) if word.isalpha() and word.islower() and word not in STOPWORDS]
    pieces = tokenizer([" " + word for word in words], add_special_tokens=False).input_ids
    ids = {word: own[0] for word, own in zip(words, pieces, strict=True) if len(own) == 1}
    hulls = torch.full((classifier.model.base.get_input_embeddings().num_embeddings, HULL_SIZE), ABSENT)
    hulls[:, 0] = torch.arange(len(hulls))
    for word, token in ids.items():
        readings = thesaurus.readings(word)
        synonyms = (
            s for pos in sorted(readings, key=lambda pos: -readings[pos]) for s in thesaurus.synonyms(word, pos)
        )
        hull = list(dict.fromkeys([token, *(ids[synonym] for synonym in synonyms if synonym in ids)]))[:HULL_SIZE]
        hulls[token, : len(hull)] = torch.tensor(hull)
    return hulls.to(classifier.device)


def hull_weights(log_weights: Tensor, hulls: Tensor) -> Tensor:
    """A convex combination of each hull's tokens."""
    return log_weights.masked_fill(hulls == ABSENT, -torch.inf).softmax(dim=-1)


def logits_in_hulls(base: Any, inputs: Mapping[str, Tensor], hulls: Tensor, weights: Tensor) -> Tensor:
    """`base`'s logits with each token's embedding replaced by a mixture of its hull's."""
    embeddings = mixed_embeddings(base.get_input_embeddings().weight, hulls, weights.float())
    return head_only_view(base, base)(**preferring_embeddings({**inputs, "inputs_embeds": embeddings})).logits
