"""Recognising the kinds of outside model that `load` takes. This is the one place that asks what an object is."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from textattack_pad.errors import ModelError
from textattack_pad.models.outside import OutsideClassifier
from textattack_pad.text import Text


def adapt(model: Any, label_names: Sequence[str] | None = None, multi_label: bool = False) -> OutsideClassifier:
    """A pipeline, an object with `predict_proba` or `predict`, a TextAttack wrapper, or a function."""
    mask = str(getattr(getattr(model, "tokenizer", None), "unk_token", None) or "")
    kinds = {kind.__name__ for kind in type(model).__mro__}  # by name, so that nothing has to be imported
    if "ZeroShotClassificationPipeline" in kinds:
        labels = label_names or model._preprocess_params.get("candidate_labels")
        if not labels:
            raise ModelError("A zero-shot pipeline has no classes of its own. Give them with label_names.")
        multi_label = multi_label or model._postprocess_params.get("multi_label", False)
        return OutsideClassifier(partial(_zero_shot, model, list(labels)), labels, multi_label, mask)
    if "PADModelWrapper" in kinds:  # a subclass that answers in its own way
        return OutsideClassifier(model, label_names, multi_label, mask, likely_names=model.classifier.label_names)
    if "TextClassificationPipeline" in kinds:
        config = model.model.config
        multi_label = multi_label or config.problem_type == "multi_label_classification"
        names = [config.id2label[index] for index in range(config.num_labels)]
        return _named(partial(_classified, model, names), names, label_names, multi_label, mask)
    for method in ("predict_proba", "decision_function", "predict"):
        if hasattr(model, method) and (method == "predict_proba" or not callable(model)):
            classes = [str(name) for name in getattr(model, "classes_", ())] or None
            return _named(getattr(model, method), classes, label_names, multi_label, mask)
    if not callable(model):
        raise ModelError(
            f"Can't use a {type(model).__name__} as a model. Give a name or a folder, a function from a list of texts "
            "to scores, an object with predict_proba, a TextAttack ModelWrapper, or a transformers pipeline."
        )
    inner = getattr(model, "model", None)
    declared = getattr(getattr(inner, "config", None), "id2label", None)
    classes = [declared[index] for index in range(len(declared))] if declared else getattr(inner, "classes_", None)
    return OutsideClassifier(model, label_names, multi_label, mask, likely_names=classes)


def _named(
    function: Any, own: Sequence[str] | None, given: Sequence[str] | None, multi_label: bool, mask: str
) -> OutsideClassifier:
    """The model's answers use its `own` names, whatever the user calls them."""
    classifier = OutsideClassifier(function, own or given, multi_label, mask)
    return classifier.with_options(label_names=given) if own and given else classifier


def _zero_shot(pipeline: Any, labels: list[str], texts: list[Text]) -> list[dict[str, float]]:
    # The pipeline refuses an empty text, and takes no pairs.
    sequences = [(text if isinstance(text, str) else " ".join(text)) or " " for text in texts]
    answers = pipeline(sequences, candidate_labels=labels)
    return [dict(zip(answer["labels"], answer["scores"], strict=True)) for answer in answers]


def _classified(pipeline: Any, names: list[str], texts: list[Text]) -> list[list[float]]:
    inputs = [text if isinstance(text, str) else {"text": text[0], "text_pair": text[1]} for text in texts]
    rows = ({entry["label"]: entry["score"] for entry in row} for row in pipeline(inputs, top_k=None, truncation=True))
    return [[row[name] for name in names] for row in rows]
