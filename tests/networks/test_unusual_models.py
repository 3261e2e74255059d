"""Hugging Face classifiers as people really have them."""

import json
import shutil
import stat

import peft
import pytest
import requests
import torch
import transformers

from tests.tiny import PAIRS, TEXTS, save_tiny_classifier, tiny_classifier
from textattack_pad import PADEnsemble, PADError, load
from textattack_pad.networks.defended_model import RetrainedModel
from textattack_pad.storage.locations import find_file

pytestmark = pytest.mark.filterwarnings("ignore:Support for Transformers")


def assert_gives_single_passes(classifier, model, tokenizer, texts=(*TEXTS, *PAIRS)):
    with torch.no_grad():
        alone = [model(**tokenizer([text], return_tensors="pt")).logits for text in texts]
    torch.testing.assert_close(classifier.member_logits(texts)[0], torch.cat(alone), atol=1e-4, rtol=1e-4)


def saved(folder, *parts):
    for part in parts:
        part.save_pretrained(folder)
    return folder


def edit_json(file, change):
    content = json.loads(file.read_text())
    change(content)
    file.write_text(json.dumps(content))


@pytest.mark.parametrize("side", ["left", "right"])
@pytest.mark.parametrize(("in_config", "in_tokenizer"), [(2, None), (None, None), (None, "[PAD]"), (2, "[PAD]")])
def test_a_decoder_needs_no_agreed_pad_token(tmp_path, in_config, in_tokenizer, side):
    model, tokenizer = tiny_classifier("gpt2")
    model.config.pad_token_id, tokenizer.pad_token, tokenizer.padding_side = in_config, in_tokenizer, side
    tokenizer.backend_tokenizer.post_processor = None  # as GPT-2's, it adds nothing to an empty text
    classifier = load(saved(tmp_path, model, tokenizer))
    texts = [text for text in TEXTS if text] + ["the plot was bad", "a good [PAD]", "a good [SEP]", "[CLS]"]
    assert_gives_single_passes(classifier, model, tokenizer, texts)
    assert len(classifier.predict(["", " ", "bad"])) == 3


def test_loading_leaves_the_callers_model_as_it_was():
    model, tokenizer = tiny_classifier("gpt2")
    model.config.pad_token_id = None
    load(model.train(), tokenizer=tokenizer).predict(TEXTS)
    assert model.config.pad_token_id is None and model.training and all(w.requires_grad for w in model.parameters())


def test_xlnet_has_no_length_limit_and_reads_its_last_position():
    tokenizer = tiny_classifier()[1]
    tokenizer.model_max_length, tokenizer.padding_side = int(1e30), "left"
    config = transformers.XLNetConfig(
        len(tokenizer), d_model=16, n_layer=1, n_head=2, d_inner=16, initializer_range=0.3
    )
    model = transformers.XLNetForSequenceClassification(config).eval()
    assert_gives_single_passes(load((model, tokenizer)), model, tokenizer, [*TEXTS, "good film " * 300])


def test_a_slow_tokenizer_serves_and_finds_its_tokens(tmp_path):
    model, fast = tiny_classifier()
    (tmp_path / "vocab.txt").write_text("\n".join(sorted(fast.get_vocab(), key=fast.get_vocab().get)))
    slow = transformers.BertTokenizer(tmp_path / "vocab.txt", model_max_length=64)
    classifier, text = load((model, slow), max_length=8), "the film was good but the plot was slow"
    assert_gives_single_passes(load((model, slow)), model, slow)
    assert classifier.visible_spans(text) == load((model, fast), max_length=8).visible_spans(text) == [(0, 25)]
    assert [text[start:end] for start, end, _ in classifier.word_gradients(text, 1)[0]] == text.split()[:6]


def test_a_peft_adapter_is_served_from_its_folder_and_from_memory(tmp_path):
    base = tmp_path / "encoder"
    model, tokenizer = tiny_classifier()
    saved(base, model.bert, tokenizer)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(base, num_labels=3)
    adapted = peft.get_peft_model(model, peft.LoraConfig(task_type="SEQ_CLS", init_lora_weights=False)).eval()
    assert_gives_single_passes(load(saved(tmp_path / "adapter", adapted)), adapted, tokenizer)
    assert_gives_single_passes(load((adapted, tokenizer)), adapted, tokenizer)
    ensemble = PADEnsemble.from_base(tmp_path / "adapter")
    ensemble.save_pretrained(tmp_path / "pad")
    assert load(tmp_path / "pad").member_logits(TEXTS).equal(load(ensemble).member_logits(TEXTS))


@pytest.mark.parametrize("family", ["bert", "roberta", "gpt2"])
def test_a_folder_without_tokenizer_files_says_so(tmp_path, family):
    with pytest.raises(PADError, match="tokenizer"):
        load(saved(tmp_path, tiny_classifier(family)[0]))


def test_a_regression_model_is_refused():
    model, tokenizer = tiny_classifier(labels=("stars",))
    model.config.problem_type = "regression"
    with pytest.raises(PADError, match="regression"):
        load((model, tokenizer))


