"""The scorer as it is saved in model folders and exported folders."""

import gzip
from collections.abc import Mapping
from typing import Any

import numpy as np
from safetensors.numpy import load, save

from textattack_pad.repair import Repairer
from textattack_pad.scorer.threat import Threat
from textattack_pad.scorer.word_scorer import AlarmScorer, SumScorer, WordScorer

SCORER_FILE = "scorer.safetensors"
_KINDS: dict[str, Any] = {kind.kind: kind for kind in (SumScorer, AlarmScorer)}


def scorer_record(scorer: WordScorer) -> dict[str, Any]:
    threat = scorer.threat
    return {
        **{name: getattr(scorer, name) for name in ("kind", "span", "weight", "temperature")},
        "bias": list(scorer.bias),
        "threat": {"share": threat.share, "lists": list(threat.lists), "added_text": threat.added_text},
    }


def scorer_bytes(scorer: WordScorer) -> bytes:
    texts = {"words": gzip.compress("\n".join(scorer.words).encode(), 1, mtime=0), "synonyms": scorer.threat.packed}
    return save({"table": scorer.table} | {name: np.frombuffer(data, np.uint8) for name, data in texts.items()})


def read_scorer(record: Mapping[str, Any], content: bytes, repairer: Repairer | None) -> WordScorer:
    arrays, stated = load(content), record["threat"]
    threat = Threat(stated["share"], tuple(stated["lists"]), stated["added_text"], arrays["synonyms"].tobytes())
    words = gzip.decompress(arrays["words"].tobytes()).decode().split("\n")
    parts = words, arrays["table"], tuple(record["bias"]), record["span"]
    return _KINDS[record["kind"]](*parts, threat, repairer, record["weight"], record["temperature"])
