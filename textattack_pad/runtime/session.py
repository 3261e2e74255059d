"""Running a classifier's ONNX graph. It needs no torch."""

import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

from textattack_pad.models.close_calls import Logits
from textattack_pad.networks.tokens import Row, TextEncoder, length_batches, row_length
from textattack_pad.runtime.turns import Answer, ask_members

BATCH_TOKENS = 512
_ERRORS_ONLY = 3


class Session:
    """A graph with the inputs and outputs of `encoder_graph`, or with its logits alone. It is thread-safe.

    Args:
        rounded: Whether its answers are rough enough for close calls to need a recheck.
        pack: Whether to lay the weights out for speed. Otherwise they stay in their file until they are read.
        threads: By default `OMP_NUM_THREADS`, as for torch, or else one for each core.
    """

    def __init__(self, graph: bytes | Path, members: int, rounded: bool, pack: bool = True, threads: int = 0) -> None:
        self._arguments = (graph, members, rounded, pack, threads)
        options, asked = onnxruntime.SessionOptions(), os.environ.get("OMP_NUM_THREADS", "")
        options.intra_op_num_threads = threads or (int(asked) if asked.isdecimal() else 0)
        options.log_severity_level = _ERRORS_ONLY
        options.enable_mem_pattern = False  # it plans memory anew for each shape, and shapes rarely repeat
        options.add_session_config_entry("session.force_spinning_stop", "1")  # leave the cores to others between runs
        options.add_session_config_entry("session.disable_prepacking", str(int(not pack)))
        self._session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
        self._inputs = {entry.name for entry in self._session.get_inputs()}
        self._members, self._rounded = members, rounded

    def __reduce__(self) -> tuple[Any, ...]:
        return Session, self._arguments

    def logits(self, encoder: TextEncoder, rows: Sequence[Row], until_decided: bool) -> Logits:
        """As `Classifier.network_logits`."""
        costly = "members" in self._inputs
        limit = BATCH_TOKENS // self._members if costly else BATCH_TOKENS
        batches = list(length_batches([row_length(row) for row in rows], limit))
        tables = (encoder.arrays([rows[index] for index in batch]) for batch in batches)
        answers = [ask_members(partial(self._ask, table), self._members, until_decided and costly) for table in tables]
        logits, spreads = zip(*answers, strict=True)
        order = np.argsort(np.concatenate(batches))
        return Logits(
            np.concatenate(logits, axis=1)[:, order], np.concatenate(spreads)[order] if self._rounded else None
        )

    def _ask(self, tables: dict[str, np.ndarray], texts: Any, members: range) -> Answer:
        inputs = {name: table[texts] for name, table in tables.items()} | {"members": np.array(members, np.int64)}
        logits, *spread = self._session.run(None, {name: inputs[name] for name in self._inputs})
        return logits, spread[0] if spread else np.ones(logits.shape[:2])
