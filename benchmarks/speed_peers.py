"""The best that a user could do without this project: one pass of the base model, and plain loops over members."""

import copy
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import torch
import transformers
from more_itertools import chunked
from onnxruntime.quantization import QuantType, quantize_dynamic
from onnxruntime.transformers.optimizer import optimize_model

from textattack_pad.defenses.defense import mean_cross_entropy
from textattack_pad.defenses.pad.diversity import diversity
from textattack_pad.host import textattack
from textattack_pad.models.voting import margin_scores
from textattack_pad.runtime.classifier import TorchClassifier
from textattack_pad.text import Text

BATCH = 32

Predictor = Callable[[Sequence[Text]], list[int]]


def _sorted_batches(tokenizer: Any, max_length: int, logits: Callable[[dict[str, np.ndarray]], Any]) -> Predictor:
    def predict(texts: Sequence[Text]) -> list[int]:
        rows = tokenizer(list(texts), truncation=True, max_length=max_length)
        labels = np.empty(len(texts), dtype=int)
        for batch in chunked(np.argsort([len(ids) for ids in rows.input_ids]), BATCH):
            inputs = tokenizer.pad({name: [rows[name][i] for i in batch] for name in rows}, return_tensors="np")
            labels[batch] = logits(dict(inputs)).argmax(-1)
        return labels.tolist()

    return predict


def predictors(name: str, max_length: int, folder: Path) -> dict[str, Predictor]:
    """Length-sorted batches through transformers, and through ONNX Runtime with its transformer fusions."""
    model = transformers.AutoModelForSequenceClassification.from_pretrained(name).eval()
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    tokenizer.deprecation_warnings["Asking-to-pad-a-fast-tokenizer"] = True
    if not (folder / "int8.onnx").exists():
        _export(name, tokenizer, folder)

    @torch.inference_mode()
    def with_transformers(inputs: dict[str, np.ndarray]) -> Any:
        return model(**{key: torch.from_numpy(x) for key, x in inputs.items()}).logits.numpy()

    def with_onnx(file: str) -> Callable[[dict[str, np.ndarray]], Any]:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = torch.get_num_threads()
        session = onnxruntime.InferenceSession(folder / file, options)
        return lambda inputs: session.run(None, inputs)[0]

    ways = {"transformers": with_transformers, "onnx": with_onnx("fp32.onnx"), "onnx int8": with_onnx("int8.onnx")}
    return {way: _sorted_batches(tokenizer, max_length, logits) for way, logits in ways.items()}


def _export(name: str, tokenizer: Any, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(name, attn_implementation="eager").eval()
    example = tokenizer(["a film", "a longer film"], padding=True, return_tensors="pt")
    names = [key for key in ("input_ids", "attention_mask", "token_type_ids") if key in example]
    axes = {key: {0: "texts", 1: "tokens"} for key in names}
    with warnings.catch_warnings(action="ignore"):
        inputs = tuple(example[key] for key in names)
        torch.onnx.export(model, inputs, folder / "plain.onnx", input_names=names, dynamic_axes=axes, dynamo=False)
    fused = optimize_model(
        str(folder / "plain.onnx"), "bert", model.config.num_attention_heads, model.config.hidden_size
    )
    fused.save_model_to_file(str(folder / "fp32.onnx"))
    quantize_dynamic(
        folder / "fp32.onnx",
        folder / "int8.onnx",
        per_channel=True,
        weight_type=QuantType.QInt8,
        extra_options={"DefaultTensorType": 1},
    )
    (folder / "plain.onnx").unlink()


class PaddedMembers(textattack.models.wrappers.ModelWrapper):
    """Each member as an ordinary model with merged weights, padded per batch, under the adaptive view's scores."""

    def __init__(self, classifier: TorchClassifier) -> None:
        self.encode, self.tokenizer = classifier.encode, classifier.tokenizer
        self.members = []
        for view in classifier.model.member_models():
            member = copy.deepcopy(classifier.model.base)
            for path, module in member.named_modules():
                if isinstance(module, torch.nn.Linear):
                    module.weight.data, module.bias.data = (
                        getattr(view.get_submodule(path), n).data for n in ("weight", "bias")
                    )
            self.members.append(member)

    @torch.inference_mode()
    def __call__(self, texts: Sequence[Text]) -> torch.Tensor:
        inputs = self.encode(texts)
        return margin_scores(torch.stack([member(**inputs).logits for member in self.members]))


def plain_training(classifier: TorchClassifier, texts: Sequence[Text], labels: Sequence[int]) -> None:
    """One epoch of PAD's loss: shuffled batches, padded per batch, a pass for each member."""
    model = classifier.model.train()
    optimizer = torch.optim.AdamW([weight for weight in model.parameters() if weight.requires_grad], lr=1e-3)
    batches = torch.randperm(len(texts)).split(BATCH)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, len(batches))
    for batch in batches:
        inputs = classifier.encode([texts[i] for i in batch])
        logits, attention = model(**inputs, output_attentions=True)
        loss = mean_cross_entropy(logits, torch.tensor(labels)[batch])
        (loss - 0.1 * diversity(attention, inputs["attention_mask"])).backward()
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
    model.eval()
