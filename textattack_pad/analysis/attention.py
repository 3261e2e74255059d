"""The attention of a base model and its members on one text: the PAD paper's Figure 6."""

import os
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
from torch import Tensor

from textattack_pad.defenses.pad.diversity import token_diversity
from textattack_pad.errors import DataError, ModelError
from textattack_pad.loading import load
from textattack_pad.models.classifier import Classifier
from textattack_pad.reports.attention import AttentionView
from textattack_pad.reports.attention_record import AttentionRecord, Voter
from textattack_pad.settings.common import require_range
from textattack_pad.storage.outputs import shareable_name
from textattack_pad.text import Text, fields, printable

MAX_TOKENS = 256


def show_attention(model: Any, text: Text, head: int | None = None, **options: Any) -> AttentionView:
    """Attention at the plugin layer, by head, for the base and each member, with their votes.

    `model` and `options` are as for `load`. `head` is the one drawn large: by default the one where the members are
    furthest from the base.
    """
    classifier = load(model, **options).single_label()
    if not hasattr(classifier.model, "attention_maps"):
        raise ModelError("This model's attention is out of reach. Give a Hugging Face classifier, or a hardened one.")
    name = model if isinstance(model, str | os.PathLike) else classifier.model.base.name_or_path
    record = _read(classifier, text, shareable_name(name) or "The model")
    require_range("head", head, 0, record.heads - 1)
    distances = np.abs(record.attention - record.attention[0]).sum(axis=(0, 2, 3))
    return AttentionView(record, int(distances.argmax()) if head is None else head)


def _read(classifier: Any, text: Text, name: str) -> AttentionRecord:
    inputs = classifier.encode([text])
    if not any(part.strip() for part in fields(text)):
        raise DataError("The text is empty. Give a sentence or a pair.")
    ids = inputs["input_ids"][0].tolist()
    if len(ids) > MAX_TOKENS:
        raise DataError(f"The text has {len(ids)} tokens, and at most {MAX_TOKENS} can be drawn. Shorten it.")
    maps = _maps(classifier, inputs)
    (prepared,), logits = classifier.prepare([text]), _unmoved_logits(classifier, text)
    answer = _voter("model", classifier, logits)
    voters = [answer]
    if len(maps) > 1:
        voters = [_voter("base", classifier, _unmoved_logits(classifier.undefended(), prepared))]
        voters += [_voter(f"member {number}", classifier, own[None]) for number, own in enumerate(logits, 1)]
    return AttentionRecord(
        model=name,
        text=fields(text),
        truncated=classifier.network_truncated([prepared])[0],
        layer=classifier.model.config.layer,
        tokens=[printable(token) for token in classifier.tokenizer.convert_ids_to_tokens(ids)],
        attention=maps[:, 0].numpy(),
        diversity=token_diversity(maps[1:], inputs["attention_mask"].cpu())[0].tolist() if len(maps) > 2 else None,
        voters=voters,
        label=answer.label,
    )


def _maps(classifier: Any, inputs: dict[str, Tensor]) -> Tensor:
    """`[voters, 1, heads, tokens, tokens]`"""
    with suppress(AttributeError, IndexError, TypeError):  # each family that lacks them does so in its own way
        maps = classifier.model.attention_maps(inputs).float().cpu()
        if maps.shape[3:] == (inputs["input_ids"].shape[1],) * 2:
            return maps
    family = classifier.model.base.config.model_type
    raise ModelError(f"This {family} model gives no full attention matrices to draw. Give an encoder such as BERT.")


def _unmoved_logits(classifier: Classifier, text: Text) -> np.ndarray:
    """`[members, 1, classes]` before a threshold moves them, so that they give true probabilities."""
    return classifier.with_serving(replace(classifier.serving, threshold={})).decision_logits([text], "fp32")


def _voter(name: str, classifier: Classifier, logits: np.ndarray) -> Voter:
    rule = classifier.rule
    (label,) = rule.decide(rule.decision_logits(logits))
    return Voter(name, classifier.label_names[label], float(rule.probabilities(logits)[0, label]))
