"""Telling a classifier and its tokenizer from any other. The hashes catch mix-ups; they are no signatures."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import xxhash

_TOKENIZED = "Didn't the  Café's ＵＮＢＥＬＩＥＶＡＢＬＹ good film-makers\tearn $1,234.50 in 東京? 😀 the plot was Bad"


@dataclass(frozen=True)
class BaseReference:
    """Where a saved model finds a classifier, and how it knows that it is the same one."""

    name: str
    revision: str | None
    fingerprint: str
    tokenizer: str | None = None
    rounded_to: str | None = None
    """The 16-bit type that its weights had when it was hardened, whatever type its files have."""

    @classmethod
    def of(cls, model: Any, tokenizer: Any, rounded_to: str | None = None) -> BaseReference:
        name = str(model.name_or_path)
        if name and Path(name).is_dir():
            name = str(Path(name).resolve())
        revision = getattr(model.config, "_commit_hash", None)
        return cls(name, revision, fingerprint(model), tokenizer and tokenizer_fingerprint(tokenizer), rounded_to)


def fingerprint(model: Any) -> str:
    """A hash of every weight of a torch module as float32."""
    hashes = [
        xxhash.xxh3_128_digest(weight.detach().float().cpu().contiguous().numpy().data) for weight in model.parameters()
    ]
    return xxhash.xxh3_128_hexdigest(b"".join(sorted(hashes)))  # transformers may rename or reorder its modules


def tokenizer_fingerprint(tokenizer: Any) -> str:
    """A hash of the vocabulary and of what it makes of a sample, so that saving it in a newer format doesn't count."""
    vocabulary = tokenizer.get_vocab()
    sample = tokenizer(_TOKENIZED, "a second text", verbose=False)
    facts = [sorted(vocabulary, key=vocabulary.get), sample["input_ids"], tokenizer.truncation_side]
    return xxhash.xxh3_128_hexdigest(json.dumps(facts).encode())
