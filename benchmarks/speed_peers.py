"""The best that a user could do with the undefended base: one pass in length-sorted batches.

As a script, `speed_peers.py FOLDER PRECISION TEXT` answers one text with ONNX Runtime, importing as little as it can.
"""

import os
import sys
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from tokenizers import Tokenizer

BATCH_TOKENS = 1024
_COLUMNS = {"input_ids": "ids", "attention_mask": "attention_mask", "token_type_ids": "type_ids"}

Predictor = Callable[[Sequence[str]], list[int]]


def prepare(model: Any, tokenizer: Any, max_length: int, folder: Path) -> None:
    """Export the base as ONNX Runtime's guide does: trace it, fuse its transformer layers, and quantize it."""
    import torch
    from onnxruntime.quantization import QuantType, quantize_dynamic
    from onnxruntime.transformers.optimizer import optimize_model

    folder.mkdir(parents=True)
    example = tokenizer(["a film", "a longer film"], padding=True, return_tensors="pt")
    names = [name for name in _COLUMNS if name in example]
    axes = {name: {0: "texts", 1: "tokens"} for name in names}
    with warnings.catch_warnings(action="ignore"):
        inputs = tuple(example[name] for name in names)
        torch.onnx.export(model, inputs, folder / "plain.onnx", input_names=names, dynamic_axes=axes, dynamo=False)
    config = model.config
    fused = optimize_model(str(folder / "plain.onnx"), "bert", config.num_attention_heads, config.hidden_size)
    fused.save_model_to_file(str(folder / "fp32.onnx"))
    quantize_dynamic(
        folder / "fp32.onnx",
        folder / "int8.onnx",
        per_channel=True,
        reduce_range=True,  # or the sums saturate on processors without VNNI
        weight_type=QuantType.QInt8,
        extra_options={"DefaultTensorType": 1},
    )
    backend = Tokenizer.from_str(tokenizer.backend_tokenizer.to_str())
    backend.no_padding()
    backend.enable_truncation(max_length)
    backend.save(str(folder / "tokenizer.json"))


def with_onnx(folder: Path, precision: str) -> Predictor:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = int(os.environ.get("OMP_NUM_THREADS", 0))
    session = onnxruntime.InferenceSession(folder / f"{precision}.onnx", options)
    names = [entry.name for entry in session.get_inputs()]
    return _in_sorted_batches(folder, names, lambda inputs: session.run(None, inputs)[0])


def with_transformers(folder: Path, model: Any, names: Sequence[str]) -> Predictor:
    import torch

    @torch.inference_mode()
    def logits(inputs: dict[str, np.ndarray]) -> np.ndarray:
        return model(**{name: torch.from_numpy(table) for name, table in inputs.items()}).logits.numpy()

    return _in_sorted_batches(folder, names, logits)


def _in_sorted_batches(
    folder: Path, names: Sequence[str], logits: Callable[[dict[str, np.ndarray]], np.ndarray]
) -> Predictor:
    from textattack_pad.networks.tokens import length_batches

    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))

    def predict(texts: Sequence[str]) -> list[int]:
        rows, labels = tokenizer.encode_batch(list(texts)), np.empty(len(texts), dtype=int)
        for batch in length_batches([len(row) for row in rows], BATCH_TOKENS):
            for index in batch:
                rows[index].pad(len(rows[batch[-1]]))
            inputs = {name: np.array([getattr(rows[index], _COLUMNS[name]) for index in batch]) for name in names}
            labels[batch] = logits(inputs).argmax(axis=-1)
        return labels.tolist()

    return predict


if __name__ == "__main__":
    print(with_onnx(Path(sys.argv[1]), sys.argv[2])(sys.argv[3:]))