def test_a_model_loaded_in_inference_mode_works(tiny_base, tiny_pad):
    expected = {folder: load(folder).predict(TEXTS) for folder in (tiny_base, tiny_pad)}
    with torch.inference_mode():
        from_disk = {folder: load(folder) for folder in expected}
        model = transformers.AutoModelForSequenceClassification.from_pretrained(tiny_base)
        in_memory = load((model, from_disk[tiny_base].tokenizer))
    assert {folder: classifier.predict(TEXTS) for folder, classifier in from_disk.items()} == expected
    assert in_memory.predict(TEXTS) == expected[tiny_base] and in_memory.word_gradients("a good film", 1)[0]


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_an_ensemble_on_a_base_loaded_in_16_bits_opens_again(tiny_base, tmp_path, dtype):
    base = transformers.AutoModelForSequenceClassification.from_pretrained(tiny_base, dtype=dtype)
    ensemble = PADEnsemble.from_base(base, tokenizer=transformers.AutoTokenizer.from_pretrained(tiny_base))
    ensemble.save_pretrained(tmp_path / "pad")
    assert load(tmp_path / "pad").member_logits(TEXTS).equal(load(ensemble).member_logits(TEXTS))


def test_a_base_is_found_beside_the_model_or_where_the_caller_says(tmp_path):
    PADEnsemble.from_base(save_tiny_classifier(tmp_path / "old" / "base")).save_pretrained(tmp_path / "old" / "pad")
    expected = load(tmp_path / "old" / "pad").member_logits(TEXTS)
    moved = (tmp_path / "old").rename(tmp_path / "new")
    assert load(moved / "pad").member_logits(TEXTS).equal(expected)
    edit_json(moved / "pad" / "pad_config.json", lambda config: config["base"].update(name="base"))
    assert load(moved / "pad").member_logits(TEXTS).equal(expected)
    elsewhere = (moved / "base").rename(tmp_path / "elsewhere")
    assert load(moved / "pad", base=elsewhere).member_logits(TEXTS).equal(expected)


@pytest.mark.parametrize(
    "change",
    [
        lambda content: content["model"]["vocab"].update(good=content["model"]["vocab"]["bad"], bad=16),
        lambda content: content["normalizer"].update(lowercase=False),
    ],
)
def test_a_base_whose_tokenizer_changed_is_refused(tmp_path, change):
    PADEnsemble.from_base(save_tiny_classifier(tmp_path / "base")).save_pretrained(tmp_path / "pad")
    identity = load(tmp_path / "base").identity()
    edit_json(tmp_path / "base" / "tokenizer.json", change)
    with pytest.raises(PADError, match="tokenizer files"):
        load(tmp_path / "pad")
    assert load(tmp_path / "base").identity() != identity


def test_our_own_folder_is_replaced_whatever_the_tokenizer_wrote(tmp_path):
    model, tokenizer = tiny_classifier()
    tokenizer.chat_template = {"default": "{{ messages }}", "tools": "{{ tools }}"}
    for _ in range(2):
        load((model, tokenizer)).save_pretrained(tmp_path / "model", overwrite=True)
    assert (tmp_path / "model" / "chat_template.jinja").exists()


def test_a_model_never_replaces_its_base(tiny_base, tmp_path):
    load(tiny_base).save_pretrained(tmp_path / "base")
    with pytest.raises(PADError, match="needs as an input"):
        PADEnsemble.from_base(tmp_path / "base").save_pretrained(tmp_path / "base", overwrite=True)
    assert load(tmp_path / "base").predict(TEXTS) == load(tiny_base).predict(TEXTS)


def test_a_saved_folder_names_the_machine_once_and_is_as_readable_as_any_file(tiny_base, tmp_path):
    base = shutil.copytree(tiny_base, tmp_path / "base")
    PADEnsemble.from_base(base).save_pretrained(tmp_path / "pad")
    load(base).save_pretrained(tmp_path / "plain")
    (tmp_path / "usual").touch()
    files = [*(tmp_path / "pad").iterdir(), *(tmp_path / "plain").iterdir()]
    assert {stat.S_IMODE(file.stat().st_mode) for file in files} == {stat.S_IMODE((tmp_path / "usual").stat().st_mode)}
    mentions = {file.name: count for file in files if (count := file.read_bytes().count(bytes(tmp_path)))}
    assert mentions == {"pad_config.json": 1}


def test_a_hub_that_cannot_be_asked_is_an_error_and_not_a_plain_model(monkeypatch):
    def unreachable(*_, **__):
        raise requests.ConnectionError

    monkeypatch.setattr("requests.Session.send", unreachable)
    monkeypatch.setattr("time.sleep", lambda _: None)  # between the client's retries
    with pytest.raises(PADError, match=r"can't be reached.*pad_config\.json"):
        load("someone/hardened")


def test_a_mirrors_bare_404_means_that_a_file_is_absent(monkeypatch):
    def not_found(_, request, **__):
        response = requests.Response()
        response.status_code, response.request, response.url = 404, request, request.url
        return response

    monkeypatch.setattr("requests.Session.send", not_found)
    assert find_file("someone/plain", "pad_config.json") is None


def test_a_retrained_model_without_its_own_files_is_not_taken_for_a_plain_one(tiny_base, tmp_path):
    RetrainedModel.from_base(tiny_base).save_pretrained(tmp_path / "adv")
    for name in ("pad_config.json", "plugins.safetensors"):
        (tmp_path / "adv" / name).unlink()
    with pytest.raises(PADError, match=r"no pad_config\.json"):
        load(tmp_path / "adv")


def test_a_device_that_is_not_there_is_named(tiny_base):
    with pytest.raises(PADError, match="Can't use the device 'cuda:99'"):
        load(tiny_base, device="cuda:99")
    assert load(tiny_base, device="cpu").device.type == "cpu"
