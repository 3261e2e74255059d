"""Keeping rare words out of the trained weights.

A token's embedding changes only if training meets that token, so anyone could compare a saved table with the public
one and list the words of every row. Only tokens that many rows account for are therefore allowed to learn.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

import torch
from more_itertools import chunked
from torch import Tensor

from textattack_pad.data import Examples
from textattack_pad.lexicon.synonym_lists import Synonyms
from textattack_pad.networks.plugin import EmbeddingDelta
from textattack_pad.repair.domain import MIN_ROWS, widespread_words
from textattack_pad.runtime.classifier import TorchClassifier
from textattack_pad.text import fields

_CHUNK_ROWS = 1024


@contextmanager
def rare_tokens_frozen(
    classifier: TorchClassifier, examples: Examples, synonyms: Callable[[], Synonyms]
) -> Iterator[None]:
    """Within the block, a table with a row for each token gets gradients only at `common_tokens`."""
    model = classifier.model
    deltas = (module.up for module in model.modules() if isinstance(module, EmbeddingDelta))
    tables = [table for table in (model.base.get_input_embeddings().weight, *deltas) if table.requires_grad]
    with ExitStack() as hooks:
        if tables:
            allowed = torch.zeros_like(tables[0][:, :1])
            allowed[sorted(common_tokens(classifier, examples, synonyms()))] = 1

            def mask(table: Tensor) -> None:
                assert table.grad is not None
                table.grad.mul_(allowed)

            for table in tables:
                hooks.enter_context(table.register_post_accumulate_grad_hook(mask))
        yield


def common_tokens(classifier: TorchClassifier, examples: Examples, synonyms: Synonyms) -> set[int]:
    """The tokens of at least `MIN_ROWS` distinct rows, and those of the synonyms of words that are as common."""
    # An attacked copy follows its original under the same row number, and doesn't count again.
    originals = list(dict(zip(reversed(examples.rows), reversed(examples.texts), strict=True)).values())[::-1]
    distinct = {
        tuple(row["input_ids"]) for chunk in chunked(originals, _CHUNK_ROWS) for row in classifier.encoder.rows(chunk)
    }
    common = {
        token for token, rows in Counter(token for row in distinct for token in set(row)).items() if rows >= MIN_ROWS
    }
    words = widespread_words(" ".join(fields(text)) for text in originals) if synonyms else {}
    swapped = sorted({" " + other for word in words for other in synonyms.get(word, ())})
    return common.union(*(row["input_ids"] for row in classifier.encoder.rows(swapped)))
