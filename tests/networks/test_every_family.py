"""Every kind of sequence classifier in transformers, shrunk: our batches give what it gives each text alone."""

import inspect

import pytest
import torch
import transformers
from transformers.models.auto.modeling_auto import MODEL_FOR_SEQUENCE_CLASSIFICATION_MAPPING_NAMES as CLASSIFIERS

from tests.tiny import PAIRS, TEXTS, tiny_tokenizer
from textattack_pad import PADError, load

pytestmark = pytest.mark.filterwarnings("ignore")

SMALL = {
    32: "hidden_size d_model n_embd dim emb_dim embedding_size d_embed word_embed_proj_dim pooler_hidden_size "
    "true_hidden_size intra_bottleneck_size input_embedding_size output_embedding_size d_latents "
    "intermediate_size d_ff dff d_inner n_inner ffn_dim hidden_dim encoder_ffn_dim decoder_ffn_dim feed_forward_size "
    "moe_intermediate_size shared_expert_intermediate_size ffn_hidden_size",
    16: "head_dim d_kv d_head attention_head_size kv_channels rotary_dim",
    2: "num_attention_heads num_key_value_heads n_head n_heads num_heads encoder_attention_heads "
    "decoder_attention_heads num_hidden_layers n_layer n_layers num_layers num_decoder_layers encoder_layers "
    "decoder_layers num_experts num_local_experts num_experts_per_tok n_routed_experts",
    80: "max_position_embeddings n_positions max_seq_len",
    1: "pad_token_id pad_index decoder_start_token_id",
}
SIZES = {name: size for size, names in SMALL.items() for name in names.split()} | {"bos_token_id": 0, "eos_token_id": 2}
LATENT_ATTENTION = {"kv_lora_rank": 8, "q_lora_rank": 8, "qk_rope_head_dim": 16, "n_group": 1, "topk_group": 1}
MAMBA = {"use_mamba_kernels": False, "num_hidden_layers": 6, "attn_layer_period": 2, "attn_layer_offset": 1}
PARTICULAR = {
    "canine": {"num_hash_buckets": 80},
    "deepseek_v2": LATENT_ATTENTION,
    "deepseek_v3": LATENT_ATTENTION,
    "funnel": {"block_sizes": [1, 1], "architectures": ["FunnelBaseModel"]},
    "gpt_neo": {"attention_types": [[["global", "local"], 1]]},
    "jamba": MAMBA,
    "layoutlmv3": {"coordinate_size": 4, "shape_size": 8, "visual_embed": False},
    "lilt": {"hidden_size": 48},
    "longformer": {"attention_window": 8},
    "luke": {"entity_vocab_size": 8},
    "perceiver": {"num_latents": 4, "num_self_attends_per_block": 1},
    "qwen3_next": {"num_hidden_layers": 4, "linear_num_key_heads": 1, "linear_num_value_heads": 1},
    "roc_bert": {"pronunciation_vocab_size": 8, "shape_vocab_size": 8},
    "t5": {"decoder_start_token_id": 1},
    "t5gemma": {"encoder": SIZES | {"vocab_size": 200}},
    "zamba": MAMBA,
    "zamba2": {"num_hidden_layers": 2, "layers_block_type": ["mamba", "hybrid"]},
    "reformer": {"axial_pos_embds": False, "attn_layers": ["local"]},
    "xmod": {"default_language": "en_XX"},
}
MOST_WEIGHTS = 3_000_000


def shrunk(config_class, vocabulary, **options):
    """A config of each of whose known sizes is small, in its parts too."""
    accepted = inspect.signature(config_class.__init__).parameters
    sizes = {name: size for name, size in (SIZES | {"vocab_size": vocabulary}).items() if name in accepted}
    parts = {
        name: shrunk(part, vocabulary).to_dict()
        for name, part in config_class.sub_configs.items()
        if issubclass(part, transformers.PretrainedConfig)
    }
    return config_class(**sizes | parts | options)


def build(family, vocabulary):
    config = shrunk(transformers.CONFIG_MAPPING[family], vocabulary, num_labels=3, **PARTICULAR.get(family, {}))
    with torch.device("meta"):
        if transformers.AutoModelForSequenceClassification.from_config(config).num_parameters() > MOST_WEIGHTS:
            raise ValueError("it stays large")
    torch.manual_seed(0)
    model = transformers.AutoModelForSequenceClassification.from_config(config).eval()
    for weight in model.parameters():
        weight.data += 0.1 * torch.randn_like(weight)  # so that every token matters
    return model


@pytest.mark.parametrize("family", CLASSIFIERS)
def test_batched_logits_equal_single_ones_or_the_model_is_refused(family):
    tokenizer = tiny_tokenizer(token_types=False)
    if family == "fnet":  # as its own tokenizer does
        tokenizer.model_input_names = ["input_ids"]
    try:
        model = build(family, len(tokenizer))
    except Exception as error:
        pytest.skip(f"transformers can't build it from a small config: {error!r:.200}")
    classifier, alone = load(model, tokenizer=tokenizer), {}
    for text in [*TEXTS, *PAIRS, "the plot was bad", "a [SEP] film", "good " * 99]:
        try:
            with torch.no_grad():
                alone[text] = model(**tokenizer([text], truncation=True, return_tensors="pt")).logits[0]
        except RuntimeError:  # some families pool over more tokens than a very short text has
            with pytest.raises(PADError, match="can't classify a text of"):
                classifier.predict([text])
    assert len(alone) >= 7
    torch.testing.assert_close(
        classifier.member_logits(list(alone))[0], torch.stack([*alone.values()]), atol=2e-4, rtol=2e-4
    )
