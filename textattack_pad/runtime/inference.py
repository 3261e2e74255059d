"""Running a model's members on tokenized rows, as cheaply as the question allows."""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from textattack_pad.errors import ModelError, first_line
from textattack_pad.models.close_calls import RECHECKED_AT_ONCE, Logits
from textattack_pad.networks.families import ignores_padding
from textattack_pad.networks.plain_model import PlainModel
from textattack_pad.networks.pretrained import held_back_warnings
from textattack_pad.networks.tokens import Row, TextEncoder, length_batches, row_length
from textattack_pad.runtime import fast
from textattack_pad.runtime.kernels import half_dtype, prefers_packing
from textattack_pad.runtime.turns import Answer, ask_members

BATCH_TOKENS = {"cpu": 1024, "cuda": 16384, "mps": 4096}
_BUILDING = threading.Lock()


class Inference:
    """Picks the fast or the plain path, and keeps the fast one in step with the model's weights."""

    def __init__(self, model: PlainModel) -> None:
        self._model = model
        self._weights = list(model.parameters())
        self._covered = fast.covers(model.base)
        self._engines: dict[Any, Any] = {}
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
        if precision == "int8" and self._covered and self.device.type == "cpu" and not model.is_random:
            return self._kept("int8", lambda: self._int8_session(rows[0])).logits(encoder, rows, until_decided)
        dtype = torch.float32 if precision == "fp32" else half_dtype(self.device)
        engine = self._engine(dtype, len(rows)) if self._covered else None
        logits = np.empty((model.config.members, len(rows), model.base.config.num_labels), np.float32)
        spread = np.ones(len(rows), np.float32)
        for batch in self._batches(rows):
            inputs = encoder.pad([rows[index] for index in batch], self.device)
            if model.is_random:
                logits[0, batch] = _array(model.answer(inputs, engine.backbone if engine else model.backbone, draw))
            elif engine:
                logits[:, batch], spread[batch] = self._run(engine, inputs, until_decided)
            else:
                logits[:, batch] = _array(self._run_plainly(inputs))
        # A random model's noise outweighs rounding, so nothing of it is rechecked.
        rounded = engine and dtype != torch.float32 and not model.is_random
        return Logits(logits, spread if rounded else None)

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

    def _run(self, engine: fast.FastMembers, inputs: Mapping[str, Tensor], until_decided: bool) -> Answer:
        batch, config = engine.start(inputs), self._model.config

        def ask(texts: Any, members: range) -> Answer:
            logits, spread = engine.head(engine.first_tokens(batch.select(texts), members))
            return _array(logits), _array(spread)

        costly = config.layer < self._model.base.config.num_hidden_layers - 1
        return ask_members(ask, config.members, until_decided and costly)

    def _engine(self, dtype: torch.dtype, rows: int) -> fast.FastMembers:
        # Rechecking a few close calls is too little work to earn a packed copy of the weights.
        is_recheck = dtype == torch.float32 and rows <= RECHECKED_AT_ONCE and self._engines
        pack = prefers_packing(self.device) and ((dtype, True) in self._engines or not is_recheck)
        return self._kept((dtype, pack), lambda: fast.FastMembers.snapshot(self._model, dtype, pack))

    def _int8_session(self, input_names: Iterable[str]) -> Any:
        from textattack_pad.runtime.encoder_graph import encoder_graph
        from textattack_pad.runtime.session import Session

        graph = encoder_graph(self._model, list(input_names), int8=True).SerializeToString()
        return Session(graph, self._model.config.members, rounded=True, threads=torch.get_num_threads())

    def _kept(self, key: Any, build: Callable[[], Any]) -> Any:
        """An engine, which is built again once any weight has changed."""
        with _BUILDING:
            state = (self.device, sum(weight._version for weight in self._weights))
            if state != self._state:
                self._engines, self._state = {}, state
            if key not in self._engines:
                self._engines[key] = build()
            return self._engines[key]


def _array(values: Tensor) -> np.ndarray:
    return values.float().cpu().numpy()
