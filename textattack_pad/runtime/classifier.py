"""Any model, plain or defended, as a function from texts to labels."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from more_itertools import chunked
from torch import Tensor

from textattack_pad.data import MAX_TEXT_CHARACTERS
from textattack_pad.defenses.dne.model import DNEModel
from textattack_pad.defenses.pad.model import PADEnsemble
from textattack_pad.defenses.shield.model import ShieldModel
from textattack_pad.errors import DataError, ModelError
from textattack_pad.models.voting import vote, vote_counts
from textattack_pad.networks.base_model import load_base
from textattack_pad.networks.defended_model import DefendedModel, RetrainedModel
from textattack_pad.networks.families import token_limit
from textattack_pad.networks.plain_model import PlainModel
from textattack_pad.networks.pretrained import best_device
from textattack_pad.networks.tokens import TextEncoder
from textattack_pad.runtime.inference import Inference
from textattack_pad.settings.common import MIN_LENGTH, PRECISIONS, require_choice, require_range
from textattack_pad.storage import checkpoint
from textattack_pad.text import Text, fields, from_fields

CHUNK_TEXTS = 1024
_KINDS: dict[str, type[DefendedModel]] = {
    "ensemble": PADEnsemble,
    "retrained": RetrainedModel,
    "dne": DNEModel,
    "shield": ShieldModel,
}


@dataclass(frozen=True)
class Prediction:
    label: int
    label_name: str
    votes: list[int]
    """How many of the members that were asked chose each class."""
    truncated: bool
    text: Text


class Classifier:
    """A model with its tokenizer. It is thread-safe, and pickles.

    `precision` is how `predict` computes. "auto" uses 16 bits where the hardware is fast at them, and "int8" uses 8;
    both compute close calls again in float32.
    """

    def __init__(self, model: PlainModel, precision: str = "auto", max_length: int | None = None) -> None:
        require_choice("precision", precision, PRECISIONS)
        if model.tokenizer is None:
            raise ModelError("This model has no tokenizer. Pass `tokenizer=` along with a loaded base.")
        limit = token_limit(model.base, model.tokenizer)
        max_length = (model.config.max_length or limit) if max_length is None else max_length
        require_range("max_length", max_length, MIN_LENGTH, limit)
        self.model = model
        self.tokenizer = model.tokenizer
        self.precision = precision
        self.encoder = TextEncoder(model.tokenizer, max_length)
        self._inference = Inference(model, self.encoder)

    @property
    def label_names(self) -> tuple[str, ...]:
        names = self.model.base.config.id2label
        return tuple(str(names[index]) for index in range(len(names)))

    @property
    def device(self) -> torch.device:
        return self._inference.device

    def predict(self, texts: Iterable[Text]) -> list[int]:
        """The vote on each text. A text is a string or a pair of strings."""
        return vote(self.member_logits(texts, self.precision, until_decided=True)).tolist()

    def predictions(self, texts: Iterable[Text], all_votes: bool = False) -> Iterator[Prediction]:
        """Stream a record for each text. Members are asked until the vote is decided, unless `all_votes` is set."""
        names = self.label_names
        for chunk in chunked(texts, CHUNK_TEXTS):
            logits = self.member_logits(chunk, self.precision, until_decided=not all_votes)
            columns = (chunk, vote(logits).tolist(), vote_counts(logits).tolist(), self.truncated(chunk))
            for text, label, votes, truncated in zip(*columns, strict=True):
                yield Prediction(label, names[label], votes, truncated, text)

    def member_logits(self, texts: Iterable[Text], precision: str = "fp32", until_decided: bool = False) -> Tensor:
        """`[members, texts, classes]`. With `until_decided`, members that can't change a vote may give NaN."""
        if isinstance(texts, str):
            raise DataError("Pass a list of texts, not a single string.")
        chunks = map(self.prepare, chunked(texts, CHUNK_TEXTS))
        parts = [self.prepared_logits(chunk, precision, until_decided) for chunk in chunks]
        return torch.cat(parts or [self.prepared_logits([], precision, until_decided)], dim=1)

    def prepared_logits(
        self, texts: Sequence[Text], precision: str, until_decided: bool, draw: int | None = 0
    ) -> Tensor:
        """`member_logits` of what `prepare` returned. Repeats are computed once. `draw` is as in `RandomModel`."""
        distinct = {text: index for index, text in enumerate(dict.fromkeys(texts))}
        logits = self._inference.logits(self.encoder.rows(list(distinct)), precision, until_decided, draw)
        return logits[:, [distinct[text] for text in texts]]

    def prepare(self, texts: Iterable[Text]) -> list[Text]:
        """The texts as the members read them."""
        checked, repairer = [_checked(text) for text in texts], self.model.repairer
        return [from_fields([repairer.repair(part) for part in fields(t)]) for t in checked] if repairer else checked

    def repairs(self, text: Text) -> list[tuple[str, str]]:
        """What `prepare` changes in a text: each stretch before and after."""
        repairer = self.model.repairer
        return [(c.before, c.after) for part in fields(text) for c in repairer.changes(part)] if repairer else []

    def truncated(self, texts: Iterable[Text]) -> list[bool]:
        """Whether the length limit cuts each text."""
        return [cut for chunk in chunked(texts, CHUNK_TEXTS) for cut in self.encoder.truncated(self.prepare(chunk))]

    def encode(self, texts: Sequence[Text]) -> dict[str, Tensor]:
        """One padded batch for `model`."""
        return self.encoder.pad(self.encoder.rows(self.prepare(texts)), self.device)

    def base_classifier(self) -> "Classifier":
        """The undefended base, with the same length limit."""
        return self.with_model(self.model.undefended() if isinstance(self.model, DefendedModel) else self.model.base)

    def with_model(self, plain: Any) -> "Classifier":
        """A loaded Hugging Face classifier, with this one's tokenizer, precision and length limit."""
        return Classifier(PlainModel(plain, self.tokenizer), self.precision, self.encoder.max_length)


def _checked(text: Text) -> Text:
    parts = fields(text) if isinstance(text, str | tuple | list) else ()
    if len(parts) not in (1, 2) or not all(isinstance(part, str) for part in parts):
        raise DataError(f"Each text must be a string or a pair of strings, not {text!r:.80}.")
    if max(map(len, parts)) > MAX_TEXT_CHARACTERS:
        raise DataError(f"A text is longer than the limit of {MAX_TEXT_CHARACTERS:,} characters. Shorten or split it.")
    return from_fields(parts)


def load(
    model: str | Path, *, precision: str = "auto", max_length: int | None = None, device: str | None = None
) -> Classifier:
    """Open a folder that `train` wrote, or any Hugging Face sequence classifier, from disk or from the Hub."""
    loaded: PlainModel
    if checkpoint.is_defended(model):
        saved = checkpoint.read(model)
        loaded = _KINDS[saved.kind].from_saved(saved)
    else:
        loaded = PlainModel(*load_base(str(model)))
    return Classifier(loaded.to(device or best_device()).eval(), precision, max_length)
