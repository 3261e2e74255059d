"""Turning texts into model inputs."""

import threading
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from textattack_pad.errors import DataError
from textattack_pad.text import Text, fields

Row = dict[str, list[int]]

_TOKENIZING = threading.Lock()  # a fast tokenizer changes its own truncation settings when it is called


class TextEncoder:
    """A tokenizer with a fixed length limit. It is safe to share between threads."""

    def __init__(self, tokenizer: Any, max_length: int) -> None:
        self.tokenizer = tokenizer
        self.max_length = max_length

    def _tokenize(self, texts: Sequence[Text], **options: Any) -> Any:
        try:
            with _TOKENIZING:
                return self.tokenizer(list(texts), truncation=True, **({"max_length": self.max_length} | options))
        except (TypeError, ValueError) as error:
            raise DataError("Each text must be a valid Unicode string, or a pair of them.") from error

    def rows(self, texts: Sequence[Text]) -> list[Row]:
        """Each text's unpadded inputs."""
        if not texts:
            return []
        columns = self._tokenize(texts, return_attention_mask=True)
        return [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]

    def pad(self, rows: Sequence[Row], device: torch.device) -> dict[str, Tensor]:
        """Inputs padded on the right to the longest row."""
        real = np.arange(max(map(row_length, rows))) < np.array([[row_length(row)] for row in rows])
        inputs = {}
        for name in rows[0]:
            filler = (self.tokenizer.pad_token_id or 0) if name == "input_ids" else 0
            table = np.full(real.shape, filler, dtype=np.int64)
            table[real] = [value for row in rows for value in row[name]]
            inputs[name] = torch.from_numpy(table).to(device)
        return inputs

    def encodings(self, texts: Sequence[Text]) -> list[Any]:
        """A fast tokenizer's maps between each text's characters and its tokens."""
        return list(self._tokenize(texts).encodings)

    def truncated(self, texts: Sequence[Text]) -> list[bool]:
        """Whether the limit cuts each text."""
        return [len(ids) > self.max_length for ids in self._tokenize(texts, max_length=self.max_length + 1).input_ids]

    def visible_spans(self, text: Text) -> list[tuple[int, int]]:
        """For each string of `text`, the range of characters that survives the cut."""
        if not (self.tokenizer.is_fast and self.truncated([text])[0]):
            return [(0, len(field)) for field in fields(text)]
        encoding = self.encodings([text])[0]
        spans = []
        for index in range(len(fields(text))):
            kept = [span for span, owner in zip(encoding.offsets, encoding.sequence_ids, strict=True) if owner == index]
            spans.append((kept[0][0], kept[-1][1]) if kept else (0, 0))
        return spans


def whole_words(tokenizer: Any) -> list[str]:
    """The vocabulary's entries that can start a word."""
    vocabulary = sorted(tokenizer.get_vocab())
    marked = [token[1:] for token in vocabulary if token[:1] in ("Ġ", "▁")]
    return marked if len(marked) > len(vocabulary) // 10 else vocabulary


def row_length(row: Row) -> int:
    return len(row["input_ids"])


def length_batches(lengths: Sequence[int], max_tokens: int) -> Iterator[list[int]]:
    """Indices in order of length, grouped so that a padded batch holds at most `max_tokens`, or else one row."""
    batch: list[int] = []
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        if batch and (len(batch) + 1) * lengths[index] > max_tokens:
            yield batch
            batch = []
        batch.append(index)
    if batch:
        yield batch


def preferring_embeddings(inputs: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """`inputs` without `input_ids` if they have `inputs_embeds`, since transformers refuses the two together."""
    return {name: x for name, x in inputs.items() if name != "input_ids" or "inputs_embeds" not in inputs}
