import pytest
import torch
import transformers

from tests.tiny import tiny_tokenizer


@pytest.fixture(scope="session")
def helpers(tmp_path_factory):
    """Attack options that swap each large helper model for a tiny random one."""
    tokenizer, folders = tiny_tokenizer(token_types=False), {}
    sizes = {"vocab_size": len(tokenizer), "pad_token_id": 1}
    bert = sizes | {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
    t5 = sizes | {"d_model": 16, "d_ff": 16, "d_kv": 8, "num_layers": 1, "decoder_start_token_id": 1, "eos_token_id": 2}
    torch.manual_seed(0)
    agreeable = transformers.BertForSequenceClassification(
        transformers.BertConfig(**bert, id2label={0: "no", 1: "entailment"})
    )
    agreeable.classifier.bias.data[1] = 9
    models = {
        "masked_lm": transformers.BertForMaskedLM(transformers.BertConfig(**bert)),
        "paraphraser": transformers.T5ForConditionalGeneration(transformers.T5Config(**t5)),
        "nli_model": agreeable,
    }
    for option, model in models.items():
        folders[option] = str(tmp_path_factory.mktemp(option))
        model.save_pretrained(folders[option])
        tokenizer.save_pretrained(folders[option])
    return folders | {"similarity_model": folders["masked_lm"]}
