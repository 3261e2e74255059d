"""Whether two texts mean the same: by sentence embeddings, and by entailment."""

from functools import cache, lru_cache
from typing import Any

import numpy as np
import torch
import transformers

from textattack_pad.attacks.parts.helper_models import helper_model
from textattack_pad.errors import ResourceError, first_line
from textattack_pad.networks.families import token_limit

USE_HANDLE = "https://tfhub.dev/google/universal-sentence-encoder/4"
_TFHUB_PREFIX = "tfhub:"
_MIN_ENTAILMENT = 0.5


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


@lru_cache(1024)
@torch.inference_mode()
def embedding(model_name: str, text: str) -> np.ndarray:
    """A unit vector. Texts are embedded singly, so that a verdict never depends on a batch."""
    if model_name == "use" or model_name.startswith(_TFHUB_PREFIX):
        encoder = _tfhub_encoder(USE_HANDLE if model_name == "use" else model_name.removeprefix(_TFHUB_PREFIX))
        vector = np.asarray(encoder([text]))[0]
    else:
        model, tokenizer = helper_model(transformers.AutoModel, model_name, "--similarity-model", "fp32")
        vector = model(**_inputs(model, tokenizer, text)).last_hidden_state[0].mean(dim=0).cpu().numpy()
    return vector / max(np.linalg.norm(vector), 1e-12)


def similarity(model_name: str, first: str, second: str) -> float:
    """The cosine between two texts' embeddings."""
    return float(embedding(model_name, first) @ embedding(model_name, second))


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
