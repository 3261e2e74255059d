import json
import random

import pytest
import torch
from click.testing import CliRunner

from tests.tiny import FAMILIES, PAIRS, tiny_classifier, tiny_ensemble
from textattack_pad import PADEnsemble, PADError, load, train
from textattack_pad.cli import main
from textattack_pad.data import Examples, read_examples
from textattack_pad.defenses.pad.defense import PAD
from textattack_pad.defenses.pad_plus.defense import PADPlus
from textattack_pad.defenses.pad_plus.substitutions import MAX_SWAPS, Substituter
from textattack_pad.errors import ResourceError
from textattack_pad.lexicon.synonyms import load_thesaurus
from textattack_pad.repair import Repairer
from textattack_pad.runtime.classifier import TorchClassifier
from textattack_pad.runtime.kernels import mixed_precision
from textattack_pad.settings.training import TrainSettings


@pytest.fixture(scope="module")
def hardened(trained_base, reviews, tmp_path_factory):
    folder = tmp_path_factory.mktemp("pad-plus")
    train(trained_base, reviews, folder)
    return folder


def test_the_default_is_an_ensemble_on_the_same_base_that_reads_through_typos(hardened, trained_base):
    classifier, base = load(hardened), load(trained_base)
    assert isinstance(classifier.model, PADEnsemble) and classifier.model.training_record["defense"] == "pad-plus"
    assert all(map(torch.equal, classifier.model.base.parameters(), base.model.base.parameters()))
    clean, damaged = "the film was lovely", "the flim was lоvеlly"
    assert classifier.member_logits([damaged]).equal(classifier.member_logits([clean]))
    assert not base.member_logits([damaged]).equal(base.member_logits([clean]))


def test_predict_shows_repairs(hardened):
    output = CliRunner().invoke(main, ["predict", str(hardened), "an awfull plot", "--json", "--show-repairs"]).stdout
    assert json.loads(output)["repairs"] == [["awfull", "awful"]]


@pytest.mark.parametrize(
    "text",
    [
        "Order AB12-X9 from Dr. Okonkwo cost $4.50 on 2024-03-01",
        "I saw Gump with Nair, Ricci and Behan today",
        "the patient has tachycardia and takes metformin",
        "see https://exmaple.com/flim or call os.getcwd",
        "la película es muy aburrida y lenta",
        "фильм был очень скучный",
        "这部电影很无聊",
    ],
)
def test_names_codes_terms_and_other_languages_are_left_alone(hardened, text):
    assert load(hardened).prepare([text]) == [text]


@pytest.mark.real
def test_substitutions_follow_the_gradient_within_the_word_limit():
    classifier = load("distilbert/distilbert-base-uncased-finetuned-sst-2-english")
    examples = read_examples("sample").sample(48, 0)
    base, labels = classifier.model.base, torch.tensor(examples.labels)
    inputs = classifier.encode(examples.texts)
    embeddings = base.get_input_embeddings()(inputs.pop("input_ids"))
    loss = torch.nn.functional.cross_entropy(base(inputs_embeds=embeddings, **inputs).logits, labels)
    (slope,) = torch.autograd.grad(loss, embeddings)
    substitute = Substituter(classifier, load_thesaurus(), Repairer.fit(read_examples("sample").texts))

    def loss_along(direction):
        texts = substitute(examples.texts, embeddings, direction, base.get_input_embeddings(), random.Random(0))
        for old, new in zip(examples.texts, texts, strict=True):
            assert sum(a != b for a, b in zip(old.split(), new.split(), strict=True)) <= max(1, len(old.split()) / 4)
        return torch.nn.functional.cross_entropy(classifier.member_logits(texts)[0], labels)

    noise = torch.randn(slope.shape, generator=torch.Generator().manual_seed(0))
    assert loss_along(slope) > max(loss, loss_along(-slope), loss_along(noise))


