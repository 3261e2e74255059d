"""Running a model's members on tokenized rows, as cheaply as the question allows."""

import threading
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import torch
from more_itertools import chunked
from torch import Tensor

from textattack_pad.models.voting import vote
from textattack_pad.networks.plain_model import PlainModel
from textattack_pad.networks.random_model import RandomModel
from textattack_pad.networks.tokens import Row, TextEncoder, length_batches, row_length
from textattack_pad.runtime import fast
from textattack_pad.runtime.kernels import half_dtype, has_fast_int8

BATCH_TOKENS = {"cpu": 1024, "cuda": 16384, "mps": 4096}
CLOSE_CALL = {"auto": 0.04, "int8": 0.1}
"""A low-precision answer with less certainty than this is computed again in float32. See docs/speed.md."""
ERROR_MARGIN = {"auto": 4, "int8": 1.5}
"""Unless its certainty is this many times the largest error among the closer calls."""
_ERRORS_SEEN = 16

_BUILDING = threading.Lock()


class Inference:
    """Picks the fast or the plain path, and keeps the fast one in step with the model's weights."""

    def __init__(self, model: PlainModel, encoder: TextEncoder) -> None:
        self._model = model
        self._encoder = encoder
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
    def logits(self, rows: Sequence[Row], precision: str, until_decided: bool = False, draw: int | None = 0) -> Tensor:
        """`[members, rows, classes]` on the CPU.

        With `until_decided`, members that can't change a row's vote are skipped, and give NaN.
        `draw` picks a random model's noise; None averages over it.
        """
        model = self._model
        int8 = precision == "int8" and self.device.type == "cpu" and has_fast_int8()
        dtype = torch.float32 if precision == "fp32" else half_dtype(self.device)
        engine = self._engine(dtype, int8) if self._covered and rows else None
        logits = torch.empty(model.config.members, len(rows), model.base.config.num_labels)
        certainty = torch.ones(len(rows))
        for batch, inputs in self._batches(rows, range(len(rows))):
            if isinstance(model, RandomModel):  # its noise outweighs rounding, so nothing is rechecked
                logits[0, batch] = model.answer(inputs, engine.backbone if engine else model.backbone, draw).cpu()
            elif engine:
                logits[:, batch], certainty[batch] = (x.cpu() for x in self._run(engine, inputs, until_decided))
            else:
                logits[:, batch] = model(**inputs).logits.float().cpu()
        if engine and (int8 or dtype != torch.float32):
            self._recheck(rows, logits, certainty.nan_to_num(0), "int8" if int8 else "auto", until_decided)
        return logits

    def _recheck(
        self, rows: Sequence[Row], logits: Tensor, certainty: Tensor, precision: str, until_decided: bool
    ) -> None:
        """Give close calls their float32 logits, closest first, until the rest are clear of the errors seen."""
        close = certainty.argsort(stable=True)[: int((certainty < CLOSE_CALL[precision]).sum())]
        errors: list[float] = []
        for group in chunked(close.tolist(), _ERRORS_SEEN):
            if len(errors) >= _ERRORS_SEEN and certainty[group[0]] > ERROR_MARGIN[precision] * max(errors):
                break
            exact = self._engine(torch.float32, pack=False)  # used too rarely to earn a copy of the weights
            for batch, inputs in self._batches(rows, group):
                answers, sureness = (x.cpu() for x in self._run(exact, inputs, until_decided))
                shifts = certainty[batch] - sureness.where(vote(answers) == vote(logits[:, batch]), -sureness)
                errors += shifts[certainty[batch] > 0].abs().tolist()  # a tied vote says nothing of the error
                logits[:, batch] = answers

    def _batches(self, rows: Sequence[Row], indices: Sequence[int]) -> Iterator[tuple[list[int], dict[str, Tensor]]]:
        lengths = [row_length(rows[index]) for index in indices]
        passes = self._model.passes if isinstance(self._model, RandomModel) else 1
        for positions in length_batches(lengths, BATCH_TOKENS.get(self.device.type, 1024) // passes):
            batch = [indices[position] for position in positions]
            yield batch, self._encoder.pad([rows[index] for index in batch], self.device)

    def _run(
        self, engine: fast.FastMembers, inputs: Mapping[str, Tensor], until_decided: bool
    ) -> tuple[Tensor, Tensor]:
        """Logits, and the lowest certainty behind each text's vote."""
        members = self._model.config.members
        batch = engine.start(inputs)
        first, certainty = engine.head(engine.first_token(batch, 0))
        logits = first.new_full((members, *first.shape), torch.nan)
        logits[0] = first
        counts = torch.nn.functional.one_hot(first.argmax(dim=-1), first.shape[-1])
        undecided = torch.arange(len(first), device=first.device)
        for member in range(1, members):
            if until_decided:
                undecided = (2 * counts.amax(dim=-1) <= members).nonzero()[:, 0]
                if not len(undecided):
                    break
            own, own_certainty = engine.head(engine.first_token(batch.select(undecided.tolist()), member))
            logits[member, undecided] = own
            counts[undecided, own.argmax(dim=-1)] += 1
            certainty[undecided] = certainty[undecided].minimum(own_certainty)
        # Without a majority the vote may turn on confidences, which rounding can reorder.
        return logits, certainty * (2 * counts.amax(dim=-1) > members)

    def _engine(self, dtype: torch.dtype, int8: bool = False, pack: bool = True) -> fast.FastMembers:
        with _BUILDING:
            state = (self.device, sum(weight._version for weight in self._weights))
            if state != self._state:
                self._engines, self._state = {}, state
            if (dtype, int8, pack) not in self._engines:
                self._engines[dtype, int8, pack] = fast.FastMembers(self._model, dtype, int8, pack)
            return self._engines[dtype, int8, pack]
