"""Turning texts into model inputs. Exported models use it too, so torch is imported only to make tensors."""

import re
import threading
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from textattack_pad.errors import DataError
from textattack_pad.models.windows import Span
from textattack_pad.text import Text, fields

if TYPE_CHECKING:
    from torch import Tensor

Row = dict[str, list[int]]
Place = tuple[int, int, int]
"""A field's index, and a range of its characters."""

_WORD = re.compile(r" ?(\S+)")

_TOKENIZING = threading.Lock()  # a fast tokenizer changes its own truncation settings when it is called


@dataclass(frozen=True)
class TextEncoder:
    """A model's tokenizer with a fixed length limit. It is safe to share between threads."""

    tokenizer: Any
    max_length: int
    pad_id: int
    pads_left: bool = False
    takes_mask: bool = True

    def _tokenize(self, texts: Sequence[Text], **options: Any) -> Any:
        try:
            with _TOKENIZING:
                return self.tokenizer(list(texts), **({"truncation": True, "max_length": self.max_length} | options))
        except (TypeError, ValueError) as error:
            raise DataError("Each text must be a valid Unicode string, or a pair of them.") from error

    def rows(self, texts: Sequence[Text]) -> list[Row]:
        """Each text's unpadded inputs."""
        if not texts:
            return []
        columns = self._tokenize(texts, return_attention_mask=self.takes_mask)
        rows = [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]
        # A network needs a token to read, and some tokenizers add none to an empty text.
        blank = {name: [{"input_ids": self.pad_id, "attention_mask": 1}.get(name, 0)] for name in columns}
        return [row if row["input_ids"] else blank for row in rows]

    def pad(self, rows: Sequence[Row], device: Any) -> dict[str, Tensor]:
        """`arrays` as tensors."""
        import torch

        return {name: torch.from_numpy(table).to(device) for name, table in self.arrays(rows).items()}

    def arrays(self, rows: Sequence[Row]) -> dict[str, np.ndarray]:
        """Inputs padded to the longest row."""
        real = np.arange(max(map(row_length, rows))) < np.array([[row_length(row)] for row in rows])
        real, inputs = real[:, ::-1] if self.pads_left else real, {}
        for name in rows[0]:
            filler = self.pad_id if name == "input_ids" else 0
            table = np.full(real.shape, filler, dtype=np.int64)
            table[real] = [value for row in rows for value in row[name]]
            inputs[name] = table
        return inputs

    def token_spans(self, texts: Sequence[str]) -> list[list[Span]]:
        """The characters of each token of each whole text. A slow tokenizer's tokens get their whole word's."""
        options = {"truncation": False, "max_length": None, "add_special_tokens": False, "verbose": False}
        if self.tokenizer.is_fast:
            return [encoding.offsets for encoding in self._tokenize(texts, **options).encodings]
        spans = []
        for text in texts:
            words = list(_WORD.finditer(text))
            pieces = self._tokenize([word[0] for word in words], **options).input_ids if words else []
            spans.append([word.span(1) for word, ids in zip(words, pieces, strict=True) for _ in ids])
        return spans

    def places(self, texts: Sequence[Text]) -> list[list[Place | None]]:
        """Where each position of each text's row comes from. Special tokens give None."""
        encoded = self._tokenize(texts, return_special_tokens_mask=True)
        if self.tokenizer.is_fast:
            return [
                [
                    None if field is None else (field, *span)
                    for field, span in zip(e.sequence_ids, e.offsets, strict=True)
                ]
                for e in encoded.encodings
            ]
        return [self._slow_places(*row) for row in zip(texts, encoded.special_tokens_mask, strict=True)]

    def _slow_places(self, text: Text, special: list[int]) -> list[Place | None]:
        by_field = [deque(spans) for spans in self.token_spans(fields(text))]
        while sum(map(len, by_field)) > special.count(0):  # as the tokenizer cuts: the longer field first
            longer = max(reversed(by_field), key=len)
            longer.popleft() if self.tokenizer.truncation_side == "left" else longer.pop()
        ordered = ((field, *span) for field, spans in enumerate(by_field) for span in spans)
        return [None if is_special else next(ordered, None) for is_special in special]

    def encodings(self, texts: Sequence[Text]) -> list[Any]:
        """A fast tokenizer's maps between each text's characters and its tokens."""
        return list(self._tokenize(texts).encodings)

    def truncated(self, texts: Sequence[Text]) -> list[bool]:
        """Whether the limit cuts each text."""
        return [len(ids) > self.max_length for ids in self._tokenize(texts, max_length=self.max_length + 1).input_ids]

    def visible_spans(self, text: Text) -> list[Span]:
        """For each string of `text`, the range of characters that survives the cut."""
        if not self.truncated([text])[0]:
            return [(0, len(field)) for field in fields(text)]
        places = [place for place in self.places([text])[0] if place]
        by_field = ([place for place in places if place[0] == index] for index in range(len(fields(text))))
        return [(kept[0][1], kept[-1][2]) if kept else (0, 0) for kept in by_field]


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
