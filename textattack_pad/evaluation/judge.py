"""A second model's opinion on whether an attack kept the meaning."""

import os
import uuid
from functools import lru_cache, partial
from typing import Any, NamedTuple

import torch
import transformers

from textattack_pad.attacks.parts import criterion
from textattack_pad.attacks.parts.helper_models import helper_model
from textattack_pad.errors import ResourceError
from textattack_pad.evaluation.names import shown_name
from textattack_pad.evaluation.sentences import changed_sentences
from textattack_pad.networks.families import token_limit
from textattack_pad.settings.evaluation import NO_JUDGE
from textattack_pad.text import Text

MAX_DOUBT = 0.5


class Judge(NamedTuple):
    name: str
    key: str
    """What the journal files its verdicts under."""
    keeps_meaning: criterion.Judge


def load_judge(judge: Any) -> Judge | None:
    """From the name or folder of an inference model, or a function of the original and the changed text."""
    if judge is None or judge == NO_JUDGE:
        return None
    if callable(judge):  # nothing shows that it is the function of an earlier run, so its verdicts aren't reused
        return Judge(getattr(judge, "__name__", type(judge).__name__), uuid.uuid4().hex, judge)
    name = os.fspath(judge)
    contradiction(name, "A missing model fails now.", "It fails.")
    return Judge(shown_name(name), shown_name(name), partial(keeps_meaning, name))


def keeps_meaning(name: str, original: Text, adversarial: Text) -> bool:
    """Whether the changed sentences, on average, don't contradict their originals. The judge never sees the victim.

    One false alarm among a long text's many sentences mustn't reject it, since that would flatter the victim.
    """
    doubts = [contradiction(name, *pair) for pair in changed_sentences(original, adversarial)]
    return sum(doubts) <= MAX_DOUBT * len(doubts)


@lru_cache(8192)
@torch.inference_mode()
def contradiction(name: str, before: str, after: str) -> float:
    """The larger of the two directions. Each pair is its own batch, so that a verdict depends on nothing else."""
    model, tokenizer = helper_model(transformers.AutoModelForSequenceClassification, name, "--judge")
    classes = [index for index, label in model.config.id2label.items() if label.lower().startswith("contradict")]
    if not classes:
        raise ResourceError(f"{name!r} has no contradiction label. Name an NLI model with --judge, or pass `none`.")
    limit = token_limit(model, tokenizer)
    inputs = tokenizer(
        [before, after], [after, before], truncation=True, padding=True, max_length=limit, return_tensors="pt"
    )
    return model(**inputs.to(model.device)).logits.softmax(dim=-1)[:, classes[0]].max().item()
