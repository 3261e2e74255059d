"""A masked language model, run so that its vocabulary head sees only the tokens of interest."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
import xxhash
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoModelForMaskedLM

from textattack_pad.analysis.likelihood.samples import Sample
from textattack_pad.errors import ModelError
from textattack_pad.networks.families import token_limit
from textattack_pad.networks.pretrained import best_device, load_pretrained
from textattack_pad.networks.tokens import length_batches
from textattack_pad.runtime.kernels import accelerate_linears
from textattack_pad.settings.likelihood import DEFAULT_MODEL
from textattack_pad.storage.checkpoint import WEIGHTS_FILE

MAX_TOKENS = 512
_BATCH_TOKENS = 768


class Encoded(NamedTuple):
    """A sample as token ids, with the target word at `ids[first:stop]`."""

    row: int
    ids: list[int]
    special: list[int]
    first: int
    stop: int


@dataclass(frozen=True)
class Batch:
    """Padded sentences. Every tensor is [sentences, L]."""

    rows: list[int]
    ids: Tensor
    real: Tensor
    special: Tensor
    word: Tensor

    def word_mean(self, per_piece: Tensor) -> Tensor:
        """Average [pieces of all the target words] within each word, giving [sentences]."""
        spread = per_piece.new_zeros(self.word.shape).masked_scatter(self.word, per_piece)
        return spread.sum(1) / self.word.sum(1)


class LanguageModel:
    """Not for sharing between threads."""

    def __init__(self, name: str) -> None:
        self.name = name
        if (Path(name) / WEIGHTS_FILE).is_file():
            raise _headless(name, "it is a classifier's ensemble")
        self.model, self.tokenizer, missing = load_pretrained(AutoModelForMaskedLM, name, attn_implementation="eager")
        if missing:
            raise _headless(name, f"its files lack {missing[0]}")
        config = self.model.config
        if config.is_encoder_decoder or self.tokenizer.mask_token_id is None:
            raise ModelError(f"{name!r} is not an encoder with a mask token. Give one, such as {DEFAULT_MODEL}.")
        if not self.tokenizer.is_fast:
            raise ModelError(
                f"{name!r} has only a slow tokenizer, which can't say where a word's pieces stand in a text. "
                f"Give a model with a fast tokenizer, such as {DEFAULT_MODEL}."
            )
        # Special tokens aren't words, and padding would shift RoBERTa's positions. Some heads have spare rows.
        vocabulary = np.arange(min(len(self.tokenizer), config.vocab_size))
        self.ordinary_ids = np.setdiff1d(vocabulary, self.tokenizer.all_special_ids)
        self.layers: int = config.num_hidden_layers
        self.max_tokens = min(MAX_TOKENS, token_limit(self.model, self.tokenizer))

    def fingerprint(self) -> str:
        """The hash that names the stored scores. Take it before `accelerate`, which may move weights off the CPU."""
        digest = xxhash.xxh3_128()
        for weight in self.model.parameters():
            digest.update(weight.detach().contiguous().numpy().data)
        return digest.hexdigest()

    def accelerate(self, precision: str = "fp32", device: str | None = None) -> LanguageModel:
        """Move to the device and its best kernels. The head stays in fp32: bf16 would tie the vocabulary's ranks."""
        self.model.to(best_device(device))
        accelerate_linears(self.model.base_model, precision=precision)
        accelerate_linears(self.model, precision="fp32")
        return self

    def encode(self, samples: Sequence[Sample], first_row: int = 0) -> list[Encoded]:
        """Tokenize, leaving out samples whose word is cut off, is dropped by the tokenizer or is all there is."""
        if not samples:
            return []
        texts = list(dict.fromkeys(sample.text for sample in samples))
        encodings = self.tokenizer(texts, truncation=True, max_length=self.max_tokens).encodings
        tokens = {text: (e.ids, e.special_tokens_mask, e.offsets) for text, e in zip(texts, encodings, strict=True)}
        encoded = []
        for row, sample in enumerate(samples, first_row):
            ids, special, offsets = tokens[sample.text]
            pieces = [at for at, (start, end) in enumerate(offsets) if start < sample.end and end > sample.start]
            if not pieces or len(pieces) == len(ids):
                continue
            if len(ids) < self.max_tokens or offsets[pieces[-1]][1] >= sample.end:
                encoded.append(Encoded(row, ids, special, pieces[0], pieces[-1] + 1))
        return encoded

    def batches(self, sentences: Sequence[Encoded]) -> Iterator[Batch]:
        """Batches of like length and a bounded number of tokens."""
        for indices in length_batches([len(sentence.ids) for sentence in sentences], _BATCH_TOKENS):
            yield self._pad([sentences[index] for index in indices])

    def _pad(self, sentences: Sequence[Encoded]) -> Batch:
        rows, ids, special, first, stop = zip(*sentences, strict=True)
        at = torch.arange(max(map(len, ids)))
        return Batch(
            rows=list(rows),
            ids=pad_sequence(list(map(torch.tensor, ids)), True, self.tokenizer.pad_token_id or 0),
            real=at < torch.tensor(list(map(len, ids)))[:, None],
            special=pad_sequence(list(map(torch.tensor, special)), True).bool(),
            word=(at >= torch.tensor(first)[:, None]) & (at < torch.tensor(stop)[:, None]),
        )

    @torch.inference_mode()
    def read(self, ids: Tensor, real: Tensor, wanted: Tensor) -> tuple[Tensor, Tensor]:
        """One pass over [sentences, L] inputs.

        Returns head-averaged attention [sentences, layers, L, L], and logits [wanted tokens, vocabulary].
        """
        device = self.model.device

        def keep_wanted(_module: Any, _inputs: Any, output: Any) -> None:
            output.last_hidden_state = output.last_hidden_state[wanted.to(device)][None]

        with self.model.base_model.register_forward_hook(keep_wanted):
            output = self.model(
                input_ids=ids.to(device),
                attention_mask=real.long().to(device),
                output_attentions=True,
                return_dict=True,
            )
        if not output.attentions or any(heads.shape[2:] != (ids.shape[1],) * 2 for heads in output.attentions):
            raise ModelError(f"{self.name!r} has no full attention matrices. Give a model such as {DEFAULT_MODEL}.")
        attention = torch.stack([heads.mean(1) for heads in output.attentions], dim=1)
        return attention.cpu(), output.logits[0].cpu()

    def masked_logits(self, batch: Batch) -> Tensor:
        """Logits [pieces, vocabulary] with all of each target word's pieces hidden at once."""
        return self.read(batch.ids.masked_fill(batch.word, self.tokenizer.mask_token_id), batch.real, batch.word)[1]


def _headless(name: str, cause: str) -> ModelError:
    return ModelError(
        f"{name!r} has no trained language-model head: {cause}. Likelihoods from random weights would mean nothing. "
        f"Give a masked language model, such as {DEFAULT_MODEL}."
    )


def probability(logits: Tensor, ids: Tensor) -> Tensor:
    """The probability [tokens] of `ids` [tokens] under `logits` [tokens, vocabulary]."""
    # Row by row, each softmax stays in the processor's cache.
    return torch.tensor([row.softmax(0)[token].item() for row, token in zip(logits, ids.tolist(), strict=True)])
