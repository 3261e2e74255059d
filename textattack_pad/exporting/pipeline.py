"""`pipeline`: a transformers text-classification pipeline around the whole defence."""

from collections.abc import Iterable, Iterator, Mapping, Sized
from types import SimpleNamespace
from typing import Any, NoReturn

import torch
import transformers
from more_itertools import chunked

from textattack_pad.errors import DataError, ModelError, SettingError
from textattack_pad.loading import load
from textattack_pad.models.classifier import CHUNK_TEXTS, Classifier, Prediction
from textattack_pad.networks.pretrained import held_back_warnings
from textattack_pad.text import Text

_SETTLED_BY_THE_MODEL = {"truncation", "padding", "max_length"}
_LEAST = 1e-30


def pipeline(model: Any, **options: Any) -> DefendedPipeline:
    """`model` and `options` are as in `load`."""
    return DefendedPipeline(load(model, **options))


class DefendedPipeline(transformers.TextClassificationPipeline):
    """Texts go to the classifier as they are. The label that it serves comes first, whatever its score.

    `model` has a `config` but can't be called, since token ids would bypass the repair and the word scorer.
    """

    def __init__(self, classifier: Classifier) -> None:
        self._classifier, names = classifier, classifier.label_names
        config = transformers.PretrainedConfig(
            id2label=dict(enumerate(names)),
            label2id={name: index for index, name in enumerate(names)},
            problem_type=f"{'multi' if classifier.head.is_multi_label else 'single'}_label_classification",
        )
        model = SimpleNamespace(config=config, device=torch.device("cpu"))
        with held_back_warnings():  # transformers would announce a device that isn't the classifier's
            super().__init__(
                model=model, tokenizer=classifier.tokenizer, framework="pt", task="text-classification", device="cpu"
            )

    def unwrapped(self) -> Classifier:
        return self._classifier

    def save_pretrained(self, *_: Any, **__: Any) -> NoReturn:
        raise ModelError("transformers' files can't hold the defence. Keep the model's own folder, or `export` it.")

    def check_model_type(self, supported_models: Any) -> None:
        """Any classifier will do."""

    def preprocess(self, inputs: Any, **tokenizer_options: Any) -> Text:
        if unknown := tokenizer_options.keys() - _SETTLED_BY_THE_MODEL:
            raise SettingError(f"This pipeline tokenizes as its model was trained to. Leave out {min(unknown)}.")
        if isinstance(inputs, Mapping):
            if "text" not in inputs:
                raise DataError('Each input must be a string, or a dictionary with "text" and "text_pair".')
            return inputs["text"] if inputs.get("text_pair") is None else (inputs["text"], inputs["text_pair"])
        return inputs

    def _forward(self, text: Text) -> Prediction:
        return next(self._classifier.predictions([text]))

    def postprocess(
        self, prediction: Prediction, function_to_apply: Any = None, top_k: int | None = 1, _legacy: bool = True
    ) -> Any:
        shares, multi_label = torch.tensor([prediction.probabilities]).double(), self._classifier.head.is_multi_label
        logits = shares.clamp_min(_LEAST).log() - ((1 - shares).clamp_min(_LEAST).log() if multi_label else 0)
        scores = super().postprocess({"logits": logits}, function_to_apply, top_k=None)
        if _legacy and top_k != 1:  # `return_all_scores` keeps the classes' order
            return scores
        served = prediction.label_name if multi_label else [prediction.label_name]
        scores.sort(key=lambda entry: (entry["label"] not in served, -entry["score"]))
        return scores[0] if _legacy else scores[:top_k]

    def get_iterator(
        self,
        inputs: Any,
        num_workers: int,
        batch_size: int,
        preprocess_params: dict[str, Any],
        forward_params: dict[str, Any],
        postprocess_params: dict[str, Any],
    ) -> Iterator[Any]:
        """The classifier makes its own batches. Only a stream, which may be live, is read `batch_size` at a time."""
        items: Iterable[Any] = inputs
        if isinstance(inputs, Sized):
            items, batch_size = (inputs[index] for index in range(len(inputs))), CHUNK_TEXTS  # type: ignore[index]
        for texts in chunked((self.preprocess(item, **preprocess_params) for item in items), batch_size):
            for prediction in self._classifier.predictions(texts):
                yield self.postprocess(prediction, **postprocess_params)
