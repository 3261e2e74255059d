"""Tiny random classifiers of every supported family."""

import string

import torch
import transformers
from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, processors

import textattack_pad.networks.pretrained  # noqa: F401  (lets transformers import DeBERTa)

FAMILIES = ["bert", "roberta", "xlm-roberta", "distilbert", "electra", "mpnet", "deberta-v2", "albert", "modernbert"]
FAST_FAMILIES = FAMILIES[:5]
WORDS = [
    "the",
    "a",
    "film",
    "plot",
    "cast",
    "was",
    "is",
    "and",
    "but",
    "very",
    "not",
    "good",
    "great",
    "fine",
    "lovely",
    "bad",
    "dull",
    "awful",
    "poor",
    "slow",
    "story",
]
TEXTS = ["the film was good", "a dull plot and a very poor cast , but not awful", "bad", "", "a lovely slow story"]
PAIRS = [("the film was good", "not bad"), ("dull", "the story was very slow and poor")]

_SIZES = {"hidden_size": 32, "num_hidden_layers": 3, "num_attention_heads": 4, "intermediate_size": 48}
_SPECIAL = {
    "distilbert": {"dim": 32, "n_layers": 3, "n_heads": 4, "hidden_dim": 48},
    "electra": _SIZES | {"embedding_size": 16},
    "albert": _SIZES | {"embedding_size": 16},
    "deberta-v2": _SIZES
    | {"pooler_hidden_size": 32, "relative_attention": True, "share_att_key": True, "pos_att_type": ["p2c", "c2p"]},
    "modernbert": _SIZES | {"reference_compile": False, "local_attention": 8, "cls_token_id": 0, "sep_token_id": 2},
    "gpt2": {"n_embd": 32, "n_layer": 2, "n_head": 4},
}


def tiny_tokenizer(token_types=True):
    letters = string.ascii_lowercase + string.digits
    tokens = ["[CLS]", "[PAD]", "[SEP]", "[UNK]", "[MASK]", *WORDS, *letters, *(f"##{c}" for c in letters), *".,!'-"]
    backend = Tokenizer(models.WordPiece({t: i for i, t in enumerate(dict.fromkeys(tokens))}, unk_token="[UNK]"))
    backend.normalizer = normalizers.BertNormalizer()
    backend.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    backend.decoder = decoders.WordPiece()
    backend.post_processor = processors.BertProcessing(("[SEP]", 2), ("[CLS]", 0))
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=backend,
        model_max_length=64,
        model_input_names=["input_ids", *["token_type_ids"] * token_types, "attention_mask"],
        **{f"{name}_token": f"[{name.upper()}]" for name in ("cls", "pad", "sep", "unk", "mask")},
    )


def tiny_classifier(family="bert", labels=("negative", "positive"), seed=0):
    tokenizer = tiny_tokenizer(token_types=family in ("bert", "electra", "albert"))
    config = transformers.AutoConfig.for_model(
        family,
        vocab_size=len(tokenizer),
        max_position_embeddings=70,
        pad_token_id=1,
        initializer_range=0.25,  # large enough for every weight to matter
        id2label=dict(enumerate(labels)),
        label2id={name: index for index, name in enumerate(labels)},
        **_SPECIAL.get(family, _SIZES),
    )
    torch.manual_seed(seed)
    model = transformers.AutoModelForSequenceClassification.from_config(config).eval()
    with torch.no_grad():
        for weight in model.parameters():
            if weight.ndim == 1:  # biases and norms start at 0 and 1, which would hide mistakes
                weight += 0.1 * torch.randn_like(weight)
    return model, tokenizer


def save_tiny_classifier(folder, family="bert", **options):
    for part in tiny_classifier(family, **options):
        part.save_pretrained(folder)
    return folder


def tiny_ensemble(family="bert", labels=("negative", "positive"), **config):
    """An ensemble whose plugins are strong enough for its members to disagree."""
    from textattack_pad import PADConfig, PADEnsemble

    base, tokenizer = tiny_classifier(family, labels)
    ensemble = PADEnsemble.from_base(base, PADConfig(**config), tokenizer)
    for weight in ensemble.plugin_state().values():
        weight.normal_(std=0.2)
    return ensemble