@pytest.mark.parametrize(("words", "swaps"), [(2, 1), (16, 4), (400, MAX_SWAPS)])
def test_a_long_text_gets_no_more_substitutions_than_a_long_sentence(words, swaps):
    base, tokenizer = tiny_classifier("bert")
    classifier, text = TorchClassifier(PADEnsemble.from_base(base, None, tokenizer)), " ".join(["film"] * words)
    embed = base.get_input_embeddings()
    embeddings = embed(classifier.encode([text])["input_ids"])
    substitute = Substituter(classifier, None, Repairer.fit([text]))
    (changed,) = substitute([text], embeddings, torch.ones_like(embeddings), embed, random.Random(0))
    assert sum(word != "film" for word in changed.split()) == swaps


def test_a_repair_that_costs_accuracy_is_dropped(trained_base, caplog):
    """Here the labels are the base's own answers on misspelt texts, which the repair would change."""
    base = load(trained_base)
    texts = [
        f"the {noun} was {word}"
        for noun in ("film", "plot", "cast")
        for word in ("lovelly", "awfull", "graet", "duull", "gooood", "pooor")
    ]
    defense = PADPlus(TrainSettings())
    classifier, clean = defense.build(str(trained_base), Examples(["a lovely film"], [1], base.label_names))
    defense.before_training(classifier, clean, Examples(texts, base.predict(texts), base.label_names))
    assert classifier.serving.repairer.fold and not classifier.serving.repairer.spelling
    assert "Spelling repair costs clean accuracy" in caplog.text


@pytest.mark.parametrize(("part", "members"), [("adapter", 3), ("plugins", 1)])
def test_weights_that_cost_accuracy_are_weakened(trained_base, reviews, caplog, part, members):
    defense = PADPlus(TrainSettings(members=members))
    classifier, examples = defense.build(str(trained_base), reviews)
    torch.manual_seed(0)
    for weight in classifier.model.get_submodule(part).parameters():
        weight.detach().normal_(std=3)
    assert classifier.predict(examples.texts) != examples.labels
    defense.after_training(classifier, examples)
    assert classifier.predict(examples.texts) == examples.labels and "strength" in caplog.text


def test_it_trains_without_wordnet(trained_base, reviews, tmp_path, monkeypatch, caplog):
    def missing():
        raise ResourceError("WordNet is missing.")

    monkeypatch.setattr("textattack_pad.defenses.pad_plus.defense.load_thesaurus", missing)
    assert train(trained_base, reviews, tmp_path, epochs=1).accuracy == 1 and "typos only" in caplog.text


@pytest.mark.parametrize("family", FAMILIES)
def test_every_family_takes_a_step_on_pairs(family):
    base, tokenizer = tiny_classifier(family)
    defense = PADPlus(TrainSettings())
    classifier = TorchClassifier(PADEnsemble.from_base(base, defense.model_config(), tokenizer))
    examples = Examples(PAIRS, [0, 1], classifier.label_names)
    defense.before_training(classifier, examples, examples)
    defense.step(classifier, PAIRS, torch.tensor([0, 1])).loss.backward()
    assert all(delta.up.grad.any() and delta.up.grad.isfinite().all() for delta in classifier.model.adapter)


@pytest.mark.parametrize("family", FAMILIES)
def test_the_training_views_give_the_plain_gradient(family):
    model = tiny_ensemble(family)
    classifier = TorchClassifier(model)
    inputs, weight = classifier.encode(PAIRS), model.plugins[0].query.weight
    with mixed_precision(classifier.device):
        quick = model.run(PAD(TrainSettings()).members(classifier), inputs).logits
    slopes = [
        torch.autograd.grad(logits[..., 0].sum(), weight)[0].flatten() for logits in (quick, model(**inputs).logits)
    ]
    assert torch.cosine_similarity(*slopes, dim=0) > 0.95


def test_a_defended_model_is_no_base(hardened, reviews, tmp_path):
    with pytest.raises(PADError, match="already defended"):
        train(hardened, reviews, tmp_path)
