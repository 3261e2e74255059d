"""Running a model's members on tokenized rows, as cheaply as the question allows."""

import threading
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import torch
from torch import Tensor

from textattack_pad.errors import ModelError, first_line
from textattack_pad.models.close_calls import RECHECKED_AT_ONCE, Logits
from textattack_pad.networks.families import ignores_padding
from textattack_pad.networks.plain_model import PlainModel
from textattack_pad.networks.pretrained import held_back_warnings
from textattack_pad.networks.tokens import Row, TextEncoder, length_batches, row_length
from textattack_pad.runtime import fast
from textattack_pad.runtime.kernels import half_dtype, has_fast_int8

BATCH_TOKENS = {"cpu": 1024, "cuda": 16384, "mps": 4096}
_BUILDING = threading.Lock()


class Inference:
    """Picks the fast or the plain path, and keeps the fast one in step with the model's weights."""

    def __init__(self, model: PlainModel) -> None:
        self._model = model
        self._weights = list(model.parameters())
        self._covered = fast.covers(model.base)
        self._engines: dict[tuple[Any, ...], fast.FastMembers] = {}
        self._state: Any = None

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_engines": {}, "_state": None}

    @property
    def device(self) -> torch.device:
        return self._weights[0].device

    @torch.inference_mode()
    def logits(
        self, encoder: TextEncoder, rows: Sequence[Row], precision: str, until_decided: bool, draw: int | None
    ) -> Logits:
        """As `Classifier.network_logits`."""
        model: Any = self._model
        int8 = precision == "int8" and self.device.type == "cpu" and has_fast_int8()
        dtype = torch.float32 if precision == "fp32" else half_dtype(self.device)
        engine = self._engine(dtype, int8, len(rows)) if self._covered else None
        logits = torch.empty(model.config.members, len(rows), model.base.config.num_labels)
        spread = torch.ones(len(rows))
        for batch in self._batches(rows):
            inputs = encoder.pad([rows[index] for index in batch], self.device)
            if model.is_random:
                logits[0, batch] = model.answer(inputs, engine.backbone if engine else model.backbone, draw).cpu()
            elif engine:
                logits[:, batch], spread[batch] = (x.cpu() for x in self._run(engine, inputs, until_decided))
            else:
                logits[:, batch] = self._run_plainly(inputs).float().cpu()
        # A random model's noise outweighs rounding, so nothing of it is rechecked.
        rounded = engine and (int8 or dtype != torch.float32) and not model.is_random
        return Logits(logits.numpy(), spread.numpy() if rounded else None)

    def _batches(self, rows: Sequence[Row]) -> Iterator[list[int]]:
        """Where padding might change an answer, only rows of one shape go together."""
        base, shapes = self._model.base, defaultdict(list)
        pads, end = ignores_padding(base), getattr(base.config, "eos_token_id", -1)
        for index, row in enumerate(rows):  # encoder-decoders need equally many end tokens in each row too
            shapes[pads or (row_length(row), row["input_ids"].count(end))].append(index)
        limit = BATCH_TOKENS.get(self.device.type, 1024) // self._model.passes
        for indices in shapes.values():
            for positions in length_batches([row_length(rows[index]) for index in indices], limit):
                yield [indices[position] for position in positions]

    def _run_plainly(self, inputs: Mapping[str, Tensor]) -> Tensor:
        try:
            with held_back_warnings():
                return self._model(**inputs).logits
        except torch.OutOfMemoryError:
            raise
        except (ValueError, RuntimeError, TypeError, LookupError, AttributeError) as error:
            family, length = self._model.base.config.model_type, inputs["input_ids"].shape[1]
            raise ModelError(
                f"This {family} model can't classify a text of {length} "
                f"tokens from its tokenizer alone ({first_line(error)}). Pass a function that calls it as it needs."
            ) from error

    def _run(
        self, engine: fast.FastMembers, inputs: Mapping[str, Tensor], until_decided: bool
    ) -> tuple[Tensor, Tensor]:
        """Logits, and the widest spread among each text's members."""
        members = self._model.config.members
        batch = engine.start(inputs)
        first, spread = engine.head(engine.first_token(batch, 0))
        logits = first.new_full((members, *first.shape), torch.nan)
        logits[0] = first
        counts = torch.nn.functional.one_hot(first.argmax(dim=-1), first.shape[-1])
        undecided = torch.arange(len(first), device=first.device)
        for member in range(1, members):
            if until_decided:
                undecided = (2 * counts.amax(dim=-1) <= members).nonzero()[:, 0]
                if not len(undecided):
                    break
            own, own_spread = engine.head(engine.first_token(batch.select(undecided.tolist()), member))
            logits[member, undecided] = own
            counts[undecided, own.argmax(dim=-1)] += 1
            spread[undecided] = spread[undecided].maximum(own_spread)
        return logits, spread

    def _engine(self, dtype: torch.dtype, int8: bool, rows: int) -> fast.FastMembers:
        with _BUILDING:
            state = (self.device, sum(weight._version for weight in self._weights))
            if state != self._state:
                self._engines, self._state = {}, state
            # Rechecking a few close calls is too little work to earn another copy of the weights.
            is_recheck = dtype == torch.float32 and not int8 and rows <= RECHECKED_AT_ONCE and self._engines
            pack = (dtype, int8, True) in self._engines or not is_recheck
            if (dtype, int8, pack) not in self._engines:
                self._engines[dtype, int8, pack] = fast.FastMembers(self._model, dtype, int8, pack)
            return self._engines[dtype, int8, pack]
