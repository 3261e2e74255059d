"""Whether two texts mean the same: by sentence embeddings, and by entailment."""

from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any

import numpy as np
import torch
import transformers
from more_itertools import chunked

from textattack_pad.attacks.parts.helper_models import helper_model
from textattack_pad.errors import ResourceError, first_line
from textattack_pad.networks.families import token_limit

USE_HANDLE = "https://tfhub.dev/google/universal-sentence-encoder/4"
_TFHUB_PREFIX = "tfhub:"
_MIN_ENTAILMENT = 0.5
_CLOSE_CALL = 0.02
_WORDS_AT_ONCE = 256


@cache
def _tfhub_encoder(handle: str) -> Any:
    try:
        import tensorflow_hub
    except ImportError as error:
        raise ResourceError(
            'The Universal Sentence Encoder needs an extra. In a clone, run: pip install ".[tensorflow-hub]"'
        ) from error
    try:
        return tensorflow_hub.load(handle)
    except (OSError, ValueError) as error:
        raise ResourceError(
            f"Can't load {handle}: {first_line(error)} Download it, and pass --similarity-model tfhub:FOLDER."
        ) from error


def is_tfhub(model_name: str) -> bool:
    return model_name == "use" or model_name.startswith(_TFHUB_PREFIX)


def encoder(model_name: str, precision: str) -> tuple[Any, Any]:
    return helper_model(transformers.AutoModel, model_name, "--similarity-model", precision)


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-12)


@lru_cache(1024)
@torch.inference_mode()
def embedding(model_name: str, text: str, precision: str = "fp32") -> np.ndarray:
    """A unit vector. Texts are embedded singly, so that a verdict never depends on a batch."""
    if is_tfhub(model_name):
        handle = USE_HANDLE if model_name == "use" else model_name.removeprefix(_TFHUB_PREFIX)
        return _unit(np.asarray(_tfhub_encoder(handle)([text]))[0])
    model, tokenizer = encoder(model_name, precision)
    return _unit(model(**_inputs(model, tokenizer, text)).last_hidden_state[0].mean(dim=0).cpu().numpy())


@torch.inference_mode()
def word_embeddings(model_name: str, words: Sequence[str]) -> np.ndarray:
    """Unit vectors `[words, width]` of single words."""
    model, tokenizer = encoder(model_name, "bf16")
    sums = []
    for chunk in chunked(words, _WORDS_AT_ONCE):
        inputs = tokenizer(chunk, padding=True, truncation=True, max_length=16, return_tensors="pt").to(model.device)
        sums.append((model(**inputs).last_hidden_state * inputs["attention_mask"][..., None]).sum(dim=1))
    return _unit(torch.cat(sums).cpu().numpy())


def similarity(model_name: str, first: str, second: str, precision: str = "fp32") -> float:
    """The cosine between two texts' embeddings."""
    return float(embedding(model_name, first, precision) @ embedding(model_name, second, precision))


def is_similar(model_name: str, first: str, second: str, min_cosine: float) -> bool:
    """Whether `similarity` reaches `min_cosine`. Only a close call is computed in float32."""
    rough = similarity(model_name, first, second, "bf16")
    return (rough if abs(rough - min_cosine) > _CLOSE_CALL else similarity(model_name, first, second)) >= min_cosine


@lru_cache(4096)
@torch.inference_mode()
def entailment(model_name: str, premise: str, hypothesis: str) -> float:
    """The probability that `hypothesis` follows from `premise`."""
    model, tokenizer = helper_model(transformers.AutoModelForSequenceClassification, model_name, "--nli-model")
    classes = [index for index, name in model.config.id2label.items() if name.lower().startswith("entail")]
    if not classes:
        raise ResourceError(f"{model_name!r} has no entailment label. Name an NLI model with --nli-model.")
    return model(**_inputs(model, tokenizer, premise, hypothesis)).logits[0].softmax(dim=-1)[classes[0]].item()


def says_the_same(model_name: str, first: str, second: str) -> bool:
    """Whether each text entails the other, so that nothing was added or dropped."""
    directions = ((second, first), (first, second))
    return first == second or all(entailment(model_name, *pair) >= _MIN_ENTAILMENT for pair in directions)


def _inputs(model: Any, tokenizer: Any, *texts: str) -> Any:
    limit = token_limit(model, tokenizer)
    return tokenizer(*texts, truncation=True, max_length=limit, return_tensors="pt").to(model.device)
